"""Reductions that skip NaN. A slice of only NaN gives no warning, which would cost a wait."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray._warnings import warn_of_empty_mean
from gpuarray.ops import _operands
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.reductions import _folds
from gpuarray.ops.reductions._averages import sum_both
from gpuarray.ops.reductions._folds import Axes, Call
from gpuarray.ops.reductions._moments import spread
from gpuarray.primitives import DeviceArray

__all__ = [
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


def nansum(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """`sum`, with NaN taken as 0.

    >>> float(gp.nansum(gp.asarray([1.0, gp.nan, 2.0])))
    3.0
    """
    x = _replaced(as_array("nansum", a, out, where), 0)
    return Call("nansum", x, axis, out, keepdims, where).fold("add", dtype, initial)


def nanprod(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """`prod`, with NaN taken as 1."""
    x = _replaced(as_array("nanprod", a, out, where), 1)
    return Call("nanprod", x, axis, out, keepdims, where).fold("multiply", dtype, initial)


def nanmax(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """The largest value over `axis` that isn't NaN, or NaN if there is none."""
    return Call("nanmax", a, axis, out, keepdims, where).fold("fmax", None, initial)


def nanmin(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """The smallest value over `axis` that isn't NaN, or NaN if there is none."""
    return Call("nanmin", a, axis, out, keepdims, where).fold("fmin", None, initial)


def nanargmax(
    a: Any, axis: int | None = None, out: DeviceArray | None = None, *, keepdims: bool = False
) -> DeviceArray:
    """`argmax`, with NaN taken as -inf. This waits, to raise ValueError for a slice of only NaN."""
    return _folds.argmax(
        _searchable("nanargmax", a, axis, out, -np.inf), axis, out, keepdims=keepdims
    )


def nanargmin(
    a: Any, axis: int | None = None, out: DeviceArray | None = None, *, keepdims: bool = False
) -> DeviceArray:
    """`argmin`, with NaN taken as inf. This waits, to raise ValueError for a slice of only NaN."""
    return _folds.argmin(
        _searchable("nanargmin", a, axis, out, np.inf), axis, out, keepdims=keepdims
    )


def nanmean(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> DeviceArray:
    """The `mean` of the values that aren't NaN."""
    x = as_array("nanmean", a, out, where)
    if x.dtype.kind not in "fc":
        return _folds.mean(x, axis, dtype, out, keepdims, where=where)
    wanted = x.dtype if dtype is None else x.device._capabilities.require(dtype)
    if wanted.kind not in "fc":
        raise TypeError(f"nanmean: dtype must be a float or complex dtype, not {wanted}")
    _operands.warn_if_imaginary_lost(x.dtype, wanted)
    chosen = _chosen("nanmean", x, where, out)
    values, wide = _choices.where(chosen, x, 0), dt.accumulator(wanted)
    total, count = sum_both(values, chosen, axis, wide, keepdims=keepdims)
    if total.size and not x.size:
        warn_of_empty_mean("nanmean")
    return _folds.deliver_array("nanmean", (total / count.real).astype(wanted, copy=False), out)


def nanvar(
    a: Any,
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
    """The `var` of the values that aren't NaN; NaN where there are no more than `ddof` of them."""
    x = as_array("nanvar", a, out, where, mean)
    name, where = ("nanvar", _chosen("nanvar", x, where, out)) if _inexact(x) else ("var", where)
    return spread(name, x, axis, dtype, out, ddof, keepdims, where, mean, correction)


def nanstd(
    a: Any,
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
    """The square root of `nanvar`."""
    x = as_array("nanstd", a, out, where, mean)
    name, where = ("nanstd", _chosen("nanstd", x, where, out)) if _inexact(x) else ("std", where)
    return spread(name, x, axis, dtype, out, ddof, keepdims, where, mean, correction)


def _inexact(x: DeviceArray) -> bool:
    return x.dtype.kind in "fc"


def _replaced(x: DeviceArray, value: float) -> DeviceArray:
    return _choices.where(_functions.isnan(x), value, x) if _inexact(x) else x


def _chosen(name: str, x: DeviceArray, where: Any, out: DeviceArray | None) -> DeviceArray:
    """Which elements of `x` count: those of `where` that aren't NaN."""
    if out is not None and out.dtype.kind not in "fc":
        raise TypeError(f"{name}: out must have a float or complex dtype, not {out.dtype}")
    mask = Call(name, x, None, None, False, where).mask
    return x == x if mask is None else (x == x) & mask


def _searchable(name: str, a: Any, axis: int | None, out: Any, worst: float) -> DeviceArray:
    x = as_array(name, a, out)
    if _inexact(x) and x.size and _functions.isnan(x).all(axis).any():
        raise ValueError(f"{name}: All-NaN slice encountered")
    return _replaced(x, worst)
