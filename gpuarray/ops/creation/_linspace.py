"""Evenly spaced samples between two ends, on a linear or a logarithmic scale."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops._doubles import Doubles, unrounded
from gpuarray.ops._operands import Operand
from gpuarray.ops.creation._assembly import index_along
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.creation._filled import arange, chosen_engine
from gpuarray.ops.shaping._axes import moveaxis
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _recording
from gpuarray.runtime._device import Device

__all__ = ["geomspace", "linspace", "logspace"]


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Any:
    """Return `num` evenly spaced values from `start` to `stop`, without waiting.

    The ends may be arrays that broadcast together. The samples then lie along `axis`.

    >>> gp.linspace(0, 1, 5).tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    device = chosen_engine("linspace", device, (start, stop))
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"linspace: the number of samples, {num}, must not be negative")
    intervals = num - 1 if endpoint else num
    if ends := _ends_in_doubles("linspace", device, dtype, start, stop):
        first, last = (Doubles.of(device, end) for end in ends)
        result, step = _whole_samples(first, last, num, intervals, dt.requested(np.dtype(dtype)))
        return (_along(result, axis), step) if retstep else _along(result, axis)
    start, stop = _ends("linspace", device, start, stop)
    exact = _operands.result_type(device, [start, stop, 1.0])
    wanted = exact if dtype is None else device._capabilities.require(dtype)
    with np.errstate(all="ignore"):
        first, last = (_as(end, exact) for end in (start, stop))
        span = _distance(first, last)
        step = span / intervals if intervals > 0 else exact.type(np.nan)
    shape = (num, *span.shape)
    device._capabilities.check_size(num * span.size * wanted.itemsize)
    # A step of 0 may have underflowed. Then NumPy divides the index instead, for all the ends.
    underflow = (step == 0).any()
    index = index_along(shape, 0)
    count = primitives.cast(device, index, exact)
    expr = compute(device, "multiply", count, step if intervals > 0 else span)
    if isinstance(underflow, DeviceArray) or underflow:
        fraction = compute(device, "divide", count, intervals)
        scaled = compute(device, "multiply", fraction, span)
        expr = select(device, underflow, scaled, expr, exact)
    expr = compute(device, "add", expr, first)
    if endpoint and num > 1:
        at_end = compute(device, "equal", index, num - 1)
        expr = select(device, at_end, last, expr, exact)
    if wanted.kind in "iu":
        expr = compute(device, "floor", expr)
    result = _operands.new_result(device, primitives.cast(device, expr, wanted), ())
    result = _along(result, axis)
    return (result, step) if retstep else result


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return `base` to the powers `linspace(start, stop, num, endpoint)`.

    For a device without double precision, NumPy makes those of an integer `dtype` on the host.
    """
    device = chosen_engine("logspace", device, (start, stop, base))
    if ends := _ends_in_doubles("logspace", device, dtype, start, stop, base):
        return _from_numpy(np.logspace, device, *ends[:2], num, endpoint, ends[2], dtype, axis)
    start, stop, base = _ends("logspace", device, start, stop, base)
    exponents = linspace(start, stop, num, endpoint, device=device)
    if missing := max(0, np.ndim(base) + 1 - exponents.ndim):
        exponents = exponents[(slice(None), *[None] * missing)]
    if np.ndim(base):
        base = _along(base[(None,) * (exponents.ndim - base.ndim)], axis)
    result: DeviceArray = base ** _along(exponents, axis)
    return result if dtype is None else result.astype(dtype)


def geomspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return `num` values from `start` to `stop`, each a fixed multiple of the one before.

    Neither end may be zero. This waits to check those that are arrays.
    For a device without double precision, NumPy makes values of an integer `dtype` on the host.

    >>> gp.geomspace(-1, -16, 5).round(4).tolist()
    [-1.0, -2.0, -4.0, -8.0, -16.0]
    """
    device = chosen_engine("geomspace", device, (start, stop))
    if ends := _ends_in_doubles("geomspace", device, dtype, start, stop):
        return _from_numpy(np.geomspace, device, *ends, num, endpoint, dtype, axis)
    ends = _ends("geomspace", device, start, stop)
    if any(np.any(end == 0) for end in ends):
        raise ValueError("geomspace: a geometric sequence cannot include zero")
    wanted = None if dtype is None else device._capabilities.require(dtype)
    kinds = [getattr(end, "dtype", type(end)) for end in ends]
    exact = device._capabilities.fit(dt.canonical(np.result_type(*kinds, 1.0, wanted)))
    first, last = (_as(end, exact) for end in ends)
    with np.errstate(all="ignore"):
        direction = np.sign(first)
        logarithms = [np.log10(end / direction) for end in (first, last)]
    result = logspace(logarithms[0], logarithms[1], num, endpoint, device=device) * direction
    expr, index = result, index_along(result.shape, 0)
    for place, end in [(num - 1 if endpoint else -1, last), (0, first)]:
        expr = select(device, compute(device, "equal", index, place), end, expr, exact)
    expr = _operands.as_expr(device, expr, exact if wanted is None else wanted)
    return _along(_operands.new_result(device, expr, (result,)), axis)


