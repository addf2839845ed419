"""Interpolation in tables. It is an element-wise operation, so it fuses."""

from typing import Any

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray
from gpuarray.graph import _build
from gpuarray.graph._node import Node
from gpuarray.kernels._operations import COSTLY, FROM_PARTS, Op
from gpuarray.ops import _operands
from gpuarray.ops import _public as gp
from gpuarray.ops._compute import apply_op
from gpuarray.ops.reductions._folds import arrays

__all__ = ["interp"]

_INTERPOLATE = Op("interp", {"f": "interpolate_$T($a, $b, $c, $d, $e, $f)"}, 2 * COSTLY)


def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> DeviceArray:
    """The values at `x` of the broken line through the points (`xp`, `fp`), where `xp` rises.

    Beyond its ends they are `left` and `right`, by default those of the ends, or repeat with a
    `period`.

    >>> gp.interp(gp.asarray([0.5, 2.5, 9.0]), [0, 2, 3], [0, 4, 0], right=-1).tolist()
    [1.0, 2.0, -1.0]
    """
    x, xs, ys = arrays("interp", x, xp, fp)
    engine = _operands.common_engine("interp", (x, left, right, period))
    if xs.ndim != 1 or xs.shape != ys.shape or not xs.size:
        raise ValueError(
            "interp: xp and fp must be vectors of one length, and not empty; "
            f"their shapes are {xs.shape} and {ys.shape}"
        )
    ends = [
        None if end is None else _operands.operand("interp", engine, end) for end in (left, right)
    ]
    if any(gp.ndim(end) for end in ends if end is not None):
        raise TypeError("interp: left and right must be scalars")
    if any(map(gp.iscomplexobj, (x, xs, *(ends if ys.dtype.kind != "c" else ())))):
        raise TypeError("interp: only fp may be complex, and with it left and right")
    real = engine.capabilities.fit(dt.FLOAT64)
    x, xs = x.astype(real, copy=False), xs.astype(real, copy=False)
    if period is not None:
        if period == 0:
            raise ValueError("interp: period must not be zero")
        x, (xs, ys), ends = x % abs(period), _one_period(xs, ys, abs(period)), [None, None]
    ends = [
        ys[place, ...] if end is None else end for place, end in zip((0, -1), ends, strict=True)
    ]
    xs = gp.ascontiguousarray(xs)
    with engine.lock:
        if ys.dtype.kind == "c":
            parts = [_line(x, xs, part(ys), list(map(part, ends))) for part in (gp.real, gp.imag)]
            node = apply_op(engine, FROM_PARTS, engine.capabilities.fit(dt.COMPLEX128), *parts)
        else:
            node = _line(x, xs, ys, ends)
        return _operands.new_result(engine, node, ())


def _line(x: DeviceArray, xs: DeviceArray, ys: DeviceArray, ends: list[Any]) -> Node:
    engine, dtype = x._view.storage.engine, x.dtype
    return apply_op(
        engine,
        _INTERPOLATE,
        dtype,
        _build.table_of(xs._view),
        _build.table_of(gp.ascontiguousarray(ys, dtype)._view),
        _operands.constant(len(xs), dt.INT64),
        *(_operands.as_node(engine, _operands.term(value), dtype) for value in (*ends, x)),
    )


def _one_period(xs: DeviceArray, ys: DeviceArray, period: Any) -> tuple[DeviceArray, DeviceArray]:
    """The points within a period in order, and their neighbour on each side."""
    xs = xs % period
    order = gp.argsort(xs)
    xs, ys = xs[order], ys[order]
    around = gp.concatenate([xs[-1:] - period, xs, xs[:1] + period])
    return around, gp.concatenate([ys[-1:], ys, ys[:1]])
