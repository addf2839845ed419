"""NumPy's functions that take, put and select elements, and those that make indices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support import oracle
from support.compare import assert_equal
from support.counting import counted
from support.device import HAS_FLOAT64
from support.strategies import Twin, small_values, strided

shapes = st.sampled_from([(), (0,), (5,), (3, 4), (2, 0), (2, 3, 4)])
arrays = shapes.flatmap(lambda shape: strided(shape, np.int32) if shape else st.just(None)).map(
    lambda x: x or Twin.of(np.array(3, np.int32))
)
axes = st.sampled_from([None, 0, -1, 1])
modes = st.sampled_from(["raise", "wrap", "clip"])
index_lists = st.lists(st.integers(-4, 4), max_size=5).map(lambda values: np.array(values, int))
seeds = st.integers(0, 99)


def uploaded(value):
    if isinstance(value, Twin):
        return value.device
    return gp.asarray(value) if isinstance(value, np.ndarray) else value


def agree(function, *arguments, **options):
    """The same result or kind of error as NumPy's, and the same arrays afterwards."""
    on_device = list(map(uploaded, arguments))
    on_host = [getattr(value, "host", value) for value in arguments]
    ours, theirs = (function(m) if callable(function) else getattr(m, function) for m in (gp, np))
    twins = [value for value in arguments if isinstance(value, Twin)]
    before = [twin.host_base.copy() for twin in twins]
    try:
        expected = theirs(*on_host, **options)
    except (IndexError, TypeError, ValueError) as error:
        with pytest.raises(type(error)):
            ours(*on_device, **options)
        for twin, values in zip(twins, before, strict=True):
            twin.host_base[...] = values  # NumPy may have written a part
    else:
        actual = ours(*on_device, **options)
        if isinstance(expected, tuple):
            assert isinstance(actual, tuple)
            for part, wanted in zip(actual, expected, strict=True):
                assert_equal(part, wanted)
        elif expected is None:
            assert actual is None
        else:
            assert_equal(actual, expected)
    for twin in twins:
        twin.check()


@given(arrays, index_lists | st.integers(-3, 3), axes, modes)
def test_take(x, index, axis, mode):
    agree("take", x, index, axis=axis, mode=mode)


@given(arrays, index_lists, index_lists, modes)
def test_put(x, index, values, mode):
    agree("put", x, index, values, mode=mode)


@given(strided((3, 4), np.int32), st.sampled_from([(3, 2), (1, 4), (3, 0), (5,)]), axes, seeds)
def test_along_axis(x, shape, axis, seed):
    index = np.random.default_rng(seed).integers(-3, 4, shape)
    agree("take_along_axis", x, index, axis)
    if axis is not None:  # NumPy writes to a flattened copy
        agree("put_along_axis", x, index, small_values(shape, np.int32, seed), axis)


@given(arrays, index_lists, seeds)
def test_putmask_and_place(x, values, seed):
    mask, values = small_values(x.host.shape, bool, seed), values.astype(np.int32)
    agree("putmask", x, mask, values)
    agree("place", x, ~mask, values)


@given(arrays)
def test_nonzero(x):
    for name in "nonzero", "where", "flatnonzero", "argwhere":
        agree(name, x)


@given(arrays, index_lists, axes)
def test_compress_and_extract(x, condition, axis):
    agree("compress", condition, x, axis)
    agree("extract", condition, x)
    agree("extract", small_values(x.host.shape, bool), x)


@given(index_lists, modes)
def test_choose(index, mode):
    table = small_values((5, len(index)), np.int32)
    agree("choose", index, table, mode=mode)
    agree("choose", index, [table[0], 7, table[1:2, None], 2, 1], mode=mode)


def test_the_method_choose_takes_its_choices_either_way():
    index, a, b = gp.asarray([1, 0]), gp.asarray([1, 2]), gp.asarray([3, 4])
    assert index.choose(a, b).tolist() == index.choose([a, b]).tolist() == [3, 2]
    assert b.tolist() == [3, 4]


@given(arrays, axes, st.data())
def test_repeat(x, axis, data):
    size = (
        x.host.size
        if axis is None or axis >= x.host.ndim or not x.host.ndim
        else x.host.shape[axis]
    )
    each = st.lists(st.integers(0, 3), min_size=size, max_size=size).map(lambda n: np.array(n, int))
    agree("repeat", x, data.draw(each | st.integers(0, 2) | index_lists), axis)
    with pytest.raises(ValueError, match="negative"):  # also without elements, as from NumPy 2.6
        gp.repeat(x.device, -1)


@given(arrays.filter(lambda x: x.host.ndim), index_lists | st.integers(-4, 4) | st.slices(5), axes)
def test_delete_and_insert(x, obj, axis):
    agree("delete", x, obj, axis)
    size = x.host.size if axis is None else x.host.shape[min(axis, x.host.ndim - 1)]
    if isinstance(obj, np.ndarray) and (obj < -size).any():  # which NumPy doesn't always check
        with pytest.raises(IndexError):
            gp.insert(x.device, obj, 9, axis)
    else:
        agree("insert", x, obj, 9, axis)


def test_insert_arranges_its_values():
    x = Twin.of(small_values((3, 2), np.int32))
    for obj, values in (1, [7, 8, 9]), ([1], [7, 8, 9]), ([2, 0, 2], [7, 8, 9]), ([0, 1], [7] * 3):
        agree("insert", x, obj, values, 1)
    agree("insert", x, np.array([True, False, True]), [7, 8], 0)
    agree("delete", x, np.array([True, False, True]), 0)


@given(st.sampled_from([(3,), (3, 3), (7, 2), (2, 5), (2, 2, 2), (2, 2, 3)]), st.data())
def test_fill_diagonal(shape, data):
    x, value = data.draw(strided(shape, np.int32)), data.draw(index_lists | st.just(9))
    agree("fill_diagonal", x, value, wrap=data.draw(st.booleans()))


