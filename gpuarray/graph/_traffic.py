"""The bytes that a kernel must move, counting each element of each operand once."""

from math import prod

from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job
from gpuarray.graph._trace import Trace
from gpuarray.kernels._operations import GATHER, RANGE, TABLE


def traffic(job: Job, trace: Trace) -> tuple[int, int]:
    """What it reads and what it writes, apart from a consumer's results."""
    loads = (node for node in trace.inputs if node.form.op not in (RANGE, TABLE))
    gathers = (node for node in trace.operations if node.form.op is GATHER)
    read = sum(map(_distinct_bytes, loads)) + sum(prod(n.shape) * n.dtype.itemsize for n in gathers)
    return read, sum(map(_distinct_bytes, (*job.targets, *job.kept)))


def _distinct_bytes(node: Node) -> int:
    assert node.strides is not None
    sizes = (size for size, stride in zip(node.shape, node.strides, strict=True) if stride)
    return prod(sizes) * node.dtype.itemsize
