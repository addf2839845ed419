"""Diagonal and triangular matrices. They stay pending, so they cost no memory in an expression."""

import operator
from typing import Any

from numpy.typing import DTypeLike

from gpuarray import _layout, primitives
from gpuarray._dtypes import Shape
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute, select
from gpuarray.ops.creation._assembly import Piece, laid_over
from gpuarray.ops.creation._filled import zeros
from gpuarray.ops.shaping._axes import diagonal, with_axes
from gpuarray.ops.shaping._views import ravel, shareable
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["diag", "diagflat", "eye", "identity", "tri", "tril", "triu"]


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: str = "C",
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return an N by M matrix with ones on the diagonal `k` places above the main one.

    >>> gp.eye(2, 3, 1, gp.int8).tolist()
    [[0, 1, 0], [0, 0, 1]]
    """
    return _ones_where("equal", k, zeros((N, N if M is None else M), dtype, order, device=device))


def identity(
    n: int, dtype: DTypeLike | None = None, *, device: Device | None = None
) -> DeviceArray:
    """Return the n by n identity matrix."""
    return eye(n, dtype=dtype, device=device)


def diag(v: Any, k: int = 0) -> DeviceArray:
    """Put a vector on the diagonal `k` of a square of zeros, or view that diagonal of a matrix.

    >>> gp.diag([5], 1).tolist()
    [[0, 5], [0, 0]]
    """
    x, k = shareable(v)._alias(), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag: the array must be 1-d or 2-d, got shape {x.shape}")
    side, device = len(x) + abs(k), x.device
    if not len(x):
        return zeros((side, side), x.dtype, device=x.device)
    device._capabilities.check_size(side * side * x.itemsize)
    # On the diagonal, a column holds one element of the vector.
    piece, zero = Piece(x, x.shape, (max(k, 0),)), _operands.constant(0, x.dtype)
    row = laid_over(device, zero, piece, (side,), (1,)) if k else x
    band = _band(device, "equal", k, (side, side))
    return _operands.new_result(device, select(device, band, row, 0, x.dtype), ())


def diagflat(v: Any, k: int = 0) -> DeviceArray:
    """Put the flattened `v` on the diagonal `k` of a square of zeros."""
    return diag(ravel(v), k)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: Device | None = None,
) -> DeviceArray:
    """Return an N by M matrix with ones on and below the diagonal `k`."""
    return _ones_where("less_equal", k, zeros((N, N if M is None else M), dtype, device=device))


def tril(m: Any, k: int = 0) -> DeviceArray:
    """Return a copy with zeros above the diagonal `k` of the last two axes."""
    return _kept_where("less_equal", k, with_axes("tril", m, 1))


def triu(m: Any, k: int = 0) -> DeviceArray:
    """Return a copy with zeros below the diagonal `k` of the last two axes."""
    return _kept_where("greater_equal", k, with_axes("triu", m, 1))


def _band(device: Device, comparison: str, k: int, shape: Shape) -> DeviceArray:
    """Compares each element's diagonal with `k`."""
    return compute(device, comparison, primitives.iota(shape, (-1, 1)), operator.index(k))


def _ones_where(comparison: str, k: int, model: DeviceArray) -> DeviceArray:
    device = model.device
    expr = primitives.cast(device, _band(device, comparison, k, model.shape), model.dtype)
    return primitives.result(device, expr, model._steps)


def _kept_where(comparison: str, k: int, x: DeviceArray) -> DeviceArray:
    device = x.device
    # A vector stands for a square matrix that has it in every row.
    band = _band(device, comparison, k, x.shape[-2:] if x.ndim > 1 else x.shape * 2)
    expr = select(device, band, x, 0, x.dtype)
    # The band counts as an operand in C order.
    layouts = (band.shape, _layout.dense_strides(band.shape)), (x.shape, x._steps)
    strides = _layout.dense_strides(expr.shape, _layout.result_order(expr.shape, layouts))
    return primitives.result(device, expr, strides)
