"""rot, rotg, rotm and rotmg."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import example, given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import (
    ARITHMETIC_ERROR,
    COMPLEX,
    INEXACT,
    REAL,
    SUM_ERROR,
    assert_close,
    assert_equal,
)
from support.device import clear_of_flushing
from support.strategies import vector_pairs

numbers = st.integers(-40, 40).map(lambda n: n / 4)
weights = st.one_of(numbers, st.sampled_from([2.0**-30, 3 * 2.0**26]))


def on_device(dtype, *values):
    return [gp.asarray(dtype(value)) for value in values]


def times_real(c, x):
    """LAPACK multiplies each part by a real c, so an infinite part makes no NaN."""
    return (x.copy().view(c.dtype) * c).view(x.dtype)


def matrix_of(param):
    flag, h11, h21, h12, h22 = param
    entries = {-1: (h11, h12, h21, h22), 0: (1, h12, h21, 1), 1: (h11, 1, -1, h22)}
    return np.reshape(entries.get(flag, (1, 0, 0, 1)), (2, 2)).astype(param.dtype)


@pytest.mark.parametrize("dtype", INEXACT)
@given(data=st.data(), as_given=st.sampled_from([lambda value: value, gp.asarray]))
def test_rot(dtype, data, as_given):
    x, y = data.draw(vector_pairs(dtype))
    c, s = dtype(0.5).real, dtype(-1.5 if dtype in REAL else 2 - 1.5j)
    a, b = x.host.copy(), y.host.copy()
    x.host[...], y.host[...] = times_real(c, a) + s * b, times_real(c, b) - s.conjugate() * a
    rotated = x.device.rot(y.device, as_given(c), as_given(s))
    assert rotated[0] is x.device and rotated[1] is y.device
    x.check()
    y.check()


@pytest.mark.parametrize("dtype", INEXACT[1:])
def test_rot_agrees_with_scipy(dtype):
    rng = np.random.default_rng(5)
    x, y = (rng.normal(size=(2, 301, 2)) @ [1, 1 if dtype in REAL else 1j]).astype(dtype)
    find = scipy.linalg.get_blas_funcs if dtype in REAL else scipy.linalg.get_lapack_funcs
    s = 0.8 if dtype in REAL else 0.48 - 0.64j
    results = gp.rot(gp.asarray(x), gp.asarray(y), 0.6, s)
    for actual, expected in zip(results, find("rot", dtype=dtype)(x, y, 0.6, s), strict=True):
        assert_close(actual, expected, ARITHMETIC_ERROR, scale=4)


@pytest.mark.parametrize("dtype", REAL)
@given(data=st.data(), flag=st.integers(-2, 1), place=st.sampled_from([np.asarray, gp.asarray]))
def test_rotm(dtype, data, flag, place):
    x, y = data.draw(vector_pairs(dtype))
    param = np.array([flag, 0.5, -2, 3, 1.5], dtype)
    (h11, h12), (h21, h22) = matrix_of(param)
    if flag != -2:
        x.host[...], y.host[...] = h11 * x.host + h12 * y.host, h21 * x.host + h22 * y.host
    x.device.rotm(y.device, place(param))
    x.check()
    y.check()


@pytest.mark.parametrize("flag", [-2, -1, 0, 1])
def test_rotm_agrees_with_scipy(flag):
    x, y = np.random.default_rng(6).normal(size=(2, 77))
    param = [flag, 0.3, -1.1, 0.7, 2.1]
    results = gp.rotm(gp.asarray(x), gp.asarray(y), param)
    for actual, expected in zip(results, scipy.linalg.blas.drotm(x, y, param), strict=True):
        assert_close(actual, expected, ARITHMETIC_ERROR, scale=8)


@pytest.mark.parametrize("dtype", REAL)
@given(a=numbers, b=numbers)
@example(a=0, b=0)
@example(a=0, b=-2)
@example(a=-2, b=0)
@example(a=3, b=-3)
def test_real_rotg(dtype, a, b):
    c, s = scipy.linalg.blas.drotg(a, b)
    z = 0 if b == 0 else s if abs(a) > abs(b) else 1 / c if c else 1
    for actual, expected in zip(
        gp.rotg(*on_device(dtype, a, b)), (c * a + s * b, z, c, s), strict=True
    ):
        assert_close(actual, dtype(expected), ARITHMETIC_ERROR)


@pytest.mark.parametrize("dtype", COMPLEX)
@given(a=st.builds(complex, numbers, numbers), b=st.builds(complex, numbers, numbers))
@example(a=0j, b=0j)
@example(a=0j, b=3 - 4j)
@example(a=1 + 2j, b=0j)
def test_complex_rotg(dtype, a, b):
    c, s, r = scipy.linalg.lapack.zlartg(a, b)
    expected = dtype(r), dtype(b), dtype(c).real, dtype(s)
    for actual, value in zip(gp.rotg(*on_device(dtype, a, b)), expected, strict=True):
        assert_close(actual, value, SUM_ERROR)


@pytest.mark.parametrize("dtype", INEXACT)
def test_rotg_neither_overflows_nor_underflows(dtype):
    info = np.finfo(dtype)
    least = info.smallest_subnormal if clear_of_flushing(info.smallest_subnormal) else info.tiny
    for unit in 2.0 ** (info.maxexp - 5), float(least):
        r, _, c, s = gp.rotg(*on_device(dtype, 15 * unit, 8 * unit))
        assert_equal(r, dtype(17 * unit))
        assert_close(c, dtype(15 / 17).real, ARITHMETIC_ERROR)
        assert_close(s, dtype(8 / 17), ARITHMETIC_ERROR)


def test_rotg_of_host_scalars_gives_numpy_scalars():
    results = gp.rotg(np.float32(4), 3)
    assert results == tuple(np.float32([5, 0.6, 0.8, 0.6]))
    assert {type(value) for value in results} == {np.float32}


@pytest.mark.parametrize("dtype", REAL)
@given(d1=numbers, d2=numbers, x1=numbers, y1=numbers)
@example(d1=1, d2=2, x1=3, y1=0)
@example(d1=-1, d2=2, x1=3, y1=1)
@example(d1=1, d2=-2, x1=1, y1=3)
@example(d1=4, d2=1, x1=2, y1=1)
def test_rotmg_agrees_with_scipy(dtype, d1, d2, x1, y1):
    param = gp.rotmg(*on_device(dtype, d1, d2, x1, y1))[3]
    expected = scipy.linalg.blas.drotmg(d1, d2, x1, y1).astype(dtype)
    if d1 < 0:
        assert param.tolist() == [-1, 0, 0, 0, 0]
    elif d1 != 0 and x1 != 0:  # for the rest, OpenBLAS departs from reference BLAS
        assert_close(gp.asarray(matrix_of(param.get())), matrix_of(expected), ARITHMETIC_ERROR)
    flag, *entries = param.tolist()
    implied = {-2: range(4), -1: (), 0: (0, 3), 1: (1, 2)}[flag]
    assert all(entries[n] == 0 for n in implied)


@pytest.mark.parametrize("dtype", REAL[1:])
@given(d1=weights.map(abs), d2=weights.map(abs), x1=numbers, y1=numbers)
@example(d1=2.0**-30, d2=2.0**-30, x1=1, y1=2)
@example(d1=3 * 2.0**26, d2=3 * 2.0**26, x1=2, y1=1)
def test_rotmg_zeroes_y_and_keeps_the_weighted_norm(dtype, d1, d2, x1, y1):
    new_d1, new_d2, new_x1, param = gp.rotmg(*on_device(dtype, d1, d2, x1, y1))
    x, y = gp.rotm(gp.asarray([x1], dtype), gp.asarray([y1], dtype), param)
    assert_close(x[0], new_x1.get(), SUM_ERROR)
    norm = d1 * x1**2 + d2 * y1**2
    assert_close(new_d1 * new_x1**2, dtype(norm), SUM_ERROR)
    assert_close(gp.sqrt(new_d2) * y[0], dtype(0), SUM_ERROR, scale=norm**0.5)
