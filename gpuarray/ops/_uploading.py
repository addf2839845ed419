"""A call's arguments as operands on the device."""

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.ops._operands import PYTHON_NUMBERS, SEQUENCES, Operand, exposed_array, own_dtype
from gpuarray.ops.creation import _nested
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


def operand(name: str, device: Device, argument: object) -> Operand:
    """Leave device arrays and scalars as they are, and upload anything else."""
    if isinstance(argument, DeviceArray) or type(argument) in PYTHON_NUMBERS:
        return argument  # type: ignore[return-value]
    if isinstance(argument, SEQUENCES):
        return array_operand(name, device, argument)
    host = exposed_array(name, argument)
    if isinstance(host, DeviceArray):
        return host.to_device(device)
    if host.ndim == 0:  # it is rounded where it is used, to a dtype that the device has
        scalar: np.generic = dt.canonical(host.dtype).type(host)
        return scalar
    return primitives.upload(device, host, own_dtype(device, argument, host))


def array_operand(name: str, device: Device, argument: object) -> DeviceArray:
    """Like `operand`, but a scalar becomes a 0-d array."""
    if isinstance(argument, DeviceArray):
        return argument
    if isinstance(argument, SEQUENCES) and _nested.holds_arrays(argument):
        return _nested.assemble_nested(name, argument, None, device)
    host = exposed_array(name, argument)
    if isinstance(host, DeviceArray):
        return host.to_device(device)
    return primitives.upload(device, host, own_dtype(device, argument, host))


def mask_operand(name: str, device: Device, where: object) -> Operand:
    """Numbers and lists count by their truth. As in NumPy, an array must be boolean."""
    mask = operand(name, device, where)
    if not isinstance(mask, DeviceArray):
        return np.bool(mask)
    if mask.dtype == dt.BOOL:
        return mask
    if mask._scalar or isinstance(where, SEQUENCES):
        return mask.astype(dt.BOOL)
    raise TypeError(f"{name}: where must be boolean, not {mask.dtype}")
