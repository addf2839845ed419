"""Combining values into places that may repeat: `ufunc.at`, `bincount` and histograms."""

import operator
from functools import cache
from math import prod
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _combine, _reducers
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import _resolve, compute, select
from gpuarray.ops.indexing import _bounds, _keys
from gpuarray.ops.indexing._distances import addresses
from gpuarray.ops.indexing._places import Places
from gpuarray.ops.ordering import _sorting
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device

__all__ = ["bincount"]

# Operations that may combine their values in any order, and that have a neutral value.
_PARALLEL = {"add", "multiply", "maximum", "minimum", "fmax", "fmin"}
_PARALLEL |= {"bitwise_and", "bitwise_or", "bitwise_xor"}
_ON_BOOLEANS = {"add": "bitwise_or", "logical_or": "bitwise_or", "logical_xor": "bitwise_xor"}
_ON_BOOLEANS |= {"logical_and": "bitwise_and"}
_WRAPPING = {"add", "subtract", "multiply"}
# Widening a narrow target passes over all of it, and a sort passes over the values about this
# often. So a target with more elements for each value is updated by sorting.
_WIDENED_PER_VALUE = 8


def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> DeviceArray:
    """How often each number from 0 occurs in `x`, or the sum of the `weights` that go with it.

    This waits for the largest number, unless `x` is unchanged since the last time. On a GPU the
    weights are added in no fixed order, so the last bits of their sums can vary between runs.

    >>> gp.bincount([1, 3, 1]).tolist()
    [0, 2, 0, 1]
    """
    device = _operands.common_device("bincount", (x, weights))
    bins, size = _uploading.array_operand("bincount", device, x), operator.index(minlength)
    if len(bins.shape) != 1:
        raise ValueError(f"bincount: x must be a vector, not shape {bins.shape}")
    (length,) = bins.shape
    if bins.dtype.kind not in "biu" and (length or hasattr(x, "dtype")):
        raise TypeError(f"bincount: x must hold integers, not {bins.dtype}")
    if size < 0:
        raise ValueError(f"bincount: minlength must not be negative, got {size}")
    if weights is not None:
        weights = _uploading.array_operand("bincount", device, weights)
        if weights.shape != bins.shape:
            raise ValueError(f"bincount: weights has shape {weights.shape}, and x {bins.shape}")
        if weights.dtype.kind == "c":
            raise TypeError(f"bincount: weights must be real, not {weights.dtype}")
    if length:
        ((low, high, _),) = _bounds.tight_enough([bins], [range(size)])
        if low < 0:
            raise ValueError(f"bincount: x must not be negative, but it holds {low}")
        size = max(size, high + 1)
    values = None
    if weights is not None and length:
        real = device._capabilities.fit(dt.FLOAT64)
        values = primitives.cast(device, weights, real)
    return totals(device, bins, values, size)


def totals(
    device: Device, bins: DeviceArray, weights: DeviceArray | None, size: int
) -> DeviceArray:
    """For each of `size` bins, how many of the integers `bins` name it, or their total weight.

    A negative bin is skipped, and the others must be in range.
    """
    dtype = dt.INT64 if weights is None else weights.dtype
    device._capabilities.check_size(size * dtype.itemsize)
    shape = bins.shape if weights is None else _layout.broadcast_shapes(bins.shape, weights.shape)
    empty = not size or 0 in shape
    form = _uniform("add", dt.UINT32 if weights is None else _bin_dtype(dtype))
    work = None if empty else _combine.into_bins(form, shape, size, dtype, device._capabilities)
    values = _operands.as_expr(device, 1 if weights is None else weights, form.output)
    if work is not None:
        return _binned(device, "add", work, [bins, values], size, dtype)
    wide = dt.INT64 if weights is None else form.output
    result = primitives.scratch(device, wide, (size,), zeroed=True)
    if not empty:
        bins, values = (
            primitives.cast(device, bins, dt.INT64),
            primitives.cast(device, values, wide),
        )
        _update(_uniform("add", wide), result, shape, bins, values, parallel=True)
    return result._alias().astype(dtype, copy=False)


