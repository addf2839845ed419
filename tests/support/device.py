"""What the default device can hold. Tests that don't care about precision take its widest."""

import numpy as np

import gpuarray as gp

_CAPABILITIES = gp.default_device()._capabilities

HAS_FLOAT64 = _CAPABILITIES.float64
KEEPS_SUBNORMALS = _CAPABILITIES.subnormals


def held(dtype):
    """The scalar type in which the device holds `dtype`."""
    return _CAPABILITIES.fit(np.dtype(dtype)).type


def all_held(*dtypes):
    """The distinct types in which the device holds `dtypes`."""
    return list(dict.fromkeys(map(held, dtypes)))


WIDEST, WIDEST_COMPLEX = held(np.float64), held(np.complex128)
WIDEST_NAME, WIDEST_BYTES = WIDEST.__name__, np.dtype(WIDEST).itemsize
FLOATS = all_held(np.float32, np.float64)


def as_held(values):
    """NumPy's values, rounded as the device would hold them."""
    if HAS_FLOAT64 or isinstance(values, gp.DeviceArray):
        return values
    values = values if isinstance(values, np.ndarray | np.generic) else np.asarray(values)
    return values.astype(held(values.dtype)) if values.dtype.char in "dD" else values


def for_widest(tolerance):
    """A tolerance for float64, as the same number of epsilons of the device's widest float."""
    return tolerance * float(np.finfo(WIDEST).eps) / float(np.finfo(np.float64).eps)


def clear_of_flushing(*arrays):
    """Where no array has a float32 part that this device may take for zero, as OpenCL allows."""
    clear = np.full(np.broadcast_shapes(*map(np.shape, arrays)), True)
    for array in () if KEEPS_SUBNORMALS else arrays:
        for part in np.real(array), np.imag(array):
            if part.dtype == np.float32:
                clear &= ~((part != 0) & (abs(part) < np.finfo(np.float32).tiny))
    return clear
