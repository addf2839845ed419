"""A new array for a form that the caller has chosen, such as `where`'s."""

from collections.abc import Sequence
from typing import Any

from gpuarray import primitives
from gpuarray.kernels._expression import Form
from gpuarray.ops._operands import as_expr
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


def applied(device: Device, form: Form, operands: Sequence[Any]) -> DeviceArray:
    """A pending array for `form` of arrays on `device` and host scalars, which it converts."""
    inputs = [as_expr(device, x, dtype) for x, dtype in zip(operands, form.inputs, strict=True)]
    found = primitives.apply(device, form, inputs)
    return primitives.result(device, found, None, not found.shape)
