"""Small statements share launches, and compile only what has earned it."""

import sys
import threading

import numpy as np
import pytest

import gpuarray as gp
from gpuarray import primitives
from gpuarray.runtime import _notices
from gpuarray.runtime._capabilities import TooManyWorkItems
from support.compare import assert_same_bits
from support.counting import bytes_charged, counted
from support.device import WIDEST


@pytest.fixture(autouse=True)
def _a_new_device_with_the_common_kernel(default_device):
    with default_device._masked():
        (gp.ones(3) + 1).get()
        yield


def whole_numbers(*shape):
    return np.random.default_rng(0).integers(-3, 4, shape).astype(WIDEST)


def recurrence(xp, x, a):
    for i in range(1, 300):
        x[i] = (x[i - 1] + a[i, i]) / 2


def triangular_solve(xp, x, a):
    for i in range(300):
        x[i] = (x[i] - a[i, :i] @ x[:i]) % 5


def sweep(xp, x, a):
    for i in range(1, 300):
        a[1:, i] = xp.maximum(a[:-1, i - 1] - x[1:], a[1:, i])


def small_products(xp, x, a):
    for i in range(296):
        a[i : i + 4, :3] = a[i : i + 4, 3:8] @ a[i : i + 5, 8:11] % 7


@pytest.mark.parametrize("loop", [recurrence, triangular_solve, sweep, small_products])
def test_a_loop_of_300_statements_takes_few_launches_and_compiles_nothing(loop):
    hosts = whole_numbers(300), whole_numbers(300, 300)
    arrays = [gp.asarray(host) for host in hosts]
    with counted() as counts:
        loop(gp, *arrays)
    loop(np, *hosts)
    for got, want in zip(arrays, hosts, strict=True):
        assert_same_bits(got, want)
    words = min(gp.default_device()._capabilities.argument_bytes, 4096) // 4
    assert counts.launches <= 30_000 // words and (counts.compiles, counts.bytes_to_host) == (0, 0)


def test_small_statements_before_a_large_one_stay_out_of_its_plan():
    x, large = gp.asarray(whole_numbers(60)), gp.ones(100_000, WIDEST)
    for _ in range(2):
        with counted() as counts:
            for i in range(1, 20 + 20 * _):
                x[i] += x[i - 1]
            large *= x[19]
    assert counts.compiles == 0


def test_varying_steps_compile_nothing():
    steps = lambda x: x + y, lambda x: x * 0.5, gp.sin, gp.abs, lambda x: gp.minimum(x, y)
    x, y = gp.asarray(whole_numbers(5000)), gp.ones(5000, WIDEST)
    with counted() as counts:
        for chosen in np.random.default_rng(0).integers(0, 5, (100, 6)):
            for step in chosen:
                x = steps[step](x)
            assert np.isfinite(float(x.sum()))
        for length in range(2, 30):
            assert float(sum([y] * length)[0]) == float(gp.polyval(y[:length], y)[0]) == length
    assert counts.compiles == 0


def test_an_expression_that_repeats_earns_a_kernel_and_keeps_its_bits():
    x = gp.asarray(np.linspace(0, 1, 30_000, dtype=WIDEST))
    names, results = [], []
    for _ in range(100):
        with gp.profile() as profile:
            results.append((gp.exp(-x * x) * gp.sin(x) + gp.tanh(x) / 3).get())
        names += [row.name.partition("_")[0] for row in profile.rows if row.kind == "kernel"]
    assert names[0] == "general" and names[-1] == "map"
    assert_same_bits(gp.asarray(results[0]), results[-1])


def test_what_the_general_kernels_lack_is_compiled_once_for_any_expression():
    x = gp.asarray(whole_numbers(500))
    (x + x).cumsum().get()
    with counted() as counts:
        for y in x * 2, abs(x) - 1, gp.where(x > 0, x, 0) * x:
            assert_same_bits(y.cumsum() + 1, y.get().cumsum() + 1)
    assert counts.compiles == 0


def test_a_launch_holds_a_bounded_amount_of_work(monkeypatch):
    monkeypatch.setattr(gp.core.earning, "PRICE_IN_A_LOOP", float("inf"))
    x = gp.zeros(2**16, np.int32)
    with counted() as counts:
        for _ in range(80):
            x = x + 1
        gp.evaluate(x)
    assert counts.launches >= 2 and counts.extra_bytes <= 3 * x.nbytes and int(x[-1]) == 80


def test_a_long_build_is_announced_in_a_terminal_alone(monkeypatch, capsys):
    class Prompt(threading.Timer):
        def start(self):
            self.function()

    monkeypatch.setattr(threading, "Timer", Prompt)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    for terminal in False, True:
        monkeypatch.setattr(sys.stderr, "isatty", lambda terminal=terminal: terminal)
        with _notices.announced("building"):
            assert capsys.readouterr().err == "gpuarray: building\n" * terminal


def test_elements_keep_their_values_across_writes():
    def run(x):
        x[0], x[1] = x[1], x[0]
        x[:] = x - x[0]
        x *= x[-1]
        x[1:] = x[2]
        first = x[3]
        x[3] = 7
        x[4] = first + x[3]
        return x + x[5].reshape(1) + x[6].sum()

    assert_same_bits(
        run(gp.arange(3000, dtype=np.int32) + 5), run(np.arange(3000, dtype=np.int32) + 5)
    )
    host = whole_numbers(3000)
    assert_same_bits(run(gp.asarray(host)), run(host))


def test_work_whose_temporaries_do_not_fit_gets_a_plan():
    x = gp.asarray(np.arange(60_000, dtype=np.int64))
    gp.memory_limit(bytes_charged() + 3 * x.nbytes // 2)
    assert ((x + 1) * (x + 2) + (x + 3) * (x + 4)).get()[:2].tolist() == [14, 26]


def test_a_kernel_that_is_first_built_while_another_gets_fewer_work_items(default_device):
    with default_device._masked(kernel_shape="gpu") as device:
        x = gp.asarray(np.ones(1000, np.float32))

        def attempt(facts):
            if facts.max_group_size > 64:
                raise TooManyWorkItems("too many", 64)
            return (x + 1).get()

        primitives.fitting(device, attempt)
        assert float(x.sum()) == 1000
