"""Views with strides of the caller's choice."""

import operator
from collections.abc import Iterable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from gpuarray import _layout, primitives
from gpuarray._dtypes import Shape, Strides
from gpuarray.ops.creation._filled import ShapeLike, as_shape
from gpuarray.ops.shaping._views import shareable
from gpuarray.primitives import DeviceArray


def as_strided(
    x: Any,
    shape: ShapeLike | None = None,
    strides: Iterable[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> DeviceArray:
    """View the storage from the first element of `x`, with any shape and `strides` in bytes.

    Unlike NumPy's, it raises ValueError for a view that would leave the storage or cut across
    elements, and the view is read-only unless its axes nest, so that no two elements can be one.

    >>> gp.lib.stride_tricks.as_strided(gp.arange(4), (3, 2), (8, 8)).tolist()
    [[0, 1], [1, 2], [2, 3]]
    """
    view = shareable(x)
    sizes, itemsize = view.shape if shape is None else as_shape(shape), view.dtype.itemsize
    if strides is None:
        keep = shape is None or not _layout.is_dense(view.shape, view._steps)
        steps = view._steps if keep else _layout.dense_strides(sizes)
    else:
        in_bytes = tuple(map(operator.index, strides))
        if any(stride % itemsize for stride in in_bytes):
            raise ValueError(f"as_strided: strides {in_bytes} aren't multiples of {itemsize} bytes")
        steps = tuple(stride // itemsize for stride in in_bytes)
    if len(steps) != len(sizes):
        raise ValueError(f"as_strided: shape {sizes} needs {len(sizes)} strides, got {len(steps)}")
    low, high = _layout.extent(sizes, steps, view._offset)
    if 0 not in sizes and not 0 <= low <= high < _capacity(view):
        raise ValueError(
            f"as_strided: the view would reach elements {low} to {high}, "
            f"outside a storage of {_capacity(view)}"
        )
    return _restrided(view, sizes, steps, writeable)


def sliding_window_view(
    x: Any,
    window_shape: ShapeLike,
    axis: int | tuple[int, ...] | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> DeviceArray:
    """View every window of `window_shape` along `axis`. The windows' axes come last.

    Windows that overlap can't be writeable.

    >>> gp.lib.stride_tricks.sliding_window_view(gp.arange(4), 3).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    view, window = shareable(x), as_shape(window_shape)
    sizes = list(view.shape)
    given = tuple(range(len(sizes))) if axis is None else axis
    axes = normalize_axis_tuple(given, len(sizes), allow_duplicate=True)
    if len(axes) != len(window):
        raise ValueError(f"sliding_window_view: window {window} needs one length per axis {axes}")
    for n, length in zip(axes, window, strict=True):
        if length > sizes[n]:
            raise ValueError(f"sliding_window_view: window {window} is larger than {view.shape}")
        sizes[n] -= length - 1
    shape, strides = as_shape((*sizes, *window)), (*view._steps, *(view._steps[n] for n in axes))
    if writeable and not _layout.has_distinct_elements(shape, strides):
        raise ValueError(
            "sliding_window_view: overlapping windows can't be writeable, since a device would "
            "write their shared elements in no fixed order"
        )
    return _restrided(view, shape, strides, writeable)


def _restrided(view: DeviceArray, shape: Shape, strides: Strides, writeable: bool) -> DeviceArray:
    writeable = writeable and view._writeable and _layout.has_distinct_elements(shape, strides)
    # A step that is never taken can be too large for a kernel's argument.
    pairs = zip(shape, strides, strict=True)
    taken = tuple(s if abs(s) < 2**31 or (n > 1 and 0 not in shape) else 0 for n, s in pairs)
    return view._viewed(view.dtype, shape, taken, view._offset, writeable)


def _capacity(view: DeviceArray) -> int:
    """The elements of the view's dtype that its storage holds."""
    return primitives.surroundings(view)[0] // view.dtype.itemsize
