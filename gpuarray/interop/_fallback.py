"""Running a NumPy function on the host for device arrays, with its writes and views intact."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import chain
from typing import Any, Literal

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._warnings import warn
from gpuarray.interop._mirror import Mirror, leaves, mapped, protect
from gpuarray.interop._traits import positional_names
from gpuarray.ops import _operands
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _recording
from gpuarray.runtime._device import device_for

__all__ = ["HostFallbackWarning", "vectorize"]

# When a resulting array of numbers goes to the device. "if mixed": if an argument came from there.
Upload = Literal["always", "if mixed", "never"]
# They call `numpy` only to get NumPy's arrays, so a copy for them is no surprise.
HOST_LIBRARIES = ("matplotlib.", "mpl_toolkits.", "pandas.", "scipy.", "sklearn.")


class HostFallbackWarning(UserWarning):
    """Device arrays were copied to the host, for a call that only NumPy can answer."""

    __module__ = "gpuarray"


class vectorize(np.vectorize):
    """`numpy.vectorize`: Python calls the function for each element, on the host, with a warning.

    A function made of arithmetic, ufuncs and `where` takes device arrays as it is.
    """

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if not callable(self.pyfunc):  # a decorator with options, about to get its function
            return super().__call__(*arguments, **options)
        return run_on_host("vectorize", super().__call__, arguments, options)


def run_on_host(
    name: str,
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    upload: Upload = "always",
    reason: str | None = "it has no device version",
) -> Any:
    """Call `function` on host copies of the device arrays. If there are any, warn of `reason`."""
    given = list(leaves((arguments, options)))
    arrays = {id(value): value for value in given if isinstance(value, DeviceArray)}
    device = _operands.common_device(name, arrays.values()) if arrays else None
    guard = _recording.active_guard.get()
    if guard and arrays:
        guard.fallback(name, reason)
    if arrays and reason is not None:
        warn_of_fallback(f"{name} runs on the host, on copies of its arguments ({reason})")
    mirrors = {key: Mirror(array) for key, array in arrays.items()}
    if mirrors:
        arguments, options = mapped(
            lambda value: mirrors[id(value)].host if id(value) in mirrors else value,
            (arguments, options),
        )
    with device if device else nullcontext(), _recording.timed("numpy", name):
        result = function(*arguments, **options)
    uploads = upload == "always" or (upload == "if mixed" and bool(mirrors))

    def delivered(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        movable = uploads and type(value) is np.ndarray and dt.is_held(value.dtype)
        for mirror in mirrors.values():
            if value is mirror.host and uploads:
                return mirror.array
            if np.may_share_memory(value, mirror.span):
                held = mirror.array.device._capabilities.float64 or not dt.is_double(value.dtype)
                if movable and held and (view := mirror.view_like(value)) is not None:
                    return view
                protect(value, mirror.array)
                return value
        hosts = (other for other in given if isinstance(other, np.ndarray))
        if not movable or any(np.may_share_memory(value, other) for other in hosts):
            return value
        if guard:
            guard.fallback(name, reason)
        target = device or device_for(None)
        dtype = target._capabilities.fit(dt.canonical(value.dtype))
        if dtype != value.dtype and _is_given_doubles(function, arguments, options):
            target._capabilities.require(value.dtype)
        return primitives.upload(target, value, dtype)

    result = mapped(delivered, result)
    for mirror in mirrors.values():
        mirror.write_back()
    return result


def _is_given_doubles(
    function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> bool:
    """Whether double precision in a result is the caller's own, and not NumPy's default."""
    named = dict(zip(positional_names(function), arguments, strict=False)) | options
    if named.get("dtype") is not None and dt.is_double(np.dtype(named["dtype"])):
        return True
    if function is np.fromfile and not named.get("sep"):  # the file's bytes are doubles
        return True
    arrays = (value for value in leaves((arguments, options)) if getattr(value, "shape", ()))
    # A table has a dtype for each column.
    dtypes = ([a.dtype] if hasattr(a, "dtype") else getattr(a, "dtypes", ()) for a in arrays)
    return any(map(dt.is_double, chain.from_iterable(dtypes)))


def warn_of_fallback(message: str) -> None:
    warn(message, HostFallbackWarning, unless_in=HOST_LIBRARIES)
