"""Selecting by a condition. The result's size depends on the values, so each function waits."""

from math import prod
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from gpuarray._dtypes import Shape
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation import _conversion
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.indexing import _masks, _taking
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray

__all__ = ["argwhere", "compress", "extract", "flatnonzero", "nonzero"]


def flatnonzero(a: Any) -> DeviceArray:
    """The positions of the nonzero elements in the flattened array. This waits for their count."""
    (x,) = _folds.arrays("flatnonzero", a)
    return _masks.true_positions(x)._alias()


def nonzero(x: Any, /) -> tuple[DeviceArray, ...]:
    """The indices of the nonzero elements, a vector for each axis. This waits for their count.

    >>> [axis.tolist() for axis in gp.nonzero([[0, 3], [5, 0]])]
    [[0, 1], [1, 0]]
    """
    (x,) = _folds.arrays("nonzero", x)
    if not x.ndim:
        raise ValueError("nonzero: a 0-d array has no indices; use gp.atleast_1d(x)")
    return unravelled(flatnonzero(x), x.shape)


def unravelled(positions: DeviceArray, shape: Shape) -> tuple[DeviceArray, ...]:
    """The pending coordinates of valid flat positions."""
    indices = []
    for size in shape[:0:-1]:
        indices.append(positions % size)
        positions = positions // size
    return (positions, *reversed(indices)) if shape else ()


def argwhere(a: Any) -> DeviceArray:
    """The indices of the nonzero elements, a row for each. This waits for their count."""
    (x,) = _folds.arrays("argwhere", a)
    positions = flatnonzero(x)[:, None]
    if x.ndim < 2:
        return positions[:, : x.ndim]
    return _coordinates(positions, x.shape)


def _coordinates(positions: DeviceArray, shape: Shape) -> DeviceArray:
    """A row of indices for each flat position in a column."""
    steps = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    indices: DeviceArray = _functions.remainder(positions // steps, shape, order="F")
    return indices


def compress(
    condition: Any, a: Any, axis: int | None = None, out: DeviceArray | None = None
) -> DeviceArray:
    """The slices along `axis` for which the vector `condition` is true. This waits.

    >>> gp.compress([True, False, True], gp.arange(5)).tolist()
    [0, 2]
    """
    device = _operands.common_device("compress", (condition, a, out))
    mask, x = (_uploading.array_operand("compress", device, value) for value in (condition, a))
    if mask.ndim != 1:
        raise ValueError(f"compress: condition must be a vector, not shape {mask.shape}")
    if axis is None or not x.ndim:
        x, axis = x.reshape(-1), axis or 0
    axis = normalize_axis_index(axis, x.ndim)
    mask, before = mask.astype(bool, copy=False), (slice(None),) * axis
    if len(mask) > x.shape[axis]:
        return _taking.take(x, flatnonzero(mask), axis, out)
    result = x[(*before, slice(len(mask)))][(*before, mask)]
    return _taking.deliver("compress", _conversion.asarray(result, order="C"), out)


def extract(condition: Any, arr: Any) -> DeviceArray:
    """The elements for which `condition` is true, both flattened. This waits for their count."""
    mask, x = _folds.arrays("extract", condition, arr)
    if mask.shape == x.shape:
        return x[mask.astype(bool, copy=False)]
    return compress(mask.reshape(-1), x)
