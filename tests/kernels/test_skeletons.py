"""The map and reduce skeletons in every kernel shape, whatever the device."""

import itertools

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _addressing
from support.compare import assert_equal
from support.strategies import Twin, small_values

pytestmark = pytest.mark.planned

VARIANTS = {
    "gpu": {"kernel_shape": "gpu"},
    "gpu, small groups": {"kernel_shape": "gpu", "max_group_size": 48},
    "cpu-items": {"kernel_shape": "cpu-items"},
    "cpu-loops": {"kernel_shape": "cpu-loops"},
}


@pytest.fixture(scope="module", params=VARIANTS, autouse=True)
def _each_shape(request, default_device):
    with default_device._masked(**VARIANTS[request.param]):
        yield


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.complex128])
def test_every_alignment_of_head_and_tail(dtype):
    x, y = Twin.of(small_values(20_000, dtype)), Twin.of(small_values(20_000, dtype, seed=1))
    for n in 1, 3, 16, 17, 4200, 16_390:
        for source, target in (0, 0), (1, 1), (0, 3), (5, 0):
            y.host[target : target + n] = x.host[source : source + n] + 1
            y.device[target : target + n] = x.device[source : source + n] + 1
            y.check()
            part = np.s_[source : source + n]
            assert_equal(x.device[part].argmax(), x.host[part].argmax())


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.float16])
def test_reductions_of_operands_that_are_aligned_differently(dtype):
    rng = np.random.default_rng(0)
    x, y = (Twin.of(rng.integers(-120, 120, 9000).astype(dtype)) for _ in range(2))
    for n, shift in itertools.product((16, 33, 8900), range(17)):
        found, wanted = (
            (a[1 : n + 1] > b[shift : shift + n]).sum()
            for a, b in ((x.device, y.device), (x.host, y.host))
        )
        assert_equal(found, wanted)


@pytest.mark.parametrize(
    "compare",
    [
        lambda xp, a, b: a.astype(np.complex64) == b,
        lambda xp, a, b: xp.maximum(a, b),
        lambda xp, a, b: xp.flatnonzero(a < b),
        lambda xp, a, b: xp.where(b == 1j, xp.arange(40), -1).sum(),
        lambda xp, a, b: ((a < 2 + 2j) ^ (b == 1j)).sum(),
    ],
)
def test_comparisons_of_complex_scalars(compare):
    """All work-items have the same operands, which a vectorising compiler treats apart."""
    for pair in itertools.product([0j, 1j, 1 + 2j, 2 + 2j, 1 + 3j, 2 + 1j], repeat=2):
        assert_equal(compare(gp, *map(gp.asarray, pair)), compare(np, *map(np.asarray, pair)))


@pytest.mark.parametrize("key", [np.s_[3:5003], np.s_[5000:0:-1], np.s_[1:10_001:2]])
def test_outputs_that_cannot_be_stored_in_packs(key):
    x, y = (Twin.of(small_values(10_001, np.float16, seed)) for seed in (0, 1))
    x.host[:5000], y.host[key] = y.host[key].copy(), x.host[:5000].copy()
    gp.swap(x.device[:5000], y.device[key])
    for xp, vector in (np, y.host), (gp, y.device):
        vector[key] -= xp.arange(5000) % 9
    x.check()
    y.check()


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a[::-1, :, ::2] * a[:, ::-1, 1::2],
        lambda a: a.transpose(2, 0, 1) + a[0].T[:, None],
        lambda a: a[:, :, :1] - a[0, 0],
        lambda a: a[:, :, :37] + a[:, ::-1, 1:38].mT,
        lambda a: (a.astype(np.int8) > 0) * a.astype(np.float64),
    ],
)
def test_strided_and_mixed_maps(function):
    host = small_values((5, 37, 130), np.float32)
    assert_equal(function(gp.asarray(host)), function(host))


@pytest.mark.parametrize("shape", [(1, 1), (3, 40_001), (40_001, 3), (300, 257), (70, 5, 90)])
@pytest.mark.parametrize("name", ["sum", "argmax"])
def test_rows_columns_and_wholes(name, shape):
    host = np.random.default_rng(0).integers(-99, 99, shape).astype(np.float32)
    x = gp.asarray(host)
    for axis in None, *range(len(shape)):
        assert_equal(getattr(x, name)(axis), getattr(host, name)(axis))
    assert_equal(getattr(x.T[::-1], name)(), getattr(host.T[::-1], name)())


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_every_element_counts_once_at_any_length(dtype):
    host = (np.arange(3 * 1200).reshape(3, 1200) % 7 + 1).astype(dtype)
    x = gp.asarray(host)
    for n in range(1, 1200, 13):
        for key in np.s_[0, :n], np.s_[:, :n]:
            assert_equal(x[key].sum(), host[key].sum())


@pytest.mark.parametrize("name", ["sum", "argmin"])
def test_a_short_last_axis_of_results(name):
    points, centres = small_values((2, 600, 1, 3), np.float32), small_values((5, 3), np.float32, 1)
    distances = abs(gp.asarray(points)[:, :-1] - gp.asarray(centres))
    assert_equal(getattr(distances, name)(-1), getattr(abs(points[:, :-1] - centres), name)(-1))


def test_separate_reduced_axes():
    host = small_values((6, 7, 8, 90), np.int32)
    assert_equal(gp.asarray(host).sum(axis=(0, 2)), host.sum(axis=(0, 2)))
    assert_equal(gp.asarray(host).sum(axis=(1, 3)), host.sum(axis=(1, 3)))


def test_64_bit_indices(monkeypatch):
    monkeypatch.setattr(_addressing, "_MOST_32_BIT_INDEX", 0)
    host = small_values((11, 13, 170), np.int16)
    result = gp.asarray(host).T[::2] * 3
    assert "#define index_t long" in gp.explain(result)
    assert_equal(result, host.T[::2] * 3)
    assert_equal(result.argmax(axis=1), host.T[::2].argmax(axis=1))


def test_float16_conversions():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    assert_equal(gp.asarray(halves) * 0.7 + 1e-5, halves * 0.7 + 1e-5)
