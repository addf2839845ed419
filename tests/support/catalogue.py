"""Small calls that between them reach every kernel, each with NumPy as its reference."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close


class Input(NamedTuple):
    shape: int | tuple[int, ...]
    dtype: type = float  # float and complex stand for the device's defaults
    below: int | None = None  # values are from 0 up to this, or else of either sign

    def values(self, seed):
        rng, dtype = np.random.default_rng(seed), _fit(np.dtype(self.dtype))
        if self.below is not None or dtype.kind == "b":
            return rng.integers(self.below or 2, size=self.shape).astype(dtype)
        real, imaginary = rng.integers(-120, 120, (2, *np.atleast_1d(self.shape)))
        if dtype.kind in "iu":
            return real.astype(dtype)
        return ((real + 1j * imaginary if dtype.kind == "c" else real) / 64).astype(dtype)


class Call(NamedTuple):
    """`function(xp, *arrays)` returns its results, and may write to the arrays."""

    function: Callable
    inputs: tuple[Input, ...]

    def hosts(self):
        return [spec.values(seed) for seed, spec in enumerate(self.inputs)]

    def run(self, arrays):
        with warnings.catch_warnings(action="error", category=gp.HostFallbackWarning):
            return _listed(self.function(gp, *arrays))

    def compare(self, results, arrays):
        hosts = self.hosts()
        expected = _listed(self.function(np, *hosts))
        for got, want in zip([*results, *arrays], [*expected, *hosts], strict=True):
            want = np.asarray(want, _fit(np.asarray(want).dtype))
            assert_close(got, want, SUM_ERROR, np.max(np.abs(want), initial=0))

    def check(self):
        arrays = [gp.asarray(host) for host in self.hosts()]
        self.compare(self.run(arrays), arrays)


def _fit(dtype):
    return gp.default_device()._capabilities.fit(dtype)


def _listed(results):
    return [] if results is None else list(results) if isinstance(results, tuple) else [results]


def call(function, *inputs):
    return Call(function, tuple(i if isinstance(i, Input) else Input(i) for i in inputs))


def _update_misaligned_bytes(xp, x):
    for start in 1, 2, 3, 4:
        x[start:] += 3


def _many_operands(xp, x):
    return sum(x[k : k + 3, k % 2 :: 2][:, :4] * (k + 1) for k in range(36))


def _stencils(xp, x):
    out = xp.zeros_like(x)
    out[1:, :-1] += x[:-1, 1:]
    x = xp.array(out)
    x[1:-1] = x[2:] - x[:-2]
    return x


def _sum_and_store(xp, x):
    y = xp.sqrt(x * x + 1)
    return y.sum(), y.max(), y


def _assign(xp, x, key, values):
    x[key] = values


def _assign_selected(xp, x, mask, values):
    x[mask] = values[mask] * 2


def _at(name):
    return lambda xp, x, places, values: getattr(xp, name).at(x, places, values)


def _draws(xp):
    """Facts about random numbers that hold for any good generator."""
    rng = xp.random.default_rng(0)
    samples = rng.random(600), rng.normal(1, 0.5, 600), rng.gamma(2, 0.5, 600), rng.poisson(1, 600)
    means = xp.stack([(x * 1.0).mean() for x in samples])
    return xp.round(2 * means), xp.unique(rng.integers(7, size=300)), xp.sort(rng.permutation(90))


def _places(count, below):
    return Input(count, np.int64, below)


LONG = 2**17 + 9  # from here on, a CPU splits a scan and a scatter-add caches its places

CATALOGUE = {
    "map": call(lambda xp, x, y: xp.exp(x[1:]) * y[:-1] + 2, 1500, 1500),
    "map_strided": call(lambda xp, x, y: x.T[::-1] + y[::2], (37, 5), Input(74, np.int32, 9)),
    "map_half": call(lambda xp, x: x[1:] * x[:-1], Input(2500, np.float16)),
    "map_bytes_in_place": call(_update_misaligned_bytes, Input(300, np.int8)),
    "map_narrow_packs": call(lambda xp, x: x[1:] != 0, Input(90, complex)),
    "map_two_outputs": call(lambda xp, x: xp.divmod(x, 7), Input(700, np.int32)),
    "map_many_operands": call(_many_operands, (40, 9)),
    "stencils": call(_stencils, (9, 40)),
    "sum_split": call(lambda xp, x: (x * x).sum(), 70_001),
    "sum_misaligned": call(lambda xp, x: (x[1:] > x[:-1]).sum(), Input(320, np.int16)),
    "sum_rows": call(lambda xp, x: x.sum(1), Input((5, 300), complex)),
    "sum_columns": call(lambda xp, x: x.sum(0), (40, 70)),
    "sum_and_store": call(_sum_and_store, 900),
    "max_of_axes": call(lambda xp, x: x[:, 1:].max((0, 2)), Input((4, 6, 70), np.int32)),
    "argmax": call(lambda xp, x: x.argmax(), 70_001),
    "var": call(lambda xp, x: x.var(), 20_001),
    "norm": call(lambda xp, x: xp.linalg.norm(x), 3000),
    "prod": call(lambda xp, x: (1 + x / 8).prod(), 12),
    "cumsum": call(lambda xp, x: x[1:].cumsum(), 2100),
    "cumsum_split": call(lambda xp, x: x.cumsum(dtype=x.dtype), Input(LONG, np.int32)),
    "cumsum_rows": call(lambda xp, x: x.cumsum(1), (70, 3)),
    "cumsum_columns": call(lambda xp, x: x.cumsum(0), Input((40, 70), complex)),
    "cumsum_flattened": call(lambda xp, x: x.T.cumsum(), (30, 50)),
    "cumprod": call(lambda xp, x: (1 + x / 8).cumprod(), 12),
    "accumulate_in_order": call(lambda xp, x: xp.subtract.accumulate(x, 1), (9, 20)),
    "reduceat": call(lambda xp, x: xp.add.reduceat(x, [0, 3, 1500, 700]), 2000),
    "compaction": call(lambda xp, x: x[x > 0.5], 8300),
    "nonzero": call(lambda xp, mask: xp.nonzero(mask), Input((9, 41), bool)),
    "gather": call(lambda xp, x, places: x[places] + 1, 50, _places(600, 50)),
    "scatter": call(_assign, 50, _places(600, 50), 600),
    "scatter_sparse": call(_assign, 3000, _places(200, 3000), 200),
    "mask_assignment": call(_assign_selected, 900, Input(900, bool), 900),
    "add_at": call(_at("add"), 9000, _places(700, 9000), 700),
    "add_at_bins": call(_at("add"), 5, _places(17_000, 5), 17_000),
    "add_at_cached": call(
        _at("add"), Input(2 * LONG, np.int64), _places(LONG, 3000), Input(LONG, np.int64)
    ),
    "subtract_at_bytes": call(
        _at("subtract"), Input(40, np.int8), _places(5000, 40), Input(5000, np.int8)
    ),
    "maximum_at": call(_at("maximum"), Input(900, np.int64), _places(99, 9), Input(99, np.int64)),
    "bincount": call(lambda xp, x: xp.bincount(x), _places(3000, 300)),
    "histogram": call(lambda xp, x: xp.histogram(x, 8, (-2, 2)), 2000),
    "sort_short": call(lambda xp, x: (xp.sort(x, 0), xp.argsort(x, stable=True)), (21, 30)),
    "sort": call(lambda xp, x: xp.sort(x), 1900),
    "argsort_split": call(lambda xp, x: xp.argsort(x, stable=True), Input(33_000, np.int16)),
    "unique": call(lambda xp, x: xp.unique(x, return_inverse=True, return_counts=True), 500),
    "searchsorted": call(lambda xp, x: xp.searchsorted(xp.arange(-2, 3), x), 300),
    "median": call(lambda xp, x: xp.median(x), Input(2**15 + 3, np.float32)),
    "matmul": call(lambda xp, x, y: x @ y, (70, 19), (19, 66)),
    "matmul_stack": call(lambda xp, x: x @ x.mT, Input((7, 3, 5), complex)),
    "matmul_deep": call(lambda xp, x: x @ x.T, Input((5, 1100), np.int32)),
    "correlate": call(lambda xp, x, y: xp.convolve(x, y), 2200, 5),
    "fft": call(lambda xp, x: xp.fft.fft(x), Input(2 * 3 * 5 * 7 * 8, complex)),
    "fft_real_columns": call(lambda xp, x: xp.fft.irfft(xp.fft.rfft(x, axis=0), axis=0), (16, 9)),
    "fft_prime": call(lambda xp, x: xp.fft.fft(x), Input(67, complex)),
    "interp": call(lambda xp, x, y: xp.interp(x, xp.arange(-2, 3), y), 300, 5),
    "concatenate": call(lambda xp, x, y: xp.concatenate([x[::-1], y]), 300, 77),
    "random": call(_draws),
    "empty": call(lambda xp, x: (x + 1, x.sum(0), x.cumsum(), xp.sort(x), x.T @ x), (0, 3)),
}
