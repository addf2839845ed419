"""Medians and quantiles. They wait for the device only to check `weights`, or a `q` on it."""

from collections.abc import Callable
from functools import cache
from math import prod
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape
from gpuarray._warnings import warn, warn_of_empty_mean
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._doubles import Doubles
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._results import fit_for_targets
from gpuarray.ops.elementwise._ufunc import UFUNCS
from gpuarray.ops.ordering import _rows, _weights
from gpuarray.ops.ordering._selection import order_statistics
from gpuarray.ops.reductions import _nan_functions
from gpuarray.ops.reductions._folds import Axes, arrays, deliver_array, kept_axes
from gpuarray.ops.shaping import _axes, _joins, _views
from gpuarray.primitives import DeviceArray

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

_ON_DEVICE = SimpleNamespace(**UFUNCS, where=_choices.where)


class _Method(NamedTuple):
    """Where quantile q lies among n sorted values.

    `xp` is NumPy, or has the device's functions if n differs from sample to sample.
    """

    position: Callable[[Any, Any, Any], Any]
    between: Literal["never", "linear", "average"] = "linear"


def _plotting(alpha: float, beta: float) -> _Method:
    """The continuous methods of Hyndman and Fan (1996)."""
    return _Method(lambda xp, n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1)


_METHODS = {
    "inverted_cdf": _Method(lambda xp, n, q: xp.ceil(n * q) - 1, "never"),
    "averaged_inverted_cdf": _Method(lambda xp, n, q: n * q - 1, "average"),
    "closest_observation": _Method(lambda xp, n, q: xp.rint(n * q) - 1, "never"),
    "interpolated_inverted_cdf": _plotting(0, 1),
    "hazen": _plotting(1 / 2, 1 / 2),
    "weibull": _plotting(0, 0),
    "linear": _Method(lambda xp, n, q: (n - 1) * q),
    "median_unbiased": _plotting(1 / 3, 1 / 3),
    "normal_unbiased": _plotting(3 / 8, 3 / 8),
    "lower": _Method(lambda xp, n, q: xp.floor((n - 1) * q), "never"),
    "higher": _Method(lambda xp, n, q: xp.ceil((n - 1) * q), "never"),
    "midpoint": _Method(lambda xp, n, q: (xp.floor((n - 1) * q) + xp.ceil((n - 1) * q)) / 2),
    "nearest": _Method(lambda xp, n, q: xp.rint((n - 1) * q), "never"),
}


