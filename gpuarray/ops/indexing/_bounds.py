"""The range of an integer array's elements: deduced if possible, else measured and remembered."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _reducers
from gpuarray.kernels._operations import CAST, COPY, ELEMENTWISE, WHERE, Op
from gpuarray.ops.indexing._known import Known, KnownOfAllViews
from gpuarray.primitives import DeviceArray

_MOST_DEPTH = 6  # of the expression that is examined
_WAITS_BEFORE_WHOLE = 3  # for views of one array, after which a loop is probably walking through it


class Bounds(NamedTuple):
    low: int
    high: int
    distinct: bool = False  # no two elements are equal

    def within(self, allowed: range) -> bool:
        return allowed.start <= self.low and self.high < allowed.stop


_measured: Known[Bounds] = Known()
_deduced: KnownOfAllViews[Bounds] = KnownOfAllViews()
_waits: KnownOfAllViews[int] = KnownOfAllViews()


def declare(view: DeviceArray, bounds: Bounds) -> None:
    """Note bounds for all of a new storage, such as positions, which then need no check."""
    _deduced.put(view, bounds)


def note_distinct(view: DeviceArray) -> None:
    """Note that no two elements of a view that has passed `tight_enough` are equal."""
    bounds = _measured.get(view)
    if bounds is not None:
        _measured.put(view, bounds._replace(distinct=True))
    elif view._whole and (bounds := _deduced.get(view)) is not None:
        _deduced.put(view, bounds._replace(distinct=True))


def tight_enough(views: Sequence[DeviceArray], allowed: Sequence[range]) -> list[Bounds]:
    """Bounds on the elements of each non-empty view, good enough to check its `allowed` range.

    A bound inside that range may be loose. One outside it is a real element, which a wait has
    found. Elements of uint64 count as int64, as NumPy's indices do.
    """
    known = list(map(_without_waiting, views, allowed))
    if None not in known:
        return known  # type: ignore[return-value]
    # As unsigned numbers, the negative ones are the greatest. All start before the first wait.
    started = [
        None if bounds else _extreme(view, "maximum", dt.UINT64)
        for view, bounds in zip(views, known, strict=True)
    ]
    return [
        bounds or _measure(v, top) for v, bounds, top in zip(views, known, started, strict=True)
    ]


def _without_waiting(view: DeviceArray, allowed: range) -> Bounds | None:
    bounds = _measured.get(view)
    if bounds is not None:
        return bounds
    bounds = _deduced.get(view)
    if bounds is None:
        bounds = _deduce(view, _MOST_DEPTH)
        if view._whole:
            _deduced.put(view, bounds)
    if bounds.high >= 2**63 or not bounds.within(allowed):
        return None
    once = view._whole or (len(view.shape) == 1 and view._steps != (0,))
    return bounds if once else Bounds(bounds.low, bounds.high)


def _extreme(view: DeviceArray, name: str, dtype: DType) -> DeviceArray:
    device = view.device
    # An index is checked to be used next, so this kernel stores it if that is worth the memory.
    primitives.will_reuse(view)
    return primitives.reduce(device, view, _reducers.fold(name, dtype), (), dtype)


def _measure(view: DeviceArray, top: DeviceArray | None) -> Bounds:
    assert top is not None
    bounds = _read_bounds(view, top)
    _measured.put(view, bounds)
    _waits.put(view, waits := (_waits.get(view) or 0) + 1)
    if waits == _WAITS_BEFORE_WHOLE and not primitives.is_pending(view):
        count = primitives.surroundings(view)[0] // view.itemsize
        whole = view._viewed(view.dtype, (count,), (1,), 0, False)
        _deduced.put(view, _read_bounds(whole, _extreme(whole, "maximum", dt.UINT64)))
    return bounds


def _read_bounds(view: DeviceArray, top: DeviceArray) -> Bounds:
    if (high := primitives.read(top)) < 2**63:
        return Bounds(0, high)
    low, high = [_extreme(view, name, dt.INT64) for name in ("minimum", "maximum")]
    return Bounds(primitives.read(low), primitives.read(high))


def _deduce(x: DeviceArray, depth: int) -> Bounds:
    """Interval arithmetic on a pending expression."""
    limits, shown = _limits(x.dtype), x
    if (value := primitives.constant_bytes(x)) is not None:
        number = int.from_bytes(value, sys.byteorder, signed=limits.low < 0)
        return Bounds(number, number)
    if primitives.is_iota(x):
        low, high = _layout.extent(x.shape, x._steps, x._offset)
        return Bounds(low, high, x.ndim == 1 and x._steps != (0,))
    if not x._whole:
        x = primitives.whole_of(x)
    found = primitives.definition(x) if depth and x.dtype is shown.dtype is not dt.BOOL else None
    if (
        found is None
        or found[0].op not in _RULES
        or any(y.dtype.kind not in "biu" for y in found[1])
    ):
        return limits
    form, operands = found
    parts = [_deduce(operand, depth - 1) for operand in operands]
    bounds = _RULES[form.op](*parts)
    if bounds is None or bounds.low < limits.low or bounds.high > limits.high:  # it may wrap
        return limits
    pairs = zip(operands, parts, strict=True)
    whole = any(part.distinct and operand.shape == x.shape for operand, part in pairs)
    whole &= x is shown or (shown.ndim == 1 and shown._steps != (0,))
    return bounds if whole else Bounds(bounds.low, bounds.high)


@cache
def _limits(dtype: DType) -> Bounds:
    return Bounds(0, 1) if dtype is dt.BOOL else Bounds(np.iinfo(dtype).min, np.iinfo(dtype).max)


def _add(a: Bounds, b: Bounds) -> Bounds:
    distinct = (a.distinct and b.low == b.high) or (b.distinct and a.low == a.high)
    return Bounds(a.low + b.low, a.high + b.high, distinct)


def _multiply(a: Bounds, b: Bounds) -> Bounds:
    products = a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high
    distinct = (a.distinct and b.low == b.high != 0) or (b.distinct and a.low == a.high != 0)
    return Bounds(min(products), max(products), distinct)


def _floor_divide(a: Bounds, b: Bounds) -> Bounds | None:
    return Bounds(a.low // b.low, a.high // b.low) if b.low == b.high > 0 else None


def _bitwise_and(a: Bounds, b: Bounds) -> Bounds | None:
    highs = [bounds.high for bounds in (a, b) if bounds.low >= 0]
    return Bounds(0, min(highs)) if highs else None


_RULES: dict[Op, Callable[..., Bounds | None]] = {
    COPY: lambda a: a,
    CAST: lambda a: a,
    ELEMENTWISE["add"]: _add,
    ELEMENTWISE["subtract"]: lambda a, b: _add(a, Bounds(-b.high, -b.low, b.distinct)),
    ELEMENTWISE["multiply"]: _multiply,
    ELEMENTWISE["floor_divide"]: _floor_divide,
    ELEMENTWISE["remainder"]: lambda _, b: Bounds(0, b.high - 1) if b.low > 0 else None,
    ELEMENTWISE["bitwise_and"]: _bitwise_and,
    ELEMENTWISE["minimum"]: lambda a, b: Bounds(min(a.low, b.low), min(a.high, b.high)),
    ELEMENTWISE["maximum"]: lambda a, b: Bounds(max(a.low, b.low), max(a.high, b.high)),
    WHERE: lambda _, a, b: Bounds(min(a.low, b.low), max(a.high, b.high)),
}
