"""A new array made of pieces, for joins and for nested lists.

Each piece is computed straight into its place, and pieces of one shape share a kernel. On a GPU,
a few large pieces that are already in memory become a pending expression instead, which fuses into
what uses it. On a CPU that expression is slower than the copy that it saves.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from operator import mul
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph import _boxes, _build, _layout, _node, _transfer
from gpuarray.graph._boxes import Box
from gpuarray.graph._execute import run, store
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import MOST_WEIGHT, Job
from gpuarray.graph._storage import View, allocate_view, view_of_memory
from gpuarray.graph._trace import graph_below, weight_of
from gpuarray.kernels._index_operations import LOAD_IF
from gpuarray.kernels._operations import COPY
from gpuarray.kernels._plan import ceil_divide
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, select
from gpuarray.runtime._engine import Engine

Source: TypeAlias = DeviceArray | NDArray[Any]

# Each piece of a pending result costs a test for every element, and each count a new kernel.
_FEW_PIECES = 4
_SMALL_PIECES = 8  # that share a kernel, where a launch costs more than the copying
_FEWEST_FUSED = 1 << 21  # fewer elements are copied sooner than Python builds the expression
_FEW_AXES = 4  # with more, several outputs could exceed a device's kernel arguments
_ELEMENTS_PER_LAUNCH = 1 << 15  # an upload of this size costs about as much as a launch


class Piece(NamedTuple):
    source: Source
    shape: Shape  # of the box that it fills, in C order
    corner: tuple[int, ...]  # where the box starts


def assemble(
    engine: Engine, pieces: Sequence[Piece], shape: Shape, strides: Strides, dtype: DType
) -> DeviceArray:
    """The array with these dense `strides` that the pieces fill, without gaps or overlaps."""
    size = prod(shape)
    engine.pool.check_size(size * dtype.itemsize)
    pieces = [piece for piece in pieces if 0 not in piece.shape]
    on_host = [piece for piece in pieces if not isinstance(piece.source, DeviceArray)]
    if len(on_host) == len(pieces) or len(on_host) > max(_FEW_PIECES, size // _ELEMENTS_PER_LAUNCH):
        result = _upload_together(engine, on_host, shape, strides, dtype)
        rest = [piece for piece in pieces if isinstance(piece.source, DeviceArray)]
        with engine.lock:
            _write(result, rest)
        return wrap(result)
    if on_host:
        pieces = [_uploaded(engine, piece, dtype) for piece in pieces]
    with engine.lock:
        if _fuses(engine, size, pieces) and all(_can_wait(p, shape, strides) for p in pieces):
            node = _operands.constant(0, dtype)
            for piece in pieces:
                node = laid_over(engine, node, piece, shape, strides)
            return wrap(_build.defer(engine, _build.copy(node, shape), strides))
        result = allocate_view(engine, dtype, shape, strides)
        _write(result, pieces)
    return wrap(result)


def _fuses(engine: Engine, size: int, pieces: Sequence[Piece]) -> bool:
    gpu = engine.capabilities.kernel_shape == "gpu"
    return gpu and size >= _FEWEST_FUSED and len(pieces) <= _FEW_PIECES


def _uploaded(engine: Engine, piece: Piece, dtype: DType) -> Piece:
    """The piece with its data on the device. A single number will be a kernel's argument."""
    source = piece.source
    if isinstance(source, DeviceArray):
        return piece
    with np.errstate(all="ignore"):
        if source.size == 1:
            return piece._replace(source=source.astype(dtype))
        return piece._replace(source=wrap(_transfer.upload(engine, source, dtype)))


def laid_over(
    engine: Engine, background: Node, piece: Piece, shape: Shape, strides: Strides
) -> Node:
    """The piece inside its box, and `background` elsewhere. The caller holds the lock."""
    inside = _boxes.inside(Box(shape, strides, piece.corner, piece.shape))
    dtype = background.dtype
    if (value := _uniform(piece)) is not None:
        return select(engine, inside, value, background, dtype)
    view = _view_of(piece)
    steps = _layout.reshaped_strides(view.shape, view.strides, piece.shape)
    assert steps is not None
    distances = _node.positions(shape, steps, -sum(map(mul, piece.corner, steps)))
    reading = inside, distances, _build.table_of(view)
    if view.dtype is dtype:
        return apply_op(engine, LOAD_IF, dtype, *reading, background)
    value = apply_op(engine, LOAD_IF, view.dtype, *reading, _operands.constant(0, view.dtype))
    return select(engine, inside, value, background, dtype)


