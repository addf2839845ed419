"""Rolling and repeating whole arrays."""

import operator
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.kernels._operations import Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op
from gpuarray.ops.creation._boxes import offsets_along
from gpuarray.ops.creation._conversion import asnumpy
from gpuarray.ops.creation._filled import ShapeLike, as_shape, full_like, zeros_like
from gpuarray.ops.shaping._views import broadcast_to, ravel, shareable
from gpuarray.primitives import DeviceArray

__all__ = ["resize", "roll", "tile"]

_WRAP = Op("wrap", {"i": "$b < 0 ? $a + $c : $a"})  # distance a moves by c if b is negative


def roll(a: Any, shift: Any, axis: Any = None) -> DeviceArray:
    """Move the elements `shift` places along `axis`; those that leave come in at the other end.

    Without `axis` they move in C order. The result fuses into what uses it.

    >>> gp.roll(gp.arange(4), 1).tolist()
    [3, 0, 1, 2]
    """
    view = shareable(a)
    shape, strides = view.shape, _layout.copy_strides(view.shape, view._steps)
    flat = axis is None and len(shape) != 1
    if flat:
        view, strides = ravel(view._alias()), _layout.dense_strides(shape)
    shifts = [0] * len(view.shape)
    for places, given in _pairs(shift, 0 if axis is None else axis):
        n = normalize_axis_index(given, len(shifts))
        shifts[n] = (shifts[n] + int(places)) % max(view.shape[n], 1)
    if not any(shifts):
        return view._alias().reshape(shape).copy("K")
    device = view.device
    back = -sum(map(operator.mul, shifts, view._steps))
    distances = primitives.iota(shape, strides if flat else view._steps, back)
    for n, places in enumerate(shifts):
        if places:
            index = (
                primitives.iota(shape, strides, -places)
                if flat
                else primitives.iota(shape, *offsets_along(strides, n, places))
            )
            period = _operands.constant(view.shape[n] * view._steps[n], dt.INT64)
            distances = apply_op(device, _WRAP, dt.INT64, distances, index, period)
    return primitives.result(device, primitives.gather(view, distances), strides)


def tile(A: Any, reps: ShapeLike) -> DeviceArray:
    """Return `A` repeated `reps` times along each axis.

    >>> gp.tile(gp.arange(2), (2, 2)).tolist()
    [[0, 1, 0, 1], [0, 1, 0, 1]]
    """
    given: Any = reps.get() if isinstance(reps, DeviceArray) else reps
    x = shareable(A)._alias()
    counts = as_shape(map(operator.index, given if np.iterable(given) else [given]))  # True is 1
    sizes = (1,) * (len(counts) - x.ndim) + x.shape
    counts = (1,) * (x.ndim - len(counts)) + counts
    shape = tuple(map(operator.mul, counts, sizes))
    if _layout.broadcasts_to(sizes, shape):
        return (
            x.copy("K").reshape(shape)
            if shape == sizes
            else full_like(x, x, None, "C", shape=shape)
        )
    pairs = list(zip(counts, sizes, strict=True))
    spaced = x.reshape([n for _, size in pairs for n in (1, size)])
    return broadcast_to(spaced, [n for pair in pairs for n in pair]).copy().reshape(shape)


def resize(a: Any, new_shape: ShapeLike) -> DeviceArray:
    """Return an array of `new_shape`, filled with as many copies of `a` as it takes."""
    x, shape = ravel(a), as_shape(new_shape)
    size = prod(shape)
    if not x.size or not size:
        return zeros_like(x, shape=shape)
    return tile(x[:size], -(-size // x.size))[:size].reshape(shape)


def _pairs(shift: Any, axis: Any) -> Any:
    if isinstance(shift, int) and isinstance(axis, int):
        return [(shift, axis)]
    pairs = np.broadcast(asnumpy(shift), np.asarray(axis))
    if pairs.ndim > 1:
        raise ValueError("roll: shift and axis must be scalars or 1-d sequences")
    return pairs
