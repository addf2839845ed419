"""The kernels that a pending value needs, as text."""

from math import prod

from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Kernel, schedule, storing
from gpuarray.graph._storage import Storage
from gpuarray.kernels._operations import GATHER, RANGE, TABLE


def describe(storage: Storage) -> str:
    node, device = storage.node, storage.engine.capabilities
    if not node.pending or 0 in node.shape:
        return "0 kernels: the values are in memory, or their work is already queued"
    kernels = schedule(storing(node), device)
    read, written = (sum(column) for column in zip(*map(_traffic, kernels), strict=True))
    plural = "" if len(kernels) == 1 else "s"
    lines = [f"{len(kernels)} kernel{plural} on {device.name}: {_moves(read, written)}"]
    for number, kernel in enumerate(kernels, 1):
        job, _, plan = kernel
        title = f"kernel {number}, {plan.launches[0].name}, over shape {job.shape}"
        lines += "", f"{title}: {_moves(*_traffic(kernel))}", "", plan.source
    return "\n".join(lines)


def _traffic(kernel: Kernel) -> tuple[int, int]:
    job, trace, _ = kernel
    loads = (node for node in trace.inputs if node.form.op not in (RANGE, TABLE))
    gathers = (node for node in trace.operations if node.form.op is GATHER)
    read = sum(map(_distinct_bytes, loads)) + sum(prod(n.shape) * n.dtype.itemsize for n in gathers)
    return read, sum(map(_distinct_bytes, job.kept))


def _distinct_bytes(node: Node) -> int:
    assert node.strides is not None
    sizes = (size for size, stride in zip(node.shape, node.strides, strict=True) if stride)
    return prod(sizes) * node.dtype.itemsize


def _moves(read: int, written: int) -> str:
    return f"reads {read} bytes, writes {written} bytes"
