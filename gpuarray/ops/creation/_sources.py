"""NumPy's other ways to an array: from a buffer or an iterator, or with a required layout."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray._dtypes import NotForDevice
from gpuarray.ops.creation._conversion import array, asarray, is_shared_memory
from gpuarray.ops.creation._nested import holds_arrays
from gpuarray.ops.elementwise._functions import isfinite
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = [
    "asanyarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfortranarray",
    "frombuffer",
    "fromiter",
    "require",
]

_REQUIREMENTS = {
    **dict.fromkeys(["C", "C_CONTIGUOUS", "CONTIGUOUS"], "C"),
    **dict.fromkeys(["F", "F_CONTIGUOUS", "FORTRAN"], "F"),
    **dict.fromkeys(["W", "WRITEABLE"], "W"),
    **dict.fromkeys(["O", "OWNDATA"], "O"),
    **dict.fromkeys(["A", "ALIGNED", "E", "ENSUREARRAY"], ""),  # every device array meets these
}

asanyarray = asarray


def ascontiguousarray(a: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """Return `a` in C order with at least one axis, copying only if it must."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Any, dtype: DTypeLike | None = None) -> DeviceArray:
    """Return `a` in Fortran order with at least one axis, copying only if it must."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def asarray_chkfinite(
    a: Any, dtype: DTypeLike | None = None, order: str | None = None
) -> DeviceArray:
    """Like `asarray`, but an infinity or a NaN is a ValueError. This waits."""
    x = asarray(a, dtype, order)
    if x.dtype.kind in "fc" and not isfinite(x).all():
        raise ValueError("array must not contain infs or NaNs")
    return x


def require(
    a: Any, dtype: DTypeLike | None = None, requirements: Iterable[str] | None = None
) -> DeviceArray:
    """Return `a` if it meets NumPy's flags, such as "C" or "W", and else a copy that does."""
    flags = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if flags >= {"C", "F"}:
        raise ValueError("require: an array can't be asked for in both C and Fortran order")
    order = "C" if "C" in flags else "F" if "F" in flags else None
    x = asarray(a, dtype, order)
    if "W" in flags and not x._writeable and is_shared_memory(a):
        raise NotForDevice("require: writes to a device array can't reach a file map or a buffer")
    if ("W" in flags and not x._writeable) or ("O" in flags and x.base is not None):
        return x.copy(order or "A")
    return x


def frombuffer(
    buffer: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    offset: int = 0,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Upload `count` elements from `offset` bytes into a host buffer. Unlike NumPy's, it copies.

    So the result is read-only if the buffer could be written. `.copy()` gives one that isn't.
    Of a device array, the result is a view.

    >>> gp.frombuffer(b"abc", gp.uint8, offset=1).tolist()
    [98, 99]
    """
    if isinstance(buffer, DeviceArray):
        return asarray(_view_of_bytes(buffer, dt.requested(dtype), count, offset), device=device)
    host = np.frombuffer(buffer, dt.requested(dtype), count, offset)
    x = asarray(host, device=device)
    return x._read_only() if host.flags.writeable or is_shared_memory(buffer) else x


def _view_of_bytes(x: DeviceArray, dtype: dt.DType, count: int, offset: int) -> DeviceArray:
    if not x.flags.c_contiguous:
        raise ValueError("frombuffer: the array must be contiguous, in C order")
    end = x.nbytes if count < 0 else offset + count * dtype.itemsize
    if not 0 <= offset <= end <= x.nbytes:
        raise ValueError(f"frombuffer: bytes {offset} to {end} are not within {x.nbytes} bytes")
    return x.ravel().view(dt.UINT8)[offset:end].view(dtype)


def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, device: Device | None = None
) -> DeviceArray:
    """Return an array of the first `count` items, or of all. Device scalars stay on the device.

    >>> gp.fromiter((n * n for n in range(3)), gp.int8).tolist()
    [0, 1, 4]
    """
    item = np.dtype(dtype)
    dt.requested(item.base)
    items = islice(iter, None if count < 0 else count)
    first = list(islice(items, 1))
    if not holds_arrays(first):
        return asarray(np.fromiter(chain(first, items), dtype, count), device=device)
    x = asarray([*first, *items], item.base, device=device)
    if len(x) < count or x.shape[1:] != item.shape:
        raise ValueError(
            f"fromiter: got {len(x)} items of shape {x.shape[1:]}, for count={count} and {item}"
        )
    return x
