"""The scan skeleton: the running fold of any expression, along one axis or over all in C order.

A long line takes two reads and one write. A single line takes one read, on a device that lets a
work-group wait for another.

Where a scan rounds, its order follows from the result's layout and dtype, and not from the
expression. So the caller gives it one axis to walk.
"""

import sys
from functools import lru_cache
from typing import NamedTuple

from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.kernels import _addressing, _axes, _ctypes, _templates
from gpuarray.kernels._addressing import Addressing, KnownSteps, Operand
from gpuarray.kernels._axes import Axis, Layout
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Expression, Steps, expression_of
from gpuarray.kernels._integers import greatest
from gpuarray.kernels._plan import (
    RUN,
    SOURCES_KEPT,
    Launch,
    Plan,
    ceil_divide,
    group_size,
    power_of_two,
    split,
)
from gpuarray.kernels._reducers import Reducer
from gpuarray.runtime._capabilities import Capabilities

_GPU_DEPTH = 4  # packs that a work-item has in flight
_GPU_MOST_ELEMENTS = 32  # in those packs: each takes a register, and time to compile
_MOST_ROUNDING_COST = 12  # such a scan can't take fewer for a longer expression
_GPU_LOCAL_BYTES = 16384
_GPU_ADJACENT_COLUMNS = 64
_GPU_GROUPS_PER_UNIT = 32
# Splitting lines costs a second read and two more launches. It isn't worth that with this many
# work-groups for each compute unit already, or for a line of so few tiles.
_GPU_ENOUGH_GROUPS_PER_UNIT = 2
_GPU_UNSPLIT_TILES = 8
# In one pass, a tile waits in registers, and enough of them must do so to keep the memory busy.
_CHAINED_DEPTH = 8
_CHAINED_LOCAL_BYTES = 32768
_FAN_BITS = 4
_CPU_STRIP = 64  # neighbouring lines that advance together
_CPU_BATCH = 16384  # elements that hide the cost of starting a work-group
_CPU_PART_RUNS = 4096  # in each of the parts of a line that the cores share


class Scan(NamedTuple):
    """What to scan, apart from the expression, and where in its buffer the result goes."""

    reducer: Reducer
    shape: Shape  # not empty
    axis: int | None
    dtype: DType
    strides: Strides  # for `shape`
    offset: int

    @property
    def rounds(self) -> bool:
        return self.dtype.kind in "fc"

    @property
    def most_cost(self) -> int:
        return _MOST_ROUNDING_COST if self.rounds else sys.maxsize

    def plan(self, steps: Steps, layouts: tuple[Layout, ...], device: Capabilities) -> Plan:
        return _plan(steps, self, layouts, device)


class _Geometry(NamedTuple):
    group: int
    lanes: int = 0  # 0 on a CPU
    depth: int = 0
    levels: int = 0  # of the tree through which a single pass shares its totals


