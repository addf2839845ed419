"""Sharing memory with `pyopencl.array.Array`."""

import pyopencl as cl
import pyopencl.array

from gpuarray import primitives
from gpuarray.ops._buffers import view_pyopencl
from gpuarray.ops.shaping._views import shareable
from gpuarray.primitives import DeviceArray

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
    return view_pyopencl(array)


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
    if not view._writeable:
        raise ValueError(
            "to_pyopencl: x is read-only, and a pyopencl array can't be; pass x.copy()"
        )
    device, buffer = view.device, primitives.export(view)
    return cl.array.Array(
        device.queue,
        view.shape,
        view.dtype,
        data=buffer,
        offset=view._offset * x.itemsize,
        strides=x.strides,
        events=[device._engine.marker()],
    )
