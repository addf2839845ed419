"""Making implicit transfers and host fallbacks errors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from numpy.typing import NDArray

from gpuarray.interop._fallback import run_on_host
from gpuarray.interop._rule import Call
from gpuarray.runtime._recording import active_guard

__all__ = ["TransferError", "device_only"]

# The functions and methods whose purpose is to move data.
_EXPLICIT = {"array", "asanyarray", "asarray", "asarray_chkfinite", "ascontiguousarray"}
_EXPLICIT |= {"asfortranarray", "from_dlpack", "frombuffer", "fromiter", "fromstring", "to_device"}
_EXPLICIT |= {"asnumpy", "get", "tobytes", "tolist", "__reduce__", "__setstate__"}
_EXPLICIT |= {"fromfile", "genfromtxt", "load", "loadtxt"}
_EXPLICIT |= {"save", "savetxt", "savez", "savez_compressed", "tofile"}
_EXPLICIT |= {"__format__", "__repr__", "__str__", "_repr_html_"}
_EXPLICIT |= {"array2string", "array_repr", "array_str", "require", "csr_array"}
_ASSERTS = "gpuarray.testing."  # they exist to compare on the host
# These only pass a call on, so their frames don't say which function the user called.
_RELAYING_MODULES = (
    "gpuarray.core.",
    *(f"gpuarray.interop.{name}" for name in ("_namespace", "_numpy", "_publishing")),
)
_RELAYING_METHODS = "__array_function__", "__array_ufunc__"
# These modules and functions exchange a small table of their own with the host, such as the edges
# of bins. No caller can avoid that.
_BOOKKEEPING = (
    "gpuarray.ops.creation._windows.",
    "gpuarray.ops.indexing._selecting._coordinates",
    "gpuarray.ops.level1._rotations.rotg",
    "gpuarray.ops.level1._rotations.rotmg",
    "gpuarray.ops.ordering._edges.",
    "gpuarray.ops.ordering._rows.uploaded",
    "gpuarray.ops.ordering._tallies.",
)
# These functions upload what NumPy has computed on the host.
_HOST_RESULTS = (
    "gpuarray.interop._fallback.delivered",
    "gpuarray.ops.factorisations.placement.uploaded",
)


class TransferError(RuntimeError):
    """Inside `device_only`, a call was about to move an array implicitly, or to run in NumPy."""

    __module__ = "gpuarray"


@contextmanager
def device_only(enabled: bool = True, /) -> Iterator[None]:
    """Inside the block, an implicit transfer or a host fallback of this thread is a TransferError.

    `asarray`, `get` and the other calls that exist to move data still work, and so do reads of
    single numbers. `device_only(False)` lifts the guard for an inner block.

    >>> x = gp.asarray([1, 2])
    >>> with gp.device_only():
    ...     x + np.array([3, 4])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    gpuarray.TransferError: device_only: this would upload 2 elements of int64 (16 bytes). ...
    """
    token = active_guard.set(_Refusals() if enabled else None)
    try:
        yield
    finally:
        active_guard.reset(token)


class _Refusals:
    def upload(self, host: NDArray[Any]) -> None:
        if host.size > 1 and not _is_allowed():
            raise TransferError(
                f"device_only: this would upload {_described(host)}. Make the host array or list "
                "a device array first, with gp.asarray"
            )

    def download(self, host: NDArray[Any]) -> None:
        if host.size > 1 and not _is_allowed():
            raise TransferError(
                f"device_only: this would download {_described(host)}. Keep the work on the "
                "device, or ask for the copy with x.get()"
            )

    def fallback(self, name: str, reason: str | None) -> None:
        if not _is_allowed():
            raise TransferError(
                f"device_only: NumPy would run {name} on the host{f' ({reason})' if reason else ''}"
                ". Call NumPy's on x.get(), or allow it with gp.device_only(False)"
            )


def _described(host: NDArray[Any]) -> str:
    return f"{host.size:,} elements of {host.dtype} ({host.nbytes:,} bytes)"


def is_own_upload() -> bool:
    """Whether the running upload is of data that gpuarray made, and that no caller passed."""
    return _is_inside((*_BOOKKEEPING, *_HOST_RESULTS))


def _is_allowed() -> bool:
    """The stack tells which public call this is, so calls pay nothing when there is no guard."""
    called = ""
    for module, frame in _own_frames():
        code = frame.f_code
        if code is Call._answer.__code__:
            called = frame.f_locals["self"].name
        elif code is run_on_host.__code__:
            called = frame.f_locals["name"]
        elif not (module.startswith(_RELAYING_MODULES) or code.co_name in _RELAYING_METHODS):
            called = code.co_qualname.removesuffix(".__init__").rpartition(".")[2]
    return called in _EXPLICIT or _is_inside((*_BOOKKEEPING, _ASSERTS))


def _is_inside(places: tuple[str, ...]) -> bool:
    return any(f"{module}.{f.f_code.co_name}".startswith(places) for module, f in _own_frames())


def _own_frames() -> Iterator[tuple[str, FrameType]]:
    """This package's frames and their modules' names, from here out to the public call."""
    frame = sys._getframe().f_back
    while frame and (module := frame.f_globals.get("__name__", "")).startswith("gpuarray."):
        yield module, frame
        frame = frame.f_back
