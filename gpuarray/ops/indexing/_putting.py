"""Writing to an array in place, at positions or where a mask is true."""

from math import prod
from typing import Any

from gpuarray._dtypes import Shape
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import masked_write
from gpuarray.ops.creation import _filled
from gpuarray.ops.indexing import _basic, _masks, _places, _taking
from gpuarray.ops.indexing._keys import Pick
from gpuarray.primitives import DeviceArray

__all__ = ["fill_diagonal", "place", "put", "put_along_axis", "putmask"]


def put(a: DeviceArray, ind: Any, v: Any, mode: str = "raise") -> None:
    """Write `v`, repeated as needed, at the flat positions `ind`. The last of equal ones wins.

    `mode` is as in `take`. An index out of range writes nothing.

    >>> x = gp.arange(5)
    >>> gp.put(x, [0, 2, 0], [-1, -2, -3])
    >>> x.tolist()
    [-3, 1, -2, 3, 4]
    """
    view = _operands.writeable_view("put", "a", a)
    index, values = _taking.integers("put", view, ind), _values("put", a, v)
    pick = Pick(index, 0, a.ndim, _taking.checked_mode("put", mode))
    if index.size and not a.size:
        raise IndexError("put: the array has no elements to replace")
    if values.size:
        _places.Places(view, [pick], 0).write(_cycled(values, index.shape))


def put_along_axis(arr: DeviceArray, indices: Any, values: Any, axis: int | None) -> None:
    """Write `values` to the places that `take_along_axis` would read."""
    name = "put_along_axis"
    view = _operands.writeable_view(name, "arr", arr)
    picks = _taking.along_axis(name, view, indices, axis)
    source = _basic.assigned_value(name, arr, values)
    _places.Places(view, picks, 0).write(source)


def putmask(a: DeviceArray, /, mask: Any, values: Any) -> None:
    """Where `mask` is true, write the element of `values`, repeated as needed, at that position."""
    view = _operands.writeable_view("putmask", "a", a)
    chosen, source = _mask("putmask", a, mask), _values("putmask", a, values)
    device = view.device
    if source.size:
        source = _cycled(source, a.shape)
        _operands.assign(device, *masked_write(view, chosen, source))


def place(arr: DeviceArray, mask: Any, vals: Any) -> None:
    """Write `vals` in order, repeated as needed, to the places where `mask` is true. This waits."""
    _operands.writeable_view("place", "arr", arr)
    chosen, source = _mask("place", arr, mask), _values("place", arr, vals)
    count = _masks.selection_of(chosen).count
    if count and not source.size:
        raise ValueError("place: vals is empty, but the mask is true somewhere")
    if count:
        arr[chosen] = _cycled(source, (count,))


def fill_diagonal(a: DeviceArray, val: Any, wrap: bool = False) -> None:
    """Write `val`, repeated as needed, to the main diagonal.

    With `wrap`, the diagonal of a tall matrix starts again after a gap of one row.
    """
    view = _operands.writeable_view("fill_diagonal", "a", a)
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(
            f"fill_diagonal: expected a matrix, or more axes of one length, not shape {a.shape}"
        )
    if wrap and a.shape[0] > a.shape[1]:
        put(a, positions(a, range(0, a.size, a.shape[1] + 1)), val)
    else:
        fill_cyclically(view._restrided((min(a.shape),), (sum(view._steps),)), val)


def fill_cyclically(x: DeviceArray, value: Any) -> None:
    """Write `value`, flattened and repeated as needed, to all of `x` in C order."""
    values = _values("assignment", x, value)
    if values.size:
        x[...] = _cycled(values, x.shape)


def positions(x: DeviceArray, chosen: range) -> DeviceArray:
    """A range as a pending array on the device of `x`."""
    return _filled.arange(chosen.start, chosen.stop, chosen.step, device=x.device)


def _cycled(values: DeviceArray, shape: Shape) -> DeviceArray:
    """An array that broadcasts to `shape`, where it shows `values` again and again in C order."""
    if values.shape == shape or not values.ndim:
        return values
    if values.size == 1:
        return values.reshape(())
    mode = "wrap" if values.size < prod(shape) else "trust"
    return _places.read(values, [Pick(_masks.flat_positions(shape), 0, values.ndim, mode)])


def _values(name: str, x: DeviceArray, given: Any) -> DeviceArray:
    values = _basic.assigned_value(name, x, given)
    if isinstance(values, DeviceArray):
        return values
    return _filled.full((), values, x.dtype, device=x.device)


def _mask(name: str, x: DeviceArray, given: Any) -> DeviceArray:
    mask = _uploading.array_operand(name, _operands.common_device(name, (x, given)), given)
    if mask.size != x.size:
        raise ValueError(f"{name}: the mask has {mask.size} elements, but the array has {x.size}")
    mask = mask.astype(bool, copy=False)
    return mask if mask.shape == x.shape else mask.reshape(x.shape)
