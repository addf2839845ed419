"""Whether two loads touch the same bytes."""

from math import gcd

from gpuarray.graph._layout import extent
from gpuarray.graph._node import Node
from gpuarray.kernels._axes import broadcast_axes
from gpuarray.kernels._operations import TABLE


def may_overlap(a: Node, b: Node) -> bool:
    """False only if no byte is in both. Separate wrappers of one buffer count as that buffer."""
    if a.memory is None or b.memory is None:
        return False
    if a.memory is not b.memory and not (
        a.memory.exported and a.memory.buffer.int_ptr == b.memory.buffer.int_ptr
    ):
        return False
    if TABLE in (a.form.op, b.form.op):
        return True
    (a_start, a_end, a_period), (b_start, b_end, b_period) = _bytes(a), _bytes(b)
    if a_end <= b_start or b_end <= a_start:
        return False
    # Views such as x[::2] and x[1::2] repeat with one period and never meet within it.
    period = gcd(a_period, b_period)
    return not (
        period and a.dtype.itemsize <= (b_start - a_start) % period <= period - b.dtype.itemsize
    )


def conflicts(source: Node, target: Node) -> bool:
    """Whether one kernel can't read `source` while it writes `target`, element by element."""
    if source is target or not may_overlap(source, target):
        return False
    if TABLE in (source.form.op, target.form.op):
        return True
    if source.offset != target.offset or source.dtype.itemsize != target.dtype.itemsize:
        return True
    assert source.strides is not None and target.strides is not None
    layouts = (source.shape, source.strides), (target.shape, target.strides)
    return any(size > 1 and a != b for size, (a, b) in broadcast_axes(target.shape, layouts))


def _bytes(load: Node) -> tuple[int, int, int]:
    """The first byte, the byte after the last, and a divisor of all distances between elements."""
    assert load.strides is not None
    low, high = extent(load.shape, load.strides, load.offset)
    period = gcd(*(s for size, s in zip(load.shape, load.strides, strict=True) if size > 1))
    return low * load.dtype.itemsize, (high + 1) * load.dtype.itemsize, period * load.dtype.itemsize