def combine_at(name: str, a: Any, indices: Any, b: Any = None) -> None:
    """`ufunc.at` for the table's row `name`."""
    label = f"{name}.at"
    if name not in ELEMENTWISE:
        raise ValueError(f"{label}: only a function with one result has this method")
    if (b is None) != (ELEMENTWISE[name].type_rule.nin == 1):
        raise ValueError(f"{label}: a function of two inputs takes b, and one of one input doesn't")
    whole = _operands.writeable_view(label, "a", a)
    device = _operands.common_device(label, (a, b))
    parts = _keys.parse(whole, indices)
    view, given = parts.view, [] if b is None else [_uploading.operand(label, device, b)]
    keys = (view.dtype, _own_dtype(name, view.dtype, *given)) if given else (view.dtype,)
    form = _form(label, name, keys, device._capabilities)
    _operands.warn_if_imaginary_lost(form.output, view.dtype)
    places = Places(view, parts.picks, parts.place) if parts.picks else None
    shape = view.shape if places is None else places.shape
    sizes = getattr(given[0], "shape", ()) if given else ()
    if sizes != shape and not _layout.broadcasts_to(sizes, shape):
        raise ValueError(f"{label}: b has shape {sizes}, which doesn't broadcast to {shape}")
    if 0 in shape:
        return
    term = given[0] if given else 0
    if form.inputs[-1].kind in "iu" and _operands.is_host_scalar(term):
        term = np.asarray(term).astype(form.inputs[-1]).item()  # -1 wraps if it is unsigned
    values = _operands.as_expr(device, term, form.inputs[-1])
    if name == "power" and form.output.kind == "i":
        compute(device, name, values, values)  # which refuses a negative exponent
    if places is None:
        old = primitives.cast(device, view, form.inputs[0])
        operands = (old, values)[: len(form.inputs)]
        _operands.assign(device, view, primitives.apply(device, form, operands))
    else:
        _combine_places(form, places, values)


def _form(label: str, name: str, keys: tuple[DType, ...], facts: Capabilities) -> Form:
    """The operation on the target's dtype, which is the first key, and that of the values."""
    form = _resolve(name, keys, None, "unsafe", True)
    if facts.fit(form.inputs[0]) is form.inputs[0]:
        return _resolve(name, keys, None, "unsafe", facts.float64)
    if name in _WRAPPING and all(key.kind in "iu" for key in keys):
        return _uniform(name, keys[0])  # NumPy takes doubles only for want of a common integer
    facts.fit_for(label, form.inputs[0], keys[0])
    return _resolve(name, keys, None, "unsafe", False)


def _own_dtype(name: str, target: DType, value: _operands.Operand) -> DType:
    """To `ufunc.at`, a Python number is not weak.

    But if a target of floats can hold it, a sum needs no more precision to round the same.
    """
    if isinstance(value, DeviceArray):
        return value.dtype
    own = _operands.promoted([value])
    if name in ("add", "subtract") and target.kind == "f" and own.kind != "c":
        with np.errstate(all="ignore"):
            return target if target.type(value).item() == own.type(value).item() else own
    return own


