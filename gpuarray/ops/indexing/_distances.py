"""Nodes that turn indices into distances in memory. The caller holds the device's lock."""

import struct
from functools import lru_cache

from gpuarray import _dtypes as dt
from gpuarray._dtypes import Shape, Strides
from gpuarray.graph import _build, _node
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels import _axes
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._index_operations import CLIPPED, FROM_START
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.runtime._engine import Engine

# Everything here is int64, which spares the cost of NumPy's promotion.
_OPS = {**ELEMENTWISE, "raise": FROM_START, "clip": CLIPPED, "wrap": ELEMENTWISE["remainder"]}
_USED = ["add", "subtract", "multiply", "floor_divide", "raise", "clip", "wrap"]
_FORMS = {name: form_of(_OPS[name], (dt.INT64, dt.INT64), dt.INT64) for name in _USED}
_PACK = struct.Struct("q").pack


def in_range(engine: Engine, index: Node, size: int, mode: str) -> Node:
    """A checked index as int64 from 0."""
    index = _build.cast(engine, index, dt.INT64)
    return index if mode == "trust" else _apply(engine, mode, index, size)


def distances(engine: Engine, index: Node, shape: Shape, strides: Strides) -> Node:
    """From a layout's first element to those at the int64 flat positions `index`."""
    total = None
    for length, stride in _merged_axes(shape, strides):
        steps = index
        if length:
            index = _apply(engine, "floor_divide", index, length)
            steps = _apply(engine, "subtract", steps, _apply(engine, "multiply", index, length))
        move = steps if stride == 1 else _apply(engine, "multiply", steps, stride)
        total = added(engine, total, move)
    assert total is not None
    return total


def within(view: View, positions: View) -> Node:
    """From the view's first element to those at valid flat `positions`."""
    engine = view.storage.engine
    index = _build.cast(engine, _build.node_of(positions), dt.INT64)
    return distances(engine, index, view.shape, view.strides)


def gathered(view: View, positions: View) -> Node:
    """The elements at valid flat `positions`, which a dense view takes in any integer dtype."""
    dense = _merged_axes(view.shape, view.strides) == [(0, 1)]
    return _build.gather(view, _build.node_of(positions) if dense else within(view, positions))


def addresses(view: View, moves: Node) -> Node:
    """Distances from the view's first element, as distances from the start of its buffer."""
    offset = _build.table_of(view).offset
    return _apply(view.storage.engine, "add", moves, offset) if offset else moves


def added(engine: Engine, total: Node | None, move: Node) -> Node:
    return move if total is None else _apply(engine, "add", total, move)


def _apply(engine: Engine, name: str, a: Node, b: Node | int) -> Node:
    other = _node.constant(_PACK(b), dt.INT64) if isinstance(b, int) else b
    return _build.apply(engine, _FORMS[name], (a, other))


@lru_cache(1024)
def _merged_axes(shape: Shape, strides: Strides) -> list[tuple[int, int]]:
    """Lengths and strides, innermost first. The outermost has length 0: no index passes its end."""
    outer, inner = _axes.split_inner(_axes.broadcast_axes(shape, [(shape, strides)]), 1)
    return [(n and axis.size, axis.strides[0]) for n, axis in enumerate([*outer, inner])][::-1]
