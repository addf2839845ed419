"""Interpolation in tables. It is an element-wise operation, so it fuses."""

from typing import Any

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.kernels._operations import COSTLY, FROM_PARTS, Op
from gpuarray.ops import _inquiry, _operands, _uploading
from gpuarray.ops._compute import apply_op
from gpuarray.ops.creation import _sources
from gpuarray.ops.ordering import _sorting
from gpuarray.ops.reductions._folds import arrays
from gpuarray.ops.shaping import _inspection, _joins, _views
from gpuarray.primitives import DeviceArray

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
    device = _operands.common_device("interp", (x, left, right, period))
    if xs.ndim != 1 or xs.shape != ys.shape or not xs.size:
        raise ValueError(
            "interp: xp and fp must be vectors of one length, and not empty; "
            f"their shapes are {xs.shape} and {ys.shape}"
        )
    ends = [
        None if end is None else _uploading.operand("interp", device, end) for end in (left, right)
    ]
    if any(_inspection.ndim(end) for end in ends if end is not None):
        raise TypeError("interp: left and right must be scalars")
    if any(map(_inquiry.iscomplexobj, (x, xs, *(ends if ys.dtype.kind != "c" else ())))):
        raise TypeError("interp: only fp may be complex, and with it left and right")
    real = device._capabilities.fit(dt.FLOAT64)
    x, xs = x.astype(real, copy=False), xs.astype(real, copy=False)
    if period is not None:
        if period == 0:
            raise ValueError("interp: period must not be zero")
        x, (xs, ys), ends = x % abs(period), _one_period(xs, ys, abs(period)), [None, None]
    ends = [
        ys[place, ...] if end is None else end for place, end in zip((0, -1), ends, strict=True)
    ]
    xs = _sources.ascontiguousarray(xs)
    if ys.dtype.kind == "c":
        parts = [
            _line(x, xs, part(ys), list(map(part, ends))) for part in (_views.real, _views.imag)
        ]
        expr = apply_op(device, FROM_PARTS, device._capabilities.fit(dt.COMPLEX128), *parts)
    else:
        expr = _line(x, xs, ys, ends)
    return _operands.new_result(device, expr, ())


def _line(x: DeviceArray, xs: DeviceArray, ys: DeviceArray, ends: list[Any]) -> DeviceArray:
    device, dtype = x.device, x.dtype
    return apply_op(
        device,
        _INTERPOLATE,
        dtype,
        primitives.table(xs),
        primitives.table(_sources.ascontiguousarray(ys, dtype)),
        _operands.constant(len(xs), dt.INT64),
        *(_operands.as_expr(device, value, dtype) for value in (*ends, x)),
    )


def _one_period(xs: DeviceArray, ys: DeviceArray, period: Any) -> tuple[DeviceArray, DeviceArray]:
    """The points within a period in order, and their neighbour on each side."""
    xs = xs % period
    order = _sorting.argsort(xs)
    xs, ys = xs[order], ys[order]
    around = _joins.concatenate([xs[-1:] - period, xs, xs[:1] + period])
    return around, _joins.concatenate([ys[-1:], ys, ys[:1]])