def median(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> DeviceArray:
    """The middle value over `axis`, or the mean of the two; NaN if there is one or no elements.

    >>> gp.median(gp.asarray([[7, 1, 4], [2, 2, 9]]), axis=1).tolist()
    [4.0, 2.0]
    """
    return _Samples("median", a, axis, out, keepdims).median()


def nanmedian(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> DeviceArray:
    """The median of the values that aren't NaN."""
    return _Samples("nanmedian", a, axis, out, keepdims).median()


def quantile(
    a: Any,
    q: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> DeviceArray:
    """The values below which the fractions `q` of `a` lie, by any of NumPy's methods.

    The axes of `q` come first in the result. `a` is never overwritten.

    >>> gp.quantile(gp.arange(5), [0.5, 0.625]).tolist()
    [2.0, 2.5]
    """
    return _Samples("quantile", a, axis, out, keepdims).quantile(q, 1, method, weights)


def percentile(
    a: Any,
    q: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> DeviceArray:
    """Like `quantile`, with `q` from 0 to 100."""
    return _Samples("percentile", a, axis, out, keepdims).quantile(q, 100, method, weights)


def nanquantile(
    a: Any,
    q: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> DeviceArray:
    """The quantiles of the values that aren't NaN."""
    return _Samples("nanquantile", a, axis, out, keepdims).quantile(q, 1, method, weights)


def nanpercentile(
    a: Any,
    q: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> DeviceArray:
    """The percentiles of the values that aren't NaN."""
    return _Samples("nanpercentile", a, axis, out, keepdims).quantile(q, 100, method, weights)


class _Samples:
    """An array with the reduced axes joined into its last, so that each row is one sample."""

    def __init__(
        self, name: str, a: Any, axis: Axes, out: DeviceArray | None, keepdims: bool
    ) -> None:
        self.name, self.axis, self.out, self.keepdims = name, axis, out, keepdims
        self.device = _operands.common_device(name, (a, out))
        self.x = x = _uploading.array_operand(name, self.device, a)
        self.axes = _layout.normalise_axes(axis, x.ndim)
        self.kept = [d for d in range(x.ndim) if d not in self.axes]
        self.length = prod(x.shape[d] for d in self.axes)
        self.rows = self._as_rows(x)
        sizes = tuple(1 if d in self.axes else n for d, n in enumerate(x.shape))
        self.shape = sizes if keepdims else self.rows.shape[:-1]
        self.skips_nan = name.startswith("nan") and x.dtype.kind in "fc"
        self.spreads_nan = not self.skips_nan and x.dtype.kind in "fc"

    def _fit(self, dtype: DType) -> DType:
        return fit_for_targets(self.name, self.device, dtype, [self.out])

    def median(self) -> DeviceArray:
        dtype = self.x.dtype if self.x.dtype.kind in "fc" else self._fit(dt.FLOAT64)
        if self.name.startswith("nan") and not self.x.size:
            return self._of_nothing()
        if self.length == 0:
            warn_of_empty_mean(self.name)
            undefined = _filled.full(self.shape, np.nan, dtype, device=self.x.device)
            return deliver_array(self.name, undefined, self.out)
        count = self._count()
        found = self._ranked([(count - 1) >> 1, count >> 1], count)
        result = found[..., :1].astype(dt.accumulator(dtype), copy=False)
        if self.skips_nan or count % 2 == 0:
            mean = self._unflushed((result + found[..., 1:2]) / 2, result)
            result = _choices.where(count & 1, result, mean) if self.skips_nan else mean
        order = [*map(self.kept.index, kept_axes(self.x, self.axes)), len(self.kept)]
        return self._deliver(result.astype(dtype, copy=False), found, (), order)

    def quantile(self, q: Any, whole: int, method: str, weights: Any) -> DeviceArray:
        if method not in _METHODS:
            raise ValueError(f"{self.name}: method {method!r} is not one of {', '.join(_METHODS)}")
        if self.x.dtype.kind == "c":
            raise TypeError(f"{self.name}: a must be an array of real numbers")
        given = _operands.host_argument(self.name, self.device, q)
        fractions = given.reshape(-1) / whole if whole != 1 else given.reshape(-1)
        if fractions.dtype.kind == "c" or not all(0 <= f <= 1 for f in fractions.tolist()):
            raise ValueError(f"{self.name}: q must be in the range [0, {whole}]")
        if weights is not None and method != "inverted_cdf":
            raise ValueError(f"{self.name}: only method 'inverted_cdf' takes weights, not {method}")
        weak = type(q) in (int, float)
        dtype = self._fit(_result_dtype(self.x.dtype, fractions.dtype, weak, method))
        if self.name.startswith("nan") and not self.x.size:
            return self._of_nothing()
        if self.length == 0:
            raise IndexError(f"{self.name}: there are no elements along the axis")
        if fractions.dtype.kind != "f":  # q is 0 or 1: the least or the greatest value
            fractions = fractions.astype(float)
            method = method if weights is not None else "lower"
        if weights is None:
            result, found = self._quantiles(fractions, _METHODS[method], dtype)
        else:
            result, found = self._weighted_quantiles(fractions, weights)
        # The axis of q is the outermost in NumPy's quantile, and the innermost in its nanquantile.
        *samples, last = range(result.ndim)
        order = [*samples, last] if self.name.startswith("nan") else [last, *samples]
        return self._deliver(result.astype(dtype, copy=False), found, given.shape, order)

    def _quantiles(
        self, q: NDArray[Any], method: _Method, dtype: DType
    ) -> tuple[DeviceArray, DeviceArray]:
        count, n = self._count(), len(q)
        xp: Any = _ON_DEVICE if self.skips_nan else np
        if self.skips_nan and self.device._capabilities.fit(dt.canonical(q.dtype)) != q.dtype:
            xp = Doubles
            position = method.position(xp, *(Doubles.of(self.device, v) for v in (count, q)))
        elif self.skips_nan:
            fractions = self._on_device(q)
            position = method.position(xp, count.astype(fractions.dtype), fractions)
        else:
            position = method.position(xp, count, q)
        below = xp.floor(position)
        rank = below.astype(np.int64)
        if method.between == "never":
            found = self._ranked([rank], count)
            return found[..., :n], found
        share = position - below
        if method.between == "average":
            share = xp.where(share == 0, 0.5, 1.0)
        # Measured from the nearer neighbour, so that both ends are exact.
        upper = share >= 0.5
        share = xp.where(upper, 1 - share, share).astype(dtype)
        share = share[0] if xp is np and n == 1 else self._on_device(share)
        found = self._ranked([rank + upper, rank + ~upper], count)
        near, far = found[..., :n], found[..., n : 2 * n]
        if found.dtype.kind != "f":  # the difference of two integers may not fit their type
            near, far = near.astype(dtype), far.astype(dtype)
        return self._unflushed(near + (far - near) * share, near), found

    def _unflushed(self, result: DeviceArray, near: DeviceArray) -> DeviceArray:
        """`result`, with `near` put back where the device has flushed that subnormal to zero."""
        if self.device._capabilities.subnormals:
            return result
        kept: DeviceArray = _choices.where(result == near, near, result)
        return kept

    def _weighted_quantiles(self, q: NDArray[Any], weights: Any) -> tuple[DeviceArray, DeviceArray]:
        x, given = arrays(self.name, self.x, weights)
        if given.shape == x.shape:
            given = self._as_rows(given)
        elif self.axis is None:
            raise TypeError(f"{self.name}: weights differ in shape from a, so axis must be given")
        elif given.shape == tuple(x.shape[d] for d in self.axes):
            given = _views.broadcast_to(given.reshape(-1), self.rows.shape)
        else:
            raise ValueError(
                f"{self.name}: weights of shape {given.shape} match neither the array's "
                f"{x.shape} nor that of its axes {self.axes}"
            )
        last = self.rows.ndim - 1
        order = _rows.sorting_order(self.rows, last)
        values = _rows.rearranged(self.rows, order, last)
        absent = _functions.isnan(values) & self.skips_nan
        ordered = _choices.where(absent, 0, _rows.rearranged(given, order, last))
        shares, total = _weights.shares(ordered)
        if (given < 0).any() | ~(_functions.isfinite(total) | absent[..., :1]).all():
            raise ValueError(f"{self.name}: weights must be finite, non-negative and not all zero")
        if self.skips_nan and absent[..., :1].any():
            warn(f"All-NaN slice encountered: {self.name} gives NaN for it")
        if self.device._capabilities.float64:
            ranks = _weights.first_reaching(self._on_device(q), shares, ordered)
        else:
            ranks = _weights.first_reaching_in_integers(q, ordered)
        return _rows.rearranged(values, ranks, last), values

    def _ranked(self, ranks: list[Any], count: Any) -> DeviceArray:
        """Each sample's values at `ranks`, and then its last value if NaN spreads."""
        if self.skips_nan:
            valid = _functions.minimum(_joins.concatenate(ranks, axis=-1), count - 1)
            return order_statistics(self.rows, _functions.maximum(valid, 0))
        joined = np.concatenate([*ranks, count] if self.spreads_nan else ranks, axis=None)
        valid = self._on_device(np.maximum(np.minimum(joined, count - 1), 0))
        return order_statistics(self.rows, valid)

    def _as_rows(self, x: DeviceArray) -> DeviceArray:
        shape, axes = (*(x.shape[d] for d in self.kept), self.length), [*self.kept, *self.axes]
        return x if x.shape == shape and axes == sorted(axes) else x.transpose(axes).reshape(shape)

    def _count(self) -> Any:
        """The number of values in each sample: an array if NaN is left out, or else an int."""
        if not self.skips_nan:
            return self.length
        return self.length - _functions.isnan(self.rows).sum(axis=-1, keepdims=True)

    def _on_device(self, values: Any) -> DeviceArray:
        return values if isinstance(values, DeviceArray) else _rows.uploaded(self.device, values)

    def _of_nothing(self) -> DeviceArray:
        """NumPy's functions that skip NaN give the mean of an empty array, whatever `q` is."""
        return _nan_functions.nanmean(self.x, self.axes, None, self.out, self.keepdims)

    def _deliver(
        self, result: DeviceArray, found: DeviceArray, leading: Shape, order: list[int]
    ) -> DeviceArray:
        """`result` and `found` have a row for each sample. A row of `found` ends with the value
        that sorts last, which shows whether the sample has a NaN.

        The axes of `result` will lie in memory in `order`.
        """
        if self.spreads_nan:
            last = found[..., -1:]
            result = _choices.where(last != last, last, result)
        strides = _layout.dense_strides(result.shape, order)
        # Copy, since a view would keep all of `found` in memory.
        result = primitives.convert(result, result.dtype, strides)
        shape = (*leading, *self.shape)
        if result.ndim > 1 or result.shape != shape:
            result = _axes.moveaxis(result, -1, 0).reshape(shape)
        return deliver_array(self.name, result, self.out)


@cache
def _result_dtype(dtype: DType, q_dtype: DType, weak: bool, method: Any) -> DType:
    """NumPy's rule, by asking it. A Python number is `weak`."""
    q = np.zeros(1, q_dtype)
    return dt.canonical(
        np.quantile(np.zeros(1, dtype), q.item() if weak else q, method=method).dtype
    )
