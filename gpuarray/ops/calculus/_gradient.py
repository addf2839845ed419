"""Derivatives of sampled functions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._layout import normalise_axes
from gpuarray.ops.calculus._differences import cut, diff
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.primitives import DeviceArray

__all__ = ["gradient"]


def gradient(
    f: Any, *varargs: Any, axis: int | Sequence[int] | None = None, edge_order: int = 1
) -> Any:
    """The derivative along each of `axis`, to second order inside and `edge_order` at the ends.

    `varargs` has one spacing for all those axes, or for each a spacing or its coordinates.
    Several axes give a tuple. Coordinates cost a wait, to see whether they are evenly spaced.

    >>> gp.gradient(gp.asarray([1, 2, 4, 7]), 0.5).tolist()
    [2.0, 3.0, 5.0, 6.0]
    """
    y = as_array("gradient", f, *varargs)
    axes = normalise_axes(axis, y.ndim)
    if len(varargs) < 2 and all(np.ndim(spacing) == 0 for spacing in varargs):
        varargs = (varargs or (1.0,)) * len(axes)
    if len(varargs) != len(axes):
        raise TypeError(f"gradient: got {len(varargs)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order!r}")
    if y.dtype.kind == "b":
        raise TypeError("gradient: booleans have no differences; convert them with astype")
    if any(y.shape[a] <= edge_order for a in axes):
        raise ValueError(
            f"gradient: shape {y.shape} is too small; each axis needs {edge_order + 1} elements"
        )
    y = _inexact(y)
    results = tuple(
        _derivative(y, a, _steps(y, a, spacing), edge_order)
        for a, spacing in zip(axes, varargs, strict=True)
    )
    return results[0] if len(results) == 1 else results


def _inexact(x: DeviceArray) -> DeviceArray:
    if x.dtype.kind in "fc":
        return x
    return x.astype(x.device._capabilities.fit(dt.FLOAT64))


def _steps(y: DeviceArray, axis: int, spacing: Any) -> Any:
    """One step for the whole axis, or an array of them that broadcasts against `y`."""
    if np.ndim(spacing) == 0:
        return spacing
    points = as_array("gradient", spacing, y)
    if points.shape != (y.shape[axis],):
        raise ValueError(
            f"gradient: axis {axis} has {y.shape[axis]} elements, "
            f"but its coordinates have shape {points.shape}"
        )
    steps = diff(_inexact(points))
    # The even formula skips the middle element, so the two differ where that is NaN or infinite.
    if (steps == steps[0]).all():
        return steps[0]
    return steps.reshape([-1 if a == axis else 1 for a in range(y.ndim)])


def _derivative(y: DeviceArray, axis: int, steps: Any, edge_order: int) -> DeviceArray:
    result, n, even = _filled.empty_like(y), y.shape[axis], np.ndim(steps) == 0

    def at(x: DeviceArray, start: int, count: int = 1) -> DeviceArray:
        return cut(x, axis, start, start + count)

    def step(start: int, count: int = 1) -> Any:
        return steps if even else at(steps, start, count)

    before, after = at(y, 0, n - 2), at(y, 2, n - 2)
    if even:
        inside = (after - before) / (2.0 * steps)
    else:
        h, k = step(0, n - 2), step(1, n - 2)
        inside = -k / (h * (h + k)) * before + (k - h) / (h * k) * at(y, 1, n - 2)
        inside = inside + h / (k * (h + k)) * after
    at(result, 1, n - 2)[...] = inside
    if even and edge_order == 1 and n > 2:  # both ends in one kernel
        rises = cut(y, axis, 1, None, n - 2) - cut(y, axis, 0, -1, n - 2)
        cut(result, axis, 0, None, n - 1)[...] = rises / steps
        return result
    # The last end is the first one in a mirror.
    for end, gap, inward in (0, 0, 1), (n - 1, n - 2, -1):
        h = step(gap)
        if edge_order == 1:
            slope = (at(y, gap + 1) - at(y, gap)) / h
        else:
            k = step(gap + inward)
            weights = -(2.0 * h + k) / (h * (h + k)), (h + k) / (h * k), -h / (k * (h + k))
            terms = [w * at(y, end + inward * place) for place, w in enumerate(weights)]
            slope = inward * (terms[0] + terms[1] + terms[2])
        at(result, end)[...] = slope
    return result