def _ends(name: str, device: Device, *values: Any) -> list[Any]:
    """Host scalars as they are, and anything else as an array on `device`."""
    return [
        _uploading.operand(name, device, value)
        if _operands.is_host_scalar(value)
        else asarray(value, device=device)
        for value in values
    ]


def _ends_in_doubles(name: str, device: Device, dtype: DTypeLike | None, *ends: Any) -> list[Any]:
    """The ends, unrounded, if they lead to integers by a precision that the device lacks."""
    if device._capabilities.float64 or dtype is None or dt.requested(dtype).kind not in "biu":
        return []
    moved = (end.to_device(device) if isinstance(end, DeviceArray) else end for end in ends)
    # `unrounded` keeps doubles only where they meet integers, so the 0 stands for the result.
    *values, _ = unrounded(name, device, [*moved, 0])
    # NumPy's geomspace promotes with its dtype too.
    others = [dt.requested(dtype).type(0)] if name == "geomspace" else []
    common = _operands.promoted([*values, *others, 1.0])
    if common is dt.FLOAT64:
        return values
    device._capabilities.fit_for(name, common, dt.requested(dtype))
    return []


def _whole_samples(
    first: Doubles, last: Doubles, num: int, intervals: int, dtype: DType
) -> tuple[DeviceArray, DeviceArray]:
    """The steps of `linspace`, for integer samples. The step between them comes too."""
    device, span = first.device, last - first
    device._capabilities.check_size(num * span.bits.size * dtype.itemsize)
    index = arange(num, device=device)[(slice(None), *[None] * span.bits.ndim)]
    step = span / (intervals if intervals > 0 else np.nan)
    samples = (step if intervals > 0 else span) * index + first
    if 0 < intervals < num:
        samples = Doubles.where(index == intervals, last, samples)
    return (samples if dtype is dt.BOOL else samples.floor()).astype(dtype), step.astype(dt.FLOAT32)


def _from_numpy(function: Callable[..., Any], device: Device, *arguments: Any) -> DeviceArray:
    """An integer can depend on the last bit of a power, which only NumPy's own function knows."""
    hosts = [value.get() if isinstance(value, DeviceArray) else value for value in arguments]
    with _recording.timed("numpy", function.__name__):
        return asarray(function(*hosts), device=device)


def _as(end: Operand, dtype: DType) -> Any:
    return end.astype(dtype, copy=False) if isinstance(end, DeviceArray) else dtype.type(end)


def _distance(first: Any, last: Any) -> Any:
    """Equal infinities are no distance apart."""
    span, equal = last - first, first == last
    if not isinstance(span, DeviceArray):
        return span.dtype.type(0) if equal else span
    chosen = select(span.device, equal, 0, span, span.dtype)
    return _operands.new_result(span.device, chosen, ())


def _along(samples: DeviceArray, axis: int) -> DeviceArray:
    return moveaxis(samples, 0, axis) if axis else samples
