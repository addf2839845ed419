"""Arrays from data, copies, casts, and transfers to the host and between devices."""

import ctypes
import mmap
from array import array as PythonArray
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import NotForDevice, Shape, Strides
from gpuarray.ops import _operands
from gpuarray.ops._buffers import view_pyopencl
from gpuarray.ops._subclasses import HostArray
from gpuarray.ops.creation import _nested
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device, device_for
from gpuarray.runtime._foreign import PyopenclArray

__all__ = ["array", "asarray", "asnumpy", "astype", "copy"]

_BUFFERS = bytearray, PythonArray, mmap.mmap, ctypes.Array
_LARGEST_BLOCK = 1 << 16  # elements that iteration downloads at a time


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> DeviceArray:
    """Return `a` as a device array. Host data is copied at the call, which waits for the copy.

    A device array that needs no change is returned itself, on its own device. Lists that hold
    device arrays are put together there. A pyopencl array is shared, as by `from_pyopencl`.
    Where NumPy would write through to a file map or a buffer, the result is read-only.

    >>> gp.asarray([1, 2], dtype=gp.float32)
    DeviceVector([1., 2.], dtype=float32)
    """
    if isinstance(a, DeviceArray):
        if device is not None and device_for(device) is not a.device:
            if copy is False:
                raise ValueError("asarray: moving to another device needs a copy, but copy=False")
            return asarray(asnumpy(a), dtype, order, device=device)
        dtype = a.dtype if dtype is None else dtype
        if order in ("A", "a") and not copy and np.dtype(dtype) == a.dtype:
            order = "K"  # any layout will do, while `astype` would ask for a contiguous one
        if copy is False and _needs_copy(a, dtype, order or "K"):
            raise ValueError("asarray: this dtype or order needs a copy, but copy=False")
        result = astype(a, dtype, order=order or "K", copy=bool(copy) or a._scalar)
        return result._alias() if result._scalar else result
    if isinstance(a, PyopenclArray):
        return asarray(view_pyopencl(a), dtype, order, device=device, copy=copy)
    if copy is False:
        raise ValueError("asarray: host data must be copied to the device, but copy=False")
    if _nested.holds_arrays(a):
        chosen = None if device is None else device_for(device)
        return asarray(_nested.assemble_nested("asarray", a, dtype, chosen), order=order)
    device = device_for(device)
    wanted = None if dtype is None else device._capabilities.require(dtype)
    with np.errstate(all="ignore"):
        host = _operands.exposed_array("asarray", a, wanted)
        if isinstance(host, DeviceArray):
            return asarray(host, dtype, order, device=device, copy=copy)
        found = _operands.own_dtype(device, a, host) if wanted is None else wanted
        view = primitives.upload(device, host, found, order or "K")
    in_place = (
        not copy
        and is_shared_memory(a)
        and not host.flags.owndata
        and (order not in ("C", "F") or host.flags[order])  # type: ignore[index]
    )
    view._writeable = not in_place
    return view


def is_shared_memory(source: object) -> bool:
    """Whether `source` exists to be written through, as a file map or a writable buffer does.

    A read-only `memoryview` counts too, since it may stand for a device array.
    """
    if isinstance(source, (memoryview, HostArray)):
        return True
    if isinstance(source, np.memmap):
        return source.mode is not None  # a copy of a map keeps the class
    return isinstance(source, _BUFFERS) and not memoryview(source).readonly


def array(
    object: Any,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: Device | None = None,
) -> DeviceArray:
    """Like `asarray`, but a copy by default, with at least `ndmin` axes."""
    result = asarray(object, dtype, order, device=device, copy=copy)
    return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result


