"""Joining arrays."""

from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _build, _layout
from gpuarray.graph._storage import allocate_view
from gpuarray.ops import _operands
from gpuarray.ops.shaping._axes import expand_dims, on_one_device

__all__ = ["concat", "concatenate", "stack"]


def concatenate(
    arrays: Sequence[Any],
    /,
    axis: int | None = 0,
    *,
    dtype: DTypeLike | None = None,
) -> DeviceArray:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    parts = on_one_device("concatenate", list(arrays))
    if not parts:
        raise ValueError("need at least one array to concatenate")
    if axis is None:
        parts, axis = [x.reshape(-1) for x in parts], 0
    first = parts[0].shape
    axis = normalize_axis_index(axis, len(first))
    for x in parts:
        if x.ndim != len(first) or x.shape[:axis] + x.shape[axis + 1 :] != (
            first[:axis] + first[axis + 1 :]
        ):
            raise ValueError(f"concatenate: shapes {first} and {x.shape} don't match")
    engine = parts[0]._view.storage.engine
    found = (
        _operands.result_type(engine, parts)
        if dtype is None
        else engine.capabilities.require(dtype)
    )
    shape = (*first[:axis], sum(x.shape[axis] for x in parts), *first[axis + 1 :])
    result = allocate_view(engine, found, shape, _layout.dense_strides(shape))
    start = 0
    with engine.lock:
        for x in parts:
            place = result.restrided(x.shape, result.strides, start * result.strides[axis])
            _operands.assign(engine, place, _build.node_of(x._view))
            start += x.shape[axis]
    return wrap(result)


concat = concatenate


def stack(arrays: Sequence[Any], axis: int = 0, *, dtype: DTypeLike | None = None) -> DeviceArray:
    """Join arrays of one shape along a new axis."""
    parts = on_one_device("stack", list(arrays))
    if len({x.shape for x in parts}) > 1:
        raise ValueError("stack: all input arrays must have the same shape")
    return concatenate([expand_dims(x, axis) for x in parts], axis, dtype=dtype)
