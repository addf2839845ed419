"""Ufuncs whose integers or truth values NumPy finds in a precision that the device lacks."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import COMPARISONS, compute, numpys_form
from gpuarray.ops._doubles import Admitted, Doubles, unrounded
from gpuarray.ops.elementwise._composing import parts
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

_OPERATORS: Mapping[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


def results(
    name: str, device: Device, arguments: Sequence[Any], targets: Sequence[Any], casting: Any
) -> tuple[DeviceArray, ...]:
    """The results of a comparison, `frexp` or arithmetic into integers, if that needs doubles."""
    if name == "frexp":
        return _frexp(device, *arguments)
    compares = name in COMPARISONS
    whole = [t.dtype for t in targets if isinstance(t, DeviceArray) and t.dtype.kind in "biu"]
    if name not in _OPERATORS or not (compares or (whole and casting == "unsafe")):
        return ()
    a, b = unrounded(name, device, arguments)
    dtype = numpys_form(name, (a, b), None, casting).inputs[0]
    if dtype is dt.COMPLEX128 and compares:
        return (_compare_complex(name, wide_parts(device, a), wide_parts(device, b)),)
    if dtype is not dt.FLOAT64:
        return ()
    if compares and (bound := _own_bound(name, a, b)) is not None:
        return (_OPERATORS[name](a, bound),)
    result = _OPERATORS[name](Doubles.of(device, a), b)
    return (result if compares else result.astype(whole[0]),)


def compared_arrays(name: str, device: Device, a: Any, b: Any) -> list[Any]:
    """Both as arrays, for a function that looks at shapes and then calls a comparison."""
    if device._capabilities.float64:
        return [_uploading.array_operand(name, device, value) for value in (a, b)]
    values = unrounded(name, device, (a, b), weak=False)
    return [v.view(Admitted) if isinstance(v, np.ndarray) else v for v in values]


def wide_parts(device: Device, value: Any) -> tuple[Doubles, Doubles]:
    """The real and the imaginary part of an array or a number."""
    if not isinstance(value, DeviceArray):
        real, imag = value.real, value.imag
    else:
        real, imag = parts(value) if value.dtype.kind == "c" else (value, 0)
    return Doubles.of(device, real), Doubles.of(device, imag)


def _own_bound(name: str, x: Any, bound: Any) -> Any:
    """A stand-in for `bound` that gives the same comparison in the precision of `x`, or None.

    So `image > 127.5` costs no more than `image > 127`.
    """
    if not isinstance(x, DeviceArray) or isinstance(bound, DeviceArray) or np.ndim(bound):
        return None
    number, upwards = float(bound), name in ("less", "greater_equal")
    nearest: Any
    never_equal: float
    if x.dtype.kind in "iu" and abs(number) < 2**53:  # beyond, NumPy's rounding of x counts
        nearest, never_equal = math.ceil(number) if upwards else math.floor(number), 2**64
    elif x.dtype.kind == "f" and (number == 0 or 2.0**-126 <= abs(number) <= 2.0**127):
        nearest, never_equal = np.float32(number), math.nan
        if (float(nearest) < number) if upwards else (float(nearest) > number):
            nearest = np.nextafter(nearest, np.float32(math.inf if upwards else -math.inf))
    else:
        return None
    return never_equal if name in ("equal", "not_equal") and float(nearest) != number else nearest


def _compare_complex(name: str, a: Sequence[Doubles], b: Sequence[Doubles]) -> DeviceArray:
    """By real parts first. A NaN in any part leaves the two without an order."""
    compare = _OPERATORS[name]
    result: DeviceArray = (a[0] == b[0]) & compare(a[1], b[1])
    if name in ("equal", "not_equal"):
        return result if name == "equal" else result | (a[0] != b[0])
    decided = a[0] < b[0] if name.startswith("less") else a[0] > b[0]
    ordered: DeviceArray = decided & (a[1] == a[1]) & (b[1] == b[1])
    return result | ordered


def _frexp(device: Device, value: Any) -> tuple[DeviceArray, ...]:
    """float32 would round the integer 2**n - 1 up, to a number with the next exponent."""
    (x,) = unrounded("frexp", device, [value])
    if _operands.promoted([x]).kind not in "iu" or _operands.promoted([x]).itemsize < 4:
        return ()
    exponent = Doubles.of(device, x).exponent()
    return _operands.new_result(device, compute(device, "ldexp", x, -exponent), (x,)), exponent
