"""The scan in which work-groups wait for each other. A CPU's threads allow that too."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _scan
from support.compare import SUM_ERROR, assert_close, assert_equal, assert_same_bits
from support.counting import counted
from support.device import as_held
from support.scans import check_monotonic
from support.strategies import Twin, small_values

pytestmark = [pytest.mark.planned, pytest.mark.shape("gpu")]


@pytest.fixture(scope="module", autouse=True)
def _patient_device(default_device):
    own = default_device._capabilities
    if own.kind != "cpu" and not own.nvidia_generation:
        pytest.skip("a work-group of this device might wait for ever")
    with default_device._masked(kernel_shape="gpu", nvidia_generation=own.nvidia_generation or 1):
        yield


def test_every_length_and_alignment():
    x, y = (Twin.of(small_values(600_000, np.float32, seed)) for seed in (0, 1))
    tile = 8192
    for n in 5 * tile + 1, 32 * tile - 4, 32 * tile + 1, 599_990:
        for source, target in (0, 0), (1, 3):
            x.host[source:][:n].cumsum(out=y.host[target:][:n])
            with counted() as counts:
                x.device[source:][:n].cumsum(out=y.device[target:][:n])
            assert counts.launches <= 2
            y.check()


def test_a_deep_tree_gives_the_same_bits_on_every_run(monkeypatch):
    monkeypatch.setattr(_scan, "_FAN_BITS", 2)
    host = as_held(np.random.default_rng(0).random(1_100_000))
    x = gp.asarray(host)
    first = gp.cumsum(x).get()
    assert_close(gp.asarray(first), host.cumsum(dtype=np.longdouble).astype(float), SUM_ERROR)
    for _ in range(3):
        assert_same_bits(gp.cumsum(x), first)


def test_narrow_totals_and_several_axes():
    host = small_values((300, 900), np.int16)
    assert_equal(gp.cumsum(gp.asarray(host).T, dtype=np.int16), host.T.cumsum(dtype=np.int16))


def test_running_values_move_only_with_their_elements(monkeypatch):
    monkeypatch.setattr(_scan, "_FAN_BITS", 2)
    check_monotonic(700_001, 0)
