"""Work that is never read stays within bounds on memory, kernel size and recursion."""

import itertools
import sys

import numpy as np
import pytest

import gpuarray as gp
from gpuarray import core
from gpuarray.planner import plans
from support.compare import assert_equal, assert_same_bits
from support.counting import counted
from support.device import WIDEST
from support.sources import recorded_kernels

pytestmark = pytest.mark.planned

STEPS = 100_000
START = np.arange(256, dtype=np.float32)


def add_one(xp, steps):
    x = xp.asarray(START)
    for _ in range(steps):
        x = x + 1
    return [x]


def add_uploads(xp, steps):
    x = xp.asarray(START)
    for _ in range(steps):
        x = x + xp.asarray(START)
    return [x]


def log_elements(xp, steps):
    u, log = xp.asarray(START), []
    for _ in range(steps):
        u = u * 0.9
        log.append(u[5])
    return log


@pytest.mark.parametrize("loop", [add_one, add_uploads, log_elements])
def test_a_long_loop_leaves_no_pile_of_vectors(loop):
    with counted() as counts:
        results = loop(gp, STEPS)
    assert counts.extra_bytes <= 2 * core.tape.RETAINED_BUFFERS * START.nbytes + 4 * len(results)
    assert counts.launches <= STEPS // 2
    assert counts.compiles <= 8
    expected = loop(np, STEPS)
    for place in 0, len(results) // 1000, -1:
        assert_same_bits(results[place], expected[place])


@pytest.mark.parametrize("loop", [add_one, add_uploads, log_elements])
def test_a_long_loop_is_planned_a_few_times(loop, monkeypatch, default_device):
    planned, plan = [], plans.plan
    monkeypatch.setattr(plans, "plan", lambda *given: planned.append(None) or plan(*given))
    with default_device._masked():
        loop(gp, 20_000)
    assert 0 < len(planned) <= 8


@pytest.mark.parametrize("stored", [True, False], ids=["updated input", "dropped constant"])
def test_many_readers_of_one_value_take_linear_work(stored):
    def lines_run(count):
        x = gp.asarray(np.full(256, 2.0)) if stored else gp.ones(256) * 2
        readers = [x * k for k in range(count)]
        x += 1
        del x
        lines, tracer = itertools.count(), sys.gettrace()

        def counting(*_):
            next(lines)
            return counting

        sys.settrace(counting)
        try:
            for reader in readers:
                gp.evaluate(reader)
        finally:
            sys.settrace(tracer)
        assert_equal(readers[-1], np.full(256, 2.0 * (count - 1)))
        return next(lines)

    lines_run(800)  # compiles, and fills the pool
    assert lines_run(800) < 4.5 * lines_run(200)


def test_large_old_vectors_are_let_go(monkeypatch):
    monkeypatch.setattr(core.tape, "RETAINED_BYTES", 1 << 20)
    u, log = gp.asarray(np.ones(1 << 18, np.float32)), []
    with counted() as counts:
        for _ in range(40):
            u = u * 0.5
            log.append(u[5])
    assert counts.extra_bytes <= 7 * u.nbytes
    assert [float(value) for value in log] == [0.5**n for n in range(1, 41)]


def test_a_loop_that_is_read_each_step_does_not_redo_its_history():
    x, sizes = gp.asarray(START), set()
    for _ in range(50):
        x = gp.sqrt(x * x + 1)
        sizes.add(gp.explain(x).count("= sqrt("))
        float(x.sum())
    assert max(sizes) <= 2


def test_shared_parts_are_counted_once():
    x, host = gp.asarray(START), START
    with counted() as counts:
        for _ in range(30):
            x, host = (x + x) * 0.5, (host + host) * 0.5
        gp.evaluate(x)
    assert counts.launches <= 1
    assert_equal(x, host)


@pytest.mark.parametrize("argument_bytes", [256, 1024])
def test_many_operands_fit_the_devices_arguments(default_device, argument_bytes):
    device = default_device._masked(argument_bytes=argument_bytes)
    hosts = np.random.default_rng(0).integers(-9, 9, (40, 4, 6, 8)).astype(np.float32)
    kernel, sizes = device._engine.programs.kernel, []

    def recording(source, name, nbytes):
        built = kernel(source, name, nbytes)
        sizes.append(8 * (built.num_args - 1) + nbytes)
        return built

    device._engine.programs.kernel = recording
    total = sum(gp.asarray(host, device=device)[:, ::2, 1:] * n for n, host in enumerate(hosts))
    expected = sum(host[:, ::2, 1:] * n for n, host in enumerate(hosts))
    assert_equal(total.sum(), expected.sum())
    assert_equal(total, expected)
    assert max(sizes) <= argument_bytes


def test_a_running_scalar_does_not_make_a_new_kernel_in_each_turn():
    def loop(xp):
        x = xp.asarray(np.arange(100.0) % 3)
        bias = x.max()
        for _ in range(12):
            bias = bias - (x + bias).max()
        return bias

    with recorded_kernels() as kernels:
        result = loop(gp)
    # x.max(); the loop's own, with the scalar stored and with one step pending; and its store.
    assert len({source for source, _ in kernels}) <= 4
    assert float(result) == loop(np)


def test_a_scalar_updated_in_place_soon_needs_no_new_kernels():
    x, host = gp.asarray(np.arange(100.0) % 3), np.arange(100.0) % 3
    bias = expected = 0.0
    turns = []
    for _ in range(12):
        with recorded_kernels() as kernels:
            bias -= (x * bias + 1).max()
        expected -= (host * expected + 1).max()
        turns.append({source for source, _ in kernels})
    assert set().union(*turns[6:]) <= set().union(*turns[:6])
    assert float(bias) == expected


@pytest.mark.parametrize("growing", [False, True])
def test_temporaries_of_different_sizes_share_memory(growing):
    def chain(xp, v):
        for _ in range(40):
            v = xp.sqrt(xp.concatenate([v, v[:3]]) ** 2 + 1 if growing else v**2 + 1)
            v = (v[1:] + v[:-1]) / 2
        return v

    host = np.arange(2**17, dtype=WIDEST)
    x = gp.asarray(host)
    with counted() as counts:
        gp.evaluate(found := chain(gp, x))
    assert counts.extra_bytes <= 4.1 * x.nbytes
    assert_equal(found, chain(np, host))


def test_a_second_run_of_a_long_chain_compiles_nothing(default_device):
    x = gp.asarray(np.arange(700, dtype=np.float32), device=default_device._masked())
    for _ in range(2):
        with counted() as counts:
            total = 0.0
            for n in range(700):
                total += abs(x[n])
            assert float(total) == 699 * 350
    assert counts.compiles == 0
