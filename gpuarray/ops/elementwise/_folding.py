"""A ufunc's `reduceat`, and `reduce` and `accumulate` for functions whose order matters."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, NotForDevice, Shape, Strides
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._reducers import FOLDABLE
from gpuarray.kernels._segments import combination, fold_ends
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import NEGATIVE_EXPONENT, compute
from gpuarray.ops._operands import Operand
from gpuarray.ops.creation import _conversion, _filled
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.indexing import _taking
from gpuarray.ops.reductions import _folds
from gpuarray.ops.scans import _cumulative
from gpuarray.ops.scans._cumulative import fold_dtype, single_axis
from gpuarray.ops.shaping import _joins
from gpuarray.primitives import DeviceArray

# Long runs are folded from partial results for groups of 2^this elements, groups of those, and
# so on. A work-item takes less than two groups from each level, which bounds time and rounding.
_GROUP_BITS = 7
_UNGROUPED = 1 << 62
_MOST_STEPS = 1 << 20  # of one work-item in one launch, which must not last for seconds


def reduce_at(
    op: str, array: Any, indices: Any, axis: Any, dtype: DTypeLike | None, out: DeviceArray | None
) -> DeviceArray:
    name = f"{op}.reduceat"
    x = as_array(name, array, indices, out)
    device, axis = x.device, single_axis(name, x, axis)
    found = fold_dtype(op, x, dtype, out)
    starts = _checked_starts(name, x, indices, axis)
    shape = _resized(x.shape, axis, len(starts))
    _folds.result_target(name, out, shape)
    ends = _joins.concatenate(
        [starts[1:], _filled.full(1, x.shape[axis], dt.INT64, device=x.device)]
    )
    if op == "power" and found.kind == "i" and len(starts):
        # Each run's first element is a base, and the others are exponents. One of those is
        # negative if the running count of negative elements rises within the run.
        seen = _cumulative.cumsum(x.astype(found, copy=False) < 0, axis)
        if _folds.any(
            _taking.take(seen, ends - 1, axis, mode="clip") > _taking.take(seen, starts, axis)
        ):
            raise ValueError(NEGATIVE_EXPONENT)
    along = (slice(len(starts)), *[None] * (x.ndim - 1 - axis))
    levels = [_readable_as(x, found)]
    wide = dt.accumulator(found) if op in FOLDABLE else found
    while op in FOLDABLE and levels[-1].shape[axis] >> _GROUP_BITS > 1:
        levels.append(_group_totals(op, levels[-1], axis, wide))
    first, end = (bounds[along] for bounds in (starts, ends))
    total = primitives.cast(device, _elements_at(levels[0], axis, first), wide)
    begin = compute(device, "add", first, 1)
    for level, table in enumerate(levels):
        group = _UNGROUPED if table is levels[-1] else 1 << _GROUP_BITS
        total = _folded(op, total, table, axis, begin, end, level * _GROUP_BITS, group)
    result = primitives.result(
        device, primitives.cast(device, total, found), _strides(x, axis, shape)
    )
    return _folds.deliver_array(name, result._alias(), out)


def reduce_in_order(
    op: str,
    array: Any,
    axis: Any,
    dtype: DTypeLike | None,
    out: DeviceArray | None,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> DeviceArray:
    name = f"{op}.reduce"
    if where is not True:
        raise NotForDevice(f"{name}: on the device, where= needs an associative function")
    given = as_array(name, array, out, initial)
    x = given if given.ndim else given[None]
    if axis == () and initial is None:
        x, axis, keepdims = x[None] if given.ndim else x, 0, False
    device, axis = x.device, single_axis(name, x, axis)
    found, length = fold_dtype(op, x, dtype, out), x.shape[axis]
    if initial is None and not length:
        raise ValueError(f"{name} of no elements has no identity; pass initial=")
    start = None if initial is None else _uploading.operand(name, device, initial)
    if np.ndim(start):  # type: ignore[arg-type]
        raise ValueError(f"{name}: initial must be a scalar, not shape {np.shape(initial)}")
    _refuse_negative_exponents(op, found, x, axis, int(start is None))
    table = _readable_as(x, found)
    if start is None:
        first: Operand = _elements_at(table, axis, _operands.constant(0, dt.INT64))
    else:
        first = start
    total = _operands.as_expr(device, first, found)
    for begin in range(int(start is None), max(length, 2), _MOST_STEPS):
        if begin > 1:
            primitives.flush(total)
        end = min(begin + _MOST_STEPS, length)
        total = _folded(op, total, table, axis, begin, end, 0, _UNGROUPED)
    result = primitives.result(device, total, _strides(x, axis, total.shape))
    if not (keepdims and given.ndim):
        result = result[(*[slice(None)] * axis, 0)]
    return _folds.deliver_array(name, result, out) if out is not None else result


def accumulate_in_order(
    op: str, array: Any, axis: Any, dtype: DTypeLike | None, out: DeviceArray | None
) -> DeviceArray:
    name = f"{op}.accumulate"
    x = as_array(name, array, out)
    _device, axis = x.device, single_axis(name, x, axis)
    found = fold_dtype(op, x, dtype, out)
    _refuse_negative_exponents(op, found, x, axis, 1)
    result = x.astype(found)
    if x.size:
        view, length = result, x.shape[axis]
        placeholders = ("T", C_TYPE[found]), ("combined", combination(op, found))
        for first in range(0, length - 1, _MOST_STEPS):
            steps, stride = min(_MOST_STEPS, length - 1 - first), view._steps[axis]
            lines = _lines(view, axis, primitives.address(view) + first * stride)
            fields = ("line_length", steps + 1), ("line_stride", stride)
            work = ByElement("accumulate_in_order", lines.shape, 1, placeholders, fields)
            primitives.consume(work, [lines], [view])
    return _folds.deliver_array(name, result, out)


def _checked_starts(name: str, x: DeviceArray, indices: Any, axis: int) -> DeviceArray:
    """Indices that are on the device already cost a wait."""
    given: Any = indices if isinstance(indices, DeviceArray) else np.asarray(indices)
    if given.size and given.dtype.kind not in "biu":
        raise TypeError(f"{name}: the indices must be integers, not {given.dtype}")
    if given.ndim != 1:
        raise ValueError(f"{name}: the indices must have one axis, not shape {given.shape}")
    starts = given.astype(dt.INT64, copy=False)
    # As an unsigned number, a negative index is the largest.
    if starts.size and int(starts.astype(dt.UINT64).max()) >= x.shape[axis]:
        wrong = int(starts.min() if starts.min() < 0 else starts.max())
        raise IndexError(f"{name}: index {wrong} is outside [0, {x.shape[axis]}) on axis {axis}")
    return _conversion.asarray(starts, device=x.device)


def _refuse_negative_exponents(op: str, dtype: DType, x: DeviceArray, axis: int, skip: int) -> None:
    if op == "power" and dtype.kind == "i":
        exponents = x[(*[slice(None)] * axis, slice(skip, None))]
        if _folds.any(exponents.astype(dtype, copy=False) < 0):
            raise ValueError(NEGATIVE_EXPONENT)


def _readable_as(x: DeviceArray, dtype: DType) -> DeviceArray:
    """A kernel widens elements as it reads them. Other conversions are made beforehand."""
    return x if np.can_cast(x.dtype, dtype) else x.astype(dtype)


def _resized(values: Shape, axis: int, *new: int) -> Shape:
    return (*values[:axis], *new, *values[axis + 1 :])


def _strides(x: DeviceArray, axis: int, shape: Shape) -> Strides:
    """For a result that keeps the order in memory of the other axes of `x`."""
    others = _resized(x.shape, axis, 1), x._steps
    return _layout.dense_strides(shape, _layout.result_order(shape, (others,)))


def _group_totals(op: str, x: DeviceArray, axis: int, dtype: DType) -> DeviceArray:
    view = x
    shape = _resized(view.shape, axis, view.shape[axis] >> _GROUP_BITS, 1 << _GROUP_BITS)
    strides = _resized(view._steps, axis, view._steps[axis] << _GROUP_BITS, view._steps[axis])
    return _folds.reduce_by(op, view._restrided(shape, strides), axis + 1, dtype)


def _lines(view: DeviceArray, axis: int, move: int = 0) -> DeviceArray:
    """The distance from the view's first element to that of each line along `axis`."""
    return primitives.iota(_resized(view.shape, axis, 1), _resized(view._steps, axis, 0), move)


def _elements_at(x: DeviceArray, axis: int, positions: DeviceArray) -> DeviceArray:
    view = x
    device = view.device
    along = compute(device, "multiply", positions, view._steps[axis])
    return primitives.gather(view, compute(device, "add", _lines(view, axis), along))


def _folded(
    op: str, total: DeviceArray, table: DeviceArray, axis: int, *bounds: Operand
) -> DeviceArray:
    """`bounds` are the last four arguments of the function in skeletons/fold_ends.cl."""
    view = table
    device = view.device
    numbers = (_operands.as_expr(device, n, dt.INT64) for n in (view._steps[axis], *bounds))
    operands = total, primitives.table(view), _lines(view, axis), *numbers
    return primitives.apply(device, fold_ends(op, view.dtype, total.dtype), operands)
