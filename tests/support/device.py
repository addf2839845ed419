"""What the default device can hold. Tests that don't care about precision take its widest."""

import numpy as np

import gpuarray as gp

_DEVICE = gp.default_device()

HAS_FLOAT64 = _DEVICE._capabilities.float64
KEEPS_SUBNORMALS = _DEVICE._capabilities.subnormals


def held(dtype):
    """The scalar type in which the device holds `dtype`."""
    return _DEVICE._capabilities.fit(np.dtype(dtype)).type


def all_held(*dtypes):
    """The distinct types in which the device holds `dtypes`."""
    return list(dict.fromkeys(map(held, dtypes)))


def as_held(values):
    """Host values, rounded as the device would hold them."""
    values = np.asarray(values)
    return values if HAS_FLOAT64 else values.astype(held(values.dtype), copy=False)


WIDEST = held(np.float64)
WIDEST_COMPLEX = held(np.complex128)
FLOATS = all_held(np.float32, np.float64)


def clear_of_flushing(*arrays):
    """Where no array has a float32 part that this device may take for zero, as OpenCL allows."""
    clear = np.full(np.broadcast_shapes(*map(np.shape, arrays)), True)
    for array in () if KEEPS_SUBNORMALS else arrays:
        for part in np.real(array), np.imag(array):
            if part.dtype == np.float32:
                clear &= ~((part != 0) & (abs(part) < np.finfo(np.float32).tiny))
    return clear
