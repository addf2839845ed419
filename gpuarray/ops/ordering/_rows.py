"""Running the sort skeleton along an axis, and rearranging rows by its result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import DType, Strides
from gpuarray.graph import _build, _execute, _layout, _memory, _node, _transfer
from gpuarray.graph._memory import Memory
from gpuarray.graph._storage import View, allocate_view, view_of_memory
from gpuarray.kernels import _sort
from gpuarray.kernels._elements import ByElement
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute
from gpuarray.ops.creation._conversion import laid_out
from gpuarray.runtime._engine import Engine


def engine_of(x: DeviceArray) -> Engine:
    return x._view.storage.engine


def common_dtype(x: DeviceArray, other: DType) -> DType:
    return engine_of(x).capabilities.fit(dt.canonical(np.promote_types(x.dtype, other)))


def compared_dtype(dtype: DType) -> DType:
    """A dtype with the same order, for which the kernels' library has comparisons."""
    return dt.UINT8 if dtype is dt.BOOL else dt.accumulator(dtype)


def uploaded(engine: Engine, table: NDArray[Any]) -> DeviceArray:
    """A table that the host derived from the arguments, in a dtype that the device has."""
    return wrap(_transfer.upload(engine, table, engine.capabilities.fit(dt.canonical(table.dtype))))


def row_strides(x: DeviceArray, axis: int) -> Strides:
    """Dense strides with `axis` innermost, and the other axes in the order that `x` has."""
    if x.ndim == 1:
        return (1,)
    others = [a for a in _layout.copy_order(x.shape, x._view.strides) if a != axis]
    return _layout.dense_strides(x.shape, [*others, axis])


def sorted_values(x: DeviceArray, axis: int, descending: bool = False) -> DeviceArray:
    """A sorted copy of `x`, in whichever layout is quickest."""
    if x.dtype.kind == "c" or x.shape[axis] < 2 or x.size == 0:
        return rearranged(x, sorting_order(x, axis, descending), axis)
    return _sort_rows(x, axis, descending, ("values",))[0]


def sorting_order(x: DeviceArray, axis: int, descending: bool = False) -> DeviceArray:
    """The positions that sort `x`, as int32 where that holds them."""
    if x.shape[axis] < 2 or x.size == 0:
        engine = engine_of(x)
        with engine.lock:
            return _operands.new_result(engine, _node.positions(x.shape, (0,) * x.ndim), ())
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
    engine, view = engine_of(x), x._view
    shape = tuple(1 if a == axis else size for a, size in enumerate(x.shape))
    with engine.lock:
        distances = _build.cast(engine, _build.node_of(positions._view), dt.INT64)
        if view.strides[axis] != 1:
            distances = compute(engine, "multiply", distances, view.strides[axis])
        if x.ndim > 1:
            distances = compute(engine, "add", distances, _node.positions(shape, view.strides))
        return _operands.new_result(engine, _build.gather(view, distances), (positions,))


def restored(x: DeviceArray, order: DeviceArray) -> DeviceArray:
    """Undo `rearranged` for a vector and a permutation."""
    engine = engine_of(x)
    with engine.lock:
        result = allocate_view(engine, x.dtype, x.shape, (1,))
        if x.size:
            places = _build.cast(engine, _build.node_of(order._view), dt.INT64)
            scatter = ByElement("scatter", x.shape, 2)
            _build.consume(engine, scatter, x.shape, [places, _build.node_of(x._view)], [result])
        return wrap(result)


def run_passes(passes: _sort.Passes, view: View, **given: Memory) -> Mapping[str, Memory]:
    """Run kernels over a dense view, and return their buffers. The caller holds the lock."""
    engine = view.storage.engine
    first = _build.table_of(view)
    assert first.memory is not None
    buffers = given | {name: _memory.zeroed(engine, n) for name, n in passes.zeroed.items()}
    buffers |= {name: _memory.allocate(engine, n) for name, n in passes.buffers.items() if n}
    for step, names in passes.steps:
        memories = [buffers.get(name, first.memory) for name in names]
        _execute.launch(engine, passes.source, step.after(first.offset), memories)
    return buffers


def _refined(order: DeviceArray, key: DeviceArray, axis: int, descending: bool) -> DeviceArray:
    """Sort by `key`, and leave its ties as `order` has them."""
    return rearranged(order, sorting_order(rearranged(key, order, axis), axis, descending), axis)


def _sort_rows(
    x: DeviceArray, axis: int, descending: bool, wanted: tuple[str, ...]
) -> list[DeviceArray]:
    return engine_of(x).fitting(lambda: _attempt_sort(x, axis, descending, wanted))


def _attempt_sort(
    x: DeviceArray, axis: int, descending: bool, wanted: tuple[str, ...]
) -> list[DeviceArray]:
    engine, length = engine_of(x), x.shape[axis]
    if length <= _sort.longest_short_row(engine.capabilities):
        strides = _layout.copy_strides(x.shape, x._view.strides)
    else:
        strides = row_strides(x, axis)
    rows = _sort.Rows(x.dtype, x.size // length, length, strides[axis])
    passes = _sort.plan_sort(
        rows, descending, "values" in wanted, "order" in wanted, engine.capabilities
    )
    if x.dtype is dt.BOOL:
        x = x.copy("K")  # a view can show any byte as True; a copy holds 1
    dtypes = {"values": x.dtype, "order": _sort.position_dtype(x.size)}
    with engine.lock:
        buffers = run_passes(passes, laid_out(x, strides)._view)
        return [wrap(view_of_memory(buffers[n], dtypes[n], x.shape, strides)) for n in wanted]
