"""Finding the plan for a cut, and running it. The caller holds the device's lock."""

import os
from array import array as PythonArray
from itertools import chain
from typing import Any

import cython

from gpuarray.core.driver import Driver, words_of
from gpuarray.core.pool import Block, Loan, Pool, foreign_loan
from gpuarray.core.storage import (
    CONSTANT,
    EXPORTED,
    IN_MEMORY,
    KEPT,
    MEMORY,
    USED,
    WANTED,
    Instruction,
    Storage,
    View,
    itemsize_of,
)
from gpuarray.kernels._integers import reciprocal
from gpuarray.planner import plans

MOST_STRUCTURES = 1024
MOST_PLANS = 32  # for each structure
# In this mode of the tests, each replay is planned afresh as well, and the two must agree.
checking = [os.environ.get("GPUARRAY_CHECK_PLANS") == "1"]
_LARGEST = cython.declare(cython.longlong, 2**62)


@cython.final
@cython.cclass
class Call:
    source: Any
    name: Any
    size: cython.longlong
    groups: cython.Py_ssize_t  # this and the next two are places among the numbers
    at_once: cython.Py_ssize_t
    moved: cython.Py_ssize_t
    position: cython.Py_ssize_t
    slots: list[Any]
    count: cython.Py_ssize_t
    words: cython.longlong[:]

    def __init__(self, planned: Any) -> None:
        self.source, self.name, self.size, self.groups, self.at_once, self.moved = planned[:6]
        self.position, self.slots, self.count = (
            planned.position,
            planned.slots,
            len(planned.words) // 3,
        )
        self.words = PythonArray("q", planned.words)


@cython.final
@cython.cclass
class Plan:
    """The planner's, in flat arrays."""

    planned: Any  # only while `checking`: the planner's plan, its variables and its device
    steps: cython.Py_ssize_t
    program: cython.longlong[:]
    calls: list[Any]
    allocations: list[Any]
    homes: list[Any]
    staying: dict[Any, Any]

    def __init__(self, planned: Any) -> None:
        self.planned, self.steps = None, len(planned.program)
        self.program = PythonArray("q", chain(*planned.program, (0,)))
        self.calls = [Call(call) for call in planned.calls]
        self.allocations, self.homes, self.staying = (
            planned.allocations,
            planned.homes,
            planned.staying,
        )


@cython.cfunc
def holds(plan: Plan, numbers: cython.longlong[:], words: cython.Py_ssize_t) -> cython.bint:
    """Run a plan's program on the data that `numbers` starts with. The steps are those of
    kernels/_integers.py, in its order."""
    program: cython.longlong[:] = plan.program
    step: cython.Py_ssize_t
    code: cython.longlong
    a: cython.longlong
    b: cython.longlong
    result: cython.longlong
    for step in range(plan.steps):
        code, a, b = program[3 * step], program[3 * step + 1], program[3 * step + 2]
        if code == 18:  # EXPECT
            if numbers[a] != b:
                return False
            continue
        if code == 0:  # LITERAL
            numbers[words + step] = a
            continue
        a, b = numbers[a], numbers[b]
        if code == 19:  # SAME
            if a != b:
                return False
            continue
        if code == 17:  # RECIPROCAL
            if a <= 0:
                return False
            numbers[words + step] = _reciprocal(a, b)
            continue
        result = _arithmetic(code, a, b)
        if not -_LARGEST <= result <= _LARGEST:
            return False
        numbers[words + step] = result
    return True


@cython.cfunc
@cython.inline
def _arithmetic(code: cython.longlong, a: cython.longlong, b: cython.longlong) -> cython.longlong:
    """The steps from ADD to BIT_LENGTH. More than `_LARGEST` where there is no result."""
    real: cython.double = a  # to test for an overflow without causing one
    if code == 1:
        return a + b if real + b < 9e18 else _LARGEST + 1
    if code == 2:
        return a - b if real - b < 9e18 else _LARGEST + 1
    if code == 3:
        return a * b if -9e18 < real * b < 9e18 else _LARGEST + 1
    if code == 4:
        return a // b if b else _LARGEST + 1
    if code == 5:
        return a % b if b else _LARGEST + 1
    if code == 6:
        return a < b
    if code == 7:
        return a <= b
    if code == 8:
        return a == b
    if code == 9:
        return a != b
    if code == 10:
        return a & b
    if code == 11:
        return a | b
    if code == 12:
        return min(a, b)
    if code == 13:
        return max(a, b)
    if code == 14:
        return a << b if 0 <= b <= 62 and 0 <= a <= _LARGEST >> b else _LARGEST + 1
    if code == 15:
        return a >> min(b, 63) if b >= 0 else _LARGEST + 1
    return _bit_length(abs(a))


