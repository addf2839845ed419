"""Padding. Constants and copies of the array's own elements are one expression, which fuses."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, TypeAlias

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import NotForDevice, Shape, Strides
from gpuarray.kernels._operations import Op
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.ops._doubles import Doubles
from gpuarray.ops.creation import _nested
from gpuarray.ops.creation._assembly import Piece, index_along, laid_over
from gpuarray.ops.creation._conversion import asarray, asnumpy
from gpuarray.ops.creation._linspace import linspace
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.ordering import _quantiles, _sorting
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping._axes import flip, moveaxis
from gpuarray.ops.shaping._joins import concatenate
from gpuarray.ops.shaping._views import broadcast_to, shareable
from gpuarray.primitives import DeviceArray

__all__ = ["pad"]

_Pairs: TypeAlias = Sequence[Sequence[Any]]  # for each axis, the values before it and after it
# From an array whose first axis starts at an edge, a width and an option: what lies beyond that
# edge, the farthest first.
_Margin: TypeAlias = Callable[[DeviceArray, int, Any], DeviceArray]

# The index that a position `a` repeats, within one period of an axis of length `b`.
_SOURCE_INDEX = {
    "edge": Op("edge", {"i": "clamp($a, ($T)0, $b - 1)"}),
    "wrap": Op("wrap", {"i": "$a < 0 ? $a + $b : $a >= $b ? $a - $b : $a"}),
    "reflect": Op("reflect", {"i": "$a < 0 ? -$a : $a >= $b ? 2 * $b - 2 - $a : $a"}),
    "symmetric": Op("symmetric", {"i": "$a < 0 ? -1 - $a : $a >= $b ? 2 * $b - 1 - $a : $a"}),
}
_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}
_OPTION: dict[str, tuple[str, Any]] = {  # the keyword that each mode takes, and its default
    "constant": ("constant_values", 0),
    "linear_ramp": ("end_values", 0),
    **dict.fromkeys(_STATISTICS, ("stat_length", None)),
    **dict.fromkeys(["reflect", "symmetric"], ("reflect_type", "even")),
    **dict.fromkeys(["edge", "wrap", "empty"], ("", 0)),
}


def pad(array: Any, pad_width: Any, mode: str = "constant", **kwargs: Any) -> DeviceArray:
    """Return `array` with margins, without waiting.

    `pad_width` is a width, a (before, after) pair, a pair for each axis, or a dict of these by
    axis. The modes and their keywords are NumPy's. A function as `mode` runs in NumPy.

    >>> gp.pad(gp.arange(1, 4), (2, 1), "reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    if callable(mode):
        raise NotForDevice("pad: a function can't run on the device")
    if mode not in _OPTION:
        raise ValueError(f"pad: mode {mode!r} is not supported; choose from {', '.join(_OPTION)}")
    keyword, default = _OPTION[mode]
    option = kwargs.pop(keyword, default)
    if kwargs:
        raise ValueError(f"pad: mode {mode!r} does not take {', '.join(kwargs)}")
    device = _operands.common_device("pad", (array, option))
    x = shareable(_uploading.array_operand("pad", device, array))._alias()
    widths = _widths(pad_width, x.ndim)
    order = "F" if x.flags.f_contiguous and not x.flags.c_contiguous else "C"
    if mode in ("constant", "empty"):
        return _with_constants(x, widths, option, order)
    if any(size == 0 and any(pair) for size, pair in zip(x.shape, widths, strict=True)):
        raise ValueError(f"pad: mode {mode!r} can't extend an empty axis of shape {x.shape}")
    if not x.size:
        return _with_constants(x, widths, 0, order)
    if keyword == "reflect_type" and option not in ("even", "odd"):
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', not {option!r}")
    if mode == "linear_ramp":
        return _with_margins(x, widths, _ramp, _pairs(option, x), order)
    if mode in _STATISTICS:
        lengths = [(None, None)] * x.ndim if option is None else _counts(np.round(option), x.ndim)
        if mode in ("maximum", "minimum") and any(0 in pair for pair in lengths):
            raise ValueError(f"pad: a stat_length of 0 has no {mode}")
        return _with_margins(x, widths, partial(_statistic, _STATISTICS[mode]), lengths, order)
    if option == "odd":
        skips = [[int(mode == "reflect")] * 2] * x.ndim
        return _with_margins(x, widths, _odd_reflection, skips, order)
    return _with_copies(x, widths, mode, order)


def _with_constants(x: DeviceArray, widths: _Pairs, values: Any, order: str) -> DeviceArray:
    device, (shape, strides) = x.device, _padded_layout(x, widths, order)
    pairs = [[_operands.checked_scalar(x.dtype, v) for v in pair] for pair in _pairs(values, x)]
    expr = _operands.as_expr(device, pairs[0][0] if pairs else 0, x.dtype)
    # In a corner, the later axis wins.
    for axis, (first, last) in enumerate(pairs if np.ndim(values) else ()):
        index = index_along(shape, axis, -widths[axis][0])
        for test, limit, value in ("less", 0, first), ("greater_equal", x.shape[axis], last):
            beyond = compute(device, test, index, limit)
            expr = select(device, beyond, value, expr, x.dtype)
    if x.size:
        corner = tuple(before for before, _ in widths)
        expr = laid_over(device, expr, Piece(x, x.shape, corner), shape, strides)
    return primitives.result(device, primitives.copy(device, expr, shape), strides)


def _with_copies(x: DeviceArray, widths: _Pairs, mode: str, order: str) -> DeviceArray:
    view, (shape, strides) = x, _padded_layout(x, widths, order)
    device = view.device
    unpadded = (0 if any(pair) else step for pair, step in zip(widths, view._steps, strict=True))
    distances = primitives.iota(shape, tuple(unpadded))
    for axis, (size, pair) in enumerate(zip(view.shape, widths, strict=True)):
        if any(pair) and size > 1:
            index = index_along(shape, axis, -pair[0])
            reach = size - (mode == "reflect")
            if mode != "edge" and max(pair) > reach:
                period = reach if mode == "wrap" else 2 * reach
                index = compute(device, "remainder", index, period)
            length = _operands.constant(size, dt.INT64)
            index = apply_op(device, _SOURCE_INDEX[mode], dt.INT64, index, length)
            if view._steps[axis] != 1:
                index = compute(device, "multiply", index, view._steps[axis])
            distances = compute(device, "add", distances, index)
    return primitives.result(device, primitives.gather(view, distances), strides)


def _with_margins(
    x: DeviceArray, widths: _Pairs, margin: _Margin, options: _Pairs, order: str
) -> DeviceArray:
    """Pad one axis after another, so each sees the margins of those before it."""
    result = x
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, options, strict=True)):
        rows = moveaxis(result, axis, 0)
        parts = [result]
        if before:
            parts.insert(0, moveaxis(margin(rows, before, first), 0, axis))
        if after:
            parts.append(moveaxis(margin(rows[::-1], after, last)[::-1], 0, axis))
        if before or after:
            result = concatenate(parts, axis, dtype=x.dtype, casting="unsafe")
    return asarray(result, order=order, copy=result is x or None)


