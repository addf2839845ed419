"""Sorting. It is always stable, and never waits for the device."""

import operator
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray.ops.creation._conversion import laid_out
from gpuarray.ops.indexing import _bounds
from gpuarray.ops.ordering import _rows
from gpuarray.ops.reductions._folds import arrays
from gpuarray.primitives import DeviceArray

__all__ = ["argsort", "lexsort", "sort", "sort_complex"]


def sort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> DeviceArray:
    """Return a sorted copy. NaN comes last in either direction, and equal values keep their order.

    Complex numbers compare by their real parts first. Every `kind` is the same radix sort.

    >>> gp.sort(gp.asarray([2.0, gp.nan, -1.0]), descending=True).tolist()
    [2.0, -1.0, nan]
    """
    _check_kind(kind, stable)
    x, along = rows_argument("sort", a, axis, order)
    return laid_out_like(_rows.sorted_values(x, along, bool(descending)), x)


def argsort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> DeviceArray:
    """Return the positions that put `a` in the order of `sort`.

    >>> gp.argsort(gp.asarray([5, 3, 5, 1])).tolist()
    [3, 1, 0, 2]
    """
    _check_kind(kind, stable)
    x, along = rows_argument("argsort", a, axis, order, least_ndim=1)
    return as_positions(_rows.sorting_order(x, along, bool(descending)), along)


def lexsort(keys: Any, axis: int = -1) -> DeviceArray:
    """Return the positions that sort by the last of `keys`, and break ties by the earlier ones.

    >>> gp.lexsort((gp.asarray([2, 1, 0]), gp.asarray([7, 7, 9]))).tolist()
    [1, 0, 2]
    """
    if not isinstance(keys, (list, tuple)):
        (keys,) = arrays("lexsort", keys)
    if len(keys) == 0:
        raise TypeError("lexsort: keys is empty; pass at least one array")
    columns = arrays("lexsort", *keys)
    shapes = dict.fromkeys(key.shape for key in columns)
    if len(shapes) > 1:
        raise ValueError(f"lexsort: all keys need to be the same shape, not {list(shapes)}")
    if not columns[0].shape:
        return argsort(columns[0], axis)[0]
    (along,) = _layout.normalise_axes(operator.index(axis), columns[0].ndim)
    return as_positions(_rows.lexical_order(columns, along), along)


def sort_complex(a: Any) -> DeviceArray:
    """Sort along the last axis, and return complex numbers."""
    x = sort(a)
    if x.dtype.kind == "c":
        return x
    narrow = x.dtype.kind in "iu" and x.itemsize <= 2
    return x.astype(dt.COMPLEX64 if narrow else x.device._capabilities.fit(dt.COMPLEX128))


def rows_argument(
    name: str, a: Any, axis: int | None, order: object, least_ndim: int = 0
) -> tuple[DeviceArray, int]:
    """The array to put in order, and the axis of its rows."""
    if order is not None:
        raise ValueError(f"{name}: order names fields, and a device array has none")
    (x,) = arrays(name, a)
    if axis is None or x.ndim < least_ndim:
        x = x.reshape(-1)
    return x, _layout.normalise_axes(0 if axis is None else operator.index(axis), x.ndim)[0]


def laid_out_like(result: DeviceArray, x: DeviceArray) -> DeviceArray:
    return laid_out(result, _layout.copy_strides(x.shape, x._steps))


def as_positions(order: DeviceArray, axis: int) -> DeviceArray:
    """Permutations along `axis` as int64. Indexing by them needs no check."""
    result = order.astype(dt.INT64, "C", copy=False)
    if result._whole:
        bounds = _bounds.Bounds(0, result.shape[axis] - 1, distinct=result.ndim == 1)
        _bounds.declare(result, bounds)
    return result


def _check_kind(kind: Any, stable: bool | None) -> None:
    if kind is not None:
        np.empty(0).sort(kind=kind, stable=stable)  # NumPy knows the names, and their errors
