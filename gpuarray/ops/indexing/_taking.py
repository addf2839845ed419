"""Gathering by integers. The result is pending, so it fuses into what uses it."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops._inquiry import isscalar
from gpuarray.ops.elementwise._results import fit_for_targets
from gpuarray.ops.indexing import _distances, _keys, _places
from gpuarray.ops.indexing._keys import Index, Pick
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray

__all__ = ["choose", "take", "take_along_axis"]


def take(
    a: Any,
    indices: Any,
    axis: int | None = None,
    out: DeviceArray | None = None,
    mode: str = "raise",
) -> DeviceArray:
    """The slices at `indices` along `axis`, or the elements of the flattened array.

    An index out of range raises IndexError, for which indices on the device are waited for.
    With `mode` "wrap" or "clip" it is brought into range instead, and nothing waits.

    >>> gp.take(gp.arange(10, 15), [0, -1, 7], mode="wrap").tolist()
    [10, 14, 12]
    """
    view = _uploading.array_operand("take", _operands.common_device("take", (a, indices, out)), a)
    index, mode = integers("take", view, indices), checked_mode("take", mode)
    if axis is None:
        pick = Pick(index, 0, len(view.shape), mode)
    else:
        axis = normalize_axis_index(axis, len(view.shape) or 1)
        pick = Pick(index, axis, min(1, len(view.shape)), mode, axis)
    return deliver("take", _places.read(view, [pick], pick.axis), out)


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> DeviceArray:
    """From each line along `axis`, the elements at that line's `indices`, such as `argsort` gives.

    Indices on the device are checked, which waits for them.

    >>> gp.take_along_axis(gp.asarray([[1, 2], [3, 4]]), gp.asarray([[1], [0]]), axis=1).tolist()
    [[2], [3]]
    """
    name = "take_along_axis"
    view = _uploading.array_operand(name, _operands.common_device(name, (arr, indices)), arr)
    return _places.read(view, along_axis(name, view, indices, axis), order="K")


def choose(
    a: Any, choices: Any, out: DeviceArray | None = None, mode: str = "raise"
) -> DeviceArray:
    """At each position, the element of the choice that `a` names there. All broadcast together.

    With `mode` "raise" this waits for the check of `a`; "wrap" and "clip" bring it into range.

    >>> gp.choose([1, 0, 1], [[1, 2, 3], 0]).tolist()
    [0, 2, 0]
    """
    stacked = isinstance(choices, (DeviceArray, np.ndarray))
    listed = [choices] if stacked else list(choices)
    device = _operands.common_device("choose", (a, *listed, out))
    options = [_uploading.operand("choose", device, choice) for choice in listed]
    index = _uploading.array_operand("choose", device, a)
    count, mode = len(choices if stacked else listed), checked_mode("choose", mode)
    if index.dtype.kind not in "biu":
        raise TypeError(f"choose: a must hold integers, not {index.dtype}")
    if not count:
        raise ValueError("choose: there are no choices")
    if mode == "raise" and ((index < 0) | (index >= count)).any():
        raise ValueError(f"choose: a has an entry outside the {count} choices")
    which = _distances.in_range(device, index, count, mode)
    if stacked:
        view: Any = options[0]
        moves = compute(device, "multiply", which, view._steps[0])
        within = primitives.iota(view.shape[1:], view._steps[1:])
        expr = primitives.gather(view, compute(device, "add", moves, within))
    else:
        dtype = fit_for_targets("choose", device, _operands.promoted(options), [out])
        expr = _operands.as_expr(device, options[0], dtype)
        for number, option in enumerate(options):
            chosen = compute(device, "equal", which, number)
            expr = select(device, chosen, option, expr, dtype)
    result = _operands.new_result(device, expr, ())
    return deliver("choose", result, out)


def along_axis(name: str, view: DeviceArray, indices: Any, axis: int | None) -> list[Pick]:
    """The picks of `take_along_axis` and `put_along_axis`."""
    index, ndim = _keys.as_index(name, view, indices), len(view.shape)
    if index.dtype.kind not in "iu":
        raise IndexError(f"{name}: indices must be integers, not {index.dtype}")
    if index.ndim != (1 if axis is None else ndim):
        raise ValueError(
            f"{name}: indices of shape {index.shape} don't suit shape {view.shape} with axis={axis}"
        )
    if axis is None:
        return [Pick(index, 0, ndim)]
    axis = normalize_axis_index(axis, ndim)
    picks = [Pick(index, axis, label=axis)]
    for other, size in enumerate(view.shape):
        if other != axis:
            shape = (size,) + (1,) * (ndim - 1 - other)
            own = primitives.iota(shape, _layout.dense_strides(shape))
            picks.append(Pick(own, other, mode="trust"))
    return picks


def integers(name: str, view: DeviceArray, given: Any, label: str = "indices") -> Index:
    """Integers for a function that takes booleans as 0 and 1, not as a mask.

    As in NumPy, floats are truncated if they are scalars or in a list, and refused in an array.
    """
    index = _keys.as_index(name, view, given)
    if index.dtype.kind == "f" and (isscalar(given) or not hasattr(given, "dtype")):
        return np.array(index.tolist(), dt.INT64)  # which refuses NaN
    if index.dtype.kind not in "biu":
        raise TypeError(f"{name}: {label} must be integers, not {index.dtype}")
    return index.astype(dt.INT64) if index.dtype.kind == "b" else index


def checked_mode(name: str, mode: str) -> str:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{name}: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    return mode


def deliver(name: str, result: DeviceArray, out: DeviceArray | None) -> DeviceArray:
    if out is None:
        return result
    view = _operands.writeable_view(name, "out", out)
    # NumPy's `take` allows a narrower output, and its `choose` any.
    if name != "choose" and not np.can_cast(view.dtype, result.dtype):
        _operands.check_output(name, view, view.shape, result.dtype, "same_kind")
    _operands.warn_if_imaginary_lost(result.dtype, view.dtype)
    return _folds.deliver_array(name, result, out)
