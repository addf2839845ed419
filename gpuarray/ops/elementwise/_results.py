"""Where the values of an element-wise call go: `out`, `where`, `casting` and `order`."""

from collections.abc import Callable, Sequence
from typing import Any

from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import masked_write, select
from gpuarray.ops._operands import Operand
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


def targets_of(name: str, out: Any, count: int) -> tuple[Any, ...]:
    """`out` as one array or None for each of `count` results, or as () if it names no array."""
    if out is None:
        return ()
    if not isinstance(out, tuple):
        if count > 1:
            raise TypeError(f"{name}: out must be a tuple of {count} arrays")
        return (out,)
    if len(out) != count:
        raise ValueError(f"{name}: out must have {count} entries, one per result, not {len(out)}")
    return () if all(target is None for target in out) else out


def fit_for_targets(name: str, device: Device, dtype: DType, targets: Sequence[Any]) -> DType:
    """The device's dtype for a result that NumPy computes in `dtype` and writes to `targets`."""
    written = next((t.dtype for t in targets if isinstance(t, DeviceArray)), None)
    return device._capabilities.fit_for(name, dtype, written)


def evaluate(
    name: str,
    build: Callable[[Device, list[Operand], Operand | None], list[DeviceArray]],
    arguments: Sequence[Any],
    targets: tuple[Any, ...],
    where: Any,
    casting: Any,
    order: Any,
) -> list[DeviceArray]:
    """A whole call. `build` makes the results' expressions from the arguments' and the mask's."""
    device = _operands.common_device(name, (*arguments, *targets, where))
    operands = [_uploading.operand(name, device, argument) for argument in arguments]
    mask = None if where is True else _uploading.mask_operand(name, device, where)
    terms = list(operands)
    exprs = build(device, terms, None if mask is None else mask)
    return deliver(name, device, exprs, operands, targets, mask, casting, order)


def deliver(
    name: str,
    device: Device,
    exprs: list[DeviceArray],
    operands: Sequence[Operand],
    targets: tuple[Any, ...],
    mask: Operand | None = None,
    casting: Any = "same_kind",
    order: Any = "K",
) -> list[DeviceArray]:
    """Write each expression to its target, or else make it a new array."""
    layout = "K" if order == "K" else _layout_letter(order, operands)
    if not targets:
        return [_new(device, expr, operands, mask, layout) for expr in exprs]
    views: list[DeviceArray] = []
    values: list[DeviceArray] = []
    for expr, target in zip(exprs, targets, strict=True):
        if target is not None:
            view, value = _assignment(name, device, target, expr, mask, casting)
            views.append(view)
            values.append(value)
    shape = views[0].shape
    if views[-1].shape != shape:
        raise ValueError(f"{name}: the outputs have shapes {shape} and {views[-1].shape}")
    results = [
        _new(device, primitives.copy(device, expr, shape), operands, mask, layout)
        if target is None
        else target
        for expr, target in zip(exprs, targets, strict=True)
    ]
    primitives.assign(views, values)
    return results


def _assignment(
    name: str, device: Device, target: Any, expr: DeviceArray, mask: Operand | None, casting: Any
) -> tuple[DeviceArray, DeviceArray]:
    view = _operands.writeable_view(name, "out", target)
    _operands.check_output(name, view, expr.shape, expr.dtype, casting)
    _operands.warn_if_imaginary_lost(expr.dtype, view.dtype)
    if mask is None:
        return view, primitives.cast(device, expr, view.dtype)
    view, expr = masked_write(view, mask, expr)
    _operands.check_output(name, view, expr.shape, expr.dtype, casting)
    return view, expr


def _new(
    device: Device,
    expr: DeviceArray,
    operands: Sequence[Operand],
    mask: Operand | None,
    layout: str,
) -> DeviceArray:
    if mask is not None:  # NumPy leaves the other elements undefined
        expr = select(device, mask, expr, False, expr.dtype)
    if layout == "K" or not expr.shape:
        return _operands.new_result(device, expr, (*operands, mask))
    axes = range(len(expr.shape))
    strides = _layout.dense_strides(expr.shape, axes[::-1] if layout == "F" else axes)
    return primitives.result(device, expr, strides)


def _layout_letter(order: Any, operands: Sequence[Operand]) -> str:
    """C, F or K. A stands for F if every operand is in Fortran order, and otherwise for C."""
    letter = _layout.order_letter(order)
    if letter != "A":
        return letter
    arrays = (value for value in operands if isinstance(value, DeviceArray))
    return "F" if all(array.flags.f_contiguous for array in arrays) else "C"
