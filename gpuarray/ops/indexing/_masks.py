"""Compaction: moving the elements that a mask selects together, and back.

The mask is evaluated once, into bits. With a running count for each word of them, an element's
place among the selected ones is an operation that fuses. The caller holds the device's lock.
"""

from math import prod

from gpuarray import _dtypes as dt
from gpuarray.graph import _build, _layout, _node, _transfer
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View, allocate_view
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._index_operations import POPULATION, RANK
from gpuarray.kernels._plan import ceil_divide
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.ops._operands import assign
from gpuarray.ops.indexing._known import Known
from gpuarray.ops.scans import _cumulative
from gpuarray.runtime._engine import Engine

_TILE = 8192  # one word for each work-item of a GPU's group
_counts = Known()


class Ranks:
    """The `count` of a mask's nonzero elements, which this waits for, and their order."""

    def __init__(self, engine: Engine, mask: Node) -> None:
        self._engine, self._shape, self.count = engine, mask.shape, 0
        if 0 in mask.shape:
            return
        words = (ceil_divide(prod(mask.shape), 32),)
        self._bits = allocate_view(engine, dt.UINT32, words, (1,))
        self._totals = allocate_view(engine, dt.INT64, words, (1,))
        pack = ByElement("mask_bits", mask.shape, 1, (("tile", str(_TILE)),), tile=_TILE)
        _build.consume(engine, pack, mask.shape, [_build.cast(engine, mask, dt.BOOL)], [self._bits])
        ones = apply_op(engine, POPULATION, dt.INT64, _build.node_of(self._bits))
        _cumulative.scan(engine, "add", ones, 0, self._totals)
        count = _counts.get(mask)
        if count is None:
            count = int(_transfer.download(self._totals.restrided((), (), words[0] - 1)))
            _counts.put(mask, count)
        self.count = count

    def node(self) -> Node:
        """Each element's place among the selected ones, or -1. There must be some."""
        tables = _build.table_of(self._bits), _build.table_of(self._totals)
        return apply_op(self._engine, RANK, dt.INT64, flat_positions(self._shape), *tables)

    def compact(self, values: Node) -> View:
        """A vector of the selected `values`."""
        result = allocate_view(self._engine, values.dtype, (self.count,), (1,))
        if self.count:
            scatter = ByElement("scatter", self._shape, 2)
            _build.consume(self._engine, scatter, self._shape, [self.node(), values], [result])
        return result

    def expand(self, target: View, values: View) -> None:
        """Write the vector `values` to the selected places, again and again if it is too short."""
        if not self.count:
            return
        engine, ranks = self._engine, self.node()
        places = compute(engine, "maximum", ranks, 0)
        if values.shape[0] < self.count:
            places = compute(engine, "remainder", places, values.shape[0])
        chosen = _build.gather(values, compute(engine, "multiply", places, values.strides[0]))
        selected = compute(engine, "greater_equal", ranks, 0)
        node = select(engine, selected, chosen, _build.node_of(target), target.dtype)
        assign(engine, target, node)


def flat_positions(shape: dt.Shape) -> Node:
    return _node.positions(shape, _layout.dense_strides(shape))


def true_positions(mask: View) -> View:
    """The flat positions of the nonzero elements."""
    return Ranks(mask.storage.engine, _build.node_of(mask)).compact(flat_positions(mask.shape))
