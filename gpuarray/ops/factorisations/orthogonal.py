"""Factorisations with orthonormal factors, and eigenvalues."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from gpuarray.ops.algebra._tiled import adjoint
from gpuarray.ops.creation._triangles import tril
from gpuarray.ops.elementwise._functions import isnan
from gpuarray.ops.factorisations import placement
from gpuarray.ops.factorisations.placement import Task, array_from_host, on_host, task_for
from gpuarray.ops.factorisations.reflections import reflect
from gpuarray.ops.factorisations.rotations import diagonalise
from gpuarray.primitives import DeviceArray

_NOTHING = np.empty((0, 0))
_EighResult: Any = type(np.linalg.eigh(_NOTHING))
_QRResult: Any = type(np.linalg.qr(_NOTHING))
_SVDResult: Any = type(np.linalg.svd(_NOTHING))


def eig(a: Any) -> Any:
    """`eigenvalues` and right `eigenvectors`, always complex. Runs on the host."""
    result = on_host(np.linalg.eig, a)
    return result._make(map(_as_complex, result))


def eigvals(a: Any) -> DeviceArray:
    """The eigenvalues, always complex. Runs on the host."""
    return _as_complex(on_host(np.linalg.eigvals, a))


def eigh(a: Any, UPLO: str = "L") -> Any:
    """Ascending `eigenvalues`, and `eigenvectors`, of Hermitian matrices; on the host but for a
    stack of small ones, whose vectors may have other signs than NumPy's."""
    found = _eigenpairs("eigh", a, UPLO)
    return on_host(np.linalg.eigh, a, UPLO=UPLO) if found is None else _EighResult(*found)


def eigvalsh(a: Any, UPLO: str = "L") -> DeviceArray:
    """Hermitian matrices' ascending eigenvalues; on the host but for a stack of small ones."""
    found = _eigenpairs("eigvalsh", a, UPLO)
    return array_from_host(np.linalg.eigvalsh, a, UPLO=UPLO) if found is None else found[0]


def qr(a: Any, mode: str = "reduced") -> Any:
    """Orthonormal `Q` and upper-triangular `R`, with NumPy's signs; on the host for one small
    matrix."""
    known = mode in ("reduced", "complete", "r", "raw")
    if not known or (task := task_for("qr", placement.any_shape, a)) is None:
        return on_host(np.linalg.qr, a, mode=mode)
    found = reflect(task.working, task.stack)
    if mode == "r":
        return task.result(found.upper)
    if mode == "raw":
        packed, weights = found.packed()
        return task.result(packed).mT, task.result(weights)
    upper = found.upper if mode == "reduced" else found.padded_upper()
    return _QRResult(task.result(found.times(None, upper.shape[1])), task.result(upper))


def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The singular value decomposition `U`, `S` and `Vh`, or `S` alone.

    The device reduces tall and wide matrices to square ones. Those are decomposed on the host but
    for a stack of small ones, whose vectors may have other signs than NumPy's.
    """
    if task := task_for("svd", placement.small if hermitian else placement.thin, a):
        with suppress(LinAlgError):  # for values that aren't finite, NumPy decides
            return _svd(task, full_matrices, compute_uv, hermitian)
    options = {"full_matrices": full_matrices, "compute_uv": compute_uv, "hermitian": hermitian}
    return on_host(np.linalg.svd, a, **options)


def svdvals(x: Any, /) -> DeviceArray:
    """The descending singular values. As in `svd`, a square matrix is decomposed on the host."""
    values: DeviceArray = svd(x, compute_uv=False)
    return values


def _svd(task: Task, full_matrices: bool, compute_uv: bool, hermitian: bool) -> Any:
    stack = _from_lower_triangle(task.stack.astype(task.working)) if hermitian else task.stack
    rows, columns = stack.shape[1:]
    wide = rows < columns
    if rows == columns:
        reflections, core = None, stack.astype(task.working, copy=False)
    else:
        reflections = reflect(task.working, stack.mT if wide else stack)
        core = reflections.upper.mT if wide else reflections.upper
    left, values, right = _square_svd(core, compute_uv)
    if not compute_uv:
        return task.result(values)
    if reflections is not None:
        count = max(rows, columns) if full_matrices else min(rows, columns)
        if wide:
            right = reflections.times(right.mT, count).mT
        else:
            left = reflections.times(left, count)
    return _SVDResult(*map(task.result, (left, values, right)))


def _eigenpairs(name: str, a: Any, triangle: str) -> tuple[DeviceArray, DeviceArray] | None:
    """None if NumPy answers, as it does for values that aren't finite."""
    task: Task | None = None
    if triangle.upper() in ("L", "U"):
        task = task_for(name, placement.small, a)
    if task is None:
        return None
    stack = task.stack.astype(task.working, copy=False)
    _, values, vectors = diagonalise(stack if triangle.upper() == "L" else adjoint(stack), True)
    return None if isnan(values).any() else (task.result(values), task.result(vectors))


def _square_svd(stack: DeviceArray, with_vectors: bool) -> tuple[Any, DeviceArray, Any]:
    count, side, _ = stack.shape
    if placement.small(side, side, count > 1, stack.dtype, stack.device._capabilities):
        found = diagonalise(stack, False)
        if not isnan(found[1]).any():
            return found
    result = on_host(np.linalg.svd, stack, compute_uv=with_vectors)
    return result if with_vectors else (None, result, None)


def _from_lower_triangle(stack: DeviceArray) -> DeviceArray:
    below = tril(stack, -1)
    whole: DeviceArray = below + adjoint(below) + (tril(stack.real) - below.real)
    return whole


def _as_complex(x: DeviceArray) -> DeviceArray:
    """The array API fixes the dtype, which NumPy up to 2.4 chooses by the values."""
    return x.astype(np.result_type(x.dtype, np.complex64), copy=False)