def _plan(steps: Steps, scan: Scan, layouts: tuple[Layout, ...], device: Capabilities) -> Plan:
    expression, operands = expression_of(steps, 1), len(layouts) + 1
    axes = _axes.broadcast_axes(scan.shape, (*layouts, (scan.shape, scan.strides)))
    leaders = [operands - 1]
    others = [axis for d, axis in enumerate(axes) if scan.axis not in (None, d) and axis.size > 1]
    kept = _axes.merged(_axes.in_memory_order(others, leaders))
    rows, inner = _axes.split_inner(axes if scan.axis is None else [axes[scan.axis]], operands)
    own = _axes.merged(Axis(axis.size, axis.strides[-1:]) for axis in kept)
    columns = own[-1].size if kept and _axes.is_inside(kept[-1], inner, leaders) else 0
    lines, bits = _axes.count(kept), _addressing.index_bits(axes, device)
    if device.kernel_shape == "gpu":
        geometry = _gpu_geometry(expression, scan, inner, lines, device)
        fields = _addressing.pack_fields(inner.size, geometry.lanes, bits)
        items = _axes.count(rows) * fields["packs"]
        if device.nvidia_generation and lines == 1:
            geometry = _chained(geometry, expression, scan, items, device)
        if geometry.levels:
            fields |= split(items, items, geometry.group * geometry.depth) | {"batches": 1}
        else:
            fields |= _gpu_fields(geometry, lines, items, columns, device)
    else:
        geometry = _Geometry(1)
        fields = _cpu_fields(lines, _axes.count(rows), inner.size, columns)
    names = _addressing.operand_names(len(layouts), 1)
    fields |= _addressing.stride_fields(names, inner, {"kept": kept, "row": rows}, bits)
    fields |= {"lines": lines, "out0_offset": scan.offset, "writing": 1}
    name = expression.name(f"running_{scan.reducer.name}_of")
    known, outer_axes = _addressing.known_steps(inner), (len(kept), len(rows))
    source = _source(
        name, expression, scan.reducer, scan.dtype, known, outer_axes, tuple(fields), geometry, bits
    )
    size, splits = geometry.group, fields["splits"]
    launches = [Launch(name, fields["batches"] * splits, size, tuple(fields.values()))]
    scratch_bytes = 0
    if geometry.levels:
        slots = sum(splits >> level * _FAN_BITS for level in range(geometry.levels))
        count = 1 + slots * ceil_divide(scan.reducer.accumulator_bytes, 4)
        clear = Launch("clear", ceil_divide(count, size), size, (1, count, 0), fused=False)
        launches.insert(0, clear)
        scratch_bytes = 8 * count
    elif splits > 1:
        team = min(size, power_of_two(splits))
        carry_fields = (lines, splits, team.bit_length() - 1)
        launches[:0] = (
            Launch(name, launches[0].groups, size, tuple((fields | {"writing": 0}).values())),
            Launch("carry", ceil_divide(lines * team, size), size, carry_fields, fused=False),
        )
        scratch_bytes = 3 * lines * splits * scan.reducer.accumulator_bytes
    return Plan(source, tuple(launches), (0,) * len(layouts), scratch_bytes)


def _gpu_geometry(
    expression: Expression, scan: Scan, inner: Axis, lines: int, device: Capabilities
) -> _Geometry:
    size = group_size(device)
    lanes = _addressing.PACK_BYTES // scan.dtype.itemsize
    if not scan.rounds:
        lanes = _addressing.pack_lanes(expression, _addressing.known_steps(inner), [scan.dtype])
    depth = _depth(expression, scan, size, lanes, _GPU_DEPTH, _GPU_LOCAL_BYTES, device)
    short = lines > 1 and inner.size <= 2 * lanes
    return _Geometry(size, lanes, 1 if short else depth)


def _chained(
    plain: _Geometry, expression: Expression, scan: Scan, items: int, device: Capabilities
) -> _Geometry:
    """The geometry for one pass, if the line is long and a work-group can hold the tree's path."""
    size, lanes = plain.group, plain.lanes
    depth = _depth(expression, scan, size, lanes, _CHAINED_DEPTH, _CHAINED_LOCAL_BYTES, device)
    # At least four levels, so that most lengths share one program.
    levels = int(greatest(4, ceil_divide(ceil_divide(items, size * depth).bit_length(), _FAN_BITS)))
    if items <= _GPU_UNSPLIT_TILES * size * plain.depth or levels << _FAN_BITS > size:
        return plain
    return _Geometry(size, lanes, depth, levels)


