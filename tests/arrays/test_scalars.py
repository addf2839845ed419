"""Where NumPy gives a scalar, the result is a 0-d array that acts as a value."""

import math

import pytest

import gpuarray as gp
from support.counting import counted
from support.device import WIDEST_BYTES


def test_later_writes_leave_it_alone():
    x = gp.asarray([1, 2, 3])
    first, total, view = x[0], x.sum(), x[0, ...]
    x[:] = 9
    assert (int(first), int(total), int(view)) == (1, 6, 9)


def test_elements_swap():
    x = gp.asarray([1, 2])
    x[0], x[1] = x[1], x[0]
    assert x.tolist() == [2, 1]


def test_in_place_operators_rebind():
    x = gp.asarray([1, 2])
    alias = value = x[0]
    value += 0.5
    assert (float(value), int(alias), x.tolist()) == (1.5, 1, [1, 2])


def test_assignment_changes_only_the_scalar():
    x = gp.asarray([1.0, 2.0])
    value = x[1]
    doubled, as_array = value * 2, gp.asarray(value)
    value[...] = 7
    assert (float(value), float(doubled), float(as_array), x.tolist()) == (7, 4, 2, [1, 2])


def test_fill_changes_a_0_d_array_but_no_scalar():
    total, array = gp.arange(4).sum(), gp.asarray(6)
    total.fill(1)
    array.fill(1)
    assert (int(total), int(array)) == (6, 1)


def test_it_stands_in_for_a_number():
    x = gp.asarray([2.5, 3.0])
    assert {x[1]: "found"}[3] == "found"
    assert (f"{x[0]:.2f}", round(x[0]), math.sqrt(x[1] + 1)) == ("2.50", 2, 2)
    assert list(range(x.argmax() + 1)) == [0, 1]
    assert float(x[x.argmax()]) == 3


def test_it_is_refused_as_out():
    x = gp.asarray([1.0, 2.0])
    with pytest.raises(TypeError, match=r"scalar value.*x\[3:4\]"):
        gp.add(x[0], 1, out=x[1])


def test_arrays_are_not_numbers():
    x = gp.asarray([1.0, 2.0])
    for convert, error in (bool, ValueError), (float, TypeError), (hash, TypeError):
        with pytest.raises(error):
            convert(x)


def test_reading_an_element_needs_no_kernel():
    x = gp.asarray([1.0, 2.0])
    with counted() as counts:
        assert float(x[1]) == 2
    assert (counts.launches, counts.bytes_to_host) == (0, WIDEST_BYTES)
