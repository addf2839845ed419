"""A call that is repeated from its recipe gives what its own code would."""

import warnings

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.interop._rule import Call
from gpuarray.interop._traits import REPEATABLE
from support.compare import assert_same_bits
from support.counting import counted

pytestmark = pytest.mark.float64

# Of two matrices that are 3 by 3.
CALLS = {
    **{name: lambda f, a, b: f(a) for name in REPEATABLE},
    **dict.fromkeys(
        ["amax", "average", "max", "mean", "std", "sum", "var"], lambda f, a, b: f(a, 1)
    ),
    **dict.fromkeys(
        ["append", "cross", "dot", "inner", "isclose", "matmul", "outer", "tensordot", "vdot"],
        lambda f, a, b: f(a, b),
    ),
    **dict.fromkeys(
        ["column_stack", "concatenate", "hstack", "stack", "vstack"], lambda f, a, b: f([a, b, a])
    ),
    **dict.fromkeys(["arange", "eye", "hamming", "hanning", "ones", "zeros"], lambda f, a, b: f(5)),
    **dict.fromkeys(["expand_dims", "full_like", "roll"], lambda f, a, b: f(a, 1)),
    "astype": lambda f, a, b: f(a, np.int8),
    "power": lambda f, a, b: abs(a) ** -1.5 + b**3,
    "clip": lambda f, a, b: f(a, -1.5, b),
    "einsum": lambda f, a, b: f("ij,kj->ik", a, b),
    "empty": lambda f, a, b: f((2, 3)).shape,
    "empty_like": lambda f, a, b: f(a).shape,
    "full": lambda f, a, b: f((2, 3), a[0]),
    "gradient": lambda f, a, b: f(a, axis=0),
    "linspace": lambda f, a, b: f(a[0], b[1], 4),
    "polyval": lambda f, a, b: f(a[0], b),
    "reshape": lambda f, a, b: f(a, (9,)),
    "swapaxes": lambda f, a, b: f(a, 0, 1),
    "where": lambda f, a, b: f(a > b, a, 0.5),
}


@pytest.mark.parametrize("name", sorted(CALLS))
def test_other_values_offsets_and_states(name):
    function = getattr(gp.linalg if name == "norm" else gp, name)
    rng = np.random.default_rng(0)
    for turn in range(8):
        x, y = (gp.asarray(rng.normal(size=(9, 3))) for _ in range(2))
        x = [x, x + 1, gp.full((9, 3), turn / 3)][turn % 3]
        if turn in (3, 6):  # so that its elements are cached
            assert x[0, 0] + x[0, 1] != np.inf
        a, b = x[turn % 5 :][:3], (x if turn > 4 else y)[turn % 4 :][:3]
        got = CALLS[name](function, a, b)
        with gp.fusion(False):
            want = CALLS[name](function, a, b)
        if name.startswith("empty"):
            assert got == want
            continue
        assert_same_bits(got, want.get())
        assert (type(got), got.strides, got.flags) == (type(want), want.strides, want.flags)
        assert gp.shares_memory(got, x) == gp.shares_memory(want, x)


def test_a_loop_stops_running_the_functions_python(monkeypatch, default_device):
    calls, atomically = [], Call._atomically
    monkeypatch.setattr(Call, "_atomically", lambda *given: calls.append(0) or atomically(*given))
    with default_device._masked():
        x = gp.arange(60.0).reshape(20, 3)
        results = [gp.stack([x[i], x[i] * x[i].mean()]).sum(0) for i in range(20)]
    assert len(calls) <= 8
    host = np.arange(60.0).reshape(20, 3)
    assert [r.tolist() for r in results] == (host + host * host.mean(1)[:, None]).tolist()


def test_numbers_that_are_equal_stay_apart():
    for _ in range(3):
        for value in 0.0, -0.0, 0, False, np.float32(0), 1, True, 1.0:
            assert_same_bits(gp.full(2, value), np.full(2, value))


def test_warnings_writes_and_results_are_each_calls_own():
    x, out, results = gp.ones((2, 3), complex), gp.zeros(3, complex), []
    for turn in range(4):
        with warnings.catch_warnings(record=True, action="always") as caught:
            x.astype(float)
        assert len(caught) == 1
        assert gp.sum(x * turn, 0, out=out) is out and out.tolist() == [2 * turn] * 3
        results.append(gp.zeros(2))
        results[-1] += turn
    assert [r.tolist() for r in results] == [[turn] * 2 for turn in range(4)]


def test_long_sums_at_any_offset_keep_their_bits_and_a_launch_for_each_turn(default_device):
    host = np.random.default_rng(0).normal(size=70_040).astype(np.float32)
    with default_device._masked(kernel_shape="gpu"):
        x = gp.asarray(host)
        starts = [0, 3, 32, 35] * 3
        with counted() as work:
            got = [gp.mean(x[start:][:70_000]) for start in starts]
        with gp.fusion(False), counted() as alone:
            want = [gp.mean(x[start:][:70_000]) for start in starts]
        assert [*map(float, got)] == [*map(float, want)]
    assert work.launches == alone.launches
