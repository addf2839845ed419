"""A failed evaluation leaves every array valid, and a write happens wholly or not at all."""

import gc
import itertools
import signal
import sys
import time
from contextlib import nullcontext

import numpy as np
import pytest

import gpuarray as gp
from gpuarray import core
from gpuarray.runtime._programs import Programs
from support.compare import assert_equal
from support.counting import bytes_charged
from support.failing import ERRORS, failing_from
from support.routes import both_routes, take_plans

pytestmark = both_routes


@pytest.fixture(autouse=True)
def _plans_are_not_checked():
    """Failing at each of the planner's calls in turn would take hours."""
    before, core.replay.checking[0] = core.replay.checking[0], False
    yield
    core.replay.checking[0] = before


def scene(xp):
    x = xp.array(np.arange(1.0, 13.0))
    square = x * x
    chain = square + x[::-1]
    updated = xp.array(np.arange(12.0))
    updated += 1
    arrays = {"x": x, "square": square, "chain": chain, "late": chain * 2, "last": x[-1]}
    return arrays | {"updated": updated}


def add_reader(arrays):
    np.add(arrays["x"], arrays["square"], out=arrays["x"])


def update_past_small_reader(arrays):
    arrays["x"] += arrays["square"]


def shift(arrays):
    arrays["x"][1:] = arrays["x"][:-1].copy()


def stencil(arrays):
    arrays["x"][1:] = arrays["x"][:-1] * 2


def write_part_of_pending(arrays):
    arrays["chain"][::2] = -1


def replace_pending(arrays):
    np.multiply(arrays["square"], arrays["late"], out=arrays["square"])


def write_over_deferred_update(arrays):
    np.multiply(arrays["updated"], arrays["late"][::-1], out=arrays["updated"])


def read_deferred_update(arrays):
    arrays["x"][0] = (arrays["updated"] * arrays["square"]).sum()


def reduce_twice(arrays):
    arrays["late"].sum()
    arrays["x"][0] = arrays["late"].max()


ACTIONS = [
    add_reader,
    update_past_small_reader,
    shift,
    stencil,
    write_part_of_pending,
    replace_pending,
    write_over_deferred_update,
    read_deferred_update,
    reduce_twice,
]


def values_of(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def before_and_after(action):
    after = scene(np)
    action(after)
    return values_of(scene(np)), values_of(after)


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("step", ERRORS)
@pytest.mark.parametrize("fused", [True, False])
def test_a_failure_at_each_step_in_turn(action, step, fused):
    before, after = before_and_after(action)
    gc.collect()
    in_use = gp.stats().bytes_in_use
    for failing in itertools.count():
        arrays, returned = scene(gp), False
        try:
            with failing_from(failing, step), gp.fusion(fused):
                action(arrays)
                returned = True
                gp.evaluate(*arrays.values())
        except ERRORS[step]:
            found = values_of(arrays)
            # Only an interrupt may come after a write has happened, and before its call returns.
            assert (
                found == after if returned else found in (before, after)[: 1 + (step == "launch")]
            )
            if found == before:
                action(arrays)
            assert values_of(arrays) == after
        else:
            break
    assert failing > 0
    assert values_of(arrays) == after
    del arrays
    gc.collect()
    assert gp.stats().bytes_in_use == in_use


@pytest.mark.parametrize("action", ACTIONS)
def test_an_interrupt_at_each_call_and_return_in_turn(action):
    before, after = before_and_after(action)

    def run(arrays):
        action(arrays)
        gp.evaluate(*arrays.values())

    for _ in range(2):  # so that no later run has kernels to build
        run(scene(gp))
    gc.collect()
    in_use = gp.stats().bytes_in_use
    for failing in itertools.count():
        arrays, events = scene(gp), itertools.count()

        def interrupt(frame, event, argument, events=events, failing=failing):
            # Python ignores what a finaliser raises, or a generator that is being closed.
            callers = [frame]
            while callers[-1].f_back is not None and callers[-1].f_code is not run.__code__:
                callers.append(callers[-1].f_back)
            names = {caller.f_code.co_name for caller in callers}
            in_call = event in ("call", "c_return") and run.__name__ in names
            if (
                in_call
                and not names & {"__del__", "<lambda>", "<genexpr>"}
                and next(events) == failing
            ):
                raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            run(arrays)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        assert not gp.default_device()._engine.lock._is_owned(), "threads would hang"
        found = values_of(arrays)
        assert found in (before, after), f"interrupted at event {failing}"
    del arrays
    gc.collect()
    assert failing > 5 and gp.stats().bytes_in_use == in_use


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("profiled", [False, True])
def test_a_signal_handler_that_computes_at_each_call_in_turn(action, profiled):
    _, after = before_and_after(action)
    other, answers = gp.asarray([2, 0, 1]), []

    def handler():
        answers.append(gp.sort(other).tolist() if len(answers) % 2 else int((other * 3).sum()))

    for _ in range(2):  # so that no later run has kernels to build
        arrays = scene(gp)
        action(arrays)
        gp.evaluate(*arrays.values())
        handler()
    for point in itertools.count():
        arrays, events, earlier = scene(gp), itertools.count(), len(answers)

        def hook(frame, event, argument, events=events, point=point):
            if event == "call" and next(events) == point // 2:
                handler()

        with gp.profile() if profiled else nullcontext():
            sys.setprofile(hook)
            try:
                action(arrays)
                gp.evaluate(*arrays.values())
            finally:
                sys.setprofile(None)
        assert values_of(arrays) == after, f"at call {point // 2}"
        if len(answers) == earlier:
            break
    assert point > 4 and all(answer in (9, [0, 1, 2]) for answer in answers)


def test_a_write_whose_readers_do_not_fit_does_not_happen():
    x = gp.asarray(np.ones(1 << 16))
    reader = x + 1
    gp.memory_limit(0)
    with pytest.raises(MemoryError, match=f"{x.nbytes} bytes were requested"):
        x[0] = 5
    gp.memory_limit(None)
    assert float(x[0]) == 1
    x[0] = 5
    assert_equal(reader, np.full(1 << 16, 2.0))


@pytest.mark.parametrize("limit_first", [True, False])
def test_under_a_full_limit_an_array_that_took_an_update_can_be_read(limit_first, tmp_path):
    x = gp.asarray(np.zeros(1 << 17))
    reader = x + 1  # so the update needs a second buffer
    if limit_first:
        gp.memory_limit(0)
        with pytest.raises(MemoryError, match=f"{x.nbytes} bytes were requested"):
            x += 2
        del reader
    x += 2
    gp.memory_limit(0)
    x *= 2
    gp.save(tmp_path / "x.npy", x)
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), np.full(1 << 17, 4.0))
    assert_equal(x, np.full(1 << 17, 4.0))


