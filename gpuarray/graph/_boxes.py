"""Boxes within a dense array, and the nodes that tell whether an element is in one."""

import struct
from functools import lru_cache
from math import prod
from operator import mul
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import Shape, Strides
from gpuarray.graph import _layout, _node
from gpuarray.graph._node import Node, operation
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._index_operations import BELOW
from gpuarray.kernels._operations import ELEMENTWISE

SHORT_ROW = 32  # a kernel wastes most of its lanes on rows shorter than this
_BELOW = form_of(BELOW, (dt.INT64, dt.INT64), dt.BOOL)
_AND = form_of(ELEMENTWISE["bitwise_and"], (dt.BOOL, dt.BOOL), dt.BOOL)
_PACK = struct.Struct("q").pack


class Box(NamedTuple):
    """The `sizes` elements from `corner` along each axis of an array."""

    shape: Shape
    strides: Strides  # dense
    corner: tuple[int, ...]
    sizes: Shape


def find(
    shape: Shape, strides: Strides, part_shape: Shape, part_strides: Strides, offset: int
) -> tuple[Box, tuple[int | None, ...]] | None:
    """The box that a view shows, if it is one, and the array's axis for each of the view's."""
    free = {strides[axis]: axis for axis in range(len(shape)) if shape[axis] > 1}
    corner, sizes = [0] * len(shape), [1] * len(shape)
    for stride in sorted(free, reverse=True):
        corner[free[stride]], offset = divmod(offset, stride)
    axes: list[int | None] = []
    for size, stride in zip(part_shape, part_strides, strict=True):
        axis = free.pop(stride, None) if size > 1 else None
        if axis is not None and corner[axis] + size <= shape[axis]:
            sizes[axis] = size
        elif size != 1:
            return None
        axes.append(axis)
    return Box(shape, strides, tuple(corner), tuple(sizes)), tuple(axes)


def inside(box: Box, ranges: dict[Strides, Node] | None = None) -> Node:
    """Whether each element of the array is in the box.

    `ranges` gains the distances from the box's corner, by their strides, if this makes them.
    """
    found, (tests, gapless) = None, _tests(box)
    for strides, offset, limit in tests:
        distances = _node.positions(box.shape, strides, offset)
        test = operation(_BELOW, box.shape, (distances, _node.constant(limit, dt.INT64)))
        found = test if found is None else operation(_AND, box.shape, (found, test))
        if gapless and ranges is not None:
            ranges[strides] = distances
    return found or _node.constant(b"\1", dt.BOOL)


def offsets_along(strides: Strides, axis: int, start: int) -> tuple[Strides, int]:
    """The strides and the offset of each element's distance from index `start` of `axis`.

    It tells which side of that index an element is on. Unlike the index itself, it lets a kernel
    walk the axis and those inside it as one long row.
    """
    return tuple(step if step <= strides[axis] else 0 for step in strides), -start * strides[axis]


def cuts_short_rows(box: Box) -> bool:
    rows = zip(box.sizes, box.shape, box.strides, strict=True)
    return any(own < size and size * stride < SHORT_ROW for own, size, stride in rows)


@lru_cache(1024)
def _tests(box: Box) -> tuple[list[tuple[Strides, int, bytes]], bool]:
    """Each has the layout of some distances, and what those in the box are below. With them comes
    whether the box has no gaps."""
    shape, strides, corner, sizes = box
    _, last = _layout.extent(sizes, strides, 0)
    if last + 1 == prod(sizes) < prod(shape):
        return [(strides, -sum(map(mul, corner, strides)), _PACK(last + 1))], True
    cut = (axis for axis in range(len(shape)) if sizes[axis] != shape[axis])
    tests = [(*offsets_along(strides, a, corner[a]), _PACK(sizes[a] * strides[a])) for a in cut]
    return tests, False
