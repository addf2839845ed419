"""Searches of sorted tables. Each is an element-wise operation, so it fuses."""

from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType, NotForDevice
from gpuarray.kernels._order_operations import BISECT, PRECEDES
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import apply_op
from gpuarray.ops._doubles import Doubles
from gpuarray.ops.creation._filled import zeros_like
from gpuarray.ops.elementwise._functions import minimum
from gpuarray.ops.ordering import _order_keys, _rows
from gpuarray.ops.reductions._folds import arrays
from gpuarray.primitives import DeviceArray

__all__ = ["digitize", "isin", "searchsorted"]


def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> DeviceArray:
    """Return where each of `v` would go in the sorted vector `a`: before or after its equals.

    This waits for the device only to check a `sorter`, the positions that sort `a`.

    >>> gp.searchsorted(gp.asarray([1, 2, 2, 5]), [2, 9], side="right").tolist()
    [3, 4]
    """
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    device = _operands.common_device("searchsorted", (a, v, sorter))
    if keys := _order_keys.of_arguments("searchsorted", a, v, device=device):
        a, v = keys
    table = _uploading.array_operand("searchsorted", device, a)
    if table.ndim != 1:
        raise ValueError(f"searchsorted: a must have one axis, not shape {table.shape}")
    if sorter is not None:
        table = _in_order(table, _uploading.array_operand("searchsorted", device, sorter))
    return bisect(table, _uploading.operand("searchsorted", device, v), side == "right")


def digitize(x: Any, bins: Any, right: bool = False) -> DeviceArray:
    """Return the bin of each of `x`, between rising or falling `bins`.

    This waits to learn the direction of `bins` if they are on the device.

    >>> gp.digitize(gp.asarray([0.5, 1.0, 7.0]), [0, 1, 2]).tolist()
    [1, 2, 3]
    """
    keys = _order_keys.of_arguments("digitize", x, bins)
    x, table = arrays("digitize", x, bins)
    if "c" in (x.dtype.kind, table.dtype.kind):
        raise TypeError("digitize: x and bins may not be complex")
    if table.ndim != 1:
        raise ValueError(f"digitize: bins must have one axis, not shape {table.shape}")
    on_device = isinstance(bins, DeviceArray)
    edges: Any = bins if on_device else _operands.host_array("digitize", bins)
    if keys:
        x, table = keys
        edges = Doubles.of(x.device, edges) if on_device else edges
    earlier, later = edges[:-1], edges[1:]
    # NaN sorts last, but NumPy takes the bins to fall if it comes before their first rise.
    if ((earlier <= later) | (later != later) & (earlier < later).any()).all():
        return bisect(table, x, not right)
    if ((earlier >= later) | (earlier != earlier)).all():
        return len(table) - bisect(table[::-1], x, not right)
    if (edges != edges).any():
        raise NotForDevice("digitize: a NaN leaves the bins without an order")
    raise ValueError("digitize: bins must be monotonically increasing or decreasing")


def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> DeviceArray:
    """Return whether each of `element` is among `test_elements`, without waiting.

    Every `kind` sorts `test_elements` and searches them, whether or not they are unique.

    >>> gp.isin(gp.arange(4), [3, 1]).tolist()
    [False, True, False, True]
    """
    stand_ins = _order_keys.of_arguments("isin", element, test_elements, integers=False)
    if stand_ins:
        element, test_elements = stand_ins[0], _order_keys.unmatchable(stand_ins[1])
    x, tests = arrays("isin", element, test_elements)
    integers = x.dtype.kind in "biu" and tests.dtype.kind in "biu"
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be None, 'sort' or 'table', not {kind!r}")
    if kind == "table" and (stand_ins or not integers):
        raise ValueError("isin: kind='table' is only for boolean or integer arrays")
    if tests.size == 0:
        found = zeros_like(x, dt.BOOL, "C")
    else:
        # No integer type holds both int64 and uint64. They can be searched as one, because
        # the last comparison is by value.
        dtype = _search_dtype(x, tests)
        keys = tests.reshape(-1).astype(dt.UINT64 if integers and dtype.kind == "f" else dtype)
        table = _rows.sorted_values(keys, 0)
        place = minimum(bisect(table, x.astype(keys.dtype, copy=False), False), table.size - 1)
        nearest = _rows.rearranged(table, place, 0)
        found = (nearest.astype(tests.dtype, copy=False) if integers else nearest) == x
    return (~found if invert else found)[...]


def bisect(table: DeviceArray, values: _operands.Operand, right: bool) -> DeviceArray:
    """How many of a sorted vector precede each value, or with `right` don't follow it."""
    device, dtype = table.device, _search_dtype(table, values)
    view = table.astype(dtype, copy=False)
    expr = apply_op(
        device,
        BISECT,
        dt.INT64,
        primitives.table(view),
        _operands.constant(view.shape[0], dt.INT64),
        _operands.constant(view._steps[0], dt.INT64),
        _operands.constant(right, dt.BOOL),
        _operands.as_expr(device, values, dtype),
    )
    return _operands.new_result(device, expr, ())


def precedes(a: DeviceArray, b: DeviceArray) -> DeviceArray:
    """Like `a < b` for one dtype, but NaN comes after every number."""
    device, (a, b) = a.device, _order_keys.comparable(a, b)
    expr = apply_op(device, PRECEDES, dt.BOOL, a, b)
    return _operands.new_result(device, expr, (a, b))


def _search_dtype(table: DeviceArray, values: _operands.Operand) -> DType:
    """Unlike in arithmetic, a Python number is not weak here: it keeps all its precision."""
    if isinstance(values, DeviceArray):
        dtype = _rows.common_dtype(table, values.dtype)
    else:
        number = _operands.host_array("searchsorted", values)
        dtype = _rows.common_dtype(table, number.dtype)
        if dtype.kind == table.dtype.kind == number.dtype.kind:
            with np.errstate(all="ignore"):
                if number.astype(table.dtype) == number:
                    dtype = table.dtype  # so the table needs no copy
    return _rows.compared_dtype(dtype)


def _in_order(table: DeviceArray, sorter: DeviceArray) -> DeviceArray:
    if sorter.dtype.kind not in "iu" or sorter.ndim != 1:
        raise TypeError(
            f"searchsorted: sorter must be a vector of integers, not {sorter.dtype} "
            f"of shape {sorter.shape}"
        )
    if sorter.size != table.size:
        raise ValueError(f"searchsorted: sorter has {sorter.size} elements, a has {table.size}")
    if ((sorter < 0) | (sorter >= table.size)).any():
        raise ValueError(f"searchsorted: sorter has an index outside 0 to {table.size - 1}")
    return _rows.rearranged(table, sorter, 0)
