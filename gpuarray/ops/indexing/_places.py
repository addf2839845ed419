"""The elements that index arrays pick from a view: checking, gathering and scattering them."""

from collections.abc import Sequence
from functools import partial, reduce
from math import prod
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import Shape
from gpuarray.graph import _build, _execute, _layout, _node, _transfer, _write
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels import _axes, _reducers
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._index_operations import CLIPPED, FROM_START, OUTSIDE
from gpuarray.kernels._overwritten import MOST_KEYS, plan_overwritten
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.ops._operands import Operand
from gpuarray.ops.indexing import _keys, _masks
from gpuarray.ops.indexing._keys import Pick
from gpuarray.ops.indexing._known import Known
from gpuarray.runtime._engine import Engine

_sufficient_sizes = Known()  # of an axis, for which an index passed its check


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
        self._others = (spread(view.shape, ones), spread(view.strides, zeros)) if others else None
        sizes = [prod(view.shape[pick.axis : pick.axis + pick.span]) for pick in picks]
        nodes = [self._node(pick.array) for pick in picks]
        if 0 not in self.picked:
            check(self.engine, picks, nodes, sizes)
        # The distances along the picked axes alone.
        self.keys = _total(self.engine, list(map(self._distances, picks, nodes, sizes)))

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
        lost = self._overwritten() if varies and not self.distinct else None
        places = self.addresses()
        if lost is not None:
            places = select(engine, lost, -1, places, dt.INT64)
        scatter = ByElement("scatter", self.shape, 2)
        _write.scatter(engine, view, scatter, self.shape, [places, node])

    def distances(self) -> Node:
        """From the view's first element."""
        if self._others is None:
            return self.keys
        return compute(self.engine, "add", self.keys, _node.positions(*self._others))

    def addresses(self) -> Node:
        """From the start of the view's buffer."""
        return compute(self.engine, "add", self.distances(), _build.table_of(self.view).offset)

    def _without_mask(self, pick: Pick) -> Pick:
        if pick.array.dtype.kind != "b":
            return pick
        mask = _operands.array_operand("indexing", self.engine, pick.array)
        return pick._replace(array=wrap(_masks.true_positions(mask._view)), mode="trust")

    def _node(self, index: Any) -> Node:
        if isinstance(index, Node):
            return index
        view = _operands.array_operand("indexing", self.engine, index)._view
        if self.trailing:
            view = view.restrided(
                view.shape + (1,) * self.trailing, view.strides + (0,) * self.trailing
            )
        return _build.node_of(view)

    def _distances(self, pick: Pick, node: Node, size: int) -> Node:
        engine, covered = self.engine, slice(pick.axis, pick.axis + pick.span)
        rest = in_range(engine, node, size, pick.mode)
        shape = self.view.shape[covered]
        axes = _axes.broadcast_axes(shape, [(shape, self.view.strides[covered])])
        outer, inner = _axes.split_inner(axes, 1)
        moves = []
        for number, (length, (stride,)) in reversed(list(enumerate([*outer, inner]))):
            steps = rest
            if number:
                rest = compute(engine, "floor_divide", rest, length)
                steps = compute(
                    engine, "subtract", steps, compute(engine, "multiply", rest, length)
                )
            moves.append(steps if stride == 1 else compute(engine, "multiply", steps, stride))
        return _total(engine, moves)

    def _overwritten(self) -> Node:
        """Nonzero for the picks whose place is picked again later."""
        engine, view, count = self.engine, self.view, prod(self.picked)
        if count > MOST_KEYS:
            raise ValueError(f"an assignment takes at most {MOST_KEYS} indices, got {count}")
        layout = (tuple(values[a] for a in self._axes) for values in (view.shape, view.strides))
        bounds = _layout.extent(next(layout), next(layout), 0)
        source, launch, slots = plan_overwritten(count, *bounds, engine.capabilities)
        self.keys = _build.copy(self.keys, self.keys.shape)
        zeros = _build.copy(_operands.constant(0, dt.UINT32), (slots + count,))
        memories = [_execute.store(engine, node) for node in (self.keys, zeros)]
        _execute.launch(engine, source, launch, memories)
        strides = _layout.dense_strides(self.keys.shape)
        return _node.load(memories[1], dt.UINT32, self.keys.shape, strides, slots)


def read(view: View, picks: Sequence[Pick], place: int = 0) -> DeviceArray:
    with view.storage.engine.lock:
        return Places(view, picks, place).read()


def check(
    engine: Engine, picks: Sequence[Pick], nodes: Sequence[Node], sizes: Sequence[int]
) -> None:
    """Raise IndexError for an index out of range, after at most one kernel and one wait."""
    doubtful = []
    for pick, node, size in zip(picks, nodes, sizes, strict=True):
        if pick.mode in ("wrap", "clip") and not size:
            raise IndexError(f"cannot index axis {pick.label}, which is empty")
        if pick.mode != "raise":
            continue
        if isinstance(pick.array, np.ndarray):
            _check_extremes(pick, size)
        elif not _surely_fits(node, size):
            doubtful.append((pick, node, size))
    if not doubtful:
        return
    faults = (_bounded(engine, OUTSIDE, dt.BOOL, node, size) for _, node, size in doubtful)
    fault = reduce(partial(compute, engine, "bitwise_or"), faults)
    found = _transfer.download(
        _build.reduce(engine, fault, _reducers.fold("maximum", dt.INT32), (), dt.INT32)
    )
    for pick, node, size in doubtful:
        if found:
            _check_extremes(pick, size)
        else:
            _sufficient_sizes.put(node, size)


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
    if not isinstance(value, DeviceArray):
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


def _surely_fits(node: Node, size: int) -> bool:
    if size >= 256**node.dtype.itemsize:  # a look-up table
        return True
    sufficient = _sufficient_sizes.get(node)
    return sufficient is not None and size >= sufficient


def _check_extremes(pick: Pick, size: int) -> None:
    given: Any = pick.array
    index = given.astype(dt.INT64, copy=False)
    for extreme in index.max(), index.min():
        _keys.position(int(extreme), pick.label, size)


def _common_shape(shapes: list[Shape]) -> Shape:
    try:
        return reduce(_layout.broadcast_shapes, shapes)
    except ValueError:
        raise IndexError(
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            + " ".join(map(str, shapes))
        ) from None


def _total(engine: Engine, nodes: list[Node]) -> Node:
    return reduce(partial(compute, engine, "add"), nodes)
