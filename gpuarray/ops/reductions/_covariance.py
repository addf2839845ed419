"""Covariance and correlation matrices."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray._warnings import warn_of_no_freedom
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._composing import as_array, part_by_part
from gpuarray.ops.reductions import _averages, _folds
from gpuarray.ops.shaping import _axes, _joins
from gpuarray.primitives import DeviceArray

__all__ = ["corrcoef", "cov"]


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: DTypeLike | None = None,
) -> DeviceArray:
    """The covariances of the rows of `m` and `y`, or of their columns if `rowvar` is false.

    `fweights` repeats observations and `aweights` ranks them. Checking weights waits.

    >>> gp.cov(gp.asarray([0, 1, 2]), [4, 2, 0]).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be an integer, not {ddof}")
    ddof = int(not bias) if ddof is None else int(ddof)
    device = _operands.common_device("cov", (m, y, fweights, aweights))
    given = [_uploading.array_operand("cov", device, v) for v in ((m,) if y is None else (m, y))]
    if any(x.ndim > 2 for x in given):
        raise ValueError(f"cov: got {max(x.ndim for x in given)} dimensions, but 2 is the most")
    if dtype is None:
        dtype = device._capabilities.fit(np.result_type(*(x.dtype for x in given), dt.FLOAT64))
    wanted = device._capabilities.require(dtype)
    if wanted.kind not in "fc":
        raise TypeError(f"cov: dtype must be a float or complex dtype, not {wanted}")
    # As in NumPy, a vector is one variable, and so is a single row of y.
    rows = [_axes.atleast_2d(x) for x in given]
    if not rowvar:
        rows = [rows[0].T if given[0].ndim != 1 else rows[0]] + [
            x.T if len(x) != 1 else x for x in rows[1:]
        ]
    if len(rows[0]) == 0:
        return _filled.zeros((0, 0), device=device)
    x = rows[0] if y is None else _joins.concatenate(rows)
    if fweights is not None or aweights is not None:  # to NumPy they are float64, which promotes
        x = x.astype(wanted, copy=False)
        wanted = device._capabilities.fit(dt.canonical(np.result_type(wanted, dt.FLOAT64)))
    x = x.astype(dt.accumulator(wanted), copy=False)
    repeats, ranks = _weights("fweights", fweights, x), _weights("aweights", aweights, x)
    freedom: Any
    if repeats is None and ranks is None:
        centred = weighted = x - x.mean(axis=1, keepdims=True)
        freedom = max(x.shape[1] - ddof, 0)
    else:
        w = ranks if repeats is None else repeats if ranks is None else repeats * ranks
        centred = x - _averages.average(x, 1, w, keepdims=True)
        weighted, total = centred * w, _folds.sum(w)
        lost = ddof if ranks is None else ddof * _folds.sum(w * ranks) / total
        freedom = _functions.maximum(total - lost, 0)
    if freedom == 0:
        warn_of_no_freedom("cov", ddof)
    products = centred @ weighted.T.conj()
    return part_by_part(lambda part: part / freedom, products).astype(wanted, copy=False).squeeze()


def corrcoef(
    x: Any, y: Any = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> DeviceArray:
    """Pearson's correlation coefficients of the variables that `cov` would take."""
    covariances = cov(x, y, rowvar, dtype=dtype)
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = _functions.sqrt(covariances.diagonal().real)
    return part_by_part(
        lambda part: _choices.clip(part / deviations[:, None] / deviations, -1, 1), covariances
    )


def _weights(label: str, weights: Any, x: DeviceArray) -> Any:
    if weights is None:
        return None
    w = as_array("cov", weights, x).astype(dt.real_counterpart(x.dtype), copy=False)
    if label == "fweights" and (w != _functions.rint(w)).any():
        raise TypeError("cov: fweights must be whole numbers")
    if w.shape != x.shape[1:]:
        raise RuntimeError(
            f"cov: {label} has shape {w.shape}, but there are {x.shape[1]} observations"
        )
    if (w < 0).any():
        raise ValueError(f"cov: {label} must not be negative")
    return w
