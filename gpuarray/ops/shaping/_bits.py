"""Between an element for each bit and a byte for each eight."""

import operator
from functools import reduce
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.kernels._operations import Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, compute
from gpuarray.ops.creation._assembly import index_along
from gpuarray.ops.shaping._axes import atleast_1d
from gpuarray.ops.shaping._padding import pad
from gpuarray.ops.shaping._views import ravel
from gpuarray.primitives import DeviceArray

__all__ = ["packbits", "unpackbits"]

_BIT = Op("bit", {"u": "$c >> (($a ^ $b) & 7) & 1"})  # bit a of byte c; b = 7 counts from the top


def packbits(a: Any, /, axis: int | None = None, bitorder: str = "big") -> DeviceArray:
    """Pack each eight elements along `axis` into a uint8, a set bit for each that isn't zero.

    >>> gp.packbits([1, 0, 1]).tolist()
    [160]
    """
    x, axis, flipped = _arguments("packbits", a, axis, bitorder)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits: expected integers or booleans, not {x.dtype}")
    if missing := -x.shape[axis] % 8:
        x = pad(x, {axis: (0, missing)})
    planes = (x[(slice(None),) * axis + (slice(bit, None, 8),)] for bit in range(8))
    bits = ((plane != 0).astype(dt.UINT8) << (n ^ flipped) for n, plane in enumerate(planes))
    result: DeviceArray = reduce(operator.or_, bits)
    return result


def unpackbits(
    a: Any, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> DeviceArray:
    """Spread the bits of a uint8 array along `axis`: `count` of them, or all but `-count`.

    >>> gp.unpackbits(gp.asarray([160], gp.uint8), count=3).tolist()
    [1, 0, 1]
    """
    x, axis, flipped = _arguments("unpackbits", a, axis, bitorder)
    if x.dtype is not dt.UINT8:
        raise TypeError(f"unpackbits: expected uint8, not {x.dtype}")
    held = 8 * x.shape[axis]
    length = held if count is None else operator.index(count) + (held if count < 0 else 0)
    if length < 0:
        raise ValueError(f"unpackbits: count={count} drops more than the {held} bits there are")
    if length > held:
        x = pad(x, {axis: (0, (length - held + 7) // 8)})
    view, shape = x, (*x.shape[:axis], length, *x.shape[axis + 1 :])
    device, order = view.device, _layout.copy_order(view.shape, view._steps, "A")
    index = index_along(shape, axis)
    rows = primitives.iota(shape, (*view._steps[:axis], 0, *view._steps[axis + 1 :]))
    along = compute(device, "multiply", compute(device, "right_shift", index, 3), view._steps[axis])
    byte = primitives.gather(view, compute(device, "add", rows, along))
    expr = apply_op(device, _BIT, dt.UINT8, index, _operands.constant(flipped, dt.INT64), byte)
    return primitives.result(device, expr, _layout.dense_strides(shape, order))


def _arguments(name: str, a: Any, axis: int | None, bitorder: str) -> tuple[DeviceArray, int, int]:
    """The array, its axis, and what a bit's position is xor-ed with to give its place value."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"{name}: bitorder must be 'big' or 'little', not {bitorder!r}")
    x = ravel(a) if axis is None else atleast_1d(a)
    return x, normalize_axis_index(axis or 0, x.ndim), 7 if bitorder == "big" else 0
