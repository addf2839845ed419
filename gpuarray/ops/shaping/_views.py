"""Other shapes, axis orders and dtypes for the same storage."""

import operator
from collections.abc import Sequence
from functools import lru_cache, reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray._dtypes import Shape, Strides
from gpuarray.kernels._axes import broadcast_axes
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.creation._filled import ShapeLike, as_shape, empty_like, zeros_like
from gpuarray.primitives import DeviceArray

__all__ = ["broadcast_to", "imag", "ravel", "real", "reshape", "transpose"]


def shareable(x: Any) -> DeviceArray:
    """The view that views of `x` start from. A scalar is a value, so they get a copy."""
    return x if isinstance(x, DeviceArray) and not x._scalar else asarray(x)


def reshape(
    x: Any, /, shape: ShapeLike, order: str = "C", *, copy: bool | None = None
) -> DeviceArray:
    """Give `x` a new shape: as a view where NumPy's would be one, else as a copy.

    >>> gp.reshape(gp.arange(4), (2, -1)).tolist()
    [[0, 1], [2, 3]]
    """
    view = shareable(x)
    sizes, fortran, strides = _reshaped(
        view.shape, view._steps, as_shape(shape, signed=True), order
    )
    if fortran:
        return transpose(reshape(transpose(view._alias()), sizes[::-1], copy=copy))
    if copy or strides is None:
        if copy is False:
            raise ValueError(f"reshape: shape {view.shape} can't become {sizes} without a copy")
        view, strides = view._alias().copy(), _layout.dense_strides(sizes)
    return view._restrided(sizes, strides)


def ravel(a: Any, order: str = "C") -> DeviceArray:
    """Flatten `a` to a contiguous vector: a view if it is contiguous in this order, else a copy."""
    view = shareable(a)
    axes, dense = _flattening(view.shape, view._steps, order)
    if dense:
        return view._restrided((prod(view.shape),), (1,))
    return reshape(transpose(view._alias(), axes), -1, copy=True)


def transpose(a: Any, axes: Sequence[int] | None = None) -> DeviceArray:
    """Return a view with the axes permuted; reversed by default."""
    view = shareable(a)
    if axes is None:
        return view._restrided(view.shape[::-1], view._steps[::-1])
    ndim = len(view.shape)
    order = _layout.normalise_axes(axes, ndim)
    if len(order) != ndim:
        raise ValueError(f"transpose: axes {axes} don't match an array of {ndim} axes")
    shape, strides = (tuple(values[axis] for axis in order) for values in (view.shape, view._steps))
    return view._restrided(shape, strides)


def broadcast_to(array: Any, shape: ShapeLike, subok: bool = False) -> DeviceArray:
    """Return a read-only view of `array` repeated to `shape`."""
    view, sizes = shareable(array), as_shape(shape)
    if not _layout.broadcasts_to(view.shape, sizes):
        raise ValueError(f"broadcast_to: shape {view.shape} can't be broadcast to {sizes}")
    strides = tuple(axis.strides[0] for axis in broadcast_axes(sizes, [(view.shape, view._steps)]))
    return view._viewed(view.dtype, sizes, strides, view._offset, writeable=False)


def real(val: Any) -> DeviceArray:
    """Return a view of the real parts of `val`."""
    return _part(val if isinstance(val, DeviceArray) else asarray(val), 0)


def imag(val: Any) -> DeviceArray:
    """Return a view of the imaginary parts of `val`; read-only zeros if it is real."""
    return _part(val if isinstance(val, DeviceArray) else asarray(val), 1)


