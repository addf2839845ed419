"""The transforms of numpy.fft. None waits for the device."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _dtypes as dt
from gpuarray._warnings import warn
from gpuarray.kernels._fourier_source import Form
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.fourier._axis import transform_axis
from gpuarray.primitives import DeviceArray

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


class _Kind(NamedTuple):
    """The forms along the last axis that is transformed. Along the others both are complex."""

    source: Form
    target: Form
    inverse: bool


_FORWARD = _Kind(Form.COMPLEX, Form.COMPLEX, inverse=False)
_INVERSE = _Kind(Form.COMPLEX, Form.COMPLEX, inverse=True)
_FROM_REAL = _Kind(Form.REAL, Form.HALF, inverse=False)
_TO_REAL = _Kind(Form.HALF, Form.REAL, inverse=True)
_FROM_HERMITIAN = _Kind(Form.HALF, Form.REAL, inverse=False)
_TO_HERMITIAN = _Kind(Form.REAL, Form.HALF, inverse=True)


def fft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Return the discrete Fourier transform along `axis`, cut or padded with zeros to `n` points.

    Every length takes O(n log n) time; one without prime factors above 13 is several times faster.
    float16, float32 and complex64 are transformed in single precision, and the rest in double.

    >>> gp.fft.fft(gp.asarray([1.0, 2.0, 3.0, 4.0])).tolist()
    [(10+0j), (-2+2j), (-2+0j), (-2-2j)]
    """
    return _transform("fft", _FORWARD, a, [n], [axis], norm, out)


def ifft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Return the inverse of `fft`."""
    return _transform("ifft", _INVERSE, a, [n], [axis], norm, out)


def rfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Return the first `n // 2 + 1` terms of the transform of real values."""
    return _transform("rfft", _FROM_REAL, a, [n], [axis], norm, out)


def irfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Return the `n` real values whose `rfft` is `a`. By default `n` is even."""
    return _transform("irfft", _TO_REAL, a, [n], [axis], norm, out)


def hfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Return the real transform of `n` points with Hermitian symmetry, given their first half."""
    return _transform("hfft", _FROM_HERMITIAN, a, [n], [axis], norm, out)


def ihfft(
    a: Any, n: int | None = None, axis: int = -1, norm: Norm = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Return the inverse of `hfft`."""
    return _transform("ihfft", _TO_HERMITIAN, a, [n], [axis], norm, out)


def fftn(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return `fft` along each of `axes`, by default all. In the lengths `s`, -1 keeps an axis."""
    return _transform("fftn", _FORWARD, a, s, axes, norm, out)


def ifftn(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return the inverse of `fftn`."""
    return _transform("ifftn", _INVERSE, a, s, axes, norm, out)


def rfftn(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return `rfft` along the last of `axes`, then `fft` along the others."""
    return _transform("rfftn", _FROM_REAL, a, s, axes, norm, out)


def irfftn(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return the inverse of `rfftn`, with the lengths `s`."""
    return _transform("irfftn", _TO_REAL, a, s, axes, norm, out)


def fft2(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return `fftn`, by default along the last two axes."""
    return _transform("fft2", _FORWARD, a, s, axes, norm, out)


def ifft2(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return `ifftn`, by default along the last two axes."""
    return _transform("ifft2", _INVERSE, a, s, axes, norm, out)


def rfft2(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return `rfftn`, by default along the last two axes."""
    return _transform("rfft2", _FROM_REAL, a, s, axes, norm, out)


def irfft2(
    a: Any,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """Return `irfftn`, by default along the last two axes."""
    return _transform("irfft2", _TO_REAL, a, s, axes, norm, out)


def _transform(
    name: str,
    kind: _Kind,
    a: Any,
    lengths: Sequence[int | None] | None,
    axes: Sequence[int] | None,
    norm: Norm,
    out: DeviceArray | None,
) -> DeviceArray:
    device = _operands.common_device(name, [a, out])
    x = _uploading.array_operand(name, device, a)
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    if kind.source is Form.REAL and x.dtype.kind == "c":
        raise TypeError(f"{name}: the input must be real, not {x.dtype}; pass its .real")
    steps = _steps(name, kind, x.shape, lengths, axes)
    power = 0.5 if norm == "ortho" else int(kind.inverse != (norm == "forward"))
    dtype = device._capabilities.fit(dt.canonical(np.result_type(x.dtype, 1j)))
    target = None if out is None else _operands.writeable_view(name, "out", out)
    view = x
    for axis, n, source, result in steps:
        if source is Form.COMPLEX and view.dtype.kind != "c":
            source = Form.REAL
        view = transform_axis(view, axis, n, (source, result), dtype, kind.inverse, n**-power)
    if out is not None and target is not None:
        if target.shape != view.shape:
            raise ValueError(f"{name}: out has shape {target.shape}, not {view.shape}")
        _operands.check_output(name, target, view.shape, view.dtype, "same_kind")
        _operands.assign(device, target, view)
        return out
    if x.dtype is dt.FLOAT16 and kind.target is Form.REAL and len(steps) == 1:
        return view._alias().astype(dt.FLOAT16)  # as in NumPy
    return view._alias() if steps else x


def _steps(
    name: str,
    kind: _Kind,
    shape: tuple[int, ...],
    lengths: Sequence[int | None] | None,
    axes: Sequence[int] | None,
) -> list[tuple[int, int, Form, Form]]:
    """The axis, length and forms of each transform along one axis, in the order to run them."""
    if lengths is not None and not name.endswith("fft"):
        if axes is None:
            warn(f"{name}: s without axes is deprecated since NumPy 2.0", DeprecationWarning)
        if any(length is None for length in lengths):
            warn(
                f"{name}: None in s is deprecated since NumPy 2.0",
                DeprecationWarning,
            )
    if axes is None:
        axes = range(-len(shape if lengths is None else lengths), 0)
    if lengths is None:
        lengths = [None] * len(axes)
    if len(lengths) != len(axes):
        raise ValueError(f"{name}: s has {len(lengths)} entries, but axes has {len(axes)}")
    if not len(axes) and kind.source is not Form.COMPLEX:
        raise IndexError(f"{name}: there must be at least one axis to transform")
    steps = []
    for number, (axis, given) in enumerate(zip(axes, lengths, strict=True), 1):
        axis = normalize_axis_index(axis, len(shape), name)
        forms = kind[:2] if number == len(axes) else _FORWARD[:2]
        if given is None:
            n = 2 * (shape[axis] - 1) if forms[0] is Form.HALF else shape[axis]
        else:
            n = operator.index(given)
            n = shape[axis] if n == -1 and not name.endswith("fft") else n
        if n < 1:
            raise ValueError(f"{name}: invalid number of data points, {n}, along axis {axis}")
        steps.append((axis, n, *forms))
    return steps if kind.target is Form.REAL else steps[::-1]
