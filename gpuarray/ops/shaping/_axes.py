"""Views that move, add, drop, reverse or pair up axes."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _layout
from gpuarray._dtypes import Shape
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation._filled import ShapeLike, as_shape
from gpuarray.ops.shaping._views import broadcast_to, reshape, shareable, transpose
from gpuarray.primitives import DeviceArray

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "broadcast_arrays",
    "broadcast_shapes",
    "diagonal",
    "expand_dims",
    "flip",
    "fliplr",
    "flipud",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "rollaxis",
    "rot90",
    "squeeze",
    "swapaxes",
]

Axes: TypeAlias = int | Sequence[int]

permute_dims = transpose


def on_one_device(name: str, values: Sequence[Any]) -> list[DeviceArray]:
    """`values` as arrays that aren't scalars. Host data joins the device arrays among them."""
    device = _operands.common_device(name, values)
    arrays = (_uploading.array_operand(name, device, value) for value in values)
    return [shareable(x)._alias() if x._scalar else x for x in arrays]


def with_axes(name: str, x: Any, least: int) -> DeviceArray:
    """`x` as an array, which must have at least `least` axes."""
    array = shareable(x)._alias()
    if array.ndim < least:
        raise ValueError(f"{name}: the array must be at least {least}-d, got shape {array.shape}")
    return array


