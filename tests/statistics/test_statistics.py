"""Variances, weighted means, covariances and the reductions that skip NaN, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, valid_tuple_axes

import gpuarray as gp
from gpuarray.ops.reductions import _moments
from support.calls import check_call, check_refusal, few_examples
from support.compare import SUM_ERROR, assert_close
from support.counting import counted
from support.device import FLOATS, WIDEST, as_held
from support.strategies import small_values, strided

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of", "ignore:Degrees of")
SKIPPING = ["nansum", "nanprod", "nanmax", "nanmin", "nanmean", "nanvar", "nanstd"]
DATA = as_held(np.random.default_rng(0).normal(3, 2, (4, 90)))
GAPPY = np.where(DATA > 5, np.nan, DATA)


@pytest.fixture
def one_pass(monkeypatch):
    for shape in _moments._LEAST_FOR_ONE_PASS:
        monkeypatch.setitem(_moments._LEAST_FOR_ONE_PASS, shape, 1)


@pytest.mark.parametrize("name", ["ptp", "nanmean", "nanstd"])
@few_examples
@given(data=st.data(), shape=array_shapes(min_dims=0, max_dims=3), keepdims=st.booleans())
def test_any_axes_of_any_layout(name, data, shape, keepdims):
    x = data.draw(strided(shape, np.float32))
    axis = data.draw(st.none() | valid_tuple_axes(len(shape)))
    expected = getattr(np, name)(x.host, axis, keepdims=keepdims)
    actual = getattr(gp, name)(x.device, axis, keepdims=keepdims)
    assert_close(actual, expected, SUM_ERROR)
    assert gp.isscalar(actual) == np.isscalar(expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.complex64])
@pytest.mark.parametrize("name", ["std", "average", "nanargmin", *SKIPPING[:-1]])
def test_each_kind_of_dtype(name, dtype):
    host = small_values((90, 3), dtype)
    if host.dtype.kind in "fc":
        host[::4, 1] = np.nan
    check_call(lambda xp, x: getattr(xp, name)(x, axis=1), host)


@pytest.mark.usefixtures("one_pass")
@given(data=st.data(), shape=st.sampled_from([(70_001,), (3, 1027), (600, 5), (9, 40, 7)]))
def test_variance_in_one_pass(data, shape):
    x = data.draw(strided(shape, np.float32))
    axis = data.draw(st.none() | st.integers(0, len(shape) - 1))
    expected = x.host.var(axis, np.float64, ddof=1).astype(np.float32)
    assert_close(x.device.var(axis, ddof=1), expected, SUM_ERROR)


@pytest.mark.usefixtures("one_pass")
@pytest.mark.parametrize("dtype", FLOATS)
def test_variance_is_accurate_on_hard_data(dtype):
    noise = np.random.default_rng(1).standard_normal(1 << 20)
    spike, offset = np.r_[1e6, noise[1:]], 0.01 / np.finfo(dtype).eps
    for values in noise + offset, spike, np.sort(noise) + 100, noise * 1e-15, np.full(999, 0.1):
        host = values.astype(dtype)
        shifted = host.astype(np.longdouble) - np.median(host)
        assert_close(gp.var(gp.asarray(host)), shifted.var().astype(dtype), 2)


@pytest.mark.usefixtures("one_pass")
def test_variance_of_values_that_are_not_finite_or_nearly():
    host = np.ones((5, 300), np.float32)
    host[0, 0], host[1, -1], host[2, 7], host[3, 9], host[4] = np.inf, -np.inf, np.nan, 1e30, 1e30
    assert_close(gp.var(host, axis=1), np.float32([np.nan, np.nan, np.nan, np.inf, 0]), 0)


def test_a_small_example_has_the_digits_of_numpy():
    for n in range(1, 12):
        assert float(gp.var(gp.arange(n))) == np.var(np.arange(n, dtype=WIDEST))


@pytest.mark.usefixtures("one_pass")
@pytest.mark.parametrize("name", ["std", "nansum", "nanmean", "nanmax"])
@pytest.mark.planned
def test_an_expression_is_read_once_and_not_stored(name):
    x = gp.asarray(np.ones(2000))
    with counted() as counts:
        result = getattr(gp, name)(gp.sin(x) * x)
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert counts.extra_bytes < x.nbytes
    assert result.shape == ()


def test_a_list_of_arrays_stays_on_the_device():
    x, y = gp.asarray(DATA[0]), gp.asarray(DATA[1])
    with counted() as counts:
        mean, total = gp.mean([x, y], axis=0), gp.add((x[0], 2.0), 1)
    assert counts.bytes_to_host == 0
    assert_close(mean, DATA[:2].mean(axis=0), 0)
    assert total.tolist() == [DATA[0, 0] + 1, 3]


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x, g: xp.var(x, axis=1, where=x > 2, ddof=1),
        lambda xp, x, g: xp.std(x, axis=1, mean=x[:, :1], correction=0.5),
        lambda xp, x, g: xp.std(x, axis=1, out=x[:, 0]),
        lambda xp, x, g: xp.var(x.astype(np.float32), dtype=np.float64, keepdims=True),
        lambda xp, x, g: xp.var(x > 3),
        lambda xp, x, g: xp.var(x, axis=0, ddof=4),
        lambda xp, x, g: xp.var(x[:0], axis=0),
        lambda xp, x, g: xp.nanvar(g, axis=0, ddof=3),
        lambda xp, x, g: xp.nanstd(g, axis=1, where=x > 1),
        lambda xp, x, g: xp.nanmean(g, axis=1, where=x[0] > 1, out=x[:, 0]),
        lambda xp, x, g: xp.nanmean(g * np.inf, axis=0),
        lambda xp, x, g: xp.nanmean(g * np.nan),
        lambda xp, x, g: xp.nansum(g, axis=0, initial=2, where=x > 1),
        lambda xp, x, g: xp.nanmin(g, axis=0, initial=2, where=x > 1),
        lambda xp, x, g: xp.nanargmax(g, axis=1, keepdims=True),
        lambda xp, x, g: xp.count_nonzero(g > 2, axis=0),
        lambda xp, x, g: xp.ptp(x, axis=1, out=x[:, 0]),
        lambda xp, x, g: xp.average(x, weights=x * x, returned=True),
        lambda xp, x, g: xp.average(x, axis=0, returned=True),
        lambda xp, x, g: xp.average(x, axis=0, weights=[1, 2, 3, 4], returned=True, keepdims=True),
        lambda xp, x, g: xp.average(x, axis=(1, 0), weights=abs(x.T)),
        lambda xp, x, g: xp.average(x > 3, axis=0, weights=np.float32([1, 2, 3, 4])),
        lambda xp, x, g: xp.average(x * 1j, axis=1, weights=abs(x[0])),
        lambda xp, x, g: xp.cov(x),
        lambda xp, x, g: xp.cov(x[0]),
        lambda xp, x, g: xp.cov(x[:0]),
        lambda xp, x, g: xp.cov(x.T, x[0], rowvar=False, bias=True),
        lambda xp, x, g: xp.cov(x[:2] + 1j * x[2:], ddof=3),
        lambda xp, x, g: xp.cov(x, fweights=np.arange(90), aweights=abs(x[0])),
        lambda xp, x, g: xp.cov(x, fweights=np.arange(90)),
        lambda xp, x, g: xp.corrcoef(x[0], x[1]),
        lambda xp, x, g: xp.corrcoef(x[0]),
        lambda xp, x, g: xp.corrcoef(x.T, rowvar=False, dtype=np.float32),
        lambda xp, x, g: xp.corrcoef(x[:2] + 1j * x[2:]),
    ],
)
def test_options(call):
    check_call(call, DATA, GAPPY)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda xp, x: xp.var(x, ddof=1, correction=1), "not both"),
        (lambda xp, x: xp.var(x, axis=1, mean=x[:, 0]), "broadcast"),
        (lambda xp, x: xp.nanmean(x, dtype=int), "float or complex"),
        (lambda xp, x: xp.nanvar(x, out=xp.zeros((), int)), "float or complex"),
        (lambda xp, x: xp.nanargmax(x * np.nan, axis=0), "All-NaN"),
        (lambda xp, x: xp.nanmax(x[:0]), "no identity"),
        (lambda xp, x: xp.ptp(x[:0]), "no identity"),
        (lambda xp, x: xp.average(x, weights=x[0]), "need an axis"),
        (lambda xp, x: xp.average(x, axis=0, weights=x[0]), "must have shape"),
        (lambda xp, x: xp.average(x, axis=0, weights=[1, -1, 0, 0]), "sum to zero"),
        (lambda xp, x: xp.cov(x[None]), "3 dimensions"),
        (lambda xp, x: xp.cov(x, ddof=0.5), "integer"),
        (lambda xp, x: xp.cov(x, fweights=abs(x[0])), "whole numbers"),
        (lambda xp, x: xp.cov(x, aweights=[1, 2]), "90 observations"),
        (lambda xp, x: xp.cov(x, aweights=-x[0]), "negative"),
    ],
)
def test_refusals(call, message):
    check_refusal(call, message, DATA)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.complex64])
def test_weights_make_a_covariance_double(dtype):
    check_call(lambda xp, a: xp.cov(a, fweights=[1, 2, 1], dtype=dtype), np.array([1, 2, 4.0]))


def test_numpy_answers_a_variance_in_integers():
    with pytest.warns(gp.HostFallbackWarning, match="floats"):
        assert gp.var(gp.asarray([1, 2, 9]), dtype=int) == 12
