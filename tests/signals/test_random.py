"""gp.random: its bits, its distributions and NumPy's conventions."""

import copy
import pickle
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import gpuarray as gp
from gpuarray import _dtypes as dt
from gpuarray.kernels._operations import Op
from gpuarray.ops import _compute, _operands
from support.calls import check_refusal
from support.compare import assert_equal
from support.counting import counted
from support.device import FLOATS, held

N = 50_000
UNLIKELY = 1e-4  # the seeds are fixed, so a test that passes once always does

# Counter, key and output, from the file kat_vectors of D. E. Shaw Research's Random123.
KNOWN_ANSWERS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


@pytest.fixture
def rng():
    return gp.random.default_rng(0)


def philox(key, position):
    """The first block of a stream as one 128-bit integer, with its first 64 bits leading."""
    words, keys = [position % 2**32, position >> 32, 0, 0], [key % 2**32, key >> 32]
    for _ in range(10):
        high0, low0 = divmod(words[0] * 0xD2511F53, 2**32)
        high1, low1 = divmod(words[2] * 0xCD9E8D57, 2**32)
        words = [high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words[1] << 96 | words[0] << 64 | words[3] << 32 | words[2]


def assert_fits(sample, reference):
    """A chi-squared test over 40 bins of about equal chance, with finer ones in the tails."""
    levels = np.r_[1e-3, np.linspace(0, 1, 41)[1:-1], 1 - 1e-3]
    edges = np.unique(reference.ppf(levels))
    edges = edges[reference.sf(edges) > 1e-4]
    observed = np.bincount(np.searchsorted(edges, sample), minlength=len(edges) + 1)
    expected = np.diff(np.r_[0, reference.cdf(edges), 1]) * len(sample)
    assert stats.chisquare(observed, expected).pvalue > UNLIKELY


def test_the_published_known_answers():
    text = " ".join(KNOWN_ANSWERS)
    table = np.array([int(word, 16) for word in text.split()], "<u4").view("<u8").reshape(3, 5)
    columns = [gp.asarray(table[:, column]) for column in (2, 0, 1)]
    device = columns[0].device
    for column, part in (3, "x"), (4, "y"):
        op = Op("block", {"u": f"philox($a, $b, $c).{part}"})
        words = _compute.apply_op(device, op, dt.UINT64, *columns)
        assert_equal(_operands.new_result(device, words, ()), table[:, column])


def test_a_seed_fixes_integers_and_uniform_values_whatever_the_device():
    low, high, start = np.random.PCG64(7).random_raw(3).tolist()
    blocks = [philox((low ^ high << 32) % 2**64, (start >> 2) + place) for place in range(70)]
    for dtype in FLOATS:
        bits = np.finfo(dtype).nmant + 1
        expected = np.array([(block >> 128 - bits) / 2**bits for block in blocks], dtype)
        assert_equal(gp.random.default_rng(7).random((7, 10), dtype), expected.reshape(7, 10))
    for low, high, dtype in (-5, 9, np.int8), (0, 2**64, np.uint64), (-(2**63), 2**62, np.int64):
        expected = np.array([low + (block * (high - low) >> 128) for block in blocks], dtype)
        assert_equal(gp.random.default_rng(7).integers(low, high, 70, dtype), expected)


DISTRIBUTIONS = [
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("normal", (1, 3), stats.norm(1, 3)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("exponential", (2,), stats.expon(scale=2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("standard_cauchy", (), stats.cauchy()),
    ("rayleigh", (2,), stats.rayleigh(scale=2)),
    ("weibull", (1.5,), stats.weibull_min(1.5)),
    ("pareto", (3,), stats.lomax(3)),
    ("power", (3,), stats.powerlaw(3)),
    ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
    ("wald", (2, 4), stats.invgauss(0.5, scale=4)),
    *(("gamma", (a, 2), stats.gamma(a, scale=2)) for a in (0.1, 1, 3.5, 1e6)),
    *(("beta", ab, stats.beta(*ab)) for ab in ((0.2, 0.6), (2, 5))),
    ("chisquare", (3,), stats.chi2(3)),
    ("f", (4, 7), stats.f(4, 7)),
    *(("standard_t", (df,), stats.t(df)) for df in (1, 9)),
    *(("vonmises", (0, kappa), stats.vonmises(kappa)) for kappa in (0.1, 4, 1e4)),
    ("noncentral_chisquare", (0.5, 30), stats.ncx2(0.5, 30)),
    ("noncentral_f", (3, 8, 2), stats.ncf(3, 8, 2)),
    *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.3, 9.9, 10, 77.7, 1e9)),
    *(
        ("binomial", np_, stats.binom(*np_))
        for np_ in ((1, 0.3), (20, 0.9), (41, 0.25), (10**9, 0.6))
    ),
    ("negative_binomial", (2.5, 0.1), stats.nbinom(2.5, 0.1)),
    ("geometric", (0.2,), stats.geom(0.2)),
    ("logseries", (0.8,), stats.logser(0.8)),
    ("zipf", (3,), stats.zipf(3)),
    ("hypergeometric", (7, 5, 8), stats.hypergeom(12, 7, 8)),
    ("hypergeometric", (300, 900, 200), stats.hypergeom(1200, 300, 200)),
    ("integers", (-3, 1000), stats.randint(-3, 1000)),
]


@pytest.mark.parametrize(("name", "parameters", "reference"), DISTRIBUTIONS)
def test_distribution(rng, name, parameters, reference):
    sample = getattr(rng, name)(*parameters, size=N)
    host = np.random.default_rng(0)
    assert sample.dtype == held(getattr(host, name)(*parameters, size=1).dtype)
    assert_fits(sample.get(), reference)
    assert type(getattr(rng, name)(*parameters)) is type(getattr(host, name)(*parameters))


def test_single_precision(rng):
    assert_fits(rng.standard_normal(N, np.float32).get(), stats.norm())
    out = gp.zeros(2 * N, np.float32)
    rng.standard_gamma(0.7, dtype=np.float32, out=out[::2])
    assert_fits(out[::2].get(), stats.gamma(0.7))
    assert not out[1::2].get().any()


def test_degenerate_parameters(rng):
    assert rng.gamma(0, size=2).tolist() == rng.poisson(0, 2).tolist() == [0, 0]
    assert rng.binomial([5, 5, 0], [0, 1, 0.5]).tolist() == [0, 5, 0]
    assert rng.geometric(1, 2).tolist() == [1, 1]
    assert np.isnan(rng.gamma(np.nan, size=2).get()).all()
    assert rng.integers(0, size=(0, 3)).shape == rng.choice([], (0, 3)).shape == (0, 3)


def test_neighbours_and_successive_draws_are_unrelated(rng):
    a, b, child = rng.random(N).get(), rng.random(N).get(), rng.spawn(1)[0].random(N).get()
    for x, y in (a[1:], a[:-1]), (a, b), (a, child):
        assert stats.chisquare(np.histogram2d(x, y, 10)[0].ravel()).pvalue > UNLIKELY


@pytest.mark.planned
def test_a_draw_fuses_and_keeps_its_values(rng):
    with counted() as counts:
        x = rng.normal(size=4000)
        positive = gp.sum(x > 0)
    assert (counts.launches, counts.bytes_to_device, counts.bytes_to_host) == (1, 0, 0)
    assert counts.extra_bytes < 4000
    assert int(positive) == np.sum(x.get() > 0)


def test_random_positions_index_without_a_wait_until_they_change(rng):
    x = gp.asarray(np.arange(5000))
    for places in rng.integers(0, 5000, 9), rng.permutation(5000):
        with counted() as counts:
            picked = x[places]
        assert counts.bytes_to_host == 0
        assert_equal(picked, places.get())
        places += 5000
        with pytest.raises(IndexError):
            x[places]


def test_parameters_broadcast(rng):
    centres = rng.normal(gp.asarray([[0.0], [100.0]]), [0, 0, 0], size=(4, 2, 3))
    assert_equal(centres, np.broadcast_to([[0.0], [100.0]], (4, 2, 3)))
    low = gp.asarray([-128, 5, 127], np.int8)
    assert_equal(rng.integers(low, [-128, 5, 127], endpoint=True), np.array([-128, 5, 127]))
    assert gp.isscalar(rng.normal(centres[0, 0, 0]))


def test_every_way_to_repeat_draws(rng):
    legacy = gp.random.RandomState(3)
    for source in rng, legacy:
        source.normal()
        twins = [copy.deepcopy(source), pickle.loads(pickle.dumps(source)), source]
        assert len({(twin.normal(), *twin.random(3).tolist()) for twin in twins}) == 1
    state, first = rng.bit_generator.state, rng.random(3).get()
    rng.bit_generator.state = state
    assert_equal(rng.random(3), first)
    gp.random.seed(5)
    state, first = gp.random.get_state(), gp.random.randn(2, 3).get()
    gp.random.set_state(state)
    assert_equal(gp.random.standard_normal((2, 3)), first)
    assert_equal(gp.random.RandomState(5).randn(2, 3), first)
    assert gp.random.default_rng(rng) is rng


def test_a_seed_also_fixes_what_other_libraries_draw():
    def draws(seed):
        gp.random.seed(seed)
        return [*stats.norm.rvs(size=3), gp.random.randn(), *gp.random.rand(2).tolist()]

    assert draws(1) == draws(1) != draws(2)
    assert len(set(draws(1))) == 6  # the two libraries don't repeat each other
    assert draws(1)[:4] == np.random.RandomState(1).randn(4).tolist()


@pytest.mark.parametrize(
    ("call", "reference"),
    [
        (lambda: gp.random.random_sample(N), stats.uniform()),
        (lambda: gp.random.ranf(N), stats.uniform()),
        (lambda: gp.random.sample(N), stats.uniform()),
        (lambda: gp.random.standard_exponential(N), stats.expon()),
        (lambda: gp.random.random_integers(6, size=N), stats.randint(1, 7)),
        (lambda: gp.random.random_integers(-2, 2, N), stats.randint(-2, 3)),
    ],
)
def test_legacy_spellings(call, reference):
    gp.random.seed(0)
    assert_fits(call().get(), reference)


def test_every_name_of_numpy_is_there():
    assert set(gp.random.__all__) == set(np.random.__all__)
    assert {n for n in dir(np.random.Generator) if n[0] != "_"} <= set(dir(gp.random.Generator))
    assert (type(gp.random.rand()), type(gp.random.randint(1e3))) == (float, int)


@pytest.mark.parametrize("n", [0, 1, 5, 4097, 66 * 66, 100_003])
def test_a_permutation_has_every_item_once(rng, n):
    assert_equal(gp.asarray(np.sort(rng.permutation(n).get())), np.arange(n))


def test_permutations_are_uniform(rng):
    rows = rng.permuted(np.tile(np.arange(4), (N, 1)), axis=1).tolist()
    counts = Counter(map(tuple, rows))
    assert stats.chisquare([counts[order] for order in permutations(range(4))]).pvalue > UNLIKELY
    long = np.array([rng.permutation(4100).get() for _ in range(100)])
    places = np.broadcast_to(np.arange(4100), long.shape)
    for other in places, np.roll(long, 1, axis=1), np.roll(long, 66, axis=1):
        gaps = np.bincount(((long - other) % 4100).ravel())[1:]
        assert stats.chisquare(gaps).pvalue > UNLIKELY


def test_shuffle_moves_whole_lines_in_place(rng):
    host = np.arange(60).reshape(3, 20)
    x, items = gp.asarray(host), list("abcdefghij")
    rng.shuffle(x, axis=1)
    assert x[0].tolist() != host[0].tolist()
    assert_equal(x, host[:, x[0].get()])
    rng.shuffle(items)
    assert items != sorted(items) == list("abcdefghij")


def test_choice(rng):
    p = np.array([0.1, 0, 0.6, 0.3, 0])
    counts = np.bincount(rng.choice(5, N, p=gp.asarray(p)).get(), minlength=5)
    assert not counts[p == 0].any()
    assert stats.chisquare(counts[p > 0], N * p[p > 0]).pvalue > UNLIKELY
    assert len(set(rng.choice(10**15, 1000, replace=False).tolist())) == 1000
    assert sorted(rng.choice([5, 6, 7, 8, 9], 3, replace=False, p=p).tolist()) == [5, 7, 8]
    weights = np.tile([1, 3], N) / (4 * N)
    odd = np.sum(rng.choice(2 * N, 1000, replace=False, p=weights).get() % 2)
    assert stats.binomtest(odd, 1000, 0.75).pvalue > UNLIKELY
    assert rng.choice(gp.ones((2, 7, 3)), (4, 5), axis=1).shape == (2, 4, 5, 3)
    assert set(rng.choice(["yes", "no"], 50)) == {"yes", "no"}
    assert rng.choice(["yes", "no"], p=[0, 1]) == "no"


def test_vectors(rng):
    p = [0.1, 0.2, 0.0, 0.3, 0.4]
    counts = rng.multinomial(50, p, N).get()
    assert (counts.sum(axis=1) == 50).all()
    assert not counts[:, 2].any()
    assert_fits(counts[:, 1] + counts[:, 4], stats.binom(50, 0.6))
    assert rng.multinomial([[3], [4]], [[1, 0], [0, 1]]).tolist() == [
        [[3, 0], [0, 3]],
        [[4, 0], [0, 4]],
    ]
    drawn = rng.multivariate_hypergeometric([10, 20, 30], 25, N).get()
    assert_fits(drawn[:, 0] + drawn[:, 2], stats.hypergeom(60, 40, 25))
    assert_fits(rng.dirichlet([0.5, 2, 3], N).get()[:, 0], stats.beta(0.5, 5))
    np.testing.assert_allclose(rng.dirichlet([1e-4] * 3, 99).get().sum(axis=1), 1)
    for method in "svd", "eigh", "cholesky":
        points = rng.multivariate_normal([1, 2], [[2, -1], [-1, 3]], N, method=method).get()
        assert_fits(points @ [1, 2], stats.norm(5, 10**0.5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rng, x: rng.normal(0, -1, 3), "scale >= 0"),
        (lambda rng, x: rng.normal(0, x), "scale >= 0"),
        (lambda rng, x: rng.normal(x, size=2), "broadcast"),
        (lambda rng, x: rng.normal(x * 1j), "real"),
        (lambda rng, x: rng.random(-1), "negative"),
        (lambda rng, x: rng.random(3, np.float16), "float32 or float64"),
        (lambda rng, x: rng.random(2, out=x), "shape"),
        pytest.param(
            lambda rng, x: rng.random(dtype=np.float32, out=x), "float64", marks=pytest.mark.float64
        ),
        (lambda rng, x: rng.uniform(1, 0, 3), "low <= high"),
        (lambda rng, x: rng.uniform(0, np.inf, 3), "finite"),
        (lambda rng, x: rng.integers(3, 3, 2), "low < high"),
        (lambda rng, x: rng.integers(0, 257, 2, np.uint8), "uint8"),
        (lambda rng, x: rng.integers(3, size=2, dtype=float), "integer"),
        (lambda rng, x: rng.binomial(3, np.nan, 2), "p <= 1"),
        (lambda rng, x: rng.binomial(x, 0.5), "integers"),
        (lambda rng, x: rng.poisson(1e19, 2), "lam <"),
        (lambda rng, x: rng.triangular(0, 2, 1, 2), "mode <= right"),
        (lambda rng, x: rng.hypergeometric(1, 2, 4, 2), "nsample"),
        (lambda rng, x: rng.choice(x, 4, replace=False), "4 of 3"),
        (lambda rng, x: rng.choice(3, 2, p=x), "p >= 0"),
        (lambda rng, x: rng.choice(2, 2, p=[0.5, 0.6]), "sums to 1"),
        (lambda rng, x: rng.choice(2, 2, False, [1, 0]), "nonzero"),
        (lambda rng, x: rng.choice(0, 2), "no items"),
        (lambda rng, x: rng.multinomial(3, [0.7, 0.7, 0]), "<= 1"),
        (lambda rng, x: rng.dirichlet(x), "alpha >= 0"),
        (lambda rng, x: rng.multivariate_normal([0], [[-1]], None, "raise"), "semidefinite"),
    ],
)
def test_refusals(call, message):
    check_refusal(lambda xp, x: call(xp.random.default_rng(0), x), message, np.array([-1.0, 1, 1]))
