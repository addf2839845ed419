"""Window functions. A short one is a table from NumPy, and a long one an expression."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.ops.creation import _filled
from gpuarray.ops.creation._filled import chosen_engine, host_number
from gpuarray.ops.elementwise import _special
from gpuarray.ops.elementwise._functions import cos, sqrt
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]

_MOST_TABULATED = 1 << 14  # up to this many points, an upload is quicker than compiling a kernel
# Each window as a function of the position t, which runs from -1 to 1.
_FORMULAS: dict[Callable[..., Any], Callable[..., Any]] = {
    np.bartlett: lambda t: 1 - abs(t),
    np.blackman: lambda t: 0.42 + 0.5 * cos(np.pi * t) + 0.08 * cos(2 * np.pi * t),
    np.hamming: lambda t: 0.54 + 0.46 * cos(np.pi * t),
    np.hanning: lambda t: 0.5 + 0.5 * cos(np.pi * t),
    np.kaiser: lambda t, beta: _special.i0(beta * sqrt(1 - t * t)) / float(np.i0(beta)),
}


def bartlett(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the triangular window of `M` points; a short one is made on the host."""
    return _window(np.bartlett, device, M)


def blackman(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the Blackman window of `M` points; a short one is made on the host."""
    return _window(np.blackman, device, M)


def hamming(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the Hamming window of `M` points; a short one is made on the host."""
    return _window(np.hamming, device, M)


def hanning(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the Hann window of `M` points; a short one is made on the host.

    >>> gp.hanning(3).tolist()
    [0.0, 1.0, 0.0]
    """
    return _window(np.hanning, device, M)


def kaiser(M: int, beta: float, *, device: Device | None = None) -> DeviceArray:
    """Return the Kaiser window of `M` points and shape `beta`; a short one is made on the host."""
    return _window(np.kaiser, device, M, beta)


def _window(window: Callable[..., Any], device: Device | None, *arguments: Any) -> DeviceArray:
    device = chosen_engine(window.__name__, device, arguments)
    points, *others = (host_number(window.__name__, value) for value in arguments)
    dtype = device._capabilities.fit(dt.FLOAT64)
    device._capabilities.check_size(int(points) * dtype.itemsize)
    if points <= _MOST_TABULATED or points % 1:
        return primitives.upload(device, _remembered(window, points, *others), dtype)
    last = int(points) - 1
    steps = _filled.arange(-last, last + 1, 2, device=device)
    result: DeviceArray = _FORMULAS[window](steps / last, *map(float, others))
    return result


@lru_cache(32, typed=True)
def _remembered(window: Callable[..., Any], *arguments: Any) -> Any:
    return window(*arguments)
