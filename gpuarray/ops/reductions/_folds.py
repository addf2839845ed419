"""NumPy's reductions. Each fuses its input, and doesn't wait."""

import operator
from collections.abc import Sequence
from functools import cache, lru_cache
from math import prod as product_of
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray._warnings import warn_of_empty_mean
from gpuarray.kernels import _reducers
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.kernels._reducers import Reducer
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops._doubles import Doubles
from gpuarray.ops.indexing import _bounds
from gpuarray.ops.indexing._known import selections
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device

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
    device = _operands.common_device(name, arguments)
    return [_uploading.array_operand(name, device, argument) for argument in arguments]


def reduce_expr(
    device: Device,
    expr: DeviceArray,
    reducer: Reducer,
    kept: Sequence[int],
    dtype: DType,
    empty: Any = 0,
    like: DeviceArray | None = None,
) -> DeviceArray:
    """Reduce to `kept`, the result's axes from outermost in memory. No elements give `empty`."""
    if 0 not in expr.shape:
        return primitives.reduce(device, expr, reducer, kept, dtype, 1, like)
    shape = tuple(expr.shape[axis] for axis in sorted(kept))
    filled = primitives.copy(device, _operands.constant(empty, dtype), shape)
    return primitives.result(device, filled, _layout.dense_strides(shape))


def kept_axes(view: DeviceArray, axes: tuple[int, ...]) -> tuple[int, ...]:
    """The axes that a reduction over `axes` leaves, outermost in memory first."""
    return _geometry(view.shape, view._steps, axes, False)[1]


def result_target(name: str, out: object, shape: Shape) -> DeviceArray | None:
    """The view of `out`, at `shape`. One element of a vector can take a 0-d result."""
    if out is None:
        return None
    view = _operands.writeable_view(name, "out", out)
    if not shape and view.shape == (1,):
        return view._restrided((), ())
    if view.shape != shape:
        raise ValueError(f"{name}: out has shape {view.shape}, but the result has shape {shape}")
    return view


def deliver(
    result: DeviceArray, out: DeviceArray | None, target: DeviceArray | None
) -> DeviceArray:
    if out is None or target is None:
        return result._alias(scalar=not result.shape)
    _operands.assign(result.device, target, result)
    return out


def deliver_array(name: str, result: DeviceArray, out: DeviceArray | None) -> DeviceArray:
    """Return the result of a reduction that was composed in array code, through `out` if given."""
    _operands.common_device(name, (result, out))
    return deliver(result, out, result_target(name, out, result.shape))


