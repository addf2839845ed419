"""Many small operations leave the host's memory and the device's flat."""

import gc
import sys

import numpy as np
import psutil
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.device import WIDEST

_PER_STEP = 10  # operations
_WARM_UP = 10_000


def run(state, operations):
    """Reads, writes, results that are never used, and a number that is new at each step."""
    x, y, total, steps = state
    for step in range(steps, steps + operations // _PER_STEP):
        y = y * 0.5 + x
        unused = x - step
        x += 1
        x[step % 7] = y[3]
        total = total + (x > unused).sum()
    state[:] = x, y, total, step + 1


def usage():
    gp.synchronize()
    gc.collect()
    return len(gc.get_objects()), sys.getallocatedblocks(), gp.stats().bytes_in_use


def check_flat(operations, measure=lambda: 0):
    """Return by how much `measure` grew."""
    state = [gp.zeros(16), gp.zeros(16), gp.asarray(0), 0]
    run(state, _WARM_UP)
    before, start = usage(), measure()
    gp.reset_stats()
    run(state, operations)
    objects, blocks, device_bytes = (new - old for new, old in zip(usage(), before, strict=True))
    assert objects < 500
    assert blocks < 2000
    assert device_bytes == 0
    assert gp.stats().peak_bytes - before[2] < 64 << 10
    grown = measure() - start
    expected = [np.zeros(16, WIDEST), np.zeros(16, WIDEST), 0, 0]
    run(expected, _WARM_UP + operations)
    for got, want in zip(state[:3], expected, strict=False):
        assert_equal(got, want)
    return grown


def test_a_hundred_thousand_operations():
    check_flat(100_000)


@pytest.mark.large
def test_a_million_operations():
    # The resident size counts what the driver holds too.
    assert check_flat(1_000_000, lambda: psutil.Process().memory_info().rss) < 16 << 20
