"""NumPy's reductions. Each starts at the call, fuses its input, and doesn't wait."""

import operator
from collections.abc import Sequence
from functools import cache, lru_cache
from math import prod as product_of
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray._warnings import warn_of_empty_mean
from gpuarray.graph import _build, _layout
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels import _reducers
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.kernels._reducers import Reducer
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute, select
from gpuarray.ops._doubles import Doubles
from gpuarray.ops.indexing import _bounds
from gpuarray.ops.indexing._known import selections
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import Engine

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "max",
    "mean",
    "min",
    "prod",
    "sum",
]

Axes: TypeAlias = int | tuple[int, ...] | None


def sum(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """Sum over `axis`. float16 is summed in float32 and rounded once.

    >>> gp.sum(gp.arange(6).reshape(2, 3), axis=1).tolist()
    [3, 12]
    """
    return Call("sum", a, axis, out, keepdims, where).fold("add", dtype, initial)


def prod(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """Multiply over `axis`."""
    return Call("prod", a, axis, out, keepdims, where).fold("multiply", dtype, initial)


def max(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """The largest value over `axis`, or NaN if there is one."""
    return Call("max", a, axis, out, keepdims, where).fold("maximum", None, initial)


def min(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """The smallest value over `axis`, or NaN if there is one."""
    return Call("min", a, axis, out, keepdims, where).fold("minimum", None, initial)


amax, amin = max, min


def any(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> DeviceArray:
    """Whether any element over `axis` is nonzero."""
    return Call("any", a, axis, out, keepdims, where).fold("add", dt.BOOL, None)


def all(
    a: Any,
    axis: Axes = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> DeviceArray:
    """Whether all elements over `axis` are nonzero."""
    return Call("all", a, axis, out, keepdims, where).fold("multiply", dt.BOOL, None)


def count_nonzero(a: Any, axis: Axes = None, *, keepdims: bool = False) -> DeviceArray:
    """The number of nonzero elements over `axis`; NaN is one of them."""
    (a,) = arrays("count_nonzero", a)
    return sum(a.astype(dt.BOOL, copy=False), axis, keepdims=keepdims)


def mean(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> DeviceArray:
    """The average over `axis`; NaN where there are no elements."""
    return Call("mean", a, axis, out, keepdims, where).mean(dtype)


def argmax(
    a: Any, axis: int | None = None, out: DeviceArray | None = None, *, keepdims: bool = False
) -> DeviceArray:
    """The position of the first NaN, or else of the first largest value."""
    return Call("argmax", a, _one_axis(axis), out, keepdims, True).search(highest=True)


def argmin(
    a: Any, axis: int | None = None, out: DeviceArray | None = None, *, keepdims: bool = False
) -> DeviceArray:
    """The position of the first NaN, or else of the first smallest value."""
    return Call("argmin", a, _one_axis(axis), out, keepdims, True).search(highest=False)


def reduce_by(
    name: str,
    x: Any,
    axis: Axes = 0,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> DeviceArray:
    """`ufunc.reduce` for the table's row `name`, which is one of `_reducers.FOLDABLE`."""
    return Call(f"{name}.reduce", x, axis, out, keepdims, where).fold(name, dtype, initial)


def arrays(name: str, *arguments: Any) -> list[DeviceArray]:
    """The arguments as arrays on one device."""
    engine = _operands.common_engine(name, arguments)
    return [_operands.array_operand(name, engine, argument) for argument in arguments]


def reduce_node(
    engine: Engine, node: Node, reducer: Reducer, kept: Sequence[int], dtype: DType, empty: Any = 0
) -> View:
    """Reduce to `kept`, the result's axes from outermost in memory. No elements give `empty`."""
    if 0 not in node.shape:
        return _build.reduce(engine, node, reducer, kept, dtype)
    shape = tuple(node.shape[axis] for axis in sorted(kept))
    filled = _build.copy(_operands.constant(empty, dtype), shape)
    return _build.defer(engine, filled, _layout.dense_strides(shape))


def kept_axes(view: View, axes: tuple[int, ...]) -> tuple[int, ...]:
    """The axes that a reduction over `axes` leaves, outermost in memory first."""
    return _geometry(view.shape, view.strides, axes, False)[1]


def result_target(name: str, out: object, shape: Shape) -> View | None:
    """The view of `out`, at `shape`. One element of a vector can take a 0-d result."""
    if out is None:
        return None
    view = _operands.writeable_view(name, "out", out)
    if not shape and view.shape == (1,):
        return view.restrided((), ())
    if view.shape != shape:
        raise ValueError(f"{name}: out has shape {view.shape}, but the result has shape {shape}")
    return view


def deliver(result: View, out: DeviceArray | None, target: View | None) -> DeviceArray:
    if out is None or target is None:
        return wrap(result, scalar=not result.shape)
    _operands.assign(result.storage.engine, target, _build.node_of(result))
    return out


def deliver_array(name: str, result: DeviceArray, out: DeviceArray | None) -> DeviceArray:
    """Return the result of a reduction that was composed in array code, through `out` if given."""
    engine = _operands.common_engine(name, (result, out))
    with engine.lock:
        return deliver(result._view, out, result_target(name, out, result.shape))


def _one_axis(axis: Any) -> int | None:
    return None if axis is None else operator.index(axis)


@cache
def _fold_dtype(op: str, given: DType, wanted: DType | None, out: DType | None) -> DType:
    options: dict[str, Any] = {} if wanted is None else {"signature": (wanted, None, None)}
    rule = ELEMENTWISE[op].type_rule
    loop = rule.resolve_dtypes((out, given, None), casting="unsafe", reduction=True, **options)
    return dt.canonical(loop[-1])


@cache
def _identity(op: str, dtype: DType) -> np.generic | None:
    identity = ELEMENTWISE[op].type_rule.identity
    return None if identity is None else dtype.type(np.array(identity).astype(dtype))


@lru_cache(1024)
def _geometry(
    shape: Shape, strides: Strides, axis: Axes, keepdims: bool
) -> tuple[tuple[int, ...], tuple[int, ...], int, Shape]:
    """The reduced axes, the others in memory's order, each result's elements, and their shape."""
    if not shape and axis in (0, -1):  # NumPy allows these for a scalar
        axis = None
    axes = _layout.normalise_axes(axis, len(shape))
    kept = tuple(a for a in _layout.result_order(shape, ((shape, strides),)) if a not in axes)
    sizes = [(1 if a in axes else n) for a, n in enumerate(shape)]
    result = tuple(sizes if keepdims else (sizes[a] for a in sorted(kept)))
    return axes, kept, product_of(shape[a] for a in axes), result


@cache
def _plain_fold(
    op: str, dtype: DType, wanted: DType | None, device: Capabilities
) -> tuple[DType, Reducer]:
    found = device.fit(_fold_dtype(op, dtype, wanted, None))
    return found, _reducers.fold(op, dt.accumulator(found))


class Call:
    """A reduction's checked arguments."""

    def __init__(
        self, name: str, x: Any, axis: Axes, out: DeviceArray | None, keepdims: bool, where: Any
    ) -> None:
        self.name, self.out = name, out
        if out is None and where is True and isinstance(x, DeviceArray):
            self.view = view = x._view
            self.engine, self.mask = view.storage.engine, None
        else:
            self.engine = engine = _operands.common_engine(name, (x, out, where))
            self.view = view = _operands.array_operand(name, engine, x)._view
            self.mask = None if where is True else _operands.mask_operand(name, engine, where)
            if not _layout.broadcasts_to(getattr(self.mask, "shape", ()), view.shape):
                raise ValueError(f"{name}: where doesn't broadcast to the shape {view.shape}")
        if axis is not None and type(axis) is not int:
            axis = _layout.normalise_axes(axis, len(view.shape))
        self.keepdims = keepdims = bool(keepdims)
        self.axes, self.kept, self.count, self.shape = _geometry(
            view.shape, view.strides, axis, keepdims
        )
        self.target = None if out is None else result_target(name, out, self.shape)

    def fit(self, dtype: DType) -> DType:
        """The device's dtype for a result that NumPy computes in `dtype`."""
        written = None if self.target is None else self.target.dtype
        return self.engine.capabilities.fit_for(self.name, dtype, written)

    def fold(self, op: str, dtype: DTypeLike | None, initial: Any) -> DeviceArray:
        engine = self.engine
        if initial is None and self.mask is None and self.out is None and 0 not in self.view.shape:
            own = self.view.dtype
            if dtype is None or dtype is dt.BOOL:
                found, reducer = _plain_fold(op, own, dtype, engine.capabilities)
                if own is dt.BOOL and op == "add" and not self.shape:
                    return self._count(reducer, found)
                if own is dt.BOOL or found.kind == own.kind:
                    return self.finish(reducer, found)
        wanted = None if dtype is None else engine.capabilities.require(dtype)
        written = None if self.target is None else self.target.dtype
        found = self.fit(_fold_dtype(op, self.view.dtype, wanted, written))
        identity = _identity(op, found)
        if initial is None and identity is None and (self.count == 0 or self.mask is not None):
            cause = "of no elements" if self.mask is None else "with where="
            raise ValueError(f"{self.name} {cause} has no identity; pass initial=")
        if initial is not None:
            _operands.common_engine(self.name, (wrap(self.view), initial))
            initial = _operands.operand(self.name, engine, initial)
            if getattr(initial, "shape", ()):
                raise ValueError(
                    f"{self.name}: initial must be a scalar, not shape {initial.shape}"
                )
        _operands.warn_if_imaginary_lost(self.view.dtype, found)
        with engine.lock:
            if initial is None:
                return self._deliver(self._fold(op, found, found, identity))
            wide = dt.accumulator(found)
            start = _operands.as_node(engine, _operands.term(initial), found)
            node = _build.cast(engine, start, wide)
            # The operations without an identity give the same for any number of `start`s.
            folded = self._fold(op, found, wide, start if identity is None else identity)
            if self.count:
                node = compute(engine, op, node, _build.node_of(folded))
            node = _build.copy(_build.cast(engine, node, found), folded.shape)
            return self._deliver(_build.defer(engine, node, folded.strides))

    def mean(self, dtype: DTypeLike | None) -> DeviceArray:
        engine, own = self.engine, self.view.dtype
        if dtype is None:
            found = own if own.kind in "fc" else self.fit(dt.FLOAT64)
        else:
            found = engine.capabilities.require(dtype)
        _operands.warn_if_imaginary_lost(own, found)
        if not self.count or self.mask is np.False_:
            warn_of_empty_mean(self.name)
        plain = dtype is None and self.mask is None and found.kind == "f"
        if plain and 0 not in self.view.shape:
            reducer = _reducers.divided(_reducers.fold("add", dt.accumulator(found)))
            return self.finish(reducer, found, self.count)
        with engine.lock:
            total = self._fold("add", found, dt.accumulator(found), 0)
            count: _operands.Term = self.count
            if self.mask is not None:
                ones = _operands.as_node(engine, _operands.term(self.mask), dt.INT64)
                ones = _build.copy(ones, self.view.shape)
                counts = self._reduce(ones, _reducers.fold("add", dt.INT64), dt.INT64)
                count = _build.node_of(counts)
            if found.kind in "biu" and not engine.capabilities.float64:
                divisor = count if self.mask is None else wrap(counts)
                return self._deliver(
                    (Doubles.of(engine, wrap(total)) / divisor).astype(found)._view
                )
            node = compute(engine, "divide", _build.node_of(total), count)
            return self._deliver(
                _build.defer(engine, _build.cast(engine, node, found), total.strides)
            )

    def search(self, *, highest: bool) -> DeviceArray:
        if self.count == 0:
            raise ValueError(f"attempt to get {self.name} of an empty sequence")
        if self.target is not None and not np.can_cast(self.target.dtype, dt.INT64):
            raise TypeError(f"{self.name}: out has dtype {self.target.dtype}; pass one of int64")
        self.kept = tuple(sorted(self.kept))  # NumPy's positions are in C order
        reducer = _reducers.search(dt.accumulator(self.view.dtype), highest=highest)
        with self.engine.lock:
            positions = self._reduce(_build.node_of(self.view), reducer, dt.INT64)
            if positions.shape:  # indexing by them then needs no check
                _bounds.declare(positions, _bounds.Bounds(0, self.count - 1))
            return self._deliver(positions)

    def finish(self, reducer: Reducer, dtype: DType, divisor: int = 1) -> DeviceArray:
        """Reduce all of an array that isn't empty, and deliver the result."""
        with self.engine.lock:
            node = _build.node_of(self.view)
            return self._deliver(
                _build.reduce(self.engine, node, reducer, self.kept, dtype, divisor)
            )

    def _count(self, reducer: Reducer, dtype: DType) -> DeviceArray:
        """The sum of a whole mask, which is known if the mask has served as an index."""
        with self.engine.lock:
            selection = selections.get(self.view)
            if selection is None:
                return self.finish(reducer, dtype)
            count = _operands.constant(selection.count, dtype)
            return _operands.new_result(self.engine, count, ())

    def _fold(self, op: str, dtype: DType, result: DType, neutral: Any) -> View:
        node = _build.cast(self.engine, _build.node_of(self.view), dtype)
        if self.mask is not None:
            node = select(self.engine, _operands.term(self.mask), node, neutral, dtype)
        reducer = _reducers.fold(op, dt.accumulator(dtype))
        return self._reduce(node, reducer, result, _identity(op, dtype) or 0)

    def _reduce(self, node: Node, reducer: Reducer, dtype: DType, empty: Any = 0) -> View:
        return reduce_node(self.engine, node, reducer, self.kept, dtype, empty)

    def _deliver(self, result: View) -> DeviceArray:
        if self.keepdims:
            strides = [*result.strides]
            for axis in sorted(self.axes):
                strides.insert(axis, 0)
            result = result.restrided(self.shape, tuple(strides))
        return deliver(result, self.out, self.target)
