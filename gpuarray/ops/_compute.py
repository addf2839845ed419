"""Expressions for rows of the operation table, with NumPy's promotion."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _reducers
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import ELEMENTWISE, WHERE, Op, small_power
from gpuarray.ops._operands import Operand, as_expr, constant, promotion_key
from gpuarray.primitives import POWERS, DeviceArray
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device

COMPARISONS = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
_SPECIAL = {"power"}  # rows for which `compute` looks at the values
NEGATIVE_EXPONENT = "Integers to negative integer powers are not allowed."


def compute(
    device: Device,
    name: str,
    *terms: Operand,
    dtype: DType | None = None,
    casting: str = "same_kind",
) -> DeviceArray:
    keys = tuple(map(promotion_key, terms))
    form = _resolve(name, keys, dtype, casting, device._capabilities.float64)
    if name in COMPARISONS and form.inputs[0].kind in "iu":
        return _compare_integers(device, form, *terms)
    operands = tuple([as_expr(device, t, d) for t, d in zip(terms, form.inputs, strict=True)])
    if name == "power":
        return _power(device, form, operands, terms[1])
    return primitives.apply(device, form, operands)


def plain_form(name: str, keys: tuple[Any, ...], device: Capabilities) -> Form | None:
    """The form that the core may apply by itself to operands with these promotion keys.

    It is None if `compute` does more than apply one form, or chooses it by the operands' values.
    """
    if name not in ELEMENTWISE or name in _SPECIAL:
        return None
    form = _resolve(name, keys, None, "same_kind", device.float64)
    if name not in COMPARISONS:
        return form
    is_numpys = form is _resolve(name, keys, None, "same_kind", True)
    return form if is_numpys and len(set(form.inputs)) == 1 else None


def numpys_form(name: str, values: Sequence[Any], dtype: DType | None, casting: Any) -> Form:
    """The form that a device with double precision would apply."""
    return _resolve(name, tuple(map(promotion_key, values)), dtype, casting, True)


def apply_op(device: Device, op: Op, output: DType, *operands: DeviceArray) -> DeviceArray:
    """An operation without a ufunc, on operands that have the right dtypes."""
    return primitives.apply(device, form_of(op, tuple(n.dtype for n in operands), output), operands)


def select(
    device: Device, condition: Operand, chosen: Operand, other: Operand, dtype: DType
) -> DeviceArray:
    choices = as_expr(device, chosen, dtype), as_expr(device, other, dtype)
    return apply_op(device, WHERE, dtype, as_expr(device, condition, dt.BOOL), *choices)


def masked_write(
    view: DeviceArray, condition: Operand, chosen: Operand
) -> tuple[DeviceArray, DeviceArray]:
    """A target and a value for writing `chosen` where `condition` holds, and no other byte."""
    device = view.device
    value = as_expr(device, chosen, view.dtype)
    if view.dtype is dt.BOOL and not (view._whole and primitives.is_pending(view)):
        # Loading a bool makes its byte 0 or 1, which a view of another dtype would show.
        view = view._viewed(dt.UINT8, view.shape, view._steps, view._offset)
    return view, select(device, condition, value, view, view.dtype)


@cache
def _resolve(
    name: str, keys: tuple[Any, ...], dtype: DType | None, casting: Any, float64: bool
) -> Form:
    op = ELEMENTWISE[name]
    options: dict[str, Any] = {"casting": casting}
    if dtype is not None:
        options["signature"] = (*[None] * len(keys), dtype)
    if name in COMPARISONS and keys == (int, int):
        keys = (dt.INT64, int)  # NumPy would compare them as objects
    loop = [dt.canonical(d) for d in op.type_rule.resolve_dtypes((*keys, None), **options)]
    if not float64:
        loop = [dt.SINGLE_OF_DOUBLE.get(d, d) for d in loop]
    return form_of(op, tuple(loop[:-1]), loop[-1])


def _compare_integers(device: Device, form: Form, a: Operand, b: Operand) -> DeviceArray:
    """Compare by value, also where no integer dtype holds both operands."""
    rule = form.op.type_rule
    for number, other, dtype in (a, b, form.inputs[0]), (b, a, form.inputs[1]):
        if type(number) is int and not _limits(dtype)[0] <= number <= _limits(dtype)[1]:
            # It lies beyond every value of the other operand, so it compares as with 0.
            sign = 1 if number > 0 else -1
            answer = rule(sign, 0) if number is a else rule(0, sign)
            return primitives.copy(device, constant(answer, dt.BOOL), getattr(other, "shape", ()))
    x, y = as_expr(device, a, form.inputs[0]), as_expr(device, b, form.inputs[1])
    if x.dtype is y.dtype:
        return primitives.apply(device, form, (x, y))
    # int64 against uint64: a negative operand is the lesser, and the rest are unsigned.
    signed, answer = (x, rule(-1, 0)) if x.dtype.kind == "i" else (y, rule(0, -1))
    unsigned = compute(
        device, form.op.name, *(primitives.cast(device, n, dt.UINT64) for n in (x, y))
    )
    return select(device, compute(device, "less", signed, 0), answer, unsigned, dt.BOOL)


@cache
def _limits(dtype: DType) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _power(
    device: Device, form: Form, operands: tuple[DeviceArray, ...], exponent: Any
) -> DeviceArray:
    base, power = operands
    on_host = not isinstance(exponent, DeviceArray)
    if form.output.kind == "i" and 0 not in base.shape + power.shape:
        if on_host:
            negative = exponent < 0
        else:
            negative = exponent.dtype.kind == "i" and _has_negative(device, exponent)
        if negative:
            raise ValueError(NEGATIVE_EXPONENT)
    if on_host and exponent in POWERS and (form.output.kind in "fc" or exponent in (1, 2)):
        return compute(device, POWERS[exponent], base)
    if on_host and form.output.kind == "f" and (small := small_power(float(exponent.real))):
        return apply_op(device, small[0], form.output, base, constant(small[1], dt.INT32))
    return primitives.apply(device, form, operands)


def _has_negative(device: Device, expr: DeviceArray) -> bool:
    """This waits for the device: the alternative is a wrong number."""
    least = primitives.reduce(device, expr, _reducers.fold("minimum", expr.dtype), (), expr.dtype)
    return bool(primitives.download(least) < 0)
