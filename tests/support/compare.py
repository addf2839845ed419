"""Comparing device results with NumPy's. All tolerances live here."""

import numpy as np

import gpuarray as gp
from support.device import all_held, as_held, held

REAL = all_held(np.float16, np.float32, np.float64)
COMPLEX = all_held(np.complex64, np.complex128)
INEXACT = REAL + COMPLEX
INTEGER = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
ALL = [np.bool, *INTEGER, *INEXACT]

# In units of the dtype's epsilon.
FUNCTION_ERROR = 16  # the most that OpenCL allows a math function
ONE_ROUNDING = 1  # the nearest number, or its neighbour
ARITHMETIC_ERROR = 4  # a few roundings in another order
SUM_ERROR = 8  # relative to the sum of the terms' sizes
BACKWARD_ERROR = 30  # of a factorisation, relative to its matrix; as in LAPACK's own tests
FOURIER_ERROR = 8  # relative to the largest term


def _fetch(actual, expected):
    assert isinstance(actual, gp.DeviceArray), f"got {type(actual).__name__}"
    got, want = actual.get(), np.asarray(as_held(expected))
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    return got, want


def _parts(values):
    return np.stack([values.real, values.imag]) if values.dtype.kind == "c" else values


def assert_equal(actual, expected):
    """The same shape, dtype and values. NaN equals NaN, and -0 equals 0."""
    got, want = _fetch(actual, expected)
    np.testing.assert_array_equal(_parts(got), _parts(want))


def assert_same_bits(actual, expected):
    """As `assert_equal`, and zeros have the same sign."""
    got, want = map(_parts, _fetch(actual, expected))
    np.testing.assert_array_equal(got, want)
    if want.dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(got) & (got == 0), np.signbit(want) & (want == 0))


def assert_close(actual, expected, error, scale=None):
    """Within `error` epsilons of `scale`, by default the expected value's own size.

    Infinities and NaN must match, part by part.
    """
    got, want = _fetch(actual, expected)
    if want.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, want)
        return
    info = np.finfo(want.dtype)
    got, want = _parts(got).astype(np.float64), _parts(want).astype(np.float64)
    finite = np.isfinite(want)
    np.testing.assert_array_equal(got[~finite], want[~finite])
    if scale is None:
        scale = np.where(finite, np.abs(want), 0)
        scale = scale.max(axis=0) if actual.dtype.kind == "c" else scale
    allowed = error * (float(info.eps) * np.asarray(scale, float) + float(info.smallest_subnormal))
    wrong = finite & ~(np.abs(got - want) <= allowed)
    assert not wrong.any(), (
        f"got {got[wrong][:8]}, not {want[wrong][:8]}, at {np.argwhere(wrong)[:8]}"
    )


def assert_equal_if_held(actual, expected, scale=None):
    """NumPy's values. They are only close if NumPy needs a precision that the device lacks."""
    dtype = np.asarray(expected).dtype
    if held(dtype) is dtype.type:
        assert_equal(actual, expected)
    else:
        assert_close(actual, expected, ARITHMETIC_ERROR, scale)
