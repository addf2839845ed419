"""Histograms against NumPy, with values on the edges and next to them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.ordering._edges import _WIDTHS
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal, assert_equal_if_held
from support.counting import counted
from support.device import FLOATS, WIDEST, as_held
from support.strategies import NON_FINITE, host_arrays, small_values


def check(host, *arguments, **options):
    counts, edges = gp.histogram(gp.asarray(host), *arguments, **options)
    expected = np.histogram(host, *arguments, **options)
    assert_equal(counts, expected[0])
    assert_equal(edges, expected[1])


@pytest.mark.parametrize("dtype", FLOATS)
@given(st.integers(1, 300), st.floats(-1000, 1000), st.floats(1, 1000))
def test_values_around_each_edge(dtype, bins, low, span):
    edges = np.linspace(low, low + span, bins + 1).astype(dtype)
    near = [edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)]
    check(np.concatenate(near), bins)
    check(np.concatenate([*near, np.array(NON_FINITE, dtype)]), bins, (low, low + span))


@given(st.data(), st.integers(1, 12), st.sampled_from([(), (0,), (200,), (20_000,)]))
def test_any_edges(data, count, shape):
    edges = np.sort(data.draw(host_arrays(count, WIDEST, [np.inf, -np.inf])))
    check(data.draw(host_arrays(shape, WIDEST)), edges)


def test_integers_and_halves():
    host = np.arange(-128, 128).astype(np.int8)
    check(host, 7)
    check(host, np.array([-128, 0, 100, 127], np.int8))
    check(2**60 + host.astype(np.int64), [2**60 - 1, 2**60, 2**60 + 3])
    check(host.astype(np.float16) / 3, 9)
    check(np.full(3, 2.0))
    check(np.empty(0))


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.complex128])
def test_weights(dtype):
    check(small_values((30, 7), WIDEST), 4, (-2, 2), weights=small_values((30, 7), dtype, 1))


def test_density():
    host, edges = small_values(99, WIDEST), [-2, 0, 0.5, 3]
    actual, expected = (xp.histogram(xp.asarray(host), edges, density=True) for xp in (gp, np))
    assert_equal_if_held(actual[0], expected[0])
    assert_equal(actual[1], expected[1])


@pytest.mark.parametrize("rule", _WIDTHS)
def test_estimators(rule):
    skewed = as_held(np.random.default_rng(0).lognormal(size=500))
    for host, limits in (skewed, None), (skewed, (0.5, 4)), (skewed, (-2, -1)), (np.ones(4), None):
        expected = np.histogram_bin_edges(host, rule, limits)
        assert_equal(gp.histogram_bin_edges(host, rule, limits), expected)


def test_estimated_bins_of_integers_are_no_narrower_than_one():
    check(np.arange(900).astype(np.int8) % 4, "sqrt")


def test_a_given_range_needs_no_download_or_temporary():
    x = gp.asarray(small_values(300_000, WIDEST))
    with counted() as counts:
        gp.evaluate(*gp.histogram(x, 50, (0, 3)))
    assert counts.bytes_to_host == 0
    assert counts.extra_bytes < x.nbytes // 4


@given(
    st.integers(0, 50),
    st.sampled_from([3, (2, 5), [-3, 0, 1, 2], ([0.0, 1.0], 4)]),
    st.sampled_from([None, [(-1, 2), None]]),
    st.booleans(),
)
def test_histogram2d(n, bins, limits, weighted):
    x, y, weights = small_values((3, n), WIDEST, n)
    arguments = x, y, bins, limits, False, weights if weighted else None
    for got, want in zip(gp.histogram2d(*arguments), np.histogram2d(*arguments), strict=True):
        assert_equal(got, want)


def test_histogramdd():
    points = small_values((200, 3), WIDEST)
    for sample, bins in (points, (2, 3, 4)), (list(points.T), 2), (points[:, 0], 5):
        counts, edges = gp.histogramdd(sample, bins, density=True)
        expected = np.histogramdd(sample, bins, density=True)
        assert_close(counts, expected[0], ARITHMETIC_ERROR)
        for got, want in zip(edges, expected[1], strict=True):
            assert_equal(got, want)


@pytest.mark.parametrize("xp", [np, gp])
def test_refusals(xp):
    for call, error in [
        (lambda: xp.histogram([1.0], 0), ValueError),
        (lambda: xp.histogram([1.0], 2.5), TypeError),
        (lambda: xp.histogram([1.0], "best"), ValueError),
        (lambda: xp.histogram([1.0], [2, 1]), ValueError),
        (lambda: xp.histogram([1.0], [[1, 2]]), ValueError),
        (lambda: xp.histogram([1.0], 3, (2, 1)), ValueError),
        (lambda: xp.histogram([1.0], 3, (0, np.inf)), ValueError),
        (lambda: xp.histogram([1.0, np.nan]), ValueError),
        (lambda: xp.histogram(WIDEST([1, 1 + np.finfo(WIDEST).eps])), ValueError),
        (lambda: xp.histogram([1.0], weights=[1, 2]), ValueError),
        (lambda: xp.histogram([1.0], "auto", weights=[1]), TypeError),
        (lambda: xp.histogram2d([1.0], [1.0, 2.0]), ValueError),
        (lambda: xp.histogram2d([1.0], [1.0], weights=[1j]), TypeError),
        (lambda: xp.histogramdd(np.ones((4, 2)), (2, 2, 2)), ValueError),
        (lambda: xp.histogramdd(np.ones((4, 2)), 2, [(0, 1)]), ValueError),
        (lambda: xp.histogramdd(np.ones((4, 2, 2))), ValueError),
    ]:
        with pytest.raises(error):
            call()
