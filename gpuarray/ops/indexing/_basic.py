"""Reading and assigning by integers, slices, None and Ellipsis, and assigning through a mask."""

import operator
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _build, _layout
from gpuarray.graph._storage import View
from gpuarray.ops import _operands
from gpuarray.ops._compute import select
from gpuarray.ops._operands import Operand
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.shaping._views import shareable


def get_item(x: DeviceArray, key: Any) -> DeviceArray:
    view, is_element = _indexed(shareable(x), key)
    if not is_element:
        return wrap(view)
    engine = view.storage.engine
    with engine.lock:
        return _operands.new_result(engine, _build.node_of(view), ())


def set_item(x: DeviceArray, key: Any, value: Any) -> None:
    if not x._view.writeable:
        raise ValueError("assignment destination is read-only")
    engine = _operands.common_engine("assignment", (x, key, value))
    if _is_mask(key):
        _set_masked(x, _operands.array_operand("assignment", engine, key), value)
        return
    view, is_element = _indexed(x._view, key)
    source = _source(x, value)
    if isinstance(source, DeviceArray):
        if _same_view(source._view, view):  # the end of `x[1:] += y`
            return
        extra = source.ndim - len(view.shape)
        if extra > 0 and not is_element and source.shape[:extra] == (1,) * extra:
            source = source[(0,) * extra + (...,)]
        if not _layout.broadcasts_to(source.shape, view.shape):
            raise ValueError(
                f"could not broadcast input array from shape {source.shape} into shape {view.shape}"
            )
    with engine.lock:
        _operands.assign(engine, view, _operands.as_node(engine, _operands.term(source), x.dtype))


def _set_masked(x: DeviceArray, mask: DeviceArray, value: Any) -> None:
    if mask.shape != x.shape[: mask.ndim]:
        raise IndexError(f"a boolean index of shape {mask.shape} doesn't match shape {x.shape}")
    source = _source(x, value)
    rest = x.shape[mask.ndim :]
    if isinstance(source, DeviceArray):
        if not _layout.broadcasts_to(source.shape, (1, *rest)):
            raise NotImplementedError(
                f"x[mask] = value takes one value for all selected places, not shape "
                f"{source.shape}; use gp.where(mask, values, x) with values shaped like x"
            )
        if source.ndim > len(rest):
            source = source[0, ...]
    if rest:
        mask = mask[(..., *[None] * len(rest))]
    engine = x._view.storage.engine
    with engine.lock:
        condition, chosen, other = map(_operands.term, (mask, source, x))
        _operands.assign(engine, x._view, select(engine, condition, chosen, other, x.dtype))


def _source(x: DeviceArray, value: Any) -> Operand:
    if isinstance(value, DeviceArray):
        _operands.warn_if_imaginary_lost(value.dtype, x.dtype)
    elif not _operands.is_host_scalar(value):
        value = asarray(value, x.dtype, device=x.device)
    source: Operand = value
    return source


def _same_view(a: View, b: View) -> bool:
    same_place = a.storage is b.storage and a.offset == b.offset and a.dtype is b.dtype
    return same_place and a.shape == b.shape and a.strides == b.strides


def _is_mask(key: Any) -> bool:
    if isinstance(key, list):
        key = np.asarray(key)
    return isinstance(key, bool) or (hasattr(key, "dtype") and key.dtype == dt.BOOL)


def _indexed(view: View, key: Any) -> tuple[View, bool]:
    """The part of `view` that `key` selects, and whether NumPy would give a scalar for it."""
    items = key if isinstance(key, tuple) else (key,)
    ellipses = sum(item is Ellipsis for item in items)
    used = len(items) - ellipses - sum(item is None for item in items)
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > len(view.shape):
        raise IndexError(
            f"too many indices for array: array is {len(view.shape)}-dimensional, "
            f"but {used} were indexed"
        )
    shape: list[int] = []
    strides: list[int] = []
    axis = move = 0
    for item in items if ellipses else (*items, ...):
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is Ellipsis:
            end = axis + len(view.shape) - used
            shape += view.shape[axis:end]
            strides += view.strides[axis:end]
            axis = end
        elif isinstance(item, slice):
            chosen = range(*item.indices(view.shape[axis]))
            shape.append(len(chosen))
            # A step that is never taken can be too large for a kernel's argument.
            taken = (chosen and abs(chosen.step) < 2**31) or len(chosen) > 1
            strides.append(view.strides[axis] * (chosen.step if taken else 1))
            move += chosen.start * view.strides[axis] if chosen else 0
            axis += 1
        else:
            move += _position(item, axis, view.shape[axis]) * view.strides[axis]
            axis += 1
    if len(shape) > _layout.MOST_DIMENSIONS:
        raise IndexError(f"an array has at most {_layout.MOST_DIMENSIONS} axes, got {len(shape)}")
    return view.restrided(tuple(shape), tuple(strides), move), not shape and not ellipses


def _position(item: Any, axis: int, size: int) -> int:
    if type(item) is not int:
        is_array = isinstance(item, (list, tuple, range)) or getattr(item, "ndim", 0) > 0
        if is_array or _is_mask(item):
            raise NotImplementedError(
                "indexing by masks and integer arrays is not supported, except x[mask] = scalar"
            )
        try:
            item = operator.index(item)
        except TypeError:
            raise IndexError(
                f"only integers, slices, Ellipsis and None are valid indices, not {item!r}"
            ) from None
    position: int = item
    if not -size <= position < size:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {size}")
    return position % size
