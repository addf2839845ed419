"""Convolution and polynomials against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.factorisations import placement
from support.compare import ALL, ARITHMETIC_ERROR, assert_close, assert_equal, assert_same_bits
from support.counting import counted
from support.device import FLOATS, held
from support.strategies import small_values, strided, vectors

LENGTHS = st.one_of(st.integers(1, 12), st.sampled_from([65, 130]))
COEFFICIENTS = st.lists(st.sampled_from([1.0, 0.0, -2.0, 0.5, 4.0]), min_size=1, max_size=6)
FIT_ERROR = 1e4  # the fits' condition numbers are below 100, and a covariance has their square


@given(st.data(), st.sampled_from(["convolve", "correlate"]), st.sampled_from(ALL))
def test_convolution(data, name, dtype):
    special = (np.nan, np.inf) if np.dtype(dtype).kind == "f" else ()
    a, v = (data.draw(vectors(data.draw(LENGTHS), dtype, special)) for _ in range(2))
    for mode in "full", "same", "valid":
        got = getattr(gp, name)(a.device, v.device, mode)
        assert_equal(got, getattr(np, name)(a.host, v.host, mode))


@pytest.mark.parametrize(("first", "second"), [(7, 4), (4, 7), (3, 6), (4, 4)])
def test_centre_and_conjugate_whichever_is_longer(first, second):
    a, v = small_values(first, np.int8), small_values(second, np.complex64, seed=1)
    assert_equal(gp.correlate(gp.asarray(a), v, "same"), np.correlate(a, v, "same"))
    assert_equal(gp.convolve(gp.asarray(a), v, "same"), np.convolve(a, v, "same"))


def test_a_filter_is_one_kernel():
    x, taps = gp.asarray(np.ones(5000, np.float32)), gp.asarray(np.ones(31, np.float32))
    with counted() as work:
        gp.convolve(x, taps, "same")
    assert (work.launches, work.bytes_to_host) == (1, 0)


@given(st.data(), st.sampled_from([(), (7,), (2, 3)]), st.sampled_from([0, 1, 3, 45]))
def test_polyval(data, shape, terms):
    dtypes = st.sampled_from([*FLOATS, np.int32])
    p, x = (
        data.draw(vectors(terms, data.draw(dtypes))),
        data.draw(strided(shape, data.draw(dtypes))),
    )
    given = data.draw(st.sampled_from([p.device, p.host, p.host.tolist()]))
    coefficients = given if isinstance(given, list) else p.host
    expected = np.polyval(coefficients, x.host)
    if held(expected.dtype) != expected.dtype:
        expected = np.polyval(np.float32(coefficients), np.float32(x.host))
    assert_same_bits(gp.polyval(given, x.device), expected)


@given(COEFFICIENTS, COEFFICIENTS, st.integers(0, 3))
def test_arithmetic(a, b, order):
    x = gp.asarray(a)
    for name in "polyadd", "polysub", "polymul":
        assert_equal(getattr(gp, name)(x, b), getattr(np, name)(a, b))
    for got, want in zip(gp.polydiv(x, b), np.polydiv(a, b), strict=True):
        assert_equal(got, want)
    assert_equal(gp.polyder(x, order), np.polyder(a, order))
    assert_equal(gp.polyint(x, order), np.polyint(a, order))
    assert_equal(gp.polyint(x, order, [1, 2, 3]), np.polyint(a, order, [1, 2, 3]))


def test_poly1d_takes_and_gives_device_arrays():
    x = gp.asarray([0.0, 1.0, 2.0])
    line = gp.poly1d(gp.polyfit(x, 2 * x + 1, 1))
    assert_close(line(x), [1.0, 3.0, 5.0], FIT_ERROR)
    assert gp.polyder(np.poly1d([1, 2, 3])) == np.poly1d([2, 2])
    assert_equal(np.poly1d([1, 2])(x), [2.0, 3.0, 4.0])


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.complex128])
def test_vander(dtype):
    x = small_values(5, dtype)
    assert_close(gp.vander(gp.asarray(x)), np.vander(x), ARITHMETIC_ERROR)
    assert_close(gp.vander(gp.asarray(x), 3, True), np.vander(x, 3, True), ARITHMETIC_ERROR)


@pytest.mark.parametrize("columns", [(), (2,)])
@pytest.mark.parametrize("options", [{"full": True}, {"cov": True, "w": np.linspace(1, 2, 500)}])
def test_polyfit_downloads_only_a_triangle(columns, options, monkeypatch):
    monkeypatch.setattr(placement, "is_quicker", lambda *_: True)
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 2, 500), rng.normal(size=(500, *columns))
    with counted() as work:
        got = gp.polyfit(gp.asarray(x), gp.asarray(y), 2, **options)
    assert work.bytes_to_host < 400
    for mine, theirs in zip(got[:4], np.polyfit(x, y, 2, **options), strict=False):
        assert_close(mine, theirs, FIT_ERROR, np.abs(theirs).max())


def test_polyfit_warns_of_too_few_distinct_points():
    with pytest.warns(np.exceptions.RankWarning):
        gp.polyfit(gp.asarray([1.0, 1.0, 2.0, 2.0]), [1.0, 2.0, 3.0, 4.0], 2)


def test_roots_and_poly():
    assert_equal(gp.roots(gp.asarray([1, 0, 4])), np.roots([1, 0, 4]))
    assert_equal(gp.poly(gp.asarray([1, 2])), np.poly([1, 2]))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda xp: xp.convolve(xp.ones(0), xp.ones(2))),
        (ValueError, lambda xp: xp.convolve(xp.ones((2, 2)), xp.ones(2))),
        (ValueError, lambda xp: xp.correlate(xp.ones(2), xp.ones(2), "middle")),
        (TypeError, lambda xp: xp.correlate(xp.ones(2), xp.ones(2), None)),
        (TypeError, lambda xp: xp.polyval(xp.asarray(1.0), xp.ones(2))),
        (ValueError, lambda xp: xp.polyder(xp.ones(2), -1)),
        (ValueError, lambda xp: xp.polyint(xp.ones(2), 3, [1, 2])),
        (TypeError, lambda xp: xp.polyfit(xp.ones(3), xp.ones(4), 1)),
        (ValueError, lambda xp: xp.polyfit(xp.ones(3), xp.ones(3), -1)),
        (ValueError, lambda xp: xp.vander(xp.ones((2, 2)))),
    ],
)
def test_refusals_match_numpy(error, call):
    for xp in np, gp:
        with pytest.raises(error):
            call(xp)
