"""Shapes and strides by NumPy's rules. Strides and offsets count elements."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

import numpy as np

from gpuarray._dtypes import Shape, Strides
from gpuarray.kernels._axes import Layout, broadcast_axes

MOST_DIMENSIONS = 64  # NumPy's limit
MOST_ELEMENTS = 2**62  # a kernel's 64-bit index may run a little past the end


def check_shape(shape: Shape) -> Shape:
    """Refuse a shape that no array may have, not even an empty, broadcast or pending one."""
    if len(shape) > MOST_DIMENSIONS:
        raise ValueError(f"an array has at most {MOST_DIMENSIONS} axes, got {len(shape)}")
    if prod(filter(None, shape)) > MOST_ELEMENTS:
        raise ValueError(f"an array has at most 2**62 elements, but shape {shape} is larger")
    return shape


@lru_cache(1024)
def broadcast_shapes(a: Shape, b: Shape) -> Shape:
    if len(a) < len(b):
        longer, shorter = b, (1,) * (len(b) - len(a)) + a
    else:
        longer, shorter = a, (1,) * (len(a) - len(b)) + b
    if any(m != n and 1 not in (m, n) for m, n in zip(longer, shorter, strict=True)):
        raise ValueError(f"operands could not be broadcast together with shapes {a} {b}")
    return check_shape(tuple(n if m == 1 else m for m, n in zip(longer, shorter, strict=True)))


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(m in (1, n) for m, n in pairs)


def dense_strides(shape: Shape, order: Sequence[int] | None = None) -> Strides:
    """Strides without gaps. `order` lists the axes outermost first; the default is C order."""
    return _dense_strides(shape, None if order is None else tuple(order))


@lru_cache(1024)
def _dense_strides(shape: Shape, order: tuple[int, ...] | None) -> Strides:
    return strides_in_order(check_shape(shape), order)


def strides_in_order(shape: Shape, order: Sequence[int] | None) -> Strides:
    """`dense_strides` without a check or a cache."""
    strides = [0] * len(shape)
    step = 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step *= shape[axis] or 1
    return tuple(strides)


def is_dense(shape: Shape, strides: Strides, order: Sequence[int] | None = None) -> bool:
    expected = zip(shape, strides, dense_strides(shape, order), strict=True)
    return 0 in shape or all(n == 1 or stride == wanted for n, stride, wanted in expected)


def is_fortran(shape: Shape, strides: Strides) -> bool:
    return is_dense(shape, strides, range(len(shape))[::-1])


def order_letter(order: str | None, default: str = "K", allowed: str = "CFAK") -> str:
    """NumPy's `order` argument as a capital letter. None stands for the function's `default`."""
    letter = default if order is None else order.upper() if isinstance(order, str) else order
    if letter not in list(allowed):
        *others, last = map(repr, allowed)
        raise ValueError(f"order must be {', '.join(others)} or {last}, not {order!r}")
    return letter


def copy_order(shape: Shape, strides: Strides, order: str | None = "K") -> list[int]:
    """The axes of a copy, outermost first, for NumPy's `order` argument."""
    axes = list(range(len(shape)))
    letter = order_letter(order)
    if letter == "C" or (letter != "F" and is_dense(shape, strides)):
        return axes
    if letter == "F" or is_fortran(shape, strides):
        return axes[::-1]
    return axes if letter == "A" else sorted(axes, key=lambda axis: -abs(strides[axis]))


@lru_cache(1024)
def copy_strides(shape: Shape, strides: Strides, order: str | None = "K") -> Strides:
    return dense_strides(shape, copy_order(shape, strides, order))


@lru_cache(1024)
def result_order(shape: Shape, operands: tuple[Layout, ...]) -> tuple[int, ...]:
    """A ufunc result's axes, outermost first: the operands' order, or C where they differ."""
    axes = broadcast_axes(shape, operands)
    inner_first: list[int] = []
    for axis in reversed(range(len(shape))):
        place = len(inner_first)
        for position in reversed(range(place) if shape[axis] > 1 else ()):
            other = inner_first[position]
            pairs = zip(axes[axis].strides, axes[other].strides, strict=True)
            votes = [abs(a) < abs(b) for a, b in pairs if a and b and shape[other] > 1]
            if not all(votes):
                break
            if votes:
                place = position
        inner_first.insert(place, axis)
    return tuple(reversed(inner_first))


def reshaped_strides(shape: Shape, strides: Strides, new_shape: Shape) -> Strides | None:
    """Strides that show the same elements in C order under `new_shape`, if there are any."""
    if 0 in shape:
        return dense_strides(new_shape)
    runs: list[tuple[int, int]] = []  # size and step of evenly spaced elements, outermost first
    for size, stride in zip(shape, strides, strict=True):
        if size > 1:
            joins = bool(runs) and runs[-1][1] == size * stride
            runs.append((runs.pop()[0] * size if joins else size, stride))
    result = []
    left, step = 1, 1
    for size in reversed(new_shape):
        if left == 1 and runs:
            left, step = runs.pop()
        if left % size:
            return None
        result.append(step)
        left, step = left // size, step * size
    return tuple(reversed(result))


def has_distinct_elements(shape: Shape, strides: Strides) -> bool:
    """Whether each axis steps over all that the shorter steps span."""
    span = 0
    for step, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if size > 1 and step <= span:
            return 0 in shape
        span += step * (size - 1)
    return True


def extent(shape: Shape, strides: Strides, offset: int) -> tuple[int, int]:
    """The lowest and the highest position of a view that isn't empty."""
    moves = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    return offset + sum(min(m, 0) for m in moves), offset + sum(max(m, 0) for m in moves)


def normalise_axes(axis: int | Sequence[int] | None, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    axes: tuple[int, ...] = np.lib.array_utils.normalize_axis_tuple(axis, ndim)  # type: ignore[arg-type, unused-ignore]
    return axes
