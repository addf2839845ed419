"""Variances and weighted means, composed from sums. Their input fuses into each pass."""

from math import prod
from typing import Any

from numpy.typing import DTypeLike

import gpuarray
from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray
from gpuarray.kernels._operations import Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op
from gpuarray.ops.elementwise._ufunc import UFUNCS
from gpuarray.ops.reductions import _folds
from gpuarray.ops.reductions._folds import Axes
from gpuarray.ops.shaping._views import broadcast_to

__all__ = ["std", "var"]

_SQUARED_SIZE = Op("squared_size", {"f": "$a * $a", "c": "$a.x * $a.x + $a.y * $a.y"})


def var(
    x: Any,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> DeviceArray:
    """The squared distances from the mean, summed and divided by their number less `ddof`.

    `correction` is the standard's name for `ddof`. float16 is computed in float32.

    >>> float(gp.var(gp.asarray([1.0, 2.0, 6.0]), ddof=1))
    7.0
    """
    return spread("var", x, axis, dtype, out, ddof, keepdims, where, mean, correction)


def std(
    x: Any,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> DeviceArray:
    """The square root of `var`."""
    return spread("std", x, axis, dtype, out, ddof, keepdims, where, mean, correction)


def spread(
    name: str,
    x: Any,
    axis: Axes,
    dtype: DTypeLike | None,
    out: DeviceArray | None,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: float | None,
) -> DeviceArray:
    """var, std, nanvar or nanstd, by `name`. `where` already excludes what the last two skip."""
    if correction is not None:
        if ddof != 0:
            raise ValueError(f"{name}: pass ddof or correction, not both")
        ddof = correction
    engine = _operands.common_engine(name, (x, out, where, mean))
    x = _operands.array_operand(name, engine, x)
    call = _folds.Call(name, x, axis, out, keepdims, where)
    own = x.dtype if x.dtype.kind in "fc" else engine.capabilities.fit(dt.FLOAT64)
    wanted = own if dtype is None else engine.capabilities.require(dtype)
    if wanted.kind not in "fc":
        raise TypeError(f"{name}: dtype must be a float or complex dtype, not {wanted}")
    wide = dt.accumulator(wanted)
    real = dt.real_counterpart(wide)
    mask = True if call.mask is None else call.mask
    count: Any = call.count
    if call.mask is not None:
        (chosen,) = _folds.arrays(name, x, mask)[1:]
        count = _folds.sum(broadcast_to(chosen, x.shape), axis, keepdims=True).astype(real)
    if mean is None:
        mean = _folds.sum(x, axis, wide, keepdims=True, where=mask) / count
    precise = _operands.result_type(engine, (x, wide.type(0)))
    squares = _squared_size(x.astype(precise, copy=False) - mean)
    if prod(squares.shape) != x.size or squares.ndim != x.ndim:
        raise ValueError(f"{name}: mean must broadcast to {x.shape}; compute it with keepdims=True")
    total = _folds.sum(squares, axis, real, keepdims=keepdims, where=mask)
    freedom = (count if call.mask is None else count.reshape(total.shape)) - ddof
    # Without a degree of freedom NumPy's var divides by zero, and its nanvar gives NaN.
    lacking = float("nan") if name.startswith("nan") else 0
    if isinstance(freedom, DeviceArray):
        freedom = gpuarray.where(freedom > 0, freedom, lacking)
    else:
        freedom = float(freedom) if freedom > 0 else lacking
    result = UFUNCS["sqrt"](total / freedom) if name.endswith("std") else total / freedom
    final = dt.real_counterpart(own) if dtype is None else wanted
    return _folds.deliver_array(name, result.astype(final, copy=False), out)


def _squared_size(x: DeviceArray) -> DeviceArray:
    engine = x._view.storage.engine
    with engine.lock:
        value = _operands.as_node(engine, _operands.term(x), x.dtype)
        node = apply_op(engine, _SQUARED_SIZE, dt.real_counterpart(x.dtype), value)
        return _operands.new_result(engine, node, (x,))
