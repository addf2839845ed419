"""Compaction: moving the elements that a mask selects together, and back.

The mask is evaluated once, into bits, and counted. A single read goes by those bits. A mask that
is stored or used again gets a vector of positions, so that reading by it fuses, and the work
follows the number of selected elements. On a GPU, the kernel that counts a short mask lists its
positions at once.
"""

import weakref
from collections import deque
from functools import lru_cache
from math import prod

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._plan import PLANS_KEPT, ceil_divide, group_size
from gpuarray.ops.indexing import _bounds
from gpuarray.ops.indexing._known import selections
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device

_CPU_TILE = 16384
_GPU_BATCH = 8
_MOST_WITH_POSITIONS = 2  # positions can take four times the memory of their mask


class Selection:
    """The `count` of a mask's nonzero elements, which this waits for, and their order."""

    def __init__(self, mask: DeviceArray) -> None:
        device = self._device = mask.device
        self._shape, self._size = mask.shape, prod(mask.shape)
        self.count, self.used, self.listed = 0, False, False
        self.identity = object()  # stands for this selection without keeping its memory
        self._positions: DeviceArray | None = None
        if not self._size:
            return
        pack, self._work, tiles, self.listed = _kernels(mask.shape, device._capabilities)
        self._bits = primitives.scratch(device, dt.UINT32, (ceil_divide(self._size, 32),))
        self._ends = primitives.scratch(device, dt.INT64, (tiles,))
        results = [self._bits, self._ends]
        if self.listed:
            results.append(primitives.scratch(device, dt.INT32, (self._size,)))
        flags = primitives.cast(device, mask, dt.BOOL)
        primitives.consume(pack, [flags], results)
        self.count = int(primitives.download(self._ends._restrided((), (), tiles - 1)))
        if self.listed:
            self._positions = results[-1]._restrided((self.count,), (1,))

    def compact(self, values: DeviceArray) -> DeviceArray:
        """A new vector of the selected `values`."""
        self.used = True
        result = primitives.scratch(self._device, values.dtype, (self.count,))
        if self.count:
            buffers = [result, self._bits, self._ends]
            primitives.consume(self._work, [values], buffers)
        return result

    def positions(self) -> DeviceArray:
        """The flat positions, which nothing may write."""
        if self._positions is None:
            dtype = dt.INT32 if self._size <= 2**31 else dt.INT64
            self._positions = self.compact(
                primitives.cast(self._device, flat_positions(self._shape), dtype)
            )
            recent = _with_positions.setdefault(self._device, deque())
            recent.append(weakref.ref(self))
            if len(recent) > _MOST_WITH_POSITIONS and (oldest := recent.popleft()()) is not None:
                oldest._positions = None
        return self._positions


_with_positions: "weakref.WeakKeyDictionary[Device, deque[weakref.ref[Selection]]]"
_with_positions = weakref.WeakKeyDictionary()


def selection_of(mask: DeviceArray) -> Selection:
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


def flat_positions(shape: dt.Shape) -> DeviceArray:
    return primitives.iota(shape, _layout.dense_strides(shape))


def true_positions(mask: DeviceArray) -> DeviceArray:
    """The flat positions of the nonzero elements, as a new vector of int64."""
    positions = selection_of(mask).compact(flat_positions(mask.shape))
    _bounds.declare(positions, _bounds.Bounds(0, prod(mask.shape) - 1, distinct=True))
    return positions
