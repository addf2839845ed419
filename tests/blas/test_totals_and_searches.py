"""The level-1 routines that give a number."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, INEXACT, REAL, SUM_ERROR, assert_close, assert_equal
from support.counting import counted
from support.device import FLOATS
from support.strategies import lengths, vector_pairs, vectors

every_precision = pytest.mark.parametrize("dtype", INEXACT)
SEARCHES = ["iamax", "iamin", "imax", "imin"]


def wide(values):
    return values.astype(np.promote_types(values.dtype, np.float64))


def sizes(values):
    return np.abs(wide(values).real) + np.abs(wide(values).imag)


def real_of(dtype):
    return np.finfo(dtype).dtype.type


@every_precision
@given(data=st.data())
def test_dot_products(dtype, data):
    x, y = data.draw(vector_pairs(dtype))
    plain = dtype((wide(x.host) * y.host).sum())
    assert_equal(gp.blas.dot(x.device, y.device), plain)
    assert_equal(x.device.dot(y.device), plain)
    assert_equal(x.device.dotu(y.device), plain)
    assert_equal(x.device.dotc(y.device), dtype((wide(x.host).conj() * y.host).sum()))


@every_precision
@given(data=st.data(), n=lengths)
def test_sums_and_norm(dtype, data, n):
    x = data.draw(vectors(n, dtype))
    exact = wide(x.host)
    assert_equal(gp.blas.sum(x.device), dtype(exact.sum()))
    assert_equal(x.device.asum(), real_of(dtype)(sizes(x.host).sum()))
    norm = np.sqrt((exact.real**2 + exact.imag**2).sum())
    assert_close(x.device.nrm2(), real_of(dtype)(norm), ARITHMETIC_ERROR)
    x.check()


@every_precision
@pytest.mark.parametrize("name", SEARCHES)
@given(data=st.data(), n=lengths.filter(bool))
def test_searches(dtype, name, data, n):
    x = data.draw(vectors(n, dtype))
    keys = sizes(x.host) if name.startswith("ia") or dtype not in REAL else x.host
    expected = keys.argmax() if name.endswith("max") else keys.argmin()
    assert_equal(getattr(gp.blas, name)(x.device), expected)
    assert_equal(getattr(x.device, name)(), expected)


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("value", [0, np.inf, -np.inf, np.nan])
def test_the_first_of_all_equal_elements_wins(name, value):
    assert int(getattr(gp, name)(np.full(70001, value, np.float32))) == 0


@pytest.mark.parametrize("name", SEARCHES)
def test_the_first_nan_beats_infinity_and_later_nans(name):
    x = np.ones(200_003, np.float32)
    x[[5, 6, 150_000, 150_001, 199_999]] = np.inf, -np.inf, np.nan, np.nan, np.nan
    assert int(getattr(gp, name)(x)) == 150_000
    assert int(getattr(gp.asarray(x)[::-1], name)()) == 3


@pytest.mark.parametrize("dtype", INEXACT[1:])
def test_random_values_agree_with_scipy(dtype):
    rng = np.random.default_rng(2)
    x, y = (rng.normal(size=(2, 3000, 2)) @ [1, 1 if dtype in REAL else 1j]).astype(dtype)
    a, b = gp.asarray(x)[5::3], gp.asarray(y)[: len(x[5::3])][::-1]
    x, y = wide(x), wide(y)
    names = "ddot ddot dnrm2 dasum idamax" if dtype in REAL else "zdotu zdotc dznrm2 dzasum izamax"
    dotu, dotc, nrm2, asum, iamax = (getattr(scipy.linalg.blas, name) for name in names.split())
    place = {"n": len(a), "offx": 5, "incx": 3}
    assert_close(a.dotu(b), dtype(dotu(x, y, **place, incy=-1)), SUM_ERROR, scale=len(a))
    assert_close(a.dotc(b), dtype(dotc(x, y, **place, incy=-1)), SUM_ERROR, scale=len(a))
    assert_close(a.nrm2(), real_of(dtype)(nrm2(x, **place)), SUM_ERROR)
    assert_close(a.asum(), real_of(dtype)(asum(x, **place)), SUM_ERROR)
    assert int(a.iamax()) == iamax(x, **place)


@every_precision
def test_nrm2_keeps_its_accuracy_over_the_whole_range(dtype):
    info = np.finfo(dtype)
    pattern = np.array([2, -3, 0, 6], dtype) * (1 if dtype in REAL else 1j)
    for exponent in [*range(info.minexp - info.nmant, info.maxexp - 3, info.maxexp // 16), -1]:
        unit = real_of(dtype)(2.0**exponent)
        assert_close(gp.nrm2(gp.asarray(pattern * unit)), 7 * unit, ARITHMETIC_ERROR)
    assert_equal(gp.nrm2(gp.array([info.max, info.tiny], dtype)), info.max)
    assert_equal(gp.nrm2(gp.array([info.max, info.max], dtype)), real_of(dtype)(np.inf))


@pytest.mark.parametrize("dtype", FLOATS)
def test_nrm2_of_mixed_sizes(dtype):
    rng, info = np.random.default_rng(3), np.finfo(dtype)
    for exponent in range(info.minexp + 8, info.maxexp - 16, info.maxexp // 64):
        shape = rng.normal(size=500) * 2.0 ** rng.integers(-4, 4, 500)
        expected = dtype(np.linalg.norm(shape.astype(dtype).astype(float)) * 2.0**exponent)
        x = gp.asarray(np.ldexp(shape.astype(dtype), exponent))
        assert_close(gp.nrm2(x), expected, ARITHMETIC_ERROR)


def test_float16_rounds_once():
    x = np.array([400, 3, 400], np.float16)
    assert_equal(gp.blas.dot(x, gp.asarray([250, 7, -250], np.float16)), np.float16(21))
    assert_equal(gp.blas.sum(gp.ones(5000, np.float16)), np.float16(5000))
    assert_equal(gp.nrm2(gp.full(2500, 12, np.float16)), np.float16(600))


def test_a_long_float32_sum_keeps_its_accuracy_and_its_bits():
    host = np.random.default_rng(4).random(1 << 22, np.float32) + 100
    x = gp.asarray(host)
    assert_close(x.sum(), np.float32(host.sum(dtype=float)), ARITHMETIC_ERROR)
    assert len({float(x.dot(x)) for _ in range(5)}) == 1


@pytest.mark.parametrize("name", ["dot", "dotu", "dotc", "nrm2", "asum", "sum", *SEARCHES])
@pytest.mark.parametrize("place", [np.s_[2:3], np.s_[2, ...]], ids=["vector", "0-d"])
def test_out_receives_only_its_element(name, place):
    routine = getattr(gp.blas, name)
    arguments = [gp.asarray([1, -9, 4, 2], gp.float32)] * (2 if "dot" in name else 1)
    expected = np.full(4, -1, np.int64 if name in SEARCHES else np.float32)
    results = gp.asarray(expected)
    out = results[place]
    assert routine(*arguments, out=out) is out
    expected[2] = routine(*arguments).item()
    assert_equal(results, expected)


def test_out_may_be_an_element_of_the_input():
    x = gp.asarray(np.ones(100_000))
    gp.asum(x, out=x[7:8])
    assert x[6:9].tolist() == [1, 100_000, 1]


@pytest.mark.parametrize("name", ["nrm2", "asum", "sum", *SEARCHES])
def test_a_reduction_stays_on_the_device_and_takes_little_memory(name):
    x = gp.asarray(np.ones(1 << 22, np.float32))
    with counted() as counts:
        result = getattr(x, name)()
    assert gp.isscalar(result)
    assert counts.launches <= 2
    assert counts.bytes_to_host == 0
    assert counts.extra_bytes < 1_000_000
