"""Whether two accesses of one storage touch the same bytes.

Each answer is one condition, with no branch inside, so that a moving slice keeps its plan.
"""

from gpuarray.kernels._integers import greatest, identity, least
from gpuarray.planner.instructions import Access


def identical(a: Access, b: Access) -> bool:
    """Whether each element of `a` is the same element of `b`."""
    if a.table or b.table or a.dtype is not b.dtype or len(a.shape) != len(b.shape):
        return False
    same = a.offset == b.offset
    for size, other_size, step, other_step in zip(
        a.shape, b.shape, a.strides, b.strides, strict=True
    ):
        same &= (size == other_size) & ((step == other_step) | (size == 1))
    return bool(same)


def meet(a: Access, b: Access) -> bool:
    """False only if no byte is in both."""
    if a.table or b.table:
        return True
    a_start, b_start = _start(a), _start(b)
    apart = (a_start + _width(a) <= b_start) | (b_start + _width(b) <= a_start)
    # Two columns, or x[::2] and x[1::2], repeat with one period and never meet within it.
    periods = [abs(step) * x.dtype.itemsize for x in (a, b) for step in x.strides]
    for period in {identity(period): greatest(period, 1) for period in periods}.values():
        distance = (b_start - a_start) % period
        apart |= (_width(a, period) <= distance) & (distance + _width(b, period) <= period)
    return not apart


def conflict(read: Access, written: Access) -> bool:
    """Whether one kernel can't do both, element by element."""
    return not identical(read, written) and meet(read, written)


def _start(x: Access) -> int:
    moves = (least((size - 1) * step, 0) for size, step in zip(x.shape, x.strides, strict=True))
    return (x.offset + sum(moves)) * x.dtype.itemsize


def _width(x: Access, period: int | None = None) -> int:
    """The bytes from the first to the last, without the axes that step by whole periods."""
    width = itemsize = x.dtype.itemsize
    for size, step in zip(x.shape, x.strides, strict=True):
        move = abs(step) * itemsize
        width += (size - 1) * move * (1 if period is None else move % period != 0)
    return width
