"""Element-wise work as part of a kernel: its main work, or a small write that rides in it."""

import re
from functools import lru_cache
from typing import NamedTuple

from gpuarray._dtypes import Shape
from gpuarray.kernels import _addressing, _axes, _templates
from gpuarray.kernels._addressing import Addressing, KnownSteps
from gpuarray.kernels._axes import Axis, Layout
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import SOURCES_KEPT, Expression, Steps, expression_of

_OWN_NAMES = re.compile(r"\b(args_t|compute)\b")


class Part(NamedTuple):
    """An expression over a non-empty shape. `layouts` has the inputs', then the outputs'."""

    steps: Steps
    outputs: int
    shape: Shape
    layouts: tuple[Layout, ...]
    leader: int | None = None  # the operand in whose order it is walked; by default, output 0


class Walk(NamedTuple):
    expression: Expression
    outer: list[Axis]
    inner: Axis
    shifts: list[int]

    def stride_fields(self, bits: int) -> dict[str, int]:
        names = _addressing.operand_names(len(self.expression.inputs), len(self.expression.results))
        return _addressing.stride_fields(names, self.inner, {"row": self.outer}, bits)

    def code(self, fields: dict[str, int]) -> "Code":
        known = _addressing.known_steps(self.inner)
        return Code(self.expression, known, len(self.outer), tuple(fields))

    def edge_fields(self, bits: int) -> dict[str, int]:
        fields = self.stride_fields(bits) | _addressing.divider_fields(
            "packs", self.inner.size, bits
        )
        return fields | {"count": _axes.count(self.outer) * self.inner.size}


class Code(NamedTuple):
    """All that a part's source depends on."""

    expression: Expression
    known: KnownSteps
    outer_axes: int
    fields: tuple[str, ...]

    def addressing(self) -> Addressing:
        expression = self.expression
        return Addressing(expression, expression.results, self.known, {"row": self.outer_axes})


class Edge(NamedTuple):
    """What a kernel needs to run a small write."""

    definitions: str
    parameters: list[str]
    member: str  # of its struct
    call: str  # which lacks the first element and the step to the next


def walk(part: Part) -> Walk:
    expression = expression_of(part.steps, part.outputs)
    leader = len(expression.inputs) if part.leader is None else part.leader
    shifts = [0] * len(part.layouts)
    axes = _axes.broadcast_axes(part.shape, part.layouts)
    # The stride of an axis of length 1 means nothing, and could keep its neighbours from sorting.
    axes = _axes.in_memory_order([axis for axis in axes if axis.size != 1] or axes, [leader])
    outer, inner = _axes.split_inner(_axes.forwards(axes, leader, shifts), len(part.layouts))
    return Walk(expression, outer, inner, shifts)


def compute_element(addressing: Addressing) -> list[str]:
    outputs = addressing.outputs
    arguments = [*addressing.element_values(), *(f"&{o.name}_value" for o in outputs)]
    return [
        *(f"{C_TYPE[o.dtype]} {o.name}_value;" for o in outputs),
        f"compute({', '.join(arguments)});",
        *(f"{o.at('i')} = {o.name}_value;" for o in outputs),
    ]


@lru_cache(SOURCES_KEPT)
def edge(label: str, code: Code) -> Edge:
    addressing = code.addressing()
    values: dict[str, str | list[str]] = {
        "name": label,
        "parameters": addressing.parameters(),
        "locate_row": [*addressing.split_pack("row"), *addressing.pointers()],
        "compute_element": compute_element(addressing),
    }
    texts = (
        addressing.argument_struct(code.fields),
        code.expression.function(returning=False),
        _templates.fill("skeletons/map_edge.cl", values),
    )
    parameters = [line.replace("_buffer,", f"_{label},") for line in addressing.parameters()]
    buffers = " ".join(line.partition("*")[2] for line in parameters)
    definitions = _OWN_NAMES.sub(rf"\1_{label}", "\n\n".join(texts))
    return Edge(
        definitions, parameters, f"args_t_{label} {label};", f"{label}({buffers} args.{label}"
    )
