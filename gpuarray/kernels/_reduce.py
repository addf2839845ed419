"""The reduce skeleton: any expression, over any axes, by any reducer."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _addressing, _axes, _ctypes, _templates
from gpuarray.kernels._addressing import Addressing, KnownSteps
from gpuarray.kernels._axes import Axis, Layout
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Expression, Steps, expression_of
from gpuarray.kernels._plan import (
    MOST_PER_GROUP,
    SOURCES_KEPT,
    Launch,
    Plan,
    ceil_divide,
    expression_work,
    group_size,
    groups_at_once,
    words,
)
from gpuarray.kernels._reducers import Reducer
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import TICKETS

RUN = 32  # elements that are added plainly, between compensated merges
# Work-groups for each compute unit. Many short ones end closer together than few long ones.
_GPU_GROUPS_PER_UNIT = 32
_CPU_GROUPS_PER_UNIT = 8
_GPU_PACK_BYTES = 32
# Less work than this isn't worth another work-item, or another work-group.
_GPU_PACKS_PER_MEMBER = 4
_GPU_PACKS_PER_SPLIT_MEMBER = 8
_CPU_ELEMENTS_PER_SPLIT = 32768
_GPU_FAN_PER_MEMBER = 8  # parts that a work-item merges at each level of a single launch
_GPU_ADJACENT_COLUMNS = 64  # a few memory transactions wide
_CPU_STRIP = 512  # outputs whose accumulators a work-group keeps
_CPU_SHORT_ROW = 64
_CPU_FEW_COLUMNS = 16
_CPU_LANES = 32  # over all the work-items of a group


class Reduction(NamedTuple):
    """What to reduce, apart from the expression."""

    reducer: Reducer
    shape: Shape  # not empty
    kept: tuple[int, ...]  # the axes of the dense result, outermost first
    dtype: DType  # of the result
    divisor: int = 1  # for a reducer that divides

    def plan(
        self, steps: Steps, layouts: tuple[Layout, ...], device: Capabilities, stored: int = 0
    ) -> Plan:
        """The expression's `stored` further results go to the last of `layouts`."""
        return _plan(steps, self, layouts, device, stored)

    def can_store(self, device: Capabilities) -> bool:
        """Whether its kernel computes each element just once, and stays fast beside stores."""
        return device.kernel_shape == "gpu" or (
            device.kernel_shape == "cpu-items" and not self.kept
        )


class _Walk(NamedTuple):
    """How one kernel shape covers a reduction."""

    skeleton: str
    kept: Sequence[Axis]
    rows: Sequence[Axis]
    inner: Axis
    lanes: int
    groups: int
    fields: dict[str, int]


def _plan(
    steps: Steps,
    reduction: Reduction,
    layouts: tuple[Layout, ...],
    device: Capabilities,
    stored: int,
) -> Plan:
    expression = expression_of(steps, 1 + stored)
    axes = _axes.broadcast_axes(reduction.shape, layouts)
    leaders = _axes.largest_first(axes, len(layouts))
    kept = _axes.merged(axes[d] for d in reduction.kept)
    reduced = [axis for d, axis in enumerate(axes) if d not in reduction.kept]
    shifts = [0] * len(layouts)
    if layouts and not reduction.reducer.positional:
        reduced = _axes.forwards(_axes.in_memory_order(reduced, leaders), leaders[0], shifts)
    rows, inner = _axes.split_inner(reduced, len(layouts))
    columns = bool(kept) and (inner.size == 1 or _axes.is_inside(kept[-1], inner, leaders))
    bits = _addressing.index_bits(axes, device)
    if device.kernel_shape == "gpu":
        walk = _gpu_walk(expression, kept, rows, inner, columns, bits, device)
    elif kept and (columns or inner.size < _CPU_SHORT_ROW):
        walk = _cpu_column_walk(expression, kept, [*rows, inner], device)
    else:
        walk = _cpu_row_walk(expression, kept, rows, inner, device)

    names = _addressing.operand_names(len(layouts) - stored, stored)
    groups = {"kept": walk.kept, "row": walk.rows}
    fields = walk.fields | _addressing.stride_fields(names, walk.inner, groups, bits)
    fields["divisor"] = reduction.divisor
    size = group_size(device)
    has_tickets = walk.skeleton == "gpu" and (walk.groups <= TICKETS or fields["splits"] == 1)
    generation = device.nvidia_generation if has_tickets else 0
    name = expression.name(f"{reduction.reducer.name}_of")
    source = _source(
        name,
        expression,
        reduction.reducer,
        reduction.dtype,
        walk.skeleton,
        _addressing.known_steps(walk.inner),
        (len(walk.kept), len(walk.rows)),
        tuple(fields),
        (size, walk.lanes, bits),
        generation,
    )
    work = expression_work(expression.cost, ceil_divide(prod(reduction.shape), walk.groups))
    most = groups_at_once(work, device)
    main = Launch(name, walk.groups, size, words(fields.values()), groups_at_once=most)
    argument_bytes = expression.argument_bytes(2 + stored, len(fields))
    outputs, splits = _axes.count(kept), fields["splits"]
    scratch_bytes = outputs * splits * reduction.reducer.accumulator_bytes if splits > 1 else 0
    tickets = generation > 0
    if splits == 1 or tickets:
        return Plan(source, (main,), tuple(shifts), argument_bytes, scratch_bytes, tickets)
    team = min(size, _power_of_two(splits))
    finish_fields = words([outputs, splits, team.bit_length() - 1, reduction.divisor])
    finish = Launch("finish", ceil_divide(outputs * team, size), size, finish_fields, fused=False)
    return Plan(source, (main, finish), tuple(shifts), argument_bytes, scratch_bytes)


