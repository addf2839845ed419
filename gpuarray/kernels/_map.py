"""The map skeleton: any element-wise expression, with one or more outputs."""

from functools import lru_cache

from gpuarray._dtypes import Shape
from gpuarray.kernels import _addressing, _axes, _templates
from gpuarray.kernels._addressing import Addressing, KnownSteps
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Expression, Steps, expression_of
from gpuarray.kernels._plan import (
    SOURCES_KEPT,
    Launch,
    Plan,
    ceil_divide,
    expression_work,
    group_size,
    groups_at_once,
    words,
)
from gpuarray.runtime._capabilities import Capabilities

# Elements that a CPU work-group takes at a time: enough to hide the cost of starting it.
_CPU_CHUNK = 16384
_SPREAD = 32  # work-items whose memory accesses a GPU combines


def plan_map(
    steps: Steps, outputs: int, shape: Shape, layouts: tuple[Layout, ...], device: Capabilities
) -> Plan:
    """Plan a kernel over a non-empty `shape`. `layouts` has the inputs', then the outputs'."""
    expression = expression_of(steps, outputs)
    leader = len(expression.inputs)  # the first output
    shifts = [0] * len(layouts)
    axes = _axes.in_memory_order(_axes.broadcast_axes(shape, layouts), [leader])
    outer, inner = _axes.split_inner(_axes.forwards(axes, leader, shifts), len(layouts))
    known = _addressing.known_steps(inner)
    bits = _addressing.index_bits([*outer, inner], device)
    names = _addressing.operand_names(leader, outputs)
    fields = _addressing.stride_fields(names, inner, {"row": outer}, bits)
    rows, size, lanes = _axes.count(outer), group_size(device), 0
    if device.kernel_shape == "gpu":
        lanes = _addressing.pack_lanes(expression, known, expression.results)
        fields |= _addressing.pack_fields(inner.size, lanes, bits)
        fields["items"] = rows * fields["packs"]
        groups = ceil_divide(fields["items"], size)
    else:
        chunks = ceil_divide(inner.size, _CPU_CHUNK)
        batch = max(1, _CPU_CHUNK // inner.size)
        fields |= {"rows": rows, "batch": batch, "chunk": _CPU_CHUNK, "chunks": chunks}
        groups = ceil_divide(rows, batch) * chunks
    source = _source(expression, known, len(outer), tuple(fields), size, lanes, bits)
    most = groups_at_once(expression_work(expression.cost, size * (lanes or 1)), device)
    name = expression.name("map")
    launch = Launch(name, groups, size, words(fields.values()), groups_at_once=most)
    return Plan(source, (launch,), tuple(shifts), expression.argument_bytes(outputs, len(fields)))


@lru_cache(SOURCES_KEPT)
def _source(
    expression: Expression,
    known: KnownSteps,
    outer_axes: int,
    fields: tuple[str, ...],
    size: int,
    lanes: int,  # 0 on a CPU
    bits: int,
) -> str:
    addressing = Addressing(expression, expression.results, known, {"row": outer_axes})
    outputs = addressing.outputs
    macros = _addressing.common_macros(lanes > 0, size, bits)
    element_arguments = [*addressing.element_values(), *(f"&{o.name}_value" for o in outputs)]
    values: dict[str, str | list[str]] = {
        "name": expression.name("map"),
        "parameters": addressing.parameters(),
        "compute_element": [
            *(f"{C_TYPE[o.dtype]} {o.name}_value;" for o in outputs),
            f"compute({', '.join(element_arguments)});",
            *(f"{o.at('i')} = {o.name}_value;" for o in outputs),
        ],
    }
    if lanes:
        macros |= {"LANES": lanes, "SPREAD": _SPREAD, **addressing.pack_macros(lanes)}
        lane_arguments = [
            *addressing.lane_values("spacing"),
            *(f"&{o.name}_pack.lane[k]" for o in outputs),
        ]
        values |= {
            "locate_row": [*addressing.split_pack("row"), *addressing.pointers()],
            "scattered": addressing.scattered(),
            "head": addressing.head(),
            "load_packs": [*addressing.load_packs("spacing"), *addressing.output_packs()],
            "compute_lane": f"compute({', '.join(lane_arguments)});",
            "store_packs": addressing.store_packs("spacing"),
        }
    else:
        values["locate_row"] = [*addressing.split("row"), *addressing.pointers()]
    return _templates.program(
        macros,
        addressing.argument_struct(fields),
        expression.function(returning=False),
        _templates.fill(f"skeletons/map_{'gpu' if lanes else 'cpu'}.cl", values),
    )
