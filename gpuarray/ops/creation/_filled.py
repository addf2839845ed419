"""New arrays. Constants and ranges stay pending, so they cost no memory inside an expression."""

import math
import operator
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, NotForDevice, Shape, Strides
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops.creation._conversion import asarray
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device, device_for

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "full",
    "full_like",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]

ShapeLike: TypeAlias = int | Iterable[int]
_UNSET = object()  # in place of a fill value


def as_shape(shape: Any, *, signed: bool = False) -> Shape:
    if type(shape) is int:
        return _checked_shape((shape,), signed)
    if isinstance(shape, DeviceArray):
        shape = shape.get()
    sizes = shape if type(shape) is tuple else tuple(shape) if np.iterable(shape) else (shape,)
    if bool in map(type, sizes):
        raise TypeError(f"a shape takes integers, not booleans; got {shape}")
    return _checked_shape(tuple(map(operator.index, sizes)), signed)


@lru_cache(1024)
def _checked_shape(shape: Shape, signed: bool) -> Shape:
    if not signed and any(size < 0 for size in shape):
        raise ValueError(f"negative dimensions are not allowed, got shape {shape}")
    return _layout.check_shape(shape)


def chosen_engine(name: str, device: Device | None, arguments: Iterable[object]) -> Device:
    """That of `device` if it is given, else that of the arrays among `arguments`."""
    return _operands.common_device(name, arguments) if device is None else device_for(device)


def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Allocate an array without setting its elements."""
    return _new("empty", shape, _UNSET, dtype, order, device_for(device))


def allocated(
    shape: ShapeLike,
    dtype: DTypeLike | None,
    buffer: Any,
    offset: int,
    strides: Any,
    order: str | None,
    *,
    device: Device | None,
) -> DeviceArray:
    """What calling the array's class gives, with the arguments of `numpy.ndarray`."""
    if buffer is not None or strides is not None:
        raise NotForDevice("ndarray: a buffer and strides describe the host's memory")
    return empty(shape, dtype, order or "C", device=device)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return an array of zeros."""
    return _new("zeros", shape, 0, dtype, order, device_for(device))


def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return an array of ones."""
    return _new("ones", shape, 1, dtype, order, device_for(device))


