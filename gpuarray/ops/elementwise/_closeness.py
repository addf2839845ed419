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
from gpuarray.ops.elementwise._composing import as_array, parts
from gpuarray.ops.elementwise._quick_forms import applied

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
    else:
        a, b, rtol, atol = (_operands.operand("isclose", engine, v) for v in (a, b, rtol, atol))
        if isinstance(b, int):
            b = float(b)
        elif not isinstance(b, float | complex) and b.dtype.kind in "biu":  # a - b must not wrap
            b = b.astype(engine.capabilities.fit(dt.FLOAT64))
        with np.errstate(all="ignore"):
            close = (abs(a - b) <= atol + rtol * abs(b)) & gp.isfinite(b) | (a == b)
    return close | gp.isnan(a) & gp.isnan(b) if equal_nan else close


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
    x, y = as_array("array_equal", a1, a2), as_array("array_equal", a2, a1)
    if x.shape != y.shape:
        return False
    return bool(gp.all((x == y) | gp.isnan(x) & gp.isnan(y) if equal_nan else x == y))


def array_equiv(a1: Any, a2: Any) -> bool:
    """Whether the arrays broadcast together and are then equal. This waits for the device."""
    x, y = as_array("array_equiv", a1, a2), as_array("array_equiv", a2, a1)
    sizes = zip(x.shape[::-1], y.shape[::-1], strict=False)
    return all(m == n or 1 in (m, n) for m, n in sizes) and bool(gp.all(x == y))


def real_if_close(a: Any, tol: float = 100) -> DeviceArray:
    """`a.real` if all imaginary parts are below `tol`, and else `a`. This waits for the device.

    A `tol` above 1 counts in units of the dtype's epsilon.
    """
    x = as_array("real_if_close", a)
    if x.dtype.kind != "c":
        return x
    limit = np.finfo(x.dtype).eps * tol if tol > 1 else tol
    return x.real if gp.all(abs(parts(x)[1]) < limit) else x
