"""On a device without float64, integers and truth values are NumPy's, or are refused."""

import operator

import numpy as np
import pytest

import gpuarray as gp
from support.compare import SUM_ERROR, assert_equal
from support.counting import counted
from support.single import SETTING, assert_narrowed, without_float64

N = 2**24
BIG = N + np.array([7, 1, 0, 3, 3, -1, 12, 9, 5, 2, 11])
HUGE = np.array([2**63 - 1, 2**53 + 1, 2**53, -(2**53) - 1, -(2**63), 2**62 + 513, 0, 1, 2, 3, 4])
SMALL = np.array([0, 3, 10, 20, 30, 90, 127, 128, 170, 254, 255], np.uint8)
REAL = np.array([N + 8, N, N, N + 4, np.nan, N - 1, np.inf, 0.1, 0.7, -0.0, 2**53], np.float32)
TIMES = 1_700_000_000_000 + np.random.default_rng(0).integers(0, 5000, 1000)
UNIFORM = np.float32(np.arange(101) / 100)
ARRAYS = {"big": BIG, "huge": HUGE, "small": SMALL, "real": REAL, "times": TIMES}
ARRAYS |= {"uniform": UNIFORM}
EDGES = [N + 0.5, N + 1.0, N + 3.0, N + 8.5]


@pytest.fixture(autouse=True)
def _without_float64(default_device, monkeypatch):
    monkeypatch.delenv(SETTING, raising=False)
    with without_float64(default_device):
        yield


def run(call, xp):
    """The names of the call's parameters, after `xp`, choose its arrays."""
    names = call.__code__.co_varnames[1 : call.__code__.co_argcount]
    return call(xp, *(xp.array(ARRAYS[name]) for name in names))


def updated(x, update):
    update(x)
    return x


COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
NUMBERS = [N + 1.0, N + 2.5, 2.9999999999, 2.0**53, 2.0**63, -1e300, np.inf, np.nan, N + 3 + 0j]


@pytest.mark.parametrize("compare", COMPARISONS)
def test_integers_against_floats(compare):
    others = [*NUMBERS, *map(np.float64, NUMBERS[:2]), np.float32(N), (BIG + 0.0).tolist()]
    host = np.stack([BIG, HUGE])
    x = gp.asarray(host)
    for other in others:
        assert_equal(compare(x, other), compare(host, other))
        assert_equal(compare(other, x), compare(other, host))
    assert_equal(compare(x, gp.asarray(REAL)), compare(host, REAL))


@pytest.mark.parametrize("compare", COMPARISONS)
def test_float32_against_a_numpy_float64(compare, monkeypatch):
    x = gp.asarray(REAL)
    numbers = np.array([0.1, 0.7, 0, N, N + 1, N + 3, 1e300, 1e-60, np.nan])
    for number in numbers:
        assert_equal(compare(x, number), compare(REAL, number))
        assert_equal(compare(-x, -number), compare(-REAL, -number))
        assert_equal(compare(number, x), compare(number, REAL))
    monkeypatch.setenv(SETTING, "float32")
    for number in numbers:
        assert_equal(compare(x, number), compare(REAL, np.float32(number)))
        assert_equal(compare(gp.asarray(BIG), number), compare(BIG, number))


def test_floats_in_lists_are_float32_beside_float32():
    x = gp.asarray([0.1, 0.7])
    assert (x == [0.1, 0.7]).all() and gp.isin(x, [0.1, 0.7]).all()
    assert gp.array_equal(x, [0.1, 0.7])
    assert gp.searchsorted(x, 0.7) == 1 and gp.searchsorted(x, 0.1, "right") == 1
    assert gp.histogram2d(x, x, 2, [(0, 0.1)] * 2)[0].sum() == 1


@pytest.mark.planned
def test_an_exact_comparison_fuses():
    x, y = gp.asarray(BIG), gp.asarray(REAL)
    with counted() as counts:
        ((x > y) | (x < N + 0.5) | (y > np.float64(0.1))).get()
    assert counts.launches <= 1 and counts.bytes_to_device == 0


