"""The level-1 routines that change a vector. Each is one map kernel, and none waits."""

from typing import Any, TypeVar

from gpuarray import primitives
from gpuarray.ops._compute import compute
from gpuarray.ops._operands import constant
from gpuarray.ops.level1._arguments import is_host_zero, scalar, scaled, unless_zero, vectors
from gpuarray.primitives import DeviceArray

__all__ = ["axpby", "axpy", "scal", "swap"]

Vector = TypeVar("Vector", bound=DeviceArray)


def swap(x: DeviceArray, y: DeviceArray, /) -> None:
    """Exchange the elements of `x` and `y`.

    >>> v = gp.asarray([1.0, 2.0, 3.0, 4.0])
    >>> gp.swap(v[::2], v[1::2])
    >>> v.tolist()
    [2.0, 1.0, 4.0, 3.0]
    """
    _, views = vectors("swap", {"x": x, "y": y}, written="xy")
    primitives.assign(views, views[::-1])


def scal(alpha: Any, x: Vector, /) -> Vector:
    """Multiply `x` by `alpha` in place and return it. A zero multiplies too, so NaN stays.

    >>> gp.scal(2, gp.asarray([1.0, 2.0])).tolist()
    [2.0, 4.0]
    """
    device, (view,) = vectors("scal", {"x": x}, written="x", others=(alpha,))
    alpha = scalar("scal", "alpha", alpha, view.dtype)
    primitives.assign((view,), (scaled(device, alpha, view),))
    return x


def copy(x: Any, y: Vector, /) -> Vector:
    """Copy `x` into `y` and return `y`.

    >>> gp.blas.copy([1.0, 2.0], gp.empty(2)).tolist()
    [1.0, 2.0]
    """
    _, (source, target) = vectors("copy", {"x": x, "y": y}, written="y")
    primitives.assign((target,), (source,))
    return y


def axpy(alpha: Any, x: Any, y: Vector, /) -> Vector:
    """Add `alpha * x` to `y` in place and return `y`. If `alpha` is 0, `x` isn't used.

    >>> gp.axpy(2, gp.asarray([1.0, 2.0]), gp.asarray([10.0, 10.0])).tolist()
    [12.0, 14.0]
    """
    device, (source, target) = vectors("axpy", {"x": x, "y": y}, written="y", others=(alpha,))
    alpha = scalar("axpy", "alpha", alpha, target.dtype)
    if is_host_zero(alpha):
        return y
    old = target

    def updated() -> DeviceArray:
        return compute(device, "add", scaled(device, alpha, source), old)

    primitives.assign((target,), (unless_zero(device, alpha, updated, lambda: old),))
    return y


def axpby(alpha: Any, x: Any, beta: Any, y: Vector, /) -> Vector:
    """Set `y` to `alpha * x + beta * y` and return it. A term whose factor is 0 is dropped.

    >>> gp.axpby(2, gp.asarray([1.0]), 0, gp.asarray([gp.nan])).tolist()
    [2.0]
    """
    given = {"x": x, "y": y}
    device, (source, target) = vectors("axpby", given, written="y", others=(alpha, beta))
    alpha = scalar("axpby", "alpha", alpha, target.dtype)
    beta = scalar("axpby", "beta", beta, target.dtype)
    new, old = scaled(device, alpha, source), scaled(device, beta, target)

    def with_x() -> DeviceArray:
        return unless_zero(device, beta, lambda: compute(device, "add", new, old), lambda: new)

    def without_x() -> DeviceArray:
        return unless_zero(device, beta, lambda: old, lambda: constant(0, target.dtype))

    primitives.assign((target,), (unless_zero(device, alpha, with_x, without_x),))
    return y
