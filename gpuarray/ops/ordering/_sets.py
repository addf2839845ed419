"""Distinct values and set operations. They wait for the device, as their sizes depend on values."""

import operator
from math import prod
from typing import Any, NamedTuple

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.kernels._order_operations import BOUNDS_RUN
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _choices
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.indexing import _selecting
from gpuarray.ops.ordering import _order_keys, _rows
from gpuarray.ops.ordering._searching import bisect, isin
from gpuarray.ops.ordering._tallies import tally_of
from gpuarray.ops.reductions._folds import arrays
from gpuarray.ops.scans import _cumulative
from gpuarray.ops.shaping import _axes, _joins
from gpuarray.primitives import DeviceArray

__all__ = [
    "intersect1d",
    "setdiff1d",
    "setxor1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_FEW_COLUMNS = 8  # each takes a sort of its own
_MOST_PAIRED = 2**31  # two ranks below this fit one int64


class UniqueAllResult(NamedTuple):
    values: DeviceArray
    indices: DeviceArray
    inverse_indices: DeviceArray
    counts: DeviceArray


class UniqueCountsResult(NamedTuple):
    values: DeviceArray
    counts: DeviceArray


class UniqueInverseResult(NamedTuple):
    values: DeviceArray
    inverse_indices: DeviceArray


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Return the distinct values, or the distinct slices along `axis`. They are always sorted.

    On request, a tuple adds the first position of each, the position of each element among
    them, and how often each occurs. As in NumPy, slices that hold NaN are all distinct.

    >>> values, counts = gp.unique(gp.asarray([3, 1, 3]), return_counts=True)
    >>> values.tolist(), counts.tolist()
    ([1, 3], [1, 2])
    """
    (x,) = arrays("unique", ar)
    along = None if axis is None else _layout.normalise_axes(operator.index(axis), x.ndim)[0]
    runs: Any
    if along is None or x.ndim == 1:
        runs = None if return_index else tally_of(x)
        runs = runs or _runs_of_values(x, bool(return_index or return_inverse), bool(equal_nan))
        values, shape = runs.values(), x.shape
    else:
        slices = _axes.moveaxis(x, along, 0)
        runs = _runs_of_rows(slices.reshape(len(slices), prod(slices.shape[1:])))
        firsts = runs.indices().reshape(-1, *[1] * (x.ndim - 1))
        values = _axes.moveaxis(_rows.rearranged(slices, firsts, 0), 0, along)
        shape = (len(slices),)
    extras = [
        *([runs.indices()] if return_index else []),
        *([runs.inverse().reshape(shape)] if return_inverse else []),
        *([runs.counts()] if return_counts else []),
    ]
    return (values, *extras) if extras else values


def unique_all(x: Any, /) -> UniqueAllResult:
    """Everything that `unique` can return. Each NaN is distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: Any, /) -> UniqueCountsResult:
    """The sorted distinct values, and how often each occurs. Each NaN is distinct."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Any, /) -> UniqueInverseResult:
    """The sorted distinct values, and each element's position among them. Each NaN is distinct."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: Any, /) -> DeviceArray:
    """The sorted distinct values. Each NaN is distinct."""
    values: DeviceArray = unique(x, equal_nan=False)
    return values


