"""Callers that need NumPy's own arrays, and that NumPy's protocols don't tell apart."""

from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray._array import DeviceArray
from gpuarray.graph import _transfer
from gpuarray.graph._execute import store
from gpuarray.graph._storage import View
from gpuarray.interop._fallback import mapped

_HOST_LIBRARIES = ("matplotlib.", "mpl_toolkits.", "pandas.", "scipy.", "sklearn.")
_NDIMAGE_OUTPUTS = frozenset({"output", "distances", "indices"})
_AS_STRIDED = np.lib.stride_tricks.as_strided.__code__


def expects_host_results(caller: FrameType | None) -> bool:
    """Whether `caller` is in a library that calls `numpy` only to get NumPy's arrays.

    They hand what `numpy.sort` or `numpy.atleast_2d` returns to compiled code. For work on any
    array, SciPy and scikit-learn use `xp`.
    """
    return _module(caller).startswith(_HOST_LIBRARIES)


def _module(caller: FrameType | None) -> str:
    return str(caller.f_globals.get("__name__")) if caller else ""


def refuse_lost_writes(caller: FrameType | None) -> None:
    """scipy.ndimage would write to a host copy of an output, and leave the array as it was."""
    if caller is None or not _module(caller).startswith("scipy.ndimage."):
        return
    code = caller.f_code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for name in _NDIMAGE_OUTPUTS.intersection(parameters):
        if isinstance(caller.f_locals.get(name), DeviceArray):
            raise TypeError(
                f"scipy.ndimage can't write to a device array; leave out {name}=, and assign the "
                "result with x[...] = result"
            )


def downloaded(result: Any) -> Any:
    def download(value: Any) -> Any:
        if not isinstance(value, DeviceArray):
            return value
        return value.get()[()] if value._scalar else value.get()

    return mapped(download, result)


def host_copy(x: DeviceArray, caller: FrameType | None) -> NDArray[Any]:
    """A copy of `x` for `caller`.

    NumPy's `as_strided` doesn't dispatch, and reads the memory around a view: past the ends of a
    plain copy. It gets the whole storage, read-only since a write would be lost.
    """
    refuse_lost_writes(caller)
    if caller is None or caller.f_code is not _AS_STRIDED or not x.size:
        return x.get()
    view = x._view
    engine = view.storage.engine
    with engine.lock:
        length = store(engine, view.storage.node).nbytes // x.itemsize
    whole = _transfer.download(View(view.storage, view.dtype, (length,), (1,), 0))
    whole.flags.writeable = False
    return np.ndarray(x.shape, x.dtype, whole, view.offset * x.itemsize, x.strides)
