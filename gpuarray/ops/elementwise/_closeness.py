"""Whether arrays are equal, or nearly so."""

import math
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._warnings import warn
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import CLOSE
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._doubles import Doubles, unrounded
from gpuarray.ops.creation import _conversion
from gpuarray.ops.elementwise import _exact, _functions
from gpuarray.ops.elementwise._applying import applied
from gpuarray.ops.elementwise._composing import as_array, parts
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["allclose", "array_equal", "array_equiv", "isclose", "real_if_close"]

# In these dtypes no step is converted or rounded again, so the test is one operation.
_CLOSE_FORMS = {d: form_of(CLOSE, (d,) * 4, dt.BOOL) for d in (dt.FLOAT32, dt.FLOAT64)}


def isclose(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> DeviceArray:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.

    >>> gp.isclose(gp.asarray([1.0, 1.1]), 1 + 1e-9).tolist()
    [True, False]
    """
    device = _operands.common_device("isclose", (a, b, rtol, atol))
    for tolerance in rtol, atol:  # one on the device would cost a wait
        if isinstance(tolerance, float | np.floating) and not math.isfinite(tolerance):
            _signal_invalid(f"isclose: a tolerance must be finite, but rtol={rtol} and atol={atol}")
            break
    alike = isinstance(a, DeviceArray) and isinstance(b, DeviceArray) and a.dtype is b.dtype
    if alike and a.dtype in _CLOSE_FORMS and {type(rtol), type(atol)} <= {int, float}:
        close = applied(device, _CLOSE_FORMS[a.dtype], (a, b, rtol, atol))
    elif (exact := _in_doubles(device, a, b, rtol, atol, equal_nan)) is not None:
        return exact
    else:
        a, b, rtol, atol = (_uploading.operand("isclose", device, v) for v in (a, b, rtol, atol))
        if isinstance(b, int):
            b = float(b)
        elif not isinstance(b, float | complex) and b.dtype.kind in "biu":  # a - b must not wrap
            b = b.astype(device._capabilities.fit(dt.FLOAT64))
        with np.errstate(all="ignore"):
            close = (abs(a - b) <= atol + rtol * abs(b)) & _functions.isfinite(b) | (a == b)
    return close | _functions.isnan(a) & _functions.isnan(b) if equal_nan else close


def _in_doubles(
    device: Device, a: Any, b: Any, rtol: Any, atol: Any, equal_nan: bool
) -> DeviceArray | None:
    """`isclose`, if NumPy takes any step of it in a precision that the device lacks."""
    if device._capabilities.float64:
        return None
    a, b = unrounded("isclose", device, (a, b))
    rtol, atol = (unrounded("isclose", device, (t, 1.0))[0] for t in (rtol, atol))
    b = float(b) if isinstance(b, int) else b
    is_weak = type(b) in _operands.PYTHON_NUMBERS
    inexact = b if is_weak else _operands.promoted([b, 1.0]).type(0)
    if not dt.is_double(_operands.promoted([a, inexact, rtol, atol])):
        return None

    def lifted(value: Any) -> Any:
        if type(value) in _operands.PYTHON_NUMBERS:
            return value
        if dt.is_double(_operands.promoted([value, 1.0])):
            return Doubles.of(device, value)
        return _uploading.array_operand("isclose", device, value)

    common = _operands.promoted([a, inexact])
    (x, x_imag), (y, y_imag) = (_exact.wide_parts(device, value) for value in (a, b))
    if common is dt.COMPLEX128:  # the parts cancel exactly, and only their lengths are rounded
        distance = _functions.hypot(
            (x - y).astype(dt.FLOAT32), (x_imag - y_imag).astype(dt.FLOAT32)
        )
        size = _functions.hypot(y.astype(dt.FLOAT32), y_imag.astype(dt.FLOAT32))
    elif common is dt.FLOAT64:
        distance, size = abs(x - y), abs(lifted(b))
    else:
        a, b = (_conversion.asarray(value, common, device=device) for value in (a, b))
        distance, size = abs(a - b), abs(b)
    near = distance <= lifted(atol) + lifted(rtol) * size
    close: DeviceArray = near & y.isfinite() & y_imag.isfinite() | (x == y) & (x_imag == y_imag)
    if equal_nan:
        close = close | ((x != x) | (x_imag != x_imag)) & ((y != y) | (y_imag != y_imag))
    return close


def _signal_invalid(message: str) -> None:
    handling = np.geterr()["invalid"]
    if handling == "raise":
        raise FloatingPointError(message)
    if handling != "ignore":
        warn(message)


def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere. This waits for the device."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal. This waits for the device."""
    if a1 is None or a2 is None:  # a loop's "previous result", at the start
        return a1 is a2
    x, y = _compared("array_equal", a1, a2)
    if x.shape != y.shape:
        return False
    same = _functions.equal(x, y)
    return bool(
        _folds.all(
            same | _functions.not_equal(x, x) & _functions.not_equal(y, y) if equal_nan else same
        )
    )


def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether the arrays broadcast together and are then equal. This waits for the device."""
    x, y = _compared("array_equiv", a1, a2)
    sizes = zip(x.shape[::-1], y.shape[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in sizes) and bool(_folds.all(_functions.equal(x, y)))


def _compared(name: str, a1: Any, a2: Any) -> list[Any]:
    return _exact.compared_arrays(name, _operands.common_device(name, (a1, a2)), a1, a2)


def real_if_close(a: Any, tol: float = 100) -> DeviceArray:
    """`a.real` if all imaginary parts are below `tol`, and else `a`. This waits for the device.

    A `tol` above 1 counts in units of the dtype's epsilon.
    """
    x = as_array("real_if_close", a)
    if x.dtype.kind != "c":
        return x
    limit = np.finfo(x.dtype).eps * tol if tol > 1 else tol
    return x.real if _folds.all(abs(parts(x)[1]) < limit) else x