@cython.cfunc
def _bit_length(a: cython.longlong) -> cython.longlong:
    length: cython.longlong = 0
    while a >> length:
        length += 1
    return length


@cython.cfunc
def _reciprocal(divisor: cython.longlong, bits: cython.longlong) -> cython.longlong:
    if bits > 32 or divisor >> 31:
        return reciprocal(divisor, bits)
    power: cython.longlong = 1
    return (((power << _bit_length(divisor - 1)) - divisor) << bits) // divisor + 1


@cython.final
@cython.cclass
class Run:
    """A plan with its kernels and its memory, so that nothing is left to fail."""

    plan: Plan | None
    batches: list[Any]  # of a general kernel, if there is no plan; storage n then gets loan n
    instructions: list[Any]
    storages: list[Any]
    loans: list[Any]  # by slot
    kernels: list[Any]
    receipts: list[Any]  # a list for each launch, which is empty until it is enqueued


@cython.final
@cython.cclass
class Replayer:
    """Encodes cuts, finds their plans and launches them. It holds the data of one cut at a time."""

    engine: Any
    pool: Pool
    driver: Driver
    storages: list[Any]
    _structures: dict[Any, Any]  # each has its history, then its plans, the last one used first
    _numbers: cython.longlong[:]  # the data, then a program's results
    _room: cython.Py_ssize_t
    _words: cython.Py_ssize_t
    _constants: cython.longlong[:]
    _constant_room: cython.Py_ssize_t
    _tickets: Loan | None

    def __init__(self, engine: Any, pool: Pool) -> None:
        self.engine, self.pool, self.driver = engine, pool, Driver(engine)
        self._structures, self.storages, self._words = {}, [], 0
        self._room = self._constant_room = 1024
        self._numbers, self._constants = words_of(self._room), words_of(self._room)
        self._tickets = None if engine.tickets is None else foreign_loan(engine.tickets)

    @cython.cfunc
    def encode(self, instructions: list[Any]) -> tuple[Any, ...]:
        """Return the structure, and keep the data, as planner/instructions.py reads them."""
        instruction: Instruction
        view: View
        storage: Storage
        axes: cython.Py_ssize_t
        axis: cython.Py_ssize_t
        at: cython.Py_ssize_t = 0
        constants: cython.Py_ssize_t = 0
        number: cython.longlong
        count: cython.longlong
        structure: list[Any] = []
        storages: list[Any] = []
        for instruction in instructions:
            count = len(instruction.numbers) << 24 | len(instruction.views) << 12
            structure.append(instruction.operation)
            structure.append(count | instruction.targets << 2 | instruction.kind)
            for view in instruction.views:
                storage, axes = view.storage, len(view.shape)
                if storage.kind == CONSTANT:
                    if constants + 2 > self._constant_room:
                        self._constants = doubled(self._constants, self._constant_room)
                        self._constant_room *= 2
                    self._constants[constants] = storage.low
                    self._constants[constants + 1] = storage.high
                    constants += 2
                    structure.append((CONSTANT + 2) << 12 | view.code)
                    continue
                number = storage.kind
                if number == MEMORY:
                    if storage.number < 0:
                        _enter(storage, storages)
                    number = storage.number
                structure.append((number + 2) << 12 | axes << 5 | view.table << 4 | view.code)
                self._reserve(at + 1 + 2 * axes)
                self._numbers[at] = view.offset
                if storage.low:
                    self._numbers[at] += storage.low // itemsize_of(view.code)
                for axis in range(axes):
                    self._numbers[at + 1 + axis] = view.shape[axis]
                    self._numbers[at + 1 + axes + axis] = view.strides[axis]
                at += 1 + 2 * axes
            for number in instruction.numbers:
                self._reserve(at + 1)
                self._numbers[at] = number
                at += 1
        self._reserve(at + len(storages))
        flags: list[Any] = []
        for storage in storages:
            self._numbers[at] = storage.nbytes
            at += 1
            number = storage.marks & (KEPT | WANTED)
            number |= USED * storage.used if storage.loan is None else IN_MEMORY
            flags.append(number if storage.shared is None else EXPORTED | IN_MEMORY | KEPT)
        structure.append(tuple(flags))
        self.storages, self._words = storages, at
        return tuple(structure)

    @cython.cfunc
    def data(self) -> list[Any]:
        return [self._numbers[place] for place in range(self._words)]

    @cython.cfunc
    def find(self, structure: tuple[Any, ...]) -> Plan | None:
        plan: Plan
        place: cython.Py_ssize_t
        known: list[Any] | None = self._structures.get(structure)
        if known is None:
            return None
        for place in range(1, len(known)):
            plan = known[place]
            self._reserve(self._words + plan.steps)
            if holds(plan, self._numbers, self._words):
                if place > 1:
                    known[1 : place + 1] = [plan, *known[1:place]]
                if plan.planned is not None:
                    self._check(structure, plan)
                return plan
        return None

    @cython.cfunc
    def knows(self, structure: tuple[Any, ...]) -> cython.bint:
        return structure in self._structures

    @cython.cfunc
    def learn(self, structure: tuple[Any, ...]) -> None:
        """Plan for the present data, and build the kernels."""
        data = self.data()
        self.storages = []
        known = self._structures.pop(structure, None) or [plans.History(data)]
        self._structures[structure] = known
        if len(self._structures) > MOST_STRUCTURES:
            del self._structures[next(iter(self._structures))]
        known[0].add(data)
        variables = known[0].variables
        planned, device = plans.built(self.engine, structure, data, variables)
        plan: Plan = Plan(planned)
        if checking[0]:
            plan.planned = planned, variables, device
        if not holds(plan, PythonArray("q", data) + words_of(plan.steps + 1), len(data)):
            raise AssertionError("a plan doesn't hold for the data that it was made for")
        known[1:] = [plan, *known[1:MOST_PLANS]]

    @cython.cfunc
    def prepare(self, plan: Plan, instructions: list[Any]) -> Run:
        """Nothing has changed if this fails."""
        call: Call
        storage: Storage
        place: cython.Py_ssize_t
        run: Run = Run.__new__(Run)
        run.plan, run.instructions, run.storages = plan, instructions, self.storages
        run.loans, run.kernels, run.receipts = [], [], []
        self.storages = []
        for storage in run.storages:
            run.loans.append(storage.loan)
        sizes = []
        for place, _ in plan.allocations:
            sizes.append(self._numbers[place])
        programs = self.engine.programs
        for call in plan.calls:
            run.kernels.append(programs.kernel(call.source, call.name, 8 * call.count))
            run.receipts.append([])
        for place in range(len(sizes)):
            run.loans.append(self.pool.allocate(sizes[place], plan.allocations[place][1]))
        return run

    @cython.cfunc
    def launch(self, run: Run, index: cython.Py_ssize_t) -> None:
        """If another cut has replaced the numbers meanwhile, it has made this launch first."""
        loan: Loan
        word: cython.Py_ssize_t
        slot: cython.longlong
        number: cython.longlong
        call: Call = run.plan.calls[index]
        instruction: Instruction = run.instructions[call.position]
        struct = self.driver.borrow(call.count)
        for word in range(call.count):
            number, slot = call.words[3 * word], call.words[3 * word + 1]
            # The planner's `Word`, whose slot is -2 for CONSTANTS.
            number = self._constants[number] if slot == -2 else self._numbers[number]
            if slot >= 0:
                loan = run.loans[slot]
                number += loan.block.origin >> call.words[3 * word + 2]
            struct.words[word] = number
        blocks: list[Any] = []
        for slot in call.slots:
            loan = run.loans[slot] if slot >= 0 else self._tickets
            blocks.append(loan.block)
        self.driver.launch(
            run.kernels[index],
            call.name,
            blocks,
            struct,
            call.count,
            self._numbers[call.groups],
            call.size,
            self._numbers[call.at_once],
            self._numbers[call.moved],
            instruction.line,
            run.receipts[index],
        )

    @cython.cfunc
    @cython.inline
    def _reserve(self, words: cython.Py_ssize_t) -> None:
        while words >= self._room:
            self._numbers = doubled(self._numbers, self._room)
            self._room *= 2

    @cython.cfunc
    def _check(self, structure: tuple[Any, ...], plan: Plan) -> None:
        planned, variables, device = plan.planned
        data = self.data()
        numbers = [self._numbers[place] for place in range(self._words + plan.steps)]
        fresh = plans.plan(structure, data, variables, device)
        again = PythonArray("q", data) + words_of(len(fresh.program) + 1)
        holds(Plan(fresh), again, len(data))
        if plans.evaluated(planned, numbers) != plans.evaluated(fresh, again):
            raise AssertionError("a plan was replayed on data that needs another one")


@cython.cfunc
def doubled(words: cython.longlong[:], count: cython.Py_ssize_t) -> Any:
    return PythonArray("q", [words[place] for place in range(count)]) + words_of(count)


@cython.cfunc
def _enter(storage: Storage, storages: list[Any]) -> None:
    """Number a storage. Separate wrappers of one buffer count as that buffer."""
    other: Storage
    for other in storages if storage.shared is not None else ():
        if other.shared is not None and block_of(other).handle == block_of(storage).handle:
            storage.number = other.number
            return
    storage.number = len(storages)
    storages.append(storage)


@cython.cfunc
def block_of(storage: Storage) -> Block:
    loan: Loan = storage.loan
    return loan.block
