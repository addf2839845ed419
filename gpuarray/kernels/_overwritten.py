"""The kernel that finds, among the writes of a scatter, those that a later one replaces."""

from functools import cache
from typing import NamedTuple

from gpuarray.kernels import _templates
from gpuarray.kernels._plan import Launch, ceil_divide, group_size
from gpuarray.runtime._capabilities import Capabilities

MOST_KEYS = 2**32 - 1  # the table holds 32-bit positions, as all devices have atomics for those
_CPU_TILE = 8192


class Arbitration(NamedTuple):
    source: str
    launch: Launch
    slots: int  # words of the table before its flags


def plan_overwritten(count: int, lowest: int, highest: int, device: Capabilities) -> Arbitration:
    """For `count` keys between two bounds. The table's size follows the count, not the range."""
    hash_slots = 2 << (count - 1).bit_length()
    slots = min(hash_slots, highest - lowest + 1)
    size = group_size(device)
    tile = size if device.kernel_shape == "gpu" else _CPU_TILE
    fields = (count, slots, lowest, highest - lowest >= hash_slots)
    launch = Launch("overwritten", ceil_divide(count, tile), size, fields, fused=False)
    return Arbitration(_source(size, tile), launch, slots)


@cache
def _source(size: int, tile: int) -> str:
    kernel = _templates.fill("skeletons/overwritten.cl", {})
    return _templates.program({"GROUP": size, "TILE": tile}, kernel)
