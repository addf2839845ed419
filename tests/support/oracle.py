"""Making one call in NumPy and in gpuarray, and comparing all that comes back."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_same_bits
from support.strategies import Twin


def agree(call, *arguments, compare=assert_same_bits, layout=True):
    """`call(xp, *arguments)` gives the same arrays, or raises the same error, in both libraries.

    Each gets its own side of a `Twin`. The results must also share memory with the same twins,
    and with `layout` have the same strides. Returns both results, or None after an error.
    """
    twins = [argument for argument in arguments if isinstance(argument, Twin)]
    on_host = [a.host if isinstance(a, Twin) else a for a in arguments]
    on_device = [a.device if isinstance(a, Twin) else a for a in arguments]
    try:
        expected = call(np, *on_host)
    except (ValueError, TypeError, IndexError, OverflowError, ZeroDivisionError) as error:
        with pytest.raises(type(error)):
            call(gp, *on_device)
        return None
    actual = call(gp, *on_device)
    several = isinstance(expected, list | tuple)
    assert not several or type(actual) is type(expected)
    for got, want in zip(actual, expected, strict=True) if several else [(actual, expected)]:
        if not isinstance(got, gp.DeviceArray):
            assert not isinstance(want, np.ndarray)
            np.testing.assert_equal(got, want)
            continue
        for twin in twins:
            shared = np.shares_memory(want, twin.host_base)
            assert gp.shares_memory(got, twin.device_base) == shared
        if layout and want.size:
            assert _steps(got) == _steps(want)
        compare(got, want)
    return actual, expected


def from_storage(twin):
    """A comparison for views of `twin`, which finds their elements without a kernel."""

    def compare(got, want):
        if not np.shares_memory(want, twin.host_base):
            assert_same_bits(got, want)
            return
        start = (want.ctypes.data - twin.host_base.ctypes.data) // want.itemsize
        assert (got.shape, got.dtype, got._offset) == (want.shape, want.dtype, start)
        assert _steps(got) == _steps(want)

    return compare


def _steps(x):
    """In elements, which are narrower on a device without float64."""
    return [step / x.itemsize for size, step in zip(x.shape, x.strides, strict=True) if size > 1]
