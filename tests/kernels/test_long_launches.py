"""Long work is split into launches that a display's watchdog allows, with the same results."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _correlate, _plan, _reduce
from gpuarray.ops.elementwise import _folding
from support.compare import assert_equal
from support.counting import counted
from support.strategies import small_values

pytestmark = pytest.mark.planned

MATRIX, VECTOR = small_values((300, 70), np.float32), small_values(9000, np.float32)


@pytest.fixture(autouse=True)
def _impatient_gpu(default_device, monkeypatch):
    monkeypatch.setattr(_plan, "WORK_PER_UNIT", 1 << 12)
    monkeypatch.setattr(_correlate, "MOST_PER_GROUP", 1 << 20)
    monkeypatch.setattr(_reduce, "MOST_PER_GROUP", 1 << 10)
    monkeypatch.setattr(_folding, "_MOST_STEPS", 16)
    with default_device._masked(kernel_shape="gpu", compute_units=1):
        yield


@pytest.mark.parametrize(
    ("call", "host"),
    [
        (lambda xp, x: x @ x.T, MATRIX),
        (lambda xp, x: xp.convolve(x, x[:9]), VECTOR),
        (lambda xp, x: xp.convolve(x[:5000], x[::-2]), VECTOR),
        (lambda xp, x: xp.correlate(x, x[:2500], "same"), VECTOR),
        (lambda xp, x: abs(x[:40, None] - x).sum(1), VECTOR),
        (lambda xp, x: (x[:40, None] * x).max(), VECTOR),
        (lambda xp, x: x * x + 1, VECTOR),
        (lambda xp, x: xp.subtract.accumulate(x, 1), MATRIX),
        (lambda xp, x: xp.subtract.reduce(x, 1), MATRIX),
    ],
)
def test_the_pieces_make_up_the_whole(call, host):
    x = gp.asarray(host)
    with counted() as counts:
        gp.evaluate(actual := call(gp, x))
    assert counts.launches >= 5
    assert_equal(actual, call(np, host))


def test_a_profile_times_every_piece():
    x = gp.asarray(MATRIX)
    with counted() as counts, gp.profile() as profile:
        actual = x @ x.T
    assert [row.calls for row in profile.rows if row.kind == "kernel"] == [counts.launches]
    assert_equal(actual, MATRIX @ MATRIX.T)
