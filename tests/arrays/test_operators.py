"""Operators and ufunc calls: broadcasting, promotion, layouts, out= and where=."""

import array
import operator
import warnings
from collections import deque
from decimal import Decimal
from fractions import Fraction
from unittest.mock import ANY

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import gpuarray as gp
from support.compare import ALL, assert_equal, assert_same_bits
from support.device import WIDEST_NAME, held
from support.strategies import edge_values, small_values, strided

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and_", "or_", "xor", "lshift", "rshift"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
SCALARS = [True, 3, 2.5, 1j, np.int16(3), np.float32(2.5)]


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
def test_result_dtypes_and_refusals_are_numpys(name):
    function = getattr(operator, name)
    hosts = [np.ones(0, dtype) for dtype in ALL]
    twins = [(host, gp.asarray(host)) for host in hosts]
    for a, x in twins:
        for b, y in twins + [(scalar, scalar) for scalar in SCALARS]:
            for host_pair, device_pair in ((a, b), (x, y)), ((b, a), (y, x)):
                try:
                    expected = function(*host_pair)
                except TypeError:
                    with pytest.raises(TypeError):
                        function(*device_pair)
                else:
                    assert function(*device_pair).dtype == held(expected.dtype), host_pair


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
def test_each_operator_plain_reflected_and_in_place(name):
    function = getattr(operator, name)
    a, b = np.array([1, 2, 4, 8]), np.array([2, 2, 1, 4])
    x, y = gp.asarray(a), gp.asarray(b)
    assert_equal(function(x, y), function(a, b))
    assert_equal(function(b, x), function(b, a))
    assert_equal(function(2, x), function(2, a))
    if name not in [*COMPARISONS, "truediv"]:
        in_place = getattr(operator, f"i{name.rstrip('_')}")
        assert in_place(x, y) is x
        assert_equal(x, in_place(a, b))


@given(data=st.data(), shapes=mutually_broadcastable_shapes(num_shapes=2, max_dims=4, max_side=5))
def test_broadcasting_gives_numpys_values_and_layout(data, shapes):
    a, b = (data.draw(strided(shape, np.float32)) for shape in shapes.input_shapes)
    expected, actual = a.host * 2 - b.host, a.device * 2 - b.device
    assert_same_bits(actual, expected)
    long_axes = [axis for axis, size in enumerate(expected.shape) if size > 1]
    assert [actual.strides[n] for n in long_axes] == [expected.strides[n] for n in long_axes]


@pytest.mark.parametrize("name", COMPARISONS)
def test_integers_compare_by_value(name):
    function = getattr(operator, name)
    signed, unsigned = edge_values(np.int64)[:, None], edge_values(np.uint64)
    assert_equal(function(gp.asarray(signed), unsigned), function(signed, unsigned))
    assert_equal(function(unsigned, gp.asarray(signed)), function(unsigned, signed))
    for number in -1, 2**64, -(2**70):
        assert_equal(function(gp.asarray(unsigned), number), function(unsigned, number))
        assert_equal(function(number, gp.asarray(unsigned)), function(number, unsigned))


def test_errors_come_from_the_call_and_write_nothing():
    x = gp.asarray([1, 2, 3], gp.int8)
    with pytest.raises(OverflowError, match="300"):
        x += 300
    with pytest.raises(TypeError, match=f"{WIDEST_NAME}.*int8"):
        x *= 0.5
    with pytest.raises(ValueError, match=r"\(3,\) \(2,\)"):
        x + x[:2]
    with pytest.raises(ValueError, match=r"\(3,\).*\(2, 3\)"):
        x += gp.ones((2, 3), gp.int8)
    with pytest.raises(ValueError, match="negative integer powers"):
        x **= x - 2
    with pytest.raises(TypeError):
        x + "1"
    assert x.tolist() == [1, 2, 3]


@pytest.mark.parametrize("exponent", [2, 0.5, -1, 1])
def test_common_exponents_have_numpys_bits(exponent):
    host = np.concatenate([edge_values(np.float32), np.linspace(0, 9, 999, dtype=np.float32)])
    assert_same_bits(gp.asarray(host) ** exponent, host**exponent)


def test_out_where_and_dtype():
    a, out = small_values((3, 4), np.int16), np.full((2, 3, 4), 9.0)
    target = gp.asarray(out)
    assert gp.add(gp.asarray(a), 1, out=target, where=a > 0, dtype=gp.float32) is target
    assert_equal(target, np.add(a, 1, out=out, where=a > 0, dtype=np.float32))


def test_where_promotes_and_broadcasts():
    a = small_values((3, 1), np.float32)
    assert_equal(gp.where(gp.asarray([1, 0]), a, 7), np.where([1, 0], a, 7))


def test_host_operands_are_copied_at_the_call():
    host = np.ones(3)
    result = gp.zeros(3) + host
    host[:] = 5
    assert result.tolist() == [1, 1, 1]


def test_numpy_arrays_and_ufuncs_meet_device_arrays():
    host, x = np.ones(3), gp.asarray([1.0, 4.0, 9.0])
    alias = host
    host += x
    assert host is alias and host.tolist() == [2, 5, 10]
    assert_equal(np.sqrt(x), [1.0, 2.0, 3.0])


def test_only_host_scalars_give_numpys_scalar():
    result = gp.sqrt(2.25)
    assert type(result) is np.float64 and result == 1.5


@pytest.mark.parametrize("kind", [pd.Series, pd.Index, deque, lambda v: array.array("d", v)])
def test_an_update_by_another_container_writes_in_place(kind):
    x = alias = gp.asarray([1.0, 2.0])
    x += kind([10.0, 20.0])
    assert x is alias
    assert_equal(x, [11.0, 22.0])
    assert np.maximum(x, kind([15.0, 15.0])).tolist() == [15.0, 22.0]


@pytest.mark.parametrize("other", [None, "auto", np.str_("auto"), ..., slice(None), object()])
def test_no_element_equals_none_or_text(other):
    host = small_values((2, 3), np.float32)
    x = gp.asarray(host)
    assert_equal(x == other, host == other)
    assert_equal(other != x, other != host)
    assert x[0, 0] != other


@pytest.mark.parametrize("other", [Fraction(1, 2), Decimal(2), ANY, {0.5}, bytearray([1, 2, 3])])
def test_other_objects_are_compared_with_each_element(other):
    host = np.array([0.5, 2.0, 3.0])
    x = gp.asarray(host)
    with warnings.catch_warnings(action="ignore", category=gp.HostFallbackWarning):
        assert_equal(x == other, host == other)
        assert_equal(x != other, host != other)
        assert (other in x) == (other in host)


def test_a_comparison_is_left_to_an_object_that_asks_for_it():
    assert (gp.asarray([0.5, 2.0]) == pytest.approx([0.5, 2.0])) is True
    assert pytest.approx(2.0) in gp.asarray([2.0, 2.0])


def test_no_array_equals_none():
    assert gp.array_equal(gp.zeros(2), None) is False
    assert gp.array_equal(None, gp.zeros(2)) is False


def test_the_square_of_a_mask_has_numpys_dtype():
    host = np.array([True, False])
    assert_equal(gp.asarray(host) ** 2, host**2)
