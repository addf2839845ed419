"""Whether two loads touch the same bytes."""

from functools import lru_cache
from math import gcd
from operator import attrgetter
from typing import TypeAlias

from gpuarray._dtypes import Shape, Strides
from gpuarray.graph._layout import extent
from gpuarray.graph._node import Node
from gpuarray.kernels._axes import broadcast_axes
from gpuarray.kernels._operations import TABLE

_Place: TypeAlias = tuple[Shape, Strides, int, int]
_PLACE = attrgetter("shape", "strides", "offset", "dtype.itemsize")


def may_overlap(a: Node, b: Node) -> bool:
    """False only if no byte is in both."""
    return _share_buffer(a, b) and (TABLE in (a.form.op, b.form.op) or _meet(_PLACE(a), _PLACE(b)))


def conflicts(source: Node, target: Node) -> bool:
    """Whether one kernel can't read `source` while it writes `target`, element by element."""
    if source is target or not _share_buffer(source, target):
        return False
    return TABLE in (source.form.op, target.form.op) or _cross(_PLACE(source), _PLACE(target))


def _share_buffer(a: Node, b: Node) -> bool:
    """Separate wrappers of one buffer count as that buffer."""
    if a.memory is None or b.memory is None:
        return False
    return a.memory is b.memory or (
        a.memory.exported and a.memory.buffer.int_ptr == b.memory.buffer.int_ptr
    )


@lru_cache(1024)
def _cross(source: _Place, target: _Place) -> bool:
    """Whether they meet, other than element for element."""
    if source[2:] == target[2:]:
        axes = broadcast_axes(target[0], (source[:2], target[:2]))
        if all(size == 1 or a == b for size, (a, b) in axes):
            return False
    return _meet(source, target)


def _meet(a: _Place, b: _Place) -> bool:
    (a_start, a_end, a_period), (b_start, b_end, b_period) = _bytes(*a), _bytes(*b)
    if a_end <= b_start or b_end <= a_start:
        return False
    # Views such as x[::2] and x[1::2] repeat with one period and never meet within it.
    period = gcd(a_period, b_period)
    return not (period and a[3] <= (b_start - a_start) % period <= period - b[3])


def _bytes(shape: Shape, strides: Strides, offset: int, itemsize: int) -> tuple[int, int, int]:
    """The first byte, the byte after the last, and a divisor of all distances between elements."""
    low, high = extent(shape, strides, offset)
    period = gcd(*(s for size, s in zip(shape, strides, strict=True) if size > 1))
    return low * itemsize, (high + 1) * itemsize, period * itemsize
