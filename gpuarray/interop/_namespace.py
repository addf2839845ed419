"""The attributes of `gpuarray` that are found on demand: above all, the rest of NumPy's names."""

from collections.abc import Callable
from functools import cache, wraps
from types import ModuleType
from typing import Any

import numpy as np

from gpuarray._array import DeviceArray
from gpuarray.interop import _standard
from gpuarray.interop._callers import downloaded
from gpuarray.interop._fallback import Mirror, mapped, run_on_host, warn_of_fallback

_SPECIAL = {
    "__array_api_version__": _standard.VERSION,
    "__array_namespace_info__": _standard.NamespaceInfo,
}
# Listed, because `from gpuarray import name` asks here before it looks for a submodule.
_MODULES = {"char", "dtypes", "emath", "exceptions", "ma", "polynomial", "rec", "strings"}
_MODULES |= {"typing"}
_WITHOUT_ARRAYS = {"base_repr", "binary_repr", "format_float_positional", "format_float_scientific"}
_WITHOUT_ARRAYS |= {"datetime_data", "get_include", "getbufsize", "setbufsize"}
_WITHOUT_ARRAYS |= {"show_config", "show_runtime"}
_WITHOUT_ARRAYS |= {
    "frompyfunc",
    "geterrcall",
    "isfortran",
    "mintypecode",
    "seterrcall",
    "typename",
}


def __getattr__(name: str) -> Any:
    """NumPy's classes and constants are its own objects. Its functions run on the host."""
    if name in _SPECIAL:
        return _SPECIAL[name]
    if name in ("nditer", "nested_iters"):
        return _reading_iterator(name)
    if name == "testing":
        return _testing()
    if name in _MODULES or name in _WITHOUT_ARRAYS:
        return getattr(np, name)
    found = vars(np).get(name) if name in np.__all__ and not name.startswith("_") else None
    if found is None or isinstance(found, ModuleType):
        raise AttributeError(f"module 'gpuarray' has no attribute {name!r}")
    return _host_version(name) if callable(found) and not isinstance(found, type) else found


@cache
def _host_version(name: str) -> Callable[..., Any]:
    original = getattr(np, name)

    @wraps(original, updated=())
    def function(*arguments: Any, **options: Any) -> Any:
        return run_on_host(name, original, arguments, options)

    function.__module__ = "gpuarray"
    return function


@cache
def _testing() -> ModuleType:
    """`numpy.testing` on host copies. `assert_equal` and its kin take other arrays for scalars."""

    def on_copies(check: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(check)
        def function(*arguments: Any, **options: Any) -> Any:
            return check(*downloaded(arguments), **{k: downloaded(v) for k, v in options.items()})

        return function

    module = ModuleType("gpuarray.testing", np.testing.__doc__)
    for name in np.testing.__all__:
        found = getattr(np.testing, name)
        setattr(module, name, on_copies(found) if name.endswith("_equal") else found)
    return module


@cache
def _reading_iterator(name: str) -> Callable[..., Any]:
    """NumPy's iterators run over host copies, so a write through one would be lost."""
    original = getattr(np, name)

    def read_only(value: Any) -> Any:
        if not isinstance(value, DeviceArray):
            return value
        host = np.asarray(Mirror(value).host)  # with its strides, which set the order
        host.flags.writeable = False
        return host

    @wraps(original, updated=())
    def function(op: Any, *arguments: Any, **options: Any) -> Any:
        warn_of_fallback(name)
        try:
            return original(mapped(read_only, op), *arguments, **options)
        except ValueError as error:
            error.add_note(f"{name} can only read a device array; assign to x[index] or x.flat")
            raise

    function.__module__ = "gpuarray"
    return function
