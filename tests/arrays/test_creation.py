"""New arrays, and transfers to and from the host."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

import gpuarray as gp
from support.compare import (
    ALL,
    ONE_ROUNDING,
    assert_close,
    assert_equal,
    assert_equal_if_held,
    assert_same_bits,
)
from support.counting import counted
from support.device import WIDEST, WIDEST_COMPLEX
from support.strategies import edge_values, small_values, strided


@pytest.mark.parametrize("dtype", ALL)
def test_round_trip(dtype):
    host = edge_values(dtype)
    x = gp.asarray(host)
    assert type(x) is gp.DeviceVector
    for back in x.get(), x.to_numpy(), gp.asnumpy(x), np.asarray(x):
        assert back.dtype == dtype and back.tobytes() == host.tobytes()


@given(data=st.data(), shape=array_shapes(min_dims=0, max_dims=4, min_side=0))
def test_strided_transfers_and_copies_keep_numpys_order(data, shape):
    twin = data.draw(strided(shape, np.int16))
    expected = twin.host.copy("K")
    for actual in gp.asarray(twin.host), gp.copy(twin.device), gp.zeros_like(twin.device):
        assert actual.flags.c_contiguous == expected.flags.c_contiguous
        assert actual.flags.f_contiguous == expected.flags.f_contiguous
    assert_equal(gp.asarray(twin.host), expected)
    assert_equal(twin.device, expected)


@pytest.mark.parametrize(
    "data",
    [3, 2.5, True, 1j, [], [[1, 2], [3, 4.5]], range(3), np.arange(4, dtype=">i4"), [2**63]],
    ids=repr,
)
def test_host_data_gets_numpys_dtype(data):
    host = np.asarray(data)
    assert_equal(gp.asarray(data), host.astype(host.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["a"], "U1"),
        (None, "object"),
        (np.array(["2020"], "M8[Y]"), "datetime64"),
        (np.ma.masked_array([1]), "mask"),
        (np.zeros(1, "f4,f4"), "f0"),
    ],
)
def test_a_function_that_numpy_lacks_names_unsupported_data(data, message):
    with pytest.raises(TypeError, match=message):
        gp.hadamard(data, 2)


def test_copy_false_is_refused_across_the_bus():
    with pytest.raises(ValueError, match="copy=False"):
        gp.asarray(np.ones(2), copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(gp.ones(2), copy=False)


def test_device_vector_uploads_or_copies():
    x = gp.DeviceVector([1, 2], gp.float16)
    y = gp.DeviceVector(x)
    x[0] = 5
    assert_equal(y, np.float16([1, 2]))
    with pytest.raises(ValueError, match=r"\(1, 1\)"):
        gp.DeviceVector([[1]])


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.zeros(()),
        lambda xp: xp.zeros((2, 0)),
        lambda xp: xp.ones((2, 3), xp.complex64, "F"),
        lambda xp: xp.full(3, 7),
        lambda xp: xp.full((2, 3), [1.5, 2, 3]),
        lambda xp: xp.full_like(xp.arange(3), 2.7),
        lambda xp: xp.ones_like([[1.0, 2.0]], shape=(3,)),
        lambda xp: xp.array([1, 2], ndmin=3),
        lambda xp: xp.arange(0),
        lambda xp: xp.arange(2**62, 2**62 + 3),
        lambda xp: xp.arange(200, 0, -7, dtype=xp.uint8),
        lambda xp: xp.linspace(0, 1, 1),
        lambda xp: xp.linspace(1j if xp is gp else WIDEST_COMPLEX(1j), 3, 7),
        lambda xp: xp.linspace(-5, 5, 8, dtype=xp.int32),
    ],
)
def test_creation_agrees_with_numpy(call):
    assert_same_bits(call(gp), call(np))


@given(
    start=st.floats(-50, 50),
    stop=st.floats(-50, 50),
    step=st.sampled_from([0.1, -0.3, 7.0]),
    num=st.integers(0, 300),
    endpoint=st.booleans(),
    dtype=st.sampled_from([None, np.float32]),
)
def test_ranges_have_numpys_values(start, stop, step, num, endpoint, dtype):
    arguments = start, stop, step, dtype
    assert_equal_if_held(gp.arange(*arguments), np.arange(*arguments), abs(start) + abs(stop))
    others = num, endpoint, False, dtype
    assert_equal(gp.linspace(start, stop, *others), np.linspace(*WIDEST([start, stop]), *others))


def test_small_steps_from_a_large_start_reach_the_end_without_float64(default_device):
    x = gp.arange(1000, 1001, 1e-3, device=default_device._masked(float64=False))
    assert_close(x, np.arange(1000, 1001, 1e-3).astype(np.float32), ONE_ROUNDING)


def test_bad_shapes():
    with pytest.raises(ValueError, match="negative"):
        gp.zeros((2, -1))
    with pytest.raises(TypeError):
        gp.zeros(2.5)
    with pytest.raises(MemoryError, match="largest buffer"):
        gp.zeros(1 << 50)


def test_iteration_downloads_in_blocks_and_sees_writes():
    host = small_values(3000, np.int32)
    x = gp.asarray(host)
    with counted() as counts:
        assert [int(value) for value in x] == host.tolist()
    assert (counts.launches, counts.bytes_to_host) == (0, host.nbytes)
    seen = []
    for position, value in enumerate(x[:5]):
        seen.append(int(value))
        x[position + 1] = value + 1
    assert seen == [host[0] + n for n in range(5)]


def test_full_wraps_numpys_integer_and_refuses_pythons():
    assert gp.full(2, np.int64(1000), "i1").tolist() == np.full(2, np.int64(1000), "i1").tolist()
    with pytest.raises(OverflowError):
        gp.full(2, 1000, "i1")