def astype(
    x: DeviceArray,
    dtype: DTypeLike,
    /,
    order: str = "K",
    casting: Any = "unsafe",
    *,
    copy: bool = True,
    device: Device | None = None,
) -> DeviceArray:
    """Convert `x` to `dtype`, without waiting. The conversion fuses into what uses it."""
    if not isinstance(x, DeviceArray):
        x = _uploaded_for(x, dtype, casting, device)
    if casting == "same_value":
        raise NotForDevice("astype: the device doesn't check that values survive")
    if casting != "unsafe" and not np.can_cast(x.dtype, dtype, casting):
        raise TypeError(
            f"astype: cannot cast {x.dtype} to {np.dtype(dtype)} by the rule {casting!r}"
        )
    if device is not None and device is not x.device:
        return asarray(x, dtype, order, device=device)
    view = x
    device = view.device
    wanted = device._capabilities.require(dtype)
    if not copy and wanted is view.dtype and _is_laid_out(view.shape, view._steps, order):
        return x
    _operands.warn_if_imaginary_lost(view.dtype, wanted)
    strides = _layout.copy_strides(view.shape, view._steps, order)
    return primitives.convert(view, wanted, strides, x._scalar)


def _uploaded_for(data: Any, dtype: DTypeLike, casting: Any, device: Device | None) -> DeviceArray:
    """Host data that is about to become `dtype`. Doubles that the device lacks do so at once."""
    lacks_doubles = not device_for(device)._capabilities.float64
    if lacks_doubles and not _nested.holds_arrays(data) and not isinstance(data, PyopenclArray):
        host = _operands.exposed_array("astype", data)
        if isinstance(host, np.ndarray) and dt.is_double(host.dtype):
            with np.errstate(all="ignore"):
                data = host.astype(dt.requested(dtype), casting=casting)
    return asarray(data, device=device)


def laid_out(x: DeviceArray, strides: Strides) -> DeviceArray:
    """`x` if it has these strides, or else a pending copy that has them."""
    view = x
    if strides == view._steps:
        return x
    own = zip(view.shape, view._steps, strides, strict=True)
    if all(size == 1 or stride == wanted for size, stride, wanted in own):
        return x
    return primitives.convert(view, view.dtype, strides)


def copy(a: Any, order: str = "K", subok: bool = False) -> DeviceArray:
    """Return a copy of `a`, without waiting."""
    return asarray(a, order=order, copy=True)


def asnumpy(x: Any, /) -> NDArray[Any]:
    """Copy `x` to a new NumPy array, waiting for the work that it needs.

    >>> gp.asnumpy(gp.arange(3))
    array([0, 1, 2])
    """
    if isinstance(x, DeviceArray):
        return primitives.download(x)
    return np.asarray(_operands.on_cpu(x))


def to_device(x: DeviceArray, device: Device) -> DeviceArray:
    if device is None:
        raise TypeError("to_device: device must be one of gp.devices(), not None")
    if device_for(device) is x.device:
        return x
    return asarray(x, device=device)._alias(scalar=x._scalar)


def elements(x: DeviceArray) -> Iterator[DeviceArray]:
    """Yield a vector's elements as scalars, downloading blocks until a write outdates them."""
    device = x.device
    position, block = 0, 256
    while position < len(x):
        state = primitives.notes(x)
        for value in asnumpy(x[position : position + (1 if primitives.is_shared(x) else block)]):
            yield primitives.scalar(device, x.dtype, value)
            position += 1
            if primitives.notes(x) is not state:
                block = 1
                break
        else:
            block = min(2 * block, _LARGEST_BLOCK)


def _needs_copy(x: DeviceArray, dtype: DTypeLike, order: str) -> bool:
    view = x
    wanted = view.device._capabilities.require(dtype)
    return not _is_laid_out(view.shape, view._steps, order) or wanted is not view.dtype


@lru_cache(1024)
def _is_laid_out(shape: Shape, strides: Strides, order: str) -> bool:
    axes = _layout.copy_order(shape, strides, order)
    return _layout.order_letter(order) == "K" or _layout.is_dense(shape, strides, axes)