def _gpu_walk(
    expression: Expression,
    kept: list[Axis],
    rows: list[Axis],
    inner: Axis,
    columns: bool,
    bits: int,
    device: Capabilities,
) -> _Walk:
    known, stored = _addressing.known_steps(inner), expression.results[1:]
    width = _addressing.PACK_BYTES if stored else _GPU_PACK_BYTES
    lanes = _addressing.pack_lanes(expression, known, stored, width)
    fields = _addressing.pack_fields(inner.size, lanes, bits)
    items, outputs, size = (
        _axes.count(rows) * fields["packs"],
        _axes.count(kept),
        group_size(device),
    )
    team = min(size, _power_of_two(items // _GPU_PACKS_PER_MEMBER))
    if columns:
        team = min(team, max(1, size // _power_of_two(min(kept[-1].size, _GPU_ADJACENT_COLUMNS))))
    batches = ceil_divide(outputs, size // team)
    most = min(device.compute_units * _GPU_GROUPS_PER_UNIT, TICKETS) // batches
    parts = min(most, items // (team * _GPU_PACKS_PER_SPLIT_MEMBER))
    fewest = ceil_divide(items * lanes * (size // team), MOST_PER_GROUP)
    fields |= _split(items, max(parts, fewest), team)
    fields |= {
        "outputs": outputs,
        "batches": batches,
        "team_bits": team.bit_length() - 1,
        "columns": columns,
    }
    return _Walk("gpu", kept, rows, inner, lanes, batches * fields["splits"], fields)


def _cpu_row_walk(
    expression: Expression, kept: list[Axis], rows: list[Axis], inner: Axis, device: Capabilities
) -> _Walk:
    lanes = _addressing.affordable_lanes(expression, _CPU_LANES // group_size(device))
    blocks = ceil_divide(inner.size, RUN * group_size(device) * lanes)
    fields = _addressing.divider_fields("packs", blocks, 64)
    outputs, elements = _axes.count(kept), _axes.count(rows) * inner.size
    fields |= _split(_axes.count(rows) * blocks, _cpu_splits(outputs, elements, device), 1)
    return _Walk("cpu_rows", kept, rows, inner, lanes, outputs * fields["splits"], fields)


def _cpu_column_walk(
    expression: Expression, kept: list[Axis], reduced: list[Axis], device: Capabilities
) -> _Walk:
    # A last axis too short to fill the SIMD lanes gives way to the nearest long one.
    long = [d for d, axis in enumerate(kept) if axis.size >= _CPU_SHORT_ROW]
    place = long[-1] if long and kept[-1].size < _CPU_FEW_COLUMNS else len(kept) - 1
    lines, inner = kept[:place] + kept[place + 1 :], kept[place]
    strips = ceil_divide(inner.size, _CPU_STRIP)
    batches, items = _axes.count(lines) * strips, _axes.count(reduced)
    fields = _split(items, _cpu_splits(batches, items * min(inner.size, _CPU_STRIP), device), 1)
    fields |= {"strips": strips, "batches": batches, "spacing": _axes.count(kept[place + 1 :])}
    lanes = _addressing.affordable_lanes(expression, _CPU_LANES // group_size(device))
    return _Walk("cpu_columns", lines, reduced, inner, lanes, batches * fields["splits"], fields)


def _cpu_splits(batches: int, elements: int, device: Capabilities) -> int:
    most = device.compute_units * _CPU_GROUPS_PER_UNIT // batches
    return min(most, elements // _CPU_ELEMENTS_PER_SPLIT)


def _split(items: int, parts: int, multiple: int) -> dict[str, int]:
    """Cut `items` into at most `parts` chunks, each a multiple of `multiple`."""
    chunk = ceil_divide(items, max(1, parts) * multiple) * multiple
    return {"items": items, "chunk": chunk, "splits": ceil_divide(items, chunk)}


def _power_of_two(least: int) -> int:
    return 1 << (max(1, least) - 1).bit_length()


@lru_cache(SOURCES_KEPT)
def _source(
    name: str,
    expression: Expression,
    reducer: Reducer,
    dtype: DType,
    skeleton: str,
    known: KnownSteps,
    outer_axes: tuple[int, int],
    fields: tuple[str, ...],
    geometry: tuple[int, int, int],
    nvidia_generation: int,
) -> str:
    size, lanes, bits = geometry
    gpu = skeleton == "gpu"
    groups = {"kept": outer_axes[0], "row": outer_axes[1]}
    addressing = Addressing(expression, expression.results[1:], known, groups)
    stored = addressing.outputs
    arguments = [*addressing.element_values(), *(f"&{o.name}_value" for o in stored)]
    element = f"compute({', '.join(arguments)})"
    variables = [f"{C_TYPE[o.dtype]} {o.name}_value;" for o in stored]
    if stored:
        variables.append(f"{C_TYPE[expression.results[0]]} value;")
        stores = "".join(f"{o.at('i')} = {o.name}_value, " for o in stored)
        element = f"(value = {element}, {stores}value)"
    split_row = addressing.split if skeleton == "cpu_columns" else addressing.split_pack
    macros = _addressing.common_macros(gpu, size, bits)
    macros |= {"LANES": lanes, "RUN": RUN, "STRIP": _CPU_STRIP, "FINISH_UNROLL": 8 if gpu else 1}
    values: dict[str, str | list[str]] = {
        "name": name,
        "parameters": addressing.parameters(),
        "Result": C_TYPE[dtype],
        "Concluded": C_TYPE[reducer.output],
        "result": _ctypes.cast("value", reducer.output, dtype),
        "locate_output": addressing.split("kept"),
        "locate_row": [*split_row("row"), *addressing.pointers(), *variables],
        "element": element,
        "scaled": reducer.scaled,
    }
    if gpu:
        macros |= addressing.pack_macros(lanes)
        macros |= {"ONE_LAUNCH": int(nvidia_generation > 0), "FAN_PER_MEMBER": _GPU_FAN_PER_MEMBER}
        macros |= {"PTX": int(nvidia_generation > 1)}  # tests claim the first, which no driver runs
        arguments = [*addressing.lane_values(), *(f"&{o.name}_pack.lane[k]" for o in stored)]
        values |= {
            "head": addressing.head(),
            "load_packs": [*addressing.load_packs(), *addressing.output_packs()],
            "lane": f"compute({', '.join(arguments)})",
            "store_packs": addressing.store_packs(),
        }
    return _templates.program(
        macros,
        addressing.argument_struct(fields),
        expression.function(returning=True),
        reducer.source,
        _templates.fill("skeletons/reduce_common.cl", values),
        _templates.fill(f"skeletons/reduce_{'tree' if nvidia_generation else 'finish'}.cl", values),
        _templates.fill(f"skeletons/reduce_{skeleton}.cl", values),
    )
