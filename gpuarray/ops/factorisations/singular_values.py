"""What follows from singular values: least squares, pseudo-inverses, ranks and conditions."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from gpuarray.ops.algebra._norms import matrix_norm, vector_norm
from gpuarray.ops.algebra._tiled import adjoint
from gpuarray.ops.elementwise._choices import where
from gpuarray.ops.elementwise._functions import isnan
from gpuarray.ops.factorisations import placement
from gpuarray.ops.factorisations.orthogonal import svd, svdvals
from gpuarray.ops.factorisations.placement import Task, array_from_host, on_host, task_for
from gpuarray.ops.factorisations.reflections import reflect
from gpuarray.ops.factorisations.systems import inverses_and_pivots
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _recording

_NOISE = 256  # in epsilons of the largest singular value


def lstsq(a: Any, b: Any, rcond: float | None = None) -> Any:
    """The least-squares solution, residuals, rank and singular values.

    The device reduces a tall system to a square one, which is solved on the host.
    """
    task = task_for("lstsq", placement.tall, a, b)
    return (task and _fit(task, rcond)) or on_host(np.linalg.lstsq, a, b, rcond=rcond)


def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ...) -> DeviceArray:
    """The pseudo-inverse, by `svd`, which does a part on the host.

    Singular values below `rcond` or `rtol` times the largest count as zero. The default is 1e-15,
    and `rtol=None` means the dtype's epsilon times the longer side.
    """
    if rcond is not None and rtol is not ...:
        raise ValueError("pinv: give rcond or rtol, not both")
    if task := task_for("pinv", placement.thin, a):
        (x,) = task.arrays
        left, values, right = svd(x, False, hermitian=hermitian)
    if task is None or _is_noise(task, values):
        given = {} if rtol is ... else {"rtol": rtol}
        return array_from_host(np.linalg.pinv, a, rcond=rcond, hermitian=hermitian, **given)
    if rcond is None:
        rcond = 1e-15 if rtol is ... else _rounding(x, values) if rtol is None else rtol
    kept = values > _for_each(rcond, values) * values[..., :1]
    weights = where(kept, 1 / values, 0)[..., None, :]
    inverse: DeviceArray = (adjoint(right) * weights) @ adjoint(left)
    return inverse


def matrix_rank(
    A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None
) -> DeviceArray:
    """The number of singular values above a tolerance, by `svd`, which does a part on the host."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give tol or rtol, not both")
    if task := task_for("matrix_rank", placement.thin, A):
        (x,) = task.arrays
        values = svd(x, compute_uv=False, hermitian=hermitian)
    if task is None or _is_noise(task, values):
        return array_from_host(np.linalg.matrix_rank, A, tol=tol, hermitian=hermitian, rtol=rtol)
    if tol is None:
        least = _for_each(_rounding(x, values) if rtol is None else rtol, values) * values[..., :1]
    else:
        least = _for_each(tol, values)
    return _folds.count_nonzero(values > least, -1)


def cond(x: Any, p: Any = None) -> DeviceArray:
    """The condition number in the norm of order `p`, by `svd` or `inv`, partly on the host."""
    spectral = p is None or p in (2, -2)
    if (task := task_for("cond", placement.thin if spectral else placement.square, x)) is None:
        return array_from_host(np.linalg.cond, x, p=p)
    stack = task.stack
    if spectral:
        if _is_noise(task, values := svdvals(stack)):
            return array_from_host(np.linalg.cond, x, p=p)
        ratios = values[:, -1] / values[:, 0] if p == -2 else values[:, 0] / values[:, -1]
    else:
        inverses, pivots = inverses_and_pivots(task)
        regular = pivots.all(1)
        sizes = matrix_norm(where(regular[:, None, None], inverses, 0), ord=p)
        ratios = where(regular, matrix_norm(stack, ord=p) * sizes, np.nan)
    return task.result(where(isnan(ratios) & ~isnan(stack).any((1, 2)), np.inf, ratios))


def _fit(task: Task, rcond: float | None) -> tuple[DeviceArray, ...] | None:
    a, b = task.arrays
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(
            "lstsq: needs a matrix, and a value or a row of b for each of its rows, not shapes "
            f"{a.shape} and {b.shape}"
        )
    rows, columns = a.shape
    found = reflect(task.working, a[None], b.reshape(1, rows, -1))
    squares = vector_norm(found.remainders(), axis=1) ** 2
    rcond = np.finfo(float).eps * rows if rcond is None else rcond
    upper = found.upper.get()[0]
    with _recording.timed("numpy", "lstsq"):
        x, _, rank, values = np.linalg.lstsq(upper[:, :columns], upper[:, columns:], float(rcond))
    if _is_noise(task, values):
        return None
    x = x.reshape(1, columns, *b.shape[1:])
    solution, sizes, count = placement.uploaded(a.device, (x, values[None], rank))
    residuals = squares if rank == columns else squares[:, :0]
    return task.result(solution), task.result(residuals), count, task.result(sizes)


def _is_noise(task: Task, values: Any) -> bool:
    """Whether a singular value was lost in single precision, where NumPy would have double."""
    limits = np.finfo(task.working)
    return limits.bits < 64 and bool((values[..., -1] < _NOISE * limits.eps * values[..., 0]).any())


def _rounding(x: DeviceArray, values: DeviceArray) -> float:
    return max(x.shape[-2:]) * float(np.finfo(values.dtype).eps)


def _for_each(tolerance: Any, values: DeviceArray) -> DeviceArray:
    """A tolerance, or one for each matrix, beside each one's singular values."""
    return _folds.arrays("tolerance", tolerance, values)[0][..., None]