def _depth(
    expression: Expression,
    scan: Scan,
    size: int,
    lanes: int,
    most: int,
    local_bytes: int,
    device: Capabilities,
) -> int:
    cell_bytes = scan.reducer.accumulator_bytes * (2 if scan.reducer.rounds else 1)
    room = min(local_bytes, device.local_bytes * 2 // 3) // (size * cell_bytes)
    elements = min(most * lanes, _GPU_MOST_ELEMENTS)
    if not scan.rounds:
        elements = _addressing.affordable_lanes(expression, elements)
    return max(1, min(room, elements // lanes))


def _gpu_fields(
    geometry: _Geometry, lines: int, items: int, columns: int, device: Capabilities
) -> dict[str, int]:
    size, depth = geometry.group, geometry.depth
    team = min(size, power_of_two(ceil_divide(items, depth)))
    if columns:
        team = min(team, max(1, size // power_of_two(min(columns, _GPU_ADJACENT_COLUMNS))))
    batches, tiles = ceil_divide(lines, size // team), ceil_divide(items, team * depth)
    parts = min(device.compute_units * _GPU_GROUPS_PER_UNIT // batches, tiles // 2)
    if tiles <= _GPU_UNSPLIT_TILES or batches >= device.compute_units * _GPU_ENOUGH_GROUPS_PER_UNIT:
        parts = 1
    placement = {"batches": batches, "team_bits": team.bit_length() - 1, "columns": columns > 0}
    return split(items, parts, team * depth) | placement


def _cpu_fields(lines: int, rows: int, length: int, columns: int) -> dict[str, int]:
    runs, width = ceil_divide(length, RUN), _CPU_STRIP if columns else 1
    batch = width * ceil_divide(_CPU_BATCH, width * rows * length)
    return {
        **_addressing.divider_fields("packs", runs, 64),
        **split(rows * runs, ceil_divide(rows * runs, _CPU_PART_RUNS), 1),
        "width": width,
        "batch": batch,
        "batches": ceil_divide(lines, batch),
    }


def _load_whole(operand: Operand) -> str:
    ctype, first = C_TYPE[operand.dtype], f"&{operand.at('(first + j * team * LANES)')}"
    if operand.step == "1":
        return f"{operand.name}_packs[j].word = ((const global pack_{ctype} *){first})->word;"
    return f"{operand.name}_packs[j] = load_{ctype}({first}, {operand.step});"


@lru_cache(SOURCES_KEPT)
def _source(
    name: str,
    expression: Expression,
    reducer: Reducer,
    dtype: DType,
    known: KnownSteps,
    outer_axes: tuple[int, int],
    fields: tuple[str, ...],
    geometry: _Geometry,
    bits: int,
) -> str:
    gpu, groups = geometry.lanes > 0, {"kept": outer_axes[0], "row": outer_axes[1]}
    addressing = Addressing(expression, [dtype], known, groups)
    macros = _addressing.common_macros(gpu, geometry.group, bits)
    element = addressing.element_values()
    values: dict[str, str | list[str]] = {
        "name": name,
        "parameters": addressing.parameters(),
        "Result": C_TYPE[dtype],
        "Concluded": C_TYPE[reducer.output],
        "result": _ctypes.cast("value", reducer.output, dtype),
        "locate_line": addressing.split("kept"),
        "locate_row": [*addressing.split_pack("row"), *addressing.pointers()],
        "element": f"compute({', '.join(element)})",
        "step": addressing.outputs[0].step,
    }
    if gpu:
        macros |= {"LANES": geometry.lanes, "DEPTH": geometry.depth}
        macros |= {"LEVELS": geometry.levels, "FAN_BITS": _FAN_BITS}
        macros |= {"ONE_ROW": int(not outer_axes[1])}
        macros |= addressing.pack_macros(geometry.lanes)
        packed = [o for o in addressing.inputs if o.step != "0" and not o.is_range]
        lanes = {o.at("i"): f"{o.name}_packs[j].lane[k]" for o in packed}
        values |= {
            "head": addressing.head(by_inputs=False),
            "declare_packs": [f"pack_{C_TYPE[o.dtype]} {o.name}_packs[DEPTH];" for o in packed],
            "load_packs": [
                f"{o.name}_packs[j] = "
                f"load_within_{C_TYPE[o.dtype]}({o.name}, {o.step}, first, length);"
                for o in packed
            ],
            "aligned": " && ".join(
                f"(size_t)({o.name} + first) % sizeof({o.name}_packs[0]) == 0"
                for o in packed
                if o.step == "1"
            )
            or "true",
            "load_whole": [_load_whole(o) for o in packed],
            "lane": f"compute({', '.join(lanes.get(value, value) for value in element)})",
        }
    else:
        macros |= {"RUN": RUN, "STRIP": _CPU_STRIP}
    return _templates.program(
        macros,
        # The planner passes the inputs' offsets, and the output's is among the fields.
        Addressing(expression, [], known[:-1], groups).argument_struct(fields),
        expression.function(returning=True),
        reducer.source,
        _templates.fill("skeletons/scan_common.cl", values),
        _templates.fill("skeletons/scan_chain.cl", values) if geometry.levels else "",
        _templates.fill(f"skeletons/scan_{'gpu' if gpu else 'cpu'}.cl", values),
    )
