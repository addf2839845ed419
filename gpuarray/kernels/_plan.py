"""What a skeleton hands to the planner: kernels, and everything about their launch but the data."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gpuarray._dtypes import DType, Shape, real_counterpart
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import SOURCES_KEPT as SOURCES_KEPT
from gpuarray.kernels._expression import Steps
from gpuarray.kernels._integers import greatest
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import Grid

PLANS_KEPT = 4096
WARP = 32  # work-items that a GPU runs in lockstep
RUN = 32  # elements that are added plainly, between compensated merges
# A GPU that drives a display is reset after about two seconds in one kernel. A launch gives each
# compute unit at most this many float32 multiply-adds, or the like: under half a second on a slow
# integrated GPU, and long enough on a large one for the pauses to cost little.
WORK_PER_UNIT = 1 << 31
# A work-group takes at most this many elements of a sum. Beyond it, the sum is split.
MOST_PER_GROUP = 1 << 26
_WORK_PER_ELEMENT = 16  # of reading and writing it


@dataclass(frozen=True, slots=True)
class Launch(Grid):
    """One kernel of a plan. It takes buffers, then one struct of 64-bit words.

    The buffers are the expression's operands if it is `fused`, then the job's results, then the
    scratch buffer and the engine's tickets if the plan has them. The struct of a fused kernel
    starts with the operands' offsets and the constants, and every struct ends with `fields`.
    """

    fields: tuple[int, ...]
    fused: bool = True

    def after(self, *offsets: int) -> "Launch":
        """The launch of a kernel whose struct starts with these words."""
        fields, most = offsets + self.fields, self.groups_at_once
        return Launch(self.name, self.groups, self.group_size, fields, groups_at_once=most)


class Plan(NamedTuple):
    source: str
    launches: tuple[Launch, ...]
    shifts: tuple[int, ...]  # to add to each operand's offset
    scratch_bytes: int | None = None  # with 0, the kernels take a buffer that they don't use
    tickets: bool = False
    # An edge's buffers follow the results. Its offsets, its constants and these end each struct.
    edge_fields: tuple[tuple[int, ...], ...] = ()
    result_offsets: bool = False  # they follow the constants in the struct
    table_bytes: int = 0  # that the skeleton itself reads through the expression's addresses


class Consumer(Protocol):
    """A skeleton that reads an expression's values and writes buffers of its own.

    It is a named tuple. Its integers are data, so other sizes can replay the same plan.
    """

    def __hash__(self) -> int: ...

    @property
    def shape(self) -> Shape: ...

    @property
    def most_cost(self) -> int:
        """Of the operations that may be fused into it."""

    def plan(self, steps: Steps, layouts: tuple[Layout, ...], device: Capabilities) -> Plan: ...


def power_of_two(least: int) -> int:
    """The first one from `least` up."""
    return 1 << (greatest(1, least) - 1).bit_length()


def split(items: int, parts: int, multiple: int) -> dict[str, int]:
    """Cut `items` into at most `parts` chunks, each a multiple of `multiple`."""
    chunk = ceil_divide(items, greatest(1, parts) * multiple) * multiple
    return {"items": items, "chunk": chunk, "splits": ceil_divide(items, chunk)}


def ceil_divide(a: int, b: int) -> int:
    return -(-a // b)


def group_size(capabilities: Capabilities) -> int:
    """Work-items in a group: a power of two, fixed for a device, since PoCL compiles for each."""
    # More work-items than SIMD lanes would walk each chunk of memory several times.
    simd = 16 if capabilities.simd_lanes >= 16 else 8
    best = {"gpu": 256, "cpu-items": simd, "cpu-loops": 1}[capabilities.kernel_shape]
    return min(best, largest_group(capabilities))


def largest_group(device: Capabilities) -> int:
    """The largest power of two of work-items that the device allows a group."""
    return 1 << device.max_group_size.bit_length() - 1


def local_room(device: Capabilities) -> int:
    """The bytes of local memory for a kernel. A driver may need some for itself."""
    return device.local_bytes * 7 // 8


def groups_at_once(work: int, device: Capabilities) -> int:
    """How many work-groups one launch may hold, if each has this much work; 0 for any number."""
    if device.kernel_shape != "gpu":
        return 0
    # A whole number for each compute unit, so that they all end together.
    return device.compute_units * (1 << greatest(1, WORK_PER_UNIT // work).bit_length() - 1)


def expression_work(cost: int, elements: int) -> int:
    """An expression's work for `groups_at_once`, from the cost of its operations."""
    return elements * (_WORK_PER_ELEMENT + 4 * cost)


def product_work(dtype: DType, products: int) -> int:
    """Most GPUs are several times slower at 64 bits."""
    part = real_counterpart(dtype).itemsize
    return products * (4 if dtype.kind == "c" else 1) * (4 if part == 8 else 1)
