"""Factorisations. They copy their operands to the host, wait, and call NumPy's LAPACK there."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.ops import _operands
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _recording
from gpuarray.runtime._device import Device


def cholesky(a: Any, /, *, upper: bool = False) -> DeviceArray:
    """The triangular factor of positive-definite Hermitian matrices. Runs on the host."""
    return _array_from_host(np.linalg.cholesky, a, upper=upper)


def cond(x: Any, p: Any = None) -> DeviceArray:
    """The condition number in the norm of order `p`. Runs on the host."""
    return _array_from_host(np.linalg.cond, x, p=p)


def det(a: Any) -> DeviceArray:
    """The determinant. Runs on the host."""
    return _array_from_host(np.linalg.det, a)


def eig(a: Any) -> Any:
    """`eigenvalues` and right `eigenvectors`, always complex. Runs on the host."""
    result = on_host(np.linalg.eig, a)
    return result._make(map(_as_complex, result))


def eigh(a: Any, UPLO: str = "L") -> Any:
    """Ascending `eigenvalues`, and `eigenvectors`, of Hermitian matrices. Runs on the host."""
    return on_host(np.linalg.eigh, a, UPLO=UPLO)


def eigvals(a: Any) -> DeviceArray:
    """The eigenvalues, always complex. Runs on the host."""
    return _as_complex(on_host(np.linalg.eigvals, a))


def eigvalsh(a: Any, UPLO: str = "L") -> DeviceArray:
    """The ascending eigenvalues of Hermitian matrices. Runs on the host."""
    return _array_from_host(np.linalg.eigvalsh, a, UPLO=UPLO)


def inv(a: Any) -> DeviceArray:
    """The inverse; a singular matrix is a LinAlgError. Runs on the host."""
    return _array_from_host(np.linalg.inv, a)


def lstsq(a: Any, b: Any, rcond: float | None = None) -> Any:
    """The least-squares solution, residuals, rank and singular values. Runs on the host."""
    return on_host(np.linalg.lstsq, a, b, rcond=rcond)


def matrix_rank(
    A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None
) -> DeviceArray:
    """The number of singular values above a tolerance. Runs on the host."""
    return _array_from_host(np.linalg.matrix_rank, A, tol=tol, hermitian=hermitian, rtol=rtol)


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ...) -> DeviceArray:
    """The pseudo-inverse. Runs on the host.

    Singular values below `rcond` or `rtol` times the largest count as zero. The default is 1e-15,
    and `rtol=None` means the dtype's epsilon times the longer side.
    """
    given = {} if rtol is ... else {"rtol": rtol}
    return _array_from_host(np.linalg.pinv, a, rcond=rcond, hermitian=hermitian, **given)


def qr(a: Any, mode: str = "reduced") -> Any:
    """Orthonormal `Q` and upper-triangular `R`. Runs on the host."""
    return on_host(np.linalg.qr, a, mode=mode)


def slogdet(a: Any) -> Any:
    """The determinant's `sign`, and `logabsdet`, the logarithm of its size. Runs on the host."""
    return on_host(np.linalg.slogdet, a)


def solve(a: Any, b: Any) -> DeviceArray:
    """The x for which `a @ x` is `b`; a singular matrix is a LinAlgError. Runs on the host.

    >>> gp.linalg.solve(gp.asarray([[2.0, 0.0], [0.0, 4.0]]), [1, 1]).tolist()
    [0.5, 0.25]
    """
    return _array_from_host(np.linalg.solve, a, b)


def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The singular value decomposition `U`, `S` and `Vh`, or `S` alone. Runs on the host."""
    options = {"full_matrices": full_matrices, "compute_uv": compute_uv, "hermitian": hermitian}
    return on_host(np.linalg.svd, a, **options)


def svdvals(x: Any, /) -> DeviceArray:
    """The descending singular values. Runs on the host."""
    return _array_from_host(np.linalg.svdvals, x)


def tensorinv(a: Any, ind: int = 2) -> DeviceArray:
    """The inverse under `tensordot` over `ind` axes. Runs on the host."""
    return _array_from_host(np.linalg.tensorinv, a, ind=ind)


def tensorsolve(a: Any, b: Any, axes: Sequence[int] | None = None) -> DeviceArray:
    """The x for which `tensordot(a, x, x.ndim)` is `b`. Runs on the host."""
    return _array_from_host(np.linalg.tensorsolve, a, b, axes=axes)


def on_host(function: Callable[..., Any], *operands: Any, **options: Any) -> Any:
    """Call a NumPy function on copies of the operands, and put its results on their device."""
    name = function.__name__
    device = _operands.common_device(name, (*operands, *options.values()))
    hosts = [_operands.host_argument(name, device, value) for value in operands]
    for host in hosts:
        dt.canonical(host.dtype)  # refuses what no device holds
    options = {key: v.get() if isinstance(v, DeviceArray) else v for key, v in options.items()}
    with _recording.timed("numpy", name):
        result = function(*hosts, **options)
    return _uploaded(device, result)


def _array_from_host(function: Callable[..., Any], *operands: Any, **options: Any) -> DeviceArray:
    result: DeviceArray = on_host(function, *operands, **options)
    return result


def _uploaded(device: Device, result: Any) -> Any:
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(_uploaded(device, part) for part in result)
    host = np.asarray(result)
    view = primitives.upload(device, host, device._capabilities.fit(dt.canonical(host.dtype)))
    return view._alias(scalar=not isinstance(result, np.ndarray))


def _as_complex(x: DeviceArray) -> DeviceArray:
    """The array API fixes the dtype, which NumPy up to 2.4 chooses by the values."""
    return x.astype(np.result_type(x.dtype, np.complex64), copy=False)
