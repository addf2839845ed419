"""Threads share arrays and a device, and each has its own settings."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

import gpuarray as gp
from support.compare import assert_equal

THREADS = 4


@pytest.fixture
def threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(THREADS) as pool:
        yield pool
    sys.setswitchinterval(interval)


def test_no_update_is_lost_and_no_read_is_torn(threads):
    shared, rows = gp.asarray(np.zeros(1000)), gp.asarray(np.zeros((THREADS, 1000)))

    def work(number, total=shared):
        for _ in range(60):
            total += 1
            earlier = total * 2
            gp.axpy(1, gp.ones(1000), total)
            rows[number] += number
            assert len(set(earlier.tolist())) == len(set(total.tolist())) == 1

    list(threads.map(work, range(THREADS)))
    assert_equal(shared, np.full(1000, 120.0 * THREADS))
    assert_equal(rows[:, 7], 60.0 * np.arange(THREADS))


def test_the_device_and_fusion_are_set_for_one_thread(threads, default_device):
    def settings():
        x = gp.arange(3) + 1
        return x.device, gp.explain(x).startswith("1 kernel")

    with default_device._masked() as other, gp.fusion(False):
        assert threads.submit(settings).result() == (default_device, True)
        assert settings() == (other, False)


def test_a_compile_is_quiet_and_keeps_the_warning_filters_of_others(threads, monkeypatch):
    build = cl.Program.build

    def slow_build(*arguments, **options):
        threads.submit(warnings.simplefilter, "error", gp.HostFallbackWarning).result()
        cl.compiler_output("a log")
        return build(*arguments, **options)

    monkeypatch.setattr(cl.Program, "build", slow_build)
    warnings.simplefilter("error", cl.CompilerWarning)
    before = [*warnings.filters]
    assert gp.arange(2, device=gp.default_device()._masked()).tolist() == [0, 1]
    assert warnings.filters == [("error", None, gp.HostFallbackWarning, None, 0), *before]


@pytest.mark.parametrize(
    "wait",
    [
        lambda x: (x + 1).get(),
        lambda x: float(x.sum()),
        lambda x: gp.synchronize(),
        lambda x: gp.asarray(np.ones(1 << 16), device=x.device),
    ],
)
def test_a_thread_that_waits_lets_the_others_work(wait, threads, default_device):
    x = gp.asarray([1.0, 2.0], device=default_device._masked())
    wait(x)
    gate, started = cl.UserEvent(x.device.queue.context), threading.Event()
    x.device.wait_for(gate)
    try:
        waiter = threads.submit(lambda: (started.set(), wait(x)))
        started.wait()
        with pytest.raises(TimeoutError):
            waiter.result(0.2)
        other = threads.submit(lambda: x.dot(x)).result(60)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    waiter.result(60)
    assert float(other) == 5


@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
@pytest.mark.parametrize(
    "write",
    [
        lambda x, own, value: gp.copyto(x, value, where=own),
        lambda x, own, value: gp.putmask(x, own, value),
        lambda x, own, value: gp.add(value, 0, out=x, where=own),
        lambda x, own, value: (x.__setitem__(own, value), gp.nan_to_num(x, copy=False)),
        lambda x, own, value: (x.__setitem__(own, value), gp.round(x, out=x)),
        lambda x, own, value: (x.__setitem__(own, value), x[:, None].sort()),
        lambda x, own, value: (x.__setitem__(own, value), gp.random.shuffle(x[None])),
        lambda x, own, value: gp.apply_along_axis(np.putmask, 0, x, own, value),
    ],
)
def test_a_call_that_reads_and_writes_keeps_the_writes_of_other_threads(write, threads):
    x = gp.zeros(64)

    def work(number):
        own = np.arange(64) % THREADS == number
        for value in range(1, 40):
            write(x, own, value)
            assert (x.get()[own] == value).all()

    list(threads.map(work, range(THREADS)))
