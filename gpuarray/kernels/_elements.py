"""Skeletons that take an expression's elements by their position in C order, such as a scatter.

Each is a file of skeletons/ that calls `element(OPERANDS, position, &value, ...)`.
"""

import sys
from functools import lru_cache
from math import prod
from typing import NamedTuple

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
    group_size,
)
from gpuarray.runtime._capabilities import Capabilities

_CPU_TILE = 8192


class ByElement(NamedTuple):
    """A skeleton and its settings. Its work-groups each take args.tile of args.count elements."""

    skeleton: str
    shape: Shape  # not empty
    values: int  # how many the expression has; their C types are $V0, $V1 and so on
    placeholders: tuple[tuple[str, str], ...] = ()
    fields: tuple[tuple[str, int], ...] = ()
    tile: int = 0  # by default, one BATCH for each work-item of a GPU
    serial: bool = False  # a work-group has one work-item
    batch: int = 4  # at most: elements whose loads a GPU's work-item has in flight
    closing: str = ""  # a kernel of one work-group that follows, given the number of tiles

    @property
    def most_cost(self) -> int:
        return sys.maxsize

    def plan(self, steps: Steps, layouts: tuple[Layout, ...], device: Capabilities) -> Plan:
        return _plan(steps, self, layouts, device)


def _plan(steps: Steps, work: ByElement, layouts: tuple[Layout, ...], device: Capabilities) -> Plan:
    expression, count = expression_of(steps, int(work.values)), prod(work.shape)
    axes = _axes.broadcast_axes(work.shape, layouts)
    rows, inner = _axes.split_inner(axes, len(layouts))
    gpu, bits = device.kernel_shape == "gpu", _addressing.index_bits(axes, device)
    size = 1 if work.serial else group_size(device)
    batch = _addressing.affordable_lanes(expression, int(work.batch)) if gpu else 1
    tile = work.tile or (size * batch if gpu else _CPU_TILE)
    names = _addressing.operand_names(len(layouts), 0)
    fields = {"count": count, "tile": tile, **dict(work.fields)}
    fields |= _addressing.divider_fields("packs", inner.size, bits)
    fields |= _addressing.stride_fields(names, inner, {"row": rows}, bits)
    name = expression.name(work.skeleton)
    source = _source(
        name,
        expression,
        work.skeleton,
        work.placeholders,
        _addressing.known_steps(inner),
        len(rows),
        tuple(fields),
        (gpu, size, batch, bits),
    )
    tiles = ceil_divide(count, tile)
    launches = [Launch(name, tiles, size, tuple(fields.values()))]
    if work.closing:
        launches.append(Launch(work.closing, 1, size, (tiles,), fused=False))
    return Plan(source, tuple(launches), (0,) * len(layouts))


@lru_cache(SOURCES_KEPT)
def _source(
    name: str,
    expression: Expression,
    skeleton: str,
    placeholders: tuple[tuple[str, str], ...],
    known: KnownSteps,
    outer_axes: int,
    fields: tuple[str, ...],
    geometry: tuple[bool, int, int, int],
) -> str:
    gpu, size, batch, bits = geometry
    addressing = Addressing(expression, [], known, {"row": outer_axes})
    types = [C_TYPE[dtype] for dtype in expression.results]
    results = [f"y{n}" for n in range(len(types))]
    values: dict[str, str | list[str]] = {
        "name": name,
        "parameters": addressing.parameters(),
        "results": ", ".join(f"private {t} *{y}" for t, y in zip(types, results, strict=True)),
        "locate_row": [*addressing.split_pack("row"), *addressing.pointers()],
        "arguments": ", ".join([*addressing.element_values(), *results]),
        **{f"V{n}": ctype for n, ctype in enumerate(types)},
        **dict(placeholders),
    }
    buffers = [f"{o.name}_buffer" for o in addressing.inputs if not o.is_range]
    macros = _addressing.common_macros(gpu, size, bits)
    kernel = _templates.fill(f"skeletons/{skeleton}.cl", values)
    return _templates.program(
        macros | {"BATCH": batch, "OPERANDS": ", ".join([*buffers, "args"])},
        addressing.argument_struct(fields),
        expression.function(returning=False),
        _templates.fill("skeletons/element.cl", values),
        _templates.fill("skeletons/placed_batch.cl", values) if "load_batch(" in kernel else "",
        kernel,
    )
