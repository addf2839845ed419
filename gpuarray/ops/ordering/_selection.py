"""Order statistics: by selection where rows are long and few are wanted, or else by sorting."""

from functools import partial
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.kernels._select import can_select, plan_select
from gpuarray.kernels._sort import Rows
from gpuarray.ops.creation._conversion import laid_out
from gpuarray.ops.creation._filled import zeros
from gpuarray.ops.ordering import _rows
from gpuarray.ops.ordering._searching import precedes
from gpuarray.ops.ordering._sorting import as_positions, laid_out_like, rows_argument
from gpuarray.ops.reductions._folds import arrays
from gpuarray.ops.shaping._axes import moveaxis
from gpuarray.primitives import DeviceArray

__all__ = ["argpartition", "partition"]

_FEWEST_PARTITIONED = 2**19  # with fewer elements a sort is quicker, as it has fewer launches


def partition(
    a: Any,
    kth: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool | None = None,
) -> DeviceArray:
    """Return a copy with position `kth` as a sort would fill it, and nothing greater before it.

    `kth` may list several positions. The order between them is unspecified, and isn't NumPy's.
    With `descending`, nothing less comes before it. NaN comes last either way.

    >>> gp.partition(gp.asarray([9, 1, 7, 3]), 1)[1].item()
    3
    """
    x, along = rows_argument("partition", a, axis, order)
    ranks = _ranks("partition", x, along, kth, kind)
    zones = None if descending else _zones(x, along, ranks)
    if zones is None:
        return laid_out_like(_rows.sorted_values(x, along, bool(descending)), x)
    return laid_out_like(_rows.rearranged(x, _rows.sorting_order(zones, along), along), x)


def argpartition(
    a: Any,
    kth: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool | None = None,
) -> DeviceArray:
    """Return the positions that put `a` in the order of `partition`."""
    x, along = rows_argument("argpartition", a, axis, order, least_ndim=1)
    ranks = _ranks("argpartition", x, along, kth, kind)
    zones = None if descending else _zones(x, along, ranks)
    keys = x if zones is None else zones
    return as_positions(_rows.sorting_order(keys, along, bool(descending)), along)


def order_statistics(x: DeviceArray, ranks: DeviceArray) -> DeviceArray:
    """`take_along_axis(sort(x), ranks, -1)`, for valid int64 ranks that broadcast over the rows."""
    length, targets, last = x.shape[-1], ranks.shape[-1], x.ndim - 1
    if x.size == 0 or not can_select(x.dtype, length, targets):
        return _rows.rearranged(_rows.sorted_values(x, last), ranks, last)
    device, shape = x.device, (*x.shape[:-1], targets)
    plan = partial(plan_select, Rows(x.dtype, x.size // length, length), targets)
    wanted = primitives.scratch(device, dt.INT64, shape)
    primitives.assign((wanted,), (ranks,))
    rows = laid_out(x, _layout.dense_strides(x.shape))
    buffers = primitives.fitting(
        device, lambda facts: _rows.run_passes(plan(facts), rows, ranks=wanted)
    )
    return buffers["values"]._viewed(x.dtype, shape, wanted._steps, 0)


def _ranks(name: str, x: DeviceArray, axis: int, kth: Any, kind: str | None) -> list[int]:
    if kind not in (None, "introselect"):
        raise ValueError(f"{name}: kind must be 'introselect', not {kind!r}")
    length, given = x.shape[axis], np.asarray(kth)
    if given.dtype.kind == "b" or given.ndim > 1:
        raise ValueError(f"{name}: kth must be an integer or a list of them, not {kth!r}")
    if given.dtype.kind not in "iu":
        raise TypeError(f"{name}: kth must be integer, not {given.dtype}")
    positions = given.reshape(-1).tolist() if x.size else []
    if not all(-length <= k < length for k in positions):
        raise ValueError(f"{name}: kth {kth} is out of bounds for an axis of size {length}")
    return sorted({k % length for k in positions})


def _zones(x: DeviceArray, axis: int, ranks: list[int]) -> DeviceArray | None:
    """Each element's zone: below the first pivot, equal to it, between it and the next, and so on.

    Sorting by these bytes partitions `x` in one pass. The result is None if a full sort is better.
    """
    worthwhile = x.itemsize > 2 and x.size >= _FEWEST_PARTITIONED
    if not worthwhile or not can_select(x.dtype, x.shape[axis], len(ranks)):
        return None
    rows, wanted = arrays("partition", x if axis == x.ndim - 1 else moveaxis(x, axis, -1), ranks)
    pivots = order_statistics(rows, wanted)
    zones = zeros((), dt.UINT8, device=x.device)
    for target in range(len(ranks)):
        pivot = pivots[..., target : target + 1]
        zones = zones + precedes(pivot, rows) + ~precedes(rows, pivot)
    return moveaxis(zones, -1, axis)
