"""Making index arrays, and converting between flat positions and coordinates."""

import operator
from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray._dtypes import Shape
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute
from gpuarray.ops.creation import _filled, _triangles
from gpuarray.ops.indexing import _bounds, _distances, _selecting, _taking
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray

__all__ = [
    "diag_indices",
    "diag_indices_from",
    "ix_",
    "mask_indices",
    "ndenumerate",
    "ravel_multi_index",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "unravel_index",
]

Indices = tuple[DeviceArray, ...]


def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Any, ...]:
    """The coordinates of flat positions in `shape`. This waits for their check.

    >>> [int(axis) for axis in gp.unravel_index(gp.asarray(7), (3, 5))]
    [1, 2]
    """
    if _operands.is_host_scalar(indices):
        return np.unravel_index(indices, shape, order)  # type: ignore[call-overload,no-any-return]
    (index,) = _integer_arrays("unravel_index", [indices])
    sizes, forwards = _sizes("unravel_index", shape), _is_c_order(order)
    if index.ndim and not sizes:
        raise ValueError("unravel_index: a shape without axes takes a single position")
    _check("unravel_index", [index], [prod(sizes)])
    rest = index.astype(dt.INT64)[()]
    return _selecting.unravelled(rest, sizes if forwards else sizes[::-1])[:: 1 if forwards else -1]


def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> Any:
    """The flat positions of coordinates in the shape `dims`.

    `mode` is one of `take`'s, or one for each axis. With "raise" this waits for the check.

    >>> gp.ravel_multi_index(([0, 2], [1, 4]), (3, 5)).tolist()
    [1, 14]
    """
    name, given = "ravel_multi_index", list(multi_index)
    if all(map(_operands.is_host_scalar, given)):
        return np.ravel_multi_index(given, dims, mode, order)  # type: ignore[call-overload]
    indices, sizes = _integer_arrays(name, given), _sizes(name, dims)
    modes = [_taking.checked_mode(name, m) for m in ([mode] if isinstance(mode, str) else mode)]
    modes *= len(sizes) if isinstance(mode, str) else 1
    if not len(indices) == len(modes) == len(sizes):
        raise ValueError(
            f"{name}: got {len(indices)} coordinates and {len(modes)} modes for shape {sizes}"
        )
    axes = list(range(len(sizes)))[:: 1 if _is_c_order(order) else -1]
    device, shape = (
        indices[0].device,
        np.broadcast_shapes(*(i.shape for i in indices)),
    )
    if 0 in sizes and 0 not in shape:
        raise ValueError(f"{name}: shape {sizes} has no elements")
    strict = [a for a in axes if modes[a] == "raise" and 0 not in shape]
    _check(name, [indices[a] for a in strict], [sizes[a] for a in strict])
    total: Any = 0
    for axis, (index, size, how) in enumerate(zip(indices, sizes, modes, strict=True)):
        step = prod(sizes[inner] for inner in axes[axes.index(axis) + 1 :])
        expr = _distances.in_range(device, index, size, how)
        total = compute(device, "add", compute(device, "multiply", expr, step), total)
    return _operands.new_result(device, total, indices)


def ix_(*args: Any) -> Indices:
    """Vectors of integers or booleans as indices that select every combination of them.

    >>> gp.arange(9).reshape(3, 3)[gp.ix_([0, 2], [1, 2])].tolist()
    [[1, 2], [7, 8]]
    """
    result = []
    for axis, index in enumerate(_folds.arrays("ix_", *args)):
        if index.ndim != 1:
            raise ValueError(f"ix_: each argument must be a vector, not shape {index.shape}")
        if not index.size and not hasattr(args[axis], "dtype"):
            index = index.astype(dt.INT64)
        if index.dtype is dt.BOOL:
            index = _selecting.flatnonzero(index)
        result.append(index[(None,) * axis + (...,) + (None,) * (len(args) - axis - 1)])
    return tuple(result)


def diag_indices(n: int, ndim: int = 2) -> Indices:
    """The indices of the main diagonal of an array with `ndim` axes of length `n`."""
    return (_filled.arange(n),) * ndim


def diag_indices_from(arr: Any) -> Indices:
    """The indices of the main diagonal of `arr`, whose axes have one length."""
    (x,) = _folds.arrays("diag_indices_from", arr)
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"diag_indices_from: expected axes of one length, not shape {x.shape}")
    with x.device:
        return diag_indices(len(x), x.ndim)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> Indices:
    """The indices of an n-by-m matrix on and below diagonal `k`. This waits."""
    return _selecting.nonzero(_triangles.tri(n, m, k, dtype=bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> Indices:
    """The indices of an n-by-m matrix on and above diagonal `k`. This waits.

    >>> [axis.tolist() for axis in gp.triu_indices(3, 1)]
    [[0, 0, 1], [1, 2, 2]]
    """
    return _selecting.nonzero(~_triangles.tri(n, m, k - 1, dtype=bool))


def tril_indices_from(arr: Any, k: int = 0) -> Indices:
    """`tril_indices` for the shape of the matrix `arr`."""
    return _for_matrix(tril_indices, arr, k)


def triu_indices_from(arr: Any, k: int = 0) -> Indices:
    """`triu_indices` for the shape of the matrix `arr`."""
    return _for_matrix(triu_indices, arr, k)


def mask_indices(n: int, mask_func: Callable[[Any, Any], Any], k: Any = 0) -> Indices:
    """The indices at which `mask_func(ones((n, n)), k)`, such as `triu`, is nonzero. This waits."""
    return _selecting.nonzero(mask_func(_filled.ones((n, n), int), k))


def ndenumerate(arr: Any) -> Iterator[tuple[tuple[int, ...], DeviceArray]]:
    """Iterate in C order over pairs of an element's indices and the element."""
    (x,) = _folds.arrays("ndenumerate", arr)
    return zip(np.ndindex(x.shape), x.flat, strict=True)


def _for_matrix(function: Callable[[int, int, int], Indices], arr: Any, k: int) -> Indices:
    name = f"{function.__name__}_from"
    (x,) = _folds.arrays(name, arr)
    if x.ndim != 2:
        raise ValueError(f"{name}: expected a matrix, not shape {x.shape}")
    with x.device:
        return function(x.shape[0], k, x.shape[1])


def _integer_arrays(name: str, given: Sequence[Any]) -> list[DeviceArray]:
    arrays = list(_folds.arrays(name, *given))
    for index in arrays:
        if index.dtype.kind not in "biu":
            raise TypeError(f"{name}: indices must be integers, not {index.dtype}")
    return arrays


def _sizes(name: str, shape: Any) -> Shape:
    sizes = tuple(map(operator.index, shape if np.ndim(shape) else [shape]))
    if min(sizes, default=0) < 0 or prod(sizes) >= 2**63:
        raise ValueError(f"{name}: no array can have shape {sizes}")
    return sizes


def _is_c_order(order: str) -> bool:
    return _layout.order_letter(order, "C", "CF") == "C"


def _check(name: str, indices: Sequence[DeviceArray], sizes: Sequence[int]) -> None:
    if not all(index.size for index in indices):
        return
    found = _bounds.tight_enough(list(indices), list(map(range, sizes)))
    for (low, high, _), size in zip(found, sizes, strict=True):
        if low < 0 or high >= size:
            wrong = low if low < 0 else high
            raise ValueError(f"{name}: index {wrong} is out of bounds for size {size}")
