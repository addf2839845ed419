"""A call of several kernels that fails at any allocation or build loses and leaks nothing."""

import gc
import itertools

import numpy as np
import pytest

import gpuarray as gp
from support.catalogue import CATALOGUE, Input, call
from support.failing import ERRORS, failing_from

pytestmark = pytest.mark.slow

CALLS = {
    name: CATALOGUE[name]
    for name in (
        *("sort", "argsort_split", "unique", "median", "fft_prime", "histogram", "reduceat"),
        *("mask_assignment", "scatter", "add_at_bins", "subtract_at_bytes", "matmul_deep"),
        *("small_widths", "small_reductions"),
    )
} | {
    "sort_in_place": call(lambda xp, x: x[::-1].sort(), 1900),
    "cumsum_in_place": call(lambda xp, x: x.cumsum(out=x), 140_000),
    "accumulate_out": call(lambda xp, x, y: xp.subtract.accumulate(x, out=y), 20, 20),
    "concatenate_out": call(lambda xp, x, y, z: xp.concatenate([x, y[::-1]], out=z), 9, 30, 39),
    "two_outputs": call(lambda xp, x, y, z: xp.modf(x[::-1], out=(y, z)), 9, 9, 9),
    "place": call(lambda xp, x, mask, y: xp.place(x, mask, y), 90, Input(90, bool), 7),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("step", ["allocation", "build"])
def test_a_failure_at_each_step_in_turn(name, step):
    work = CALLS[name]
    hosts = work.hosts()
    gc.collect()
    gp.synchronize()
    at_start = gp.stats().bytes_in_use
    for failing in itertools.count():
        arrays = [gp.asarray(host) for host in hosts]
        readers = [x[::-1].copy() for x in arrays]  # pending, so a write must store them first
        results, failed = None, False
        try:
            with failing_from(failing, step) as calls:
                results = work.run(arrays)
                gp.evaluate(*results, *arrays)
        except ERRORS[step] as raised:
            assert str(raised) == "injected"
            failed = True
        assert failed or len(calls) <= failing, "the failure was swallowed"
        if results is None:
            np.testing.assert_equal([x.get() for x in arrays], hosts, f"at step {failing}")
            results = work.run(arrays)
        work.compare(results, arrays)
        np.testing.assert_equal([x.get()[::-1] for x in readers], hosts)
        del arrays, readers, results
        assert gp.stats().bytes_in_use <= at_start, f"step {failing} leaked"
        if not failed:
            break
    assert failing > 0
