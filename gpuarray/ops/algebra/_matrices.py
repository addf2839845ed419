"""Chains of matrix products, and the functions that `linalg` spells differently from NumPy's top
level: they work on the last two axes, and refuse more."""

import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

from numpy.linalg import LinAlgError
from numpy.typing import DTypeLike

from gpuarray.ops import _operands, _uploading
from gpuarray.ops.algebra import _products, _tensors
from gpuarray.ops.creation._filled import full_like
from gpuarray.ops.creation._triangles import eye
from gpuarray.ops.factorisations.systems import inv
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping import _axes
from gpuarray.primitives import DeviceArray


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> DeviceArray:
    """The cross products of the vectors of three components along `axis`."""
    x, y = _folds.arrays("cross", x1, x2)
    if any(len(_axes.moveaxis(vectors, axis, 0)) != 3 for vectors in (x, y)):
        raise ValueError(f"cross: axis {axis} of shapes {x.shape} and {y.shape} must have size 3")
    return _tensors.cross(x, y, axis=axis)


def diagonal(x: Any, /, *, offset: int = 0) -> DeviceArray:
    """A read-only view of a diagonal of each matrix."""
    return _axes.diagonal(x, offset, -2, -1)


def outer(x1: Any, x2: Any, /) -> DeviceArray:
    """The outer product of two vectors."""
    x, y = _folds.arrays("outer", x1, x2)
    if x.ndim != 1 or y.ndim != 1:
        raise ValueError(f"outer: needs two vectors, not shapes {x.shape} and {y.shape}")
    return _tensors.outer(x, y)


def trace(x: Any, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> DeviceArray:
    """Sum a diagonal of each matrix."""
    return _tensors.trace(x, offset, -2, -1, dtype)


def matrix_power(a: Any, n: int) -> DeviceArray:
    """Raise square matrices to a whole power. A negative one needs `inv`, perhaps on the host.

    >>> gp.linalg.matrix_power(gp.asarray([[1, 1], [1, 0]]), 10).tolist()
    [[89, 55], [55, 34]]
    """
    (x,) = _folds.arrays("matrix_power", a)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"matrix_power: needs square matrices, not shape {x.shape}")
    n = operator.index(n)
    if n == 0:
        return full_like(x, eye(x.shape[-1], dtype=x.dtype, device=x.device))
    result = base = inv(x) if n < 0 else x
    for digit in f"{abs(n):b}"[1:]:
        result = result @ result
        if digit == "1":
            result = result @ base
    return result


def multi_dot(arrays: Sequence[Any], *, out: DeviceArray | None = None) -> DeviceArray:
    """Multiply a chain of matrices in the cheapest order. The first and last may be vectors."""
    device = _operands.common_device("multi_dot", (*arrays, out))
    chain = [_uploading.array_operand("multi_dot", device, x) for x in arrays]
    if len(chain) < 2:
        raise ValueError(f"multi_dot: needs at least two arrays, got {len(chain)}")
    if len(chain) == 2:
        return _products.dot(chain[0], chain[1], out)
    if {chain[0].ndim, chain[-1].ndim} - {1, 2} or any(x.ndim != 2 for x in chain[1:-1]):
        raise LinAlgError(f"multi_dot: needs matrices, not shapes {[x.shape for x in chain]}")
    # Matrix n of the chain has the shape (sides[n], sides[n + 1]).
    sides = [len(chain[0]) if chain[0].ndim == 2 else 1, *(len(x) for x in chain[1:])]
    sides.append(chain[-1].shape[1] if chain[-1].ndim == 2 else 1)

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The multiplications that these factors need, and where to divide them."""
        ends = sides[start] * sides[stop]
        costs = (
            (cheapest(start, cut)[0] + cheapest(cut, stop)[0] + ends * sides[cut], cut)
            for cut in range(start + 1, stop)
        )
        return min(costs, default=(0, start))

    def product(start: int, stop: int, target: DeviceArray | None = None) -> DeviceArray:
        if stop - start == 1:
            return chain[start]
        cut = cheapest(start, stop)[1]
        return _products.dot(product(start, cut), product(cut, stop), target)

    return product(0, len(chain), out)