def _combine_places(form: Form, places: Places, values: DeviceArray) -> None:
    device, view, name = places.device, places.view, _parallel_name(form, places.view.dtype)
    if name is None:
        _update(form, view, places.shape, places.distances(), values, parallel=False)
        return
    facts, size = device._capabilities, prod(view.shape)
    # Integers wrap alike at any width, but a float must not be rounded before it is added.
    working = form.output if view.dtype.kind in "fc" else view.dtype
    own = primitives.cast(device, values, working)
    if form.op.name == "subtract":
        own = compute(device, "negative", own)
    wide = _uniform(name, _bin_dtype(working))
    work = _combine.into_bins(wide, places.shape, size, wide.output, facts)
    # Bins rewrite every element, and that would make the byte of a bool 0 or 1.
    binned = work is not None and (facts.kernel_shape == "gpu" or work.rows > 1)
    if work is not None and binned and view.dtype is not dt.BOOL:
        elements = [places.positions(), primitives.cast(device, own, wide.output)]
        bins = _binned(device, name, work, elements, size, wide.output)
        new = bins._restrided(view.shape, _layout.dense_strides(view.shape))
        old = primitives.cast(device, view, wide.output)
        expr = primitives.apply(device, wide, (old, new))
        if name == "add" and wide.output.kind in "fc":  # an empty bin would turn -0 into 0
            expr = select(device, new, expr, old, wide.output)
        _operands.assign(device, view, expr)
    elif facts.kernel_shape == "gpu" and working is view.dtype:
        _update(_uniform(name, working), view, places.shape, places.distances(), own, parallel=True)
    elif facts.kernel_shape == "gpu" and size <= _WIDENED_PER_VALUE * prod(places.shape):
        copy = primitives.convert(view, working, _layout.dense_strides(view.shape))
        _update(_uniform(name, working), copy, places.shape, places.positions(), own, parallel=True)
        _operands.assign(device, view, copy)
    else:
        _update(form, view, places.shape, places.distances(), values, parallel=False)


def _parallel_name(form: Form, target: DType) -> str | None:
    """An operation in the target's dtype that does the work of `form` in any order, if any does."""
    name = "add" if form.op.name == "subtract" else form.op.name
    if form.output is target and form.inputs[0] is target:
        name = _ON_BOOLEANS.get(name, name) if target is dt.BOOL else name
        # Partial products could overflow, where the running product doesn't.
        return name if name in _PARALLEL and (name != "multiply" or target.kind in "biu") else None
    kinds = {form.output.kind, target.kind}
    return name if name == "add" and (len(kinds) == 1 or kinds == {"i", "u"}) else None


def _update(
    form: Form,
    view: DeviceArray,
    shape: Shape,
    places: DeviceArray,
    values: DeviceArray,
    *,
    parallel: bool,
) -> None:
    """Combine `values` at the distances `places` in `view`: in their order, unless `parallel`."""
    device = view.device
    facts, places = device._capabilities, addresses(view, places)
    if facts.kernel_shape != "gpu":
        work = _combine.in_order(form, view.dtype, shape, facts)
    elif parallel and _combine.has_atomics(form, facts):
        work = _combine.atomically(form, shape, facts)
    else:
        keys, data = (_flattened(device, expr, shape) for expr in (places, values))
        order = _sorting.argsort(keys._alias(), stable=True)
        places, values = primitives.gather(keys, order), primitives.gather(data, order)
        shape = keys.shape
        work = _combine.by_runs(form, view.dtype, shape, facts)
    primitives.consume(work, [places, values], [view])


def _binned(
    device: Device,
    name: str,
    bins: _combine.Bins,
    elements: list[DeviceArray],
    size: int,
    dtype: DType,
) -> DeviceArray:
    work, count, own = bins
    rows = primitives.scratch(device, own, (count, size) if count > 1 else (size,))
    primitives.consume(work, elements, [rows])
    if count == 1:
        return rows if own is dtype else primitives.convert(rows, dtype, (1,))
    reducer = _reducers.fold(name, dt.accumulator(dtype))
    return primitives.reduce(device, rows, reducer, (1,), dtype)


def _flattened(device: Device, expr: DeviceArray, shape: Shape) -> DeviceArray:
    view = primitives.result(
        device, primitives.copy(device, expr, shape), _layout.dense_strides(shape)
    )
    return view._restrided((prod(shape),), (1,))


@cache
def _uniform(name: str, dtype: DType) -> Form:
    return form_of(ELEMENTWISE[name], (dtype, dtype), dtype)


def _bin_dtype(dtype: DType) -> DType:
    """Atomic functions take at least 32 bits."""
    return dtype if dtype.itemsize >= 4 else dt.FLOAT32 if dtype.kind == "f" else dt.INT32
