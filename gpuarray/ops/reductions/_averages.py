"""Weighted means and ranges."""

from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.kernels._operations import FROM_PARTS
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import apply_op
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.elementwise._composing import parts
from gpuarray.ops.reductions import _folds
from gpuarray.ops.reductions._folds import Axes
from gpuarray.ops.shaping import _views
from gpuarray.primitives import DeviceArray

__all__ = ["average", "ptp"]


def average(
    a: Any,
    axis: Axes = None,
    weights: Any = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The mean over `axis`, weighted by `weights` of the shape of `a` or of those axes.

    With `returned` the sum of the weights comes too. Checking that it isn't zero waits.

    >>> float(gp.average(gp.asarray([1.0, 5.0]), weights=[3, 1]))
    2.0
    """
    if weights is None:
        (x,) = _folds.arrays("average", a)
        mean = _folds.mean(x, axis, keepdims=keepdims)
        if not returned:
            return mean
        return mean, _filled.full_like(mean, x.size / mean.size if mean.size else 0)[()]
    x, w = _folds.arrays("average", a, weights)
    if w.shape != x.shape:
        w = _along(w, x, axis)
    dtype = np.result_type(x.dtype, w.dtype, *([dt.FLOAT64] if x.dtype.kind in "biu" else []))
    dtype = x.device._capabilities.fit(dt.canonical(dtype))
    wide = dt.accumulator(dtype)
    total, weight = sum_both(
        _functions.multiply(x, w, dtype=wide), w, axis, wide, keepdims=keepdims
    )
    if not (weight.all() if weight.ndim else weight):
        raise ZeroDivisionError("average: the weights sum to zero")
    mean = (total / weight).astype(dtype, copy=False)
    return (mean, weight.astype(dtype, copy=False)) if returned else mean


def ptp(
    a: Any, axis: Axes = None, out: DeviceArray | None = None, keepdims: bool = False
) -> DeviceArray:
    """The largest value over `axis` less the smallest. Narrow integers wrap, as in NumPy."""
    x = _uploading.array_operand("ptp", _operands.common_device("ptp", (a, out)), a)
    highest, lowest = (
        _folds.Call("ptp", x, axis, None, keepdims, True).fold(extreme, None, None)
        for extreme in ("maximum", "minimum")
    )
    return _folds.deliver_array("ptp", highest - lowest, out)


def sum_both(
    x: DeviceArray, y: DeviceArray, axis: Axes, dtype: DType, *, keepdims: bool
) -> tuple[DeviceArray, DeviceArray]:
    """The sums of `x` and of `y`, which broadcasts to it, in single or double precision.

    Real values share one pass, as the parts of a complex number.
    """
    if dtype.kind == "c":
        y = _views.broadcast_to(y, x.shape)
        return _folds.sum(x, axis, dtype, None, keepdims), _folds.sum(
            y, axis, dtype, None, keepdims
        )
    device = x.device
    exprs = (primitives.cast(device, each, dtype) for each in (x, y))
    expr = apply_op(device, FROM_PARTS, dt.canonical(np.result_type(dtype, 1j)), *exprs)
    paired = _operands.new_result(device, expr, (x, y))
    return parts(_folds.sum(paired, axis, keepdims=keepdims))


def _along(weights: DeviceArray, x: DeviceArray, axis: Axes) -> DeviceArray:
    """Weights with one axis for each of `axis`, arranged to broadcast against `x`."""
    if axis is None:
        raise TypeError(f"average: weights of shape {weights.shape} for {x.shape} need an axis")
    axes = _layout.normalise_axes(axis, x.ndim)
    wanted = tuple(x.shape[a] for a in axes)
    if weights.shape != wanted:
        raise ValueError(
            f"average: weights must have shape {x.shape} or {wanted}, not {weights.shape}"
        )
    in_order = weights.transpose(np.argsort(axes).tolist())
    return in_order.reshape([n if a in axes else 1 for a, n in enumerate(x.shape)])
