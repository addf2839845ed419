"""Taking apart what stands between an array's brackets."""

import operator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpuarray import _layout
from gpuarray._dtypes import Shape, Strides
from gpuarray.ops import _operands
from gpuarray.primitives import DeviceArray

Index: TypeAlias = DeviceArray | NDArray[Any]

_PLAIN_BOUNDS = {int, type(None)}


class Pick(NamedTuple):
    """A mask over `span` axes of a view, or integers that count through them in C order."""

    array: Index | DeviceArray  # an expression is a range of positions
    axis: int = 0
    span: int = 1
    mode: str = "raise"  # or "wrap", "clip", or "trust" for those known to be from 0 and in range
    label: int = 0  # the axis as the user counts it


class Key(NamedTuple):
    view: DeviceArray  # what integers, slices, None and Ellipsis leave
    picks: list[Pick]
    place: int  # axes of the result before those of the picks
    is_element: bool  # NumPy gives a scalar
    copies: bool  # an integer was a 0-d array, for which NumPy gives no view


class _Array(NamedTuple):
    """Stands for an index array in a cached key. It has only what affects the result's layout."""

    mask_shape: Shape | None  # None for integers


_INTEGERS = _Array(None)


def parse(view: DeviceArray, key: Any) -> Key:
    outline, arrays, copies = [], [], False
    for item in key if isinstance(key, tuple) else (key,):
        if type(item) is slice:
            item = item.start, item.stop, item.step
            if not _PLAIN_BOUNDS.issuperset(map(type, item)):
                item = tuple(map(_bound, item))
        elif not (item is None or item is Ellipsis or type(item) is int):
            copies |= isinstance(item, np.ndarray) or not getattr(item, "_scalar", True)
            item = integer_or_array(view, item)
            if not isinstance(item, int):
                arrays.append(item)
                item = _Array(item.shape) if item.dtype.kind == "b" else _INTEGERS
        outline.append(item)
    shape, strides, move, spans, place, is_element = _laid_out(view.shape, view._steps, *outline)
    part = view._viewed(view.dtype, shape, strides, view._offset + move, view._writeable)
    return Key(part, [*map(Pick, arrays, *spans)] if arrays else [], place, is_element, copies)


@lru_cache(4096)
def _laid_out(
    sizes: Shape, steps: Strides, *outline: Any
) -> tuple[Shape, Strides, int, tuple[Any, ...], int, bool]:
    """All that follows from a layout and a key, whose slices are given as their three bounds.

    That is the layout and the start of what the key leaves, a sequence for each later field of
    its picks, and its `place` and `is_element`.
    """
    used, ellipses = sum(map(_axes_used, outline)), outline.count(Ellipsis)
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if used > len(sizes):
        raise IndexError(
            f"too many indices for array: array is {len(sizes)}-dimensional, "
            f"but {used} were indexed"
        )
    shape: list[int] = []
    strides: list[int] = []
    picks = []
    axis = move = 0
    for item in outline:
        span = len(sizes) - used if item is Ellipsis else _axes_used(item)
        if type(item) is int:
            move += position(item, axis, sizes[axis]) * steps[axis]
        elif type(item) is tuple:
            size, stride, start = sliced(slice(*item), sizes[axis], steps[axis])
            shape.append(size)
            strides.append(stride)
            move += start
        elif item is None:
            shape.append(1)
            strides.append(0)
        else:
            if item is not Ellipsis:
                _check_mask(item.mask_shape, sizes, axis)
                picks.append((len(shape), span, "raise", axis))
            shape += sizes[axis : axis + span]
            strides += steps[axis : axis + span]
        axis += span
    shape += sizes[axis:]
    if len(shape) > _layout.MOST_DIMENSIONS:
        raise IndexError(f"an array has at most {_layout.MOST_DIMENSIONS} axes, got {len(shape)}")
    place = picks[0][0] if picks and _adjacent(outline) else 0
    is_element = not (shape or ellipses or picks)
    fields = tuple(zip(*picks, strict=True))
    return tuple(shape), (*strides, *steps[axis:]), move, fields, place, is_element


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
    taken = length > 1 or (length and abs(stride * chosen.step) < 2**40)
    return length, stride * chosen.step if taken else stride, chosen.start * stride if length else 0


def as_index(name: str, view: DeviceArray, given: Any) -> Index:
    """An array for indexing `view`. One on the host stays there, where a check needs no wait."""
    if isinstance(given, DeviceArray):
        if given.device is not view.device:
            _operands.common_device(name, (given, view._alias()))
        return given
    host = np.asarray(given)
    return host.astype(np.int64) if not host.size and not hasattr(given, "dtype") else host


def integer_or_array(view: DeviceArray, item: Any) -> int | Index:
    """A 0-d integer on the device is downloaded, as its check would have to wait anyway."""
    if not isinstance(item, (bool, DeviceArray, np.ndarray)) and hasattr(item, "__index__"):
        return operator.index(item)
    index = as_index("indexing", view, item)
    kind = index.dtype.kind
    if kind not in "biu":
        given = f"an array of {index.dtype}" if index.shape else repr(item)
        raise IndexError(
            "only integers, slices, Ellipsis, None and integer or boolean arrays are valid "
            f"indices, not {given}"
        )
    return index if index.shape or kind == "b" else operator.index(index)


def _bound(bound: Any) -> int | None:
    if bound is not None and not hasattr(bound, "__index__"):
        raise TypeError(f"slice indices must be integers or None, not {type(bound).__name__}")
    return None if bound is None else operator.index(bound)


def _axes_used(item: Any) -> int:
    if type(item) is _Array and item.mask_shape is not None:
        return len(item.mask_shape)
    return 0 if item is None or item is Ellipsis else 1


def _check_mask(mask: Shape | None, sizes: Shape, axis: int) -> None:
    if mask and any(n not in (0, size) for n, size in zip(mask, sizes[axis:], strict=False)):
        raise IndexError(
            f"a boolean index of shape {mask} doesn't match shape {sizes} from axis {axis}"
        )


def _adjacent(outline: tuple[Any, ...]) -> bool:
    """Whether the arrays and integers stand together. Otherwise NumPy puts their axes first."""
    places = [number for number, item in enumerate(outline) if type(item) in (int, _Array)]
    return places[-1] - places[0] < len(places)
