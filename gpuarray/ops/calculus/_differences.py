"""Differences of neighbouring elements, and the integrals and derivatives built from them."""

import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

import gpuarray
from gpuarray._array import DeviceArray
from gpuarray.ops.reductions._folds import arrays
from gpuarray.ops.shaping._views import broadcast_to

__all__ = ["diff"]


def diff(
    x: Any, /, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None
) -> DeviceArray:
    """The `n`th differences along `axis`. Booleans differ by `!=`.

    >>> gp.diff(gp.asarray([1, 4, 9]), prepend=0).tolist()
    [1, 3, 5]
    """
    if operator.index(n) < 0:
        raise ValueError(f"diff: n must not be negative, got {n}")
    parts = arrays("diff", *(part for part in (prepend, x, append) if part is not None))
    result = parts[prepend is not None]
    if n == 0:
        return result
    if result.ndim == 0:
        raise ValueError("diff: the input needs at least one axis")
    axis = normalize_axis_index(axis, result.ndim)
    if len(parts) > 1:
        edge = (*result.shape[:axis], 1, *result.shape[axis + 1 :])
        result = gpuarray.concatenate([p if p.ndim else broadcast_to(p, edge) for p in parts], axis)
    for _ in range(min(n, result.shape[axis] + 1)):
        later, earlier = _cut(result, axis, 1, None), _cut(result, axis, None, -1)
        result = later != earlier if result.dtype.kind == "b" else later - earlier
    return result


def _cut(x: DeviceArray, axis: int, start: int | None, stop: int | None) -> DeviceArray:
    return x[(*[slice(None)] * axis, slice(start, stop))]
