"""The first pass: which instruction gave each operand its value, and what that value costs."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import COPY, COSTLY, LOAD
from gpuarray.planner import views
from gpuarray.planner.instructions import (
    ASSIGN,
    CONSTANT,
    EXPORTED,
    KEPT,
    MAP,
    USED,
    WANTED,
    Access,
    Cut,
    Instruction,
)

if TYPE_CHECKING:
    from gpuarray.planner.tasks import Node

_MOST_COUNTED = 1 << 20  # a shared part counts once for each path to it, so sums can double


@dataclass(slots=True, eq=False)
class Statement:
    """An instruction among the others. It is a value if it gives all of a storage new contents,
    element by element, so that its readers may compute them in its place."""

    instruction: Instruction
    turn: int
    sources: list["Statement | None"]  # the value of each operand, or None for what is in memory
    form: Form | None  # of a value
    replaced: "Statement | None" = None  # the value that it writes a part of
    required: bool = False  # it must be stored
    outlives: bool = False  # something needs it after the cut
    uses: list["Node"] = field(default_factory=list)
    # These count all that is pending below it.
    weight: int = 0  # the operations and the loads, in the units of Op.cost
    computes: bool = False  # it is more than a copy
    costly: bool = False  # it calls a function such as exp
    reads: int = 0  # bytes
    computed_before: bool = False  # by a kernel: it, or a part of it that no array shows
    frees_memory: bool = False  # storing it would let go of an operand at least as large

    @property
    def target(self) -> Access:
        return self.instruction.targets[0]


def statements_of(cut: Cut) -> list[Statement]:
    current: dict[int, Statement] = {}
    statements = []
    for turn, instruction in enumerate(cut.instructions):
        sources = [current.get(x.storage) for x in instruction.operands]
        statement = Statement(instruction, turn, sources, _value_form(instruction, cut))
        statements.append(statement)
        if statement.form is not None:
            _measure(statement, statement.form, cut)
            current[statement.target.storage] = statement
            continue
        for target in instruction.targets:
            earlier = current.pop(target.storage, None)
            if instruction.kind == ASSIGN:
                statement.replaced = earlier
            elif earlier is not None:
                earlier.required = True
    for storage, statement in current.items():
        statement.required = bool(cut.flags[storage] & WANTED)
        statement.outlives = bool(cut.flags[storage] & KEPT)
    return statements


def _value_form(instruction: Instruction, cut: Cut) -> Any:
    if instruction.kind == MAP:
        return instruction.operation
    if instruction.kind == ASSIGN:
        (target,) = instruction.targets
        private = not cut.flags[target.storage] & EXPORTED
        if private and views.is_whole(target, cut.nbytes[target.storage]):
            return form_of(COPY, (target.dtype,), target.dtype)
    return None


def _measure(value: Statement, form: Form, cut: Cut) -> None:
    own = value.target.storage
    value.computes = form.op is not COPY
    value.weight, value.costly = form.cost * value.computes, form.op.cost >= COSTLY
    value.computed_before = value.instruction.kind == MAP and bool(cut.flags[own] & USED)
    seen: set[object] = set()
    for x, source in zip(value.instruction.operands, value.sources, strict=True):
        if x.storage < 0:
            value.weight += x.storage == CONSTANT
            continue
        if (key := source or x.key) in seen:
            continue
        seen.add(key)
        nameless = not cut.flags[x.storage] & KEPT
        if source is None or x.table:
            value.weight += LOAD.cost
            value.reads += (value.target.size if x.table else x.size) * x.dtype.itemsize
            value.frees_memory = value.frees_memory or (
                nameless and bool(cut.nbytes[x.storage] >= cut.nbytes[own])
            )
        else:
            value.weight += source.weight
            value.computes |= source.computes
            value.costly |= source.costly
            value.reads += source.reads
            value.computed_before |= nameless and source.computed_before and source.computes
            value.frees_memory |= nameless and source.frees_memory
    if value.weight > _MOST_COUNTED:
        value.weight, value.reads = _MOST_COUNTED, 0
