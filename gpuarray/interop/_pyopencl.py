"""Sharing memory with `pyopencl.array.Array`."""

from typing import Any

import pyopencl as cl
import pyopencl.array

from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _export
from gpuarray.ops.creation._filled import empty
from gpuarray.ops.shaping._strides import as_strided
from gpuarray.ops.shaping._views import shareable
from gpuarray.runtime import _foreign
from gpuarray.runtime._device import Device

__all__ = ["from_pyopencl", "to_pyopencl"]


def from_pyopencl(array: cl.array.Array, /) -> DeviceArray:
    """View a `pyopencl.array.Array` without copying, on the device of its in-order queue.

    The device's later work waits for `array.events`; the host doesn't. Other code can write the
    memory, so operations that read it run at once.

    >>> import pyopencl.array
    >>> theirs = pyopencl.array.to_device(gp.default_device().queue, np.arange(4))
    >>> gp.from_pyopencl(theirs)[::2] = 9
    >>> theirs.get().tolist()
    [9, 1, 9, 3]
    """
    if not isinstance(array, cl.array.Array):
        raise TypeError(f"from_pyopencl: expected a pyopencl array, got {type(array).__name__}")
    if array.queue is None:
        raise ValueError("from_pyopencl: the array has no queue; pass array.with_queue(queue)")
    device = Device.from_queue(array.queue)
    dtype = device._capabilities.require_exactly(array.dtype)
    if not array.size:
        return empty(array.shape, dtype, device=device)
    owner: Any = array.base_data  # a pool takes its buffer back once this object dies
    if not isinstance(array.base_data, cl.MemoryObjectHolder):
        raise TypeError(
            f"from_pyopencl: the array's data is a {type(owner).__name__}, not a buffer"
        )
    if any(distance % dtype.itemsize for distance in (array.offset, *array.strides)):
        raise ValueError(
            f"from_pyopencl: offset {array.offset} and strides {array.strides} must be multiples "
            f"of the {dtype.itemsize} bytes of an element"
        )
    buffer: Any = cl.Buffer.from_int_ptr(owner.int_ptr)
    foreign = _foreign.inspect(buffer, device)
    first = _export.adopt(foreign, owner, dtype, 1, array.offset // dtype.itemsize, 1)
    shared = as_strided(wrap(first), array.shape, array.strides)
    device.wait_for(array.events)
    return shared


def to_pyopencl(x: DeviceArray, /) -> cl.array.Array:
    """View `x` as a `pyopencl.array.Array` on `x.device.queue`, without waiting.

    Its `events` mark the end of the work that `x` needs. Other code can write the memory from now
    on, so operations that read it run at once.

    >>> gp.to_pyopencl(gp.arange(3) * 2).get().tolist()
    [0, 2, 4]
    """
    if not isinstance(x, DeviceArray):
        raise TypeError(f"to_pyopencl: expected a device array, got {type(x).__name__}")
    view = shareable(x)
    if not view.writeable:
        raise ValueError(
            "to_pyopencl: x is read-only, and a pyopencl array can't be; pass x.copy()"
        )
    engine, buffer = view.storage.engine, _export.export(view)
    return cl.array.Array(
        engine.queue,
        view.shape,
        view.dtype,
        data=buffer,
        offset=view.offset * x.itemsize,
        strides=x.strides,
        events=[engine.marker()],
    )
