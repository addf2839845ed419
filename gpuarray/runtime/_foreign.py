"""Buffers that the caller made."""

import os
from typing import Any, NamedTuple

import pyopencl as cl
import pyopencl.array

from gpuarray._dtypes import COMPLEX128
from gpuarray.runtime._device import Device, default_device, device_for, open_engines
from gpuarray.runtime._engine import Buffer, Engine

PyopenclArray = cl.array.Array

_RESTRICTIONS = ("WRITE_ONLY", "HOST_NO_ACCESS", "HOST_WRITE_ONLY")
# OpenCL leaves the alignment of host memory to the caller, and a view may have any dtype.
_ALIGNMENT = COMPLEX128.itemsize


class Foreign(NamedTuple):
    engine: Engine
    root: Buffer
    """The buffer itself, or a sub-buffer's parent. Kernels get only roots, because OpenCL
    leaves it undefined to use a buffer and its sub-buffer together."""
    origin: int  # in bytes, within the root
    nbytes: int
    writeable: bool
    on_host: bool  # its memory is the caller's, and may be freed with the Python object


def inspect(buffer: Buffer, device: Device | None) -> Foreign:
    """What the core needs to adopt a buffer. It raises for one that kernels can't use."""
    if not isinstance(buffer, cl.Buffer):
        raise TypeError(f"from_buffer: expected a pyopencl.Buffer, got {type(buffer).__name__}")
    for name in _RESTRICTIONS:
        if buffer.flags & getattr(cl.mem_flags, name):
            raise ValueError(f"from_buffer: the buffer has the flag {name}, so it can't be read")
    parent: Any = buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    root: Any = buffer if parent is None else cl.Buffer.from_int_ptr(parent.int_ptr)
    on_host = bool(root.flags & cl.mem_flags.USE_HOST_PTR)
    if on_host:
        skew = root.get_host_array((1,), "u1").ctypes.data % _ALIGNMENT
        if skew:
            raise ValueError(
                f"from_buffer: the buffer's host memory starts {skew} bytes past a multiple of "
                f"{_ALIGNMENT}; make it from a whole NumPy array and pass offset=, or use "
                "COPY_HOST_PTR"
            )
    return Foreign(
        engine=_engine_of(buffer.context, device),
        root=root,
        origin=buffer.offset,
        nbytes=buffer.size,
        writeable=not buffer.flags & cl.mem_flags.READ_ONLY,
        on_host=on_host,
    )


def buffer_of(array: PyopenclArray) -> Buffer:
    if not isinstance(array.base_data, cl.MemoryObjectHolder):
        kind = type(array.base_data).__name__
        raise TypeError(f"from_pyopencl: the array's data is a {kind}, not a buffer")
    buffer: Any = cl.Buffer.from_int_ptr(array.base_data.int_ptr)
    return buffer  # type: ignore[no-any-return]


def release(engine: Engine, buffer: Buffer) -> None:
    """Keep `buffer` until the work that may use it has ended."""
    if engine.process == os.getpid():  # a forked child has no work
        engine.marker().wait()


def _engine_of(context: cl.Context, device: Device | None) -> Engine:
    candidates = open_engines() if device is None else [device_for(device)._engine]
    matches = [engine for engine in candidates if engine.queue.context == context]
    if len(matches) > 1:
        matches = [engine for engine in matches if engine.device is default_device()]
    if not matches:
        problem = "not the context of " + str(device) if device else "unknown or has several queues"
        raise ValueError(
            f"from_buffer: the buffer's context is {problem}; "
            "pass device=gp.Device.from_queue(queue), with the queue that uses the buffer"
        )
    return matches[0]