def _ramp(rows: DeviceArray, width: int, end: Any) -> DeviceArray:
    ramp: DeviceArray = linspace(end, rows[0], width, endpoint=False, dtype=rows.dtype)
    return ramp


def _statistic(name: str, rows: DeviceArray, width: int, length: int | None) -> DeviceArray:
    values, has_doubles = rows[:length], rows.device._capabilities.float64
    if rows.dtype.kind in "iu" and name in ("mean", "median") and len(values) and not has_doubles:
        value = _whole_average(name, values)
    else:
        value = getattr(_quantiles if name == "median" else _folds, name)(values, axis=0)
    if rows.dtype.kind in "iu" and value.dtype.kind == "f":
        value = _functions.rint(value)
    return broadcast_to(value, (width, *value.shape))


def _whole_average(name: str, values: DeviceArray) -> DeviceArray:
    """The rounded mean or median of integers, which float32 has too few digits for."""
    if name == "median":
        values = _sorting.sort(values, 0)[(len(values) - 1) // 2 : len(values) // 2 + 1]
    mean = Doubles.total(partial(_folds.sum, axis=0), values) / len(values)
    whole: DeviceArray = mean.rint().astype(values.dtype)
    return whole


def _odd_reflection(rows: DeviceArray, width: int, skip: int) -> DeviceArray:
    """Mirror through the edge's value. Each round doubles what there is to mirror."""
    if len(rows) == 1:
        return broadcast_to(rows, (width, *rows.shape[1:]))
    margin = rows[:0]
    while True:
        mirrored = 2 * rows[:1] - flip(rows[skip : skip + width - len(margin)], 0)
        mirrored = mirrored.astype(rows.dtype, copy=False)
        margin = concatenate([mirrored, margin])
        if len(margin) == width:
            return margin
        rows = concatenate([mirrored, rows])


def _padded_layout(x: DeviceArray, widths: _Pairs, order: str) -> tuple[Shape, Strides]:
    shape = tuple(size + sum(pair) for size, pair in zip(x.shape, widths, strict=True))
    x.device._capabilities.check_size(prod(shape) * x.itemsize)
    return shape, _layout.copy_strides(shape, _layout.dense_strides(shape), order)


def _widths(pad_width: Any, ndim: int) -> _Pairs:
    if isinstance(pad_width, dict):
        given, pad_width = pad_width, [(0, 0)] * ndim
        for axis, width in given.items():
            pad_width[axis] = np.broadcast_to(width, 2)
    widths = asnumpy(pad_width)
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad: pad_width must be of integral type, not {widths.dtype}")
    return _counts(widths, ndim)


def _counts(counts: Any, ndim: int) -> _Pairs:
    pairs: _Pairs = _paired(counts, ndim, np.broadcast_to).astype(int).tolist()
    if any(count < 0 for pair in pairs for count in pair):
        raise ValueError(f"pad: widths and lengths can't be negative, got {counts.tolist()}")
    return pairs


def _pairs(values: Any, x: DeviceArray) -> _Pairs:
    if isinstance(values, DeviceArray) or _nested.holds_arrays(values):
        table = _paired(asarray(values, device=x.device), x.ndim, broadcast_to)
    else:
        host = _operands.host_argument("pad", x.device, values)
        host = host.astype(dt.canonical(host.dtype))
        table = _paired(host, x.ndim, np.broadcast_to)
    return [(table[axis, 0], table[axis, 1]) for axis in range(x.ndim)]


def _paired(values: Any, ndim: int, broadcast: Callable[[Any, Shape], Any]) -> Any:
    if not _layout.broadcasts_to(values.shape, (ndim, 2)):
        raise ValueError(
            f"pad: expected one value, a pair, or a pair for each of {ndim} axes, "
            f"not shape {values.shape}"
        )
    return broadcast(values, (ndim, 2))
