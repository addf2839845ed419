"""Calling the rows for special functions, which have no ufunc in NumPy to decide their dtypes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray.kernels._operations import SPECIAL
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op
from gpuarray.ops._operands import Operand
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.elementwise._results import evaluate, fit_for_targets, targets_of
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["i0"]


def i0(x: Any) -> DeviceArray:
    """The modified Bessel function of the first kind and order 0.

    >>> print(gp.i0(gp.arange(2)).round(3))
    [1.    1.266]
    """
    x = as_array("i0", x)
    return apply_special("i0", x, None, dtype=x.dtype if x.dtype.kind == "f" else None)


def apply_special(
    name: str,
    x: DeviceArray,
    out: Any,
    *,
    where: Any = True,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
    order: Any = "K",
) -> DeviceArray:
    facts = x.device._capabilities
    if dtype is None:
        asked = dt.FLOAT32 if x.dtype is dt.FLOAT32 else dt.FLOAT64
    else:
        asked = facts.permit(dtype)
    found, targets = facts.fit(asked), targets_of(name, out, 1)
    if found.kind != "f" or x.dtype.kind == "c":
        raise TypeError(f"{name}: computes in real floats; got {x.dtype} to compute in {found}")
    if casting == "unsafe":
        fit_for_targets(name, x.device, asked, targets)
    if not np.can_cast(x.dtype, asked, casting):
        raise TypeError(f"{name}: cannot cast {x.dtype} to {found} with casting rule {casting!r}")

    def build(device: Device, terms: list[Operand], mask: Operand | None) -> list[DeviceArray]:
        return [apply_op(device, SPECIAL[name], found, _operands.as_expr(device, terms[0], found))]

    return evaluate(name, build, (x,), targets, where, casting, order)[0]
