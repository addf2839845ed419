"""The elements that index arrays pick from a view: checking, gathering and scattering them."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import Shape, Strides
from gpuarray.graph import _build, _execute, _layout, _node, _write
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels import _axes
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._index_operations import CLIPPED, FROM_START
from gpuarray.kernels._overwritten import MOST_KEYS, plan_overwritten
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.ops._operands import Operand
from gpuarray.ops.indexing import _bounds, _keys, _masks
from gpuarray.ops.indexing._keys import Pick
from gpuarray.runtime._engine import Engine


class Places:
    """Checked places in a view. The caller holds the lock from making them to using them.

    Their `shape` has the picks' axes, `picked`, after `place` of the view's other axes.
    """

    def __init__(self, view: View, picks: Sequence[Pick], place: int) -> None:
        self.view, self.engine = view, view.storage.engine
        self.distinct = len(picks) == 1 and picks[0].array.dtype.kind == "b"
        picks = [self._without_mask(pick) for pick in picks]
        self.picked = _common_shape([pick.array.shape for pick in picks])
        self.distinct |= prod(self.picked) <= 1
        self._axes = [a for pick in picks for a in range(pick.axis, pick.axis + pick.span)]
        others = [a for a in range(len(view.shape)) if a not in self._axes]
        before, after = others[:place], others[place:]
        self.trailing = len(after)

        def spread(values: Shape, middle: Shape) -> Shape:
            return (*(values[a] for a in before), *middle, *(values[a] for a in after))

        self.shape = spread(view.shape, self.picked)
        if len(self.shape) > _layout.MOST_DIMENSIONS:
            raise IndexError(
                f"an array has at most {_layout.MOST_DIMENSIONS} axes, got {len(self.shape)}"
            )
        ones, zeros = (1,) * len(self.picked), (0,) * len(self.picked)
        self._spread = (lambda s: (spread(view.shape, ones), spread(s, zeros))) if others else None
        sizes = [prod(view.shape[pick.axis : pick.axis + pick.span]) for pick in picks]
        if 0 not in self.picked:
            picks = self._checked(picks, sizes)
        self._picks = picks
        self._indices = [
            in_range(self.engine, self._node(pick.array), size, pick.mode)
            for pick, size in zip(picks, sizes, strict=True)
        ]
        self._keys = self._along_picks(view.strides)

    def read(self) -> DeviceArray:
        """A pending array of the elements."""
        self.engine.pool.check_size(prod(self.shape) * self.view.dtype.itemsize)
        node = _build.gather(self.view, self.distances())
        result = _build.defer(self.engine, node, _layout.dense_strides(self.shape))
        return wrap(result, scalar=not self.shape)

    def write(self, value: Operand) -> None:
        """Assign `value`. Where a place is picked several times, the last value stays."""
        engine, view = self.engine, self.view
        node = _operands.as_node(engine, _operands.term(fitted(value, self.shape)), view.dtype)
        if 0 in self.shape:
            return
        varies = prod(node.shape[::-1][self.trailing : self.trailing + len(self.picked)]) > 1
        scatter, lost = ByElement("scatter", self.shape, 2), None
        if varies and not self.distinct:
            if engine.capabilities.kernel_shape == "gpu":
                lost = self._overwritten()
            else:  # a CPU's atomic operations cost more than its other cores would save
                scatter = scatter._replace(tile=prod(self.shape), serial=True)
        places = self.addresses()
        if lost is not None:
            places = select(engine, lost, -1, places, dt.INT64)
        _write.scatter(engine, view, scatter, self.shape, [places, node])

    def distances(self) -> Node:
        """From the view's first element."""
        return self._with_other_axes(self._keys, self.view.strides)

    def positions(self) -> Node:
        """In the flattened view."""
        strides = _layout.dense_strides(self.view.shape)
        keys = self._keys if strides == self.view.strides else self._along_picks(strides)
        return self._with_other_axes(keys, strides)

    def addresses(self) -> Node:
        """From the start of the view's buffer."""
        return addresses(self.view, self.distances())

    def _with_other_axes(self, keys: Node, strides: Strides) -> Node:
        if self._spread is None:
            return keys
        return compute(self.engine, "add", keys, _node.positions(*self._spread(strides)))

    def _without_mask(self, pick: Pick) -> Pick:
        if pick.array.dtype.kind != "b":
            return pick
        mask = _operands.array_operand("indexing", self.engine, pick.array)._view
        return pick._replace(array=wrap(_masks.selection_of(mask).positions()), mode="trust")

    def _checked(self, picks: Sequence[Pick], sizes: Sequence[int]) -> list[Pick]:
        """Raise IndexError for an index out of range, and trust those that have no negative one."""
        pairs = list(zip(picks, sizes, strict=True))
        doubtful = [(p.array, size) for p, size in pairs if p.mode == "raise"]
        views = [index._view for index, _ in doubtful if isinstance(index, DeviceArray)]
        ranges = [range(-n, n) for index, n in doubtful if isinstance(index, DeviceArray)]
        found, checked = iter(_bounds.tight_enough(views, ranges)), []
        for pick, size in pairs:
            if pick.mode in ("wrap", "clip") and not size:
                raise IndexError(f"cannot index axis {pick.label}, which is empty")
            if pick.mode == "raise":
                index = pick.array
                bounds = _host_bounds(index) if isinstance(index, np.ndarray) else next(found)
                _keys.position(bounds.high, pick.label, size)
                _keys.position(bounds.low, pick.label, size)
                if bounds.low >= 0:
                    pick = pick._replace(mode="trust")
                    self.distinct |= bounds.distinct and prod(index.shape) == prod(self.picked)
            checked.append(pick)
        return checked

    def _node(self, index: Any) -> Node:
        if isinstance(index, Node):
            return index
        view = _operands.array_operand("indexing", self.engine, index)._view
        if self.trailing:
            view = view.restrided(
                view.shape + (1,) * self.trailing, view.strides + (0,) * self.trailing
            )
        return _build.node_of(view)

    def _along_picks(self, strides: Strides) -> Node:
        """The distances along the picked axes alone."""
        moves = []
        for pick, index in zip(self._picks, self._indices, strict=True):
            covered = slice(pick.axis, pick.axis + pick.span)
            moves.append(distances(self.engine, index, self.view.shape[covered], strides[covered]))
        return _total(self.engine, moves)

    def _overwritten(self) -> Node:
        """Nonzero for the picks whose place is picked again later."""
        engine, view, count = self.engine, self.view, prod(self.picked)
        if count > MOST_KEYS:
            raise ValueError(f"an assignment takes at most {MOST_KEYS} indices, got {count}")
        layout = (tuple(values[a] for a in self._axes) for values in (view.shape, view.strides))
        bounds = _layout.extent(next(layout), next(layout), 0)
        source, launch, slots = plan_overwritten(count, *bounds, engine.capabilities)
        self._keys = keys = _build.copy(self._keys, self._keys.shape)
        zeros = _build.copy(_operands.constant(0, dt.UINT32), (slots + count,))
        memories = [_execute.store(engine, node) for node in (keys, zeros)]
        _execute.launch(engine, source, launch, memories)
        strides = _layout.dense_strides(keys.shape)
        return _node.load(memories[1], dt.UINT32, keys.shape, strides, slots)


