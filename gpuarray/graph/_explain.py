"""The kernels that a pending value needs, as text."""

from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job, next_kernel, storing
from gpuarray.graph._storage import Storage
from gpuarray.graph._trace import Trace
from gpuarray.graph._traffic import traffic
from gpuarray.kernels._plan import Plan


def describe(storage: Storage) -> str:
    node, device = storage.node, storage.engine.capabilities
    if not node.pending or 0 in node.shape:
        return "0 kernels: the values are in memory, or their work is already queued"
    kernels: list[tuple[Job, Trace, Plan]] = []
    stored: set[Node] = set()
    while node not in stored:
        kernels.append(next_kernel(storing(node), device, stored))
        stored.update(kernels[-1][0].kept)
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
