"""Joining arrays. No join waits for the device, unless it has host data to upload."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.kernels._axes import Layout
from gpuarray.ops import _operands
from gpuarray.ops.creation import _nested
from gpuarray.ops.creation._assembly import Piece, Source, assemble
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.creation._filled import as_shape
from gpuarray.ops.shaping._axes import moveaxis
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = [
    "append",
    "block",
    "column_stack",
    "concat",
    "concatenate",
    "dstack",
    "hstack",
    "stack",
    "vstack",
]

_MOST_REMEMBERED = 32  # parts of a join whose arrangement is kept for the next call
_DTYPE, _LAYOUT = (
    operator.attrgetter("dtype"),
    operator.attrgetter("shape", "_steps"),
)


def concatenate(
    arrays: Sequence[Any],
    /,
    axis: int | None = 0,
    out: DeviceArray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> DeviceArray:
    """Join arrays along an existing axis, or flattened if `axis` is None.

    >>> gp.concatenate([[0], gp.arange(5, 7)]).tolist()
    [0, 5, 6]
    """
    if axis is None:
        return join("concatenate", arrays, _flat, 0, dtype, casting, out, weak=True)
    return join("concatenate", arrays, tuple, axis, dtype, casting, out)


concat = concatenate


def stack(
    arrays: Sequence[Any],
    axis: int = 0,
    out: DeviceArray | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> DeviceArray:
    """Join arrays of one shape along a new axis.

    >>> gp.stack([gp.arange(2), [7, 8]], axis=1).tolist()
    [[0, 7], [1, 8]]
    """
    return join("stack", arrays, _with_new_axis(operator.index(axis)), axis, dtype, casting, out)


def hstack(
    tup: Sequence[Any], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> DeviceArray:
    """Join vectors end to end, or other arrays along their second axis."""
    return join("hstack", tup, _with_one_axis, None, dtype, casting)


def vstack(
    tup: Sequence[Any], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> DeviceArray:
    """Join arrays along their first axis. A vector counts as a row."""
    return join("vstack", tup, _as_rows, 0, dtype, casting)


def dstack(tup: Sequence[Any]) -> DeviceArray:
    """Join arrays along their third axis, shaped as by `atleast_3d`."""
    return join("dstack", tup, _as_layers, 2)


def column_stack(tup: Sequence[Any]) -> DeviceArray:
    """Join arrays along their second axis. A vector counts as a column."""
    return join("column_stack", tup, _as_columns, 1)


def append(arr: Any, values: Any, axis: int | None = None) -> DeviceArray:
    """Return a copy of `arr` with `values` after it; both are flattened if `axis` is None."""
    return join("append", (arr, values), _flat if axis is None else tuple, axis or 0)


def block(arrays: Any) -> DeviceArray:
    """Join nested lists of arrays: the innermost along the last axis, and so on outwards.

    >>> gp.block([[gp.eye(2), gp.ones((2, 1))], [7, 8, 9]]).tolist()
    [[1.0, 0.0, 1.0], [0.0, 1.0, 1.0], [7.0, 8.0, 9.0]]
    """
    leaves: list[Any] = []
    depth = _block_leaves(arrays, leaves)
    if not depth:
        return asarray(arrays, order="C", copy=True)
    device = _operands.common_device("block", leaves)
    sources, dtypes = _nested.sources_and_dtypes("block", device, leaves)
    ndim = max(depth, *(source.ndim for source in sources))
    remaining = iter(sources)

    def arranged(item: Any, axis: int) -> tuple[Shape, list[Piece]]:
        if axis == ndim:
            source = next(remaining)
            shape = _raised(source.shape, ndim)
            return shape, [Piece(source, shape, (0,) * ndim)]
        shapes, groups = zip(*(arranged(inner, axis + 1) for inner in item), strict=True)
        shape, corners = _end_to_end("block", shapes, axis)
        return shape, [
            piece._replace(corner=tuple(map(operator.add, piece.corner, corner)))
            for group, corner in zip(groups, corners, strict=True)
            for piece in group
        ]

    shape, pieces = arranged(arrays, ndim - depth)
    dtype = _nested.common_dtype(device, dtypes)
    order = _memory_order([p.shape for p in pieces], [(s.shape, s.strides) for s in sources])
    return assemble(device, pieces, shape, _layout.dense_strides(shape, order), dtype)


def join(
    name: str,
    arrays: Sequence[Any],
    shaped: Callable[[Shape], Shape],
    axis: int | None,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
    out: DeviceArray | None = None,
    *,
    weak: bool = False,
) -> DeviceArray:
    """Join along `axis`, or along hstack's axis if it is None.

    `shaped` gives the shape that a part counts as. The part itself isn't reshaped, which would
    store a pending one. If `weak`, Python's numbers take the dtype of the other parts.
    """
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"{name}: pass a sequence, such as a list, not {type(arrays).__name__}")
    if not len(arrays):
        raise ValueError(f"{name}: need at least one array")
    _operands.check_casting(casting)
    if out is not None:
        if dtype is not None:
            raise TypeError(f"{name}: pass out or dtype, not both")
        dtype = _operands.writeable_view(name, "out", out).dtype
    is_rows = isinstance(arrays, (DeviceArray, np.ndarray)) and arrays.dtype != object
    values: list[Any] = [arrays] if is_rows else list(arrays)
    plain = dtype is None and _alike_arrays(values)
    if not plain:
        values = [asarray(v) if _nested.holds_arrays(v) else v for v in values]
    device = _operands.common_device(name, [*values, out])
    sources, wanted = (
        (values, values[0].dtype)
        if plain
        else _converted(name, device, values, dtype, casting, weak)
    )
    if plain and not is_rows:
        # Only the order of a part's strides matters, so they may count elements or bytes.
        layouts = tuple(map(_LAYOUT, sources))
    else:
        layouts = tuple([(part.shape[is_rows:], part.strides[is_rows:]) for part in sources])
    arrange = _remembered_arrangement if len(layouts) <= _MOST_REMEMBERED else _arrangement
    axis = None if axis is None else operator.index(axis)
    axis, shape, strides, boxes, corners = arrange(name, shaped, axis, layouts)
    if is_rows:
        rows = asarray(sources[0], wanted, device=device).reshape(len(arrays), *shape)
        shape = (*shape[:axis], len(arrays) * shape[axis], *shape[axis + 1 :])
        parts, order = moveaxis(rows, 0, axis), _memory_order(boxes, layouts)
        # The parts' axis lies just outside the one that it merges with.
        split = [n + (n > axis) for n in order]
        split.insert(order.index(axis) + 1, axis + 1)
        copy = primitives.convert(parts, wanted, _layout.dense_strides(parts.shape, split))
        result = copy._alias().reshape(shape)
    else:
        result = assemble(device, list(map(Piece, sources, boxes, corners)), shape, strides, wanted)
    if out is None:
        return result
    if out.shape != shape:
        raise ValueError(f"{name}: out has shape {out.shape}, but the result has shape {shape}")
    out[...] = result
    return out


def _alike_arrays(values: list[Any]) -> bool:
    on_device = all(map(isinstance, values, repeat(DeviceArray)))
    return on_device and len({*map(_DTYPE, values)}) == 1


def _arrangement(
    name: str, shaped: Callable[[Shape], Shape], axis: int | None, layouts: tuple[Layout, ...]
) -> tuple[int, Shape, Strides, list[Shape], list[Shape]]:
    """The axis, the result's shape and strides, and the box and the corner of each part."""
    boxes = [shaped(shape) for shape, _ in layouts]
    if not boxes[0]:
        raise ValueError(f"{name}: zero-dimensional arrays have no axis to join along; use stack")
    ndim = len(boxes[0])
    axis = min(1, ndim - 1) if axis is None else normalize_axis_index(axis, ndim)
    shape, corners = _end_to_end(name, boxes, axis)
    strides = _layout.dense_strides(as_shape(shape), _memory_order(boxes, layouts))
    return axis, shape, strides, boxes, corners


