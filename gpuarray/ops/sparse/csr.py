"""The compressed sparse row matrix, with SciPy's spelling."""

import operator
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.kernels._product import working_dtype
from gpuarray.ops import _operands
from gpuarray.ops import _public as ops
from gpuarray.ops.reductions import _folds
from gpuarray.ops.sparse.pattern import Pattern
from gpuarray.ops.sparse.validation import checked_pattern, checked_shape
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


class csr_array:
    """A sparse matrix on the device, from any of SciPy's or from `(data, indices, indptr)`.

    A row's indices may be in any order, and repeated ones add up. Bad indices are a ValueError.
    `data` can be written; `indices` and `indptr` can't. Products repeat bit for bit.

    >>> a = gp.sparse.csr_array(([1.0, 2.0, 3.0], [0, 2, 1], [0, 2, 3]), shape=(2, 3))
    >>> (a @ gp.asarray([1.0, 10.0, 100.0])).tolist(), (a.T @ [1, 1]).tolist()
    ([201.0, 30.0], [1.0, 3.0, 2.0])
    """

    __module__ = "gpuarray.sparse"
    __slots__ = ("_flipped", "_pattern", "_values")
    __array_ufunc__ = None  # so that an array leaves `x @ a` to this class
    format = "csr"
    ndim = 2

    # A transpose shares the pattern and the values of its origin, and has `_flipped` set.
    _pattern: Pattern
    _values: DeviceArray
    _flipped: bool

    def __init__(
        self,
        arg1: Any,
        shape: tuple[int, int] | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: Device | None = None,
    ) -> None:
        if hasattr(arg1, "tocsr"):
            source = arg1.tocsr()
            if shape is not None and checked_shape(shape) != source.shape:
                raise ValueError(f"csr_array: the matrix has shape {source.shape}, not {shape}")
            arg1, shape = (source.data, source.indices, source.indptr), source.shape
            copy |= isinstance(source, csr_array) and source._flipped
        if not isinstance(arg1, tuple) or len(arg1) != 3:
            raise TypeError(
                "csr_array: needs a SciPy sparse matrix or (data, indices, indptr); for other "
                "forms, pass scipy.sparse.csr_array(...)"
            )
        device = device or _operands.common_device("csr_array", arg1)
        data = ops.asarray(arg1[0], dtype, device=device)
        self._pattern, self._flipped = checked_pattern(data, *arg1[1:], shape), False
        data = data[: len(self._pattern.indices)]
        self._values = data.astype(data.dtype, "C", copy=copy or not data._writeable)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        rows, columns = self._pattern.shape
        return (columns, rows) if self._flipped else (rows, columns)

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._values.dtype

    @property
    def device(self) -> Device:
        """The device that holds the matrix."""
        return self._values.device

    @property
    def nnz(self) -> int:
        """The number of stored entries, with any zeros among them."""
        return len(self._values)

    @property
    def data(self) -> DeviceArray:
        """The entries' values, row by row. A transpose shows a read-only copy of them."""
        if self._flipped:
            return _read_only(self._pattern.transposed_values(self._values))
        return self._values[:]

    @data.setter
    def data(self, values: Any) -> None:
        if self._flipped:
            raise ValueError("csr_array: a transpose's data is read-only; write to a .copy()")
        data = ops.asarray(values, device=self.device)
        if data.shape != (self.nnz,):
            raise ValueError(f"csr_array: data must have shape ({self.nnz},), not {data.shape}")
        self._values = data[:].astype(data.dtype, "C", copy=not data._writeable)

    @property
    def indices(self) -> DeviceArray:
        """Each entry's column."""
        return _read_only(self._rows.indices)

    @property
    def indptr(self) -> DeviceArray:
        """Where each row's entries start, and where the last row's end."""
        return _read_only(self._rows.indptr)

    @property
    def T(self) -> Self:
        """The transpose, which shares the values. Its first product sorts the entries by column."""
        return self._with(self._values, flip=True)

    def transpose(self) -> Self:
        """The same as `T`."""
        return self.T

    def tocsr(self) -> Self:
        """The matrix itself, for code that takes any of SciPy's formats."""
        return self

    def get(self) -> Any:
        """A copy on the host, as a `scipy.sparse.csr_array`."""
        from scipy import sparse

        parts = self.data.get(), self.indices.get(), self.indptr.get()
        return sparse.csr_array(parts, self.shape)

    def copy(self) -> Self:
        """A matrix with its own copy of the values."""
        return self.astype(self.dtype)

    def astype(self, dtype: DTypeLike) -> Self:
        """A copy with each stored value converted."""
        copied = self._with(self.data.astype(dtype))
        copied._pattern, copied._flipped = self._rows, False
        return copied

    def conj(self) -> Self:
        """A copy with the conjugate of each value."""
        return self._with(ops.conjugate(self._values).astype(self.dtype, copy=False))

    def diagonal(self, k: int = 0) -> DeviceArray:
        """The main diagonal, or the one `k` above it."""
        k = operator.index(k) * (-1 if self._flipped else 1)
        pattern, (rows, columns) = self._pattern, self._pattern.shape
        if not -rows < k < columns:
            return self._values[:0].copy()
        wanted = pattern.indices - pattern.rows_of_entries() == k
        terms = ops.where(wanted, self._values, self.dtype.type(0))
        return _row_sums(pattern, terms, self.dtype)[max(0, -k) : min(rows, columns - k)]

    def sum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> DeviceArray:
        """The sum of all entries, of each column, or of each row."""
        if not (axes := _layout.normalise_axes(axis, 2)):
            raise ValueError("csr_array.sum: axis must be 0, 1 or None, not ()")
        if len(axes) == 2:
            return ops.sum(self._values, dtype=dtype)
        matrix = self if axes == (1,) else self.T
        wanted = np.empty(0, self.dtype).sum(dtype=dtype).dtype
        wide = self.dtype if wanted.kind in "biu" and self.dtype.kind in "fc" else wanted
        return _row_sums(matrix._rows, matrix.data, wide).astype(wanted, copy=False)

    def dot(self, other: Any) -> DeviceArray:
        """The product with a dense vector or matrix."""
        x = self._operand(other)
        if len(x) != self.shape[1]:
            raise ValueError(f"matmul: shapes {self.shape} and {x.shape} don't fit")
        dtype = _operands.result_type(self.device, (self._values, x))
        columns = (x[:, None] if x.ndim == 1 else x).astype(working_dtype(dtype), copy=False)
        with primitives.atomic(self.device):
            sums = self._rows.row_sums(self.data, columns)
        return (sums[:, 0] if x.ndim == 1 else sums).astype(dtype, copy=False)

    __matmul__ = matvec = dot

    def rmatvec(self, other: Any) -> DeviceArray:
        """The conjugate transpose's product. With `matvec`, SciPy's solvers take the matrix."""
        if self.dtype.kind != "c":
            return self.T.dot(other)
        return self.T.dot(self._operand(other).conj()).conj()

    def __rmatmul__(self, other: Any) -> DeviceArray:
        x = self._operand(other)
        if x.shape[-1] != self.shape[0]:
            raise ValueError(f"matmul: shapes {x.shape} and {self.shape} don't fit")
        return self.T.dot(x.T).T

    def __mul__(self, factor: Any) -> Self:
        return self._with(ops.multiply(self._values, _scalar(factor)))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Self:
        return self._with(ops.divide(self._values, _scalar(divisor)))

    def __imul__(self, factor: Any) -> Self:
        ops.multiply(self._values, _scalar(factor), out=self._values)
        return self

    def __itruediv__(self, divisor: Any) -> Self:
        ops.divide(self._values, _scalar(divisor), out=self._values)
        return self

    def __neg__(self) -> Self:
        return self._with(-self._values)

    def __eq__(self, other: object) -> bool:
        raise TypeError("csr_array: comparisons aren't supported; compare the .get() copies")

    def __bool__(self) -> bool:
        raise ValueError("csr_array: a matrix has no truth value; use .nnz or .data.any()")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        raise TypeError("csr_array: a sparse matrix is no dense array; use .get() for SciPy's")

    def __reduce__(self) -> tuple[Any, ...]:
        return csr_array, ((self.data, self.indices, self.indptr), self.shape)

    def __repr__(self) -> str:
        return f"<csr_array of shape {self.shape} with {self.nnz} stored {self.dtype} entries>"

    @property
    def _rows(self) -> Pattern:
        return self._pattern.transposed if self._flipped else self._pattern

    def _with(self, values: DeviceArray, flip: bool = False) -> Self:
        other = object.__new__(type(self))
        other._pattern, other._values, other._flipped = self._pattern, values, self._flipped ^ flip
        return other

    def _operand(self, other: Any) -> DeviceArray:
        if hasattr(other, "tocsr"):
            raise TypeError(
                "matmul: one operand must be dense; multiply the .get() copies in SciPy"
            )
        _, x = _folds.arrays("matmul", self._values, other)
        if x.ndim not in (1, 2):
            raise ValueError(f"matmul: a sparse matrix needs a vector or a matrix, not {x.shape}")
        return x


def _row_sums(pattern: Pattern, terms: DeviceArray, dtype: DType) -> DeviceArray:
    terms = terms.astype(dtype, copy=False)
    working = terms.astype(working_dtype(dt.canonical(terms.dtype)), copy=False)
    return pattern.row_sums(None, working[:, None])[:, 0].astype(terms.dtype, copy=False)


def _scalar(value: Any) -> Any:
    if not _operands.is_host_scalar(value) and getattr(value, "shape", None) != ():
        raise TypeError(
            f"csr_array: * and / take a number, not {type(value).__name__}; a product is a @ x"
        )
    return value


def _read_only(x: DeviceArray) -> DeviceArray:
    return ops.broadcast_to(x, x.shape)
