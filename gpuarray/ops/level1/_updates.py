"""The level-1 routines that change a vector. Each is one map kernel, and none waits."""

from typing import Any, TypeVar

from gpuarray._array import DeviceArray
from gpuarray.graph._build import node_of
from gpuarray.graph._node import Node
from gpuarray.graph._write import write
from gpuarray.ops._compute import compute
from gpuarray.ops._operands import constant
from gpuarray.ops.level1._arguments import is_host_zero, scalar, scaled, unless_zero, vectors

__all__ = ["axpby", "axpy", "scal", "swap"]

Vector = TypeVar("Vector", bound=DeviceArray)


def swap(x: DeviceArray, y: DeviceArray, /) -> None:
    """Exchange the elements of `x` and `y`.

    >>> v = gp.asarray([1.0, 2.0, 3.0, 4.0])
    >>> gp.swap(v[::2], v[1::2])
    >>> v.tolist()
    [2.0, 1.0, 4.0, 3.0]
    """
    engine, views = vectors("swap", {"x": x, "y": y}, written="xy")
    with engine.lock:
        write(engine, views, [node_of(view) for view in reversed(views)])


def scal(alpha: Any, x: Vector, /) -> Vector:
    """Multiply `x` by `alpha` in place and return it. A zero multiplies too, so NaN stays.

    >>> gp.scal(2, gp.asarray([1.0, 2.0])).tolist()
    [2.0, 4.0]
    """
    engine, (view,) = vectors("scal", {"x": x}, written="x", others=(alpha,))
    alpha = scalar("scal", "alpha", alpha, view.dtype)
    with engine.lock:
        write(engine, (view,), (scaled(engine, alpha, node_of(view)),))
    return x


def copy(x: Any, y: Vector, /) -> Vector:
    """Copy `x` into `y` and return `y`.

    >>> gp.blas.copy([1.0, 2.0], gp.empty(2)).tolist()
    [1.0, 2.0]
    """
    engine, (source, target) = vectors("copy", {"x": x, "y": y}, written="y")
    with engine.lock:
        write(engine, (target,), (node_of(source),))
    return y


def axpy(alpha: Any, x: Any, y: Vector, /) -> Vector:
    """Add `alpha * x` to `y` in place and return `y`. If `alpha` is 0, `x` isn't used.

    >>> gp.axpy(2, gp.asarray([1.0, 2.0]), gp.asarray([10.0, 10.0])).tolist()
    [12.0, 14.0]
    """
    engine, (source, target) = vectors("axpy", {"x": x, "y": y}, written="y", others=(alpha,))
    alpha = scalar("axpy", "alpha", alpha, target.dtype)
    if is_host_zero(alpha):
        return y
    with engine.lock:
        old = node_of(target)

        def updated() -> Node:
            return compute(engine, "add", scaled(engine, alpha, node_of(source)), old)

        write(engine, (target,), (unless_zero(engine, alpha, updated, lambda: old),))
    return y


def axpby(alpha: Any, x: Any, beta: Any, y: Vector, /) -> Vector:
    """Set `y` to `alpha * x + beta * y` and return it. A term whose factor is 0 is dropped.

    >>> gp.axpby(2, gp.asarray([1.0]), 0, gp.asarray([gp.nan])).tolist()
    [2.0]
    """
    given = {"x": x, "y": y}
    engine, (source, target) = vectors("axpby", given, written="y", others=(alpha, beta))
    alpha = scalar("axpby", "alpha", alpha, target.dtype)
    beta = scalar("axpby", "beta", beta, target.dtype)
    with engine.lock:
        new, old = scaled(engine, alpha, node_of(source)), scaled(engine, beta, node_of(target))

        def with_x() -> Node:
            return unless_zero(engine, beta, lambda: compute(engine, "add", new, old), lambda: new)

        def without_x() -> Node:
            return unless_zero(engine, beta, lambda: old, lambda: constant(0, target.dtype))

        write(engine, (target,), (unless_zero(engine, alpha, with_x, without_x),))
    return y
