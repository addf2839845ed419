"""Sparse matrices for iterative solvers, with the spelling of `scipy.sparse`."""

from gpuarray.ops.sparse.csr import csr_array

__all__ = ["csr_array"]
