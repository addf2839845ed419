"""The frequencies of a transform's terms, and their order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray._layout import normalise_axes
from gpuarray.ops import _operands
from gpuarray.ops.creation import _conversion, _filled
from gpuarray.ops.shaping import _roll_and_tile
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


def fftfreq(
    n: int, d: Any = 1.0, device: Device | None = None, *, dtype: DTypeLike | None = None
) -> DeviceArray:
    """Return the frequency of each term of `fft`, for `n` samples that are `d` apart.

    >>> gp.fft.fftfreq(4, 0.5).tolist()
    [0.0, 0.5, -1.0, -0.5]
    """
    return _frequencies("fftfreq", n, d, device, dtype, signed=True)


def rfftfreq(
    n: int, d: Any = 1.0, device: Device | None = None, *, dtype: DTypeLike | None = None
) -> DeviceArray:
    """Return the frequency of each term of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, device, dtype, signed=False)


def fftshift(x: Any, axes: int | Sequence[int] | None = None) -> DeviceArray:
    """Move the term of frequency zero to the middle of each of `axes`, by default all."""
    return _shift(x, axes, 1)


def ifftshift(x: Any, axes: int | Sequence[int] | None = None) -> DeviceArray:
    """Undo `fftshift`."""
    return _shift(x, axes, -1)


def _frequencies(
    name: str, n: Any, d: Any, device: Device | None, dtype: DTypeLike | None, signed: bool
) -> DeviceArray:
    if not isinstance(n, int | np.integer | DeviceArray) or np.asarray(n).dtype.kind not in "iu":
        raise ValueError(f"{name}: n must be an integer, not {n!r}")
    n = int(n)
    if n < 0:
        raise ValueError(f"{name}: n must not be negative, got {n}")
    if dtype is not None and np.dtype(dtype).kind != "f":
        raise ValueError(f"{name}: dtype must be a real floating type, not {np.dtype(dtype)}")
    device = device or _operands.common_device(name, [d])
    cycles = _filled.arange(n if signed else n // 2 + 1, device=device)
    if signed:
        cycles = cycles - n * (cycles > (n - 1) // 2)
    spacing = 1.0 / (n * d)
    result = cycles * (float(spacing) if isinstance(spacing, float) else spacing)
    return result if dtype is None else result.astype(dtype)


def _shift(x: Any, axes: int | Sequence[int] | None, sign: int) -> DeviceArray:
    array = _conversion.asarray(x)
    listed = range(array.ndim) if axes is None else np.atleast_1d(axes).tolist()
    chosen = tuple(normalise_axes(axis, array.ndim)[0] for axis in listed)
    if not chosen:
        return array.copy()
    return _roll_and_tile.roll(
        array, tuple(sign * (array.shape[axis] // 2) for axis in chosen), chosen
    )
