"""What the functions that are composed from ufuncs share."""

from collections.abc import Callable
from typing import Any

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import FROM_PARTS, IMAG_PART, REAL_PART, Op
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.elementwise._applying import applied
from gpuarray.primitives import DeviceArray


def as_array(name: str, value: Any, *others: Any) -> DeviceArray:
    """`value` as an array, on the device of the call's other arguments."""
    if isinstance(value, DeviceArray) and not others:
        return value
    return _uploading.array_operand(name, _operands.common_device(name, (value, *others)), value)


def parts(z: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
    """The parts of complex `z` as values, which fuse where the views `.real` and `.imag` don't."""
    real = dt.real_counterpart(z.dtype)
    return _applied(REAL_PART, real, z), _applied(IMAG_PART, real, z)


def part_by_part(function: Callable[[DeviceArray], DeviceArray], x: DeviceArray) -> DeviceArray:
    """Apply a real function that keeps the dtype to `x`, or to both its parts if it is complex."""
    if x.dtype.kind != "c":
        return function(x)
    return _applied(FROM_PARTS, x.dtype, *map(function, parts(x)))


def _applied(op: Op, output: DType, *arrays: DeviceArray) -> DeviceArray:
    form = form_of(op, tuple(x.dtype for x in arrays), output)
    return applied(arrays[0].device, form, arrays)
