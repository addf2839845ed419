"""NumPy's reductions and products."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, valid_tuple_axes

import gpuarray as gp
from support.compare import ALL, ARITHMETIC_ERROR, assert_close, assert_equal
from support.strategies import edge_values, small_values, strided

FOLDS = ["sum", "prod", "max", "min", "any", "all"]


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("name", [*FOLDS, "mean", "argmax", "argmin"])
def test_every_dtype(name, dtype):
    host = small_values((9, 4), dtype)
    expected = getattr(host, name)(axis=1)
    assert_close(getattr(gp.asarray(host), name)(axis=1), expected, ARITHMETIC_ERROR)


@pytest.mark.parametrize("name", ["sum", "max"])
@given(data=st.data(), shape=array_shapes(min_dims=0, max_dims=4, max_side=7), keep=st.booleans())
def test_any_axes_of_any_layout(name, data, shape, keep):
    twin = data.draw(strided(shape, np.float32))
    axis = data.draw(st.none() | valid_tuple_axes(len(shape)))
    expected = getattr(np, name)(twin.host, axis, keepdims=keep)
    actual = getattr(gp, name)(twin.device, axis, keepdims=keep)
    assert_equal(actual, expected)
    assert gp.isscalar(actual) == np.isscalar(expected)


@given(data=st.data(), shape=array_shapes(max_dims=3, max_side=7))
def test_positions_count_in_c_order(data, shape):
    twin = data.draw(strided(shape, np.float32))
    axis = data.draw(st.none() | st.integers(-len(shape), len(shape) - 1))
    assert_equal(twin.device.argmin(axis), twin.host.argmin(axis))


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float16, np.complex64])
@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin"])
def test_extreme_values(name, dtype):
    values = edge_values(dtype)
    host = np.stack([values, values, np.roll(values, 3), values], axis=1)
    assert_equal(getattr(gp, name)(host, axis=1), getattr(np, name)(host, axis=1))


@pytest.mark.parametrize(
    "call",
    [
        lambda a: a[:0].sum(axis=0),
        lambda a: a[:0].prod(),
        lambda a: a[:0].all(),
        lambda a: a[:0].max(axis=1),
        lambda a: a[:0].min(initial=3),
        lambda a: a.sum(axis=0, dtype=np.int8, initial=100),
        lambda a: a.max(axis=1, where=a < 0, initial=-100),
        lambda a: a.mean(where=a > 0),
        lambda a: a.sum(axis=1, out=a[:, 0]),
        lambda a: a @ a.T,
        lambda a: a[0] @ a.T,
        lambda a: a.dot(a[1]),
        lambda a: a.dot(a.reshape(2, 4, 2)),
        lambda a: a[:, :0] @ a[:0],
    ],
)
def test_options_and_products(call):
    host = small_values((4, 4), np.int32)
    assert_equal(call(gp.asarray(host)), call(host))


def test_refusals():
    x = gp.ones((2, 0))
    with pytest.raises(ValueError, match="no identity"):
        x.max()
    with pytest.raises(ValueError, match="empty"):
        x.argmin(axis=1)
    with pytest.raises(np.exceptions.AxisError):
        x.sum(axis=2)
    with pytest.raises(ValueError, match=r"\(2, 0\) and \(2, 0\)"):
        x @ x
