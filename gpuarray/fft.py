"""Discrete Fourier transforms of any length, on the device, as in `numpy.fft`."""

import numpy.fft as _numpys

from gpuarray.interop._publishing import publish as _publish
from gpuarray.ops.fourier._frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from gpuarray.ops.fourier._transforms import (
    fft,
    fft2,
    fftn,
    hfft,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_publish(globals(), __all__, _numpys)