_remembered_arrangement = lru_cache(256)(_arrangement)


def _converted(
    name: str, device: Device, values: list[Any], dtype: DTypeLike | None, casting: Any, weak: bool
) -> tuple[list[Source], DType]:
    """The parts as arrays, and the result's dtype, to which `casting` must allow them."""
    is_weak = [weak and type(value) in _operands.PYTHON_NUMBERS for value in values]
    strong = [value for value, skip in zip(values, is_weak, strict=True) if not skip]
    sources, dtypes = _nested.sources_and_dtypes(name, device, strong, has_target=dtype is not None)
    numbers = [value for value, keep in zip(values, is_weak, strict=True) if keep]
    if dtype is None:
        wanted = asked = _nested.common_dtype(device, dtypes, *numbers)
    else:
        wanted, asked = device._capabilities.require(dtype), np.dtype(dtype)
        dtypes |= {np.result_type(wanted, number) for number in numbers}
    for own in dtypes:
        if own is not wanted and (dtype is not None or casting not in ("safe", "same_kind")):
            if not np.can_cast(own, asked, casting):
                raise TypeError(f"{name}: cannot cast {own} to {wanted} by the rule {casting!r}")
            _operands.warn_if_imaginary_lost(own, wanted)
    remaining = iter(sources)
    pairs = zip(values, is_weak, strict=True)
    return [np.asarray(v, wanted) if keep else next(remaining) for v, keep in pairs], wanted


