"""sort, argsort, lexsort and sort_complex against NumPy's stable sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.kernels import _sort
from support.compare import ALL, assert_equal, assert_same_bits
from support.counting import counted
from support.strategies import edge_values, strided

SHAPES = [(0,), (1,), (3, 0), (7,), (300, 3), (3, 300), (2, 130, 5), (2, 2000), (40_000,)]


def any_bits(shape, dtype, seed=0):
    """Every kind of bit pattern, with many ties among the edge values."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    size = np.prod(shape, dtype=int)
    values = rng.integers(0, 2 if dtype.kind == "b" else 256, size * dtype.itemsize, np.uint8)
    values = values.view(dtype)
    values[::3] = rng.choice(edge_values(dtype), len(values[::3]))
    return values.reshape(shape)


def check_sorts(host, x, axis=-1, descending=False):
    keys = (-host if host.dtype.kind in "fc" else ~host) if descending else host
    order = np.argsort(keys, axis, stable=True)
    assert_equal(gp.argsort(x, axis, descending=descending), order)
    got = gp.sort(x, axis, descending=descending).get()
    want = np.take_along_axis(host, order, axis)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert got.tobytes() == want.tobytes()


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype_keeps_its_bits_in_a_stable_order(dtype):
    for n in 100, 5000, 70_001:
        host = any_bits(n, dtype)
        for descending in False, True:
            check_sorts(host, gp.asarray(host), descending=descending)


@given(st.data(), st.sampled_from(SHAPES), st.booleans())
def test_any_axis_and_layout(data, shape, descending):
    x = data.draw(strided(shape, np.float32))
    check_sorts(x.host, x.device, data.draw(st.integers(-1, len(shape) - 1)), descending)
    x.check()


def test_lengths_around_the_kernels_limits():
    short = _sort.longest_short_row(gp.default_device()._capabilities)
    for n in 2, 8, 9, short - 1, short, short + 1, 5120, 5121, 10_240, 10_241, 32_768, 32_769:
        host = any_bits((3, n), np.int32)
        check_sorts(host, gp.asarray(host))


@pytest.mark.parametrize("varying", [0, 0xFF, 0xFF00, 0xFF_0000_FF00, 0x7F << 56 | 0xFFFF])
@pytest.mark.parametrize("shape", [(3, 2000), (2, 50_000)])
def test_bytes_that_never_differ(varying, shape):
    host = any_bits(shape, np.int64) & varying | 0x0101
    host[0] &= 0xFFFF
    check_sorts(host, gp.asarray(host))


def test_a_row_of_more_chunks_than_a_band(monkeypatch):
    monkeypatch.setattr(_sort, "_LONGEST_CHUNK", _sort._CPU_CHUNK)
    host = any_bits(33 * _sort._CPU_CHUNK + 5, np.uint16)
    check_sorts(host, gp.asarray(host))


def test_64_bit_positions(monkeypatch):
    monkeypatch.setattr(_sort, "_MOST_32_BIT_SIZE", 0)
    monkeypatch.setattr(_sort, "plan_sort", _sort.plan_sort.__wrapped__)
    for shape, axis in ((5, 7, 3), 1), ((40_000,), 0):
        host = any_bits(shape, np.float32)
        check_sorts(host, gp.asarray(host), axis)


def test_results_are_copies_with_numpys_layout():
    host = np.asfortranarray(any_bits((3, 2000), np.int32))
    x = gp.asarray(host)
    for axis in 0, 1, None:
        assert gp.sort(x, axis).strides == np.sort(host, axis).strides
        assert gp.argsort(x, axis).strides == np.argsort(host, axis).strides
    column = x[:, :1]
    gp.sort(column)[...] = 0
    assert_equal(x, host)


def test_short_rows_take_one_launch_along_any_axis():
    x = gp.asarray(any_bits((3, 3000), np.float32))
    with counted() as counts:
        gp.evaluate(gp.sort(x, axis=0), gp.sort(x.T, axis=1))
    assert (counts.launches, counts.bytes_to_host) == (2, 0)


def test_any_nonzero_byte_is_true():
    x = gp.asarray(np.array([3, 0, 2, 1], np.uint8)).view(np.bool)
    assert_equal(gp.argsort(x), np.array([1, 0, 2, 3]))


@pytest.mark.parametrize("shape, axis", [((50,), -1), ((3000, 2), 0), ((0,), 0), ((), -1)])
def test_lexsort(shape, axis):
    rng = np.random.default_rng(0)
    keys = [rng.integers(0, 4, shape).astype(dtype) for dtype in (np.float32, np.int8, np.int32)]
    assert_equal(gp.lexsort([gp.asarray(k) for k in keys], axis), np.lexsort(keys, axis))
    table = np.array(keys, np.int32)
    assert_equal(gp.lexsort(gp.asarray(table), axis), np.lexsort(table, axis))


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.complex64])
def test_sort_complex(dtype):
    host = np.array([3, 1, 2], dtype)
    assert_same_bits(gp.sort_complex(host), np.sort_complex(host))


def test_arguments():
    assert_equal(gp.sort([[3, 1], [2, 0]], None, "mergesort"), np.arange(4))
    assert_equal(gp.argsort(5), np.argsort(5))
    for call, error in [
        (lambda xp: xp.sort(5), np.exceptions.AxisError),
        (lambda xp: xp.argsort([1, 2], axis=1), np.exceptions.AxisError),
        (lambda xp: xp.sort([1, 2], axis=(0,)), TypeError),
        (lambda xp: xp.sort([1, 2], kind="bogus"), ValueError),
        (lambda xp: xp.sort([1, 2], kind="stable", stable=True), ValueError),
        (lambda xp: xp.sort([1, 2], order="x"), ValueError),
        (lambda xp: xp.lexsort(()), TypeError),
        (lambda xp: xp.lexsort(([1, 2], [1])), ValueError),
    ]:
        for xp in np, gp:
            with pytest.raises(error):
                call(xp)
