"""The products that sum over no axis, and the trace. None waits."""

from typing import Any

from numpy.typing import DTypeLike

from gpuarray._warnings import warn
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.elementwise._ufunc import UFUNCS
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping import _axes, _joins
from gpuarray.primitives import DeviceArray

__all__ = ["cross", "kron", "outer", "trace"]


def outer(a: Any, b: Any, out: DeviceArray | None = None) -> DeviceArray:
    """The matrix of `a[i] * b[j]`, for the flattened arrays. It fuses into what uses it.

    >>> gp.outer(gp.asarray([1, 2]), [1, 10]).tolist()
    [[1, 10], [2, 20]]
    """
    device = _operands.common_device("outer", (a, b, out))
    x, y = (_uploading.array_operand("outer", device, value) for value in (a, b))
    result: DeviceArray = UFUNCS["multiply"](x.reshape(-1, 1), y.reshape(-1), out=out)
    return result


def kron(a: Any, b: Any) -> DeviceArray:
    """The Kronecker product: a block `a[i, j, ...] * b` for each element of `a`.

    >>> gp.kron(gp.asarray([1, 10]), [1, 2, 3]).tolist()
    [1, 2, 3, 10, 20, 30]
    """
    x, y = _folds.arrays("kron", a, b)
    if not (x.ndim and y.ndim):
        return x * y
    ndim = max(x.ndim, y.ndim)
    x, y = x[(None,) * (ndim - x.ndim)], y[(None,) * (ndim - y.ndim)]
    blocks: DeviceArray = x[(slice(None), None) * ndim] * y[(None, slice(None)) * ndim]
    return blocks.reshape([m * n for m, n in zip(x.shape, y.shape, strict=True)])


def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> DeviceArray:
    """The cross products of the vectors along `axisa` and `axisb`, placed along `axisc`.

    `axis` sets all three. Vectors of two components lie in a plane, and are deprecated as in NumPy.

    >>> gp.cross(gp.asarray([1, 0, 0]), [0, 1, 0]).tolist()
    [0, 0, 1]
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = _folds.arrays("cross", a, b)
    u, v = _components(x, axisa), _components(y, axisb)

    def across(i: int, j: int) -> DeviceArray:
        # A missing component is left out, since as a zero it would turn an infinity into NaN.
        if max(i, j) < min(len(u), len(v)):
            return u[i] * v[j] - u[j] * v[i]
        return u[i] * v[j] if i < len(u) and j < len(v) else -(u[j] * v[i])

    if len(u) == len(v) == 2:
        return across(0, 1)[...]
    vectors = _joins.stack([across(1, 2), across(2, 0), across(0, 1)], -1)
    return _axes.moveaxis(asarray(vectors, order="C"), -1, axisc)


def trace(
    a: Any,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Sum a diagonal of two axes.

    >>> int(gp.trace(gp.arange(9).reshape(3, 3)))
    12
    """
    x = _uploading.array_operand("trace", _operands.common_device("trace", (a, out)), a)
    return _folds.sum(_axes.diagonal(x, offset, axis1, axis2), -1, dtype, out)


def _components(x: DeviceArray, axis: int) -> list[DeviceArray]:
    vectors = _axes.moveaxis(_axes.with_axes("cross", x, 1), axis, 0)
    if len(vectors) not in (2, 3):
        raise ValueError(f"cross: axis {axis} of shape {x.shape} must have 2 or 3 components")
    if len(vectors) == 2:
        message = "cross: vectors of 2 components are deprecated since NumPy 2.0; give them a third"
        warn(message, DeprecationWarning)
    return [vectors[n, ...] for n in range(len(vectors))]
