"""NumPy's element-wise functions of one array that aren't ufuncs. They fuse, and don't wait."""

import math
import operator
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import FINITE
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._applying import applied
from gpuarray.ops.elementwise._composing import as_array, part_by_part, parts
from gpuarray.ops.elementwise._results import deliver
from gpuarray.primitives import DeviceArray

__all__ = [
    "angle",
    "around",
    "fix",
    "iscomplex",
    "isneginf",
    "isposinf",
    "isreal",
    "nan_to_num",
    "round",
    "sinc",
]


def round(a: Any, decimals: int = 0, out: DeviceArray | None = None) -> DeviceArray:
    """Round to `decimals` places, which may be negative. A half goes to the even neighbour.

    >>> print(gp.round(gp.asarray([0.125, 2.5, 7.777]), 2))
    [0.12 2.5  7.78]
    """
    decimals = operator.index(decimals)
    a = as_array("round", a, out)
    if a.dtype.kind in "iu":
        result = _round_integers(a, -decimals) if decimals < 0 else +a
    elif decimals == 0:
        result = _functions.rint(a)
    elif a.dtype.kind == "b":
        raise TypeError("round: booleans have no decimal places; convert them with astype")
    else:
        # Multiplied up as in NumPy, whose powers beyond 1e22 aren't always the nearest.
        scale = math.prod([10.0] * min(abs(decimals), 309))
        if decimals > 0:
            result = part_by_part(lambda part: _functions.rint(part * scale) / scale, a)
        else:
            result = part_by_part(lambda part: _functions.rint(part / scale) * scale, a)
    return result if out is None else _written("round", result, out)


around = round


def _round_integers(x: DeviceArray, digits: int) -> DeviceArray:
    """In integer arithmetic, which is exact at any size and needs no double precision."""
    wide = x.astype(dt.INT64 if x.dtype.kind == "i" else dt.UINT64)
    unit = 10 ** min(digits, 20)
    if unit > np.iinfo(wide.dtype).max:
        return x * 0
    units = wide // unit
    rest = wide - units * unit
    rounded: DeviceArray = (units + (rest + (units & 1) > unit // 2)) * unit
    return rounded.astype(x.dtype)


def fix(x: Any, out: DeviceArray | None = None) -> DeviceArray:
    """Round towards zero, like `trunc`."""
    result: DeviceArray = _functions.trunc(x, out=out)
    return result


def nan_to_num(
    x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> DeviceArray:
    """Replace NaN by `nan`, and infinities by the given or else the extreme finite numbers.

    With `copy=False` this changes `x` itself.

    >>> gp.nan_to_num(gp.asarray([gp.nan, gp.inf, 1.0]), posinf=9).tolist()
    [0.0, 9.0, 1.0]
    """
    array = as_array("nan_to_num", x, nan, posinf, neginf)
    if array.dtype.kind not in "fc":
        return array[()] if not array.ndim else array.copy("K") if copy else array
    info = np.finfo(array.dtype)
    highest, lowest = info.max if posinf is None else posinf, info.min if neginf is None else neginf
    device, real = array.device, dt.real_counterpart(array.dtype)
    values = [_uploading.operand("nan_to_num", device, value) for value in (nan, highest, lowest)]
    for value in values:
        if np.dtype(_operands.promotion_key(value)).kind == "c":
            raise TypeError("nan_to_num: a replacement must be real; it serves for both parts")
        if not _layout.broadcasts_to(getattr(value, "shape", ()), array.shape):
            raise ValueError(f"nan_to_num: a replacement doesn't broadcast to {array.shape}")
    form = form_of(FINITE, (real,) * 4, real)
    result = part_by_part(lambda part: applied(device, form, (part, *values)), array)
    in_place = not copy and array is x and not array._scalar
    return _written("nan_to_num", result, x) if in_place else result


def angle(z: Any, deg: bool = False) -> DeviceArray:
    """The angle from the positive real axis, from -pi to pi, or in degrees with `deg`."""
    z = as_array("angle", z)
    real, imag = parts(z) if z.dtype.kind == "c" else (z, 0)
    radians: DeviceArray = _functions.arctan2(imag, real)
    return radians * (180 / math.pi) if deg else radians


def sinc(x: Any) -> DeviceArray:
    """`sin(pi * x) / (pi * x)`, and 1 at 0."""
    turned = math.pi * as_array("sinc", x)
    result: DeviceArray = _choices.where(turned == 0, 1, _functions.sin(turned) / turned)
    return result


def isposinf(x: Any, out: DeviceArray | None = None) -> DeviceArray:
    """Whether each element is positive infinity."""
    return _is_infinity("isposinf", x, math.inf, out)


def isneginf(x: Any, out: DeviceArray | None = None) -> DeviceArray:
    """Whether each element is negative infinity."""
    return _is_infinity("isneginf", x, -math.inf, out)


def _is_infinity(name: str, x: Any, infinity: float, out: DeviceArray | None) -> DeviceArray:
    x = as_array(name, x, out)
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: an infinity of {x.dtype} has no single sign; test a part of it")
    result: DeviceArray = _functions.equal(x, infinity, out=out)
    return result


def iscomplex(x: Any) -> DeviceArray:
    """Whether each element has an imaginary part other than zero."""
    x = as_array("iscomplex", x)
    return parts(x)[1] != 0 if x.dtype.kind == "c" else _everywhere(False, x, "C")


def isreal(x: Any) -> DeviceArray:
    """Whether each element's imaginary part is zero."""
    x = as_array("isreal", x)
    return parts(x)[1] == 0 if x.dtype.kind == "c" else _everywhere(True, x, "A")


def _everywhere(value: bool, x: DeviceArray, order: str) -> DeviceArray:
    return _filled.full_like(x, value, dt.BOOL, order)[()]


def _written(name: str, result: DeviceArray, out: Any) -> DeviceArray:
    device = result.device
    return deliver(name, device, [result], (), (out,))[0]
