"""The checks that all level-1 routines share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gpuarray._dtypes import DType
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops._operands import Operand
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


def vectors(
    name: str, given: Mapping[str, Any], written: str = "", others: tuple[Any, ...] = ()
) -> tuple[Device, list[DeviceArray]]:
    """Check that the vectors share a device, a length and a float or complex dtype.

    `given` has them by their names in messages, and `written` names those that must be writeable.
    `others` are the call's other arguments, which must be on the same device.
    """
    device = _operands.common_device(name, (*given.values(), *others))
    views = []
    for label, value in given.items():
        if label in written:
            view = _operands.writeable_view(name, label, value)
        else:
            view = _uploading.array_operand(name, device, value)
        if view.dtype.kind not in "fc":
            raise TypeError(
                f"{name}: {label} has dtype {view.dtype}; level-1 routines take float16, float32, "
                "float64, complex64 and complex128, so convert it with astype"
            )
        if len(view.shape) != 1:
            raise ValueError(f"{name}: {label} has shape {view.shape}; pass a 1-D array")
        views.append(view)
    x, y = views[0], views[-1]
    if x.dtype is not y.dtype:
        raise TypeError(
            f"{name}: x has dtype {x.dtype} and y has {y.dtype}; convert one with astype"
        )
    if x.shape != y.shape:
        raise ValueError(
            f"{name}: x has {x.shape[0]} elements and y has {y.shape[0]}; slice them to one length"
        )
    return device, views


def scalar(name: str, label: str, value: Any, dtype: DType | None = None) -> Operand:
    """Check a host scalar or 0-d array; with a real `dtype`, that it isn't complex."""
    if not isinstance(value, DeviceArray) and type(value) not in _operands.PYTHON_NUMBERS:
        value = _operands.host_array(name, value)[()]
    if getattr(value, "shape", ()):
        raise ValueError(f"{name}: {label} has shape {value.shape}; pass a scalar or a 0-d array")
    if dtype is not None and dtype.kind != "c" and _is_complex(value):
        raise TypeError(f"{name}: {label} is complex, but must convert to {dtype}")
    checked: Operand = value
    return checked


def coefficient(device: Device, value: Operand, dtype: DType) -> DeviceArray:
    return _operands.as_expr(device, value, dtype)


def is_host_zero(value: Operand) -> bool:
    return not isinstance(value, DeviceArray) and bool(value == 0)


def unless_zero(
    device: Device,
    value: Operand,
    general: Callable[[], DeviceArray],
    dropped: Callable[[], DeviceArray],
) -> DeviceArray:
    """`general()`, or `dropped()` if `value` is zero. For a 0-d array the device decides."""
    if not isinstance(value, DeviceArray):
        return dropped() if value == 0 else general()
    full = general()
    return select(device, value, full, dropped(), full.dtype)


def scaled(device: Device, value: Operand, expr: DeviceArray) -> DeviceArray:
    return compute(device, "multiply", coefficient(device, value, expr.dtype), expr)


def _is_complex(value: Operand) -> bool:
    return bool(np.dtype(_operands.promotion_key(value)).kind == "c")
