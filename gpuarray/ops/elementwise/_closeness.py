"""Whether arrays are equal, or nearly so."""

import math
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray
from gpuarray._warnings import warn
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import MODERATE, Op
from gpuarray.ops import _operands
from gpuarray.ops import _public as gp
from gpuarray.ops._doubles import Doubles, unrounded
from gpuarray.ops.elementwise import _exact
from gpuarray.ops.elementwise._composing import as_array, parts
from gpuarray.ops.elementwise._quick_forms import applied
from gpuarray.runtime._engine import Engine

__all__ = ["allclose", "array_equal", "array_equiv", "isclose", "real_if_close"]

_CLOSE = Op(
    "isclose", {"f": "(fabs($a - $b) <= $d + $c * fabs($b) && isfinite($b)) || $a == $b"}, MODERATE
)
# In these dtypes no step is converted or rounded again, so the test is one operation.
_CLOSE_FORMS = {d: form_of(_CLOSE, (d,) * 4, dt.BOOL) for d in (dt.FLOAT32, dt.FLOAT64)}


def isclose(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> DeviceArray:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.

    >>> gp.isclose(gp.asarray([1.0, 1.1]), 1 + 1e-9).tolist()
    [True, False]
    """
    engine = _operands.common_engine("isclose", (a, b, rtol, atol))
    for tolerance in rtol, atol:  # one on the device would cost a wait
        if isinstance(tolerance, float | np.floating) and not math.isfinite(tolerance):
            _signal_invalid(f"isclose: a tolerance must be finite, but rtol={rtol} and atol={atol}")
            break
    alike = isinstance(a, DeviceArray) and isinstance(b, DeviceArray) and a.dtype is b.dtype
    if alike and a.dtype in _CLOSE_FORMS and {type(rtol), type(atol)} <= {int, float}:
        close = applied(engine, _CLOSE_FORMS[a.dtype], (a, b, rtol, atol))
    elif (exact := _in_doubles(engine, a, b, rtol, atol, equal_nan)) is not None:
        return exact
    else:
        a, b, rtol, atol = (_operands.operand("isclose", engine, v) for v in (a, b, rtol, atol))
        if isinstance(b, int):
            b = float(b)
        elif not isinstance(b, float | complex) and b.dtype.kind in "biu":  # a - b must not wrap
            b = b.astype(engine.capabilities.fit(dt.FLOAT64))
        with np.errstate(all="ignore"):
            close = (abs(a - b) <= atol + rtol * abs(b)) & gp.isfinite(b) | (a == b)
    return close | gp.isnan(a) & gp.isnan(b) if equal_nan else close


def _in_doubles(
    engine: Engine, a: Any, b: Any, rtol: Any, atol: Any, equal_nan: bool
) -> DeviceArray | None:
    """`isclose`, if NumPy takes any step of it in a precision that the device lacks."""
    if engine.capabilities.float64:
        return None
    a, b = unrounded("isclose", engine, (a, b))
    rtol, atol = (unrounded("isclose", engine, (t, 1.0))[0] for t in (rtol, atol))
    b = float(b) if isinstance(b, int) else b
    is_weak = type(b) in _operands.PYTHON_NUMBERS
    inexact = b if is_weak else _operands.promoted([b, 1.0]).type(0)
    if not dt.is_double(_operands.promoted([a, inexact, rtol, atol])):
        return None

    def lifted(value: Any) -> Any:
        if type(value) in _operands.PYTHON_NUMBERS:
            return value
        if dt.is_double(_operands.promoted([value, 1.0])):
            return Doubles.of(engine, value)
        return _operands.array_operand("isclose", engine, value)

    common = _operands.promoted([a, inexact])
    (x, x_imag), (y, y_imag) = (_exact.wide_parts(engine, value) for value in (a, b))
    if common is dt.COMPLEX128:  # the parts cancel exactly, and only their lengths are rounded
        distance = gp.hypot((x - y).astype(dt.FLOAT32), (x_imag - y_imag).astype(dt.FLOAT32))
        size = gp.hypot(y.astype(dt.FLOAT32), y_imag.astype(dt.FLOAT32))
    elif common is dt.FLOAT64:
        distance, size = abs(x - y), abs(lifted(b))
    else:
        a, b = (gp.asarray(value, common, device=engine.device) for value in (a, b))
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
    same = gp.equal(x, y)
    return bool(gp.all(same | gp.not_equal(x, x) & gp.not_equal(y, y) if equal_nan else same))


def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether the arrays broadcast together and are then equal. This waits for the device."""
    x, y = _compared("array_equiv", a1, a2)
    sizes = zip(x.shape[::-1], y.shape[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in sizes) and bool(gp.all(gp.equal(x, y)))


def _compared(name: str, a1: Any, a2: Any) -> list[Any]:
    return _exact.compared_arrays(name, _operands.common_engine(name, (a1, a2)), a1, a2)


def real_if_close(a: Any, tol: float = 100) -> DeviceArray:
    """`a.real` if all imaginary parts are below `tol`, and else `a`. This waits for the device.

    A `tol` above 1 counts in units of the dtype's epsilon.
    """
    x = as_array("real_if_close", a)
    if x.dtype.kind != "c":
        return x
    limit = np.finfo(x.dtype).eps * tol if tol > 1 else tol
    return x.real if gp.all(abs(parts(x)[1]) < limit) else x
