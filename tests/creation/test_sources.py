"""Arrays from other arrays, nested lists, buffers and iterators, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.device import as_held
from support.oracle import agree
from support.strategies import Twin, numbered, small_shapes

TWINS = small_shapes(0, 2).flatmap(numbered)
DTYPE = st.sampled_from([None, np.int32, np.float32])
ORDER = st.sampled_from("KACF")


@given(TWINS, DTYPE, ORDER, st.sampled_from([None, True, False]), st.integers(0, 3))
def test_conversions_copy_when_numpys_do(x, dtype, order, copy, ndmin):
    agree(lambda xp, a: xp.asarray(a, dtype, order, copy=copy), x)
    agree(lambda xp, a: xp.asanyarray(a, dtype, order), x)
    agree(lambda xp, a: xp.array(a, dtype, order=order, copy=copy, ndmin=ndmin), x)
    agree(lambda xp, a: [xp.ascontiguousarray(a, dtype), xp.asfortranarray(a, dtype)], x)
    agree(lambda xp, a: [xp.copy(a, order), xp.astype(a, dtype or a.dtype, copy=bool(copy))], x)


@given(TWINS, DTYPE, st.lists(st.sampled_from(["C", "f", "W", "ALIGNED"]), max_size=2))
def test_require(x, dtype, flags):
    agree(lambda xp, a: xp.require(a, dtype, flags), x)
    agree(lambda xp, a: xp.require(xp.broadcast_to(a, a.shape), dtype, flags), x)


@given(st.lists(st.lists(st.sampled_from(["element", 7, 0.5]), min_size=2, max_size=2), max_size=3))
def test_nested_lists(rows):
    def call(xp, a):
        return xp.array([a, *([a[1] if item == "element" else item for item in r] for r in rows)])

    x = Twin.of(np.array([3, 4], np.int32))
    agree(call, x)
    with counted() as counts:
        call(gp, x.device)
    assert counts.bytes_to_host == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.array([a, a[1:]]),
        lambda xp, a: xp.array([a, 1]),
        lambda xp, a: xp.array((a, range(3)), np.int8, order="F"),
        lambda xp, a: xp.array([a[0], 300], np.int8),
        lambda xp, a: xp.array([a[:0], []]),
        lambda xp, a: xp.asarray_chkfinite(a),
        lambda xp, a: xp.asarray_chkfinite(a / 0),
        lambda xp, a: xp.fromiter(iter(a), np.int32),
        lambda xp, a: xp.fromiter(iter(a), float, 4),
        lambda xp, a: xp.fromiter([a, a, a], (float, 3), 2),
    ],
)
def test_lists_iterators_and_refusals(call):
    agree(call, Twin.of(np.array([1.0, 2.0, 3.0])))


@given(
    st.binary(max_size=12), st.sampled_from(["u1", "<i2"]), st.integers(-1, 4), st.integers(0, 4)
)
def test_buffers_and_iterators(data, dtype, count, offset):
    agree(lambda xp: xp.frombuffer(data, dtype, count, offset))
    agree(lambda xp: xp.fromiter(iter(data), dtype, count))


def test_host_arrays_as_users_have_them(tmp_path):
    values = np.arange(12.0).reshape(3, 4)
    np.save(tmp_path / "table.npy", values)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(3, 4)
    mapped = np.load(tmp_path / "table.npy", mmap_mode="r")
    for host in values.astype(">f8"), np.asfortranarray(values), unaligned, mapped:
        assert_equal(gp.asarray(host), values)
        assert_equal(gp.vstack([host[:1], gp.asarray(values[1:2]), host[2:]]), values)
        np.testing.assert_array_equal(gp.asnumpy(gp.asarray(host)), as_held(values), strict=True)


def test_the_class_takes_numpys_arguments():
    assert gp.ndarray((2, 3), np.int8, order="F").strides == (1, 2)
    memory = bytearray(4)
    gp.ndarray(3, np.uint8, buffer=memory, offset=1)[...] = 7
    assert list(memory) == [0, 7, 7, 7]
    assert gp.ndarray(2, object).tolist() == [None, None]


def test_an_object_that_gives_a_device_array_as_its_array():
    class Holder:
        values = gp.arange(3)

        def __array__(self, dtype=None, copy=None):
            return self.values

    assert gp.asarray(Holder()) is Holder.values
    assert_equal(gp.add(Holder(), 1), np.arange(1, 4))
    assert_equal(gp.concatenate([Holder(), [7]]), np.array([0, 1, 2, 7]))
    assert_equal(gp.bincount(Holder()), np.ones(3, int))


def test_a_ragged_array_of_objects_is_numpys():
    with pytest.warns(gp.HostFallbackWarning):
        ragged = gp.array([gp.arange(2), gp.arange(1)], dtype=object)
    assert [row.tolist() for row in ragged] == [[0, 1], [0]]


def test_a_boolean_is_a_count_but_no_length():
    assert gp.tile(gp.arange(2), (True, 2)).shape == (1, 4)
    for call in (lambda: gp.zeros(True)), (lambda: gp.arange(2).reshape(True, -1)):
        with pytest.raises(TypeError, match="boolean"):
            call()
