"""swap, scal, copy, axpy and axpby. Overlapping inputs act as if they were copied first."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import (
    ARITHMETIC_ERROR,
    INEXACT,
    REAL,
    assert_close,
    assert_equal,
    assert_same_bits,
)
from support.counting import counted
from support.strategies import lengths, vector_pairs, vectors

every_precision = pytest.mark.parametrize("dtype", INEXACT)


@st.composite
def coefficients(draw, dtype):
    """A NumPy scalar, and the same value as a Python number, a NumPy scalar or a 0-d array."""
    value = dtype(draw(st.sampled_from([2.5, 0, 1, -0.5] + [1.5 - 2j] * (dtype not in REAL))))
    return value, draw(st.sampled_from([dtype.item, dtype, gp.asarray]))(value)


@every_precision
@given(data=st.data())
def test_swap(dtype, data):
    x, y = data.draw(vector_pairs(dtype))
    x.host[...], y.host[...] = y.host.copy(), x.host.copy()
    assert gp.blas.swap(x.device, y.device) is None
    x.check()
    y.check()


@every_precision
@given(data=st.data())
def test_copy(dtype, data):
    x, y = data.draw(vector_pairs(dtype))
    y.host[...] = x.host.copy()
    assert gp.blas.copy(x.device, y.device) is y.device
    x.check()
    y.check()


@every_precision
@given(data=st.data(), n=lengths)
def test_scal(dtype, data, n):
    x = data.draw(vectors(n, dtype))
    alpha, given_alpha = data.draw(coefficients(dtype))
    x.host[...] = alpha * x.host
    assert gp.blas.scal(given_alpha, x.device) is x.device
    x.check()


@every_precision
@given(data=st.data())
def test_axpy(dtype, data):
    x, y = data.draw(vector_pairs(dtype))
    alpha, given_alpha = data.draw(coefficients(dtype))
    if alpha != 0:
        y.host[...] = alpha * x.host + y.host
    assert gp.blas.axpy(given_alpha, x.device, y.device) is y.device
    x.check()
    y.check()


@every_precision
@given(data=st.data())
def test_axpby(dtype, data):
    x, y = data.draw(vector_pairs(dtype))
    (alpha, given_alpha), (beta, given_beta) = (data.draw(coefficients(dtype)) for _ in "ab")
    y.host[...] = (alpha * x.host if alpha else 0) + (beta * y.host if beta else 0)
    assert gp.blas.axpby(given_alpha, x.device, given_beta, y.device) is y.device
    x.check()
    y.check()


@pytest.mark.parametrize("dtype", REAL)
def test_real_updates_have_numpys_bits(dtype):
    x, y = np.random.default_rng(0).normal(size=(2, 5003)).astype(dtype)
    alpha, beta = dtype(0.3), dtype(-1.7)
    assert_same_bits(gp.axpy(0.3, gp.asarray(x), gp.asarray(y)), alpha * x + y)
    assert_same_bits(gp.axpby(0.3, gp.asarray(x), -1.7, gp.asarray(y)), alpha * x + beta * y)


@pytest.mark.parametrize("dtype", INEXACT[1:])
def test_offsets_and_increments_agree_with_scipy(dtype):
    rng = np.random.default_rng(1)
    x, y = (rng.normal(size=(2, 400, 2)) @ [1, 1 if dtype in REAL else 1j]).astype(dtype)
    axpy = scipy.linalg.get_blas_funcs("axpy", dtype=dtype)
    expected = axpy(x, y.copy(), n=100, a=0.3, offx=3, incx=2, offy=5, incy=-3)
    actual = gp.asarray(y)
    actual[5:305:3][::-1].axpy(0.3, gp.asarray(x)[3:203:2])
    assert_close(actual, expected, ARITHMETIC_ERROR, scale=4)


@every_precision
@pytest.mark.parametrize("zero", [int, gp.asarray], ids=["host", "device"])
def test_a_dropped_term_does_not_spread_nan(dtype, zero):
    ones, nans = np.ones(5, dtype), np.full(5, np.nan, dtype)
    assert_equal(gp.axpy(zero(0), nans, gp.asarray(ones)), ones)
    assert_equal(gp.axpby(zero(0), nans, 2, gp.asarray(ones)), 2 * ones)
    assert_equal(gp.axpby(2, ones, zero(0), gp.asarray(nans)), 2 * ones)
    assert_equal(gp.axpby(zero(0), nans, zero(0), gp.asarray(nans)), 0 * ones)
    assert np.isnan(gp.scal(zero(0), gp.asarray(nans)).get()).all()


def test_methods():
    x, y = gp.asarray([1.0, 2.0]), gp.asarray([10.0, 20.0])
    assert y.axpy(2, x).tolist() == [12, 24]
    assert y.axpby(2, x, 0.5).tolist() == [8, 16]
    assert x.scal(3).tolist() == [3, 6]
    x.swap(y)
    assert (x.tolist(), y.tolist()) == ([8, 16], [3, 6])


def test_a_coefficient_that_is_an_element_of_the_target_is_read_first():
    x = gp.asarray(np.arange(2.0, 5002.0))
    gp.scal(x[0, ...], x)
    assert_equal(x, 2 * np.arange(2.0, 5002.0))


@pytest.mark.planned
def test_each_update_is_one_launch_without_memory_or_a_wait():
    x, y = gp.asarray(np.ones(10_000)), gp.asarray(np.ones(10_000))
    alpha = x.dot(y)
    for update in (
        lambda: gp.axpy(alpha, x, y),
        lambda: gp.axpby(2, x[::-1], alpha, y),
        lambda: gp.swap(x[::2], x[1::2]),
        lambda: gp.scal(alpha, x),
        lambda: gp.blas.copy(x, y),
    ):
        with counted() as counts:
            update()
        assert (counts.launches, counts.extra_bytes, counts.bytes_to_host) == (1, 0, 0)
