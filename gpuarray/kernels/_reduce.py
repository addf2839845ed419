"""The reduce skeleton's geometry: any expressions, over any axes, by any reducers.

The order in which elements meet follows from an `Order` and the device. It owes nothing to the
expression that is fused in, so a result has the same bits however its work was grouped.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.kernels import _addressing, _axes, _parts, _reduce_source
from gpuarray.kernels._axes import Axis, Layout
from gpuarray.kernels._expression import Steps, expression_of
from gpuarray.kernels._integers import greatest, least
from gpuarray.kernels._parts import Part
from gpuarray.kernels._plan import (
    MOST_PER_GROUP,
    PLANS_KEPT,
    RUN,
    Launch,
    Plan,
    ceil_divide,
    expression_work,
    group_size,
    groups_at_once,
    power_of_two,
    split,
)
from gpuarray.kernels._reduce_source import CPU_STRIP, Output
from gpuarray.kernels._reducers import Reducer
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import TICKETS

# Work-groups for each compute unit. Many short ones end closer together than few long ones.
_GPU_GROUPS_PER_UNIT = 32
_CPU_GROUPS_PER_UNIT = 8
GPU_PACK_BYTES = 32
# Less work than this isn't worth another work-item, or another work-group.
GPU_PACKS_PER_MEMBER = 4
_GPU_PACKS_PER_SPLIT_MEMBER = 8
_CPU_ELEMENTS_PER_SPLIT = 32768
_CPU_ROWS_PER_SPLIT = 128  # which keeps the parts' totals far smaller than the columns
_GPU_ADJACENT_COLUMNS = 64  # a few memory transactions wide
CPU_SHORT_ROW = 64
_CPU_FEW_COLUMNS = 16
CPU_LANES = 32  # over all the work-items of a group
# A reduction of at most this many elements in all is short. Its order is plain enough for the
# general kernels to follow: member m of a team takes the elements m, m + team and so on, in runs,
# and the members' totals merge in a tree.
SHORT = 8192
_MOST_CACHED = 1 << 15  # elements of a row that a second pass still finds in a cache


class Reduction(NamedTuple):
    reducer: Reducer
    kept: tuple[int, ...]  # the axes of the dense result, outermost first
    dtype: DType  # of the result
    itemsize: int  # of the widest elements that the call itself loads


reduction_of = lru_cache(PLANS_KEPT)(Reduction)


class Order(NamedTuple):
    """How the elements of an array are taken, by its own layout."""

    shape: Shape  # not empty
    kept: tuple[int, ...]
    reduced: tuple[tuple[int, bool], ...]  # outermost first, and whether each runs backwards
    columns: int  # neighbouring outputs, if they lie closer together than an output's elements
    lanes: int  # in a GPU's pack; 0 if the result is exact, so that any will do
    # Where the first output's elements start, and each later one's from there: it aligns the packs.
    phase: int
    skew: int

    @property
    def outputs(self) -> int:
        return prod(self.shape[d] for d in self.kept)

    @property
    def elements(self) -> int:
        return prod(self.shape[d] for d, _ in self.reduced)

    def shared_with(self, other: "Order") -> "Order | None":
        """One that gives the results of both, which have one shape, if there is any."""
        if self[1:3] != other[1:3] or bool(self.columns) != bool(other.columns):
            return None
        if self.lanes and other.lanes:
            return self if self[3:] == other[3:] else None
        return self if self.lanes else other

    def can_store(self, device: Capabilities) -> bool:
        """Whether its kernel stays fast beside stores."""
        return device.kernel_shape == "gpu" or not self._by_columns

    def can_repeat(self, device: Capabilities) -> bool:
        """Whether a work-group has all of each output, so that a later pass can use the result."""
        if self.elements > _MOST_CACHED or not self.can_store(device):
            return False
        return bool(_geometry(self, self.lanes or GPU_PACK_BYTES, device)[0]["splits"] == 1)

    @property
    def _by_columns(self) -> bool:
        """On a CPU, where the outputs are then the SIMD lanes."""
        return bool(self.columns or (self.elements < CPU_SHORT_ROW and self.outputs > 1))


def order_of(reduction: Reduction, shape: Shape, strides: Strides, phase: int) -> Order:
    reducer, kept, _, itemsize = reduction
    axes = [Axis(size, (strides[d], d)) for d, size in enumerate(shape)]
    moving = [axes[d] for d in range(len(shape)) if d not in kept and shape[d] != 1]
    if not reducer.positional:
        moving = _axes.in_memory_order(moving, [0])
    reduced = tuple((d, not reducer.positional and bool(s < 0)) for _, (s, d) in moving)
    rounds = reducer.input.kind in "fc" and not reducer.positional
    if prod(shape) <= SHORT:
        return Order(shape, kept, reduced, 0, int(rounds), 0, 0)
    lines = _axes.merged(Axis(shape[d], (strides[d],)) for d in kept)
    inside = bool(lines) and (not moving or _axes.is_inside(lines[-1], moving[-1], [0]))
    lanes = GPU_PACK_BYTES // itemsize if rounds else 0
    columns, skew = (lines[-1].size * inside, lines[-1].strides[0]) if lines else (0, 0)
    columns = least(columns, _GPU_ADJACENT_COLUMNS)
    mask = (lanes or GPU_PACK_BYTES) - 1
    return Order(shape, kept, reduced, columns, lanes, phase & mask, skew & mask)


def plan_reduce(
    steps: Steps,
    layouts: tuple[Layout, ...],
    order: Order,
    outputs: tuple[Output, ...],
    divisors: Sequence[int],
    stored: int,
    final: Part | None,
    device: Capabilities,
) -> Plan:
    """The expression has a result for each output, then `stored` more for the last `layouts`.

    `final` has an element for each output, which the work-item that writes that output computes.
    """
    expression = expression_of(steps, len(outputs) + stored)
    axes, shifts = _axes.broadcast_axes(order.shape, layouts), [0] * len(layouts)
    kept = _axes.merged(axes[d] for d in order.kept)
    reduced = [
        _axes.reversed_axis(axes[d], shifts) if back else axes[d] for d, back in order.reduced
    ]
    # A single element keeps its strides, so that length 1 needs no kernel of its own.
    reduced = reduced or [axis for d, axis in enumerate(axes) if d not in order.kept]
    rows, inner = _axes.split_inner(reduced, len(layouts))
    bits, size = _addressing.index_bits(axes, device), group_size(device)
    ending = None if final is None else _parts.walk(final)
    if ending is not None:
        bits = max(bits, _addressing.index_bits([*ending.outer, ending.inner], device))
        shifts += ending.shifts
    last_fields = {} if ending is None else ending.edge_fields(bits)
    written, known = expression.results[len(outputs) :], _addressing.known_steps(inner)
    repeats = bool(expression.totals)
    if device.kernel_shape == "gpu":
        skeleton = "gpu"
        width = _addressing.PACK_BYTES if stored else GPU_PACK_BYTES
        lanes = order.lanes or _addressing.pack_lanes(expression, known, written, width)
        packed = _addressing.can_pack(expression, known, written, lanes)
    else:
        skeleton, lanes = "cpu_columns" if order._by_columns else "cpu_rows", CPU_LANES // size
        affordable = _addressing.affordable_lanes(expression, lanes)
        packed = affordable == lanes and (size > 1 or not stored)
    fields, groups = _geometry(order, lanes, device, whole=repeats)
    if skeleton == "cpu_columns":
        lanes, rows = affordable, [*rows, inner]
        kept, inner, strips = _strips(kept)
        fields |= strips
        groups = strips["batches"] * fields["splits"]
    else:
        fields |= {"count": order.elements, **_addressing.divider_fields("packs", inner.size, bits)}
    names = _addressing.operand_names(len(layouts) - stored, stored)
    fields |= _addressing.stride_fields(names, inner, {"kept": kept, "row": rows}, bits)
    splits = fields["splits"]
    ticketed = skeleton == "gpu" and not repeats and bool((groups <= TICKETS) | (splits == 1))
    generation = device.nvidia_generation if ticketed else 0
    name = expression.name("_".join(dict.fromkeys(o.reducer.name for o in outputs)) + "_of")
    source = _reduce_source.source(
        name,
        expression,
        outputs,
        skeleton,
        _addressing.known_steps(inner),
        (len(kept), len(rows)),
        tuple(fields),
        (size, lanes, packed, bits),
        generation,
        None if ending is None else ending.code(last_fields),
    )
    work = expression_work(expression.cost, ceil_divide(prod(order.shape), groups))
    main = Launch(
        name,
        groups,
        size,
        (*fields.values(), *divisors),
        groups_at_once=groups_at_once(work, device),
    )
    launches, scratch_bytes = [main], 0
    if splits != 1:
        scratch_bytes = order.outputs * splits * accumulator_bytes([o.reducer for o in outputs])
        if not generation:
            team = least(size, power_of_two(splits))
            numbers = order.outputs, splits, team.bit_length() - 1, *divisors
            finishing = ceil_divide(order.outputs * team, size)
            launches.append(Launch("finish", finishing, size, numbers, fused=False))
    edge_fields = (tuple(last_fields.values()),) * (ending is not None)
    return Plan(source, tuple(launches), tuple(shifts), scratch_bytes, generation > 0, edge_fields)


def accumulator_bytes(reducers: Sequence[Reducer]) -> int:
    """At most, with the padding of a struct."""
    if len(reducers) == 1:
        return reducers[0].accumulator_bytes
    return sum(16 * ceil_divide(reducer.accumulator_bytes, 16) for reducer in reducers)


def _geometry(
    order: Order, lanes: int, device: Capabilities, whole: bool = False
) -> tuple[dict[str, int], int]:
    """The fields that divide the work, and the work-groups. Only an exact result may need
    `whole` to stay in one part."""
    outputs, elements, size = order.outputs, order.elements, group_size(device)
    if device.kernel_shape != "gpu":
        most = device.compute_units * _CPU_GROUPS_PER_UNIT
        if order._by_columns:
            strip, batches = least(outputs, CPU_STRIP), ceil_divide(outputs, CPU_STRIP)
            parts = least(most // batches, elements * strip // _CPU_ELEMENTS_PER_SPLIT)
            return split(elements, least(parts, elements // _CPU_ROWS_PER_SPLIT), 1), 0
        parts = least(most // outputs, elements // _CPU_ELEMENTS_PER_SPLIT)
        fields = split(ceil_divide(elements, RUN * CPU_LANES), parts, 1)
        return fields, outputs * fields["splits"]
    head_mask = _addressing.head_mask(elements, lanes)
    items = ceil_divide(elements + head_mask, lanes)
    team = least(size, power_of_two(items // GPU_PACKS_PER_MEMBER))
    if order.columns:
        team = least(team, greatest(1, size // power_of_two(order.columns)))
    batches = ceil_divide(outputs, size // team)
    most = min(device.compute_units * _GPU_GROUPS_PER_UNIT, TICKETS) // batches
    parts = least(most, items // (team * _GPU_PACKS_PER_SPLIT_MEMBER))
    fewest = ceil_divide(items * lanes * (size // team), MOST_PER_GROUP)
    fields = split(
        items, 1 if whole or outputs * elements <= SHORT else greatest(parts, fewest), team
    )
    fields |= {"outputs": outputs, "batches": batches, "team_bits": team.bit_length() - 1}
    fields |= {"columns": order.columns, "head_mask": head_mask}
    fields |= {"phase": order.phase, "skew": order.skew}
    return fields, batches * fields["splits"]


def _strips(kept: list[Axis]) -> tuple[list[Axis], Axis, dict[str, int]]:
    """The kept axis along which a CPU takes strips of outputs, after the others."""
    # A last axis too short to fill the SIMD lanes gives way to the nearest long one.
    long = [d for d, axis in enumerate(kept) if axis.size >= CPU_SHORT_ROW]
    place = long[-1] if long and kept[-1].size < _CPU_FEW_COLUMNS else len(kept) - 1
    lines, inner = kept[:place] + kept[place + 1 :], kept[place]
    strips = ceil_divide(inner.size, CPU_STRIP)
    spacing = _axes.count(kept[place + 1 :])
    return (
        lines,
        inner,
        {"strips": strips, "batches": _axes.count(lines) * strips, "spacing": spacing},
    )
