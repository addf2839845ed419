"""gp.fft against numpy.fft."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

import gpuarray as gp
from support.compare import (
    ALL,
    COMPLEX,
    FOURIER_ERROR,
    assert_close,
    assert_equal,
    assert_equal_if_held,
)
from support.counting import counted
from support.device import WIDEST, WIDEST_COMPLEX
from support.strategies import small_values, strided

norms = st.sampled_from([None, "backward", "ortho", "forward"])
FROM_REAL = ("rfft", "ihfft", "rfft2", "rfftn")


def check(name, host, device, *arguments, **options):
    """Compare with a transform in double precision. Errors spread evenly over the terms."""
    function = getattr(np.fft, name)
    exact = function(host.astype(np.result_type(host, np.float64)), *arguments, **options)
    expected = exact.astype(function(host, *arguments, **options).dtype)
    actual = getattr(gp.fft, name)(device, *arguments, **options)
    assert_close(actual, expected, FOURIER_ERROR, np.abs(exact).max(initial=0))


def noise(shape, dtype):
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_every_short_length_and_each_kind_of_long_one(dtype):
    primes, radices = [257, 509, 1031, 65537], [7**4, 11**3, 13**3, 2 * 3 * 5 * 7 * 11 * 13]
    for n in *range(1, 70), *primes, *radices, 512, 1024, 2048, 17 * 64, 3**9, 2**19:
        host = noise((n,), dtype)
        check("fft", host, gp.asarray(host))
        check("rfft", host.real, gp.asarray(host).real)
        check("irfft", host, gp.asarray(host), n)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
@given(data=st.data(), shape=array_shapes(max_dims=3, min_side=2, max_side=19), norm=norms)
def test_one_axis_of_any_layout(name, data, shape, norm):
    dtypes = [np.float32] if name in FROM_REAL else [np.float32, np.complex64]
    x = data.draw(strided(shape, data.draw(st.sampled_from(dtypes)), special=None))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    n = data.draw(st.none() | st.integers(1, 40) | st.sampled_from([601, 1536]))
    check(name, x.host, x.device, n, axis, norm)
    x.check()


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data(), shape=array_shapes(max_dims=3, min_side=2, max_side=19), norm=norms)
def test_several_axes(name, data, shape, norm):
    host = noise(shape, WIDEST if name in FROM_REAL else WIDEST_COMPLEX)
    axes = data.draw(st.lists(st.integers(0, len(shape) - 1), min_size=1, unique=True))
    s = data.draw(st.none() | st.tuples(*[st.just(-1) | st.integers(1, 20) for _ in axes]))
    check(name, host, gp.asarray(host), s, axes, norm)


@pytest.mark.parametrize("name", ["fft2", "ifft2", "rfft2", "irfft2", "fftn", "irfftn"])
def test_default_axes(name):
    host = noise((3, 17, 600), np.float32)
    check(name, host, gp.asarray(host))


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype(dtype):
    host = small_values((12,), dtype)
    for name in "fft", "irfft":
        check(name, host, gp.asarray(host))


def test_no_lines_and_empty_lines():
    check("rfft", np.ones((0, 6)), gp.ones((0, 6)))
    assert_equal(gp.fft.fft(gp.ones((2, 0)), 3), np.zeros((2, 3), complex))


def test_a_nan_stays_in_its_line():
    host = noise((9, 17), np.complex64)
    host[4, 2] = np.nan
    assert np.isnan(gp.fft.fft(host).get()).all(axis=1).tolist() == [n == 4 for n in range(9)]


def test_out_may_be_the_input():
    host = noise((4, 8), np.complex64)
    x = gp.asarray(host)
    earlier = x * 2
    assert gp.fft.fft(x, out=x) is x
    assert_equal(x, gp.fft.fft(host).get())
    assert_equal(earlier, host * 2)


def test_short_lines_take_one_kernel_and_no_transfer():
    x = gp.ones((50, 256), np.float32)
    with counted() as counts:
        np.fft.rfft(x)
    assert (counts.launches, counts.bytes_to_host, counts.bytes_to_device) == (1, 0, 0)


@pytest.mark.parametrize("shape", [(65_537,), (86_017,), (100_003,), (9, 10_007)])
@pytest.mark.parametrize(
    ("name", "dtype"), [("fft", "F"), ("fft", "f"), ("ifft", "f"), ("rfft", "f"), ("irfft", "F")]
)
def test_a_prime_length_peaks_at_eight_times_its_input(name, dtype, shape):
    n = shape[-1]
    host = noise(shape, np.dtype(dtype))[..., : n // 2 + 1 if name == "irfft" else n]
    x = gp.asarray(host)
    with counted() as counts:
        got = getattr(gp.fft, name)(x, n)
    assert x.nbytes + counts.extra_bytes <= 8 * x.nbytes
    exact = getattr(np.fft, name)(host.astype(np.result_type(host, float)), n)
    assert_close(got, exact.astype(got.dtype), FOURIER_ERROR, abs(exact).max())


@given(st.integers(1, 30), st.floats(1e-3, 1e3))
def test_frequencies(n, d):
    assert_equal_if_held(gp.fft.fftfreq(n, d), np.fft.fftfreq(n, d))
    assert_equal_if_held(gp.fft.rfftfreq(n, d), np.fft.rfftfreq(n, d))


@pytest.mark.parametrize("axes", [None, -1, (0, 1)])
def test_shifts(axes):
    host = np.arange(20).reshape(4, 5)
    assert_equal(gp.fft.fftshift(host, axes), np.fft.fftshift(host, axes))
    assert_equal(gp.fft.ifftshift(host, axes), np.fft.ifftshift(host, axes))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda xp, x: xp.fft.fft(x, 0), ValueError, "data points"),
        (lambda xp, x: xp.fft.irfft(x[:, :1]), ValueError, "data points"),
        (lambda xp, x: xp.fft.fft(x, norm="unit"), ValueError, "norm"),
        (lambda xp, x: xp.fft.fft(x, axis=2), IndexError, "axis 2"),
        (lambda xp, x: xp.fft.rfft(x * 1j), TypeError, "real"),
        (lambda xp, x: xp.fft.fftn(x, (2, 2), (0,)), ValueError, "entries"),
        (lambda xp, x: xp.fft.fft(x, out=x), TypeError, "cast"),
        (lambda xp, x: xp.fft.fft(x, out=x[:, 1:] * 1j), ValueError, "shape"),
        (lambda xp, x: xp.fft.fftfreq(2.5), ValueError, "integer"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error):
        call(np, np.ones((2, 4)))
    with pytest.raises(error, match=message):
        call(gp, gp.ones((2, 4)))
