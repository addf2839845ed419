"""The scan, compaction and scatter skeletons in every kernel shape, whatever the device."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _addressing
from support.compare import SUM_ERROR, assert_close, assert_equal
from support.scans import check_monotonic
from support.strategies import Twin, small_values

pytestmark = pytest.mark.planned

VARIANTS = {
    "gpu": {"kernel_shape": "gpu"},
    "gpu, weak": {
        "kernel_shape": "gpu",
        "max_group_size": 48,
        "local_bytes": 16384,
        "float64": False,
    },
    "cpu": {"kernel_shape": "cpu-loops"},
}


@pytest.fixture(scope="module", params=VARIANTS, autouse=True)
def _each_shape(request, default_device):
    with default_device._masked(**VARIANTS[request.param]):
        yield


def test_scans_of_every_length_and_alignment():
    x, y = (Twin.of(small_values(300_000, np.float32, seed)) for seed in (0, 1))
    for n in 1, 3, 17, 1025, 4096, 4097, 32_770, 299_990:
        for source, target in (0, 0), (1, 3):
            for side in "host", "device":
                part, out = getattr(x, side)[source:], getattr(y, side)[target:]
                part[:n].cumsum(out=out[:n])
            y.check()


def test_scans_along_rows_and_columns():
    for shape in (3, 140_001), (140_001, 3), (300, 257), (70, 5, 90):
        host = small_values(shape, np.float32)
        for axis in range(len(shape)):
            assert_equal(gp.cumsum(host, axis), host.cumsum(axis))
    assert_equal(gp.cumsum(gp.asarray(host).T[::-1]), host.T[::-1].cumsum())


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.int32, np.int64, np.complex64])
def test_short_rows_that_start_at_every_alignment(dtype):
    for shape in (2, 3), (300, 3), (7, 5):
        host = small_values(shape, dtype)
        assert_equal(gp.cumsum(host, 1, dtype), host.cumsum(1, dtype))


def test_long_sums_are_accurate_and_never_fall():
    host = np.full(3_000_000, 0.1, np.float32)
    host[np.random.default_rng(0).random(host.size) < 0.01] = 0
    sums = gp.cumsum(host)
    assert_close(sums, host.cumsum(dtype=np.float64).astype(np.float32), SUM_ERROR)
    steps = np.diff(sums.get())
    assert steps.min() == 0 and not steps[host[1:] == 0].any()


def test_compaction():
    rng = np.random.default_rng(0)
    for n in 1, 31, 32, 33, 1025, 8192, 8193, 70_001:
        host = rng.random(n, np.float32)
        x = gp.asarray(host)
        for threshold in -1, 0.5, 0.999:
            assert_equal(x[x > threshold], host[host > threshold])


@pytest.mark.parametrize("size", [1, 50, 2_000_000])  # the last is far more than the indices
def test_the_last_write_wins(size):
    rng = np.random.default_rng(0)
    index = rng.choice(rng.integers(-size, size, 9000), 30_000)
    x = Twin.of(np.zeros(size, np.int16))
    x.host[index] = x.device[index] = np.arange(30_000, dtype=np.int16)
    x.check()


def test_64_bit_indices(monkeypatch):
    monkeypatch.setattr(_addressing, "_MOST_32_BIT_INDEX", 0)
    host = small_values((41, 1700), np.int16)[:, ::2]
    x = gp.asarray(host).T
    assert_equal(gp.cumsum(x), host.T.cumsum())
    assert_equal(x[x > 0], host.T[host.T > 0])


@pytest.mark.parametrize(("shape", "axis"), [(300_001, 0), ((3, 140_001), 1), ((9001, 5), 0)])
def test_running_values_move_only_with_their_elements(shape, axis):
    check_monotonic(shape, axis)
