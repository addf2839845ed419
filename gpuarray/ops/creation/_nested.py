"""Nested sequences that hold device arrays. NumPy would download each of them."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape
from gpuarray.ops import _operands
from gpuarray.ops.creation import _assembly
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device


def holds_arrays(obj: Any) -> bool:
    """Whether `obj` is a sequence with an item, at any depth, that NumPy shouldn't convert.

    Those are device arrays, and masked arrays, whose masks it would drop.
    """
    if not isinstance(obj, _operands.SEQUENCES):
        return False
    level: Sequence[Any] = obj
    for _ in range(_layout.MOST_DIMENSIONS):
        kinds = set(map(type, level))
        if any(issubclass(kind, (DeviceArray, np.ma.MaskedArray)) for kind in kinds):
            return True
        deeper = {kind for kind in kinds if issubclass(kind, _operands.SEQUENCES)}
        if not deeper:
            break
        inner = level if deeper == kinds else (item for item in level if type(item) in deeper)
        level = list(chain.from_iterable(inner))
    return False


def assemble_nested(
    name: str, obj: Sequence[Any], dtype: DTypeLike | None = None, device: Device | None = None
) -> DeviceArray:
    """The array that `obj` describes, by default on the device of the arrays in it."""
    if dtype is not None:
        dt.requested(dtype)  # before the shape's check, since NumPy allows ragged arrays of objects
    leaves: list[Any] = []
    shape = shape_and_leaves(name, obj, leaves)
    device = device or _operands.common_device(name, leaves)
    wanted = None if dtype is None else device._capabilities.require(dtype)
    if wanted is not None:
        leaves = [_operands.checked_scalar(wanted, leaf) for leaf in leaves]
    sources, found = sources_and_dtypes(name, device, leaves, wanted)
    if wanted is None:
        wanted = common_dtype(device, found)
    for own in found:
        _operands.warn_if_imaginary_lost(own, wanted)
    pieces, start = [], 0
    for source in sources:
        corner = _corner(start, shape)
        box = (1,) * (len(shape) - source.ndim) + source.shape
        pieces.append(_assembly.Piece(source, box, corner))
        start += source.size
    return _assembly.assemble(device, pieces, shape, _layout.dense_strides(shape), wanted)


def shape_and_leaves(name: str, obj: Any, leaves: list[Any]) -> Shape:
    """The shape of `obj`. `leaves` gains its device arrays and the host data between them."""
    if not holds_arrays(obj):
        leaves.append(obj)
        return obj.shape if isinstance(obj, DeviceArray) else np.shape(obj)
    first, *others = dict.fromkeys(shape_and_leaves(name, item, leaves) for item in obj)
    if others:
        raise ValueError(
            f"{name}: the sequence is inhomogeneous: it has items of shapes {first} and {others[0]}"
        )
    return (len(obj), *first)


def sources_and_dtypes(
    name: str,
    device: Device,
    values: Sequence[Any],
    dtype: DType | None = None,
    *,
    has_target: bool = False,
) -> tuple[list["_assembly.Source"], set[DType]]:
    """Each value as an array on `device` or on the host, and the dtypes that they bring.

    With `dtype`, host data is converted. If the caller `has_target`, it will do that itself.
    """
    sources: list[_assembly.Source] = []
    dtypes = set()
    for value in values:
        if holds_arrays(value):
            value = assemble_nested(name, value, dtype)
        if not isinstance(value, DeviceArray):
            source = _operands.host_array(name, value, dtype)
        elif value.device is not device:
            source = primitives.download(value)
        else:
            sources.append(value)
            dtypes.add(value.dtype)
            continue
        sources.append(source)
        if dtype is None and not has_target:
            dtypes.add(_operands.own_dtype(device, value, source))
        else:
            dtypes.add(dt.canonical(source.dtype))
    return sources, dtypes


def common_dtype(device: Device, dtypes: set[DType], *weak: complex) -> DType:
    return device._capabilities.fit(dt.canonical(np.result_type(*dtypes, *weak)))


def _corner(position: int, shape: Shape) -> tuple[int, ...]:
    corner = []
    for size in reversed(shape):
        position, index = divmod(position, size or 1)
        corner.append(index)
    return tuple(reversed(corner))
