"""A failed evaluation leaves every array valid, and a write happens wholly or not at all."""

import gc
import itertools
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.runtime._engine import Engine
from gpuarray.runtime._pool import Pool
from gpuarray.runtime._programs import Programs
from support.compare import assert_equal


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


@contextmanager
def failing_at(failing, owner=Engine, method="launch", error=KeyboardInterrupt):
    """Make one call of a method raise, counting from 0."""
    original, calls = getattr(owner, method), itertools.count()

    def flaky(*arguments):
        if next(calls) == failing:
            raise error
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, method, flaky)
        yield


def values_of(arrays):
    return {name: array.tolist() for name, array in arrays.items()}


def before_and_after(action):
    after = scene(np)
    action(after)
    return values_of(scene(np)), values_of(after)


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("owner", "method", "error"),
    [
        (Pool, "allocate", MemoryError),
        (Programs, "kernel", RuntimeError),
        (Engine, "launch", KeyboardInterrupt),
    ],
)
def test_a_failure_at_each_step_in_turn(action, owner, method, error):
    before, after = before_and_after(action)
    gc.collect()
    in_use = gp.stats().bytes_in_use
    for failing in itertools.count():
        arrays = scene(gp)
        try:
            with failing_at(failing, owner, method, error):
                action(arrays)
        except error:
            assert values_of(arrays) == before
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
    action(scene(gp))  # so that no run has kernels to build
    for failing in itertools.count():
        arrays, events = scene(gp), itertools.count()

        def interrupt(frame, event, argument, events=events, failing=failing):
            # Python ignores what a finaliser raises, or a generator that is being closed.
            callers = [frame]
            while callers[-1].f_back is not None and callers[-1].f_code is not action.__code__:
                callers.append(callers[-1].f_back)
            names = {caller.f_code.co_name for caller in callers}
            in_call = event in ("call", "c_return") and action.__name__ in names
            if (
                in_call
                and not names & {"__del__", "<lambda>", "<genexpr>"}
                and next(events) == failing
            ):
                raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            action(arrays)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        engine = gp.default_device()._engine
        assert not (engine.lock._is_owned() or engine.pool._lock._is_owned()), "threads would hang"
        found = values_of(arrays)
        assert found in (before, after), f"interrupted at event {failing}"
    assert failing > 50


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


def test_an_update_that_has_happened_raises_no_error():
    x = gp.asarray(np.zeros(1 << 17))
    reader = x + 1  # so the update needs a second buffer
    step = gp.asarray(np.ones(1 << 17)) * 2  # it alone keeps a buffer, so the update can't wait
    gp.memory_limit(0)
    x += step
    with pytest.raises(MemoryError, match=f"{x.nbytes} bytes were requested"):
        gp.evaluate(x)
    gp.memory_limit(None)
    assert_equal(x, np.full(1 << 17, 2.0))
    assert_equal(reader, np.ones(1 << 17))


def test_a_write_of_several_kernels_keeps_the_old_value_until_the_last(default_device):
    device = default_device._masked(argument_bytes=256)
    for failing in itertools.count():
        x = gp.asarray(np.zeros(8), device=device)
        x += 1
        terms = [gp.asarray(np.ones(8), device=device) for _ in range(25)]
        try:
            with failing_at(failing):
                gp.negative(sum(terms, x), out=x)
            break
        except KeyboardInterrupt:
            assert_equal(x, np.ones(8))
    assert failing > 1
    assert_equal(x, np.full(8, -26.0))


def test_overlapping_targets_stay_as_they_were_if_a_build_fails(default_device, monkeypatch):
    host, build = np.arange(9.0).reshape(3, 3), Programs._build
    matrix, failed = gp.asarray(host, device=default_device._masked()), set()

    def fails_once(programs, source):
        if source not in failed:
            failed.add(source)
            raise KeyboardInterrupt
        return build(programs, source)

    monkeypatch.setattr(Programs, "_build", fails_once)
    while True:
        try:
            gp.swap(matrix[0], matrix[:, 1])
            break
        except KeyboardInterrupt:
            assert_equal(matrix, host)
    assert len(failed) > 2
    assert matrix.tolist() == [[1, 0, 7], [3, 1, 5], [6, 2, 8]]


def test_an_interrupt_never_leaves_half_of_an_overlapping_swap():
    host, outcomes = np.arange(9.0).reshape(3, 3), []
    for failing in itertools.count():
        matrix = gp.asarray(host)
        try:
            with failing_at(failing):
                gp.swap(matrix[0], matrix[:, 1])
            break
        except KeyboardInterrupt:
            outcomes.append(matrix.tolist())
    assert outcomes == [host.tolist()] * 2 + [[[1, 0, 7], [3, 1, 5], [6, 2, 8]]] * 2


def test_a_compiler_error_shows_the_log_and_the_source(default_device, monkeypatch):
    device = default_device._masked()
    result = gp.asarray([1.0], device=device) * 3
    with monkeypatch.context() as patch:
        patch.setattr(device._engine.programs, "_options", ["-Dcompute=@"])
        with pytest.raises(RuntimeError, match=r"(?s)could not build.*error.* 1 #pragma"):
            result.get()
    assert result.tolist() == [3]
