"""Devices without float64, made by masking whichever device runs the tests."""

from functools import cache

import numpy as np

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal

SETTING = "GPUARRAY_FLOAT64"


@cache
def without_float64(device):
    return device._masked(float64=False)


@cache
def flushing(device, *, float64):
    """It asks the compiler to flush subnormal numbers, which some do and none must."""
    masked = device._masked(subnormals=False, float64=float64 and device._capabilities.float64)
    masked._engine.programs._options.append("-cl-denorms-are-zero")
    return masked


def narrowed(value):
    host = np.asarray(value)
    return host.astype({"d": np.float32, "D": np.complex64}.get(host.dtype.char, host.dtype))


def assert_narrowed(actual, expected, error=ARITHMETIC_ERROR):
    """NumPy's integers and truth values exactly, and its floats in single precision."""
    if isinstance(expected, (tuple, list)):
        for got, want in zip(actual, expected, strict=True):
            assert_narrowed(got, want, error)
    elif not isinstance(actual, gp.DeviceArray):
        assert type(actual) is type(expected) and actual == expected
    elif error:
        assert_close(actual, narrowed(expected), error)
    else:
        assert_equal(actual, narrowed(expected))