def moveaxis(a: Any, source: Axes, destination: Axes) -> DeviceArray:
    """Return a view with the axes `source` at `destination`; the others keep their order.

    >>> gp.moveaxis(gp.zeros((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    x = shareable(a)._alias()
    old, new = (_layout.normalise_axes(axes, x.ndim) for axes in (source, destination))
    if len(old) != len(new):
        raise ValueError(
            f"moveaxis: source {source} and destination {destination} differ in length"
        )
    moved = dict(zip(new, old, strict=True))
    others = (axis for axis in range(x.ndim) if axis not in old)
    return transpose(x, [moved[n] if n in moved else next(others) for n in range(x.ndim)])


def rollaxis(a: Any, axis: int, start: int = 0) -> DeviceArray:
    """Return a view in which `axis` comes just before the axis that is now at `start`."""
    x = shareable(a)._alias()
    axis = normalize_axis_index(axis, x.ndim)
    start = start if start == x.ndim else normalize_axis_index(start, x.ndim, "start")
    return moveaxis(x, axis, start - (axis < start))


def swapaxes(a: Any, axis1: int, axis2: int) -> DeviceArray:
    """Return a view with two axes exchanged."""
    x = shareable(a)._alias()
    order = list(range(x.ndim))
    first, second = normalize_axis_index(axis1, x.ndim), normalize_axis_index(axis2, x.ndim)
    order[first], order[second] = second, first
    return transpose(x, order)


def matrix_transpose(x: Any, /) -> DeviceArray:
    """Return a view with the last two axes exchanged."""
    return swapaxes(with_axes("matrix_transpose", x, 2), -1, -2)


def expand_dims(a: Any, axis: Axes = 0) -> DeviceArray:
    """Return a view with new axes of length 1, at the positions `axis` of the result."""
    x = shareable(a)._alias()
    added = tuple(axis) if isinstance(axis, (tuple, list)) else (axis,)
    ndim = x.ndim + len(added)
    new, sizes = _layout.normalise_axes(added, ndim), iter(x.shape)
    return reshape(x, [1 if n in new else next(sizes) for n in range(ndim)])


def squeeze(a: Any, axis: Axes | None = None) -> DeviceArray:
    """Return a view without the axes `axis` of length 1; by default, without any such axis."""
    view = shareable(a)
    if axis is None or (not view.shape and axis in (0, -1)):
        dropped = tuple(n for n, size in enumerate(view.shape) if size == 1)
    else:
        dropped = _layout.normalise_axes(axis, len(view.shape))
    if any(view.shape[n] != 1 for n in dropped):
        raise ValueError(f"squeeze: axis {axis} of shape {view.shape} does not have length 1")
    if not dropped and isinstance(a, DeviceArray):
        return a
    return view._restrided(_without(view.shape, dropped), _without(view._steps, dropped))


def atleast_1d(*arrays: Any) -> Any:
    """View each argument with at least one axis. Several arguments give a tuple."""
    return _one_or_all([_raised(x, 1) for x in on_one_device("atleast_1d", arrays)])


def atleast_2d(*arrays: Any) -> Any:
    """View each argument with at least two axes: a vector becomes a row."""
    return _one_or_all([_raised(x, 2) for x in on_one_device("atleast_2d", arrays)])


def atleast_3d(*arrays: Any) -> Any:
    """View each argument with at least three axes: (n,) as (1, n, 1), and (m, n) as (m, n, 1)."""
    given = on_one_device("atleast_3d", arrays)
    return _one_or_all([x if x.ndim > 2 else _raised(x, 2)[..., None] for x in given])


def _raised(x: DeviceArray, ndim: int) -> DeviceArray:
    """`x` with leading axes of length 1, until it has `ndim`."""
    return x if x.ndim >= ndim else x[(None,) * (ndim - x.ndim)]


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """The shape that arrays of these shapes broadcast to."""
    return reduce(_layout.broadcast_shapes, map(as_shape, shapes), ())


def broadcast_arrays(*arrays: Any, subok: bool = False) -> tuple[DeviceArray, ...]:
    """View the arrays with one shape. Those that had another shape come back read-only."""
    given = on_one_device("broadcast_arrays", arrays)
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in given)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> DeviceArray:
    """Return a read-only view of a diagonal of two axes, which becomes the last axis.

    >>> gp.diagonal(gp.arange(6).reshape(2, 3), 1).tolist()
    [1, 5]
    """
    return diagonal_view(with_axes("diagonal", a, 2), offset, axis1, axis2)._read_only()


def diagonal_view(
    view: DeviceArray, offset: int = 0, axis1: int = 0, axis2: int = 1
) -> DeviceArray:
    """The same elements as `diagonal`, writeable if `view` is."""
    pair = down, across = _layout.normalise_axes((axis1, axis2), len(view.shape))
    row, column = max(-operator.index(offset), 0), max(operator.index(offset), 0)
    length = max(0, min(view.shape[down] - row, view.shape[across] - column))
    return view._restrided(
        (*_without(view.shape, pair), length),
        (*_without(view._steps, pair), view._steps[down] + view._steps[across]),
        row * view._steps[down] + column * view._steps[across] if length else 0,
    )


def flip(m: Any, axis: Axes | None = None) -> DeviceArray:
    """Return a view that reverses `axis`; by default, every axis."""
    x = shareable(m)._alias()
    axes = _layout.normalise_axes(axis, x.ndim)
    return x[tuple(slice(None, None, -1 if n in axes else 1) for n in range(x.ndim))]


def flipud(m: Any) -> DeviceArray:
    """Return a view with the rows in reverse order."""
    return with_axes("flipud", m, 1)[::-1]


def fliplr(m: Any) -> DeviceArray:
    """Return a view with the columns in reverse order."""
    return with_axes("fliplr", m, 2)[:, ::-1]


def rot90(m: Any, k: int = 1, axes: Sequence[int] = (0, 1)) -> DeviceArray:
    """Return a view turned by `k` quarters, from the first of `axes` towards the second."""
    x = shareable(m)._alias()
    if len(axes) != 2:
        raise ValueError(f"rot90: axes must name two axes, got {axes}")
    first, second = _layout.normalise_axes(tuple(axes), x.ndim)
    turns = operator.index(k) % 4
    x = flip(x, [(), (second,), (first, second), (first,)][turns])
    return swapaxes(x, first, second) if turns % 2 else x


def _without(values: tuple[int, ...], axes: Sequence[int]) -> tuple[int, ...]:
    return tuple(value for axis, value in enumerate(values) if axis not in axes)


def _one_or_all(arrays: list[DeviceArray]) -> DeviceArray | tuple[DeviceArray, ...]:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)
