"""Simplifying an iteration space: the fewest axes, in the order of memory."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from gpuarray._dtypes import Shape, Strides

Layout = tuple[Shape, Strides]


class Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]  # one for each operand


def broadcast_axes(shape: Shape, layouts: Sequence[Layout]) -> list[Axis]:
    """The axes of `shape`, with the stride that each operand has once it is broadcast."""
    rows = []
    for own_shape, strides in layouts:
        missing = len(shape) - len(own_shape)
        own = zip(shape[missing:], own_shape, strides, strict=True)
        rows.append([0] * missing + [stride if n == size else 0 for size, n, stride in own])
    return [Axis(size, tuple(row[d] for row in rows)) for d, size in enumerate(shape)]


def in_memory_order(axes: Iterable[Axis], leaders: Sequence[int]) -> list[Axis]:
    """Sort outermost first, by the strides of the first of `leaders` that tells two axes apart."""
    ordered: list[Axis] = []
    for axis in axes:
        place = len(ordered)
        while place and is_inside(ordered[place - 1], axis, leaders):
            place -= 1
        ordered.insert(place, axis)
    return ordered


def is_inside(axis: Axis, other: Axis, leaders: Sequence[int]) -> bool:
    """Whether `axis` moves through memory in smaller steps than `other`."""
    for operand in leaders:
        step, other_step = abs(axis.strides[operand]), abs(other.strides[operand])
        if step and other_step and step != other_step:
            return step < other_step
    return False


def forwards(axes: Iterable[Axis], leader: int, shifts: list[int]) -> list[Axis]:
    """Reverse the axes that `leader` walks backwards."""
    return [reversed_axis(axis, shifts) if axis.strides[leader] < 0 else axis for axis in axes]


def reversed_axis(axis: Axis, shifts: list[int]) -> Axis:
    """The axis from its other end. `shifts` gains each offset's change."""
    for operand, stride in enumerate(axis.strides):
        shifts[operand] += (axis.size - 1) * stride
    return Axis(axis.size, tuple(-stride for stride in axis.strides))


def merged(axes: Iterable[Axis]) -> list[Axis]:
    """Drop axes of size 1, and join neighbours that every operand walks as one."""
    result: list[Axis] = []
    for axis in axes:
        if axis.size == 1:
            continue
        if result and result[-1].strides == tuple(s * axis.size for s in axis.strides):
            axis = Axis(result.pop().size * axis.size, axis.strides)
        result.append(axis)
    return result


def split_inner(axes: Sequence[Axis], operands: int) -> tuple[list[Axis], Axis]:
    """The outer axes and the innermost one, after merging.

    A single element keeps its strides, so that length 1 needs no kernel of its own.
    """
    *outer, inner = merged(axes) or axes[-1:] or [Axis(1, (0,) * operands)]
    return outer, inner


def count(axes: Iterable[Axis]) -> int:
    return prod(axis.size for axis in axes)
