"""Distributions of vectors, which lie along the last axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._warnings import warn
from gpuarray.ops import _operands
from gpuarray.ops.creation import _conversion, _filled, _sources
from gpuarray.ops.elementwise import _choices as _elementwise_choices
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.sampling import _draws
from gpuarray.ops.sampling._distributions import Distributions
from gpuarray.ops.sampling._parameters import parameter, refuse, widened
from gpuarray.ops.shaping import _joins, _views
from gpuarray.primitives import DeviceArray


class Vectors(Distributions):
    def dirichlet(self, alpha: Any, size: Any = None) -> DeviceArray:
        """Vectors that sum to 1, from Dirichlet's distribution."""
        alpha = parameter("dirichlet", "alpha", alpha)
        if np.ndim(alpha) != 1:
            raise ValueError(f"dirichlet: alpha must be a vector, not of shape {np.shape(alpha)}")
        refuse("dirichlet", "alpha >= 0", ~(alpha >= 0))
        device = _operands.common_device("dirichlet", (alpha,))
        real = device._capabilities.fit(dt.FLOAT64)
        shape = (*_draws.shape_of("dirichlet", size, ()), len(alpha))
        # With a small alpha the gamma values underflow, but their logarithms don't.
        function = _draws.typed("log_gamma", real)
        logs = _draws.draw(self._bits, device, function, shape, real, [(alpha, real)], rejects=True)
        parts = _functions.exp(logs - logs.max(axis=-1, keepdims=True, initial=np.finfo(real).min))
        shares: DeviceArray = parts / _functions.maximum(parts.sum(axis=-1, keepdims=True), 1)
        return shares

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> DeviceArray:
        """How often each outcome occurs in `n` trials. The last has the chance that is left."""
        n = parameter("multinomial", "n", n, whole=True)
        pvals = parameter("multinomial", "pvals", pvals, [n])
        if not np.ndim(pvals) or not pvals.shape[-1]:
            raise ValueError("multinomial: pvals needs a last axis with at least one chance")
        refuse("multinomial", "n >= 0", n < 0)
        refuse("multinomial", "0 <= pvals <= 1", ~((pvals >= 0) & (pvals <= 1)))
        others = widened(pvals[..., :-1]).sum(axis=-1, keepdims=True)
        slack = max(1e-12, 8 * float(np.finfo(others.dtype).eps))
        refuse("multinomial", "sum(pvals[:-1]) <= 1", others > 1 + slack)
        shape = _draws.shape_of("multinomial", size, (n, others[..., 0]))
        device = _operands.common_device("multinomial", (n, pvals))

        def split(totals: DeviceArray, left: DeviceArray, right: DeviceArray) -> DeviceArray:
            chance = _elementwise_choices.where(left > 0, left / (left + right), 0)
            return self._counts("binomial", totals, [(totals, dt.INT64), (chance, chance.dtype)])

        with device:
            rest = _functions.maximum(1 - _draws.real_array(others), 0)
            weights = _joins.concatenate([_draws.real_array(pvals[..., :-1]), rest], axis=-1)
            return _by_halving(_views.broadcast_to(_conversion.asarray(n), shape), weights, split)

    def multivariate_normal(
        self,
        mean: Any,
        cov: Any,
        size: Any = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> DeviceArray:
        """Normal vectors with the covariance matrix `cov`, which NumPy factorises on the host."""
        name = "multivariate_normal"
        if method not in ("svd", "eigh", "cholesky"):
            raise ValueError(f"{name}: method must be 'svd', 'eigh' or 'cholesky', not {method!r}")
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError(f"{name}: check_valid must be 'warn', 'raise' or 'ignore'")
        mean, cov = parameter(name, "mean", mean, [cov]), parameter(name, "cov", cov, [mean])
        if np.ndim(mean) != 1 or np.shape(cov) != 2 * mean.shape:
            raise ValueError(
                f"{name}: mean must be a vector and cov a square matrix of its length, "
                f"but their shapes are {np.shape(mean)} and {np.shape(cov)}"
            )
        matrix = np.asarray(cov, np.float64)
        factor = _square_root(matrix, method)
        checked = check_valid != "ignore" and method != "cholesky"
        if checked and not np.allclose(factor @ factor.T, matrix, rtol=tol, atol=tol):
            message = f"{name}: the covariance is not symmetric positive-semidefinite"
            if check_valid == "raise":
                raise ValueError(message)
            warn(message)
        with _operands.common_device(name, (mean, cov)):
            normal = self.standard_normal((*_draws.shape_of(name, size, ()), len(mean)))
            spread = normal @ _conversion.asarray(factor.T, normal.dtype)
            vectors: DeviceArray = spread + _conversion.asarray(mean, normal.dtype)
            return vectors

    def multivariate_hypergeometric(
        self, colors: Any, nsample: int, size: Any = None, method: str = "marginals"
    ) -> DeviceArray:
        """How many items of each colour are among `nsample`, drawn without replacement."""
        name = "multivariate_hypergeometric"
        if method not in ("marginals", "count"):
            raise ValueError(f"{name}: method must be 'marginals' or 'count', not {method!r}")
        colors = parameter(name, "colors", colors, whole=True)
        nsample = parameter(name, "nsample", nsample, whole=True)
        if np.ndim(colors) != 1 or np.ndim(nsample):
            raise ValueError(f"{name}: colors must be a vector, and nsample an integer")
        refuse(name, "colors >= 0", colors < 0)
        refuse(name, "sum(colors) < 10**9", (colors >= 10**9).any() | (colors.sum() >= 10**9))
        refuse(name, "0 <= nsample <= sum(colors)", (nsample < 0) | (nsample > colors.sum()))

        def split(totals: DeviceArray, left: DeviceArray, right: DeviceArray) -> DeviceArray:
            typed = [(value, dt.INT64) for value in (left, right, totals)]
            return self._counts("hypergeometric", totals, typed)

        with _operands.common_device(name, (colors, nsample)):
            totals = _filled.full(_draws.shape_of(name, size, ()), nsample)
            return _by_halving(totals, _conversion.asarray(colors), split)

    def _counts(self, name: str, like: DeviceArray, typed: list[Any]) -> DeviceArray:
        """A discrete distribution whose parameters need no check."""
        device = like.device
        function = _draws.typed(name, device._capabilities.fit(dt.FLOAT64))
        return _draws.draw(self._bits, device, function, like.shape, dt.INT64, typed, rejects=True)


def _by_halving(
    totals: DeviceArray, weights: DeviceArray, split: Callable[..., DeviceArray]
) -> DeviceArray:
    """Share out `totals` among the weights' last axis, in as many steps as its length has bits.

    `split(totals, left, right)` draws how many go to the left of two groups with those weights.
    """
    length = weights.shape[-1]
    if length <= 1:
        return totals[..., None][..., :length].copy()
    if length % 2:
        weights = _joins.concatenate([weights, _filled.zeros_like(weights[..., :1])], axis=-1)
    left, right = weights[..., ::2], weights[..., 1::2]
    pairs = _by_halving(totals, left + right, split)
    first = split(pairs, left, right)
    shared = _joins.stack([first, pairs - first], axis=-1).reshape(*totals.shape, weights.shape[-1])
    return _sources.ascontiguousarray(shared[..., :length])


def _square_root(matrix: Any, method: str) -> Any:
    """A factor whose product with its transpose is `matrix`, if that is a covariance."""
    if method == "cholesky":
        return np.linalg.cholesky(matrix)
    if method == "eigh":
        values, vectors = np.linalg.eigh(matrix)
    else:
        vectors, values, _ = np.linalg.svd(matrix)
    return vectors * np.sqrt(abs(values))
