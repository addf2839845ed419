"""Special functions with the names and values of `scipy.special`. They fuse, and don't wait.

With `SCIPY_ARRAY_API=1`, SciPy calls them for device arrays. float32 stays float32, and other
real dtypes give float64. Complex arguments go to SciPy on the host, with a warning.
"""

from functools import partial as _partial
from importlib import import_module as _import_module
from types import SimpleNamespace as _Namespace
from typing import Any

from gpuarray._dtypes import NotForDevice as _NotForDevice
from gpuarray.interop._publishing import publish as _publish
from gpuarray.ops.elementwise import _special
from gpuarray.ops.elementwise._composing import as_array as _as_array
from gpuarray.primitives import DeviceArray

__all__ = ["erf", "erfc", "expit", "gamma", "gammaln", "logit", "ndtr"]


def erf(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """The error function. Like the others here, it takes a ufunc's keywords, such as `where`.

    >>> print(gp.special.erf([0.0, 1.0]).round(4))
    [0.     0.8427]
    """
    return _call("erf", x, out, options)


def erfc(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """`1 - erf(x)`, accurate also where that is tiny."""
    return _call("erfc", x, out, options)


def gamma(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """The gamma function, which is NaN at negative integers.

    >>> gp.special.gamma([4, 5]).tolist()
    [6.0, 24.0]
    """
    return _call("gamma", x, out, options)


def gammaln(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """`log(abs(gamma(x)))`, without overflow."""
    return _call("gammaln", x, out, options)


def expit(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """The logistic function `1 / (1 + exp(-x))`."""
    return _call("expit", x, out, options)


def logit(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """`log(x / (1 - x))`, the inverse of `expit`."""
    return _call("logit", x, out, options)


def ndtr(x: Any, /, out: DeviceArray | None = None, **options: Any) -> DeviceArray:
    """The cumulative distribution function of the standard normal distribution."""
    return _call("ndtr", x, out, options)


def _call(name: str, x: Any, out: DeviceArray | None, options: dict[str, Any]) -> DeviceArray:
    x = _as_array(name, x, out, options.get("where"))
    if x.dtype.kind == "c" and name not in ("gammaln", "expit", "logit"):
        raise _NotForDevice(f"{name}: the device has no complex {name}")
    return _special.apply_special(name, x, out, **options)


def _in_scipy(name: str, *arguments: Any, **options: Any) -> Any:
    return getattr(_import_module("scipy.special"), name)(*arguments, **options)


_publish(globals(), __all__, _Namespace(**{name: _partial(_in_scipy, name) for name in __all__}))
