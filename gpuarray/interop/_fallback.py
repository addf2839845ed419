"""Running a NumPy function on the host for device arrays, with its writes and views intact."""

import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _layout, _transfer
from gpuarray.graph._storage import View
from gpuarray.ops import _operands
from gpuarray.runtime._engine import Engine

__all__ = ["HostFallbackWarning", "vectorize"]


class HostFallbackWarning(UserWarning):
    """A NumPy function without a device version ran on the host, on copies of its arguments."""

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
    *,
    for_host: bool = False,
) -> Any:
    """A caller that works on the host anyway (`for_host`) gets NumPy's result, and no warning."""
    if not for_host:
        warn_of_fallback(name)
    mirrors: dict[int, Mirror] = {}

    def download(value: Any) -> Any:
        if not isinstance(value, DeviceArray):
            return value
        if id(value) not in mirrors:
            mirrors[id(value)] = Mirror(value)
        return mirrors[id(value)].host

    def upload(value: Any) -> Any:
        if type(value) is not np.ndarray or not is_numeric(value):
            return value
        for mirror in mirrors.values():
            if value is mirror.host:
                return mirror.array
            if np.may_share_memory(value, mirror.span):
                return mirror.view_like(name, value)
        return _uploaded(engine, value)

    arguments, values = mapped(download, (arguments, list(options.values())))
    engine = _operands.common_engine(name, (mirror.array for mirror in mirrors.values()))
    with engine.device:
        result = function(*arguments, **dict(zip(options, values, strict=True)))
    for mirror in mirrors.values():
        mirror.write_back()
    return result if for_host else mapped(upload, result)


def is_numeric(host: NDArray[Any]) -> bool:
    """Whether a device has the dtype. Text, dates, records and objects stay on the host."""
    return host.dtype.kind in "biufc" and host.dtype.newbyteorder("=") in dt.ALL


class Mirror:
    """A host copy of a device array with the same strides, so that its views can be mapped back."""

    def __init__(self, array: DeviceArray) -> None:
        self.array, view = array, array._view
        self._low, high = 0, -1
        if array.size:
            self._low, high = _layout.extent(view.shape, view.strides, view.offset)
        whole = View(view.storage, view.dtype, (high + 1 - self._low,), (1,), self._low)
        self.span = _transfer.download(whole)
        self._before = self.span.copy()
        host = np.lib.stride_tricks.as_strided(
            self.span[view.offset - self._low :], view.shape, array.strides, False, view.writeable
        )
        self.host = host[()] if array._scalar else host

    def write_back(self) -> None:
        if not np.array_equal(self.span.view(np.uint8), self._before.view(np.uint8)):
            self.array[...] = self.host

    def view_like(self, name: str, host: NDArray[Any]) -> DeviceArray:
        start = host.ctypes.data - self.span.ctypes.data + self._low * self.span.itemsize
        if not host.dtype.isnative or any(n % host.itemsize for n in (start, *host.strides)):
            raise ValueError(f"{name}: a device can't hold this view; call it on gp.asnumpy(x)")
        offset, *strides = (n // host.itemsize for n in (start, *host.strides))
        storage, dtype = self.array._view.storage, dt.canonical(host.dtype)
        return wrap(View(storage, dtype, host.shape, tuple(strides), offset, host.flags.writeable))


def _uploaded(engine: Engine, host: NDArray[Any]) -> DeviceArray:
    return wrap(_transfer.upload(engine, host, engine.capabilities.fit(dt.canonical(host.dtype))))


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to the leaves of nested lists and tuples."""
    if type(value) in (list, tuple):
        return type(value)(mapped(function, item) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(mapped(function, item) for item in value)
    return function(value)


def warn_of_fallback(name: str) -> None:
    """Blame the first line outside this package, since Python shows a warning once per line."""
    level = 1
    caller: FrameType | None = sys._getframe()
    while caller and caller.f_globals.get("__name__", "").startswith("gpuarray."):
        level, caller = level + 1, caller.f_back
    message = f"{name} has no device version, so it runs on the host, on copies of its arguments"
    warnings.warn(message, HostFallbackWarning, stacklevel=level)