def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Return the sorted values that both arrays hold, and on request their first positions."""
    a, b = _promoted("intersect1d", ar1, ar2)
    if keys := _order_keys.of_arguments("intersect1d", ar1, ar2):
        _, positions, others = intersect1d(keys[0], _order_keys.unmatchable(keys[1]), False, True)
        values = _stored(_rows.rearranged(a, positions, 0))
        return (values, positions, others) if return_indices else values
    if not return_indices:
        values = _distinct(a)
        return values[isin(values, b)]
    values, positions = unique(a, return_index=True)
    shared = _selecting.flatnonzero(isin(values, b))
    values, positions = (_rows.rearranged(v, shared, 0) for v in (values, positions))
    table, order = _rows.sorted_with_order(b)
    others = _rows.rearranged(order, bisect(table, values, False), 0)
    return values, positions, others.astype(dt.INT64)


def union1d(ar1: Any, ar2: Any) -> DeviceArray:
    """Return the sorted values that either array holds."""
    both = _joins.concatenate(_promoted("union1d", ar1, ar2))
    if keys := _order_keys.of_arguments("union1d", ar1, ar2):
        _, firsts = unique(_joins.concatenate(keys, axis=None), return_index=True)
        return _stored(_rows.rearranged(both, firsts, 0))
    return _distinct(both)


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> DeviceArray:
    """Return the values of `ar1` that `ar2` lacks: sorted, or as they are with `assume_unique`."""
    a = as_array("setdiff1d", ar1, ar2)
    if a.dtype.kind == "f" and (keys := _order_keys.of_arguments("setdiff1d", ar1, ar2)):
        # The keys tell apart a list's values that became equal when they were rounded.
        a, own = a.reshape(-1), keys[0].reshape(-1)
        if not assume_unique:
            own, firsts = unique(own, return_index=True)
            a = _rows.rearranged(a, firsts, 0)
        return a[isin(own, _order_keys.unmatchable(keys[1]), invert=True)]
    a = a.reshape(-1) if assume_unique else _distinct(a)
    return a[isin(a, ar2, invert=True)]


def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> DeviceArray:
    """Return the sorted values that just one of the arrays holds."""
    a, b = _promoted("setxor1d", ar1, ar2)
    if _order_keys.of_arguments("setxor1d", ar1, ar2):  # promotion could make values equal
        a, b = ar1, ar2
    parts = setdiff1d(a, b, assume_unique), setdiff1d(b, a, assume_unique)
    return _rows.sorted_values(_joins.concatenate(parts), 0)


class _Runs:
    """The runs of equal items in a sorted sequence. `order` has the items' original positions.

    `bounds` is true before the first item of each run, and after the last item.
    """

    def __init__(self, items: DeviceArray, order: DeviceArray, bounds: DeviceArray) -> None:
        self._items, self._order, self._bounds = items, order, bounds
        places = _selecting.flatnonzero(bounds)
        self._starts, self._ends = places[:-1], places[1:]

    def values(self) -> DeviceArray:
        return _stored(_rows.rearranged(self._items, self._starts, 0))

    def indices(self) -> DeviceArray:
        return _stored(_rows.rearranged(self._order, self._starts, 0).astype(dt.INT64))

    def inverse(self) -> DeviceArray:
        return _rows.restored(_cumulative.cumsum(self._bounds)[:-1] - 1, self._order)

    def counts(self) -> DeviceArray:
        return self._ends - self._starts


def _runs_of_values(x: DeviceArray, ordered: bool, equal_nan: bool) -> _Runs:
    """Without `ordered`, the runs give only values and counts."""
    x = x if x.ndim == 1 else x.reshape(-1)
    items, order = _rows.sorted_with_order(x) if ordered else [_rows.sorted_values(x, 0)] * 2
    if x.size == 0:
        return _Runs(items, order, _filled.ones(1, dt.BOOL, device=x.device))
    if _order_keys.are_needed(x.device._capabilities, x.dtype):
        ends, neighbours = _neighbours(items)
        before, after = _order_keys.comparable(*neighbours)
        differ = _choices.where(_order_keys.holds_nan(before), not equal_nan, before < after)
        return _Runs(items, order, ends | differ)
    device, table = x.device, items.astype(_rows.compared_dtype(x.dtype), copy=False)
    bounds = apply_op(
        device,
        BOUNDS_RUN,
        dt.BOOL,
        primitives.iota((x.size + 1,), (1,)),
        _operands.constant(x.size, dt.INT64),
        _operands.constant(equal_nan, dt.BOOL),
        primitives.table(table),
    )
    return _Runs(items, order, _operands.new_result(device, bounds, ()))


def _runs_of_rows(table: DeviceArray) -> _Runs:
    keys, length = table, len(table)
    # Halve a wide table: the ranks of two neighbouring values make one key in the same order.
    while keys.shape[1] > _FEW_COLUMNS and 0 < keys.size <= _MOST_PAIRED:
        ranks = _runs_of_values(keys, ordered=True, equal_nan=True).inverse().reshape(keys.shape)
        keys = ranks[:, ::2] * _MOST_PAIRED
        keys[:, : ranks.shape[1] // 2] += ranks[:, 1::2]
    if table.size == 0:
        place = _filled.arange(length + 1, device=table.device)
        return _Runs(table, place[:-1], (place == 0) | (place == length))
    order = _rows.lexical_order(list(keys.T[::-1]), 0)
    items = _rows.rearranged(table, order[:, None], 0)
    ends, (before, after) = _neighbours(items)
    differ = before != after
    if keys_of_both := _order_keys.of_arguments("unique", before, after):
        differ = differ | (keys_of_both[0] != keys_of_both[1])
    return _Runs(items, order, ends | differ.any(axis=1))


def _neighbours(items: DeviceArray) -> tuple[DeviceArray, list[DeviceArray]]:
    """For each place between items or at an end: whether it is an end, and the items beside it."""
    length = len(items)
    place = _filled.arange(length + 1, device=items.device)
    along = place[(slice(None), *[None] * (items.ndim - 1))]
    beside = [_rows.rearranged(items, (along - back).clip(0, length - 1), 0) for back in (1, 0)]
    return (place == 0) | (place == length), beside


def _stored(result: DeviceArray) -> DeviceArray:
    """While it was pending, a few values would keep all the sorted ones in memory."""
    primitives.flush(result)
    return result


def _distinct(x: DeviceArray) -> DeviceArray:
    values: DeviceArray = unique(x)
    return values


def _promoted(name: str, ar1: Any, ar2: Any) -> list[DeviceArray]:
    """Both as vectors of one dtype."""
    a, b = arrays(name, ar1, ar2)
    dtype = _rows.common_dtype(a, b.dtype)
    return [x.reshape(-1).astype(dtype, copy=False) for x in (a, b)]
