"""Norms. They fuse their input and don't wait, unless they need singular values."""

import operator
from collections.abc import Sequence
from math import inf
from typing import Any

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.kernels import _reducers
from gpuarray.ops._compute import compute
from gpuarray.ops.factorisations.orthogonal import svdvals
from gpuarray.ops.reductions import _folds
from gpuarray.ops.reductions._folds import Axes
from gpuarray.ops.shaping import _axes
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

Order = float | str | None


def norm(x: Any, ord: Order = None, axis: Axes = None, keepdims: bool = False) -> DeviceArray:
    """A vector norm along one axis, or a matrix norm over two; by default, the 2-norm of it all.

    The matrix orders 2, -2 and "nuc" need `svd`, which does a part on the host.

    >>> gp.linalg.norm(gp.asarray([[3.0, 4.0], [5.0, 12.0]]), axis=1).tolist()
    [5.0, 13.0]
    """
    usual = ord is None and axis is None and not keepdims
    if usual and isinstance(x, DeviceArray) and (view := x).dtype.kind in "fc":
        device = view.device
        return euclidean_norm(device, view, [])._alias(True)
    array = _inexact("norm", x)
    if axis is not None and not isinstance(axis, tuple):
        axis = operator.index(axis)
    axes = _layout.normalise_axes(axis, array.ndim)
    if len(axes) == 2:
        result = _matrix_norm(array, "fro" if ord is None else ord, axes)
    elif len(axes) == 1 or (axis is None and ord is None):
        result = _vector_norm(array, 2 if ord is None else ord, axes)
    else:
        raise ValueError(f"norm: needs one axis or two, not axes {axes}; use linalg.vector_norm")
    return _axes.expand_dims(result, axes) if keepdims else result


def vector_norm(
    x: Any, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> DeviceArray:
    """The norm of order `ord` over any axes; order 0 counts the nonzero elements.

    The 2-norm neither overflows nor underflows if the result fits. float16 is computed in float32.
    """
    array = _inexact("vector_norm", x)
    axes = _layout.normalise_axes(axis, array.ndim)
    result = _vector_norm(array, ord, axes)
    return _axes.expand_dims(result, axes) if keepdims and axes else result


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Order = "fro") -> DeviceArray:
    """The norm of each matrix. The orders 2, -2 and "nuc" need `svd`, partly on the host."""
    return norm(x, ord, (-2, -1), keepdims)


def euclidean_norm(device: Device, expr: DeviceArray, kept: Sequence[int]) -> DeviceArray:
    """The 2-norm over all axes but `kept`, of an inexact `expr`."""
    dtype = dt.real_counterpart(expr.dtype)
    if dtype is not dt.FLOAT16:
        return _folds.reduce_expr(device, expr, _reducers.norm(expr.dtype), kept, dtype)
    # Its squares are well within the range of float32, so they need no scaling.
    squares = compute(device, "square", primitives.cast(device, expr, dt.FLOAT32))
    return _folds.reduce_expr(device, squares, _reducers.root_of_sum(dt.FLOAT32), kept, dtype)


def _inexact(name: str, x: Any) -> DeviceArray:
    (array,) = _folds.arrays(name, x)
    if array.dtype.kind in "fc":
        return array
    return array.astype(array.device._capabilities.fit(dt.FLOAT64))


def _vector_norm(x: DeviceArray, order: Any, axes: tuple[int, ...]) -> DeviceArray:
    if order is None or isinstance(order, str):
        raise ValueError(f"norm: order {order!r} is not one for vectors")
    order = float(order)  # a Python number leaves the dtype alone
    if order == 2:
        device, kept = x.device, _folds.kept_axes(x, axes)
        return euclidean_norm(device, x, kept)._alias(scalar=not kept)
    if order == inf:
        return _largest(abs(x), axes)
    if order == -inf:
        return abs(x).min(axes)
    if order == 1:
        return abs(x).sum(axes)
    dtype = dt.real_counterpart(x.dtype)
    if order == 0:
        return _folds.count_nonzero(x, axes).astype(dtype)
    powers = abs(x.astype(dt.accumulator(x.dtype), copy=False)) ** order
    root: DeviceArray = powers.sum(axes) ** (1 / order)
    return root.astype(dtype, copy=False)


def _matrix_norm(x: DeviceArray, order: Any, axes: tuple[int, ...]) -> DeviceArray:
    if order in ("fro", "f"):
        return _vector_norm(x, 2, axes)
    if order in (2, -2, "nuc"):
        sizes, axis = svdvals(_axes.moveaxis(x, axes, (-2, -1))), -1
    elif order in (1, -1, inf, -inf):
        summed, axis = axes if abs(order) == 1 else axes[::-1]
        sizes, axis = abs(x).sum(summed), axis - (axis > summed)
    else:
        raise ValueError(f"norm: order {order!r} is not one for matrices")
    if order == "nuc":
        return sizes.sum(axis)
    return _largest(sizes, (axis,)) if order > 0 else sizes.min(axis)


def _largest(sizes: DeviceArray, axes: tuple[int, ...]) -> DeviceArray:
    """The norm of nothing is 0. `initial` costs a kernel, so only an empty array gets one."""
    return sizes.max(axes, initial=None if sizes.size else 0)