def full(
    shape: ShapeLike,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return an array filled with `fill_value`, which may be an array that broadcasts.

    >>> gp.full(2, 7, dtype=gp.int8).tolist()
    [7, 7]
    """
    device = chosen_engine("full", device, [fill_value])
    if dtype is None:
        fill_value = _uploading.operand("full", device, fill_value)
        dtype = _operands.result_type(device, [fill_value])
    return _new("full", shape, fill_value, dtype, order, device)


def empty_like(
    x: Any,
    /,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Allocate an array with the shape, dtype, layout and device of `x`."""
    return full_like(x, _UNSET, dtype, order, shape=shape, device=device)


def zeros_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return zeros with the shape, dtype, layout and device of `a`."""
    return full_like(a, 0, dtype, order, shape=shape, device=device)


def ones_like(
    a: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return ones with the shape, dtype, layout and device of `a`."""
    return full_like(a, 1, dtype, order, shape=shape, device=device)


def full_like(
    a: Any,
    fill_value: Any,
    dtype: DTypeLike | None = None,
    order: str = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return `fill_value` with the shape, dtype, layout and device of `a`."""
    name = "full_like"
    device = chosen_engine(name, device, [a, fill_value])
    model: Any = a if isinstance(a, DeviceArray) else _operands.host_array(name, a)
    if dtype is None:
        dt.requested(model.dtype)  # NumPy answers for a byte-swapped model
        dtype = _operands.own_dtype(device, a, model)
    sizes, steps = model.shape if shape is None else as_shape(shape), model.strides
    steps = tuple(step // model.itemsize for step in steps)
    strides = _strides_like(sizes, order, model.shape, steps)
    return _filled(name, device, sizes, strides, device._capabilities.require(dtype), fill_value)


def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return evenly spaced real values from `start` up to `stop`, as NumPy computes them.

    The length depends on the arguments, so this waits for any that are on a device.

    >>> gp.arange(1, 8, 3).tolist()
    [1, 4, 7]
    """
    device = chosen_engine("arange", device, (start, stop, step))
    if start is None and stop is None:
        raise TypeError("arange: stop is required")
    bounds = (0, start) if stop is None else (0 if start is None else start, stop)
    start, stop, step = (host_number("arange", v) for v in (*bounds, 1 if step is None else step))
    plain = type(start) is type(stop) is type(step) is int and step == 1
    if plain and dtype is None:
        device._capabilities.check_size((stop - start) * dt.INT64.itemsize)
    if plain and dtype is None and 0 <= start <= stop < 2**53:  # the usual index array
        return _operands.new_result(device, primitives.iota((stop - start,), (1,), start), ())
    if dtype is None:
        own = (np.asarray(value).dtype for value in (start, stop, step))
        numpys = dt.canonical(np.result_type(dt.INT64, *own))
    else:
        numpys = device._capabilities.permit(dtype)
    dtype = device._capabilities.fit(numpys)
    if any(isinstance(value, (complex, np.complexfloating)) for value in (start, stop, step)):
        raise TypeError(f"arange: start, stop and step must be real, got {start, stop, step}")
    start, stop, step = (v.item() if isinstance(v, np.integer) else v for v in (start, stop, step))
    if step == 0:
        raise ZeroDivisionError("arange: step is zero")
    steps = (stop - start) / step
    if not math.isfinite(steps):
        raise ValueError(f"arange: cannot compute the length from {start, stop, step}")
    length = max(0, math.ceil(steps), stop != start and math.copysign(1, steps) > 0)
    if dtype is dt.BOOL and length > 2:
        raise TypeError("arange: a boolean range has at most two elements")
    device._capabilities.check_size(length * dtype.itemsize)
    index = primitives.iota((int(length),), (1,))
    first = _operands.constant(start if length else 0, dtype)
    second = _operands.constant(start + step if length > 1 else 0, dtype)
    # NumPy sets two elements, and continues by their difference.
    wide = dt.INT8 if dtype is dt.BOOL else dt.accumulator(dtype)
    base = primitives.cast(device, first, wide)
    delta = compute(device, "subtract", primitives.cast(device, second, wide), base)
    if dtype is not numpys:  # the difference of two rounded elements would lose its digits
        delta = _operands.constant(step, dtype)
    moved = compute(device, "multiply", primitives.cast(device, index, wide), delta)
    expr = primitives.cast(device, compute(device, "add", base, moved), dtype)
    if dtype.kind in "fc":
        given = select(device, index, second, first, dtype)
        expr = select(device, compute(device, "less", index, 2), given, expr, dtype)
    return _operands.new_result(device, expr, ())


def host_number(name: str, value: Any) -> Any:
    if type(value) in _operands.PYTHON_NUMBERS:
        return value
    host = _operands.host_array(name, value)
    if host.ndim:
        raise TypeError(f"{name}: expected a scalar, got an array of shape {host.shape}")
    return host[()]


def _new(
    name: str, shape: ShapeLike, value: Any, dtype: DTypeLike | None, order: str, device: Device
) -> DeviceArray:
    sizes = as_shape(shape)
    strides = _strides_like(sizes, _layout.order_letter(order, "C", "CF"), (), ())
    capabilities = device._capabilities
    found = capabilities.fit(dt.FLOAT64) if dtype is None else capabilities.require(dtype)
    return _filled(name, device, sizes, strides, found, value)


@lru_cache(1024)
def _strides_like(shape: Shape, order: str, model: Shape, steps: Strides) -> Strides:
    """Dense strides. Of a model with another number of axes, only order "A" takes notice."""
    if len(shape) != len(model):
        if _layout.order_letter(order) == "A":
            is_fortran = _layout.is_fortran(model, steps) and not _layout.is_dense(model, steps)
            order = "F" if is_fortran else "C"
        model, steps = shape, _layout.dense_strides(shape)
    return _layout.dense_strides(shape, _layout.copy_order(model, steps, order))


def _filled(
    name: str, device: Device, shape: Shape, strides: Strides, dtype: DType, value: Any
) -> DeviceArray:
    if value is _UNSET:
        return primitives.allocate(device, dtype, shape, strides)
    device._capabilities.check_size(math.prod(shape) * dtype.itemsize)
    if not _operands.is_host_scalar(value):
        value = asarray(value, dtype, device=device)
    elif isinstance(value, np.integer) and dtype.kind in "iu":
        value = value.astype(dtype)  # it wraps around, where a Python int is refused
    expr = _operands.as_expr(device, value, dtype)
    if expr.shape and not _layout.broadcasts_to(expr.shape, shape):
        raise ValueError(f"{name}: could not broadcast shape {expr.shape} into shape {shape}")
    return primitives.result(device, primitives.copy(device, expr, shape), strides)
