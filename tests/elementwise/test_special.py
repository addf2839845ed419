"""gp.special and i0 against SciPy."""

import math
from functools import cache

import numpy as np
import pytest
import scipy.special

import gpuarray as gp
from support.compare import ALL, COMPLEX, FUNCTION_ERROR, assert_close, assert_equal
from support.device import FLOATS, WIDEST, clear_of_flushing, held
from support.fused import stored_together
from support.strategies import edge_values

NAMES = gp.special.__all__


@cache
def computed(dtype):
    rng = np.random.default_rng(0)
    near_half = 0.5 + rng.choice([-1, 1], 500) * 2 ** rng.uniform(-20, -1, 500)
    spread = [rng.normal(0, 3, 2000), rng.uniform(-36, 36, 2000), 2 ** rng.uniform(-120, 0, 500)]
    values = np.concatenate(
        [edge_values(dtype), np.arange(-5, 30), near_half, *spread], dtype=dtype
    )
    x = gp.asarray(values)
    results = {name: getattr(gp.special, name)(x) for name in NAMES} | {"i0": gp.i0(x)}
    stored_together(results.values())
    return values, results


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", [*NAMES, "i0"])
def test_values(name, dtype):
    values, results = computed(dtype)
    wide = values.astype(np.float64)
    expected = getattr(scipy.special, name)(wide).astype(dtype)
    if name == "erfc":  # SciPy's underflows early
        expected = np.vectorize(math.erfc)(wide).astype(dtype)
    if name == "gammaln":  # SciPy's overflows for subnormal numbers
        expected = np.where(abs(wide) < 1e-300, -np.log(abs(values)), expected)
    scale = abs(expected)
    if name == "gammaln":  # it crosses zero, where terms cancel
        scale = np.maximum(scale, 1)
    if name == "ndtr" and dtype is np.float64:  # SciPy rounds the square under exp
        scale = scale * np.clip(wide**2 / FUNCTION_ERROR, 1, 100)
    wanted = clear_of_flushing(values, expected)
    actual = gp.asarray(results[name].get()[wanted])
    assert_close(actual, expected[wanted], FUNCTION_ERROR, scale[wanted])


@pytest.mark.float64
def test_the_far_tail_of_ndtr_is_accurate():
    # From erfc's continued fraction, in 60-digit decimal arithmetic.
    exact = np.array([7.619853024160525e-24, 2.7536241186062337e-89, 4.906713927148187e-198])
    assert_close(gp.special.ndtr(np.array([-10.0, -20.0, -30.0])), exact, FUNCTION_ERROR)


@pytest.mark.parametrize("dtype", FLOATS)
def test_small_factorials_are_exact(dtype):
    values, results = computed(dtype)
    last = 14 if dtype is np.float32 else 17
    whole = np.isin(values, np.arange(1, last + 1))
    np.testing.assert_array_equal(results["gamma"].get()[whole], scipy.special.gamma(values[whole]))


@pytest.mark.parametrize("dtype", [dtype for dtype in ALL if dtype not in COMPLEX])
def test_dtypes(dtype):
    host = np.ones(2, dtype)
    expected = np.float32 if dtype == np.float32 else WIDEST  # SciPy's versions differ
    for name in NAMES:
        assert getattr(gp.special, name)(host).dtype == expected
    assert gp.i0(host).dtype == held(np.i0(host).dtype)


def test_scipys_ufunc_runs_on_the_device_with_its_keywords(recwarn):
    x = gp.asarray([0, 5], np.float32)
    assert scipy.special.expit(x, out=x, where=x < 1) is x
    assert x.tolist() == [0.5, 5]
    assert not recwarn


def test_complex_arguments():
    host = np.array([1 + 2j, -0.5j], np.complex64)
    with pytest.warns(gp.HostFallbackWarning, match="complex erf"):
        assert_equal(gp.special.erf(gp.asarray(host)), scipy.special.erf(host))
    for function in gp.special.expit, gp.i0:
        with pytest.raises(TypeError, match="real"):
            function(host)
