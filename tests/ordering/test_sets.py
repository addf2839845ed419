"""unique and the set operations against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.strategies import edge_values, host_arrays, small_values

SHAPES = st.sampled_from([(), (0,), (1,), (30,), (4, 5), (2, 0), (9000,)])


def assert_all_equal(actual, expected):
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for got, want in zip(actual, expected, strict=True):
        assert_equal(got, want)


@pytest.mark.parametrize("dtype", [np.bool, np.uint64, np.float16, np.complex64])
@pytest.mark.parametrize("equal_nan", [False, True])
def test_unique_edge_values(dtype, equal_nan):
    host = np.tile(edge_values(dtype), 2)
    expected = np.unique(host, True, True, True, equal_nan=equal_nan)
    assert_all_equal(gp.unique(host, True, True, True, equal_nan=equal_nan), expected)


@given(st.data(), SHAPES, st.tuples(*[st.booleans()] * 3))
def test_unique(data, shape, extras):
    host = data.draw(host_arrays(shape, np.float32))
    assert_all_equal(gp.unique(gp.asarray(host).T, *extras), np.unique(host.T, *extras))


@given(st.data(), SHAPES)
def test_the_standards_forms(data, shape):
    host = data.draw(host_arrays(shape, np.float32))
    x, expected = gp.asarray(host), np.unique_all(host)
    assert_equal(gp.unique_values(x), expected.values)
    for name in "unique_all", "unique_counts", "unique_inverse":
        result = getattr(gp, name)(x)
        assert result._fields == getattr(np, name)(host)._fields
        assert_all_equal(result, tuple(getattr(expected, field) for field in result._fields))


@pytest.mark.parametrize(
    "shape, axis", [((40, 3), 0), ((2, 20, 2), 1), ((37, 9), -1), ((0, 12), 0), ((3, 0), 0)]
)
def test_unique_slices(shape, axis):
    host = (small_values(shape, np.float32) > 2).astype(np.float32)
    if host.size:
        host = host.take(np.arange(shape[axis]) * 3 % 7, axis)
        host.flat[5] = np.nan
    expected = np.unique(host, True, True, True, axis)
    assert_all_equal(gp.unique(host, True, True, True, axis), expected)


@pytest.mark.parametrize(
    "dtype, values",
    [
        (np.int8, [-128, 0, 127]),
        (np.uint64, [2**63 - 1, 2**63, 2**63 + 2046]),
        (np.uint64, [0, 1, 2**64 - 1]),
    ],
)
def test_many_labels(dtype, values):
    host = np.random.default_rng(0).choice(np.array(values, dtype), (400, 400))
    assert_all_equal(gp.unique(host, False, True, True), np.unique(host, False, True, True))


def test_labels_are_counted_without_a_sort():
    x = gp.asarray(small_values(400_000, np.int8))
    with counted() as counts:
        assert gp.unique(x).tolist() == list(range(-6, 7))
    assert counts.extra_bytes < x.nbytes


def test_unique_keeps_and_downloads_little():
    x = gp.asarray(small_values(50_000, np.float32))
    with counted() as counts:
        before = gp.stats().bytes_in_use
        values, _ = gp.unique(x, return_counts=True)
    assert len(values) == 13
    assert counts.bytes_to_host <= 8
    assert counts.bytes_in_use - before < x.nbytes // 10


@given(st.data(), SHAPES, SHAPES, st.booleans())
def test_set_operations(data, shape, other_shape, assume_unique):
    a = data.draw(host_arrays(shape, np.float32))
    b = data.draw(host_arrays(other_shape, np.float32)) * np.float32(2)
    if assume_unique:
        a, b = np.unique(a)[::-1], np.unique(b)
    x, y = gp.asarray(a), gp.asarray(b)
    assert_equal(gp.union1d(x, y), np.union1d(a, b))
    for name in "intersect1d", "setdiff1d", "setxor1d":
        assert_equal(getattr(gp, name)(x, y, assume_unique), getattr(np, name)(a, b, assume_unique))
    expected = np.intersect1d(a, b, assume_unique, return_indices=True)
    assert_all_equal(gp.intersect1d(x, y, assume_unique, return_indices=True), expected)


@pytest.mark.parametrize("name", ["intersect1d", "setdiff1d", "setxor1d", "union1d"])
def test_set_operations_promote(name):
    a, b = np.array([3, 1, 3, 7], np.int16), np.array([1, 2.5], np.float32)
    assert_equal(getattr(gp, name)(a, b), getattr(np, name)(a, b))


def test_unique_refuses_a_missing_axis():
    with pytest.raises(np.exceptions.AxisError):
        gp.unique([1, 2], axis=1)