def test_a_later_array_takes_no_memory_that_a_write_was_promised():
    x = gp.asarray(np.arange(2.0**17))
    gp.memory_limit(bytes_charged() + 3 * x.nbytes)
    x += x[::-1]
    filling = [gp.empty_like(x) for _ in range(3)]
    with pytest.raises(MemoryError):
        filling.append(gp.empty_like(x))
    assert_equal(x, np.full(1 << 17, 2.0**17 - 1))


def test_work_that_does_not_fit_costs_no_write_its_memory():
    host = np.arange(2.0**16)
    x, p = gp.asarray(host), gp.asarray(np.ones(1000))
    gp.memory_limit(bytes_charged() + 8 * x.nbytes)
    x[1:] = x[:-1] + 1
    large, filling = gp.broadcast_to(p[:, None, None] + p[:, None], (1000, 1000, 2)).sum(2), []
    with pytest.raises(MemoryError):
        for _ in range(9):
            filling.append(gp.asarray(host))
    assert_equal(x, host)
    with pytest.raises(MemoryError):
        large.get()


def test_work_that_does_not_fit_blocks_no_other_array():
    x, y = gp.asarray(np.ones(1 << 10)), gp.asarray(np.ones(8))
    gp.memory_limit(bytes_charged() + (1 << 20))
    table = x[:, None] * x
    sums = (table[:, :, None] * y).sum(axis=2)
    for turn in range(1000):
        y[turn % 8] += 1
    assert y.tolist() == [126] * 8 and float(x.sum()) == 1024
    for pending in sums, table:
        with pytest.raises(MemoryError):
            pending.get()
    gp.memory_limit(None)
    assert_equal(sums, np.full((1024, 1024), 8.0))


def test_a_write_whose_kernel_cannot_be_built_blocks_no_other_array(default_device, monkeypatch):
    take_plans(True)
    device, build = default_device._masked(), Programs._build
    x, y = (gp.asarray([1.0, 4.0, 9.0][:n], device=device) for n in (3, 2))

    def picky(programs, source):
        if "= sqrt(" in source:
            raise RuntimeError("injected")
        return build(programs, source)

    with monkeypatch.context() as patch:
        patch.setattr(Programs, "_build", picky)
        x[:] = gp.sqrt(x)
        y += 1
        assert y.tolist() == [2, 5]
        with pytest.raises(RuntimeError, match="injected"):
            x.get()
        with pytest.raises(RuntimeError, match="injected"):
            x += 1
    assert x.tolist() == [1, 2, 3]


@pytest.mark.parametrize("step", ERRORS)
def test_a_failure_never_leaves_half_of_an_overlapping_swap(step):
    host, swapped = np.arange(9.0).reshape(3, 3), [[1, 0, 7], [3, 1, 5], [6, 2, 8]]
    for failing in itertools.count():
        matrix = gp.asarray(host)
        try:
            with failing_from(failing, step), gp.fusion(False):
                gp.swap(matrix[0], matrix[:, 1])
            break
        except ERRORS[step]:
            assert matrix.tolist() in (host.tolist(), swapped)[: 1 + (step == "launch")]
    assert failing > 0 and matrix.tolist() == swapped


def test_no_interrupt_is_swallowed_and_none_leaks(request):
    callbacks, gc.callbacks[:] = gc.callbacks[:], []  # Hypothesis has one, which swallows some
    request.addfinalizer(lambda: gc.callbacks.extend(callbacks))
    x, rng = gp.ones(1000), np.random.default_rng(0)

    def turn():
        x[1:] = (x[1:] + x[:-1]) / 2

    def turn_for(seconds):  # in Python 3.13, an interrupt in a loop can pass the `with` around it
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            turn()
        time.sleep(1)

    for _ in range(4):
        turn()
    gp.synchronize()
    gc.collect()
    in_use, handler = (
        gp.stats().bytes_in_use,
        signal.signal(signal.SIGALRM, signal.default_int_handler),
    )
    try:
        for seconds in rng.uniform(1e-5, 1e-3, 400):
            with pytest.raises(KeyboardInterrupt):
                turn_for(seconds)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert_equal(x, np.ones(1000))
    gc.collect()
    assert gp.stats().bytes_in_use == in_use


def test_a_compiler_error_shows_the_log_and_the_source(default_device, monkeypatch):
    take_plans(True)
    device = default_device._masked()
    result = gp.asarray([1.0], device=device) * 3
    with monkeypatch.context() as patch:
        patch.setattr(device._engine.programs, "_options", ["-Dcompute=@"])
        with pytest.raises(RuntimeError, match=r"(?s)could not build.*error.* 1 #pragma"):
            result.get()
    assert result.tolist() == [3]
