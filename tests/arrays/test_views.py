"""Basic indexing, assignment, and the other calls that share storage."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices, broadcastable_shapes

import gpuarray as gp
from support.compare import assert_equal
from support.device import WIDEST_BYTES
from support.strategies import Twin, small_values, strided

shapes = array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)


def assert_shares_as_numpy_does(twin, function):
    """Equal values, and a write through the result reaches the same elements."""
    expected, actual = function(twin.host), function(twin.device)
    assert_equal(actual, expected)
    assert isinstance(actual, gp.DeviceVector) == (expected.ndim == 1)
    assert gp.isscalar(actual) == np.isscalar(expected)
    if not np.isscalar(expected):
        expected[...] = actual[...] = 99
    twin.check()


@given(data=st.data(), shape=shapes)
def test_basic_indexing(data, shape):
    key = data.draw(basic_indices(shape, allow_newaxis=True))
    assert_shares_as_numpy_does(data.draw(strided(shape, np.int32)), lambda x: x[key])


@given(data=st.data(), shape=shapes)
def test_assignment_broadcasts_and_casts(data, shape):
    twin, key = data.draw(strided(shape, np.int32)), data.draw(basic_indices(shape))
    target = twin.host[key].shape
    sizes = data.draw(broadcastable_shapes(target, max_dims=len(target), min_side=0))
    source = small_values(sizes if np.broadcast_shapes(sizes, target) == target else (), float)
    twin.host[key] = source
    twin.device[key] = data.draw(st.sampled_from([gp.asarray, np.asarray]))(source)
    twin.check()


@given(data=st.data(), order=st.sampled_from("CFA"))
def test_reshape_and_ravel_copy_only_when_numpy_does(data, order):
    sizes = st.sampled_from([(24,), (4, 6), (2, 1, 12), (2, 3, 4), (6, 2, 2), (3, 2, 2, 2)])
    old, new = data.draw(sizes), data.draw(sizes)
    assert_shares_as_numpy_does(
        data.draw(strided(old, np.int32)), lambda x: x.reshape(new, order=order)
    )
    assert_shares_as_numpy_does(data.draw(strided(old, np.int32)), lambda x: x.ravel(order))


@pytest.mark.parametrize("source", [(2, 1, 1), (1, 3, 1), (2, 1, 4), (1, 3, 4), (2, 3, 4)])
@pytest.mark.parametrize("order", "CFAK")
def test_flattening_reads_broadcast_and_reversed_axes_in_numpys_order(source, order):
    host = np.arange(np.prod(source), dtype=np.int32).reshape(source)
    x = gp.asarray(host)
    for axes, step in product(permutations(range(3)), (1, -1)):
        expected = np.broadcast_to(host, (2, 3, 4))[::step].transpose(axes)
        actual = gp.broadcast_to(x, (2, 3, 4))[::step].transpose(axes)
        assert_equal(actual.ravel(order), expected.ravel(order))
        assert_equal(actual.flatten(order), expected.flatten(order))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x, order: x.ravel(order),
        lambda xp, x, order: x.flatten(order),
        lambda xp, x, order: x.reshape(3, 2, order=order),
        lambda xp, x, order: x.copy(order),
        lambda xp, x, order: x.astype(float, order),
        lambda xp, x, order: x.astype(x.dtype, order, copy=False),
        lambda xp, x, order: xp.copy(x, order),
        lambda xp, x, order: xp.zeros((2, 3), order=order),
        lambda xp, x, order: xp.full((2, 3), 1, order=order),
        lambda xp, x, order: xp.ones_like(x, order=order),
        lambda xp, x, order: xp.add(x, 1, order=order),
        lambda xp, x, order: xp.einsum("ij->ij", x, order=order),
        lambda xp, x, order: xp.unravel_index(x.copy(), (2, 3), order)[0],
        lambda xp, x, order: xp.ravel_multi_index((x[0], x[1]), (6, 7), order=order),
    ],
)
def test_an_order_of_none_is_the_functions_default(call):
    host = np.arange(6).reshape(3, 2).T
    x = gp.asarray(host)
    expected, actual = call(np, host, None), call(gp, x, None)
    assert_equal(actual, expected)
    assert list(np.argsort(actual.strides)) == list(np.argsort(expected.strides))
    with pytest.raises(ValueError, match=r"order must be 'C'.*, not 'Z'"):
        call(gp, x, "Z")


@pytest.mark.parametrize(
    "function",
    [
        lambda z: z.T,
        lambda z: z.real[::-1],
        lambda z: z.T.imag,
        lambda z: z.view(np.float32)[:, 3:],
        lambda z: z[1].view(np.uint8)[8:16].view(np.int64),
        lambda z: z.flatten(),
        lambda z: z.conj(),
    ],
)
def test_other_views(function):
    assert_shares_as_numpy_does(Twin.of(small_values((3, 4), np.complex64)), function)


def test_a_vector_knows_its_place():
    x = gp.asarray(np.arange(20.0))[3:][::-2][1:]
    assert (x.offset, x.inc, len(x), x.strides) == (17, -2, 8, (-2 * WIDEST_BYTES,))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (3, "index 3 is out of bounds for axis 0 with size 3"),
        ((0, -5), "index -5 is out of bounds for axis 1 with size 4"),
        ((0, 0, 0), "too many indices"),
        ((..., ...), "single ellipsis"),
        (1.0, "valid indices"),
        ("a", "valid indices"),
    ],
)
def test_bad_indices(key, message):
    x = gp.zeros((3, 4))
    with pytest.raises(IndexError, match=message):
        x[key]
    with pytest.raises(IndexError, match=message):
        x[key] = 1
    assert not x.any()


def test_bad_views_and_assignments():
    x = gp.arange(6)
    with pytest.raises(ValueError, match=r"shape \(2,\) into shape \(3,\)"):
        x[:3] = [1, 2]
    with pytest.raises(ValueError, match=r"size 6 into shape \(4,\)"):
        x.reshape(4)
    with pytest.raises(ValueError, match="contiguous"):
        x[::2].view(gp.int32)
    with pytest.raises(ValueError, match="read-only"):
        gp.broadcast_to(x, (2, 6))[0][1:] = 0
    with pytest.raises(ValueError, match="NaN"):
        x[0] = np.nan
    assert x.tolist() == [0, 1, 2, 3, 4, 5]


def test_setflags_guards_the_array():
    x = gp.zeros(2)
    x.setflags(write=False)
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1
    x.setflags(write=True)
    x[1] = 2
    assert x.tolist() == [0, 2]


@pytest.mark.parametrize("host", [np.eye(3), np.ones((2, 2, 2), complex)])
def test_questions_about_dtype_and_shape(host):
    x = gp.asarray(host)
    assert (gp.isrealobj(x), gp.iscomplexobj(x)) == (np.isrealobj(host), np.iscomplexobj(host))
    assert_equal(gp.stack(gp.diag_indices_from(x)), np.diag_indices_from(host))


def test_a_view_with_a_class():
    x = gp.arange(4)
    x.view(gp.ndarray)[0] = 7
    x.view(np.uint64, type=gp.ndarray)[1] = 8
    assert x.tolist() == [7, 8, 2, 3]
    with pytest.warns(gp.HostFallbackWarning):
        assert type(x.view(type=np.recarray)) is np.recarray
    with pytest.raises(TypeError, match="class Mine"):
        x.view(type("Mine", (gp.DeviceVector,), {}))


def test_elements_cannot_be_deleted():
    with pytest.raises(ValueError, match=r"gp\.delete"):
        del gp.arange(3)[0]
