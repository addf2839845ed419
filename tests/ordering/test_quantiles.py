"""Medians and quantiles against NumPy, bit for bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.ordering._quantiles import _METHODS
from support.compare import assert_equal, assert_equal_if_held
from support.counting import counted
from support.device import WIDEST
from support.strategies import host_arrays, small_values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:numpy")

FRACTIONS = np.array([0, 0.01, 0.1, 0.125, 0.25, 1 / 3, 0.375, 0.5, 0.7, 0.75, 0.999, 1])
CASES = st.sampled_from(
    [((), None), ((1,), 0), ((8,), -1), ((7, 4), 0), ((3, 4, 2), (2, 0)), ((0, 3), 1)]
)


def with_gaps(shape, dtype=WIDEST):
    """Row k lacks k values, so the rows have every length."""
    rng = np.random.default_rng(0)
    host = rng.normal(size=shape).astype(dtype)
    host[np.tril_indices(shape[0], -1, shape[1])] = np.nan
    return rng.permuted(host, axis=1)


@pytest.mark.parametrize("method", _METHODS)
def test_methods(method):
    host = with_gaps((13, 12))
    expected = np.nanquantile(host, FRACTIONS, 1, method=method)
    scale = np.nanmax(abs(host))
    assert_equal_if_held(gp.nanquantile(host, FRACTIONS, 1, method=method), expected, scale)
    for row, wanted in zip(host[:-1], expected.T, strict=False):
        assert_equal_if_held(gp.quantile(row[row == row], FRACTIONS, method=method), wanted, scale)


@given(st.data(), CASES, st.booleans(), st.sampled_from(["median", "nanmedian"]))
def test_medians(data, case, keepdims, name):
    host = data.draw(host_arrays(case[0], WIDEST))
    expected = getattr(np, name)(host, case[1], keepdims=keepdims)
    assert_equal(getattr(gp, name)(gp.asarray(host), case[1], keepdims=keepdims), expected)


@given(st.data(), CASES, st.booleans(), st.floats(0, 100) | st.just([[5, 50], [95, 100]]))
def test_percentiles(data, case, keepdims, q):
    host = data.draw(host_arrays(case[0], WIDEST))
    expected = np.percentile(host, q, case[1], keepdims=keepdims)
    assert_equal_if_held(
        gp.percentile(gp.asarray(host), q, case[1], keepdims=keepdims), expected, 3
    )


@pytest.mark.parametrize("dtype", [np.int16, np.float16, np.float32])
def test_result_dtypes(dtype):
    host = (np.random.default_rng(0).normal(size=10) * 99).astype(dtype)
    assert_equal(gp.median(gp.asarray(host)), np.median(host))
    for q in 0.3, 1, np.float32(0.3), [0.3], []:
        assert_equal_if_held(gp.quantile(gp.asarray(host), q), np.quantile(host, q))


def test_medians_of_complex_numbers_and_booleans():
    for dtype in np.complex64, np.bool:
        host = small_values(6, dtype)
        assert_equal(gp.median(gp.asarray(host)), np.median(host))


def test_long_rows_with_gaps():
    host = with_gaps((3, 40_000))
    x = gp.asarray(host)
    with counted() as counts:
        results = gp.nanpercentile(x, [5, 50, 95], 1), gp.percentile(x, [5, 50, 95], 1)
    assert counts.bytes_to_host == 0
    assert_equal_if_held(results[0], np.nanpercentile(host, [5, 50, 95], 1))
    assert_equal_if_held(results[1], np.percentile(host, [5, 50, 95], 1))


def test_extremes():
    assert gp.quantile([1, np.inf], 1).item() == np.inf
    # NumPy's own difference of these two wraps around.
    assert gp.quantile(np.array([-30_000, 30_000], np.int16), 0.25).item() == -15_000
    with pytest.warns(RuntimeWarning, match="empty"):
        assert_equal(gp.median(np.empty((0, 2)), 0), np.full(2, np.nan))
    with pytest.warns(RuntimeWarning, match="empty"):
        assert_equal(gp.nanquantile(gp.empty(0), 0.5), np.nan)


@given(st.integers(0, 99), st.sampled_from(["quantile", "nanquantile"]), st.booleans())
def test_weights(seed, name, shared):
    host = with_gaps((4, 12))
    weights = np.random.default_rng(seed).integers(0, 3, 12 if shared else host.shape)
    options = {"axis": 1, "method": "inverted_cdf"}
    every = np.broadcast_to(weights, host.shape)  # NumPy's nanquantile fails on shared ones
    expected = getattr(np, name)(host, FRACTIONS, weights=every, **options)
    assert_equal(getattr(gp, name)(host, FRACTIONS, weights=weights, **options), expected)


def test_out_and_q_on_the_device():
    x, out = gp.asarray(np.arange(6.0).reshape(2, 3)), gp.zeros((2, 2))
    assert gp.quantile(x, gp.asarray([0.25, 1]), 1, out, overwrite_input=True) is out
    assert out.tolist() == [[0.5, 3.5], [2, 5]]
    assert gp.isscalar(gp.median(x))


@pytest.mark.parametrize("xp", [np, gp])
def test_refusals(xp):
    def weighted(weights, axis=None):
        return xp.quantile([1.0, 2.0], 0.5, axis, method="inverted_cdf", weights=weights)

    for call, error in [
        (lambda: xp.quantile([1], 1.5), ValueError),
        (lambda: xp.percentile([1], [50, -1]), ValueError),
        (lambda: xp.nanquantile([1], np.nan), ValueError),
        (lambda: xp.quantile([1], 0.5, method="cubic"), ValueError),
        (lambda: xp.quantile([1j], 0.5), TypeError),
        (lambda: xp.quantile([True], 0.5), TypeError),
        (lambda: xp.quantile([], 0.5), IndexError),
        (lambda: xp.median([1], axis=1), np.exceptions.AxisError),
        (lambda: xp.median([[1, 2]], 0, xp.zeros(3)), ValueError),
        (lambda: xp.quantile([1], 0.5, weights=[1]), ValueError),
        (lambda: weighted([1.0]), TypeError),
        (lambda: weighted([1.0], 0), ValueError),
        (lambda: weighted([2.0, -1.0]), ValueError),
        (lambda: weighted([0.0, 0.0]), ValueError),
        (lambda: weighted([1.0, np.nan]), ValueError),
        (lambda: weighted([1.0, np.inf]), ValueError),
    ]:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize("shape", ["gpu", None])
@pytest.mark.float64
def test_a_weighted_quantile_between_two_values_is_numpys(shape, default_device):
    """Each q is a sum of weights but for rounding, so the order of the sums decides."""
    host, weights, q = np.arange(5000.0), np.full(5000, 0.1), np.arange(41) / 40
    expected = np.quantile(host, q, method="inverted_cdf", weights=weights)
    with default_device._masked(**({"kernel_shape": shape} if shape else {})):
        assert_equal(gp.quantile(host, q, method="inverted_cdf", weights=weights), expected)
