"""`x[key]` and `x[key] = value`, for the keys and values that the core leaves."""

from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import masked_write
from gpuarray.ops._operands import Operand
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.indexing import _keys, _masked, _places
from gpuarray.ops.indexing._keys import Key, Pick
from gpuarray.ops.shaping._views import shareable
from gpuarray.primitives import DeviceArray


def get_item(x: DeviceArray, key: Any) -> DeviceArray:
    if _is_plain_array(x, key):
        return _masked.read(x, key) if key.dtype is dt.BOOL else _places.read_rows(x, key)
    view, picks, place, is_element, copies = parts = _keys.parse(shareable(x), key)
    if is_element:
        return primitives.convert(view, view.dtype, (), True)
    if not picks:
        return view._alias().copy("K") if copies else view._alias()
    mask = _lone_mask(parts) if picks[0].span == len(view.shape) else None
    if mask is None:
        return _places.Places(view, picks, place).read()
    return _masked.read(view, mask)._alias()


def set_item(x: DeviceArray, key: Any, value: Any) -> None:
    if not x._writeable:
        raise ValueError(f"assignment destination is {_operands.READ_ONLY}")
    device = x.device
    if _is_plain_array(x, key):
        span = x.ndim if key.dtype is dt.BOOL else 1
        parts = Key(x, [Pick(key, 0, span)], 0, False, False)
    else:
        parts = _keys.parse(x, key)
    view, is_element = parts.view, parts.is_element
    source = assigned_value("assignment", x, value)
    if parts.picks:
        _set_picked(parts, source, view.ndim == x.ndim)
        return
    if isinstance(source, DeviceArray) and source.dtype is not view.dtype:
        source = _operands.checked_scalar(view.dtype, source)
    if isinstance(source, DeviceArray):
        if _same_view(source, view):  # the end of `x[1:] += y`
            return
        if is_element and source.ndim:
            raise ValueError(f"could not broadcast shape {source.shape} into a single element")
        source = _places.fitted(source, view.shape)
    expr = _operands.as_expr(device, source, view.dtype)
    _operands.assign(device, view, expr)


def assigned_value(name: str, x: DeviceArray, value: Any) -> Operand:
    """What to write to `x`: a host scalar, or an array on its device."""
    if isinstance(value, DeviceArray):
        theirs, own = value, x
        if theirs.device is not own.device or theirs.dtype is not own.dtype:
            _operands.common_device(name, (x, value))
            _operands.warn_if_imaginary_lost(theirs.dtype, own.dtype)
    elif type(value) is not float and not _operands.is_host_scalar(value):
        bare = value.data if isinstance(value, np.ma.MaskedArray) else value  # as NumPy assigns
        value = asarray(bare, x.dtype, device=x.device)
    source: Operand = value
    return source


def _is_plain_array(view: DeviceArray, key: Any) -> bool:
    """Whether `key` is integers for the first axis, or a mask for all, on the view's device."""
    if not isinstance(key, DeviceArray):
        return False
    index = key
    if index.device is not view.device or not (index.shape and view.shape):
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
        _masked.write(view, mask, source)
    else:
        _places.Places(view, parts.picks, parts.place).write(source)


def _fill_masked(parts: Key, mask: DeviceArray, source: Operand) -> None:
    """Give every place that the mask selects the same value, in one kernel and without waiting."""
    view, pick = parts.view, parts.picks[0]
    device, after = view.device, len(view.shape) - pick.axis - pick.span
    others = view.shape[: pick.axis] + view.shape[pick.axis + pick.span :]
    source = _places.fitted(source, (*others[: parts.place], 1, *others[parts.place :]))
    if isinstance(source, DeviceArray) and source.ndim:
        source = source[(None,) * (len(others) + 1 - source.ndim)]
        source = source[(slice(None),) * parts.place + (0, ...)]
        source = source[(slice(None),) * pick.axis + (None,) * pick.span + (...,)]
    mask = mask._restrided(mask.shape + (1,) * after, mask._steps + (0,) * after)
    target, expr = masked_write(view, mask, source)
    _operands.assign(device, target, expr)


def _lone_mask(parts: Key) -> DeviceArray | None:
    """The key's only array, if that is a mask with any elements."""
    index = parts.picks[0].array
    if len(parts.picks) > 1 or index.dtype.kind != "b" or 0 in index.shape:
        return None
    return _uploading.array_operand("indexing", parts.view.device, index)


def _same_view(a: DeviceArray, b: DeviceArray) -> bool:
    same_place = (
        primitives.storage_of(a) is primitives.storage_of(b)
        and a._offset == b._offset
        and a.dtype is b.dtype
    )
    return same_place and a.shape == b.shape and a._steps == b._steps