@given(strided((3, 4), np.int32), index_lists | st.integers(-13, 12) | st.slices(12), index_lists)
def test_flat(x, key, values):
    value = 9 if isinstance(key, int) else values
    agree(lambda _: lambda a, k: a.flat[k], x, key)
    agree(lambda _: lambda a, k, v: a.flat.__setitem__(k, v), x, key, value)


def test_flat_as_a_whole():
    x = Twin.of(small_values((3, 4), np.int32)).view(lambda base: base.T)
    assert [(i, int(v)) for i, v in gp.ndenumerate(x.device)] == list(np.ndenumerate(x.host))
    assert_equal(x.device.flat[x.device.flat > 0], x.host.flat[x.host.flat > 0])
    assert_equal(gp.asarray(x.device.flat), np.asarray(x.host.flat))
    x.host.flat = x.device.flat = [1, 2, 3, 4, 5]
    x.check()
    assert [int(v) for v in gp.asarray(4).flat] == [4]


@given(index_lists, st.sampled_from([(2, 3), (2, 1, 2), 5]), st.sampled_from("CF"))
def test_unravel_index(index, shape, order):
    agree("unravel_index", index, shape, order)
    agree("unravel_index", abs(index), shape, order)


@given(index_lists, modes | st.tuples(modes, modes), st.sampled_from("CF"))
def test_ravel_multi_index(index, mode, order):
    agree("ravel_multi_index", (abs(index)[:, None], index), (5, 3), mode, order)
    agree("ravel_multi_index", np.stack([abs(index), index % 3]), (5, 3), mode, order)


def test_coordinates_of_an_extreme():
    host = small_values((4, 5), np.int32)
    x = gp.asarray(host)
    place = gp.unravel_index(x.argmax(), x.shape)
    assert place == np.unravel_index(host.argmax(), host.shape) and gp.isscalar(place[0])
    assert_equal(x[place], host.max())
    assert (gp.unravel_index(7, (3, 5)), gp.ravel_multi_index((1, 2), (3, 5))) == ((1, 2), 7)


def test_functions_that_make_indices():
    agree("ix_", [0, 2], np.array([True, False, True]), [])
    agree("ix_", [[0]])
    agree("diag_indices", 3, 3)
    agree(lambda module: lambda: module.mask_indices(4, module.triu, 1))
    for name in "tril_indices", "triu_indices":
        agree(name, 3, -1, 5)
        agree(name, 0)
    for name in "diag", "tril", "triu":
        for shape in (3,), (3, 3), (4, 2):
            agree(f"{name}_indices_from", np.ones(shape))


def test_out():
    x, out = gp.arange(5), gp.zeros(6, int)
    assert gp.take(x, [4, 1], out=out[:2]).tolist() == [4, 1]
    gp.compress([0, 0, 1, 1], x, out=out[2:4])
    gp.choose([1, 0], [7, 8], out=out[4:])
    assert out.tolist() == [4, 1, 2, 3, 8, 7]
    with pytest.raises(ValueError, match="shape"):
        gp.take(x, [0], out=out)


def test_wrapping_and_clipping_do_not_wait():
    x, index = gp.asarray([1, 2, 3]), gp.asarray([5, -7])
    with counted() as counts:
        gp.evaluate(x.take(index, mode="wrap") + x.take(index, mode="clip"))
    assert (counts.launches, counts.bytes_to_host) == (1, 0)


def test_an_output_of_a_narrower_dtype():
    x = Twin.of(np.array([1.5, -2.5]))
    whole = int if HAS_FLOAT64 else np.int16  # it must cast safely to the array's dtype
    oracle.agree(lambda xp, a: xp.take(a, [1, 0], out=xp.zeros(2, whole)), x)
    oracle.agree(lambda xp, a: xp.compress([0, 1], a, out=xp.zeros(1, whole)), x)
    oracle.agree(lambda xp, a: xp.choose([1, 0], [a, 7], out=xp.zeros(2, np.int8)), x)
    oracle.agree(lambda xp, a: xp.argmin(a[None], 1, out=xp.zeros(1, np.int32)), x)
    with pytest.raises(TypeError, match="cast"):
        gp.take(gp.ones(2, np.float32), [1], out=gp.zeros(1, int))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.repeat(a, 2.0),
        lambda xp, a: xp.repeat(a, [2.0, 1.5, 0]),
        lambda xp, a: xp.repeat(a, a[2] / 2),
        lambda xp, a: xp.repeat(a, np.nan),
        lambda xp, a: xp.repeat(a, a / 2),
        lambda xp, a: xp.take(a, [1.0, -1.5]),
        lambda xp, a: xp.take(a, a / 2),
        lambda xp, a: xp.insert(a, [1.0, 2.0], 0),
    ],
)
def test_floats_count_as_integers_unless_they_are_in_an_array(call):
    oracle.agree(call, Twin.of(np.arange(3)))


def test_a_number_has_no_axis_to_delete_or_insert_along():
    for call in (lambda x: gp.delete(x, [], 0)), (lambda x: gp.insert(x, [], 2, 0)):
        with pytest.raises(np.exceptions.AxisError):
            call(gp.asarray(1))


def test_positions_in_a_shape_that_no_array_could_have():
    index, shape = ([2**62 - 2], [1]), (2**62 - 1, 2)
    assert_equal(gp.ravel_multi_index(index, shape), np.ravel_multi_index(index, shape))


def test_flat_refuses_an_empty_key_for_a_write():
    x = gp.arange(3)
    with pytest.raises(IndexError, match="flat"):
        x.flat[()] = 7
    assert x.tolist() == [0, 1, 2]
