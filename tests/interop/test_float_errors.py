"""`errstate` with "raise" or "call" signals what NumPy signals, and the default costs nothing."""

import operator

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.device import WIDEST

EDGES = np.array([1, 0, -1, 3e38, 1e-30, np.inf, np.nan], np.float32)
CALLS = {
    "divide": lambda xp, x: 1 / x,
    "0 / 0": lambda xp, x: x / x,
    "square": lambda xp, x: x**2,
    "inf - inf": lambda xp, x: x - x,
    "in place": lambda xp, x: operator.imul(x, x),
    "log": lambda xp, x: xp.log(x),
    "numpy's log": lambda xp, x: np.log(x),
    "masked sqrt": lambda xp, x: xp.sqrt(x, out=x, where=x >= 0),
    "exp": lambda xp, x: xp.exp(-x),
    "host operand": lambda xp, x: xp.multiply(np.asarray(x), 8),
    "host scalar": lambda xp, x: xp.log(float(x[0])),
    "complex": lambda xp, x: 1 / x.astype(np.complex64),
    "sum": lambda xp, x: xp.tile(x, 2).sum(),
    "prod": lambda xp, x: xp.multiply.reduce(xp.tile(x, 2)),
    "cumsum": lambda xp, x: xp.tile(x, 2).cumsum(),
    "at": lambda xp, x: xp.add.at(x, [0], x),
    "narrowing": lambda xp, x: x.astype(np.float16),
    "to integers": lambda xp, x: x.astype(np.int32),
    "assignment": lambda xp, x: operator.setitem(xp.zeros(1, np.int32), slice(None), x),
    "integer division": lambda xp, x: 7 // (x > 0).astype(np.int32),
    "scalar wraps": lambda xp, x: (x[0] > 0).astype(np.int8) * 100 * 2,
    "no error in a function's steps": lambda xp, x: xp.isclose(x, x),
}


def signals(call, xp, host):
    seen = []
    with xp.errstate(all="call", call=lambda kind, _: seen.append(kind)):
        call(xp, xp.array(host))
    return seen


@pytest.mark.parametrize("name", CALLS)
def test_the_signals_are_numpys(name):
    for value in EDGES:
        assert signals(CALLS[name], gp, [value]) == signals(CALLS[name], np, [value]), value


def test_the_line_that_erred_raises_after_its_write():
    x = gp.asarray([1.0, 0.0])
    previous = gp.seterr(divide="raise")
    try:
        with pytest.raises(FloatingPointError, match="divide by zero"):
            x **= -1
        with gp.errstate(divide="ignore"):
            assert_equal(1 / (1 / x), [1, np.inf])
    finally:
        gp.seterr(**previous)
    assert_equal(x, [1, np.inf])


def test_work_without_errors_stays_on_the_device():
    x = gp.asarray(np.tile([0.0, 2.0, np.nan], 1000))
    with counted() as counts, gp.errstate(all="raise"):
        y = gp.sqrt(x * x + 3 * x)
        gp.random.default_rng(0).multinomial(3, [1.0, 0, 0], 5)
    assert counts.bytes_to_host < 64
    assert float(y[1]) == WIDEST(10**0.5)


@pytest.mark.parametrize("state", ["warn", "ignore"])
def test_other_states_run_nothing(state):
    x = gp.asarray([1.0, 0.0])
    with counted() as counts, gp.errstate(all=state):
        y = gp.log(1 / x - x)
    assert counts.launches == counts.bytes_to_host == 0
    assert_equal(y, [-np.inf, np.inf])