def _is_plain_tuple(axes: Any) -> bool:
    return type(axes) is tuple and {*map(type, axes)} <= {int}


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
            self.view = view = x
            self.device, self.mask = view.device, None
        else:
            self.device = device = _operands.common_device(name, (x, out, where))
            self.view = view = _uploading.array_operand(name, device, x)
            self.mask = None if where is True else _uploading.mask_operand(name, device, where)
            if not _layout.broadcasts_to(getattr(self.mask, "shape", ()), view.shape):
                raise ValueError(f"{name}: where doesn't broadcast to the shape {view.shape}")
        if not (axis is None or type(axis) is int or _is_plain_tuple(axis)):
            axis = _layout.normalise_axes(axis, len(view.shape))
        self.keepdims = keepdims = bool(keepdims)
        self.axes, self.kept, self.count, self.shape = _geometry(
            view.shape, view._steps, axis, keepdims
        )
        self.target = None if out is None else result_target(name, out, self.shape)

    def fit(self, dtype: DType) -> DType:
        """The device's dtype for a result that NumPy computes in `dtype`."""
        written = None if self.target is None else self.target.dtype
        return self.device._capabilities.fit_for(self.name, dtype, written)

    def fold(self, op: str, dtype: DTypeLike | None, initial: Any) -> DeviceArray:
        device = self.device
        if initial is None and self.mask is None and self.out is None and 0 not in self.view.shape:
            own = self.view.dtype
            if dtype is None or dtype is dt.BOOL:
                found, reducer = _plain_fold(op, own, dtype, device._capabilities)
                if own is dt.BOOL and op == "add" and not self.shape:
                    return self._count(reducer, found)
                if own is dt.BOOL or found.kind == own.kind:
                    return self.finish(reducer, found)
        wanted = None if dtype is None else device._capabilities.require(dtype)
        written = None if self.target is None else self.target.dtype
        found = self.fit(_fold_dtype(op, self.view.dtype, wanted, written))
        identity = _identity(op, found)
        if initial is None and identity is None and (self.count == 0 or self.mask is not None):
            cause = "of no elements" if self.mask is None else "with where="
            raise ValueError(f"{self.name} {cause} has no identity; pass initial=")
        if initial is not None:
            _operands.common_device(self.name, (self.view._alias(), initial))
            initial = _uploading.operand(self.name, device, initial)
            if getattr(initial, "shape", ()):
                raise ValueError(
                    f"{self.name}: initial must be a scalar, not shape {initial.shape}"
                )
        _operands.warn_if_imaginary_lost(self.view.dtype, found)
        if initial is None:
            return self._deliver(self._fold(op, found, found, identity))
        wide = dt.accumulator(found)
        start = _operands.as_expr(device, initial, found)
        expr = primitives.cast(device, start, wide)
        # For max and min, which have no identity, `start` serves: using it twice changes nothing.
        folded = self._fold(op, found, wide, start if identity is None else identity)
        if self.count:
            expr = compute(device, op, expr, folded)
        expr = primitives.copy(device, primitives.cast(device, expr, found), folded.shape)
        return self._deliver(primitives.result(device, expr, folded._steps))

    def mean(self, dtype: DTypeLike | None) -> DeviceArray:
        device, own = self.device, self.view.dtype
        if dtype is None:
            found = own if own.kind in "fc" else self.fit(dt.FLOAT64)
        else:
            found = device._capabilities.require(dtype)
        _operands.warn_if_imaginary_lost(own, found)
        if not self.count or self.mask is np.False_:
            warn_of_empty_mean(self.name)
        plain = dtype is None and self.mask is None and found.kind == "f"
        if plain and 0 not in self.view.shape:
            reducer = _reducers.divided(_reducers.fold("add", dt.accumulator(found)))
            return self.finish(reducer, found, self.count)
        total = self._fold("add", found, dt.accumulator(found), 0)
        count: _operands.Operand = self.count
        if self.mask is not None:
            ones = _operands.as_expr(device, self.mask, dt.INT64)
            ones = primitives.copy(device, ones, self.view.shape)
            counts = self._reduce(ones, _reducers.fold("add", dt.INT64), dt.INT64)
            count = counts
        if found.kind in "biu" and not device._capabilities.float64:
            divisor = count if self.mask is None else counts._alias()
            return self._deliver((Doubles.of(device, total._alias()) / divisor).astype(found))
        expr = compute(device, "divide", total, count)
        return self._deliver(
            primitives.result(device, primitives.cast(device, expr, found), total._steps)
        )

    def search(self, *, highest: bool) -> DeviceArray:
        if self.count == 0:
            raise ValueError(f"attempt to get {self.name} of an empty sequence")
        if self.target is not None and not np.can_cast(self.target.dtype, dt.INT64):
            raise TypeError(f"{self.name}: out has dtype {self.target.dtype}; pass one of int64")
        self.kept = tuple(sorted(self.kept))  # NumPy's positions are in C order
        reducer = _reducers.search(dt.accumulator(self.view.dtype), highest=highest)
        positions = self._reduce(self.view, reducer, dt.INT64)
        if positions.shape:  # indexing by them then needs no check
            _bounds.declare(positions, _bounds.Bounds(0, self.count - 1))
        return self._deliver(positions)

    def finish(self, reducer: Reducer, dtype: DType, divisor: int = 1) -> DeviceArray:
        """Reduce all of an array that isn't empty, and deliver the result."""
        expr = self.view
        return self._deliver(
            primitives.reduce(self.device, expr, reducer, self.kept, dtype, divisor)
        )

    def _count(self, reducer: Reducer, dtype: DType) -> DeviceArray:
        """The sum of a whole mask, which is known if the mask has served as an index."""
        selection = selections.get(self.view)
        if selection is None:
            return self.finish(reducer, dtype)
        count = _operands.constant(selection.count, dtype)
        return _operands.new_result(self.device, count, ())

    def _fold(self, op: str, dtype: DType, result: DType, neutral: Any) -> DeviceArray:
        expr = primitives.cast(self.device, self.view, dtype)
        if self.mask is not None:
            expr = select(self.device, self.mask, expr, neutral, dtype)
        reducer = _reducers.fold(op, dt.accumulator(dtype))
        return self._reduce(expr, reducer, result, _identity(op, dtype) or 0)

    def _reduce(
        self, expr: DeviceArray, reducer: Reducer, dtype: DType, empty: Any = 0
    ) -> DeviceArray:
        return reduce_expr(self.device, expr, reducer, self.kept, dtype, empty)

    def _deliver(self, result: DeviceArray) -> DeviceArray:
        if self.keepdims:
            strides = [*result._steps]
            for axis in sorted(self.axes):
                strides.insert(axis, 0)
            result = result._restrided(self.shape, tuple(strides))
        return deliver(result, self.out, self.target)
