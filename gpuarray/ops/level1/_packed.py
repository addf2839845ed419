"""Arithmetic on groups of four bytes, each byte wrapping on its own."""

from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray.ops import _operands
from gpuarray.ops.elementwise._ufunc import UFUNCS
from gpuarray.primitives import DeviceArray

__all__ = ["add8pk", "mul8pk", "sub8pk"]


def add8pk(a: Any, b: Any, *, out: DeviceArray | None = None) -> DeviceArray:
    """Add packed bytes, without waiting.

    All operands have one shape, whose last axis is a multiple of 4, and one dtype, int8 or
    uint8. Nothing is promoted or broadcast.

    >>> a = gp.asarray([1, 2, 3, 255], dtype=gp.uint8)
    >>> gp.add8pk(a, a).tolist()
    [2, 4, 6, 254]
    """
    return _packed("add8pk", "add", a, b, out)


def sub8pk(a: Any, b: Any, *, out: DeviceArray | None = None) -> DeviceArray:
    """Subtract packed bytes; the operands are as for `add8pk`."""
    return _packed("sub8pk", "subtract", a, b, out)


def mul8pk(a: Any, b: Any, *, out: DeviceArray | None = None) -> DeviceArray:
    """Multiply packed bytes, keeping each product's low byte; the operands are as for `add8pk`."""
    return _packed("mul8pk", "multiply", a, b, out)


def _packed(name: str, operation: str, a: Any, b: Any, out: DeviceArray | None) -> DeviceArray:
    given = {"a": a, "b": b}
    if out is not None:
        _operands.writeable_view(name, "out", out)
        given["out"] = out
    for label, value in given.items():
        if not isinstance(value, (DeviceArray, np.ndarray)) or value.ndim == 0:
            found = "a scalar" if getattr(value, "ndim", 1) == 0 else type(value).__name__
            raise TypeError(f"{name}: {label} must be an int8 or uint8 array, not {found}")
        if value.dtype not in (dt.INT8, dt.UINT8):
            raise TypeError(
                f"{name}: {label} has dtype {value.dtype}; pass int8 or uint8, "
                "or reinterpret its bytes with .view(gp.uint8)"
            )
        if value.dtype != a.dtype:
            raise TypeError(f"{name}: a has dtype {a.dtype} and {label} has {value.dtype}")
    for label, value in given.items():
        if value.shape[-1] % 4:
            raise ValueError(
                f"{name}: {label} has shape {value.shape}; its last axis must be a multiple of 4"
            )
        if value.shape != a.shape:
            raise ValueError(f"{name}: a has shape {a.shape} and {label} has {value.shape}")
    _operands.common_device(name, given.values())
    result: DeviceArray = UFUNCS[operation](a, b, out=out)
    return result
