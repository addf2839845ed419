"""Vectors over a caller's OpenCL buffer."""

import operator

from numpy.typing import DTypeLike

from gpuarray.graph import _export, _layout
from gpuarray.graph._storage import View
from gpuarray.runtime import _foreign
from gpuarray.runtime._device import Device
from gpuarray.runtime._engine import Buffer


def view_buffer(
    buffer: Buffer, n: int, dtype: DTypeLike, offset: int, inc: int, device: Device | None
) -> View:
    foreign = _foreign.inspect(buffer, device)
    found = foreign.engine.capabilities.require_exactly(dtype)
    n, offset, inc = operator.index(n), operator.index(offset), operator.index(inc)
    if n < 0:
        raise ValueError(f"from_buffer: n is {n}; it must not be negative")
    room = foreign.nbytes // found.itemsize
    low, high = _layout.extent((n,), (inc,), offset) if n else (offset, offset - 1)
    if low < 0 or high >= room:
        raise ValueError(
            f"from_buffer: n={n}, offset={offset} and inc={inc} reach from element {low} to "
            f"{max(low, high)}, but the buffer's {foreign.nbytes} bytes hold {room} of {found}"
        )
    return _export.adopt(foreign, buffer, found, n, offset, inc if n > 1 or abs(inc) < 2**31 else 1)
