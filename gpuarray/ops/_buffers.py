"""Arrays over a caller's OpenCL buffer."""

import operator

from numpy.typing import DTypeLike

from gpuarray import _layout, primitives
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _foreign
from gpuarray.runtime._device import Device
from gpuarray.runtime._engine import Buffer


def view_buffer(
    buffer: Buffer, n: int, dtype: DTypeLike, offset: int, inc: int, device: Device | None
) -> DeviceArray:
    foreign = _foreign.inspect(buffer, device)
    found = foreign.engine.capabilities.require_exactly(dtype)
    n, offset, inc = operator.index(n), operator.index(offset), operator.index(inc)
    if n < 0:
        raise ValueError(f"from_buffer: n is {n}; it must not be negative")
    room = foreign.nbytes // found.itemsize
    low, high = _layout.extent((n,), (inc,), offset) if n else (offset, offset - 1)
    if low < 0 or high >= room:
        raise ValueError(
            f"from_buffer: n={n}, offset={offset} and inc={inc} reach from element {low} to "
            f"{max(low, high)}, but the buffer's {foreign.nbytes} bytes hold {room} of {found}"
        )
    return primitives.adopt(
        foreign, buffer, found, n, offset, inc if n > 1 or abs(inc) < 2**31 else 1
    )


def view_pyopencl(array: _foreign.PyopenclArray) -> DeviceArray:
    if array.queue is None:
        raise ValueError("from_pyopencl: the array has no queue; pass array.with_queue(queue)")
    device = Device.from_queue(array.queue)
    dtype, shape = device._capabilities.require_exactly(array.dtype), array.shape
    if not array.size:
        return primitives.allocate(device, dtype, shape, _layout.dense_strides(shape))
    foreign = _foreign.inspect(_foreign.buffer_of(array), device)
    if any(distance % dtype.itemsize for distance in (array.offset, *array.strides)):
        raise ValueError(
            f"from_pyopencl: offset {array.offset} and strides {array.strides} must be multiples "
            f"of the {dtype.itemsize} bytes of an element"
        )
    offset, *steps = (distance // dtype.itemsize for distance in (array.offset, *array.strides))
    low, high = _layout.extent(shape, tuple(steps), offset)
    if low < 0 or (high + 1) * dtype.itemsize > foreign.nbytes:
        raise ValueError(
            f"from_pyopencl: the array reaches outside its buffer's {foreign.nbytes} bytes"
        )
    # A pool takes its buffer back once `base_data` dies, so the storage keeps that.
    first = primitives.adopt(foreign, array.base_data, dtype, 1, offset, 1)
    writeable = first._writeable and _layout.has_distinct_elements(shape, tuple(steps))
    device.wait_for(array.events)
    shared: DeviceArray = first._viewed(dtype, shape, tuple(steps), offset, writeable)
    return shared