def reinterpret(x: DeviceArray, dtype: DTypeLike | None) -> DeviceArray:
    """`x.view(dtype)`, for which `dtype` may be a class of arrays too."""
    if isinstance(dtype, type) and issubclass(dtype, np.ndarray):
        raise dt.NotForDevice(f"arrays of the class {dtype.__name__} are on the host")
    if isinstance(dtype, type) and issubclass(dtype, DeviceArray):
        if dtype not in type(x).__mro__:
            raise TypeError(f"view: this array can't take the class {dtype.__name__}")
        dtype = None
    view = shareable(x)
    new = view.dtype if dtype is None else view.device._capabilities.require_exactly(dtype)
    old_size, size = view.dtype.itemsize, new.itemsize
    shape, strides = list(view.shape), [stride * old_size for stride in view._steps]
    if size != old_size:
        if not shape:
            raise ValueError(f"view: a 0-d {view.dtype} can only be viewed at the same size")
        if view._steps[-1] != 1 and shape[-1] != 1 and 0 not in shape:
            raise ValueError("view: the last axis must be contiguous to change the element size")
        if shape[-1] * old_size % size or (size < old_size and old_size % size):
            raise ValueError(f"view: {shape[-1] * old_size} bytes are no whole number of {new}")
        shape[-1], strides[-1] = shape[-1] * old_size // size, size
    places = [view._offset * old_size, *(s for s, n in zip(strides, shape, strict=True) if n > 1)]
    if 0 not in shape and any(place % size for place in places):
        raise ValueError(f"view: the elements would not be aligned for {new}; view a .copy()")
    steps = tuple(stride // size for stride in strides)
    result = view._viewed(new, tuple(shape), steps, places[0] // size, view._writeable)
    return result._alias(scalar=x._scalar)


def byteswap(x: DeviceArray, inplace: bool) -> DeviceArray:
    if inplace and (x._scalar or not x._writeable):
        raise ValueError("byteswap: a scalar or a read-only array can't be swapped in place")
    source = shareable(x)
    target = source if inplace else empty_like(source, order="A")
    width = dt.real_counterpart(x.dtype).itemsize
    for which in range(x.itemsize // width):  # a complex number's parts keep their places
        # As integers, since a device may change the bits of what it takes for a NaN.
        bits = _part(source, which).view(f"u{width}")
        moved = ((bits >> 8 * n & 255) << 8 * (width - 1 - n) for n in range(width))
        _part(target, which).view(bits.dtype)[...] = reduce(operator.or_, moved)
    return target[()] if x._scalar else target


def _part(x: DeviceArray, which: int) -> DeviceArray:
    if x.dtype.kind == "c":
        view = shareable(x)
        strides, offset = tuple(2 * s for s in view._steps), 2 * view._offset + which
        dtype = dt.real_counterpart(view.dtype)
        return view._viewed(dtype, view.shape, strides, offset, view._writeable)._alias(x._scalar)
    if which == 0:
        return x
    view = zeros_like(x, order="A")
    return view._viewed(view.dtype, view.shape, view._steps, 0, x._scalar)._alias(x._scalar)


@lru_cache(1024)
def _reshaped(
    shape: Shape, strides: Strides, wanted: Shape, order: str
) -> tuple[Shape, bool, Strides | None]:
    """The new shape, whether `order` means Fortran's, and the strides of a view in C order."""
    sizes = _resolve_shape(wanted, prod(shape))
    letter = _layout.order_letter(order, "C", "CFA")
    axes = _layout.copy_order(shape, strides, letter)
    fortran = letter == "F" or axes != sorted(axes)
    return sizes, fortran, _layout.reshaped_strides(shape, strides, sizes)


@lru_cache(1024)
def _flattening(shape: Shape, strides: Strides, order: str) -> tuple[list[int], bool]:
    """The axes for `order`, outermost first, and whether the elements lie so, without gaps."""
    letter = _layout.order_letter(order, "C")
    axes = _layout.copy_order(shape, strides, letter)
    dense = _layout.is_dense(shape, strides, axes)
    if letter == "K" and not dense:
        # NumPy reads as a ufunc would, for which a broadcast axis isn't the innermost one.
        axes = list(_layout.result_order(shape, ((shape, strides),)))
    return axes, dense


def _resolve_shape(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    unknown = sum(n < 0 for n in shape)
    known = prod(n for n in shape if n >= 0)
    if unknown > 1:
        raise ValueError(f"reshape: shape {shape} has more than one unknown dimension")
    if (known == 0 or size % known) if unknown else known != size:
        raise ValueError(f"cannot reshape array of size {size} into shape {shape}")
    return tuple(size // known if n < 0 else n for n in shape)
