"""evaluate, synchronize, fusion and explain."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

import gpuarray as gp
from gpuarray.kernels._operations import ELEMENTWISE
from support.compare import assert_same_bits
from support.counting import counted

pytestmark = pytest.mark.planned


def test_evaluate_starts_only_what_it_is_given():
    x = gp.asarray([1.0, 2.0])
    with counted() as counts:
        wanted, other = x + 1, x * 3
        event = gp.evaluate(wanted)
        event.wait()
    assert isinstance(event, cl.Event)
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert gp.explain(other).startswith("1 kernel")
    with pytest.raises(TypeError, match="evaluate: expected device arrays, got list"):
        gp.evaluate([x])


def test_synchronize_evaluates_every_live_array():
    x = gp.asarray([1.0, 2.0])
    results = [x + 1, (x * 3)[::-1], gp.zeros(3), x[0]]
    gp.synchronize()
    assert all(gp.explain(result).startswith("0 kernels") for result in results)


def test_without_fusion_each_operation_is_a_launch():
    x = gp.asarray([1.0, 2.0])
    with counted() as counts, gp.fusion(False):
        result = 2 * x * x + 1
        with gp.fusion(True):
            pending = x - 1
        with ThreadPoolExecutor() as pool:
            in_other_thread = pool.submit(lambda: x - 2).result()
    assert counts.launches == 3
    assert (result + pending + in_other_thread).tolist() == [2, 10]


@pytest.mark.parametrize(("setting", "output"), [("0", "2"), ("1", "0"), ("off", "set it to 0")])
def test_the_environment_variable(setting, output):
    code = "import gpuarray as gp; y = gp.asarray([1.0]) * 2 + 1; print(gp.stats().launches)"
    environment = os.environ | {"GPUARRAY_FUSION": setting}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert output in (done.stdout or done.stderr).splitlines()[-1]


def test_explain_gives_bytes_and_source_and_runs_nothing():
    x = gp.asarray(np.ones(1000, np.float32))
    with counted() as counts:
        text = gp.explain(gp.sqrt(x[:500] * 12345.0) > x[500])
    assert "reads 2004 bytes, writes 500 bytes" in text.splitlines()[0]
    assert "kernel " in text and "sqrt(" in text and "12345" not in text
    assert (counts.launches, counts.compiles) == (0, 0)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.complex64])
@pytest.mark.slow
def test_fusion_and_position_change_no_bit(dtype):
    costly = [
        getattr(gp, name)
        for name, op in ELEMENTWISE.items()
        if op.cost > 1
        and any(t.startswith(np.dtype(dtype).char * op.type_rule.nin) for t in op.type_rule.types)
    ]
    parts = np.random.default_rng(0).uniform(0.1, 3, (1021, 2))
    x = gp.asarray((parts @ [1, 1j if dtype is np.complex64 else 0]).astype(dtype))

    def results(v):
        return [function(*[v * 0.7, v + 0.2][: function.nin]) * v - v for function in costly]

    with gp.fusion(False):
        expected = [result.get() for result in results(x)]
    for part in np.s_[:], np.s_[5:8]:
        for actual, whole in zip(results(x[part]), expected, strict=True):
            assert_same_bits(actual, whole[part])


def test_the_event_of_a_small_kernel_is_flushed(default_device, monkeypatch):
    """Other queues may wait for it, and a GPU's small kernels aren't flushed as they start."""
    x = gp.asarray([1.0, 2.0], device=default_device._masked(kind="gpu"))
    flush, flushed = cl.CommandQueue.flush, []
    monkeypatch.setattr(cl.CommandQueue, "flush", lambda q: (flushed.append(q), flush(q)))
    total = x.sum()
    assert not flushed
    gp.evaluate(x * total).wait()
    assert flushed == [x.device.queue]
