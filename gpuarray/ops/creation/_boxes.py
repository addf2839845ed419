"""Boxes within a dense array, and the expressions that tell whether an element is in one."""

import struct
from functools import lru_cache
from math import prod
from operator import mul
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import Shape, Strides
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._index_operations import BELOW
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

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


def inside(device: Device, box: Box) -> DeviceArray:
    """Whether each element of the array is in the box."""
    found = None
    for strides, offset, limit in _tests(box):
        operands = primitives.iota(box.shape, strides, offset), primitives.constant(limit, dt.INT64)
        test = primitives.apply(device, _BELOW, operands)
        found = test if found is None else primitives.apply(device, _AND, (found, test))
    return primitives.constant(b"\1", dt.BOOL) if found is None else found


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
def _tests(box: Box) -> list[tuple[Strides, int, bytes]]:
    """The tests that an element in the box passes, as (strides, offset, packed limit).

    The strides and the offset give each element a distance, which must be from 0 up to the limit.
    """
    shape, strides, corner, sizes = box
    _, last = _layout.extent(sizes, strides, 0)
    if last + 1 == prod(sizes) < prod(shape):
        return [(strides, -sum(map(mul, corner, strides)), _PACK(last + 1))]
    cut = (axis for axis in range(len(shape)) if sizes[axis] != shape[axis])
    return [(*offsets_along(strides, a, corner[a]), _PACK(sizes[a] * strides[a])) for a in cut]
