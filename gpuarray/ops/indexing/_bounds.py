"""The range of an integer array's elements: deduced where possible, else measured and remembered.

The caller holds the device's lock.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.graph import _build, _layout, _transfer
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels import _reducers
from gpuarray.kernels._operations import CAST, CONSTANT, COPY, ELEMENTWISE, RANGE, WHERE, Op
from gpuarray.ops.indexing._known import Known, KnownOfAllViews

_MOST_DEPTH = 6  # of the expression that is examined


class Bounds(NamedTuple):
    low: int
    high: int
    distinct: bool = False  # no two elements are equal

    def within(self, allowed: range) -> bool:
        return allowed.start <= self.low and self.high < allowed.stop


_measured: Known[Bounds] = Known()
_deduced: KnownOfAllViews[Bounds] = KnownOfAllViews()


def declare(view: View, bounds: Bounds) -> None:
    """Note bounds for all of a new storage, such as positions, which then need no check."""
    _deduced.put(view, bounds)


def note_distinct(view: View) -> None:
    """Note that no two elements of a view that has passed `tight_enough` are equal."""
    bounds = _measured.get(view)
    if bounds is not None:
        _measured.put(view, bounds._replace(distinct=True))
    elif view.is_whole and (bounds := _deduced.get(view)) is not None:
        _deduced.put(view, bounds._replace(distinct=True))


def tight_enough(views: Sequence[View], allowed: Sequence[range]) -> list[Bounds]:
    """Bounds for non-empty views. Any outside its `allowed` range is an element, and costs a wait.

    Elements of uint64 count as int64, as NumPy's indices do.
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


def _without_waiting(view: View, allowed: range) -> Bounds | None:
    bounds = _measured.get(view)
    if bounds is not None:
        return bounds
    bounds, node = _deduced.get(view), view.storage.node
    if bounds is None:
        bounds = _deduce(node, _MOST_DEPTH) if node.dtype is view.dtype else _limits(view.dtype)
        _deduced.put(view, bounds)
    if bounds.high >= 2**63 or not bounds.within(allowed):
        return None
    once = view.is_whole or (len(view.shape) == 1 and view.strides != (0,))
    return bounds if once else Bounds(bounds.low, bounds.high)


def _extreme(view: View, name: str, dtype: DType) -> View:
    engine = view.storage.engine
    # An index is checked to be used next, so this kernel stores it if that is worth the memory.
    view.storage.node.fused = True
    return _build.reduce(engine, _build.node_of(view), _reducers.fold(name, dtype), (), dtype)


def _measure(view: View, top: View | None) -> Bounds:
    assert top is not None
    bounds = Bounds(0, int(_transfer.download(top)))
    if bounds.high >= 2**63:
        low, high = [_extreme(view, name, dt.INT64) for name in ("minimum", "maximum")]
        bounds = Bounds(int(_transfer.download(low)), int(_transfer.download(high)))
    _measured.put(view, bounds)
    return bounds


def _deduce(node: Node, depth: int) -> Bounds:
    """Interval arithmetic on a pending expression."""
    limits, op = _limits(node.dtype), node.form.op
    if op is CONSTANT:
        value = int.from_bytes(
            node.value[: node.dtype.itemsize], sys.byteorder, signed=limits.low < 0
        )
        return Bounds(value, value)
    if op is RANGE and node.strides is not None:
        low, high = _layout.extent(node.shape, node.strides, node.offset)
        return Bounds(low, high, len(node.shape) == 1 and node.strides != (0,))
    if not (depth and node.pending) or any(x.dtype.kind not in "biu" for x in node.operands):
        return limits
    if node.dtype is dt.BOOL or op not in _RULES:
        return limits
    parts = [_deduce(operand, depth - 1) for operand in node.operands]
    bounds = _RULES[op](*parts)
    if bounds is None or bounds.low < limits.low or bounds.high > limits.high:  # it may wrap
        return limits
    pairs = zip(node.operands, parts, strict=True)
    whole = any(part.distinct and operand.shape == node.shape for operand, part in pairs)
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
