"""Plane rotations: constructing them, and applying them to a pair of vectors."""

from collections.abc import Mapping
from typing import Any

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.kernels._operations import REAL_TIMES, ROTG, ROTMG, Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.ops.level1._arguments import coefficient, scalar, vectors
from gpuarray.ops.level1._updates import Vector
from gpuarray.primitives import DeviceArray

__all__ = ["rot", "rotg", "rotm", "rotmg"]


def rot(x: Vector, y: Vector, c: Any, s: Any, /) -> tuple[Vector, Vector]:
    """Set `x, y = c*x + s*y, c*y - conj(s)*x` in one kernel, and return them. `c` is real.

    >>> [v.tolist() for v in gp.rot(gp.asarray([1.0]), gp.asarray([2.0]), 0, 1)]
    [[2.0], [-1.0]]
    """
    device, views = vectors("rot", {"x": x, "y": y}, written="xy", others=(c, s))
    dtype, real = views[0].dtype, dt.real_counterpart(views[0].dtype)
    c, s = scalar("rot", "c", c, real), scalar("rot", "s", s, dtype)
    a, b = views
    cosine, sine = coefficient(device, c, real), coefficient(device, s, dtype)
    ca, cb = (apply_op(device, REAL_TIMES, dtype, cosine, expr) for expr in (a, b))
    sb = compute(device, "multiply", sine, b)
    sa = compute(device, "multiply", compute(device, "conjugate", sine), a)
    primitives.assign(views, (compute(device, "add", ca, sb), compute(device, "subtract", cb, sa)))
    return x, y


def rotm(x: Vector, y: Vector, param: Any, /) -> tuple[Vector, Vector]:
    """Set `x, y = h11*x + h12*y, h21*x + h22*y` for real vectors in one kernel, and return them.

    `param` is `[flag, h11, h21, h12, h22]`, on the host or the device. Flag -1 uses all four
    entries, 0 implies h11 = h22 = 1, 1 implies h12 = 1 and h21 = -1, and -2 changes nothing.

    >>> [v.tolist() for v in gp.rotm(gp.asarray([1.0]), gp.asarray([2.0]), [0, 0, 3, 4, 0])]
    [[9.0], [5.0]]
    """
    device, views = vectors("rotm", {"x": x, "y": y}, written="xy", others=(param,))
    dtype = views[0].dtype
    if dtype.kind == "c":
        raise TypeError(f"rotm: x and y have dtype {dtype}, but it is real only; use rot")
    on_device = isinstance(param, DeviceArray)
    param = param if on_device else _operands.host_argument("rotm", device, param)
    if param.shape != (5,):
        raise ValueError(f"rotm: param has shape {param.shape}; pass [flag, h11, h21, h12, h22]")
    if not on_device and param[0] not in (-2, -1, 0, 1):
        raise ValueError(f"rotm: the flag param[0] is {param[0]}; it must be -2, -1, 0 or 1")
    entries = [scalar("rotm", "param", param[n, ...], dtype) for n in range(5)]
    a, b = views
    flag, h11, h21, h12, h22 = (coefficient(device, entry, dtype) for entry in entries)
    unit_diagonal, unit_corners = (compute(device, n, flag, 0) for n in ("equal", "greater"))
    unchanged = compute(device, "equal", flag, -2)

    def row(old: DeviceArray, left: DeviceArray, right: DeviceArray) -> DeviceArray:
        terms = compute(device, "multiply", left, a), compute(device, "multiply", right, b)
        return select(device, unchanged, old, compute(device, "add", *terms), dtype)

    h11, h22 = (select(device, unit_diagonal, 1, h, dtype) for h in (h11, h22))
    h12 = select(device, unit_corners, 1, h12, dtype)
    h21 = select(device, unit_corners, -1, h21, dtype)
    primitives.assign(views, (row(a, h11, h12), row(b, h21, h22)))
    return x, y


def rotg(a: Any, b: Any, /) -> tuple[Any, Any, Any, Any]:
    """Return `(r, z, c, s)` of reference BLAS: the rotation `c, s` takes `(a, b)` to `(r, 0)`.

    For complex input `c` is real and `z` is `b`, which `zrotg` leaves alone. With a 0-d array
    among the inputs the results stay on the device; otherwise they are NumPy scalars.

    >>> print(*gp.rotg(4.0, 3.0))
    5.0 0.6 0.8 0.6
    """
    results, on_device = _construct(ROTG, {"a": a, "b": b}, 4)
    r, z, c, s = (results[n] for n in range(4)) if on_device else results.get()
    return r, z, c.real, s


def rotmg(d1: Any, d2: Any, x1: Any, y1: Any, /) -> tuple[Any, Any, Any, DeviceArray]:
    """Return `(d1, d2, x1, param)` of reference BLAS, where `rotm` with `param` zeroes `y1`.

    `param` is a device vector, and its entries that the flag implies are 0. With a 0-d array
    among the inputs the other results stay on the device; otherwise they are NumPy scalars.

    >>> gp.rotmg(1.0, 1.0, 2.0, 1.0)[3].tolist()
    [0.0, 0.0, -0.5, 0.5, 0.0]
    """
    results, on_device = _construct(ROTMG, {"d1": d1, "d2": d2, "x1": x1, "y1": y1}, 8)
    d1, d2, x1 = (results[n] for n in range(3)) if on_device else results[:3].get()
    return d1, d2, x1, results[3:]


def _construct(op: Op, given: Mapping[str, Any], count: int) -> tuple[DeviceArray, bool]:
    """All of a routine's results as one vector, and whether any input was on the device."""
    device = _operands.common_device(op.name, given.values())
    values = [scalar(op.name, label, value) for label, value in given.items()]
    dtypes = {value.dtype for value in values if isinstance(value, DeviceArray)}
    if len(dtypes) > 1 or any(dtype.kind not in "fc" for dtype in dtypes):
        found = " and ".join(sorted(map(str, dtypes)))
        raise TypeError(f"{op.name}: the arrays have dtype {found}; give them one inexact dtype")
    dtype = _operands.result_type(device, [*values, 1.0])
    if op is ROTMG and dtype.kind == "c":
        raise TypeError(f"rotmg: the inputs have dtype {dtype}, but it is real only; use rotg")
    inputs = [coefficient(device, value, dtype) for value in values]
    expr = apply_op(device, op, dtype, primitives.iota((count,), (1,)), *inputs)
    return _operands.new_result(device, expr, ()), bool(dtypes)