def index_along(shape: Shape, axis: int, offset: int = 0) -> Node:
    """Each element's index along `axis`, plus `offset`, in a form that broadcasts to `shape`."""
    after = len(shape) - axis - 1
    return _node.positions((shape[axis],) + (1,) * after, (1,) + (0,) * after, offset)


def _view_of(piece: Piece) -> View:
    assert isinstance(piece.source, DeviceArray)
    return piece.source._view


def _uniform(piece: Piece) -> Node | None:
    """The one value of a scalar or a pending fill, as a node that broadcasts to the box."""
    if isinstance(piece.source, np.ndarray):
        return _number(piece.source)
    view = piece.source._view
    node = view.storage.node
    if node.pending and node.dtype is view.dtype:
        while node.pending and node.form.op is COPY:
            node = node.operands[0]
        if prod(node.shape) == 1 and len(node.shape) <= len(piece.shape):
            return node
    elif piece.source.size == 1:
        return _build.node_of(view.restrided((), ()))
    return None


def _can_wait(piece: Piece, shape: Shape, strides: Strides) -> bool:
    """Whether an expression can read the piece as it is, and as fast as a copy would."""
    if _boxes.cuts_short_rows(Box(shape, strides, piece.corner, piece.shape)):
        return False
    if _uniform(piece) is not None:
        return True
    view = _view_of(piece)
    reshaped = _layout.reshaped_strides(view.shape, view.strides, piece.shape)
    return not view.storage.node.pending and reshaped is not None


@lru_cache(1024)
def _place(box: Shape, corner: Shape, strides: Strides, shape: Shape) -> tuple[Strides, int]:
    """The strides and the offset at which a box of the result shows a source's own axes."""
    own = _layout.reshaped_strides(box, strides, shape)
    assert own is not None
    return own, sum(map(mul, corner, strides))


def _upload_together(
    engine: Engine, pieces: Sequence[Piece], shape: Shape, strides: Strides, dtype: DType
) -> View:
    """A result that holds the host's pieces, after one transfer."""
    flat = np.zeros(prod(shape), dtype)
    whole = np.ndarray(shape, dtype, flat, strides=[s * dtype.itemsize for s in strides])
    with np.errstate(all="ignore"):
        for source, sizes, corner in pieces:
            box = tuple(slice(start, start + n) for start, n in zip(corner, sizes, strict=True))
            whole[box] = source.reshape(sizes)
    memory = store(engine, _transfer.upload(engine, flat, dtype).storage.node)
    return view_of_memory(memory, dtype, shape, strides)


def _write(result: View, pieces: Sequence[Piece]) -> None:
    """Compute the pieces into `result`, which nothing reads yet."""
    engine, dtype, strides = result.storage.engine, result.dtype, result.strides
    memory = store(engine, result.storage.node)
    alike: dict[Shape, list[Piece]] = {}
    for piece in pieces:
        alike.setdefault(piece.source.shape, []).append(piece)
    for shape, group in alike.items():
        # Kernels that take as many pieces each are one program to compile.
        most = ceil_divide(len(group), ceil_divide(len(group), _pieces_per_kernel(shape)))
        values: list[Node] = []
        targets: list[Node] = []
        weight = 0
        for source, box, corner in group:
            node = (
                _build.node_of(source._view) if isinstance(source, DeviceArray) else _number(source)
            )
            value = _build.copy(_build.cast(engine, node, dtype), shape)
            weight += value.weight  # which counts shared work several times
            heavy = weight > MOST_WEIGHT and weight_of(graph_below([*values, value])) > MOST_WEIGHT
            if len(values) == most or (values and heavy):
                run(engine, Job(shape, values, targets))
                values, targets, weight = [], [], value.weight
            values.append(value)
            targets.append(_node.load(memory, dtype, shape, *_place(box, corner, strides, shape)))
        run(engine, Job(shape, values, targets))


def _pieces_per_kernel(shape: Shape) -> int:
    """One kernel for the columns of a table fills each cache line once, and shares common work."""
    if len(shape) > _FEW_AXES:
        return 1
    if len(shape) <= 2 and prod(shape) <= _ELEMENTS_PER_LAUNCH:
        return _SMALL_PIECES
    return _FEW_PIECES


def _number(source: NDArray[Any]) -> Node:
    return _node.constant(source.tobytes(), dt.canonical(source.dtype))
