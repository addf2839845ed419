"""Running one piece of array code with NumPy and with gpuarray."""

import warnings

import numpy as np
import pytest
from hypothesis import settings

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close

# For tests in which most examples compile a kernel of their own.
few_examples = settings(max_examples=settings().max_examples // 2)


def _on_host(call, arrays):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty slices
        return call(np, *(array.copy() for array in arrays))


def check_call(call, *arrays):
    """`call(xp, *arrays)` stays on the device, and is right relative to its largest value."""
    expected = _on_host(call, arrays)
    with warnings.catch_warnings(action="error", category=gp.HostFallbackWarning):
        actual = call(gp, *map(gp.asarray, arrays))
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for got, want in zip(actual, expected, strict=True):
        sizes = np.abs(want)
        assert_close(got, want, SUM_ERROR, np.max(sizes, where=np.isfinite(sizes), initial=0))


def check_refusal(call, message, *arrays):
    """`call(xp, *arrays)` raises NumPy's kind of exception, with `message`."""
    with pytest.raises(Exception) as expected:
        _on_host(call, arrays)
    with pytest.raises(expected.type, match=message):
        call(gp, *map(gp.asarray, arrays))