EXACT = {
    "unsigned": lambda xp, huge, real: huge.astype(np.uint64) >= real,
    "bytes": lambda xp, small: (small > 2.9999999999, small == 3.0000000001, small < 256.5),
    "booleans": lambda xp, small: (small > 3) > 0.99999999999,
    "complex": lambda xp, big, real: (big <= real.astype(np.complex64), real == np.complex128(0.1)),
    "out and where": lambda xp, big: xp.less(big, EDGES[0], out=big * 0, where=big > N - 1),
    "outer": lambda xp, big: xp.equal.outer(big, EDGES),
    "contains": lambda xp, big: (N + 4.0 in big, N + 1.0 in big),
    "array_equal": lambda xp, big: (
        xp.array_equal(big, big.astype(np.float32)),
        xp.array_equal(big, (BIG + 0.0).tolist(), equal_nan=True),
        xp.array_equiv(big[3:5], N + 4.0),
    ),
    "isclose": lambda xp, big: xp.isclose(big, big[::-1], rtol=0, atol=1),
    "isclose at its limit": lambda xp, big: xp.isclose(big * 0 + 10**9 + 10**4 + big - N, 10**9),
    "isclose with floats": lambda xp, big, real: (
        xp.isclose(big, real, 1e-9),
        xp.isclose(real, big, 1e-9, equal_nan=True),
        xp.isclose(real, np.float64(0.1), 0, 0),
        xp.isclose(real, real, np.float64(0), equal_nan=True),
        xp.isclose(real.astype(np.complex64), big, 1e-9),
    ),
    "searchsorted": lambda xp, big, real: (
        xp.searchsorted(xp.sort(big), real),
        xp.searchsorted(xp.sort(real), big, "right"),
        xp.searchsorted(big, EDGES, sorter=xp.argsort(big)),
        xp.searchsorted(xp.sort(big), N + 0.5),
        xp.searchsorted(xp.sort(real), N + 1),
        xp.searchsorted(xp.sort(real), np.float64(0.7)),
    ),
    "searchsorted of mixed signs": lambda xp, big: xp.searchsorted(
        xp.sort(big), big.astype(np.uint64)
    ),
    "searchsorted of complex": lambda xp, real: xp.searchsorted(
        xp.sort(real.astype(np.complex64)), [1, N]
    ),
    "digitize": lambda xp, big, real: (
        xp.digitize(big, EDGES),
        xp.digitize(big, EDGES[::-1], right=True),
        xp.digitize(real, xp.sort(big)[::-1]),
    ),
    "isin": lambda xp, big, real: (
        xp.isin(big, real),
        xp.isin(real, big, invert=True),
        xp.isin(big, EDGES),
        xp.isin(big, big[:4].astype(np.uint64)),
    ),
    "sets": lambda xp, big, real: (
        xp.intersect1d(big, real, return_indices=True),
        xp.intersect1d(EDGES, big),
        xp.setdiff1d(big, real),
        xp.setdiff1d(big, EDGES),
        xp.setxor1d(big, real),
        xp.setxor1d(big, EDGES),
        xp.union1d(big, real),
    ),
    "histogram": lambda xp, big, times, small: (
        xp.histogram(big, 5),
        xp.histogram(times, 7),
        xp.histogram(small, 25, (0, 250)),
        xp.histogram(big, EDGES, weights=big),
        xp.histogram(big, 3, (N + 0.5, N + 9.5), density=True),
        xp.histogram(big[3:5], 2),
    ),
    "histogram of the extremes": lambda xp, huge: xp.histogram(huge // 2, 9),
    "histogram of floats": lambda xp, uniform, real, big: (
        xp.histogram(uniform, 10, (np.float64(0), np.float64(1))),
        xp.histogram(real, xp.unique(big)),
    ),
    "estimators": lambda xp, times: [
        xp.histogram(times, rule) for rule in ("auto", "fd", "scott", "doane", "stone")
    ],
    "histogram2d": lambda xp, times, uniform: (
        xp.histogram2d(times[:101], uniform, 10),
        xp.histogram2d(uniform, uniform, 10, [(0, 1), (0, 1)]),
        xp.histogramdd(times.reshape(-1, 2), 3, density=True),
    ),
    "linspace": lambda xp: (
        xp.linspace(0, 10**9, 1001, dtype=int),
        xp.linspace(-7.5, 2**62, 50, endpoint=False, dtype=int),
        xp.linspace(0, 255, 52, dtype=np.uint8),
        xp.linspace(N + 1, 0, 1, dtype=int),
        xp.linspace(1, 2, 0, dtype=int),
        xp.linspace(0, [N + 1.0, 7], 4, dtype=int, axis=1),
    ),
    "linspace between arrays": lambda xp, big: xp.linspace(big, 3 * big, 7, dtype=np.int32),
    "logspace": lambda xp, small: (
        xp.logspace(0, 15, 31, dtype=int),
        xp.logspace(0, small[:3], 5, True, 2, int),
        xp.geomspace(1, 10**12, 13, dtype=int),
    ),
    "arange": lambda xp: xp.arange(N + 1.0, N + 9.0, 3.0, dtype=int),
    "mean": lambda xp, big: (big.mean(dtype=int), (-big).mean(dtype=int, where=big > N)),
    "pad": lambda xp, big, times: (
        *(xp.pad(big, 3, mode) for mode in ("mean", "median", "linear_ramp")),
        xp.pad(times.reshape(20, 50), 2, "median", stat_length=4),
        xp.pad(big, 1, constant_values=N + 1.0),
        xp.pad(big, 4, "linear_ramp", end_values=(N + 1.0, 5)),
        xp.pad(big * 0 + 2**62, 1, "mean"),
    ),
    "integer out": lambda xp, big, small, real: (
        xp.multiply(small, 0.7, out=small, casting="unsafe"),
        xp.divide(big * 3, 3, out=big * 0, casting="unsafe"),
        xp.add(big, big.astype(np.uint64), out=big * 0, casting="unsafe"),
        xp.subtract(big, 0.5, out=big * 0, casting="unsafe", where=big > N),
        xp.add(big, 0.5, dtype=int, casting="unsafe"),
        xp.floor(real[:4], out=big[:4] * 0, casting="unsafe"),
    ),
    "at": lambda xp, big: (
        updated(
            big.astype(np.uint64), lambda x: xp.add.at(x, [0, 0, 1], 1 if xp is gp else np.int64(1))
        ),
        updated(
            big.astype(np.uint64),
            lambda x: xp.add.at(x, [0, 0, 1], -1 if xp is gp else np.int64(-1)),
        ),
        updated(big, lambda x: xp.subtract.at(x, [2, 2], np.uint64(3))),
    ),
    "assignment": lambda xp, big: (
        updated(big.copy(), lambda x: x.__setitem__(slice(4), EDGES)),
        updated(big.copy(), lambda x: xp.copyto(x[:4], EDGES, casting="unsafe")),
        updated(big.copy(), lambda x: x.fill(np.float64(N + 1))),
        xp.concatenate([big, EDGES], dtype=int, casting="unsafe"),
        xp.full(2, np.float64(N + 1), int),
        big.sum(initial=np.float64(N + 1)),
    ),
    "frexp": lambda xp, big: xp.frexp((big - N + 2**30) * (big != N)),
    "ranks among values that aren't NaN": lambda xp, uniform: [
        xp.nanquantile(uniform[:11], [0.1, 0.3, 0.7, 0.9, 0.1 - 1e-12], method=method)
        for method in ("lower", "higher", "nearest", "averaged_inverted_cdf", "hazen")
    ],
    "weighted quantiles": lambda xp, big, small: [
        xp.quantile(big, [0, 0.3, 0.5, 0.5 + 1e-9, 1], method="inverted_cdf", weights=weights)
        for weights in (big, big * (small != 0), small.astype(np.float32) / 8)
    ],
    "small weights beside large ones": lambda xp: [
        xp.quantile(xp.arange(5), [0.5 - 2**-27, 0.5 + 2**-27], method="inverted_cdf", weights=w)
        for w in (xp.array([N, 1, 0, 1, N]), xp.array([N, 1, 0, 1, N], np.float32))
    ],
}


@pytest.mark.filterwarnings("ignore:The number of bins")
@pytest.mark.parametrize("name", EXACT)
def test_results_are_numpys(name):
    assert_narrowed(run(EXACT[name], gp), run(EXACT[name], np), SUM_ERROR)


def test_ranks_beyond_the_integers_of_float32():
    count = N + 4
    x = gp.arange(count, dtype=gp.int32) - (count - 50)
    fractions = [1 - 3 / count, 1 - 2 / count, 1]
    expected = np.floor((count - 1) * np.array(fractions)) - (count - 50)
    assert gp.quantile(x, fractions, method="lower").tolist() == expected.tolist()
    found = gp.nanquantile(x.astype(gp.float32), fractions, method="lower")
    assert found.tolist() == expected.tolist()


UNSAFE = {"casting": "unsafe"}
REFUSED = {
    "sqrt": lambda xp, small: xp.sqrt(small.astype(int), out=small, **UNSAFE),
    "divmod": lambda xp, small: xp.divmod(small, 2.0, out=(None, small), **UNSAFE)[1],
    "clip": lambda xp, small: xp.clip(small, 0.5, 99, out=small, **UNSAFE),
    "at": lambda xp, small: updated(small, lambda x: xp.add.at(x, [1], 2.0)),
    "mean": lambda xp, small: xp.mean(small[:, None], 1, out=small * 0),
    "var": lambda xp, small: xp.var(small[:, None], 1, out=small * 0),
    "median": lambda xp, small: xp.median(small[:, None], 1, out=small * 0),
    "sum": lambda xp, small: xp.sum(small[:, None] * np.float32(1), 1, out=small.astype(int)),
    "cumsum": lambda xp, small: xp.cumsum(small * np.float32(1), out=small.astype(int)),
    "matmul": lambda xp, small: xp.matmul(
        xp.eye(11, dtype=int), small * np.float32(1), out=small, **UNSAFE
    ),
    "einsum": lambda xp, small: xp.einsum(
        "i,i->i", small.astype(int), xp.ones(11, np.float32), out=small, **UNSAFE
    ),
    "choose": lambda xp, small: xp.choose(small % 2, [small.astype(int), 2.0], out=small * 0),
    "complex search": lambda xp, big: xp.isin(big, [1j]),
}


@pytest.mark.parametrize("name", REFUSED)
def test_integers_that_float32_could_change_need_the_setting(name, monkeypatch):
    with pytest.raises(TypeError, match=rf"no double precision.*could differ.*{SETTING}=float32"):
        run(REFUSED[name], gp)
    monkeypatch.setenv(SETTING, "float32")
    expected = run(REFUSED[name], np) if name != "var" else SMALL * 0
    assert_equal(run(REFUSED[name], gp), expected)


def test_a_users_truth_value_of_integers_and_floats_is_refused():
    above = gp.elementwise("a, b", "a > b", dtype=bool)
    with pytest.raises(TypeError, match="could differ in float32"):
        above(gp.asarray(BIG), N + 0.5)
    assert_equal(above(gp.asarray(REAL), 0.5), REAL > 0.5)


def test_a_choice_reaches_chances_that_a_running_float32_loses():
    count, chance = 2**14, 2.0**-26  # after the first item, each is below the sum's last digit
    p = gp.full(count + 1, chance)
    p[0] = 1 - count * chance
    drawn = gp.random.default_rng(0).choice(count + 1, 2**21, p=p).get()
    rare = drawn[drawn > 0]  # 512 are expected
    assert 400 < len(rare) < 640
    assert np.bincount(rare % 4).min() > 80


@pytest.mark.parametrize(("name", "parameter"), [("geometric", 1e-12), ("zipf", 1.05)])
def test_large_counts_reach_every_integer(name, parameter):
    counts = getattr(gp.random.default_rng(0), name)(parameter, 20000).get()
    large = counts[counts > 2**28]
    shares = np.bincount(large % 8, minlength=8) / len(large)
    assert len(large) > 4000 and abs(shares - 1 / 8).max() < 0.025


def test_limits_of_parameters_are_exact():
    rng, most = gp.random.default_rng(0), gp.asarray([10**9 - 1])
    assert rng.hypergeometric(most, 0, 5).tolist() == [5]
    assert rng.multivariate_hypergeometric(most, 5).tolist() == [5]
