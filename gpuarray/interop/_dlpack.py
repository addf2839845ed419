"""DLPack. Other libraries can't use an OpenCL buffer, so all exchange is by copies on the host."""

import sys
from typing import Any

import numpy as np

from gpuarray.interop import _callee, _callers
from gpuarray.interop._fallback import HOST_LIBRARIES
from gpuarray.ops._operands import on_cpu
from gpuarray.ops.creation._conversion import asarray
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device, devices

__all__ = ["from_dlpack"]

_CPU, _OPENCL = 1, 4  # DLPack's device types


def from_dlpack(
    x: Any, /, *, device: Device | None = None, copy: bool | None = None
) -> DeviceArray:
    """Upload another library's array through the host. A device array is shared if it can be.

    An upload is read-only without `copy=True`, since NumPy would write through to the source.

    >>> gp.from_dlpack(np.arange(3)).tolist()
    [0, 1, 2]
    """
    if isinstance(x, DeviceArray) and device in (None, x.device):
        return asarray(x[...], copy=copy)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__; use gp.asarray")
    if copy is False:
        raise BufferError("from_dlpack: the data must be copied to the device, but copy=False")
    x = on_cpu(x)
    on_host = x.__dlpack_device__()[0] == _CPU
    host = np.from_dlpack(x) if on_host else np.from_dlpack(x, device="cpu")
    uploaded = asarray(host, device=device)
    is_a_copy = copy or _callers.is_in(HOST_LIBRARIES, _callers.outside_caller())
    return uploaded if is_a_copy else uploaded._read_only()


def device_of(x: DeviceArray) -> tuple[int, int]:
    """The device's number is its place in `gp.devices()`; a sub-device has none, and gets 0."""
    handles = [device._handle for device in devices()]
    return _OPENCL, handles.index(x.device._handle) if x.device._handle in handles else 0


def export(
    x: DeviceArray,
    stream: None,
    max_version: tuple[int, int] | None,
    device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if stream is not None:
        raise ValueError("__dlpack__: each device has one queue, so stream must be None")
    # PyTorch never names the host, so a request for a copy that names no device gets one there.
    copy = True if copy is None and _is_for_torch_tensor() else copy
    if not (copy if device is None else tuple(device) == (_CPU, 0)):
        raise BufferError(
            "an OpenCL buffer can't be shared through DLPack; ask for a copy on the host, "
            "as in torch.from_dlpack(x, copy=True), or pass x.get()"
        )
    if copy is False:
        raise BufferError("a device array reaches the host only as a copy, but copy=False")
    # With copy=True NumPy marks the capsule as a copy, which the standard demands.
    options: dict[str, Any] = {"max_version": max_version, "copy": True} if max_version else {}
    return x.get().__dlpack__(**options)


def _is_for_torch_tensor() -> bool:
    """`torch.tensor` always copies, but doesn't say so."""
    caller = _callers.outside_caller()
    if caller is None or not _callers.is_in("torch.", caller) or caller.f_back is None:
        return False
    return _callee.callee(caller.f_back) is sys.modules["torch"].tensor
