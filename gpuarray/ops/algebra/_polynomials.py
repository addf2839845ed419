"""Polynomials from points and from roots. Coefficients start with the highest power."""

import operator
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._warnings import warn
from gpuarray.kernels._operations import MODERATE, Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op
from gpuarray.ops.algebra._norms import vector_norm
from gpuarray.ops.factorisations.placement import on_host
from gpuarray.ops.factorisations.singular_values import lstsq
from gpuarray.ops.factorisations.systems import inv
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray

__all__ = ["poly", "polyfit", "roots", "vander"]

_MONOMIAL = Op(
    "monomial",
    {"i": "power_$T($b, $a)", "f": "monomial_$T($a, $b)", "c": "power_$T($b, ($T)($a, 0))"},
    MODERATE,
)


def vander(x: Any, N: int | None = None, increasing: bool = False) -> DeviceArray:
    """A matrix whose `N` columns are powers of the vector `x`. It fuses into what uses it.

    >>> gp.vander(gp.asarray([2, 3]), 3).tolist()
    [[4, 2, 1], [9, 3, 1]]
    """
    (points,) = _folds.arrays("vander", x)
    if points.ndim != 1:
        raise ValueError(f"vander: x must be a vector, not shape {points.shape}")
    count = len(points) if N is None else operator.index(N)
    if count < 0:
        raise ValueError(f"vander: N must not be negative, got {count}")
    device = points.device
    dtype = device._capabilities.fit(dt.canonical(np.result_type(points.dtype, dt.INT64)))
    step, first = (1, 0) if increasing else (-1, count - 1)
    bases = primitives.cast(device, points[:, None], dtype)
    exponents = primitives.iota((count,), (step,), first)
    return _operands.new_result(device, apply_op(device, _MONOMIAL, dtype, exponents, bases), ())


def polyfit(
    x: Any,
    y: Any,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Any = None,
    cov: bool | str = False,
) -> Any:
    """The least-squares polynomial through the points, for `y` or for each of its columns.

    `w` multiplies the residuals. `full` adds their sums of squares, the rank, the singular values
    and `rcond`; otherwise `cov` adds the coefficients' covariance, which may be "unscaled".
    It waits for `lstsq`, which does a part on the host.

    >>> np.round(gp.polyfit(gp.asarray([0, 1, 2]), [1, 3, 5], 1).get(), 4).tolist()
    [2.0, 1.0]
    """
    x, y, *weights = _folds.arrays("polyfit", x, y, *([] if w is None else [w]))
    terms = int(deg) + 1
    if terms < 1:
        raise ValueError(f"polyfit: deg must not be negative, got {deg}")
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(
            f"polyfit: needs a non-empty vector x, and a value or a row of y for each element, "
            f"not shapes {x.shape} and {y.shape}"
        )
    if weights and weights[0].shape != x.shape:
        raise TypeError(f"polyfit: w has shape {weights[0].shape}, but x has {x.shape}")
    x = x + 0.0
    if rcond is None:
        rcond = len(x) * np.finfo(x.dtype).eps
    powers, values = vander(x, terms).T, y.reshape(len(y), -1).T
    if weights:
        powers, values = powers * weights[0], values * weights[0]
    scale = vector_norm(powers, axis=1, keepdims=True)  # equal lengths condition the equations
    powers = powers / scale
    solution, residuals, rank, singular_values = lstsq(powers.T, values.T, rcond)
    coefficients = (solution / scale).reshape(terms, *y.shape[1:])
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if rank != terms:
        warn("Polyfit may be poorly conditioned", np.exceptions.RankWarning)
    if not cov:
        return coefficients
    covariance = inv(powers @ powers.T) / (scale * scale.T)
    if y.ndim == 2:
        covariance = covariance[..., None]
    if cov == "unscaled":
        return coefficients, covariance
    if len(x) <= terms:
        raise ValueError(f"polyfit: scaling cov needs more than {terms} points, got {len(x)}")
    return coefficients, covariance * (residuals / (len(x) - terms))


def roots(p: Any) -> DeviceArray:
    """The polynomial's roots, as eigenvalues: real if all of them are. Runs on the host."""
    result: DeviceArray = on_host(np.roots, p)
    return result


def poly(seq_of_zeros: Any) -> DeviceArray:
    """The monic polynomial with these roots, or with a matrix's eigenvalues. Runs on the host."""
    result: DeviceArray = on_host(np.poly, seq_of_zeros)
    return result
