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
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.kernels._index_operations import LOAD_IF
from gpuarray.kernels._operations import COPY
from gpuarray.kernels._plan import ceil_divide
from gpuarray.ops import _operands
from gpuarray.ops._compute import apply_op, select
from gpuarray.ops.creation import _boxes
from gpuarray.ops.creation._boxes import Box
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

Source: TypeAlias = DeviceArray | NDArray[Any]

# The most pieces in one kernel. In a pending result each piece costs a test for every element,
# and each number of pieces needs a kernel of its own.
_FEW_PIECES = 4
_SMALL_PIECES = 8  # the same limit for pieces so small that a launch costs more than the copying
_FEWEST_FUSED = 1 << 21  # fewer elements are copied sooner than Python builds the expression
_FEW_AXES = 4  # with more, several outputs could exceed a device's kernel arguments
_ELEMENTS_PER_LAUNCH = 1 << 15  # an upload of this size costs about as much as a launch


class Piece(NamedTuple):
    source: Source
    shape: Shape  # of the box that it fills, in C order
    corner: tuple[int, ...]  # where the box starts


def assemble(
    device: Device, pieces: Sequence[Piece], shape: Shape, strides: Strides, dtype: DType
) -> DeviceArray:
    """The array with these dense `strides` that the pieces fill, without gaps or overlaps."""
    size = prod(shape)
    device._capabilities.check_size(size * dtype.itemsize)
    pieces = [piece for piece in pieces if 0 not in piece.shape]
    on_host = [piece for piece in pieces if not isinstance(piece.source, DeviceArray)]
    if len(on_host) == len(pieces) or len(on_host) > max(_FEW_PIECES, size // _ELEMENTS_PER_LAUNCH):
        result = _upload_together(device, on_host, shape, strides, dtype)
        rest = [piece for piece in pieces if isinstance(piece.source, DeviceArray)]
        _write(result, rest)
        return result._alias()
    if on_host:
        pieces = [_uploaded(device, piece, dtype) for piece in pieces]
    if _fuses(device, size, pieces) and all(_can_fuse(p, shape, strides) for p in pieces):
        expr = _operands.constant(0, dtype)
        for piece in pieces:
            expr = laid_over(device, expr, piece, shape, strides)
        return primitives.result(device, primitives.copy(device, expr, shape), strides)
    result = primitives.allocate(device, dtype, shape, strides)
    _write(result, pieces)
    return result._alias()


def _fuses(device: Device, size: int, pieces: Sequence[Piece]) -> bool:
    gpu = device._capabilities.kernel_shape == "gpu"
    return gpu and size >= _FEWEST_FUSED and len(pieces) <= _FEW_PIECES


def _uploaded(device: Device, piece: Piece, dtype: DType) -> Piece:
    """The piece with its data on the device. A single number will be a kernel's argument."""
    source = piece.source
    if isinstance(source, DeviceArray):
        return piece
    with np.errstate(all="ignore"):
        if source.size == 1:
            return piece._replace(source=source.astype(dtype))
        return piece._replace(source=primitives.upload(device, source, dtype))


def laid_over(
    device: Device, background: DeviceArray, piece: Piece, shape: Shape, strides: Strides
) -> DeviceArray:
    """The piece inside its box, and `background` elsewhere."""
    inside = _boxes.inside(device, Box(shape, strides, piece.corner, piece.shape))
    dtype = background.dtype
    if (value := _uniform(piece)) is not None:
        return select(device, inside, value, background, dtype)
    view = _view_of(piece)
    steps = _layout.reshaped_strides(view.shape, view._steps, piece.shape)
    assert steps is not None
    distances = primitives.iota(shape, steps, -sum(map(mul, piece.corner, steps)))
    reading = inside, distances, primitives.table(view)
    if view.dtype is dtype:
        return apply_op(device, LOAD_IF, dtype, *reading, background)
    value = apply_op(device, LOAD_IF, view.dtype, *reading, _operands.constant(0, view.dtype))
    return select(device, inside, value, background, dtype)


def index_along(shape: Shape, axis: int, offset: int = 0) -> DeviceArray:
    """Each element's index along `axis`, plus `offset`, in a form that broadcasts to `shape`."""
    after = len(shape) - axis - 1
    return primitives.iota((shape[axis],) + (1,) * after, (1,) + (0,) * after, offset)


def _view_of(piece: Piece) -> DeviceArray:
    assert isinstance(piece.source, DeviceArray)
    return piece.source


def _uniform(piece: Piece) -> DeviceArray | None:
    """The one value of a scalar or a pending fill, as an expression that broadcasts to the box."""
    if isinstance(piece.source, np.ndarray):
        return _number(piece.source)
    x = piece.source
    while (found := primitives.definition(x)) and found[0].op is COPY:
        (x,) = found[1]
    return x._restrided((), ()) if x.size == 1 else None


def _can_fuse(piece: Piece, shape: Shape, strides: Strides) -> bool:
    """Whether an expression can read the piece as it is, and as fast as a copy would."""
    if _boxes.cuts_short_rows(Box(shape, strides, piece.corner, piece.shape)):
        return False
    if _uniform(piece) is not None:
        return True
    view = _view_of(piece)
    reshaped = _layout.reshaped_strides(view.shape, view._steps, piece.shape)
    return not primitives.is_pending(view) and reshaped is not None


@lru_cache(1024)
def _place(box: Shape, corner: Shape, strides: Strides, shape: Shape) -> tuple[Strides, int]:
    """The strides and the offset at which a box of the result shows a source's own axes."""
    own = _layout.reshaped_strides(box, strides, shape)
    assert own is not None
    return own, sum(map(mul, corner, strides))


def _upload_together(
    device: Device, pieces: Sequence[Piece], shape: Shape, strides: Strides, dtype: DType
) -> DeviceArray:
    """A result that holds the host's pieces, after one transfer."""
    flat = np.zeros(prod(shape), dtype)
    whole = np.ndarray(shape, dtype, flat, strides=[s * dtype.itemsize for s in strides])
    with np.errstate(all="ignore"):
        for source, sizes, corner in pieces:
            box = tuple(slice(start, start + n) for start, n in zip(corner, sizes, strict=True))
            whole[box] = source.reshape(sizes)
    return primitives.upload(device, flat, dtype)._restrided(shape, strides)


def _write(result: DeviceArray, pieces: Sequence[Piece]) -> None:
    """Compute the pieces into `result`, which nothing reads yet."""
    device, dtype, strides = result.device, result.dtype, result._steps
    alike: dict[Shape, list[Piece]] = {}
    for piece in pieces:
        alike.setdefault(piece.source.shape, []).append(piece)
    for shape, group in alike.items():
        # Share the pieces out evenly, so that the launches can use one compiled program.
        most = ceil_divide(len(group), ceil_divide(len(group), _pieces_per_kernel(shape)))
        for first in range(0, len(group), most):
            targets, values = [], []
            for source, box, corner in group[first : first + most]:
                x = source if isinstance(source, DeviceArray) else _number(source)
                values.append(primitives.cast(device, x, dtype))
                targets.append(result._restrided(shape, *_place(box, corner, strides, shape)))
            primitives.assign(targets, values)


def _pieces_per_kernel(shape: Shape) -> int:
    """One kernel for the columns of a table fills each cache line once, and shares common work."""
    if len(shape) > _FEW_AXES:
        return 1
    if len(shape) <= 2 and prod(shape) <= _ELEMENTS_PER_LAUNCH:
        return _SMALL_PIECES
    return _FEW_PIECES


def _number(source: NDArray[Any]) -> DeviceArray:
    return primitives.constant(source.tobytes(), dt.canonical(source.dtype))
