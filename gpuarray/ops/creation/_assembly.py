"""A new array made of pieces, for joins and for nested lists.

A few pieces that are already in memory become one pending expression, which fuses into what uses
it. Otherwise each piece is computed straight into its place.
"""

from collections.abc import Sequence
from math import prod
from operator import mul
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph import _build, _layout, _node, _transfer
from gpuarray.graph._execute import run, store
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job
from gpuarray.graph._storage import View, allocate_view, view_of_memory
from gpuarray.graph._trace import Trace
from gpuarray.kernels._operations import COPY, MODERATE, Op
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, compute, select
from gpuarray.runtime._engine import Engine

Source: TypeAlias = DeviceArray | NDArray[Any]

# Each piece of a pending result costs a test for every element, and each count a new kernel.
_FEW_PIECES = 4
_FEW_ELEMENTS = 16  # a result this small, such as a rotation matrix, may have a piece for each
_FEW_AXES = 4  # with more, several outputs could exceed a device's kernel arguments
_SHORT_ROW = 32  # a kernel wastes most of its lanes on rows shorter than this
_ELEMENTS_PER_LAUNCH = 1 << 15  # an upload of this size costs about as much as a launch

_BELOW = Op("below", {"i": "($U)$a < ($U)$b"})  # 0 <= a < b
# Unlike a gather under a `where`, it reads nothing where its condition is false.
_LOAD_IF = Op("load_if", {"b": "$a ? $c[$b] != 0 : $d", "iuefc": "$a ? $c[$b] : $d"}, MODERATE)


class Piece(NamedTuple):
    source: Source
    shape: Shape  # of the box that it fills, in C order
    corner: tuple[int, ...]  # where the box starts


def assemble(
    engine: Engine, pieces: Sequence[Piece], shape: Shape, strides: Strides, dtype: DType
) -> DeviceArray:
    """The array with these dense `strides` that the pieces fill, without gaps or overlaps."""
    engine.pool.check_size(prod(shape) * dtype.itemsize)
    pieces = [piece for piece in pieces if 0 not in piece.shape]
    on_host = [piece for piece in pieces if isinstance(piece.source, np.ndarray)]
    few = len(pieces) <= _FEW_PIECES or prod(shape) <= _FEW_ELEMENTS
    if len(on_host) == len(pieces) or (
        not few and len(on_host) > max(_FEW_PIECES, prod(shape) // _ELEMENTS_PER_LAUNCH)
    ):
        result = _upload_together(engine, on_host, shape, strides, dtype)
        rest = [piece for piece in pieces if isinstance(piece.source, DeviceArray)]
        with engine.lock:
            _write(result, rest)
        return wrap(result)
    pieces = [_uploaded(engine, piece, dtype) for piece in pieces]
    with engine.lock:
        if few and all(_can_wait(piece, shape, strides) for piece in pieces):
            node = _operands.constant(0, dtype)
            for piece in pieces:
                node = laid_over(engine, node, piece, shape)
            return wrap(_build.defer(engine, _build.copy(node, shape), strides))
        result = allocate_view(engine, dtype, shape, strides)
        _write(result, pieces)
    return wrap(result)


def _uploaded(engine: Engine, piece: Piece, dtype: DType) -> Piece:
    """The piece with its data on the device. A single number will be a kernel's argument."""
    source = piece.source
    if isinstance(source, DeviceArray):
        return piece
    with np.errstate(all="ignore"):
        if source.size == 1:
            return piece._replace(source=source.astype(dtype))
        return piece._replace(source=wrap(_transfer.upload(engine, source, dtype)))


def laid_over(engine: Engine, background: Node, piece: Piece, shape: Shape) -> Node:
    """The piece inside its box, and `background` elsewhere. The caller holds the lock."""
    dtype = background.dtype
    inside = None
    for axis, (start, size) in enumerate(zip(piece.corner, piece.shape, strict=True)):
        if size != shape[axis]:
            operands = index_along(shape, axis, -start), _operands.constant(size, dt.INT64)
            within = apply_op(engine, _BELOW, dt.BOOL, *operands)
            inside = within if inside is None else compute(engine, "bitwise_and", inside, within)
    inside = inside or _operands.constant(True, dt.BOOL)
    if (value := _uniform(piece)) is not None:
        return select(engine, inside, value, background, dtype)
    view = _view_of(piece)
    strides = _layout.reshaped_strides(view.shape, view.strides, piece.shape)
    assert strides is not None
    distances = _node.positions(shape, strides, -sum(map(mul, piece.corner, strides)))
    reading = inside, distances, _build.table_of(view)
    if view.dtype is dtype:
        return apply_op(engine, _LOAD_IF, dtype, *reading, background)
    value = apply_op(engine, _LOAD_IF, view.dtype, *reading, _operands.constant(0, view.dtype))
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
        return _node.constant(piece.source.tobytes(), dt.canonical(piece.source.dtype))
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
    sizes = zip(piece.shape, shape, strides, strict=True)
    splits_rows = any(stride == 1 and own < size < _SHORT_ROW for own, size, stride in sizes)
    if splits_rows and prod(shape) > _ELEMENTS_PER_LAUNCH:
        return False
    if _uniform(piece) is not None:
        return True
    view = _view_of(piece)
    reshaped = _layout.reshaped_strides(view.shape, view.strides, piece.shape)
    return not view.storage.node.pending and reshaped is not None


def _place(piece: Piece, strides: Strides) -> tuple[Strides, int]:
    """The strides and offset at which the result shows the source's own axes."""
    own = _layout.reshaped_strides(piece.shape, strides, piece.source.shape)
    assert own is not None
    return own, sum(map(mul, piece.corner, strides))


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
    engine = result.storage.engine
    memory = store(engine, result.storage.node)
    # One kernel for the columns of a table fills each cache line once, and shares common work.
    together = (
        len(pieces) <= _FEW_PIECES
        and len(result.shape) <= _FEW_AXES
        and len({piece.source.shape for piece in pieces}) == 1
    )
    values: list[Node] = []
    targets: list[Node] = []
    for piece in pieces:
        shape = piece.source.shape
        value = _uniform(piece) if isinstance(piece.source, np.ndarray) else None
        value = value or _build.node_of(_view_of(piece))
        value = _build.copy(_build.cast(engine, value, result.dtype), shape)
        if values and not (together and Trace([*values, value]).weight <= _build.MOST_WEIGHT):
            run(engine, Job(values[0].shape, values, targets))
            values, targets = [], []
        values.append(value)
        targets.append(_node.load(memory, result.dtype, shape, *_place(piece, result.strides)))
    if values:
        run(engine, Job(values[0].shape, values, targets))