def _end_to_end(name: str, shapes: Sequence[Shape], axis: int) -> tuple[Shape, list[Shape]]:
    """The shape of boxes that follow each other along `axis`, and the corner of each."""
    first = shapes[0]
    before, after = first[:axis], first[axis + 1 :]
    corners, length = [], 0
    for number, shape in enumerate(shapes):
        if len(shape) != len(first) or shape[:axis] != before or shape[axis + 1 :] != after:
            raise ValueError(
                f"{name}: the arrays must have the same shape, except along axis {axis}, but "
                f"array 0 counts as {first} and array {number} as {shape}"
            )
        corners.append((0,) * axis + (length,) + (0,) * len(after))
        length += shape[axis]
    return (*before, length, *after), corners


def _memory_order(boxes: Sequence[Shape], sources: Sequence[Layout]) -> list[int]:
    """The result's axes, outermost first. One moves outwards as far as all the sources agree.

    A ufunc's axes move inwards instead, which puts an axis that no source has somewhere else.
    """
    steps = []
    for box, source in dict.fromkeys(zip(boxes, sources, strict=True)):
        if len(box) - box.count(1) > 1:
            own = (abs(step) for n, step in zip(*source, strict=True) if n != 1)
            steps.append({axis: next(own) for axis, n in enumerate(box) if n != 1})
    order: list[int] = []
    for axis in range(len(boxes[0])):
        place = axis
        for position, other in reversed(list(enumerate(order))):
            votes = [step[axis] > step[other] for step in steps if axis in step and other in step]
            if not all(votes):
                break
            if votes:
                place = position
        order.insert(place, axis)
    return order


def _block_leaves(item: Any, leaves: list[Any]) -> int:
    """Add the arrays in `item` to `leaves`, and return how deep in lists they lie."""
    if isinstance(item, tuple):
        raise TypeError("block: only lists can arrange blocks, not tuples")
    if not isinstance(item, list):
        leaves.append(item)
        return 0
    depths = {_block_leaves(inner, leaves) for inner in item}
    if len(depths) != 1:
        raise ValueError("block: no list may be empty, and all arrays must be nested equally deep")
    return depths.pop() + 1


def _raised(shape: Shape, ndim: int) -> Shape:
    return (1,) * (ndim - len(shape)) + shape


def _flat(shape: Shape) -> Shape:
    return (prod(shape),)


def _with_one_axis(shape: Shape) -> Shape:
    return shape or (1,)


def _as_rows(shape: Shape) -> Shape:
    return _raised(shape, 2)


def _as_columns(shape: Shape) -> Shape:
    return shape if len(shape) > 1 else (prod(shape), 1)


def _as_layers(shape: Shape) -> Shape:
    return shape if len(shape) > 2 else (*_raised(shape, 2), 1)


@lru_cache(_layout.MOST_DIMENSIONS)
def _with_new_axis(axis: int) -> Callable[[Shape], Shape]:
    def shaped(shape: Shape) -> Shape:
        place = normalize_axis_index(axis, len(shape) + 1)
        return (*shape[:place], 1, *shape[place:])

    return shaped
