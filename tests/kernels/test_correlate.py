"""The correlation kernel in every shape, whatever the device."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close, assert_equal
from support.strategies import small_values

pytestmark = pytest.mark.planned

VARIANTS = {
    "gpu": {"kernel_shape": "gpu", "max_group_size": 48},
    "cpu": {"kernel_shape": "cpu-loops"},
}


@pytest.fixture(scope="module", params=VARIANTS, autouse=True)
def _each_shape(request, default_device):
    with default_device._masked(**VARIANTS[request.param]):
        yield


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.complex128])
def test_sizes_around_tiles_and_runs(dtype):
    for size, taps in (1, 1), (5, 4), (64, 64), (129, 2), (700, 257), (1000, 999), (9001, 31):
        a, v = small_values(size + 3, dtype), small_values(taps, dtype, seed=1)
        for mode in "same", "full", "valid":
            got = gp.convolve(gp.asarray(a)[3:], gp.asarray(v), mode)
            assert_equal(got, np.convolve(a[3:], v, mode))


def test_a_tap_beyond_the_signal_is_no_term():
    a, v = np.ones(300, np.float32), np.array([np.inf, 1, 1, np.nan], np.float32)
    got = gp.convolve(gp.asarray(a), gp.asarray(v[:3])), gp.convolve(a, gp.asarray(v[1:]))
    assert got[0][-2:].tolist() == [2, 1]
    assert got[1][:2].tolist() == [1, 2]
    assert_equal(gp.convolve(a, gp.asarray(v)), np.convolve(a, v))


def test_long_float32_sums_keep_their_digits():
    a = np.random.default_rng(0).random(9000, np.float32)
    exact = np.correlate(a.astype(float), a.astype(float), "same")
    assert_close(gp.correlate(gp.asarray(a), a, "same"), exact.astype(np.float32), SUM_ERROR)
