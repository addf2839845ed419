"""Arithmetic on polynomials, as vectors of coefficients that start with the highest power.

As in NumPy, a `poly1d` among the arguments makes the result one. That is an object on the host.
"""

import operator
from typing import Any

import numpy as np

from gpuarray.ops import _operands, _uploading
from gpuarray.ops.algebra._convolution import convolve
from gpuarray.ops.creation._filled import arange, zeros, zeros_like
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping._joins import concatenate
from gpuarray.primitives import DeviceArray

__all__ = ["polyadd", "polyder", "polydiv", "polyint", "polymul", "polysub", "polyval"]

_NEGLIGIBLE = 1e-8  # NumPy drops a remainder's leading coefficients up to this size


def polyval(p: Any, x: Any) -> Any:
    """The polynomial's value at `x`, by Horner's rule. It fuses into what uses it.

    >>> gp.polyval([1, 0, -1], gp.asarray([2, 3])).tolist()
    [3, 8]
    """
    if isinstance(x, np.poly1d):
        return np.polyval(np.asarray(p), x)
    device = _operands.common_device("polyval", (p, x))
    points = _uploading.array_operand("polyval", device, x)
    if isinstance(p, DeviceArray):
        coefficients: Any = (p[n, ...] for n in range(len(p)))
    else:  # they become the kernel's arguments, so nothing is uploaded
        host = _operands.host_array("polyval", p)
        coefficients = host.astype(_operands.own_dtype(device, p, host))
    value = zeros_like(points)
    for coefficient in coefficients:
        value = value * points + coefficient
    return value


def polyadd(a1: Any, a2: Any) -> Any:
    """The sum of two polynomials."""
    x, y = _padded("polyadd", a1, a2)
    return _like(x + y, a1, a2)


def polysub(a1: Any, a2: Any) -> Any:
    """The difference of two polynomials."""
    x, y = _padded("polysub", a1, a2)
    return _like(x - y, a1, a2)


def polymul(a1: Any, a2: Any) -> Any:
    """The product of two polynomials. It drops their leading zeros, so it waits for the device."""
    x, y = (_without_leading(p, p == 0) for p in _vectors("polymul", a1, a2))
    return _like(convolve(x, y), a1, a2)


def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    """The quotient and the remainder. The remainder's length depends on values, so it waits.

    >>> [part.tolist() for part in gp.polydiv(gp.asarray([1, 0, 1]), [1, 1])]
    [[1.0, -1.0], [2.0]]
    """
    rest, divisor = (p + 0.0 for p in _vectors("polydiv", u, v))
    rest = rest.astype((rest[0] + divisor[0]).dtype)
    steps, scale = len(rest) - len(divisor) + 1, 1.0 / divisor[0]
    quotient = zeros(max(steps, 1), rest.dtype, device=rest.device)
    for n in range(steps):
        quotient[n] = scale * rest[n]
        rest[n : n + len(divisor)] -= quotient[n] * divisor
    remainder = _without_leading(rest, abs(rest) <= _NEGLIGIBLE)
    return _like(quotient, u, v), _like(remainder, u, v)


def polyder(p: Any, m: int = 1) -> Any:
    """The derivative of order `m`."""
    (x,) = _vectors("polyder", p)
    for _ in range(_order("polyder", m)):
        x = x[:-1] * arange(len(x) - 1, 0, -1, device=x.device)
    return _like(x, p)


def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    """The antiderivative of order `m`. `k` has the constant of each integration, or one for all."""
    order = _order("polyint", m)
    x, constants = _vectors("polyint", p, [0.0] if k is None else k)
    if len(constants) != 1 and len(constants) < order:
        raise ValueError(f"polyint: k needs 1 constant or {order}, but has {len(constants)}")
    for n in range(order):
        constant = constants if len(constants) == 1 else constants[n : n + 1]
        x = concatenate([x / arange(len(x), 0, -1, device=x.device), constant])
    return _like(x, p)


def _vectors(name: str, *polynomials: Any) -> list[DeviceArray]:
    arrays = _folds.arrays(name, *polynomials)
    if any(x.ndim > 1 for x in arrays):
        raise ValueError(f"{name}: needs vectors, not shapes {[x.shape for x in arrays]}")
    return [x if x.ndim else x[None] for x in arrays]


def _padded(name: str, a1: Any, a2: Any) -> list[DeviceArray]:
    arrays = _vectors(name, a1, a2)
    terms = max(map(len, arrays))
    return [
        x if len(x) == terms else concatenate([zeros_like(x, shape=terms - len(x)), x])
        for x in arrays
    ]


def _without_leading(x: DeviceArray, dropped: Any) -> DeviceArray:
    """`x` from its first coefficient that isn't `dropped`, or else its last."""
    if not len(x):
        return zeros_like(x, shape=1)
    dropped[-1] = False
    return x[int(dropped.argmin()) :]


def _order(name: str, m: Any) -> int:
    if operator.index(m) < 0:
        raise ValueError(f"{name}: the order must not be negative, got {m}")
    return operator.index(m)


def _like(result: DeviceArray, *given: Any) -> Any:
    return np.poly1d(result.get()) if any(isinstance(p, np.poly1d) for p in given) else result
