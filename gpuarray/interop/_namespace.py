"""The attributes of `gpuarray` that are found on demand: above all, the rest of NumPy's names."""

from collections.abc import Callable
from functools import cache, wraps
from types import ModuleType
from typing import Any

import numpy as np

from gpuarray.interop import _passed_through, _standard
from gpuarray.interop._fallback import run_on_host, warn_of_fallback
from gpuarray.interop._mirror import Mirror, leaves, mapped
from gpuarray.interop._publishing import binding_like
from gpuarray.primitives import DeviceArray

_SPECIAL = {
    "__array_api_version__": _standard.VERSION,
    "__array_namespace_info__": _standard.NamespaceInfo,
}
# Listed, because `from gpuarray import name` asks here before it looks for a submodule.
_MODULES = {"char", "ctypeslib", "dtypes", "emath", "exceptions", "f2py", "ma", "polynomial", "rec"}
_MODULES |= {"strings", "testing", "typing", "version"}
# These take and give no array data, so they are NumPy's very functions.
_WITHOUT_ARRAYS = {"base_repr", "binary_repr", "format_float_positional", "format_float_scientific"}
_WITHOUT_ARRAYS |= {"datetime_data", "get_include", "getbufsize", "setbufsize"}
_WITHOUT_ARRAYS |= {"frompyfunc", "geterrcall", "mintypecode", "seterrcall", "typename"}
_WITHOUT_ARRAYS |= {"show_config", "show_runtime"}


def __getattr__(name: str) -> Any:
    """NumPy's classes and constants are its own objects. Its functions run on the host."""
    if name in _SPECIAL:
        return _SPECIAL[name]
    if name in ("nditer", "nested_iters"):
        return _reading_iterator(name)
    if name in _MODULES:
        return _passed_through.attribute(np, name)
    if name in _WITHOUT_ARRAYS:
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
    return binding_like(original, function)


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
        if not any(isinstance(value, DeviceArray) for value in leaves(op)):
            return original(op, *arguments, **options)
        warn_of_fallback(f"{name} has no device version, so it reads copies on the host")
        try:
            return original(mapped(read_only, op), *arguments, **options)
        except ValueError as error:
            error.add_note(f"{name} can only read a device array; assign to x[index] or x.flat")
            raise

    function.__module__ = "gpuarray"
    return binding_like(original, function)
