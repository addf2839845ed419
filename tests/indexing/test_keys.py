"""Reading and assigning by masks and integer arrays, mixed with every other kind of index."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.strategies import Twin, small_values, strided

SHAPE = (3, 4, 5)
ROWS = np.array([True, False, True])
PLANE = small_values(SHAPE[1:], bool)
CUBE = small_values(SHAPE, bool)


def on_device(key):
    items = key if isinstance(key, tuple) else (key,)
    return tuple(gp.asarray(item) if isinstance(item, np.ndarray) else item for item in items)


def check_key(x, key, device_key, value_axes=None):
    wanted = x.host[key]
    assert_equal(x.device[device_key], wanted)
    values = np.arange(100, 100 + wanted.size).reshape(wanted.shape).astype(wanted.dtype)
    if value_axes is not None and values.size:
        values = values[(0,) * max(0, values.ndim - value_axes)]
    x.host[key] = values
    x.device[device_key] = gp.asarray(values)
    x.check()


@st.composite
def keys(draw, shape):
    common = draw(st.lists(st.integers(0, 3), min_size=1, max_size=2))
    rng, items = np.random.default_rng(draw(st.integers(0, 99))), []
    for size in shape:
        own = [draw(st.sampled_from([n, 1])) for n in common]
        mask = np.arange(size) == rng.integers(size)
        arrays = st.sampled_from([rng.integers(-size, size, own), mask])
        items.append(draw(arrays | st.integers(-size, size - 1) | st.slices(size)))
    start = draw(st.integers(0, len(items)))
    items[start : start + draw(st.integers(0, 1))] = [...]
    if draw(st.booleans()):
        items.insert(draw(st.integers(0, len(items))), draw(st.sampled_from([None, True])))
    return tuple(items)


@given(strided(SHAPE, np.int32), keys(SHAPE), st.booleans(), st.sampled_from([None, 0, 1, 2]))
def test_any_key(x, key, upload, value_axes):
    check_key(x, key, on_device(key) if upload else key, value_axes)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[[2, 0, 2]],
        np.s_[[]],
        np.s_[:, [1, -1], [[0], [4]]],
        np.s_[[0, 1], :, [1, 2]],
        np.s_[1, :, [1, 2]],
        np.s_[:, 1, ..., [1, 2]],
        np.s_[range(2), (1, 3), np.uint8(2)],
        np.s_[np.array(1), np.array([1, 3], np.uint8)],
        np.s_[CUBE],
        np.s_[ROWS],
        np.s_[:, PLANE],
        np.s_[1, PLANE],
        np.s_[1, :, PLANE[0]],
        np.s_[ROWS, [0, 3]],
        np.s_[CUBE & False],
        np.s_[np.zeros(0, bool)],
        np.s_[True],
        np.s_[:, False],
    ],
    ids=lambda key: " ".join(repr(key).split())[:40],
)
def test_placement_of_the_picked_axes(key):
    x = Twin.of(np.arange(60, dtype=np.int32).reshape(SHAPE))
    for value_axes in None, 1:
        check_key(x, key, on_device(key), value_axes)


@pytest.mark.parametrize("dtype", [np.bool, np.float16, np.complex128])
def test_dtypes(dtype):
    x = Twin.of(small_values(50, dtype))
    for key in np.array([3, -1, 3]), small_values(50, bool):
        check_key(x, key, gp.asarray(key))


def test_zero_dimensional_arrays():
    x = gp.arange(6).reshape(2, 3)
    x[gp.asarray(1)][0] = 9  # a copy
    x[gp.argmax(x[:, 0])][1] = 8  # a view, as for NumPy's scalar
    assert x.tolist() == [[0, 1, 2], [3, 8, 5]]
    value = gp.asarray(2.0)
    assert (value[value > 1].tolist(), value[value < 1].tolist()) == ([2.0], [])
    value[value > 1] = [5.0]
    assert value.item() == 5


def test_updates_through_masks_and_indices():
    x = Twin.of(small_values(1000, np.int32))
    for a, index in (x.host, np.array([1, 1, 7])), (x.device, gp.asarray([1, 1, 7])):
        a[a > 0] += 1
        a[index] *= 3
        a[a < 0] = a[::-1][: int((a < 0).sum())].copy() if a is x.host else a[::-1][: (a < 0).sum()]
    x.check()


def test_an_index_or_value_that_is_the_target():
    host = np.random.default_rng(0).permutation(20_000)
    x = gp.asarray(host)
    earlier = x[x]
    x[x] = x[::-1]
    assert_equal(earlier, host[host])
    host[host.copy()] = host[::-1].copy()
    assert_equal(x, host)


@pytest.mark.parametrize("place", [np.asarray, gp.asarray])
@pytest.mark.parametrize("wrong", [5, -6, 2**40])
def test_an_index_out_of_range_writes_nothing(place, wrong):
    x = Twin.of(small_values((4, 5), np.int32))
    key = place([0, 1, 2]), place([0, wrong, 1])
    with pytest.raises(IndexError, match=f"index {wrong} is out of bounds for axis 1 with size 5"):
        x.device[key]
    with pytest.raises(IndexError, match="out of bounds"):
        x.device[key] = 7
    x.check()


@pytest.mark.parametrize(
    ("key", "value", "error"),
    [
        ([0.5], 0, IndexError),
        ("a", 0, IndexError),
        (np.ones(4, bool), 0, IndexError),
        (([0, 1], [0, 1, 2]), 0, IndexError),
        (([0], [0], [0], [0]), 0, IndexError),
        ([0, 1], [1, 2, 3], ValueError),
        (ROWS, [1, 2, 3], ValueError),
        (CUBE, [1, 2], ValueError),
        (CUBE, [[1, 2]], TypeError),
        ([0], 2**40, OverflowError),
    ],
)
def test_refusals(key, value, error):
    x = Twin.of(small_values(SHAPE, np.int32))
    for target in x.host, x.device:
        with pytest.raises(error):
            target[key] = value
    x.check()


def test_an_index_on_another_device(default_device):
    with pytest.raises(ValueError, match="different devices"):
        gp.arange(3)[gp.asarray([0], device=default_device._masked())]


def test_what_is_remembered_of_an_index_ends_with_a_write():
    x, index, mask = gp.arange(5), gp.asarray([4, 0]), gp.asarray([True] * 5)
    assert (x[index].tolist(), len(x[mask])) == ([4, 0], 5)
    with counted() as counts:
        x[index], x[mask]
    assert counts.bytes_to_host == 0
    with pytest.raises(IndexError):
        x[:4][index]
    index[1], mask[1] = 5, False
    assert len(x[mask]) == 4
    with pytest.raises(IndexError):
        x[index]


@pytest.mark.planned
def test_gathers_fuse_after_a_check_of_each_index():
    x, rows, columns = gp.asarray(np.ones((9, 9))), gp.asarray([1, 2]), gp.asarray([3, 4])
    with counted() as counts:
        gp.evaluate(x[rows, columns] * 2 + 1)
    assert (counts.launches, counts.bytes_to_host) == (3, 16)
    with counted() as counts:
        gp.evaluate(x[[1, 2], [3, 4]] * 2 + 1)
    assert (counts.launches, counts.bytes_to_host) == (1, 0)


@pytest.mark.planned
def test_single_values_through_masks_are_one_kernel():
    x, columns = gp.asarray(np.ones((9, 9))), gp.asarray(np.arange(9) < 2)
    with counted() as counts:
        x[x > 0] = 2
        x[:, columns] = 3
        gp.evaluate(x)
    assert (counts.launches, counts.bytes_to_host, counts.extra_bytes) == (1, 0, 0)
    assert x[0].tolist() == [3, 3] + [2] * 7


def test_memory_follows_the_selection():
    n = 1 << 20
    x, index = gp.asarray(np.arange(n, dtype=np.float32)), gp.asarray([5, n - 1, 5])
    with counted() as counts:
        assert (x * 2)[x < 3].tolist() == [0, 2, 4]
    assert counts.extra_bytes < n // 2
    with counted() as counts:
        x[index] = [1, 2, 3]
    assert counts.extra_bytes < 1000


def test_keys_that_compare_equal_keep_their_own_meaning():
    host = np.arange(12).reshape(3, 4)
    x = gp.asarray(host)
    for key in np.s_[:, 1], np.s_[:, True], np.s_[1:, 1], np.s_[np.int8(1) :, 1]:
        assert_equal(x[key], host[key])
    with pytest.raises(TypeError, match="slice indices"):
        x[1.0:, 1]
    with pytest.raises(IndexError, match="only integers"):
        x[:, 1.0]
    start = gp.asarray(1)
    for first in 1, 2:
        start[...] = first
        assert_equal(x[start:, 1], host[first:, 1])


def test_steps_that_are_never_taken_can_be_of_any_size():
    far = np.s_[:: 2**31 - 1]
    assert gp.arange(1, 9)[far][far][far][::-1].tolist() == [1]
