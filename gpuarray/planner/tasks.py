"""The second pass: which values are stored, and which are computed where they are read.

It walks backwards, so each value knows all of its uses. One that no task needs is dropped. One
that is computed in place hands its readers' views on to its operands.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from math import prod
from typing import Any

from gpuarray._dtypes import Shape
from gpuarray.kernels._expression import Form
from gpuarray.kernels._operations import COPY, LOAD
from gpuarray.planner import overlap, views
from gpuarray.planner.instructions import (
    ASSIGN,
    CONSTANT,
    CONSUME,
    KEPT,
    MAP,
    REDUCE,
    Access,
    Cut,
    filled,
)
from gpuarray.planner.values import Statement
from gpuarray.runtime._capabilities import Capabilities

# The most that one kernel holds, in the units of Op.cost: about 150 arithmetic operations with
# their scalars, or 60 arrays. Compile time and register use grow with it.
MOST_WEIGHT = 320
CHEAP_WEIGHT = 16  # a value this light may be cheaper to compute again than to store and load
LARGE = 1 << 16  # elements, below which a launch costs more than their work
_LIGHT_WEIGHT = 32  # several kernels may compute such a value, if they then move fewer bytes
_MOST_COPIES = 9  # of one operation in a kernel, each at other elements, as in a stencil
_MOST_COPIED_COST = 16
_MOST_DOUBLED = 1 << 20  # elements of an array that takes a second buffer to save a launch


@dataclass(slots=True, eq=False)
class Node:
    """Part of a task's expression: a leaf that reads `access`, or an operation."""

    task: "Task"
    access: Access | None
    form: Form | None = None
    operands: list["Node"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Task:
    """Values over one shape, and where they go: to a target, a reduction or a consumer."""

    kind: int  # ASSIGN, REDUCE or CONSUME
    position: int  # of its instruction
    shape: Shape
    targets: list[Access]
    operation: Any = None
    numbers: list[int] = field(default_factory=list)
    roots: list[Node] = field(default_factory=list)
    edge: bool = False  # it fills the rest of an array, around a box
    leaves: dict[Hashable, Node] = field(default_factory=dict)
    cost: int = 0  # of its operations
    turn: float = 0  # its place among the tasks

    @property
    def size(self) -> int:
        return prod(self.shape)

    def read(self, access: Access, source: Statement | None = None) -> Node:
        """The one node for these elements of a value, or of what is in memory."""
        key = source, access.key
        if key not in self.leaves:
            self.leaves[key] = Node(self, access)
            if source is not None:
                source.uses.append(self.leaves[key])
        return self.leaves[key]

    def reads(self) -> list[Access]:
        return [node.access for node in self.leaves.values() if node.access is not None]


def weight_and_words(accesses: list[Access], axes: int) -> tuple[int, int]:
    """What operands add to a kernel's weight, and at most to its arguments."""
    constants = sum(x.storage == CONSTANT for x in accesses)
    others = len(accesses) - constants
    return constants + LOAD.cost * others, 2 * constants + (2 + axes) * others


def spare_words(kind: int, axes: int, device: Capabilities) -> int:
    """The words of a kernel's arguments that its operands may take."""
    return device.argument_bytes // 8 - 3 * axes - (8 if kind == ASSIGN else 20)


def find_tasks(
    cut: Cut, statements: list[Statement], device: Capabilities
) -> tuple[list[Task], dict[int, bool]]:
    """The tasks in order. With them comes each instruction that stays pending, by its position,
    and whether a task computes it. What those read is flagged as kept."""
    finder = _Finder(cut, device)
    for statement in reversed(statements):
        if statement.form is None:
            finder.add_effect(statement)
        else:
            finder.place(statement, statement.form)
        if statement.instruction.kind in (ASSIGN, CONSUME):
            finder.written.update(target.storage for target in statement.instruction.targets)
    return sorted(finder.tasks, key=lambda task: task.turn), finder.staying


class _Finder:
    def __init__(self, cut: Cut, device: Capabilities) -> None:
        self.cut, self.device = cut, device
        self.tasks: list[Task] = []
        self.staying: dict[int, bool] = {}
        self.written: set[int] = set()  # by later instructions
        self.writers: defaultdict[int, list[Task]] = defaultdict(list)  # later tasks, by storage

    def add_effect(self, statement: Statement) -> None:
        instruction, old = statement.instruction, statement.replaced
        kind, operation, targets = instruction.kind, instruction.operation, instruction.targets
        if kind == CONSUME:
            operation = filled(operation, iter(instruction.numbers).__next__)
            shape = operation.shape
        else:
            shape = (instruction.operands if kind == REDUCE else targets)[0].shape
        task = self._add(
            Task(kind, instruction.position, shape, targets, operation), statement.turn
        )
        pairs = zip(instruction.operands, statement.sources, strict=True)
        task.roots = [task.read(x.over(shape), source) for x, source in pairs]
        if kind == REDUCE:
            task.numbers = [*instruction.numbers, *instruction.operands[0].strides]
        if old is None:
            return
        # A pending array needs its own value only around the part that is written.
        rest = views.complement(targets[0], self.cut.nbytes[targets[0].storage])
        if rest is None or old.target.dtype is not targets[0].dtype:
            old.required = True
            return
        for number, part in enumerate(rest, 1):
            edge = Task(ASSIGN, instruction.position, part.shape, [part], edge=True)
            self._add(edge, statement.turn + number / (len(rest) + 1)).roots = [
                edge.read(part, old)
            ]

    def place(self, value: Statement, form: Form) -> None:
        """Store a value, or compute it in each task that uses it."""
        if not (value.uses or value.required or value.outlives):
            return
        pushes = None if self._must_store(value) else self._pushes(value)
        if pushes is None or self._is_better_stored(value, form) or not self._fits(value, form):
            self._store(value, form)
            return
        for use, operands in zip(value.uses, pushes, strict=True):
            use.access, use.form = None, form
            use.operands = list(map(use.task.read, operands, value.sources))
            use.task.cost += form.cost * (form.op is not COPY)
        if value.outlives:
            self.staying[value.instruction.position] = bool(value.uses)
            for x, source in zip(value.instruction.operands, value.sources, strict=True):
                if x.storage >= 0:
                    self.cut.flags[x.storage] |= KEPT
                if source is not None:
                    source.outlives = True

    def _add(self, task: Task, turn: float) -> Task:
        task.turn = turn
        self.tasks.append(task)
        for target in task.targets:
            self.writers[target.storage].append(task)
        return task

    def _store(self, value: Statement, form: Form) -> None:
        target = value.target
        task = Task(ASSIGN, value.instruction.position, target.shape, [target], cost=form.cost)
        self._add(task, value.turn)
        pairs = zip(value.instruction.operands, value.sources, strict=True)
        operands = [task.read(x.over(target.shape), source) for x, source in pairs]
        task.roots = [Node(task, None, form, operands)]

    def _must_store(self, value: Statement) -> bool:
        """Only a new array can stay pending, and only while its operands stay as they are."""
        if value.required or not value.outlives:
            return value.required
        instruction = value.instruction
        return instruction.kind != MAP or any(
            x.storage in self.written for x in instruction.operands
        )

    def _pushes(self, value: Statement) -> list[list[Access]] | None:
        """Each use's view of the operands, if every use finds them unchanged."""
        pushes = []
        for use in value.uses:
            assert use.access is not None
            operands = views.pushed(use.access, value.target, value.instruction.operands)
            if operands is None or any(self._is_overwritten(x, value, use.task) for x in operands):
                return None
            pushes.append(operands)
        return pushes

    def _is_overwritten(self, x: Access, value: Statement, task: Task) -> bool:
        for writer in self.writers.get(x.storage, ()):
            target = writer.targets[0]
            if writer.turn < task.turn and (writer.kind != ASSIGN or overlap.meet(x, target)):
                return True
            # The task would otherwise need more memory of its own size, and perhaps a second pass.
            if writer is task and task.kind == ASSIGN and _is_broadcast(value, task):
                whole = views.is_whole(target, self.cut.nbytes[target.storage])
                if not (whole and task.size < _MOST_DOUBLED) and overlap.conflict(x, target):
                    return True
        return False

    def _is_better_stored(self, value: Statement, form: Form) -> bool:
        """Whether a store and its loads cost less than computing the value at each use."""
        tasks = list(dict.fromkeys(use.task for use in value.uses))
        if not (tasks and value.computes):
            return False
        if value.weight > CHEAP_WEIGHT and any(
            _is_broadcast(value, task) and task.size >= LARGE for task in tasks
        ):
            return True
        copies = max(sum(use.task is task for use in value.uses) for task in tasks)
        if copies > _MOST_COPIES or (copies > 1 and copies * form.cost > _MOST_COPIED_COST):
            return True
        if copies > 1 and value.outlives and value.costly:
            return True
        if not (value.outlives or len(tasks) > 1):
            return False
        target = value.target
        nbytes = target.size * target.dtype.itemsize
        if target.size == 1:
            # A scalar that extends an earlier one, as `b = b - step` does in a loop, would make
            # every kernel that reads it a new one to compile.
            growing = any(
                source and source.computed_before and source.computes for source in value.sources
            )
            return value.outlives and (
                growing or (value.computed_before and value.weight > CHEAP_WEIGHT)
            )
        if value.weight <= CHEAP_WEIGHT and value.reads < nbytes:
            return False
        if value.outlives:
            frees_memory = value.frees_memory and all(task.kind != CONSUME for task in tasks)
            if value.computed_before or frees_memory:
                return True
        # What is larger than all that it reads, such as a table of pairs, may not even fit.
        if len(tasks) == 1 or (4 * value.reads <= nbytes and target.size >= LARGE):
            return False
        return value.weight > _LIGHT_WEIGHT or value.outlives or bool(value.reads > 2 * nbytes)

    def _fits(self, value: Statement, form: Form) -> bool:
        operands = value.instruction.operands
        for task in dict.fromkeys(use.task for use in value.uses):
            copies, axes = sum(use.task is task for use in value.uses), len(task.shape)
            cost = task.cost + copies * form.cost * (form.op is not COPY)
            weight, words = weight_and_words(
                [*task.reads(), *task.targets, *operands * copies], axes
            )
            weight, words = weight - copies * LOAD.cost, words - copies * (2 + axes)
            # The values that a full kernel still reads would each be stored, unless they fit too.
            slack = 2 * CHEAP_WEIGHT * (value.weight <= CHEAP_WEIGHT)
            if cost + weight > MOST_WEIGHT + slack and value.computes:
                return False
            if words > spare_words(task.kind, axes, self.device) and len(operands) > 1:
                return False
            if task.kind == CONSUME and cost > task.operation.most_cost:
                return False
        return True


def _is_broadcast(value: Statement, task: Task) -> bool:
    return bool(4 * value.target.size <= task.size)
