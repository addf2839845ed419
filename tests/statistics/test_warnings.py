"""Warnings that need no wait for the device. Each points at the caller's line."""

import warnings

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted

EMPTY, FREEDOM = "Mean of empty slice", "Degrees of freedom <= 0"
WEIGHTED = {"method": "inverted_cdf", "weights": [1, 1]}


def caught(call, xp):
    with warnings.catch_warnings(record=True, action="always") as found, np.errstate(all="ignore"):
        return call(xp), found


@pytest.mark.parametrize(
    ("call", "start"),
    [
        (lambda xp: xp.zeros((0, 2)).mean(0), EMPTY),
        (lambda xp: xp.ones(2).mean(where=False), EMPTY),
        (lambda xp: xp.average(xp.zeros(0)), EMPTY),
        (lambda xp: xp.nanmean(xp.zeros((0, 2)), 0), EMPTY),
        (lambda xp: xp.median(xp.zeros(0, np.float32)), EMPTY),
        (lambda xp: xp.nanmedian(xp.zeros((0, 2)), 0), EMPTY),
        (lambda xp: xp.nanquantile(xp.zeros((0, 3), np.float32), [0.1, 0.2], 0), EMPTY),
        (lambda xp: xp.nanpercentile(xp.zeros(0, int), [10, 20], keepdims=True), EMPTY),
        (lambda xp: xp.zeros(0).var(), FREEDOM),
        (lambda xp: xp.arange(2.0).std(ddof=2), FREEDOM),
        (lambda xp: xp.nanvar(xp.ones(1), ddof=1), FREEDOM),
        (lambda xp: xp.cov(xp.ones(1)), FREEDOM),
        (lambda xp: xp.cov(xp.arange(2.0), fweights=[1, 2], ddof=3), FREEDOM),
        (lambda xp: xp.nanquantile(xp.full(2, np.nan), 0.5, **WEIGHTED), "All-NaN slice"),
        (lambda xp: xp.nanmean(xp.zeros((0, 2)), 1), None),
        (lambda xp: xp.nanvar(xp.zeros((0, 2)), 1, ddof=2), None),
        (lambda xp: xp.nanquantile(xp.zeros((0, 3), int), [0.1, 0.2], 1), None),
        (lambda xp: xp.arange(2.0).var(ddof=1), None),
    ],
)
def test_too_few_elements(call, start):
    (expected, theirs), (actual, ours) = caught(call, np), caught(call, gp)
    assert_equal(actual, expected)
    assert len(ours) == bool(theirs) == bool(start)
    for warning in ours:
        assert str(warning.message).startswith(start) and str(theirs[0].message).startswith(start)
        assert (warning.category, warning.filename) == (RuntimeWarning, __file__)


@pytest.mark.parametrize(
    ("call", "category"),
    [
        (lambda xp: xp.fft.fftn(xp.ones((2, 2)), s=(2,)), DeprecationWarning),
        (lambda xp: xp.fft.fft2(xp.ones((2, 2)), s=(2, None)), DeprecationWarning),
        (lambda xp: xp.cross(xp.ones(2), [1, 2, 3]), DeprecationWarning),
        (lambda xp: xp.ones(2, complex).astype(float), np.exceptions.ComplexWarning),
        (lambda xp: xp.ones(2, complex).sum(dtype=float), np.exceptions.ComplexWarning),
        (lambda xp: xp.histogram(xp.ones(2, bool)), RuntimeWarning),
        (lambda xp: xp.polyfit(xp.ones(2), [1, 2], 1), np.exceptions.RankWarning),
    ],
)
def test_a_warning_names_the_callers_line(call, category):
    (warning,) = caught(call, gp)[1]
    assert (warning.category, warning.filename) == (category, __file__)


def test_a_tolerance_that_is_not_finite_is_an_invalid_value():
    x = gp.ones(2)
    with np.errstate(invalid="warn"), pytest.warns(RuntimeWarning, match="tolerance"):
        assert gp.allclose(x, x, atol=np.inf)
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError, match="tolerance"):
        gp.isclose(x, x, rtol=np.nan)


def test_a_slice_of_only_nan_costs_no_wait():
    x = gp.full((2, 3), np.nan)
    with warnings.catch_warnings(action="error"), counted() as counts:
        results = gp.nanmax(x, 0), gp.nanmean(x, 0), gp.nanvar(x, 0)
    assert counts.bytes_to_host == 0
    for result in results:
        assert_equal(result, np.full(3, np.nan))
