"""Histograms. Each element's bin is an expression, which fuses into the kernel that counts.

They wait for the device only to learn a range, or edges that are on it.
"""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray._warnings import warn
from gpuarray.kernels._operations import COSTLY, Op
from gpuarray.kernels._order_operations import BIN, NESTED_BIN
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import apply_op
from gpuarray.ops.creation import _filled, _grids
from gpuarray.ops.indexing._combining import totals
from gpuarray.ops.ordering import _edges, _order_keys, _rows
from gpuarray.primitives import DeviceArray

__all__ = ["histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


_BIN_OF_KEY = Op("bin", {"f": "bin_of_key($a, $b, $c, $d)"}, COSTLY)


class _Edges(NamedTuple):
    exact: NDArray[Any]
    array: DeviceArray  # which is rounded, if the device lacks their dtype

    @staticmethod
    def beside(x: DeviceArray, exact: NDArray[Any]) -> "_Edges":
        return _Edges(exact, _rows.uploaded(x.device, exact))

    @property
    def bins(self) -> int:
        return len(self.exact) - 1


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[DeviceArray, DeviceArray]:
    """Return the number or the weight of the elements in each bin, and the bins' edges.

    `bins` is a number of equal bins, the name of an estimator for it, or the edges. Unless the
    edges or a `range` are given, this waits for the extremes of `a`.

    >>> counts, edges = gp.histogram(gp.asarray([0, 1, 1, 4]), 2)
    >>> counts.tolist(), edges.tolist()
    ([3, 1], [0.0, 2.0, 4.0])
    """
    x, given, edges = _arguments("histogram", a, bins, range, weights)
    if given is None:
        counts = _totals([x], [edges], None)
    else:
        exact = {"f": dt.FLOAT64, "c": dt.COMPLEX128}.get(given.dtype.kind, dt.INT64)
        counts = _totals([x], [edges], _fitted(given, exact)).astype(given.dtype, copy=False)
    if density:
        counts = counts / _widths(edges) / counts.sum()
    return counts, edges.array


def histogram_bin_edges(
    a: Any, bins: Any = 10, range: Any = None, weights: Any = None
) -> DeviceArray:
    """Return the edges that `histogram` would use."""
    return _arguments("histogram_bin_edges", a, bins, range, weights)[2].array


def histogram2d(
    x: Any,
    y: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
) -> tuple[DeviceArray, DeviceArray, DeviceArray]:
    """Return the histogram of the points (x, y), and the edges along x and along y.

    `bins` is a number or a vector of edges for both axes, or a pair of those.
    """
    if not _is_sequence(bins) or len(bins) not in (1, 2):
        bins = [bins, bins]
    counts, edges = _of_points("histogram2d", [x, y], bins, range, density, weights)
    return counts, edges[0], edges[1]


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[DeviceArray, list[DeviceArray]]:
    """Return the histogram of some points as floats, and a list of the edges along each axis.

    `sample` is an array with a row for each point, or a sequence with a vector for each axis.

    >>> gp.histogramdd(gp.asarray([[0, 0], [1, 0], [1, 1]]), 2)[0].tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    if isinstance(sample, list | tuple) and sample and _is_sequence(sample[0]):
        columns = list(sample)
    else:
        device = _operands.common_device("histogramdd", (sample, weights))
        table = _uploading.array_operand("histogramdd", device, sample)
        columns = list(table.T) if table.ndim > 1 else [table.reshape(-1)]
    return _of_points("histogramdd", columns, bins, range, density, weights)


def _arguments(
    name: str, a: Any, bins: Any, limits: Any, weights: Any
) -> tuple[DeviceArray, DeviceArray | None, _Edges]:
    """The values, their weights and the edges."""
    (x,), given = _samples(name, [a], bins, weights)
    if x.dtype is dt.BOOL:
        warn(f"{name}: converting booleans to uint8")
        x = x.astype(dt.UINT8)
    if given is not None and isinstance(bins, str):
        raise TypeError(f"{name}: the number of bins can't be estimated for weighted data")
    return x, given, _Edges.beside(x, _edges.histogram_edges(name, x, bins, limits))


def _samples(
    name: str, columns: Sequence[Any], bins: Any, weights: Any
) -> tuple[list[DeviceArray], DeviceArray | None]:
    device = _operands.common_device(name, (*columns, bins, weights))
    values = [_uploading.array_operand(name, device, column) for column in columns]
    if any(x.dtype.kind == "c" for x in values):
        raise TypeError(f"{name}: complex numbers have no bins; pass their real parts or sizes")
    given = None if weights is None else _uploading.array_operand(name, device, weights)
    shapes = [x.shape for x in (*values, given) if x is not None]
    if len(set(shapes)) > 1:
        raise ValueError(f"{name}: the values and any weights must have one shape, not {shapes}")
    return values, given


def _of_points(
    name: str, columns: Sequence[Any], bins: Any, limits: Any, density: Any, weights: Any
) -> tuple[DeviceArray, list[DeviceArray]]:
    values, given = _samples(name, columns, bins, weights)
    if not values or values[0].ndim != 1:
        raise ValueError(f"{name}: expected a vector of coordinates for each axis")
    if given is not None and given.dtype.kind == "c":
        raise TypeError(f"{name}: weights must be real, not {given.dtype}")
    bins = bins if _is_sequence(bins) else [bins] * len(values)
    limits = [None] * len(values) if limits is None else limits
    if not len(values) == len(bins) == len(limits):
        raise ValueError(f"{name}: bins and range need an entry for each of {len(values)} axes")
    dtype = _operands.promoted(values)
    if values[0].device._capabilities.fit(dtype) is dtype:
        values = [x.astype(dtype, copy=False) for x in values]
    edges = [
        _Edges.beside(x, _edges.axis_edges(name, x, own, ends, dtype))
        for x, own, ends in zip(values, bins, limits, strict=True)
    ]
    counts = _totals(values, edges, None if given is None else _fitted(given, dt.FLOAT64))
    counts = _fitted(counts, dt.FLOAT64)
    if density:
        total = counts.sum()
        for widths in _grids.meshgrid(*map(_widths, edges), sparse=True, indexing="ij"):
            counts = counts / widths
        counts = counts / total
    return counts, [own.array for own in edges]


def _totals(
    values: Sequence[DeviceArray], edges: Sequence[_Edges], weights: DeviceArray | None
) -> DeviceArray:
    device, shape = values[0].device, tuple(own.bins for own in edges)
    dtype = dt.INT64 if weights is None else weights.dtype
    device._capabilities.check_size(prod(shape) * dtype.itemsize)
    if 0 in shape or not values[0].size:
        return _filled.zeros(shape, dtype, device=device)
    bins = _bins(values[0], edges[0])
    for x, own in zip(values[1:], edges[1:], strict=True):
        count = _operands.constant(own.bins, dt.INT64)
        bins = apply_op(device, NESTED_BIN, dt.INT64, bins, count, _bins(x, own))
    terms = None if weights is None else weights
    flat = totals(device, bins, terms, prod(shape))
    return flat if len(shape) == 1 else flat.reshape(shape)


def _bins(x: DeviceArray, edges: _Edges) -> DeviceArray:
    """"""
    device, count = x.device, _operands.constant(edges.bins, dt.INT64)
    if _order_keys.are_needed(device._capabilities, x.dtype, dt.canonical(edges.exact.dtype)):
        with np.errstate(all="ignore"):
            low, high = edges.exact[[0, -1]].astype(float)
            guess = (x.astype(dt.FLOAT32) - float(low)) * float(edges.bins / (high - low))
        bounds, keys = (_order_keys.of_real(device, values) for values in (edges.exact, x))
        table, values = primitives.table(bounds), (keys, guess)
        return apply_op(device, _BIN_OF_KEY, dt.INT64, table, count, *values)
    dtype = _rows.compared_dtype(_rows.common_dtype(x, edges.array.dtype))
    table = primitives.table(edges.array.astype(dtype, copy=False))
    value = primitives.cast(device, x, dtype)
    return apply_op(device, BIN, dt.INT64, table, count, value)


def _widths(both: _Edges) -> DeviceArray:
    edges, device = both.array, both.array.device
    if not device._capabilities.float64:  # rounded edges could even be equal
        return _rows.uploaded(device, np.diff(both.exact.astype(float)))
    # The difference of two integers may not fit their type.
    ends = edges if edges.dtype.kind == "f" else _fitted(edges, dt.FLOAT64)
    return _fitted(ends[1:] - ends[:-1], dt.FLOAT64)


def _fitted(x: DeviceArray, dtype: DType) -> DeviceArray:
    return x.astype(x.device._capabilities.fit(dtype), copy=False)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
