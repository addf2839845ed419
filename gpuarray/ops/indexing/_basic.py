"""`x[key]` and `x[key] = value`, for every kind of key."""

from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _build
from gpuarray.graph._storage import View
from gpuarray.ops import _operands
from gpuarray.ops._compute import masked_write
from gpuarray.ops._operands import Operand
from gpuarray.ops.creation._conversion import asarray, converted
from gpuarray.ops.indexing import _keys, _masked, _places
from gpuarray.ops.indexing._keys import Key, Pick
from gpuarray.ops.shaping._views import shareable


def get_item(x: DeviceArray, key: Any) -> DeviceArray:
    view, kind = x._view, type(key)
    if view.shape:  # the most frequent keys come first
        if kind is slice or (kind is int and len(view.shape) > 1):
            return wrap(_keys.along_first_axis(view, key))
        if kind is int:
            return _element(_keys.along_first_axis(view, key))
        if _is_plain_array(view, key):
            with view.storage.engine.lock:
                if key._view.dtype is dt.BOOL:
                    return wrap(_masked.read(view, key._view))
                return _places.read_rows(view, key)
    view, picks, place, is_element, copies = parts = _keys.parse(shareable(x), key)
    if is_element:
        return _element(view)
    if not picks:
        return wrap(view).copy("K") if copies else wrap(view)
    with view.storage.engine.lock:
        mask = _lone_mask(parts) if picks[0].span == len(view.shape) else None
        if mask is None:
            return _places.Places(view, picks, place).read()
        return wrap(_masked.read(view, mask))


def set_item(x: DeviceArray, key: Any, value: Any) -> None:
    if not x._view.writeable:
        raise ValueError(f"assignment destination is {_operands.READ_ONLY}")
    view, kind = x._view, type(key)
    engine = view.storage.engine
    if (kind is slice or kind is int) and view.shape:
        view = _keys.along_first_axis(view, key)
        source, is_element = assigned_value("assignment", x, value), not view.shape
    else:
        if _is_plain_array(view, key):
            span = len(view.shape) if key._view.dtype is dt.BOOL else 1
            parts = Key(view, [Pick(key, 0, span)], 0, False, False)
        else:
            parts = _keys.parse(view, key)
        view, is_element = parts.view, parts.is_element
        source = assigned_value("assignment", x, value)
        if parts.picks:
            with engine.lock:
                _set_picked(parts, source, len(view.shape) == x.ndim)
            return
    if isinstance(source, DeviceArray) and source._view.dtype is not view.dtype:
        source = _operands.checked_for(view.dtype, source)
    if isinstance(source, DeviceArray):
        if _same_view(source._view, view):  # the end of `x[1:] += y`
            return
        if is_element and source.ndim:
            raise ValueError(f"could not broadcast shape {source.shape} into a single element")
        source = _places.fitted(source, view.shape)
    with engine.lock:
        node = _operands.as_node(engine, _operands.term(source), view.dtype)
        _operands.assign(engine, view, node, deferred=True)


def assigned_value(name: str, x: DeviceArray, value: Any) -> Operand:
    """What to write to `x`: a host scalar, or an array on its device."""
    if isinstance(value, DeviceArray):
        theirs, own = value._view, x._view
        if theirs.storage.engine is not own.storage.engine or theirs.dtype is not own.dtype:
            _operands.common_engine(name, (x, value))
            _operands.warn_if_imaginary_lost(theirs.dtype, own.dtype)
    elif type(value) is not float and not _operands.is_host_scalar(value):
        bare = value.data if isinstance(value, np.ma.MaskedArray) else value  # as NumPy assigns
        value = asarray(bare, x.dtype, device=x.device)
    source: Operand = value
    return source


def _element(view: View) -> DeviceArray:
    engine = view.storage.engine
    with engine.lock:
        return wrap(converted(view, view.dtype, ()), True)


def _is_plain_array(view: View, key: Any) -> bool:
    """Whether `key` is integers for the first axis, or a mask for all, on the view's device."""
    if not isinstance(key, DeviceArray):
        return False
    index = key._view
    if index.storage.engine is not view.storage.engine or not (index.shape and view.shape):
        return False
    return index.shape == view.shape if index.dtype is dt.BOOL else index.dtype.kind in "iu"


def _set_picked(parts: Key, source: Operand, all_axes: bool) -> None:
    view, mask = parts.view, _lone_mask(parts)
    if mask is None:
        _places.Places(view, parts.picks, parts.place).write(source)
        return
    others = len(view.shape) - parts.picks[0].span
    sizes = getattr(source, "shape", ())
    if all_axes and not others and len(sizes) > 1:
        raise TypeError(f"x[mask] = values takes values with at most one axis, not shape {sizes}")
    if sizes[::-1][others - parts.place :][:1] in ((), (1,)):
        _fill_masked(parts, mask, source)
    elif isinstance(source, DeviceArray) and not others and len(sizes) == 1:
        _masked.write(view, mask, source._view)
    else:
        _places.Places(view, parts.picks, parts.place).write(source)


def _fill_masked(parts: Key, mask: View, source: Operand) -> None:
    """Give every place that the mask selects the same value, in one kernel and without waiting."""
    view, pick = parts.view, parts.picks[0]
    engine, after = view.storage.engine, len(view.shape) - pick.axis - pick.span
    others = view.shape[: pick.axis] + view.shape[pick.axis + pick.span :]
    source = _places.fitted(source, (*others[: parts.place], 1, *others[parts.place :]))
    if isinstance(source, DeviceArray) and source.ndim:
        source = source[(None,) * (len(others) + 1 - source.ndim)]
        source = source[(slice(None),) * parts.place + (0, ...)]
        source = source[(slice(None),) * pick.axis + (None,) * pick.span + (...,)]
    mask = mask.restrided(mask.shape + (1,) * after, mask.strides + (0,) * after)
    target, node = masked_write(view, _build.node_of(mask), _operands.term(source))
    _operands.assign(engine, target, node, deferred=True)


def _lone_mask(parts: Key) -> View | None:
    """The key's only array, if that is a mask with any elements."""
    index = parts.picks[0].array
    if len(parts.picks) > 1 or index.dtype.kind != "b" or 0 in index.shape:
        return None
    return _operands.array_operand("indexing", parts.view.storage.engine, index)._view


def _same_view(a: View, b: View) -> bool:
    same_place = a.storage is b.storage and a.offset == b.offset and a.dtype is b.dtype
    return same_place and a.shape == b.shape and a.strides == b.strides
