"""Differences of neighbouring elements, and the integrals built from them."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.indexing._keys import sliced
from gpuarray.ops.reductions import _folds
from gpuarray.ops.reductions._folds import arrays
from gpuarray.ops.scans import _cumulative
from gpuarray.ops.shaping import _joins
from gpuarray.ops.shaping._views import broadcast_to
from gpuarray.primitives import DeviceArray

__all__ = ["diff", "ediff1d", "trapezoid", "unwrap"]


def diff(
    a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None
) -> DeviceArray:
    """The `n`th differences along `axis`. Booleans differ by `!=`.

    >>> gp.diff(gp.asarray([1, 4, 9]), prepend=0).tolist()
    [1, 3, 5]
    """
    if operator.index(n) < 0:
        raise ValueError(f"diff: n must not be negative, got {n}")
    parts = arrays("diff", *(part for part in (prepend, a, append) if part is not None))
    result = parts[prepend is not None]
    if n == 0:
        return result
    if result.ndim == 0:
        raise ValueError("diff: the input needs at least one axis")
    axis = normalize_axis_index(axis, result.ndim)
    if len(parts) > 1:
        edge = (*result.shape[:axis], 1, *result.shape[axis + 1 :])
        result = _joins.concatenate([p if p.ndim else broadcast_to(p, edge) for p in parts], axis)
    for _ in range(min(n, result.shape[axis] + 1)):
        result = _difference(result, axis)
    return result


def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> DeviceArray:
    """The differences of the flattened array, between `to_begin` and `to_end`."""
    x = as_array("ediff1d", ary, to_end, to_begin).reshape(-1)
    pieces = [x[1:] - x[:-1]]
    for label, given, place in ("to_end", to_end, 1), ("to_begin", to_begin, 0):
        if given is not None:
            extra = as_array("ediff1d", given, x)
            if not np.can_cast(extra.dtype, x.dtype, "same_kind"):
                raise TypeError(f"ediff1d: {label} is {extra.dtype}, which {x.dtype} can't hold")
            pieces.insert(place, extra.astype(x.dtype, copy=False).reshape(-1))
    return _joins.concatenate(pieces) if len(pieces) > 1 else pieces[0]


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> DeviceArray:
    """The integral along `axis` of samples at the points `x`, or `dx` apart, in one pass.

    >>> float(gp.trapezoid(gp.asarray([1.0, 2.0, 3.0]), x=[0, 1, 3]))
    6.5
    """
    heights = as_array("trapezoid", y, x, dx)
    along = normalize_axis_index(axis, heights.ndim, "trapezoid")
    if x is not None:
        points = as_array("trapezoid", x, heights)
        if points.ndim != 1:
            dx = diff(points, axis=axis)
        else:
            after = heights.ndim - 1 - along
            dx = _difference(points.reshape(-1, *[1] * after) if after else points, 0)
    doubled = cut(heights, along, 1, None) + cut(heights, along, None, -1)
    areas = _functions.multiply(dx, doubled)
    # Halving is exact either way, and a product is faster than a quotient.
    return _folds.sum(areas * 0.5, axis)


def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * np.pi) -> DeviceArray:
    """Add whole periods, so that no step along `axis` exceeds `discont` or half a period.

    >>> gp.unwrap(gp.asarray([340, 355, 10, 25]), period=360).tolist()
    [340, 355, 370, 385]
    """
    x = as_array("unwrap", p, discont, period)
    steps = diff(x, axis=axis)
    axis = normalize_axis_index(axis, x.ndim)
    device = x.device
    dtype = _operands.result_type(device, [steps, _uploading.operand("unwrap", device, period)])
    result = _filled.empty_like(x, dtype)
    whole = result.dtype.kind in "iu"
    half = period // 2 if whole else period / 2
    reduced = (steps + half) % period - half
    if not whole or period % 2 == 0:  # a step of half a period keeps its sign
        reduced = _choices.where((reduced == -half) & (steps > 0), half, reduced)
    small = abs(steps) < (period / 2 if discont is None else discont)
    corrections = _cumulative.cumsum(_choices.where(small, 0, reduced - steps), axis)
    cut(result, axis, None, 1)[...] = cut(x, axis, None, 1)
    cut(result, axis, 1, None)[...] = cut(x, axis, 1, None) + corrections
    return result


def cut(
    x: DeviceArray, axis: int, start: int | None, stop: int | None, step: int | None = None
) -> DeviceArray:
    view = x
    shape, strides = [*view.shape], [*view._steps]
    shape[axis], strides[axis], move = sliced(slice(start, stop, step), shape[axis], strides[axis])
    return view._restrided(tuple(shape), tuple(strides), move)


def _difference(x: DeviceArray, axis: int) -> DeviceArray:
    later, earlier = cut(x, axis, 1, None), cut(x, axis, None, -1)
    return later != earlier if x.dtype.kind == "b" else later - earlier
