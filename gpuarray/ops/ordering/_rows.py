"""Running the sort skeleton along an axis, and rearranging rows by its result."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Strides
from gpuarray.kernels import _sort
from gpuarray.kernels._elements import ByElement
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute
from gpuarray.ops.creation._conversion import laid_out
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device


def common_dtype(x: DeviceArray, other: DType) -> DType:
    return x.device._capabilities.fit(dt.canonical(np.promote_types(x.dtype, other)))


def compared_dtype(dtype: DType) -> DType:
    """A dtype with the same order, for which the kernels' library has comparisons."""
    return dt.UINT8 if dtype is dt.BOOL else dt.accumulator(dtype)


def uploaded(device: Device, table: NDArray[Any]) -> DeviceArray:
    """A table that the host derived from the arguments, in a dtype that the device has."""
    return primitives.upload(device, table, device._capabilities.fit(dt.canonical(table.dtype)))


def row_strides(x: DeviceArray, axis: int) -> Strides:
    """Dense strides with `axis` innermost, and the other axes in the order that `x` has."""
    if x.ndim == 1:
        return (1,)
    others = [a for a in _layout.copy_order(x.shape, x._steps) if a != axis]
    return _layout.dense_strides(x.shape, [*others, axis])


def sorted_values(x: DeviceArray, axis: int, descending: bool = False) -> DeviceArray:
    """A sorted copy of `x`, in whichever layout is quickest."""
    if x.dtype.kind == "c" or x.shape[axis] < 2 or x.size == 0:
        return rearranged(x, sorting_order(x, axis, descending), axis)
    return _sort_rows(x, axis, descending, ("values",))[0]


def sorting_order(x: DeviceArray, axis: int, descending: bool = False) -> DeviceArray:
    """The positions that sort `x`, as int32 where that holds them."""
    if x.shape[axis] < 2 or x.size == 0:
        device = x.device
        return _operands.new_result(device, primitives.iota(x.shape, (0,) * x.ndim), ())
    if x.dtype.kind != "c":
        return _sort_rows(x, axis, descending, ("order",))[0]
    real, imag = x.real, x.imag
    order = lexical_order([imag, real], axis, descending)
    # NumPy puts a NaN imaginary part after every number, and a NaN real part after that.
    return _refined(order, (real != real).astype(dt.UINT8) * 2 + (imag != imag), axis, False)


def sorted_with_order(x: DeviceArray) -> Sequence[DeviceArray]:
    """Both results of one sort of a vector."""
    if x.dtype.kind == "c" or x.size < 2:
        order = sorting_order(x, 0)
        return rearranged(x, order, 0), order
    return _sort_rows(x, 0, False, ("values", "order"))


def lexical_order(keys: Sequence[DeviceArray], axis: int, descending: bool = False) -> DeviceArray:
    """The positions that sort by the last key, and its ties by the keys before it."""
    order = sorting_order(keys[0], axis, descending)
    for key in keys[1:]:
        order = _refined(order, key, axis, descending)
    return order


def rearranged(x: DeviceArray, positions: DeviceArray, axis: int) -> DeviceArray:
    """`take_along_axis` for positions that are known to be valid, so nothing checks them."""
    device, view = x.device, x
    shape = tuple(1 if a == axis else size for a, size in enumerate(x.shape))
    distances = primitives.cast(device, positions, dt.INT64)
    if view._steps[axis] != 1:
        distances = compute(device, "multiply", distances, view._steps[axis])
    if x.ndim > 1:
        distances = compute(device, "add", distances, primitives.iota(shape, view._steps))
    return _operands.new_result(device, primitives.gather(view, distances), (positions,))


def restored(x: DeviceArray, order: DeviceArray) -> DeviceArray:
    """Undo `rearranged` for a vector and a permutation."""
    device = x.device
    result = primitives.scratch(device, x.dtype, x.shape)
    if x.size:
        places = primitives.cast(device, order, dt.INT64)
        scatter = ByElement("scatter", x.shape, 2)
        primitives.consume(scatter, [places, x], [result])
    return result._alias()


def run_passes(
    passes: _sort.Passes, x: DeviceArray, **given: DeviceArray
) -> Mapping[str, DeviceArray]:
    """Run kernels over a dense array, and return their buffers. Those `given` are scratch."""
    first, scratch = primitives.address(x), partial(primitives.scratch, x.device, dt.UINT8)
    buffers = given | {name: scratch((n,), zeroed=True) for name, n in passes.zeroed.items()}
    buffers |= {name: scratch((n,)) for name, n in passes.buffers.items() if n}
    for step, names in passes.steps:
        primitives.launch(
            passes.source, step.after(first), [buffers.get(name, x) for name in names]
        )
    return buffers


def _refined(order: DeviceArray, key: DeviceArray, axis: int, descending: bool) -> DeviceArray:
    """Sort by `key`, and leave its ties as `order` has them."""
    return rearranged(order, sorting_order(rearranged(key, order, axis), axis, descending), axis)


def _sort_rows(
    x: DeviceArray, axis: int, descending: bool, wanted: tuple[str, ...]
) -> list[DeviceArray]:
    return primitives.fitting(
        x.device, lambda facts: _attempt_sort(facts, x, axis, descending, wanted)
    )


def _attempt_sort(
    facts: Capabilities, x: DeviceArray, axis: int, descending: bool, wanted: tuple[str, ...]
) -> list[DeviceArray]:
    length = x.shape[axis]
    if length <= _sort.longest_short_row(facts):
        strides = _layout.copy_strides(x.shape, x._steps)
    else:
        strides = row_strides(x, axis)
    rows = _sort.Rows(x.dtype, x.size // length, length, strides[axis])
    passes = _sort.plan_sort(rows, descending, "values" in wanted, "order" in wanted, facts)
    if x.dtype is dt.BOOL:
        x = x.copy("K")  # a view can show any byte as True; a copy holds 1
    dtypes = {"values": x.dtype, "order": _sort.position_dtype(x.size)}
    buffers = run_passes(passes, laid_out(x, strides))
    return [buffers[n]._viewed(dtypes[n], x.shape, strides, 0) for n in wanted]
