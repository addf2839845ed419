"""Linear algebra: `numpy.linalg`, and the array API's extension.

Results are device arrays. A factorisation calls NumPy's LAPACK on the host where that is quicker,
as for one small matrix, or where the device has no method; its docstring says so.
"""

import numpy.linalg as _numpys
from numpy.linalg import LinAlgError

from gpuarray.interop._publishing import publish as _publish
from gpuarray.ops.algebra._matrices import cross, diagonal, matrix_power, multi_dot, outer, trace
from gpuarray.ops.algebra._norms import matrix_norm, norm, vector_norm
from gpuarray.ops.algebra._products import matmul, tensordot, vecdot
from gpuarray.ops.factorisations.orthogonal import eig, eigh, eigvals, eigvalsh, qr, svd, svdvals
from gpuarray.ops.factorisations.singular_values import cond, lstsq, matrix_rank, pinv
from gpuarray.ops.factorisations.systems import (
    cholesky,
    det,
    inv,
    slogdet,
    solve,
    tensorinv,
    tensorsolve,
)
from gpuarray.ops.shaping._axes import matrix_transpose

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

_publish(globals(), __all__, _numpys)
