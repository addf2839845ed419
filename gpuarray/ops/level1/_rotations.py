"""Plane rotations: constructing them, and applying them to a pair of vectors."""

from collections.abc import Mapping
from typing import Any

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray
from gpuarray.graph import _node
from gpuarray.graph._build import node_of
from gpuarray.graph._node import Node
from gpuarray.graph._write import write
from gpuarray.kernels._operations import REAL_TIMES, ROTG, ROTMG, Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.ops.level1._arguments import coefficient, scalar, vectors
from gpuarray.ops.level1._updates import Vector

__all__ = ["rot", "rotg", "rotm", "rotmg"]


def rot(x: Vector, y: Vector, c: Any, s: Any, /) -> tuple[Vector, Vector]:
    """Set `x, y = c*x + s*y, c*y - conj(s)*x` in one kernel, and return them. `c` is real.

    >>> [v.tolist() for v in gp.rot(gp.asarray([1.0]), gp.asarray([2.0]), 0, 1)]
    [[2.0], [-1.0]]
    """
    engine, views = vectors("rot", {"x": x, "y": y}, written="xy", others=(c, s))
    dtype, real = views[0].dtype, dt.real_counterpart(views[0].dtype)
    c, s = scalar("rot", "c", c, real), scalar("rot", "s", s, dtype)
    with engine.lock:
        a, b = map(node_of, views)
        cosine, sine = coefficient(engine, c, real), coefficient(engine, s, dtype)
        ca, cb = (apply_op(engine, REAL_TIMES, dtype, cosine, node) for node in (a, b))
        sb = compute(engine, "multiply", sine, b)
        sa = compute(engine, "multiply", compute(engine, "conjugate", sine), a)
        write(engine, views, (compute(engine, "add", ca, sb), compute(engine, "subtract", cb, sa)))
    return x, y


def rotm(x: Vector, y: Vector, param: Any, /) -> tuple[Vector, Vector]:
    """Set `x, y = h11*x + h12*y, h21*x + h22*y` for real vectors in one kernel, and return them.

    `param` is `[flag, h11, h21, h12, h22]`, on the host or the device. Flag -1 uses all four
    entries, 0 implies h11 = h22 = 1, 1 implies h12 = 1 and h21 = -1, and -2 changes nothing.

    >>> [v.tolist() for v in gp.rotm(gp.asarray([1.0]), gp.asarray([2.0]), [0, 0, 3, 4, 0])]
    [[9.0], [5.0]]
    """
    engine, views = vectors("rotm", {"x": x, "y": y}, written="xy", others=(param,))
    dtype = views[0].dtype
    if dtype.kind == "c":
        raise TypeError(f"rotm: x and y have dtype {dtype}, but it is real only; use rot")
    on_device = isinstance(param, DeviceArray)
    param = param if on_device else _operands.host_argument("rotm", engine, param)
    if param.shape != (5,):
        raise ValueError(f"rotm: param has shape {param.shape}; pass [flag, h11, h21, h12, h22]")
    if not on_device and param[0] not in (-2, -1, 0, 1):
        raise ValueError(f"rotm: the flag param[0] is {param[0]}; it must be -2, -1, 0 or 1")
    entries = [scalar("rotm", "param", param[n, ...], dtype) for n in range(5)]
    with engine.lock:
        a, b = map(node_of, views)
        flag, h11, h21, h12, h22 = (coefficient(engine, entry, dtype) for entry in entries)
        unit_diagonal, unit_corners = (compute(engine, n, flag, 0) for n in ("equal", "greater"))
        unchanged = compute(engine, "equal", flag, -2)

        def row(old: Node, left: Node, right: Node) -> Node:
            terms = compute(engine, "multiply", left, a), compute(engine, "multiply", right, b)
            return select(engine, unchanged, old, compute(engine, "add", *terms), dtype)

        h11, h22 = (select(engine, unit_diagonal, 1, h, dtype) for h in (h11, h22))
        h12 = select(engine, unit_corners, 1, h12, dtype)
        h21 = select(engine, unit_corners, -1, h21, dtype)
        write(engine, views, (row(a, h11, h12), row(b, h21, h22)))
    return x, y


def rotg(a: Any, b: Any, /) -> tuple[Any, Any, Any, Any]:
    """Return `(r, z, c, s)` of reference BLAS: the rotation `c, s` takes `(a, b)` to `(r, 0)`.

    For complex input `c` is real and `z` is `b`, which `zrotg` leaves alone. With a 0-d array
    among the inputs the results stay on the device; otherwise they are NumPy scalars.

    >>> [float(v) for v in gp.rotg(4.0, 3.0)]
    [5.0, 0.6, 0.8, 0.6]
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
    engine = _operands.common_engine(op.name, given.values())
    values = [scalar(op.name, label, value) for label, value in given.items()]
    dtypes = {value.dtype for value in values if isinstance(value, DeviceArray)}
    if len(dtypes) > 1 or any(dtype.kind not in "fc" for dtype in dtypes):
        found = " and ".join(sorted(map(str, dtypes)))
        raise TypeError(f"{op.name}: the arrays have dtype {found}; give them one inexact dtype")
    dtype = _operands.result_type(engine, [*values, 1.0])
    if op is ROTMG and dtype.kind == "c":
        raise TypeError(f"rotmg: the inputs have dtype {dtype}, but it is real only; use rotg")
    with engine.lock:
        inputs = [coefficient(engine, value, dtype) for value in values]
        node = apply_op(engine, op, dtype, _node.positions((count,), (1,)), *inputs)
        return _operands.new_result(engine, node, ()), bool(dtypes)
