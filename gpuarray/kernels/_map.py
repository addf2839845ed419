"""The map skeleton: any element-wise expression, with one or more outputs.

Its kernel can also run edges: small writes of other shapes, such as a stencil's boundaries.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

from gpuarray.kernels import _addressing, _axes, _parts, _templates
from gpuarray.kernels._integers import greatest
from gpuarray.kernels._parts import Code, Part, Walk
from gpuarray.kernels._plan import (
    SOURCES_KEPT,
    Launch,
    Plan,
    ceil_divide,
    expression_work,
    group_size,
    groups_at_once,
)
from gpuarray.runtime._capabilities import Capabilities

# Elements that a CPU work-group takes at a time: enough to hide the cost of starting it.
_CPU_CHUNK = 16384
_SPREAD = 32  # work-items whose memory accesses a GPU combines
_BAND = 8  # rows: see `_band`


def plan_map(main: Part | None, edges: Sequence[Part], ordered: bool, device: Capabilities) -> Plan:
    """`main` touches nothing that an edge writes, and the reverse. So do the edges among
    themselves, unless they are `ordered`."""
    walks = [_parts.walk(part) for part in ([main, *edges] if main else edges)]
    bits = max(_addressing.index_bits([*walk.outer, walk.inner], device) for walk in walks)
    size, gpu = group_size(device), device.kernel_shape == "gpu"
    fields: dict[str, int] = {}
    lanes = band = groups = most = longest = 0
    if main:
        expression, known = walks[0].expression, _addressing.known_steps(walks[0].inner)
        lanes = _addressing.pack_lanes(expression, known, expression.results) if gpu else 0
        band = _band(walks[0], bits) if gpu else 0
        fields, groups = _main_fields(walks[0], size, lanes, band, bits)
        most = groups_at_once(expression_work(expression.cost, size * (lanes or 1)), device)
    if edges:
        for edge in edges:
            longest = greatest(longest, prod(edge.shape))
        taken = 1 if ordered else ceil_divide(longest, size if gpu else _CPU_CHUNK)
        fields |= {"edge_groups": taken, "beyond": longest}
        groups += taken
    small = walks[bool(main) :]
    own = [walk.edge_fields(bits) for walk in small]
    name, code = walks[0].expression.name("map"), walks[0].code(fields) if main else None
    source = _source(
        name, code, tuple(map(Walk.code, small, own)), ordered, (gpu, size, lanes, band, bits)
    )
    launch = Launch(name, groups, size, tuple(fields.values()), groups_at_once=most)
    shifts = tuple(shift for walk in walks for shift in walk.shifts)
    return Plan(source, (launch,), shifts, edge_fields=tuple(tuple(f.values()) for f in own))


def _band(walk: Walk, bits: int) -> int:
    """Rows to walk together, so that an operand with dense columns is read in whole sectors."""
    strides = zip(walk.inner.strides, walk.outer[-1].strides, strict=True) if walk.outer else ()
    if not any(abs(along) >= _BAND and abs(down) == 1 for along, down in strides):
        return 1
    # The last band and the last work-group are filled up, which must not overflow an index.
    fits = bits == 64 or _axes.count([*walk.outer, walk.inner]) < 2**29
    return _BAND if fits and walk.outer[-1].size >= _BAND else 1


def _main_fields(
    walk: Walk, size: int, lanes: int, band: int, bits: int
) -> tuple[dict[str, int], int]:
    """The fields, and the number of work-groups."""
    fields, rows, length = walk.stride_fields(bits), _axes.count(walk.outer), walk.inner.size
    if lanes:
        fields |= _addressing.pack_fields(length, lanes, bits)
        fields["items"] = rows * fields["packs"]
        return fields, ceil_divide(ceil_divide(rows, band) * band * fields["packs"], size)
    chunks, batch = ceil_divide(length, _CPU_CHUNK), greatest(1, _CPU_CHUNK // length)
    fields |= {"rows": rows, "batch": batch, "chunk": _CPU_CHUNK, "chunks": chunks}
    return fields, ceil_divide(rows, batch) * chunks


@lru_cache(SOURCES_KEPT)
def _source(
    name: str,
    main: Code | None,
    edges: tuple[Code, ...],
    ordered: bool,
    geometry: tuple[bool, int, int, int, int],
) -> str:
    gpu, size, lanes, band, bits = geometry
    macros = _addressing.common_macros(gpu, size, bits)
    small = [_parts.edge(f"edge{number}", code) for number, code in enumerate(edges)]
    texts, members = [edge.definitions for edge in small], [edge.member for edge in small]
    parameters = [line for edge in small for line in edge.parameters]
    between = "\nbarrier(CLK_GLOBAL_MEM_FENCE);\n" if ordered and gpu else "\n"
    calls = between.join(f"{edge.call}, first, step);" for edge in small)
    # A barrier would slow all of a CPU's kernel, so one work-item keeps the order there.
    start = {"calls": calls, "takers": "1" if ordered and not gpu else "GROUP"}
    values: dict[str, str | list[str]] = {
        "name": name,
        "parameters": parameters,
        "edges": _templates.fill("skeletons/map_edges_first.cl", start) if edges else "",
    }
    if main is None:
        struct = _addressing.struct(["edge_groups", "beyond"], members)
        kernel = _templates.fill("skeletons/map_edges_alone.cl", values)
        return _templates.program(macros, *texts, struct, kernel)
    addressing = main.addressing()
    values["parameters"] = addressing.parameters() + parameters
    values["compute_element"] = _parts.compute_element(addressing)
    if lanes:
        macros |= {"LANES": lanes, "SPREAD": _SPREAD, "BAND": band}
        macros |= addressing.pack_macros(lanes)
        lane_arguments = [
            *addressing.lane_values("spacing"),
            *(f"&{o.name}_pack.lane[k]" for o in addressing.outputs),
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
        *texts,
        addressing.argument_struct(main.fields, members),
        main.expression.function(returning=False),
        _templates.fill(f"skeletons/map_{'gpu' if lanes else 'cpu'}.cl", values),
    )
