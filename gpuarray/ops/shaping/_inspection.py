"""Questions about an array's shape and storage. None of them waits for the device."""

from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import primitives
from gpuarray._dtypes import Shape
from gpuarray._layout import normalise_axes
from gpuarray.ops.creation._nested import shape_and_leaves
from gpuarray.primitives import DeviceArray

__all__ = ["isfortran", "may_share_memory", "ndim", "shape", "shares_memory", "size"]

_PRETENDED_ADDRESS = 4096


def shape(a: Any) -> Shape:
    """The shape that `asarray(a)` would have."""
    return shape_and_leaves("shape", a, [])


def ndim(a: Any) -> int:
    """The number of axes that `asarray(a)` would have."""
    return len(shape(a))


def size(a: Any, axis: int | tuple[int, ...] | None = None) -> int:
    """The number of elements of `a`, or of its axes `axis`."""
    sizes = shape(a)
    return prod(sizes[n] for n in normalise_axes(axis, len(sizes)))


def isfortran(a: DeviceArray | NDArray[Any]) -> bool:
    """Whether `a` is contiguous in Fortran order, and not in C order."""
    return a.flags.f_contiguous and not a.flags.c_contiguous


def shares_memory(a: Any, b: Any, /, max_work: int = -1) -> bool:
    """Whether some byte belongs to both arrays. `max_work` limits the search, as in NumPy.

    >>> x = gp.arange(4)
    >>> gp.shares_memory(x[::2], x[1::2]), gp.may_share_memory(x[::2], x[1::2])
    (False, True)
    """
    return _compare(np.shares_memory, a, b, max_work)


def may_share_memory(a: Any, b: Any, /, max_work: int = 0) -> bool:
    """Whether the ranges of bytes that the arrays span overlap."""
    return _compare(np.may_share_memory, a, b, max_work)


def _compare(test: Any, a: Any, b: Any, max_work: int) -> bool:
    on_device = [x for x in (a, b) if isinstance(x, DeviceArray)]
    if not on_device:
        return bool(test(a, b, max_work))
    if len(on_device) == 1 or a._scalar or b._scalar or not primitives.share_storage(a, b):
        return False
    return bool(test(layout_of(a), layout_of(b), max_work))


def layout_of(x: DeviceArray) -> NDArray[Any]:
    """A NumPy array with the layout and offset of `x`. It has no data, and must never be read."""
    start = _PRETENDED_ADDRESS + primitives.surroundings(x)[1] + x._offset * x.itemsize
    layout = {"shape": x.shape, "strides": x.strides, "typestr": x.dtype.str}
    interface = {"version": 3, "data": (start, True), **layout}
    return np.asarray(SimpleNamespace(__array_interface__=interface))
