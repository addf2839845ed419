"""The distinct values of many integers in a narrow range, such as labels, by counting them."""

from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray.ops.indexing import _selecting
from gpuarray.ops.indexing._combining import totals
from gpuarray.ops.ordering import _rows
from gpuarray.ops.scans import _cumulative
from gpuarray.primitives import DeviceArray

_FEWEST_TALLIED = 2**17  # with fewer elements, a sort is quicker than the wait for their range
_WIDEST_RANGE = 2048  # so many counters fit local memory, where atomic additions are quick


class Tally:
    """How often each of the `span` integers from `low` occurs in a vector."""

    def __init__(self, x: DeviceArray, low: np.int64, span: int) -> None:
        device = x.device
        self._x, self._low = x, low
        self._counts = totals(device, self._bins(), None, span)
        self._used = _selecting.flatnonzero(self._counts)

    def values(self) -> DeviceArray:
        return (self._used + self._low).astype(self._x.dtype)

    def inverse(self) -> DeviceArray:
        return _rows.rearranged(_cumulative.cumsum(self._counts != 0), self._bins(), 0) - 1

    def counts(self) -> DeviceArray:
        return _rows.rearranged(self._counts, self._used, 0)

    def _bins(self) -> DeviceArray:
        return self._x.astype(dt.INT64) - self._low  # a large uint64 wraps, and so does `low`


def tally_of(x: DeviceArray) -> Tally | None:
    """None if sorting is better. This may wait for the extremes of `x`."""
    if x.dtype.kind not in "biu" or x.size < _FEWEST_TALLIED:
        return None
    low, high = _extremes(x)
    span = int(high) - int(low) + 1
    if span > _WIDEST_RANGE:
        return None
    return Tally(x if x.ndim == 1 else x.reshape(-1), np.int64(low.astype(np.int64)), span)


def _extremes(x: DeviceArray) -> tuple[Any, Any]:
    """Inverting the bits reverses the order, so one compiled kernel serves for both."""
    zero = x.dtype.type(0)
    inverted, highest = [(x ^ flip).max() for flip in (~zero, zero)]
    return ~inverted.get(), highest.get()
