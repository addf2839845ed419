"""The kernels that a pending value needs, as text."""

from gpuarray.graph._schedule import schedule, storing
from gpuarray.graph._storage import Storage
from gpuarray.graph._traffic import traffic


def describe(storage: Storage) -> str:
    node, device = storage.node, storage.engine.capabilities
    if not node.pending or 0 in node.shape:
        return "0 kernels: the values are in memory, or their work is already queued"
    kernels = schedule(storing(node), device)
    moved = [traffic(job, trace) for job, trace, _ in kernels]
    read, written = map(sum, zip(*moved, strict=True))
    plural = "" if len(kernels) == 1 else "s"
    lines = [f"{len(kernels)} kernel{plural} on {device.name}: {_moves(read, written)}"]
    for number, kernel in enumerate(kernels, 1):
        job, _, plan = kernel
        title = f"kernel {number}, {plan.launches[0].name}, over shape {job.shape}"
        lines += "", f"{title}: {_moves(*moved[number - 1])}", "", plan.source
    return "\n".join(lines)


def _moves(read: int, written: int) -> str:
    return f"reads {read} bytes, writes {written} bytes"
