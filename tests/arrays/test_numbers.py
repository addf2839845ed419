"""Scalar results as numbers, and the bytes and flags of arrays."""

import math
import numbers
import operator
import pickle
import statistics
from fractions import Fraction

import numpy as np
import pytest

import gpuarray as gp
from support.compare import ALL, assert_equal

KINDS = numbers.Number, numbers.Complex, numbers.Real, numbers.Rational, numbers.Integral


@pytest.mark.parametrize("dtype", ALL)
def test_a_scalar_is_the_kind_of_number_that_numpys_is(dtype):
    host = np.ones(2, dtype)
    x = gp.asarray(host)
    expected = [isinstance(host[0], kind) for kind in KINDS]
    for scalar in x[0], next(iter(x)), x[0] * x[1], pickle.loads(pickle.dumps(x[0])):
        assert [isinstance(scalar, kind) for kind in KINDS] == expected
    assert not any(isinstance(array, numbers.Number) for array in (x, x[0, ...], gp.asarray(x[0])))


def test_code_for_any_number_takes_a_scalar():
    whole, real = gp.asarray([2**62 + 1])[0], gp.asarray([2.5])[0]
    assert (Fraction(whole), math.floor(whole), math.ceil(real)) == (2**62 + 1, 2**62 + 1, 3)
    assert real.as_integer_ratio() == (5, 2)
    assert statistics.fmean([real, real]) == 2.5


STORES = {
    "element": lambda xp, x, value: operator.setitem(x, 0, value),
    "slice": lambda xp, x, value: operator.setitem(x, slice(None), value),
    "list": lambda xp, x, value: operator.setitem(x, ..., [value, value]),
    "fill": lambda xp, x, value: x.fill(value),
    "array": lambda xp, x, value: xp.copyto(x, xp.array([value], x.dtype)),
    "pad": lambda xp, x, value: xp.copyto(x, xp.pad(x[:0], 1, constant_values=value)),
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(
    ("value", "dtype"),
    [(np.nan, int), (np.inf, int), (300, np.int8), (2**63, int), (-2.5, np.int8), (300, np.uint8)],
)
def test_storing_a_scalar_in_integers_raises_where_numpy_does(store, value, dtype):
    host, x = np.zeros(2, dtype), gp.zeros(2, dtype)
    try:
        STORES[store](np, host, np.array([value])[0])
    except (ValueError, OverflowError) as error:
        with pytest.raises(type(error)):
            STORES[store](gp, x, gp.array([value])[0])
    else:
        STORES[store](gp, x, gp.array([value])[0])
    assert_equal(x, host)


def test_flags_compare_by_their_values():
    x = gp.ones((3, 2))
    assert x.flags == x.copy().flags == np.ones((3, 2)).flags
    assert x.flags != x.T.flags
    assert x.flags != gp.broadcast_to(x, x.shape).flags


@pytest.mark.parametrize(
    "write",
    [
        lambda xp, x, mask: operator.setitem(x, mask, True),
        lambda xp, x, mask: operator.setitem(x, mask, ~x[mask]),
        lambda xp, x, mask: xp.putmask(x, mask, True),
        lambda xp, x, mask: xp.place(x, mask, True),
        lambda xp, x, mask: xp.copyto(x, True, where=mask),
        lambda xp, x, mask: xp.logical_not(x, out=x, where=mask),
        lambda xp, x, mask: xp.logical_or.at(x, xp.ones(5000, int), True),
    ],
)
def test_a_masked_write_to_booleans_leaves_the_other_bytes(write):
    host, mask = np.array([1, 0, 2, 255], np.uint8), np.array([False, True, False, False])
    x = gp.asarray(host)
    write(gp, x.view(bool), gp.asarray(mask))
    write(np, host.view(bool), mask)
    assert_equal(x, host)
