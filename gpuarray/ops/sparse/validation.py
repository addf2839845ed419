"""A compressed sparse matrix's arrays as users give them. Kernels rely on these checks."""

import operator
from typing import Any

from gpuarray.ops import _public as ops
from gpuarray.ops.sparse.pattern import Pattern, index_dtype
from gpuarray.primitives import DeviceArray


def checked_shape(shape: Any) -> tuple[int, int]:
    sides = tuple(map(operator.index, shape))
    if len(sides) != 2 or min(sides) < 0:
        raise ValueError(f"csr_array: the shape must be two numbers of at least 0, not {shape}")
    return sides[0], sides[1]


def checked_pattern(data: DeviceArray, indices: Any, indptr: Any, shape: Any) -> Pattern:
    """With its own copies of the arrays. As in SciPy, entries beyond `indptr[-1]` are dropped."""
    indices, indptr = (ops.array(x, device=data.device) for x in (indices, indptr))
    for name, x in ("data", data), ("indices", indices), ("indptr", indptr):
        if x.ndim != 1:
            raise ValueError(f"csr_array: {name} must be a vector, not shape {x.shape}")
        if x is not data and x.size and x.dtype.kind not in "iu":
            raise ValueError(f"csr_array: {name} must hold integers, not {x.dtype}")
    if len(data) != len(indices):
        raise ValueError(f"csr_array: data has {len(data)} elements, but indices {len(indices)}")
    if not indptr.size or indptr[0] != 0:
        raise ValueError("csr_array: indptr must start with 0")
    if (falls := indptr[1:] < indptr[:-1]).any():
        raise ValueError(f"csr_array: indptr must not decrease, but does in row {falls.argmax()}")
    if (entries := int(indptr[-1])) > len(indices):
        raise ValueError(f"csr_array: indptr ends at {entries}, but indices has {len(indices)}")
    indices = indices[:entries]
    least, greatest = (int(indices.min()), int(indices.max())) if entries else (0, -1)
    rows, columns = (len(indptr) - 1, greatest + 1) if shape is None else checked_shape(shape)
    if len(indptr) != rows + 1:
        raise ValueError(f"csr_array: {rows} rows need {rows + 1} in indptr, not {len(indptr)}")
    if least < 0 or greatest >= columns:
        wrong = least if least < 0 else greatest
        raise ValueError(f"csr_array: the index {wrong} is out of range for {columns} columns")
    dtype = index_dtype((rows, columns), entries)
    return Pattern((rows, columns), *(x.astype(dtype, copy=False) for x in (indices, indptr)))
