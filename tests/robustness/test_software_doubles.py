"""float64 in integer arithmetic has NumPy's bits."""

import operator

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.ops._doubles import Doubles
from support.compare import INTEGER, assert_equal
from support.single import without_float64

RNG = np.random.default_rng(0)
COUNT = 20000
SIZES = [0, 5e-324, 2.0**-1022, 2.0**-149, 2.0**-150, 0.5, 1, 1.5, 2.5, 3, 2**31, 2**52 - 0.5]
SIZES += [2**53, 2**63, 2**64, 3.4028235677973366e38, 1.7976931348623157e308, np.inf, np.nan]
EDGES = np.array([*SIZES, *(-float(size) for size in SIZES)], float)


def values():
    """Any bits, numbers of like size that cancel, and short ones whose results are ties."""
    anything = RNG.integers(0, 2**64, COUNT, np.uint64).view(float)
    alike = RNG.standard_normal(COUNT) * 2.0 ** RNG.integers(-3, 60, COUNT)
    short = RNG.integers(-(2**27), 2**27, COUNT) * 2.0 ** RNG.integers(-30, 30, COUNT)
    tiny = RNG.integers(-(2**54), 2**54, COUNT) * 5e-324
    return np.concatenate([anything, alike, short, tiny, alike])


A = np.concatenate([np.repeat(EDGES, len(EDGES)), values()])
B = np.concatenate([np.tile(EDGES, len(EDGES)), values()])
B[-COUNT:] = A[-COUNT:] * RNG.choice([1, -1, 1 + 2.0**-50, 2.0**-53, -(2.0**-54)], COUNT)


@pytest.fixture
def wide(default_device):
    device = without_float64(default_device)
    with device:
        yield lambda value: Doubles.of(device, value)


def assert_bits(actual, expected):
    got, defined = actual.bits.get(), ~np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(got.view(float)), ~defined)
    np.testing.assert_array_equal(got[defined], expected.view(np.uint64)[defined])


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv"])
def test_arithmetic(name, wide):
    function = getattr(operator, name)
    assert_bits(function(wide(A), wide(B)), function(A, B))


@pytest.mark.parametrize("name", ["lt", "le", "gt", "ge", "eq", "ne"])
def test_comparisons(name, wide):
    function = getattr(operator, name)
    assert_equal(function(wide(A), wide(B)), function(A, B))


@pytest.mark.parametrize("name", ["floor", "ceil", "rint"])
def test_rounding(name, wide):
    assert_bits(getattr(wide(A), name)(), getattr(np, name)(A))


@pytest.mark.parametrize("dtype", [np.bool, np.float16, np.float32, np.int8, np.int64, np.uint64])
def test_widening(dtype, wide):
    bits = RNG.integers(0, 2**64, COUNT, np.uint64) >> RNG.integers(0, 64, COUNT, np.uint64)
    host = np.concatenate([bits, ~bits])
    host = host & 1 == 1 if dtype is np.bool else host.view(dtype)
    assert_bits(wide(gp.asarray(host)), host.astype(float))


@pytest.mark.parametrize("dtype", [np.bool, np.float32, *INTEGER])
def test_narrowing(dtype, wide):
    host = A
    if dtype in INTEGER:
        host = A[(np.iinfo(dtype).min - 1.0 < A) & (np.iinfo(dtype).max + 1.0 > A)]
    assert_equal(wide(host).astype(dtype), host.astype(dtype))


def test_keys_have_the_order_of_a_sort(wide):
    order = np.argsort(wide(A).keys().get(), stable=True)
    np.testing.assert_array_equal(order, np.argsort(A, stable=True))