def read(view: View, picks: Sequence[Pick], place: int = 0) -> DeviceArray:
    with view.storage.engine.lock:
        return Places(view, picks, place).read()


def read_rows(view: View, index: DeviceArray) -> DeviceArray:
    """`read` along the first axis, with a short path for a vector. The caller holds the lock."""
    engine, shape, size = view.storage.engine, index._view.shape, view.shape[0]
    if len(view.shape) == 1 and 0 not in shape:
        (bounds,) = _bounds.tight_enough([index._view], [range(-size, size)])
        if bounds.low >= 0 and bounds.high < size:
            engine.pool.check_size(prod(shape) * view.dtype.itemsize)
            steps = _build.cast(engine, _build.node_of(index._view), dt.INT64)
            node = _build.gather(view, distances(engine, steps, view.shape, view.strides))
            return wrap(_build.defer(engine, node, _layout.dense_strides(shape)))
    return Places(view, [Pick(index)], 0).read()


def distances(engine: Engine, index: Node, shape: Shape, strides: Strides) -> Node:
    """From a layout's first element to those at the int64 flat positions `index`."""
    if strides == (1,):
        return index
    moves = []
    for length, stride in _merged_axes(shape, strides):
        steps = index
        if length:
            index = compute(engine, "floor_divide", index, length)
            steps = compute(engine, "subtract", steps, compute(engine, "multiply", index, length))
        moves.append(steps if stride == 1 else compute(engine, "multiply", steps, stride))
    return _total(engine, moves)


def addresses(view: View, moves: Node) -> Node:
    """Distances from the view's first element, as distances from the start of its buffer."""
    offset = _build.table_of(view).offset
    return compute(view.storage.engine, "add", moves, offset) if offset else moves


def in_range(engine: Engine, index: Node, size: int, mode: str) -> Node:
    """A checked index as int64 from 0."""
    index = _build.cast(engine, index, dt.INT64)
    if mode == "wrap":
        return compute(engine, "remainder", index, size)
    if mode == "trust":
        return index
    return _bounded(engine, CLIPPED if mode == "clip" else FROM_START, dt.INT64, index, size)


def fitted(value: Operand, shape: Shape) -> Operand:
    """`value` without spare leading axes. It must broadcast to `shape`."""
    if not isinstance(value, DeviceArray) or value._view.shape == shape:
        return value
    view, extra = value._view, max(0, value.ndim - len(shape))
    if prod(view.shape[:extra]) != 1 or not _layout.broadcasts_to(view.shape[extra:], shape):
        raise ValueError(
            f"could not broadcast input array from shape {view.shape} into shape {shape}"
        )
    return wrap(view.restrided(view.shape[extra:], view.strides[extra:])) if extra else value


def _bounded(engine: Engine, op: Any, dtype: dt.DType, index: Node, size: int) -> Node:
    index = _build.cast(engine, index, dt.INT64)
    return apply_op(engine, op, dtype, index, _operands.constant(size, dt.INT64))


@lru_cache(1024)
def _merged_axes(shape: Shape, strides: Strides) -> list[tuple[int, int]]:
    """Lengths and strides, innermost first. The outermost has length 0: no index passes its end."""
    outer, inner = _axes.split_inner(_axes.broadcast_axes(shape, [(shape, strides)]), 1)
    return [(n and axis.size, axis.strides[0]) for n, axis in enumerate([*outer, inner])][::-1]


def _host_bounds(index: NDArray[Any]) -> _bounds.Bounds:
    index = index.astype(dt.INT64, copy=False)
    rising = index.ndim == 1 and bool((index[1:] > index[:-1]).all())
    low, high = index[[0, -1]] if rising else (index.min(), index.max())
    return _bounds.Bounds(int(low), int(high), rising)


def _common_shape(shapes: list[Shape]) -> Shape:
    try:
        return reduce(_layout.broadcast_shapes, shapes)
    except ValueError:
        raise IndexError(
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            + " ".join(map(str, shapes))
        ) from None


def _total(engine: Engine, nodes: list[Node]) -> Node:
    return reduce(partial(compute, engine, "add"), nodes) if len(nodes) > 1 else nodes[0]
