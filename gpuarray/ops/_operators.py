"""Python's binary operators, where the core's short path doesn't apply."""

from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from gpuarray import primitives
from gpuarray._dtypes import BOOL
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import COMPARISONS, compute
from gpuarray.ops._operands import PYTHON_NUMBERS, is_operand
from gpuarray.ops.elementwise._ufunc import UFUNCS
from gpuarray.primitives import DeviceArray

_NEVER_EQUAL = (NoneType, EllipsisType, str, bytes, slice, type)


def operate(name: str, x: DeviceArray, other: Any, reflected: bool = False) -> Any:
    squares = name == "power" and not reflected and type(other) is int and other == 2
    if squares and x.dtype.kind == "b" and not x._scalar:
        return np.square(x)  # as NumPy's operator does, which gives int8
    if name in ("equal", "not_equal") and (
        isinstance(other, (str, bytes)) or not is_operand(other)  # numpy.str_ counts as an operand
    ):
        return _compare_with_object(name, x, other)
    repeats = name == "multiply" and x._scalar and isinstance(other, _operands.SEQUENCES)
    if repeats or not is_operand(other):  # [0] * x.sum() is a list
        return NotImplemented
    device = _operands.common_device(name, (x, other))
    if name in COMPARISONS and not device._capabilities.float64:
        return UFUNCS[name](*((other, x) if reflected else (x, other)))
    if type(other) not in PYTHON_NUMBERS:
        other = _uploading.operand(name, device, other)
    a, b = x, other
    expr = compute(device, name, b, a) if reflected else compute(device, name, a, b)
    return _operands.new_result(device, expr, (other, x) if reflected else (x, other))


def operate_in_place(name: str, x: DeviceArray, other: Any) -> Any:
    if x._scalar:  # a value: Python rebinds the name
        return operate(name, x, other)
    if not is_operand(other):
        if getattr(other, "__array_ufunc__", None) is None:
            return NotImplemented
        # With NotImplemented, Python would rebind x and not write to it.
        if not hasattr(other, "__pandas_priority__"):  # pandas objects go on as plain values
            return getattr(np, name)(x, other, out=(x,))
    view = _operands.writeable_view(name, "out", x)
    device = _operands.common_device(name, (x, other))
    other = _uploading.operand(name, device, other)
    expr = compute(device, name, view, other)
    _operands.check_output(name, view, expr.shape, expr.dtype, "same_kind")
    _operands.assign(device, view, expr)
    return x


def _compare_with_object(name: str, x: DeviceArray, other: object) -> Any:
    """After NotImplemented from both sides, Python would compare identities and raise nothing."""
    if isinstance(other, _NEVER_EQUAL) or type(other) is object:
        device = x.device
        answer = primitives.copy(device, _operands.constant(name == "not_equal", BOOL), x.shape)
        return _operands.new_result(device, answer, (x,))
    if _operands.outranks_arrays(other):
        return NotImplemented  # an array of another library, which has the operator too
    return getattr(np, name)(x, other)
