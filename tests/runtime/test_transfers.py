"""Small uploads don't wait, and large transfers go through pinned slots. Neither shows."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.runtime import _staging
from support.compare import assert_equal


@pytest.mark.parametrize("size", [1, 1000, 1 << 18])
def test_an_upload_is_a_copy_at_the_call(size):
    host, busy = np.arange(size), gp.asarray(np.ones(1 << 20))
    arrays = []
    for _ in range(80 if size < 2000 else 3):
        gp.scal(1, busy)
        arrays.append(gp.asarray(host))
        host += 1
    assert [int(x[-1]) for x in arrays] == [size - 1 + k for k in range(len(arrays))]


@pytest.mark.parametrize("size", [1 << 14, (1 << 14) + 1, 100_003])
def test_staged_transfers(size, default_device, monkeypatch):
    monkeypatch.setattr(_staging, "LEAST_BYTES", 1 << 16)
    monkeypatch.setattr(_staging, "SLOT_BYTES", 1 << 14)
    host = np.arange(3 * size).reshape(3, size)
    x = gp.asarray(host, device=default_device._masked(discrete=True))
    assert x.device._engine._staging._slots
    assert int(x.sum()) == host.sum()
    for view in lambda a: a, lambda a: a[1, 3:], lambda a: a.T + 1, lambda a: a[:, ::-2]:
        assert_equal(view(x), view(host))
