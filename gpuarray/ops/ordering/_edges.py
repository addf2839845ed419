"""The edges of a histogram's bins. NumPy spaces them on the host, so they have its very bits."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray._dtypes import INT64, UINT64, DType
from gpuarray._warnings import warn
from gpuarray.ops import _operands
from gpuarray.ops._doubles import Admitted, unrounded
from gpuarray.ops.creation._filled import host_number
from gpuarray.ops.ordering import _order_keys
from gpuarray.ops.ordering._quantiles import percentile
from gpuarray.ops.ordering._rows import sorted_values
from gpuarray.ops.ordering._searching import searchsorted
from gpuarray.primitives import DeviceArray

_MOST_REMEMBERED = 1024  # bins whose edges are kept for the next call


def histogram_edges(name: str, x: DeviceArray, bins: Any, limits: Any) -> NDArray[Any]:
    """`bins` is their number, the name of a rule for it, or the edges themselves."""
    if isinstance(bins, str):
        if bins not in _WIDTHS:
            raise ValueError(f"{name}: {bins!r} is not one of the estimators {', '.join(_WIDTHS)}")
    elif not isinstance(bins, int) and np.ndim(bins):
        return _given_edges(name, x, bins)
    ends = _ends(name, x, limits)
    count = _estimated_count(x, bins, ends, limits) if isinstance(bins, str) else _count(name, bins)
    return _even_edges(x, count, ends)


def axis_edges(name: str, x: DeviceArray, bins: Any, limits: Any, common: DType) -> NDArray[Any]:
    """For one axis of several, whose edges take their dtype from the range alone.

    `common` is NumPy's dtype for all the axes, and so for the extremes of this one.
    """
    if np.ndim(bins):
        return _given_edges(name, x, bins)
    count = _count(name, bins)
    x.device._capabilities.check_size(count * INT64.itemsize)
    ends = _ends(name, x, limits, common)
    if x.dtype.kind == "f" and not x.device._capabilities.float64:
        # Python's floats take the device's precision, as did a value that lies on an end.
        ends = tuple(float(np.float32(end)) if type(end) is float else end for end in ends)
    edges: NDArray[Any] = np.linspace(ends[0], ends[1], count + 1)
    return edges


def _given_edges(name: str, x: DeviceArray, bins: Any) -> NDArray[Any]:
    edges = _operands.host_array(name, unrounded(name, x.device, (x, bins))[1])
    if edges.dtype.kind == "c":
        raise TypeError(f"{name}: the edges of bins must be real, not {edges.dtype}")
    if edges.ndim != 1 or not edges.size or (edges[:-1] > edges[1:]).any():
        raise ValueError(f"{name}: bins must be a vector that increases monotonically")
    return edges


def _count(name: str, bins: Any) -> int:
    count = operator.index(bins)
    if count < 1:
        raise ValueError(f"{name}: the number of bins must be positive, not {count}")
    return count


def _ends(name: str, x: DeviceArray, limits: Any, dtype: DType | None = None) -> tuple[Any, ...]:
    """The outer edges. Without `limits`, this waits for the extremes of `x`."""
    if limits is not None:
        low, high = (host_number(name, end) for end in unrounded(name, x.device, (x, *limits))[1:])
    elif x.size:
        low, high = (end if dtype is None else dtype.type(end) for end in _extremes(x))
    else:
        low, high = 0, 1
    if not (math.isfinite(low) and math.isfinite(high)):
        origin = "autodetected" if limits is None else "supplied"
        raise ValueError(f"{name}: the {origin} range of [{low}, {high}] is not finite")
    if low > high:
        raise ValueError(f"{name}: the range [{low}, {high}] must have its lower end first")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _extremes(x: DeviceArray) -> list[Any]:
    found = [extreme.get()[()] for extreme in (x.min(), x.max())]
    flushes = _order_keys.are_needed(x.device._capabilities, x.dtype)
    if flushes and min(map(abs, found)) < np.finfo(x.dtype).tiny:  # a subnormal may lie beyond it
        keys = _order_keys.of_real(x.device, x)
        found = [x.flat[int(place)].get()[()] for place in (keys.argmin(), keys.argmax())]
    return found


def _even_edges(x: DeviceArray, count: int, ends: tuple[Any, ...]) -> NDArray[Any]:
    if count <= _MOST_REMEMBERED:
        return _remembered_spacing(x.dtype, count, *ends)
    # Refuse too many bins before the host fills its own memory with their edges.
    x.device._capabilities.check_size(count * INT64.itemsize)
    return _spacing(x.dtype, count, *ends)


def _spacing(given: DType, count: int, low: Any, high: Any) -> NDArray[Any]:
    dtype = np.result_type(low, high, given, 0.0)
    edges: NDArray[Any] = np.linspace(low, high, count + 1, dtype=dtype)
    if (edges[:-1] >= edges[1:]).any():
        raise ValueError(f"too many bins: {dtype} can't cut {low} to {high} into {count}")
    return edges


_remembered_spacing = lru_cache(64, typed=True)(_spacing)


def _estimated_count(x: DeviceArray, rule: str, ends: tuple[Any, ...], limits: Any) -> int:
    if limits is not None:
        x = x[(x >= ends[0]) & (x <= ends[1])]
    span = _span(*_extremes(x)) if x.size else 0
    width = _WIDTHS[rule](x, span, ends) if span else 0
    if not width:
        return 1
    return int(np.ceil(_span(*ends) / (max(width, 1) if x.dtype.kind != "f" else width)))


def _span(low: Any, high: Any) -> Any:
    whole = np.result_type(low, high).kind in "iu"
    return np.float64(int(high) - int(low)) if whole else np.subtract(high, low)


def _sqrt(x: DeviceArray, span: Any, ends: Any) -> Any:
    return span / np.sqrt(x.size)


def _sturges(x: DeviceArray, span: Any, ends: Any) -> Any:
    return span / (np.log2(x.size) + 1)


def _freedman_diaconis(x: DeviceArray, span: Any, ends: Any) -> Any:
    if x.dtype.kind == "f" or x.device._capabilities.float64:
        lower, upper = percentile(x, [25, 75]).get()
    else:  # the host interpolates between the quartiles' neighbours, in double precision
        around = (percentile(x, [25, 75], method=side).get() for side in ("lower", "higher"))
        pairs, shares = np.array([*around], float).T, (x.size - 1) * np.array([0.25, 0.75]) % 1
        lower, upper = map(np.quantile, pairs, shares)
    return 2 * (upper - lower) * x.size ** (-1 / 3)


def _from_zero(x: DeviceArray) -> DeviceArray:
    """Values with the same spread. float32 would round away that of large integers."""
    if x.dtype.kind == "f" or x.device._capabilities.float64:
        return x
    return x.astype(UINT64) - x.min().astype(UINT64)


def _auto(*given: Any) -> Any:
    return min(max(_freedman_diaconis(*given), _sqrt(*given) / 2), _sturges(*given))


def _deviation(x: DeviceArray) -> Any:
    return _from_zero(x).std().get()


def _doane(x: DeviceArray, span: Any, ends: Any) -> Any:
    x = _from_zero(x)
    n, deviation = x.size, x.std()
    if n < 3 or not deviation > 0:
        return 0
    skewness = (((x - x.mean()) / deviation) ** 3).mean().get()
    error = np.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return span / (1 + np.log2(n) + np.log2(1 + abs(skewness) / error))


def _stone(x: DeviceArray, span: Any, ends: Any) -> Any:
    """The width with the least cross-validated error. After one sort, each trial is a search."""
    n, table = x.size, sorted_values(x.reshape(-1), 0)
    most = max(100, math.isqrt(n))

    def error(count: int) -> Any:
        inner = _even_edges(x, count, ends)[1:-1].view(Admitted)
        shares = np.diff(searchsorted(table, inner).get(), prepend=0, append=n) / n
        return (2 - (n + 1) * shares.dot(shares)) / (span / count)

    best = min(range(1, most + 1), key=error)
    if best == most:
        warn("The number of bins estimated may be suboptimal.")
    return span / best


# The width of a bin, from the values within the ends, the span of those values, and the ends.
_WIDTHS: dict[str, Callable[[DeviceArray, Any, Any], Any]] = {
    "auto": _auto,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x, span, ends: span / (2 * x.size ** (1 / 3)),
    "scott": lambda x, span, ends: (24 * np.pi**0.5 / x.size) ** (1 / 3) * _deviation(x),
    "sqrt": _sqrt,
    "stone": _stone,
    "sturges": _sturges,
}
