"""Arrays past 2^32 elements, and the accuracy of sums of 10^8. Run them with -m large."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal

pytestmark = pytest.mark.large

PERIOD = 251  # a prime, so a position that wraps at a power of two shows another value
ROWS = 2**32 // PERIOD + 5000
N = ROWS * PERIOD
EDGES = 0, 2**31 - 500, 2**32 - 500, N - 1000  # where windows of 1000 elements start
PATTERN = np.arange(PERIOD, dtype=np.uint8)


@pytest.fixture
def x():
    """Element i is i % PERIOD."""
    result = gp.empty(N, gp.uint8)
    result.reshape(ROWS, PERIOD)[...] = PATTERN
    yield result
    gp.free_cached_memory()


def check_windows(actual, expected):
    """`expected` takes the positions."""
    gp.evaluate(actual)
    for start in EDGES:
        places = np.arange(start, min(start + 1000, len(actual)))
        assert_equal(actual[start : start + 1000], expected(places).astype(actual.dtype))


def test_map(x):
    check_windows(x, lambda i: i % PERIOD)
    check_windows(x[1:] * 3 + x[:0:-1], lambda i: (i + 1) % PERIOD * 3 + (N - 1 - i) % PERIOD)


def test_map_with_a_work_item_for_each_element(x):
    y = x
    for _ in range(60):  # too long to be unrolled over a pack
        y = y * 3
    check_windows(y, lambda i: i % PERIOD * pow(3, 60, 256))


def test_reduce(x):
    total = int(PATTERN.sum())
    assert int(x.sum()) == ROWS * total
    assert int(gp.count_nonzero(x)) == N - ROWS
    assert_equal(x.reshape(ROWS, PERIOD).sum(0), PATTERN.astype(np.uint64) * ROWS)
    assert int(gp.count_nonzero(x.reshape(ROWS, PERIOD).sum(1) == total)) == ROWS


def test_argmax(x):
    x[2**32 + 77] = x[-2] = 255
    assert int(x.argmax()) == 2**32 + 77
    assert int(x[: 2**32 + 2**20][::-1].argmax()) == 2**20 - 78


def test_scan(x):
    def running(i):
        whole, rest = np.divmod(i, PERIOD)
        return whole * int(PATTERN.sum()) + rest * (rest + 1) // 2

    check_windows(x.cumsum(dtype=gp.uint8), running)
    rows = x.reshape(ROWS, PERIOD).cumsum(1, dtype=gp.uint8).ravel()
    check_windows(rows, lambda i: running(i % PERIOD))


def test_slicing(x):
    for key in np.s_[:: 2**30 + 1, ::-99_999_989, 2**32 - 3 : 2**32 + 3, -1 :: -(2**32)]:
        assert_equal(x[key].copy(), (np.arange(*key.indices(N)) % PERIOD).astype(np.uint8))
    places = np.array([2**32 + 9, 2**31, N - 1])
    assert_equal(x[places], (places % PERIOD).astype(np.uint8))
    x[2**32 + 1 :: 2**20] = x[places] = 255
    expected = np.union1d(np.arange(2**32 + 1, N, 2**20), places)
    assert_equal(gp.flatnonzero(x == 255), expected)


TOTALS = {
    "sum": lambda x, y: x.sum(),
    "mean": lambda x, y: x.mean(),
    "var": lambda x, y: x.var(),
    # NumPy's own dot is a BLAS's, which isn't pairwise.
    "dot": lambda x, y: (x * y).sum() if isinstance(x, np.ndarray) else x.dot(y),
}


@pytest.fixture(scope="module")
def hosts():
    return np.random.default_rng(0).random((2, 10**8), np.float32)


@pytest.fixture(scope="module")
def exact(hosts):
    pieces = (piece.astype(np.float64) for piece in np.split(hosts, 1000, axis=1))
    total, squares, dot = np.sum([(x.sum(), (x * x).sum(), (x * y).sum()) for x, y in pieces], 0)
    return {
        "sum": total,
        "mean": total / 1e8,
        "var": squares / 1e8 - (total / 1e8) ** 2,
        "dot": dot,
    }


@pytest.mark.parametrize("name", TOTALS)
def test_float32_totals_are_as_accurate_as_pairwise_sums(name, hosts, exact):
    ours, numpys = (
        abs(float(TOTALS[name](*data)) / exact[name] - 1) for data in (gp.asarray(hosts), hosts)
    )
    print(f"{name}: relative error {ours:.1e}, NumPy's {numpys:.1e}")
    # NumPy can be luckier than one rounding allows.
    assert ours <= 3 * max(numpys, np.finfo(np.float32).eps / 2)
