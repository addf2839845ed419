"""Small calls that between them reach every kernel, each with NumPy as its reference."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Input(NamedTuple):
    shape: int | tuple[int, ...]
    dtype: type = float  # float and complex stand for the precision that is being checked
    below: int | None = None  # values are from 0 up to this, or else of either sign

    def values(self, seed: int, double: bool) -> NDArray[Any]:
        single = {float: np.float32, complex: np.complex64}.get(self.dtype, self.dtype)
        rng, dtype = np.random.default_rng(seed), np.dtype(self.dtype if double else single)
        if self.below is not None or dtype.kind == "b":
            return rng.integers(self.below or 2, size=self.shape).astype(dtype)
        real, imaginary = rng.integers(-120, 120, (2, *np.atleast_1d(self.shape)))
        values: NDArray[Any] = real + 1j * imaginary if dtype.kind == "c" else real
        return (values if dtype.kind in "iu" else values / 64).astype(dtype)


class Call(NamedTuple):
    """`function(xp, *arrays)` returns its results, and may write to the arrays."""

    function: Callable[..., Any]
    inputs: tuple[Input, ...]

    def hosts(self, double: bool) -> list[NDArray[Any]]:
        return [spec.values(seed, double) for seed, spec in enumerate(self.inputs)]

    def results(self, xp: Any, arrays: list[Any]) -> list[Any]:
        found = self.function(xp, *arrays)
        return [] if found is None else list(found) if isinstance(found, tuple) else [found]


def call(function: Callable[..., Any], *inputs: Input | int | tuple[int, ...]) -> Call:
    return Call(function, tuple(i if isinstance(i, Input) else Input(i) for i in inputs))


def _update_misaligned_bytes(xp: Any, x: Any) -> Any:
    for start in 1, 2, 3, 4:
        x[start:] += 3


def _add_product(xp: Any, x: Any, y: Any, total: Any) -> Any:
    total += 2 * (x @ y)


def _many_operands(xp: Any, x: Any) -> Any:
    return sum(x[k : k + 3, k % 2 :: 2][:, :4] * (k + 1) for k in range(36))


def _functions(xp: Any, x: Any) -> Any:
    size = abs(x) + 0.5
    return xp.sin(9 * x) + xp.tanh(x), xp.log(size) / xp.sqrt(size), size**x, xp.floor(x) + x % 0.75


def _nan_and_infinity(xp: Any, x: Any) -> Any:
    """A compiler that takes all numbers for finite simplifies these."""
    y = xp.where(x > 1, xp.nan, xp.where(x < -1, xp.inf, x))
    return y - y, y * 0, y / y, y != y, xp.maximum(y, 0), xp.isfinite(y)


def _inverses(xp: Any, x: Any) -> Any:
    """A compiler that takes floats for real numbers cancels these."""
    return xp.sqrt(x) ** 2, (x * 1001).astype(np.float16).astype(x.dtype)


def _integers(xp: Any, wide: Any, narrow: Any) -> Any:
    large = wide << 55 | wide
    return large // narrow, large % 1000003, large * large, narrow * narrow, narrow >> 3


def _integers_through_doubles(xp: Any, wide: Any, x: Any) -> Any:
    """A device without float64 emulates it for these."""
    large = wide << 40 | wide
    spaced = xp.linspace(-3, 2**50, 300, dtype=np.int64)
    return large > x * 2**46, spaced, xp.searchsorted(spaced, x * 2**49)


def _stencils(xp: Any, x: Any) -> Any:
    out = xp.zeros_like(x)
    out[1:, :-1] += x[:-1, 1:]
    x = xp.array(out)
    x[1:-1] = x[2:] - x[:-2]
    return x


def _boundaries(xp: Any, x: Any) -> Any:
    x[1:-1] += x[2:] - x[:-2]
    x[0], x[-1] = 1, 2


def _elements_in_order(xp: Any, x: Any) -> Any:
    x[:9] += 1
    x[20:25] = x[3:8] * 2
    x[1] = x[22]


def _softmax(xp: Any, x: Any) -> Any:
    powers = xp.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def _sum_and_store(xp: Any, x: Any) -> Any:
    y = xp.sqrt(x * x + 1)
    return y.sum(), y.max(), y


def _recurrence(xp: Any, x: Any, y: Any) -> Any:
    for i in range(1, 60):
        x[i] = (x[i - 1] + y[:i] @ x[:i] / 64) / 2
        y[:i] -= x[i] / 8 * y[i - 1 :: -1]


def _widths(xp: Any, narrow: Any, half: Any) -> Any:
    wide = narrow.astype(np.int32) * 70_001
    mixed = xp.where(narrow > 0, half * half, narrow)
    return narrow * narrow, narrow >> 3, wide // 7, wide.sum(), mixed, (half > 0).sum(), half.max()


def _short_reductions(xp: Any, x: Any) -> Any:
    return x.sum(), x.T[::-1].mean(), x.sum(0), x.argmax(1), xp.linalg.norm(x), x[:, ::2].min()


def _assign(xp: Any, x: Any, key: Any, values: Any) -> Any:
    x[key] = values


def _assign_selected(xp: Any, x: Any, mask: Any, values: Any) -> Any:
    x[mask] = values[mask] * 2


def _at(name: str) -> Callable[..., Any]:
    return lambda xp, x, places, values: getattr(xp, name).at(x, places, values)


def _draws(xp: Any) -> Any:
    """Facts about random numbers that hold for any good generator."""
    rng = xp.random.default_rng(0)
    samples = rng.random(600), rng.normal(1, 0.5, 600), rng.gamma(2, 0.5, 600), rng.poisson(1, 600)
    means = xp.stack([(x * 1.0).mean() for x in samples])
    return xp.round(2 * means), xp.unique(rng.integers(7, size=300)), xp.sort(rng.permutation(90))


def _dominant(xp: Any, x: Any) -> Any:
    """Well-conditioned matrices, whose rows must be exchanged."""
    return x / x.shape[-1] + 4 * xp.eye(x.shape[-1], dtype=x.dtype)[::-1]


def _systems(xp: Any, x: Any, y: Any) -> Any:
    a = _dominant(xp, x)
    return xp.linalg.solve(a, y), xp.linalg.det(a / 4)


def _cholesky(xp: Any, x: Any) -> Any:
    return xp.linalg.cholesky(_dominant(xp, x[:, ::-1])[:, ::-1])


def _spectra(xp: Any, x: Any) -> Any:
    """Vectors have no fixed signs, but what they make up does."""
    values, vectors = xp.linalg.eigh(x)
    left, sizes, right = xp.linalg.svd(x)
    return (
        values,
        vectors * values[:, None] @ vectors.mT.conj(),
        sizes,
        left * sizes[:, None] @ right,
    )


def _sparse_products(xp: Any, values: Any, indices: Any, x: Any) -> Any:
    """One row is long, and one is empty."""
    starts = np.array([0, 3, 3, 2900, *range(2903, 3000, 4), 3000])
    if xp is np:
        dense = np.zeros((len(starts) - 1, len(x)), values.dtype)
        np.add.at(dense, (np.repeat(range(len(dense)), np.diff(starts)), indices), values)
        return dense @ x
    return xp.sparse.csr_array((values, indices, starts), (len(starts) - 1, len(x))) @ x


def _places(count: int, below: int) -> Input:
    return Input(count, np.int64, below)


LONG = 2**17 + 9  # from here on, a CPU splits a scan and a scatter-add caches its places

BY_SKELETON: dict[str, dict[str, Call]] = {
    "map": {
        "map": call(lambda xp, x, y: xp.exp(x[1:]) * y[:-1] + 2, 1500, 1500),
        "map_strided": call(lambda xp, x, y: x.T[::-1] + y[::2], (37, 5), Input(74, np.int32, 9)),
        "map_half": call(lambda xp, x: x[1:] * x[:-1], Input(2500, np.float16)),
        "map_bytes_in_place": call(_update_misaligned_bytes, Input(300, np.int8)),
        "map_narrow_packs": call(lambda xp, x: x[1:] != 0, Input(90, complex)),
        "map_two_outputs": call(lambda xp, x: xp.divmod(x, 7), Input(700, np.int32)),
        "map_many_operands": call(_many_operands, (40, 9)),
        "stencils": call(_stencils, (9, 40)),
        "boundaries": call(_boundaries, 1500),
        "elements_in_order": call(_elements_in_order, 40),
        "gather": call(lambda xp, x, places: x[places] + 1, 50, _places(600, 50)),
        "searchsorted": call(lambda xp, x: xp.searchsorted(xp.arange(-2, 3), x), 300),
        "interp": call(lambda xp, x, y: xp.interp(x, xp.arange(-2, 3), y), 300, 5),
        "concatenate": call(lambda xp, x, y: xp.concatenate([x[::-1], y]), 300, 77),
        "empty": call(lambda xp, x: (x + 1, x.sum(0), x.cumsum(), xp.sort(x), x.T @ x), (0, 3)),
        "map_functions": call(_functions, 700),
        "map_nan_and_infinity": call(_nan_and_infinity, 300),
        "map_inverses": call(_inverses, Input(300, np.float32)),
        "map_integers": call(_integers, Input(300, np.int64), Input(300, np.int8)),
        "map_integers_through_doubles": call(
            _integers_through_doubles, Input(300, np.int64), Input(300, np.float32)
        ),
    },
    "reduce": {
        "sum_split": call(lambda xp, x: (x * x).sum(), 70_001),
        "sum_misaligned": call(lambda xp, x: (x[1:] > x[:-1]).sum(), Input(320, np.int16)),
        "sum_rows": call(lambda xp, x: x.sum(1), Input((5, 300), complex)),
        "sum_columns": call(lambda xp, x: x.sum(0), (40, 70)),
        "sum_and_store": call(_sum_and_store, 900),
        "sums_together": call(lambda xp, x: (x.sum(1) / 2 + x.min(1), x.argmax(1)), (7, 200)),
        "softmax": call(_softmax, (5, 90)),
        "max_of_axes": call(lambda xp, x: x[:, 1:].max((0, 2)), Input((4, 6, 70), np.int32)),
        "argmax": call(lambda xp, x: x.argmax(), 70_001),
        "var": call(lambda xp, x: x.var(), 20_001),
        "norm": call(lambda xp, x: xp.linalg.norm(x), 3000),
        "prod": call(lambda xp, x: (1 + x / 8).prod(), 12),
    },
    "scan": {
        "cumsum": call(lambda xp, x: x[1:].cumsum(), 2100),
        "cumsum_split": call(lambda xp, x: x.cumsum(dtype=x.dtype), Input(LONG, np.int32)),
        "cumsum_rows": call(lambda xp, x: x.cumsum(1), (70, 3)),
        "cumsum_columns": call(lambda xp, x: x.cumsum(0), Input((40, 70), complex)),
        "cumsum_flattened": call(lambda xp, x: x.T.cumsum(), (30, 50)),
        "cumprod": call(lambda xp, x: (1 + x / 8).cumprod(), 12),
    },
    "fold": {
        "accumulate_in_order": call(lambda xp, x: xp.subtract.accumulate(x, 1), (9, 20)),
        "reduceat": call(lambda xp, x: xp.add.reduceat(x, [0, 3, 1500, 700]), 2000),
    },
    "mask": {
        "compaction": call(lambda xp, x: x[x > 0.5], 8300),
        "nonzero": call(lambda xp, mask: xp.nonzero(mask), Input((9, 41), bool)),
    },
    "scatter": {
        "scatter": call(_assign, 50, _places(600, 50), 600),
        "scatter_sparse": call(_assign, 3000, _places(200, 3000), 200),
        "mask_assignment": call(_assign_selected, 900, Input(900, bool), 900),
    },
    "combine": {
        "add_at": call(_at("add"), 9000, _places(700, 9000), 700),
        "add_at_bins": call(_at("add"), 5, _places(17_000, 5), 17_000),
        "add_at_cached": call(
            _at("add"), Input(2 * LONG, np.int64), _places(LONG, 3000), Input(LONG, np.int64)
        ),
        "subtract_at_bytes": call(
            _at("subtract"), Input(40, np.int8), _places(5000, 40), Input(5000, np.int8)
        ),
        "maximum_at": call(
            _at("maximum"), Input(900, np.int64), _places(99, 9), Input(99, np.int64)
        ),
        "bincount": call(lambda xp, x: xp.bincount(x), _places(3000, 300)),
        "histogram": call(lambda xp, x: xp.histogram(x, 8, (-2, 2)), 2000),
    },
    "sort": {
        "sort_short": call(lambda xp, x: (xp.sort(x, 0), xp.argsort(x, stable=True)), (21, 30)),
        "sort": call(lambda xp, x: xp.sort(x), 1900),
        "argsort_split": call(lambda xp, x: xp.argsort(x, stable=True), Input(33_000, np.int16)),
        "unique": call(lambda xp, x: xp.unique(x, return_inverse=True, return_counts=True), 500),
    },
    "select": {
        "median": call(lambda xp, x: xp.median(x), Input(2**15 + 3, np.float32)),
    },
    "product": {
        "matmul": call(lambda xp, x, y: x @ y, (70, 19), (19, 66)),
        "matmul_update": call(_add_product, (258, 3), (3, 255), (258, 255)),
        "matmul_half": call(lambda xp, x: x[:, :70] @ x[:70], Input((80, 72), np.float16)),
        "matmul_transposed": call(lambda xp, x: x.T @ x[1:].T[:25], Input((25, 26), complex)),
        "matmul_stack": call(lambda xp, x: x @ x.mT, Input((7, 3, 5), complex)),
        "matmul_deep": call(lambda xp, x: x @ x.T, Input((5, 1100), np.int32)),
    },
    "factor": {
        "solve_small": call(_systems, Input((16, 3, 3), complex), Input((16, 3, 2), complex)),
        "solve_panel": call(_systems, Input((16, 7, 7), complex), Input((16, 7, 9), complex)),
        "solve_panels": call(_systems, (2, 35, 35), (2, 35, 2)),
        "cholesky": call(_cholesky, (16, 5, 5)),
        "qr": call(lambda xp, x: xp.linalg.qr(x), (16, 70, 3)),
        "eigh_and_svd": call(_spectra, (16, 3, 3)),
        "eigh_and_svd_by_teams": call(lambda xp, x: _spectra(xp, x)[::2], (16, 5, 5)),
    },
    "sparse": {
        "sparse_product": call(_sparse_products, 3000, _places(3000, 50), (50, 2)),
    },
    "correlate": {
        "correlate": call(lambda xp, x, y: xp.convolve(x, y), 2200, 5),
    },
    "fourier": {
        "fft": call(lambda xp, x: xp.fft.fft(x), Input(2 * 3 * 5 * 7 * 8, complex)),
        "fft_real_columns": call(
            lambda xp, x: xp.fft.irfft(xp.fft.rfft(x, axis=0), axis=0), (16, 9)
        ),
        "fft_large": call(lambda xp, x: xp.fft.fft(x), Input(3 * 5 * 2**6 * 18, complex)),
        "fft_prime": call(lambda xp, x: xp.fft.fft(x), Input(67, complex)),
    },
    "random": {
        "random": call(_draws),
    },
    "general_common": {
        "small_expression": call(lambda xp, x, y: xp.exp(x[1:]) * y[:-1] + 2, 1500, 1500),
        "small_strided": call(lambda xp, x, y: x.T[:, ::-1] + y[::2], (4, 7, 5), 8),
        "small_recurrence": call(_recurrence, 60, 60),
        "small_widths": call(_widths, Input(300, np.int8), Input(300, np.float16)),
        "small_nan_and_infinity": call(_nan_and_infinity, 300),
        "small_gather": call(lambda xp, x, places: x[places] + 1, 50, _places(600, 50)),
        "small_reductions": call(_short_reductions, (70, 90)),
        "small_product": call(lambda xp, x, y: x @ y, (7, 9), (9, 6)),
        "small_longest": call(lambda xp, x: xp.maximum(x, 0) * x + 1, 2**16),
    },
    "general_functions": {
        "small_functions": call(lambda xp, x: (xp.arctan(x) + xp.sinh(x), xp.hypot(x, 2)), 700),
    },
    "general_complex": {
        "small_complex": call(
            lambda xp, x: ((x * x).sum(1), x / (x + 3j)), Input((5, 90), complex)
        ),
    },
    "general_complex_functions": {
        "small_complex_functions": call(
            lambda xp, x: xp.sin(x) + xp.log(x + 3), Input(90, complex)
        ),
    },
}
