"""Taking apart what stands between an array's brackets."""

import operator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _layout
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.ops import _operands

Index: TypeAlias = DeviceArray | NDArray[Any]


class Pick(NamedTuple):
    """A mask over `span` axes of a view, or integers that count through them in C order."""

    array: Index | Node  # a node is a range of positions
    axis: int = 0
    span: int = 1
    mode: str = "raise"  # or "wrap", "clip", or "trust" for those known to be from 0 and in range
    label: int = 0  # the axis as the user counts it


class Key(NamedTuple):
    view: View  # what integers, slices, None and Ellipsis leave
    picks: list[Pick]
    place: int  # axes of the result before those of the picks
    is_element: bool  # NumPy gives a scalar
    copies: bool  # an integer was a 0-d array, for which NumPy gives no view


def parse(view: View, key: Any) -> Key:
    items = list(key) if isinstance(key, tuple) else [key]
    used = ellipses = 0
    copies = False
    for number, item in enumerate(items):
        if type(item) is int or type(item) is slice:
            used += 1
        elif item is Ellipsis:
            ellipses += 1
        elif item is not None:
            copies |= isinstance(item, np.ndarray) or not getattr(item, "_scalar", True)
            items[number] = item = integer_or_array(view, item)
            used += 1 if isinstance(item, int) or item.dtype.kind != "b" else item.ndim
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > len(view.shape):
        raise IndexError(
            f"too many indices for array: array is {len(view.shape)}-dimensional, "
            f"but {used} were indexed"
        )
    shape: list[int] = []
    strides: list[int] = []
    picks: list[Pick] = []
    axis = move = 0
    for item in items:
        if type(item) is int:
            move += position(item, axis, view.shape[axis]) * view.strides[axis]
            axis += 1
        elif type(item) is slice:
            size, stride, start = sliced(item, view.shape[axis], view.strides[axis])
            shape.append(size)
            strides.append(stride)
            move += start
            axis += 1
        elif item is None:
            shape.append(1)
            strides.append(0)
        else:
            if item is Ellipsis:
                span = len(view.shape) - used
            else:
                span = _span(item, view, axis)
                picks.append(Pick(item, len(shape), span, label=axis))
            shape += view.shape[axis : axis + span]
            strides += view.strides[axis : axis + span]
            axis += span
    part = view.restrided((*shape, *view.shape[axis:]), (*strides, *view.strides[axis:]), move)
    if len(part.shape) > _layout.MOST_DIMENSIONS:
        raise IndexError(
            f"an array has at most {_layout.MOST_DIMENSIONS} axes, got {len(part.shape)}"
        )
    place = picks[0].axis if picks and _adjacent(items) else 0
    return Key(part, picks, place, not (part.shape or ellipses or picks), copies)


def along_first_axis(view: View, key: int | slice) -> View:
    """`parse` for the most frequent keys."""
    shape, strides = view.shape, view.strides
    if type(key) is slice:
        size, stride, move = sliced(key, shape[0], strides[0])
        shape, strides = (size, *shape[1:]), (stride, *strides[1:])
    else:
        move = position(key, 0, shape[0]) * strides[0]
        shape, strides = shape[1:], strides[1:]
    return View(view.storage, view.dtype, shape, strides, view.offset + move, view.writeable)


def position(index: int, axis: int, size: int) -> int:
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
    return index % size


def sliced(part: slice, size: int, stride: int) -> tuple[int, int, int]:
    """The size and the stride of a sliced axis, and the distance to its first element."""
    start, stop, step = part.indices(size)
    if step == 1 and start < stop:
        return stop - start, stride, start * stride
    chosen = range(start, stop, step)
    length = len(chosen)
    # A step that is never taken can be too large for a kernel's argument.
    taken = length > 1 or (length and abs(chosen.step) < 2**31)
    return length, stride * chosen.step if taken else stride, chosen.start * stride if length else 0


def as_index(name: str, view: View, given: Any) -> Index:
    """An array for indexing `view`. One on the host stays there, where a check needs no wait."""
    if isinstance(given, DeviceArray):
        if given._view.storage.engine is not view.storage.engine:
            _operands.common_engine(name, (given, wrap(view)))
        return given
    host = np.asarray(given)
    return host.astype(np.int64) if not host.size and not hasattr(given, "dtype") else host


def integer_or_array(view: View, item: Any) -> int | Index:
    """A 0-d integer on the device is downloaded, as its check would have to wait anyway."""
    if not isinstance(item, (bool, DeviceArray, np.ndarray)) and hasattr(item, "__index__"):
        return operator.index(item)
    index = as_index("indexing", view, item)
    if index.dtype.kind not in "biu":
        given = f"an array of {index.dtype}" if index.ndim else repr(item)
        raise IndexError(
            "only integers, slices, Ellipsis, None and integer or boolean arrays are valid "
            f"indices, not {given}"
        )
    return index if index.ndim or index.dtype.kind == "b" else operator.index(index)


def _span(index: Index, view: View, axis: int) -> int:
    if index.dtype.kind != "b":
        return 1
    covered = view.shape[axis : axis + index.ndim]
    if any(n not in (0, size) for n, size in zip(index.shape, covered, strict=True)):
        raise IndexError(
            f"a boolean index of shape {index.shape} doesn't match shape {view.shape} "
            f"from axis {axis}"
        )
    return index.ndim


def _adjacent(items: list[Any]) -> bool:
    """Whether the arrays and integers stand together. Otherwise NumPy puts their axes first."""
    basic = (slice, type(None), type(Ellipsis))
    places = [number for number, item in enumerate(items) if not isinstance(item, basic)]
    return places[-1] - places[0] < len(places)
