"""Copies of an array with slices repeated, left out or added along an axis."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.kernels._elements import ByElement
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops.creation import _conversion, _filled
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.indexing import _basic, _keys, _places, _putting, _selecting, _taking
from gpuarray.ops.indexing._keys import Index, Pick
from gpuarray.ops.ordering import _sorting
from gpuarray.ops.scans import _cumulative
from gpuarray.primitives import DeviceArray

__all__ = ["delete", "insert", "repeat"]


def repeat(a: Any, repeats: Any, axis: int | None = None) -> DeviceArray:
    """Repeat each slice along `axis`, or each element of the flattened array.

    `repeats` is one count, or one for each slice. Counts on the device are waited for.

    >>> gp.repeat([1, 2, 3], [2, 0, 1]).tolist()
    [1, 1, 3]
    """
    x, axis = _along("repeat", a, axis, repeats)
    counts, size = _taking.integers("repeat", x, repeats, "repeats"), x.shape[axis]
    if counts.shape not in ((), (1,), (size,)):
        raise ValueError(f"repeat: repeats has shape {counts.shape}, but the axis has size {size}")
    if counts.size == 1:
        return _repeat_evenly(x, _not_negative(int(counts.item())) * bool(size), axis)
    return _taken(x, _sources(x, counts.astype(dt.INT64, copy=False)), axis)


def delete(arr: Any, obj: Any, axis: int | None = None) -> DeviceArray:
    """A copy without the slices that `obj` indexes along `axis`. An array for `obj` waits.

    >>> gp.delete(gp.arange(6), slice(1, None, 2)).tolist()
    [0, 2, 4]
    """
    x, axis = _along("delete", arr, axis, obj)
    size = x.shape[axis]
    index = obj if isinstance(obj, slice) else _keys.integer_or_array(x, obj)
    if not isinstance(index, int | slice) and index.size == 1 and index.dtype.kind != "b":
        index = int(index.item())
    if isinstance(index, int):
        first = _keys.position(index, axis, size)
        index = slice(first, first + 1)
    if isinstance(index, slice):
        return _taken(x, _survivors(x, size, range(size)[index]), axis, _order(x))
    if index.dtype.kind == "b" and index.shape != (size,):
        raise ValueError(f"delete: a mask of shape {index.shape} doesn't match the size {size}")
    kept = _filled.ones(size, dt.BOOL, device=x.device)
    kept[index] = False
    return x[(*[slice(None)] * axis, kept)]


def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> DeviceArray:
    """A copy with `values` before the slices that `obj` indexes along `axis`.

    Several indices, or one on the device, wait.

    >>> gp.insert(gp.arange(3), [3, 1], [7, 8]).tolist()
    [0, 8, 1, 2, 7]
    """
    x, axis = _along("insert", arr, axis, obj, values)
    size, before = x.shape[axis], (slice(None),) * axis
    index = _insertion_points(x, size, obj)
    source = _conversion.asarray(
        _basic.assigned_value("insert", x, values), x.dtype, device=x.device
    )
    if index.size == 1:
        source = source[(None,) * (x.ndim - source.ndim)]
        if not index.ndim:  # as in x[:, 0] = values, their first axis counts the new slices
            source = source.transpose(*range(1, axis + 1), 0, *range(axis + 1, source.ndim))
    count = source.shape[axis] if index.size == 1 else index.size
    shape = (*x.shape[:axis], size + count, *x.shape[axis + 1 :])
    result = _filled.empty(shape, x.dtype, _order(x), device=x.device)
    if index.size == 1:
        start = _insertion_point(int(index.item()), axis, size)
        result[(*before, slice(start))] = x[(*before, slice(start))]
        result[(*before, slice(start, start + count))] = source
        result[(*before, slice(start + count, None))] = x[(*before, slice(start, None))]
        return result
    for extreme in (index.min(), index.max()) if count else ():
        _insertion_point(int(extreme), axis, size)
    places = _conversion.asarray(index, dt.INT64, device=x.device)
    places = places + (places < 0) * size
    places[_sorting.argsort(places, stable=True)] += _putting.positions(x, range(count))
    old = _filled.ones(size + count, dt.BOOL, device=x.device)
    old[places] = False
    result[(*before, places)] = source
    result[(*before, old)] = x
    return result


def _along(name: str, a: Any, axis: int | None, *others: Any) -> tuple[DeviceArray, int]:
    x = _uploading.array_operand(name, _operands.common_device(name, (a, *others)), a)
    if axis is None or (name == "repeat" and not x.ndim):
        x = x if x.ndim == 1 else x.reshape(-1)
    return x, normalize_axis_index(0 if axis is None else axis, x.ndim)


def _taken(x: DeviceArray, index: DeviceArray, axis: int, order: str = "C") -> DeviceArray:
    return _places.read(x, [Pick(index, axis, mode="trust")], axis, order)


def _repeat_evenly(x: DeviceArray, count: int, axis: int) -> DeviceArray:
    view = x
    shape = (*view.shape[: axis + 1], count, *view.shape[axis + 1 :])
    strides = (*view._steps[: axis + 1], 0, *view._steps[axis + 1 :])
    copies = view._restrided(shape, strides).copy()
    return copies.reshape(*x.shape[:axis], x.shape[axis] * count, *x.shape[axis + 1 :])


def _not_negative(count: int) -> int:
    if count < 0:
        raise ValueError("repeat: repeats must not be negative, nor add up to more than 2**63")
    return count


def _sources(x: DeviceArray, given: Index) -> DeviceArray:
    """For each slice of the result, the slice that it repeats."""
    counts = _conversion.asarray(given, device=x.device)
    ends, device = _cumulative.cumsum(counts), x.device
    total = 0
    if len(counts):
        # A sum that overflows turns negative at that point.
        wrong = ((counts | ends) >> 63).min()
        total = _not_negative(int(ends[-1] | wrong))
    firsts = primitives.scratch(device, dt.INT64, (total,), zeroed=True)
    if total:
        each, last = counts, ends
        starts = select(device, each, compute(device, "subtract", last, each), -1, dt.INT64)
        values = [starts, primitives.iota(counts.shape, (1,))]
        scatter = ByElement("scatter", counts.shape, 2)
        primitives.consume(scatter, values, [firsts])
    return _cumulative.accumulate_by("maximum", firsts)


def _survivors(x: DeviceArray, size: int, removed: range) -> DeviceArray:
    """The positions below `size` that are not in `removed`."""
    removed = removed if removed.step > 0 else removed[::-1]
    kept = _putting.positions(x, range(size - len(removed)))
    after = kept >= removed.start
    if len(removed) < 2 or removed.step == 1:
        return kept + after * len(removed)
    passed = (kept - removed.start) // (removed.step - 1) + 1
    skipped: DeviceArray = _functions.minimum(passed, len(removed))
    return kept + after * skipped


def _insertion_points(x: DeviceArray, size: int, obj: Any) -> Index:
    if isinstance(obj, slice):
        return _putting.positions(x, range(size)[obj])
    index = _keys.as_index("insert", x, obj)
    if index.ndim > 1 or (index.dtype.kind == "b" and not index.ndim):
        raise ValueError(f"insert: obj must be an integer or a vector, not shape {index.shape}")
    if index.dtype.kind == "b":
        return _selecting.flatnonzero(_conversion.asarray(index, device=x.device))
    if index.dtype.kind not in "iu":
        error = TypeError if index.size == 1 else IndexError  # as in NumPy
        raise error(f"insert: obj must hold integers, not {index.dtype}")
    return index


def _insertion_point(index: int, axis: int, size: int) -> int:
    return size if index == size else _keys.position(index, axis, size)


def _order(x: DeviceArray) -> str:
    return "F" if x.flags.fnc else "C"
