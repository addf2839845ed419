"""Running sums and products."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal
from support.counting import counted
from support.strategies import Twin, lengths, small_values, strided, vectors


@given(lengths.flatmap(lambda n: vectors(n, np.float32)))
def test_vectors(x):
    assert_equal(gp.cumsum(x.device), np.cumsum(x.host))
    assert_equal(gp.nancumsum(x.device), np.nancumsum(x.host))


@given(st.sampled_from([(3, 0), (4, 5), (2, 3, 70)]), st.sampled_from([None, 0, -1]), st.data())
def test_axes(shape, axis, data):
    x = data.draw(strided(shape, np.int64))
    assert_equal(x.device.cumsum(axis), x.host.cumsum(axis))
    if axis is not None:
        options = {"axis": axis, "include_initial": True}
        assert_equal(gp.cumulative_sum(x.device, **options), np.cumulative_sum(x.host, **options))


@pytest.mark.parametrize("dtype", [np.bool, np.uint8, np.float16, np.float64, np.complex64])
def test_dtypes(dtype):
    host = small_values(9, dtype)
    assert_equal(gp.cumsum(host), np.cumsum(host))
    assert_close(gp.cumprod(host), np.cumprod(host), ARITHMETIC_ERROR)


def test_products():
    host = np.array([2, np.nan, 0.5, 0, np.inf])
    assert_equal(gp.nancumprod(host), np.nancumprod(host))
    initial = gp.cumulative_prod(host[2:], include_initial=True)
    assert_equal(initial, np.cumulative_prod(host[2:], include_initial=True))
    host = np.full(300_000, 1e10)
    host[5] = 0  # the later factors alone would overflow, and 0 * inf is NaN
    assert_close(gp.cumprod(host), np.cumprod(host), ARITHMETIC_ERROR)


def test_dtype_and_out():
    x = Twin.of(np.arange(100, 140, dtype=np.int64))
    assert_equal(x.device.cumsum(dtype=np.int8), x.host.cumsum(dtype=np.int8))
    assert_equal(gp.cumsum(gp.asarray(3)), np.cumsum(np.array(3)))
    x.host[1:] = x.host[:-1].cumsum()
    out = x.device[1:]
    assert gp.cumsum(x.device[:-1], out=out) is out
    x.check()


def test_refusals():
    x = gp.ones((2, 3))
    with pytest.raises(np.exceptions.AxisError):
        gp.cumsum(x, 2)
    with pytest.raises(ValueError, match="needs axis"):
        gp.cumulative_sum(x)
    with pytest.raises(ValueError, match="shape"):
        gp.cumsum(x, out=gp.zeros(5))


@pytest.mark.planned
def test_the_input_fuses():
    x = gp.asarray(np.ones(1000))
    with counted() as counts:
        gp.evaluate(gp.cumsum(x * x + 1))
    assert (counts.launches, counts.bytes_to_host, counts.extra_bytes) == (1, 0, x.nbytes)
