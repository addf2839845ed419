"""Where arithmetic takes subnormal float32 for zero, whatever moves or orders values keeps them."""

import numpy as np
import pytest

import gpuarray as gp
from support.single import SETTING, flushing, narrowed

pytestmark = pytest.mark.slow

LEAST = np.float32(2.0**-149)
STEPS = np.array([5, 0, -3, 5, 1, 2**23 - 1, 2**23, -3, -1, 2**23 + 1, 0, 2, 1, -(2**22)])
# By their bits, so that no setting of the host's processor changes them.
X = (abs(STEPS) | (STEPS < 0) << 31).astype(np.uint32).view(np.float32)
ODD = np.concatenate([X, np.float32([np.nan, -np.inf, 1, np.nan])])
Z = np.stack([ODD[::-1], ODD], axis=1)[[*range(len(ODD)), 2, 5, 7]].view(np.complex64)[:, 0]
ARRAYS = {"x": X, "odd": ODD, "z": Z}

CALLS = {
    "copies": lambda xp, x: (x[::-1].copy(), xp.concatenate([x, x[:3]]), xp.roll(x, 2)),
    "fills": lambda xp, x: (xp.full(2, LEAST), xp.pad(x, 1, constant_values=LEAST)),
    "where": lambda xp, x: xp.where(xp.arange(len(x)) % 2 == 0, x, x[::-1]),
    "indexing": lambda xp, x: (x[[4, 0, 4]], x[xp.arange(len(x)) > 2], x[4]),
    "assignment": lambda xp, x: (xp.put(x, [1, 2], x[4:6].copy()), x)[1],
    "complex parts": lambda xp, z: (z.real.copy(), z.imag.copy(), z[::-1].copy()),
    "sort": lambda xp, odd, z: (xp.sort(odd), xp.argsort(odd, stable=True), xp.sort(z)),
    "lexsort": lambda xp, x: xp.lexsort((x, x[::-1])),
    "unique": lambda xp, odd: (
        xp.unique(odd),
        xp.unique(odd, True, True, True),
        xp.unique(odd, return_counts=True, equal_nan=False),
    ),
    "unique zeros": lambda xp: xp.unique(xp.asarray([0, LEAST, -0.0], np.float32), False, True),
    "unique complex": lambda xp, z: xp.unique(z, return_counts=True, equal_nan=False),
    "unique rows": lambda xp, x: xp.unique(xp.stack([x, x], axis=1), True, axis=0),
    "isin": lambda xp, odd, z: (xp.isin(odd, odd[4::2]), xp.isin(z, z[::3]), xp.isin(odd, [0])),
    "sets": lambda xp, odd: (
        xp.intersect1d(odd[:9], odd[7:], return_indices=True),
        xp.union1d(odd[:5], odd[7:]),
        xp.setdiff1d(odd, odd[:4]),
        xp.setxor1d(odd[:9], odd[7:]),
    ),
    "searchsorted": lambda xp, odd, z: (
        xp.searchsorted(xp.sort(odd), odd),
        xp.searchsorted(xp.sort(odd), LEAST, "right"),
        xp.searchsorted(xp.sort(z), z, "right"),
    ),
    "digitize": lambda xp, x: (xp.digitize(x, x[[2, 1, 0]]), xp.digitize(x, x[[0, 1, 2]])),
    "histogram": lambda xp, x: (xp.histogram(x, x[[2, 1, 4, 0]]), xp.histogram(x[:5], 4)),
    "order statistics": lambda xp, x: (
        xp.median(x[2:5]),
        xp.median(x[[0, 3]]),
        xp.quantile(x[:5], xp.asarray([0, 0.25, 0.5, 1], np.float32)),
        xp.quantile(x, 0.6, method="lower"),
        xp.partition(x, 9)[9],
    ),
}


def assert_identical(actual, expected):
    if isinstance(expected, tuple):
        for got, want in zip(actual, expected, strict=True):
            assert_identical(got, want)
    else:
        got, want = actual.get(), narrowed(expected)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        assert got.tobytes() == want.tobytes(), f"got {got}, not {want}"


@pytest.fixture(autouse=True)
def _no_setting(monkeypatch):
    monkeypatch.delenv(SETTING, raising=False)


def check(name, device):
    call = CALLS[name]
    names = call.__code__.co_varnames[1 : call.__code__.co_argcount]
    with device:
        actual = call(gp, *(gp.asarray(ARRAYS[name]) for name in names))
    assert_identical(actual, call(np, *(ARRAYS[name].copy() for name in names)))


@pytest.mark.parametrize("name", CALLS)
def test_subnormal_values_stay_distinct(name, default_device):
    check(name, flushing(default_device, float64=False))


@pytest.mark.parametrize("name", ["isin", "searchsorted"])
def test_a_device_with_float64_may_flush_too(name, default_device):
    check(name, flushing(default_device, float64=True))


def test_a_long_partition(default_device):
    host = np.random.default_rng(0).integers(0, 1000, 2**19, np.uint32).view(np.float32)
    rank = len(host) // 3
    with flushing(default_device, float64=False):
        found = gp.partition(gp.asarray(host), rank).get().view(np.uint32)
    assert found[:rank].max() <= found[rank] <= found[rank:].min()
    np.testing.assert_array_equal(np.sort(found), np.sort(host.view(np.uint32)))
