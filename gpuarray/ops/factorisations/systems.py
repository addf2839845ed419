"""Square systems: solutions, inverses, determinants and Cholesky's factor.

Each waits for the device if it must know whether to raise LinAlgError.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from gpuarray.ops.creation._triangles import eye
from gpuarray.ops.elementwise._choices import where
from gpuarray.ops.elementwise._functions import exp, log, sign
from gpuarray.ops.factorisations.cholesky import lower_factor
from gpuarray.ops.factorisations.elimination import eliminate
from gpuarray.ops.factorisations.placement import Task, array_from_host, on_host, square, task_for
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping._axes import moveaxis
from gpuarray.ops.shaping._views import broadcast_to
from gpuarray.primitives import DeviceArray

_SlogdetResult: Any = type(np.linalg.slogdet(np.empty((0, 0))))


def cholesky(a: Any, /, *, upper: bool = False) -> DeviceArray:
    """The triangular factor of positive-definite Hermitian matrices; on the host for a small one.

    Only the triangle that it returns is read.
    """
    if (task := task_for("cholesky", square, a)) is None:
        return array_from_host(np.linalg.cholesky, a, upper=upper)
    factor = lower_factor(task.stack.mT if upper else task.stack, task.working)
    if not factor.diagonal(0, 1, 2).all():
        raise LinAlgError("Matrix is not positive definite")
    return task.result(factor.mT if upper else factor)


def det(a: Any) -> DeviceArray:
    """The determinant; on the host for one small matrix."""
    if (task := task_for("det", square, a)) is None:
        return array_from_host(np.linalg.det, a)
    signs, logarithms = _signs_and_logarithms(task)
    return task.result(signs * exp(logarithms))


def slogdet(a: Any) -> Any:
    """The determinant's `sign`, and `logabsdet`, the logarithm of its size; on the host for one
    small matrix."""
    if (task := task_for("slogdet", square, a)) is None:
        return on_host(np.linalg.slogdet, a)
    return _SlogdetResult(*map(task.result, _signs_and_logarithms(task)))


def inv(a: Any) -> DeviceArray:
    """The inverse; on the host for one small matrix. A singular matrix is a LinAlgError."""
    if (task := task_for("inv", square, a)) is None:
        return array_from_host(np.linalg.inv, a)
    return task.result(_regular(*inverses_and_pivots(task)))


def solve(a: Any, b: Any) -> DeviceArray:
    """The x for which `a @ x` is `b`; on the host for one small matrix.

    A singular matrix is a LinAlgError.

    >>> gp.linalg.solve(gp.asarray([[2.0, 0.0], [0.0, 4.0]]), [1, 1]).tolist()
    [0.5, 0.25]
    """
    if (task := task_for("solve", square, a, b)) is None:
        return array_from_host(np.linalg.solve, a, b)
    matrices, given = task.arrays
    sides, side = given[:, None] if given.ndim == 1 else given, matrices.shape[-1]
    if sides.ndim < 2 or sides.shape[-2] != side:
        raise ValueError(
            f"solve: for matrices of shape {matrices.shape}, b must have shape ({side},) or "
            f"(..., {side}, k), not {given.shape}"
        )
    batch, count = np.broadcast_shapes(task.batch, sides.shape[:-2]), sides.shape[-1]
    sides = broadcast_to(sides, (*batch, side, count)).reshape(-1, side, count)
    if prod(task.batch) == 1:  # so that it is factorised once
        sides = moveaxis(sides, 0, 1).reshape(1, side, -1)
        x = _regular(*eliminate(task.stack, sides, task.working))
        x = moveaxis(x.reshape(side, -1, count), 1, 0)
    else:
        matrices = broadcast_to(matrices, (*batch, side, side)).reshape(-1, side, side)
        x = _regular(*eliminate(matrices, sides, task.working))
    return task.result(x[..., 0] if given.ndim == 1 else x, batch)


def tensorinv(a: Any, ind: int = 2) -> DeviceArray:
    """The inverse under `tensordot` over `ind` axes; on the host for a small one."""
    (x,) = _folds.arrays("tensorinv", a)
    if ind <= 0:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    first, second = x.shape[:ind], x.shape[ind:]
    return inv(x.reshape(prod(second), prod(first))).reshape(second + first)


def tensorsolve(a: Any, b: Any, axes: Sequence[int] | None = None) -> DeviceArray:
    """The x for which `tensordot(a, x, x.ndim)` is `b`; on the host for a small one."""
    tensor, values = _folds.arrays("tensorsolve", a, b)
    if axes is not None:
        tensor = moveaxis(tensor, tuple(axes), tuple(range(-len(axes), 0)))
    shape = tensor.shape[values.ndim :]
    if tensor.size != (side := prod(shape)) ** 2:
        raise LinAlgError(
            f"tensorsolve: a has shape {tensor.shape}, and its first {values.ndim} axes must have "
            "as many elements as the others"
        )
    return solve(tensor.reshape(side, side), values.ravel()).reshape(shape)


def inverses_and_pivots(task: Task) -> tuple[DeviceArray, DeviceArray]:
    matrices = task.stack
    identity = eye(matrices.shape[-1], dtype=task.working, device=matrices.device)
    return eliminate(matrices, broadcast_to(identity, matrices.shape), task.working)


@np.errstate(divide="ignore")
def _signs_and_logarithms(task: Task) -> tuple[DeviceArray, DeviceArray]:
    """A plain product of the pivots could overflow on its way."""
    matrices = task.stack
    _, pivots = eliminate(matrices, matrices[..., :0], task.working)
    regular = pivots.all(1)
    return where(regular, sign(pivots).prod(1), 0), where(regular, log(abs(pivots)).sum(1), -np.inf)


def _regular(solutions: DeviceArray, pivots: DeviceArray) -> DeviceArray:
    if not pivots.all():
        raise LinAlgError("Singular matrix")
    return solutions
