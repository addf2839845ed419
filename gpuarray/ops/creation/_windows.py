"""Window functions. They are small tables, which NumPy computes on the host."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _transfer
from gpuarray.ops.creation._filled import chosen_engine, host_number
from gpuarray.runtime._device import Device

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]

_MOST_REMEMBERED = 1 << 14  # points of a window that is kept for the next call


def bartlett(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the triangular window of `M` points, computed on the host."""
    return _table(np.bartlett, device, M)


def blackman(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the Blackman window of `M` points, computed on the host."""
    return _table(np.blackman, device, M)


def hamming(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the Hamming window of `M` points, computed on the host."""
    return _table(np.hamming, device, M)


def hanning(M: int, *, device: Device | None = None) -> DeviceArray:
    """Return the Hann window of `M` points, computed on the host.

    >>> gp.hanning(3).tolist()
    [0.0, 1.0, 0.0]
    """
    return _table(np.hanning, device, M)


def kaiser(M: int, beta: float, *, device: Device | None = None) -> DeviceArray:
    """Return the Kaiser window of `M` points and shape `beta`, computed on the host."""
    return _table(np.kaiser, device, M, beta)


def _table(window: Callable[..., Any], device: Device | None, *arguments: Any) -> DeviceArray:
    engine = chosen_engine(window.__name__, device, arguments)
    points, *others = (host_number(window.__name__, value) for value in arguments)
    dtype = engine.capabilities.fit(dt.FLOAT64)
    engine.pool.check_size(int(points) * dtype.itemsize)
    table = (
        _remembered(window, points, *others)
        if points <= _MOST_REMEMBERED
        else window(points, *others)
    )
    return wrap(_transfer.upload(engine, table, dtype))


@lru_cache(32, typed=True)
def _remembered(window: Callable[..., Any], *arguments: Any) -> Any:
    return window(*arguments)
