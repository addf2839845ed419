"""What a skeleton hands to the graph: a kernel, and everything about its launch but the data."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

from gpuarray.runtime._capabilities import Capabilities

PLANS_KEPT = 4096
SOURCES_KEPT = 1024


@dataclass(frozen=True, slots=True)
class Launch:
    name: str
    groups: int
    group_size: int
    fields: bytes  # the end of its argument struct


@dataclass(frozen=True, slots=True)
class Plan:
    """The kernel takes the operands' buffers, then a struct of their offsets, the constants
    and `main.fields`. A reduction also takes its result and `scratch_bytes` of partial results,
    which `finish` merges."""

    source: str
    main: Launch
    shifts: tuple[int, ...]  # to add to each operand's offset
    argument_bytes: int
    finish: Launch | None = None
    scratch_bytes: int = 0


def words(values: Iterable[int]) -> bytes:
    listed = list(values)
    return struct.pack(f"{len(listed)}q", *listed)


def ceil_divide(a: int, b: int) -> int:
    return -(-a // b)


def group_size(capabilities: Capabilities) -> int:
    """Work-items in a group: a power of two, fixed for a device, since PoCL compiles for each."""
    # More work-items than SIMD lanes would walk each chunk of memory several times.
    simd = 16 if capabilities.simd_lanes >= 16 else 8
    best = {"gpu": 256, "cpu-items": simd, "cpu-loops": 1}[capabilities.kernel_shape]
    return min(best, 1 << capabilities.max_group_size.bit_length() - 1)
