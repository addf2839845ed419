"""Expressions that turn indices into distances in memory."""

import struct
from functools import lru_cache

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import Shape, Strides
from gpuarray.kernels import _axes
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._index_operations import CLIPPED, FROM_START
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

# Everything here is int64, which spares the cost of NumPy's promotion.
_OPS = {**ELEMENTWISE, "raise": FROM_START, "clip": CLIPPED, "wrap": ELEMENTWISE["remainder"]}
_USED = ["add", "subtract", "multiply", "floor_divide", "raise", "clip", "wrap"]
_FORMS = {name: form_of(_OPS[name], (dt.INT64, dt.INT64), dt.INT64) for name in _USED}
_PACK = struct.Struct("q").pack


def in_range(device: Device, index: DeviceArray, size: int, mode: str) -> DeviceArray:
    """A checked index as int64 from 0."""
    index = primitives.cast(device, index, dt.INT64)
    return index if mode == "trust" else _apply(device, mode, index, size)


def distances(device: Device, index: DeviceArray, shape: Shape, strides: Strides) -> DeviceArray:
    """The distances from a layout's first element to those at the int64 flat positions `index`."""
    total = None
    for length, stride in _merged_axes(shape, strides):
        steps = index
        if length:
            index = _apply(device, "floor_divide", index, length)
            steps = _apply(device, "subtract", steps, _apply(device, "multiply", index, length))
        move = steps if stride == 1 else _apply(device, "multiply", steps, stride)
        total = added(device, total, move)
    assert total is not None
    return total


def within(view: DeviceArray, positions: DeviceArray) -> DeviceArray:
    """The distances from the view's first element to those at valid flat `positions`."""
    device = view.device
    index = primitives.cast(device, positions, dt.INT64)
    return distances(device, index, view.shape, view._steps)


def gathered(view: DeviceArray, positions: DeviceArray) -> DeviceArray:
    """The elements at valid flat `positions`, which a dense view takes in any integer dtype."""
    dense = _merged_axes(view.shape, view._steps) == [(0, 1)]
    return primitives.gather(view, positions if dense else within(view, positions))


def addresses(view: DeviceArray, moves: DeviceArray) -> DeviceArray:
    """Distances from the view's first element, as distances from the start of its buffer."""
    offset = primitives.address(view)
    return _apply(view.device, "add", moves, offset) if offset else moves


def added(device: Device, total: DeviceArray | None, move: DeviceArray) -> DeviceArray:
    return move if total is None else _apply(device, "add", total, move)


def _apply(device: Device, name: str, a: DeviceArray, b: DeviceArray | int) -> DeviceArray:
    other = primitives.constant(_PACK(b), dt.INT64) if isinstance(b, int) else b
    return primitives.apply(device, _FORMS[name], (a, other))


@lru_cache(1024)
def _merged_axes(shape: Shape, strides: Strides) -> list[tuple[int, int]]:
    """Lengths and strides, innermost first. The outermost has length 0: no index passes its end."""
    outer, inner = _axes.split_inner(_axes.broadcast_axes(shape, [(shape, strides)]), 1)
    return [(n and axis.size, axis.strides[0]) for n, axis in enumerate([*outer, inner])][::-1]
