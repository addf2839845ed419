"""An array's bytes for `memoryview`, files, hashes and Pillow: always a read-only host copy.

NumPy tries the buffer protocol and `__array_interface__` before `__array__`, and goes on if they
fail. Only `__array__` can decide who may write to a copy (see `_callers`), so both fail for NumPy.
"""

import pickle
import sys
import threading
from types import FrameType
from typing import Any

import numpy as np

from gpuarray import core
from gpuarray.interop import _callee
from gpuarray.primitives import DeviceArray

HAS_BUFFER_PROTOCOL = core.IS_COMPILED or sys.version_info >= (3, 12)

_WRITABLE, _FULL_RO = 0x1, 0x11C  # PyBUF_WRITABLE and PyBUF_FULL_RO of Python's C API
# NumPy's conversion asks for FULL_RO, and must be refused. These ask in the same way, and may read.
_FULL_READERS = memoryview, bytearray, pickle.PickleBuffer, np.frombuffer
_refused = threading.local()  # its `call` is the last call that asked for a writable buffer


def snapshot(x: DeviceArray) -> memoryview:
    host = x.get()
    host.flags.writeable = False
    return host.data


def export(x: DeviceArray, flags: int, caller: FrameType | None) -> memoryview:
    """What the buffer protocol gives to the code that `caller` is calling."""
    if flags == _FULL_RO:
        function = caller and _callee.callee(caller)
        if not any(function is reader for reader in _FULL_READERS):
            raise TypeError("this call can't take a device array's bytes; pass x.data or x.get()")
        return snapshot(x)
    if x._scalar:  # `sqlite3` stores NumPy's float64 as a number, but would store these bytes
        raise TypeError("this call can't take a device scalar; pass s.item() or s.tobytes()")
    # A call that was refused a writable buffer may ask again for a read-only one. That is refused
    # too: `torch.frombuffer` would write to it, and `numpy.ndarray(buffer=x)` would outlive it.
    call = id(x), caller and (caller.f_code, caller.f_lasti)
    if flags & _WRITABLE:
        _refused.call = call
    elif vars(_refused).pop("call", None) != call:
        return snapshot(x)
    raise TypeError("a device array has no writable memory on the host; pass a copy, x.get()")


def interface(x: DeviceArray, caller: FrameType | None) -> dict[str, Any]:
    """`x.__array_interface__`, for Python code that names it. It has a buffer, and no address."""
    if caller is None or not _callee.reads(caller.f_code, caller.f_lasti, "__array_interface__"):
        raise AttributeError("a device array has no memory on the host; use numpy.asarray(x)")
    host: Any = np.asarray(x.get(), order="C")
    host.flags.writeable = False
    # With strides, Pillow calls `x.tobytes`, which works for any layout and without a buffer.
    return dict(host.__array_interface__) | {
        "data": pickle.PickleBuffer(host),
        "strides": host.strides,
    }


def refuse_bytearray(caller: FrameType | None) -> None:
    """Without the buffer protocol, `bytearray(x)` would iterate and give a byte per element."""
    function = caller and _callee.callee(caller)
    if function is bytearray or function is bytearray.extend:
        raise TypeError(
            "before Python 3.12, only gpuarray's compiled core has the buffer protocol; "
            "use bytearray(x.tobytes())"
        )
