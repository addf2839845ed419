"""Views of what isn't in memory: pushing them through operations, and finding their boxes."""

from collections.abc import Sequence
from math import prod
from operator import mul

from gpuarray.kernels._axes import Axis, in_memory_order, merged
from gpuarray.kernels._integers import greatest, identity, least
from gpuarray.planner.instructions import CONSTANT, Access


def pushed(view: Access, result: Access, operands: Sequence[Access]) -> list[Access] | None:
    """The elements of an element-wise operation's operands that give a view of its dense result.

    None if strides can't say, as for a reshape that joins axes which an operand has apart.
    """
    if view.table or view.dtype is not result.dtype:
        return None
    spread = [x.over(result.shape) for x in operands]
    if _numbers(view) == _numbers(result):
        return spread
    every = [result, *spread]
    axes = [Axis(n, tuple([x.strides[d] for x in every])) for d, n in enumerate(result.shape)]
    axes = merged(in_memory_order([axis for axis in axes if axis.size != 1], [0]))
    found = coordinates(view, [axis.size for axis in axes], [axis.strides[0] for axis in axes])
    if found is None:
        return None
    corner, moves = found
    pushes = []
    for number, x in enumerate(spread, 1):
        steps = [axis.strides[number] for axis in axes]
        strides = tuple([times * steps[a] if a >= 0 else 0 for a, times in moves])
        shift = 0 if x.storage == CONSTANT else sum(map(mul, corner, steps))
        pushes.append(x.at(view.shape, strides, x.offset + shift))
    return pushes


def complement(box: Access, nbytes: int) -> list[Access] | None:
    """The rest of a storage, as a few boxes, if `box` is one with at least half of it."""
    total, spare = divmod(nbytes, box.dtype.itemsize)
    if spare or 2 * box.size < total:
        return None
    own = (Axis(n, (step,)) for n, step in zip(box.shape, box.strides, strict=True) if n != 1)
    axes = in_memory_order(own, [0])
    sizes, strides = [axis.size for axis in axes], [axis.strides[0] for axis in axes]
    if not axes or any(step <= 0 for step in strides) or strides[-1] != 1:
        return None
    parts, offset, outer = [], box.offset, 0
    for a, (size, step, span) in enumerate(zip(sizes, strides, [total, *strides], strict=False)):
        start, offset = divmod(offset, step)
        if span % step or start + size > span // step:
            return None
        for first, count in (0, start), (start + size, span // step - start - size):
            if count:
                shape, steps = (*sizes[:a], count * step), (*strides[:a], 1)
                parts.append(box.at(shape, steps, outer + first * step))
        outer += start * step
    return parts


def is_whole(target: Access, nbytes: int) -> bool:
    """Whether a view that can be written, and so repeats no element, is all of its storage."""
    return bool((prod(target.shape) * target.dtype.itemsize == nbytes) & (target.offset == 0))


def is_dense(x: Access) -> bool:
    """Whether it has each of the first elements of its storage once."""
    own = (Axis(n, (step,)) for n, step in zip(x.shape, x.strides, strict=True) if n != 1)
    axes = merged(in_memory_order(own, [0]))
    return not x.table and x.offset == 0 and [axis.strides for axis in axes] in ([], [(1,)])


def _numbers(x: Access) -> object:
    return identity(x.offset, *x.shape, *x.strides)


def coordinates(
    view: Access, sizes: Sequence[int], strides: Sequence[int]
) -> tuple[list[int], list[tuple[int, int]]] | None:
    """In a dense array whose axes come outermost first: where a view starts, and for each of its
    axes the one that it moves along, or -1, and by how much."""
    corner, offset = [], view.offset
    for step in strides:
        start, offset = divmod(offset, step)
        corner.append(start)
    low, high, moves = corner.copy(), corner.copy(), []
    for size, step in zip(view.shape, view.strides, strict=True):
        along = -1
        if (size != 1) & (step != 0):
            along = next((a for a, own in enumerate(strides) if own <= abs(step)), None)  # type: ignore[assignment]
            if along is None or step % strides[along]:
                return None
        times = step // strides[along] if along >= 0 else 0
        moves.append((along, times))
        if along >= 0:
            low[along] += least(0, (size - 1) * times)
            high[along] += greatest(0, (size - 1) * times)
    inside = True
    for first, last, size in zip(low, high, sizes, strict=True):
        inside &= (first >= 0) & (last < size)
    return (corner, moves) if inside else None
