"""Compaction: moving the elements that a mask selects together, and back.

The mask is evaluated once, into bits, and counted. A single read goes by those bits. A mask that
is stored or used again gets a vector of positions, so that reading by it fuses, and the work
follows the number of selected elements. On a GPU, the kernel that counts a short mask lists its
positions at once. The caller holds the device's lock.
"""

import weakref
from collections import deque
from functools import lru_cache
from math import prod

from gpuarray import _dtypes as dt
from gpuarray.graph import _build, _layout, _node, _transfer
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View, allocate_view
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._plan import PLANS_KEPT, ceil_divide, group_size
from gpuarray.ops.indexing import _bounds
from gpuarray.ops.indexing._known import selections
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import Engine

_CPU_TILE = 16384
_GPU_BATCH = 8
_MOST_WITH_POSITIONS = 2  # positions can take four times the memory of their mask


class Selection:
    """The `count` of a mask's nonzero elements, which this waits for, and their order."""

    def __init__(self, mask: View) -> None:
        engine = self._engine = mask.storage.engine
        self._shape, self._size = mask.shape, prod(mask.shape)
        self.count, self.used, self.listed = 0, False, False
        self.identity = object()  # stands for this selection without keeping its memory
        self._positions: View | None = None
        if not self._size:
            return
        pack, self._work, tiles, self.listed = _kernels(mask.shape, engine.capabilities)
        self._bits = allocate_view(engine, dt.UINT32, (ceil_divide(self._size, 32),), (1,))
        self._ends = allocate_view(engine, dt.INT64, (tiles,), (1,))
        results = [self._bits, self._ends]
        if self.listed:
            results.append(allocate_view(engine, dt.INT32, (self._size,), (1,)))
        flags = _build.cast(engine, _build.node_of(mask), dt.BOOL)
        _build.consume(engine, pack, mask.shape, [flags], results)
        self.count = int(_transfer.download(self._ends.restrided((), (), tiles - 1)))
        if self.listed:
            self._positions = results[-1].restrided((self.count,), (1,))

    def compact(self, values: Node) -> View:
        """A new vector of the selected `values`."""
        self.used = True
        result = allocate_view(self._engine, values.dtype, (self.count,), (1,))
        if self.count:
            buffers = [result, self._bits, self._ends]
            _build.consume(self._engine, self._work, self._shape, [values], buffers)
        return result

    def positions(self) -> View:
        """The flat positions, which nothing may write."""
        if self._positions is None:
            dtype = dt.INT32 if self._size <= 2**31 else dt.INT64
            self._positions = self.compact(
                _build.cast(self._engine, flat_positions(self._shape), dtype)
            )
            recent = _with_positions.setdefault(self._engine, deque())
            recent.append(weakref.ref(self))
            if len(recent) > _MOST_WITH_POSITIONS and (oldest := recent.popleft()()) is not None:
                oldest._positions = None
        return self._positions


_with_positions: "weakref.WeakKeyDictionary[Engine, deque[weakref.ref[Selection]]]"
_with_positions = weakref.WeakKeyDictionary()


def selection_of(mask: View) -> Selection:
    selection = selections.get(mask)
    if selection is None:
        selection = Selection(mask)
        selections.put(mask, selection)
    return selection


@lru_cache(PLANS_KEPT)
def _kernels(shape: dt.Shape, device: Capabilities) -> tuple[ByElement, ByElement, int, bool]:
    """The kernels that count and compact, their tiles, and whether the first lists positions."""
    gpu = device.kernel_shape == "gpu"
    tile = 32 * group_size(device) if gpu else _CPU_TILE
    tiles = ceil_divide(prod(shape), tile)
    listing = gpu and tiles == 1
    settings = ("tile", str(tile)), ("listing", str(int(listing)))
    closing = "tile_ends" if tiles > 1 else ""
    pack = ByElement("mask_bits", shape, 1, settings, tile=tile, batch=_GPU_BATCH, closing=closing)
    compact = ByElement("compact", shape, 1, settings[:1], (), tile, not gpu, _GPU_BATCH)
    return pack, compact, tiles, listing


def flat_positions(shape: dt.Shape) -> Node:
    return _node.positions(shape, _layout.dense_strides(shape))


def true_positions(mask: View) -> View:
    """The flat positions of the nonzero elements, as a new vector of int64."""
    positions = selection_of(mask).compact(flat_positions(mask.shape))
    _bounds.declare(positions, _bounds.Bounds(0, prod(mask.shape) - 1, distinct=True))
    return positions
