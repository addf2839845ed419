"""The reduction whose last work-group merges the parts. A CPU's threads allow that too."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _reduce, _reduce_source
from support.compare import SUM_ERROR, assert_close, assert_equal, assert_same_bits
from support.counting import counted
from support.device import as_held

pytestmark = [pytest.mark.planned, pytest.mark.shape("gpu")]


@pytest.fixture(scope="module", autouse=True)
def _coherent_device(default_device):
    own = default_device._capabilities
    if own.kind != "cpu" and not own.nvidia_generation:
        pytest.skip("a work-group of this device might not see another's stores")
    claims = {"kernel_shape": "gpu", "nvidia_generation": own.nvidia_generation or 1}
    # Short parts and small families give a tree of several levels with little data.
    with pytest.MonkeyPatch.context() as patch, default_device._masked(compute_units=64, **claims):
        patch.setattr(_reduce, "_GPU_PACKS_PER_SPLIT_MEMBER", 1)
        patch.setattr(_reduce_source, "_GPU_FAN_PER_MEMBER", 2)
        yield


@pytest.mark.parametrize("name", ["sum", "argmax"])
@pytest.mark.parametrize("columns", [1, 3, 64, 150])
def test_full_and_ragged_families(name, columns):
    host = np.random.default_rng(0).integers(-99, 99, (2_200_000 // columns, columns))
    x = gp.asarray(host)
    for rows in 5, 17 * 8, 129 * 16, 512 * 1024 + 1, len(host):
        with counted() as counts:
            found = getattr(x[:rows], name)(axis=0)
        assert counts.launches <= 1
        assert_equal(found, getattr(host[:rows], name)(axis=0))


def test_long_rows_that_are_stored_on_the_way():
    host = np.random.default_rng(1).integers(-99, 99, (5, 70_001))
    x = gp.asarray(host)
    x *= 3
    with counted() as counts:
        found = x.max(axis=1)
        gp.evaluate(x)
    assert counts.launches <= 1
    assert_equal(found, 3 * host.max(axis=1))
    assert_equal(x, 3 * host)


@pytest.mark.parametrize("axis", [None, 0])
def test_every_run_gives_the_same_bits(axis):
    host = as_held(np.random.default_rng(2).standard_normal((20_000, 40)))
    x = gp.asarray(host)
    first = x.std(axis)
    assert_close(first, host.std(axis, np.longdouble).astype(float), SUM_ERROR)
    for result in [x.std(axis) for _ in range(20)]:
        assert_same_bits(result, first.get())
