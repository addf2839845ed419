"""Small instructions as the arguments of a general kernel, whose format is in skeletons/general.cl.

Nothing is planned or compiled for them. The caller holds the device's lock.
"""

from typing import Any

import cython

from gpuarray import _dtypes as dt
from gpuarray.core.driver import Driver, Struct, words_of
from gpuarray.core.pool import Block, Loan, Pool
from gpuarray.core.replay import Run, doubled
from gpuarray.core.storage import (
    ASSIGN,
    CODES,
    CONSTANT,
    CONSUME,
    DTYPES,
    KEPT,
    MAP,
    MEMORY,
    RANGE,
    REDUCE,
    Case,
    Instruction,
    Storage,
    View,
    itemsize_of,
    new_constant,
    new_storage,
    new_view,
    size_of,
)
from gpuarray.kernels import _general, _general_cases, _reduce
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import COPY

# Beyond this many elements, work is always planned, so that its temporaries take no memory.
SMALL = cython.declare(cython.longlong, 1 << 16)
SHORT_REDUCTION = cython.declare(cython.longlong, _reduce.SHORT)
_MOST_AXES = cython.declare(cython.Py_ssize_t, 12)
_MOST_VIEWS = cython.declare(cython.Py_ssize_t, 6)
_MOST_STEP = cython.declare(cython.longlong, 2**31 - 1)
_MOST_OFFSET = cython.declare(cython.longlong, 2**46)
_BUFFERS = cython.declare(cython.Py_ssize_t, _general.BUFFERS)
_IN_VECTORS = cython.declare(cython.int, _general.IN_VECTORS)
_WIDTH_MASK = cython.declare(cython.int, _general_cases.WIDTH_MASK)
_AS_CONSTANT = cython.declare(cython.int, _general_cases.CONSTANT)
_AS_RANGE = cython.declare(cython.int, _general_cases.RANGE)
_CPU_TEAM = cython.declare(cython.longlong, _reduce.CPU_LANES)
_CPU_SHORT_ROW = cython.declare(cython.longlong, _reduce.CPU_SHORT_ROW)
_PER_MEMBER = cython.declare(cython.longlong, _reduce.GPU_PACKS_PER_MEMBER)
# The turns of its loops that one work-item makes in a launch, about: a few milliseconds at most.
_MOST_TURNS = cython.declare(cython.longlong, 1 << 14)
_CPU_MOST_TURNS = cython.declare(cython.longlong, 1 << 20)
_COPIES = cython.declare(list, [form_of(COPY, (dtype,), dtype) for dtype in DTYPES])
_INT64 = cython.declare(cython.int, CODES[dt.INT64])
_FARTHEST_USE = cython.declare(cython.Py_ssize_t, 12)  # instructions that `_can_skip` looks ahead
_SKIPPED = cython.declare(cython.int, 1 << 12)  # a mark, beside those of tape.py
_NO_BLOCK: Any = Block(None, 0, 0)
_UNKNOWN = cython.declare(object, object())


@cython.final
@cython.cclass
class Batch:
    """The instructions of one launch."""

    struct: Struct
    used: cython.Py_ssize_t  # of its 32-bit words
    blocks: list[Any]  # the first is the run's arena
    families: cython.int  # the kernels that can run them all
    turns: cython.longlong
    moved: cython.longlong
    line: Any
    general: Any


@cython.final
@cython.cclass
class Batcher:
    engine: Any
    pool: Pool
    driver: Driver
    _cases: dict[Any, Any]  # by operation; None for those that no general kernel has
    _generals: dict[Any, Any]  # by family
    _gpu: cython.bint
    _group: cython.longlong
    _team: cython.longlong  # the largest
    _room: cython.Py_ssize_t
    _struct_words: cython.Py_ssize_t
    # The instruction that is being written: its axes from the inside, each view's step along each,
    # and each view's offset.
    _axes: cython.Py_ssize_t
    _sizes: cython.longlong[:]
    _steps: cython.longlong[:]
    _offsets: cython.longlong[:]
    # The arena holds the temporaries. Each slot has its start, its bytes and its last use.
    _slots: cython.longlong[:]
    _slot_count: cython.Py_ssize_t
    _arena_bytes: cython.longlong

    def __init__(self, engine: Any, pool: Pool, driver: Driver) -> None:
        self.engine, self.pool, self.driver = engine, pool, driver
        device = engine.device._capabilities
        self._cases, self._generals, self._gpu = {}, {}, device.kernel_shape == "gpu"
        self._group, self._team = _general.widest_group(device), _general.largest_team(device)
        self._room = _general.words_of_launch(device)
        self._struct_words = _general.struct_words(device)
        self._sizes, self._offsets = words_of(_MOST_AXES + 1), words_of(_MOST_VIEWS)
        self._steps, self._slots = words_of((_MOST_AXES + 1) * _MOST_VIEWS), words_of(3 * 64)

    @cython.cfunc
    def admit(self, instruction: Instruction) -> None:
        """Give an instruction its size, and its case and time if a general kernel can run it."""
        view: View = instruction.views[instruction.kind == REDUCE]
        size: cython.longlong = view.size
        instruction.case, instruction.size, instruction.time = None, size, 0
        if (
            size > (SHORT_REDUCTION if instruction.kind == REDUCE else SMALL)
            or instruction.kind == CONSUME
        ):
            return
        operation = _COPIES[view.code] if instruction.kind == ASSIGN else instruction.operation
        case: Case | None = self._case(operation)
        if case is None or len(view.shape) > _MOST_AXES:
            return
        for view in instruction.views:
            if view.storage.kind != CONSTANT and not _is_within_reach(view):
                return
        instruction.case, instruction.time = case, size * case.time

    @cython.cfunc
    def _case(self, operation: Any) -> Case | None:
        known = self._cases.get(operation, _UNKNOWN)
        if known is not _UNKNOWN:
            return known
        found = _general_cases.case_of(operation, self.engine.capabilities)
        case: Case | None = None
        if found is not None:
            case = Case()
            case.families, case.number, case.time = found.families, found.number, found.time
            case.kinds = sum([kind << 8 * place for place, kind in enumerate(found.kinds)])
            case.source, case.in_vectors = CODES.get(found.source, -1), found.in_vectors
        if len(self._cases) > 4096:  # users' own operations come and go
            self._cases.clear()
        self._cases[operation] = case
        return case

    @cython.cfunc
    def prepare(self, instructions: list[Any]) -> Run:
        """Nothing has changed if this fails. The storages have their marks, and no numbers."""
        instruction: Instruction
        following: Instruction
        view: View
        views: tuple[Any, ...]
        batch: Batch
        count: cython.Py_ssize_t = len(instructions)
        position: cython.Py_ssize_t
        run: Run = Run.__new__(Run)
        run.plan, run.instructions, run.storages = None, instructions, []
        run.loans, run.kernels, run.receipts, run.batches = [], [], [], []
        for position in range(count):
            instruction = instructions[position]
            for view in instruction.views:
                view.storage.last = position
        self._slot_count = self._arena_bytes = position = 0
        sources: list[Any] = []  # of the copies that are left out
        while position < count:
            instruction = instructions[position]
            views = _with_sources(instruction.views, sources) if sources else instruction.views
            view = views[0]
            if instruction.kind == MAP and _can_skip(instructions, position, views[1]):
                view.storage.marks |= _SKIPPED
                view.storage.number = len(sources)
                sources.append(views[1])
                position += 1
                continue
            if instruction.kind == MAP and view.storage.last == position + 1:
                following = instructions[position + 1]
                if _can_write_through(views, following):
                    views = following.views[:1] + views[1:]
                    self._map(run, instruction.case, views, following.line)
                    position += 2
                    continue
            if instruction.kind != ASSIGN:
                self._give_memory(run, view.storage, position)
            if instruction.kind == REDUCE:
                self._reduce(run, instruction, position)
            elif instruction.kind == ASSIGN and _conflict(views[1], view):
                spare = self._temporary(run, view.code, view.shape, position)
                self._map(run, instruction.case, (spare, views[1]), instruction.line)
                self._map(run, instruction.case, (view, spare), instruction.line)
            else:
                self._map(run, instruction.case, views, instruction.line)
            position += 1
        nbytes: cython.longlong = self._arena_bytes
        for batch in run.batches:
            batch.struct.halves[batch.used] = 0
            batch.general = self._general(batch.families)
            source, name, _ = batch.general
            run.kernels.append(self.engine.programs.kernel(source, name, 8 * self._struct_words))
            run.receipts.append([])
        if nbytes:
            arena: Loan = self.pool.allocate(nbytes, True)
            run.loans.append(arena)
            for batch in run.batches:
                batch.blocks[0] = arena.block
        return run

    @cython.cfunc
    def launch(self, run: Run, index: cython.Py_ssize_t) -> None:
        batch: Batch = run.batches[index]
        _, name, size = batch.general
        self.driver.launch(
            run.kernels[index],
            name,
            batch.blocks + [_NO_BLOCK] * (_BUFFERS - len(batch.blocks)),
            batch.struct,
            self._struct_words,
            1,
            size,
            0,
            batch.moved,
            batch.line,
            run.receipts[index],
        )

    @cython.cfunc
    def _general(self, families: cython.int) -> Any:
        """One that is built, if any of them is."""
        first = None
        for family in range(len(_general_cases.FAMILIES)):
            if families >> family & 1:
                if family in self._generals:
                    return self._generals[family]
                first = family if first is None else first
        self._generals[first] = found = _general.built(self.engine, first)
        return found

    # Memory

    @cython.cfunc
    def _give_memory(self, run: Run, storage: Storage, position: cython.Py_ssize_t) -> None:
        """A storage that is kept gets a loan, and its number is that loan's place in the run. Any
        other gets a slot of the arena, and its number is `-2 - slot`."""
        slot: cython.Py_ssize_t
        if storage.marks & KEPT:
            loan = self.pool.allocate(storage.nbytes, False)
            storage.number = len(run.loans)
            run.storages.append(storage)
            run.loans.append(loan)
            return
        nbytes: cython.longlong = storage.nbytes + -storage.nbytes % 64
        for slot in range(self._slot_count):
            if self._slots[3 * slot + 2] < position and nbytes <= self._slots[3 * slot + 1]:
                break
        else:
            slot = self._slot_count
            if 3 * slot == len(self._slots):
                self._slots = doubled(self._slots, 3 * slot)
            self._slots[3 * slot], self._slots[3 * slot + 1] = self._arena_bytes, nbytes
            self._slot_count, self._arena_bytes = slot + 1, self._arena_bytes + nbytes
        self._slots[3 * slot + 2], storage.number = storage.last, -2 - slot

    @cython.cfunc
    def _temporary(
        self, run: Run, code: cython.int, shape: tuple[Any, ...], position: cython.Py_ssize_t
    ) -> View:
        """A dense temporary for one instruction."""
        storage = new_storage(MEMORY, size_of(shape) * itemsize_of(code))
        storage.last = position
        self._give_memory(run, storage, position)
        strides = tuple([size_of(shape[axis + 1 :]) for axis in range(len(shape))])
        return new_view(storage, code, shape, strides, 0)

    # Axes

    @cython.cfunc
    def _map(self, run: Run, case: Case, views: tuple[Any, ...], line: Any) -> None:
        """Write an element-wise instruction, with its axes in the order of its target's memory."""
        view: View
        target: View = views[0]
        axis: cython.Py_ssize_t
        place: cython.Py_ssize_t
        own: cython.Py_ssize_t
        size: cython.longlong
        count: cython.Py_ssize_t = len(views)
        if len(target.shape) < 2:
            self._axes, self._sizes[0] = 1, target.size
            for place in range(count):
                view = views[place]
                self._offsets[place], self._steps[place] = view.offset, view.step
            self._write(
                run, case, case.kinds, views, _bits_for(min(target.size, self._group)), line
            )
            return
        self._axes = 0
        for axis in range(len(target.shape)):
            size = target.shape[axis]
            if size == 1:
                continue
            for place in range(count):
                view = views[place]
                own = axis - len(target.shape) + len(view.shape)
                moves: cython.bint = own >= 0 and view.shape[own] != 1
                self._steps[_MOST_VIEWS * self._axes + place] = view.strides[own] if moves else 0
            self._add_axis(size, 0)
        self._reverse_axes(count)
        self._merge(0, count)
        for place in range(count):
            view = views[place]
            self._offsets[place] = view.offset
        bits: cython.int = _bits_for(min(self._sizes[0], self._group))
        self._write(run, case, case.kinds, views, bits, line)

    @cython.cfunc
    def _reduce(self, run: Run, instruction: Instruction, position: cython.Py_ssize_t) -> None:
        """In the order that kernels/_reduce.py gives a short reduction."""
        axis: cython.Py_ssize_t
        step: cython.longlong
        target: View = instruction.views[0]
        view: View = instruction.views[1]
        case: Case = instruction.case
        reduction: tuple[Any, ...] = tuple(instruction.operation)
        kept: tuple[Any, ...] = reduction[1]
        positional: cython.bint = reduction[0].positional
        in_order: cython.bint = len(view.shape) > len(kept) + 1 and not positional
        offset: cython.longlong = view.offset
        outputs: cython.longlong = target.size
        elements: cython.longlong = instruction.size // outputs
        self._axes = 0
        for axis in range(len(view.shape)):
            if view.shape[axis] != 1 and axis not in kept:
                step = view.strides[axis]
                if step < 0 and not positional:
                    offset, step = offset + (view.shape[axis] - 1) * step, -step
                self._steps[_MOST_VIEWS * self._axes] = 0
                self._steps[_MOST_VIEWS * self._axes + 1] = step
                self._add_axis(view.shape[axis], 1 if in_order else -1)
        self._reverse_axes(2)
        self._merge(0, 2)
        reduced: cython.Py_ssize_t = self._axes
        for axis in reversed(kept):
            if view.shape[axis] != 1:
                self._steps[_MOST_VIEWS * self._axes] = 0
                self._steps[_MOST_VIEWS * self._axes + 1] = view.strides[axis]
                self._add_axis(view.shape[axis], -1)
        self._merge(reduced, 2)
        self._offsets[1] = offset
        if reduced > 1 or view.code != case.source:
            view = self._copied_into_rows(run, instruction, outputs, elements, position)
        team: cython.longlong = min(self._team, elements // _PER_MEMBER)
        if not self._gpu:
            team = 1 if outputs > 1 and elements < _CPU_SHORT_ROW else _CPU_TEAM
        divisor = new_constant(_INT64, instruction.numbers[0], 0)
        self._offsets[0] = target.offset
        views = target, view, divisor
        self._write(run, case, case.kinds, views, _bits_for(team), instruction.line)

    @cython.cfunc
    def _copied_into_rows(
        self,
        run: Run,
        instruction: Instruction,
        outputs: cython.longlong,
        elements: cython.longlong,
        position: cython.Py_ssize_t,
    ) -> View:
        """Copy an operand, whose axes are ready, into rows of the dtype that its case reads."""
        axis: cython.Py_ssize_t
        step: cython.longlong = 1
        view: View = instruction.views[1]
        rows = self._temporary(run, instruction.case.source, (outputs, elements), position)
        for axis in range(self._axes):
            self._steps[_MOST_VIEWS * axis] = step
            step *= self._sizes[axis]
        self._offsets[0] = 0
        self._merge(0, 2)
        wide: Case = self._case(_COPIES[rows.code])
        kinds: cython.longlong = wide.kinds & 0xFF | self._case(_COPIES[view.code]).kinds & 0xFF00
        bits: cython.int = _bits_for(min(self._sizes[0], self._group))
        self._write(run, wide, kinds, (rows, view), bits, instruction.line)
        self._axes, self._sizes[0], self._sizes[1] = 2, elements, outputs
        self._offsets[1], self._steps[1], self._steps[_MOST_VIEWS + 1] = 0, 1, elements
        return rows

    @cython.cfunc
    @cython.inline
    def _add_axis(self, size: cython.longlong, leader: cython.Py_ssize_t) -> None:
        """Add the axis whose steps were just set. Unless `leader` is -1, the axes stay sorted by
        that view's steps, largest first."""
        axis: cython.Py_ssize_t = self._axes
        self._sizes[axis], self._axes = size, axis + 1
        while axis and leader >= 0:
            own = abs(self._steps[_MOST_VIEWS * axis + leader])
            if not 0 < abs(self._steps[_MOST_VIEWS * (axis - 1) + leader]) < own:
                break
            self._swap(axis - 1, axis, _MOST_VIEWS)
            axis -= 1

    @cython.cfunc
    @cython.inline
    def _reverse_axes(self, count: cython.Py_ssize_t) -> None:
        """Put the innermost axis first. There is always one."""
        axis: cython.Py_ssize_t
        for axis in range(self._axes >> 1):
            self._swap(axis, self._axes - 1 - axis, count)
        if self._axes == 0:
            self._axes = self._sizes[0] = 1
            for axis in range(count):
                self._steps[axis] = 0

    @cython.cfunc
    def _swap(self, a: cython.Py_ssize_t, b: cython.Py_ssize_t, count: cython.Py_ssize_t) -> None:
        place: cython.Py_ssize_t
        self._sizes[a], self._sizes[b] = self._sizes[b], self._sizes[a]
        a, b = _MOST_VIEWS * a, _MOST_VIEWS * b
        for place in range(count):
            held: cython.longlong = self._steps[a + place]
            self._steps[a + place], self._steps[b + place] = self._steps[b + place], held

    @cython.cfunc
    def _merge(self, last: cython.Py_ssize_t, count: cython.Py_ssize_t) -> None:
        """Join the neighbours, from this axis outwards, that every view walks as one."""
        axis: cython.Py_ssize_t
        place: cython.Py_ssize_t
        for axis in range(last + 1, self._axes):
            for place in range(count):
                step = self._steps[_MOST_VIEWS * last + place] * self._sizes[last]
                if self._steps[_MOST_VIEWS * axis + place] != step:
                    last += 1
                    self._swap(last, axis, count)
                    break
            else:
                self._sizes[last] *= self._sizes[axis]
        self._axes = min(self._axes, last + 1)

    # Words

    @cython.cfunc
    def _write(
        self,
        run: Run,
        case: Case,
        kinds: cython.longlong,
        views: tuple[Any, ...],
        bits: cython.int,
        line: Any,
    ) -> None:
        """Append an instruction whose axes are ready. `1 << bits` work-items share each row."""
        view: View
        loan: Loan
        place: cython.Py_ssize_t
        axis: cython.Py_ssize_t
        kind: cython.int
        offset: cython.longlong
        buffer: cython.longlong
        count: cython.Py_ssize_t = len(views)
        axes: cython.Py_ssize_t = self._axes
        span: cython.Py_ssize_t = 2 + axes
        rows: cython.longlong = 1
        vectors: cython.bint = case.in_vectors
        for axis in range(1, axes):
            rows *= self._sizes[axis]
        for place in range(1, count):
            kind = kinds >> 8 * place & _WIDTH_MASK
            view = views[place]
            vectors &= kind == kinds & _WIDTH_MASK and view.storage.kind != RANGE
            span = max(span, 5) if kind == 4 and view.storage.kind == CONSTANT else span
        batch = self._batch_with_room(run, case, 1 + axes + count * span, count)
        struct: Struct = batch.struct
        at: cython.Py_ssize_t = batch.used
        struct.halves[at] = case.number | count << 12 | axes << 15 | span << 19 | bits << 24
        struct.halves[at] |= _IN_VECTORS * vectors
        struct.halves[at + 1] = self._sizes[0]
        for axis in range(1, axes):
            struct.halves[at + 1 + axis] = rows if axis == 1 else self._sizes[axis - 1]
        at += 1 + axes
        for place in range(count):
            view, kind = views[place], kinds >> 8 * place & 0xFF
            storage = view.storage
            if storage.kind == CONSTANT:
                struct.halves[at] = kind & ~_WIDTH_MASK | _AS_CONSTANT
                offset = storage.low if kind & _WIDTH_MASK > 2 else _cut_to_width(storage.low, kind)
                struct.halves[at + 1], struct.halves[at + 2] = _low_half(offset), offset >> 32
                if span >= 5:
                    struct.halves[at + 3], struct.halves[at + 4] = (
                        _low_half(storage.high),
                        storage.high >> 32,
                    )
                at += span
                continue
            offset, buffer = self._offsets[place], 0
            if storage.kind == RANGE:
                kind = _AS_RANGE
            elif storage.loan is None and storage.number < 0:
                offset += self._slots[3 * (-2 - storage.number)] >> (kind & _WIDTH_MASK)
            else:
                loan = run.loans[storage.number] if storage.loan is None else storage.loan
                offset += loan.block.origin >> (kind & _WIDTH_MASK)
                buffer = _buffer_number(batch.blocks, loan.block)
            if storage.kind == MEMORY:
                batch.moved += view.size << (kind & _WIDTH_MASK)
            kind = _AS_CONSTANT if view.table else kind  # nothing is loaded for it
            struct.halves[at], struct.halves[at + 1] = (
                (offset >> 32) * 65536 | buffer << 8 | kind,
                _low_half(offset),
            )
            for axis in range(axes):
                struct.halves[at + 2 + axis] = self._steps[_MOST_VIEWS * axis + place]
            at += span
        batch.used, batch.line = at, batch.line if line is None else line
        batch.turns += 8 + (4 + (self._sizes[0] >> bits)) * (1 + (rows << bits) // self._team)

    @cython.cfunc
    def _batch_with_room(
        self, run: Run, case: Case, words: cython.Py_ssize_t, views: cython.Py_ssize_t
    ) -> Batch:
        """The last one, or a new one if that can't take the instruction."""
        batch: Batch | None = run.batches[-1] if run.batches else None
        if (
            batch is None
            or not batch.families & case.families
            or batch.used + words > self._room
            or len(batch.blocks) + views > _BUFFERS
            or batch.turns > (_MOST_TURNS if self._gpu else _CPU_MOST_TURNS)
        ):
            batch = Batch()
            batch.struct, batch.blocks = self.driver.borrow(self._struct_words), [_NO_BLOCK]
            batch.used = batch.turns = batch.moved = 0
            batch.families, batch.line = case.families, None
            run.batches.append(batch)
        batch.families &= case.families
        return batch


@cython.cfunc
def _is_within_reach(view: View) -> cython.bint:
    """Whether its numbers fit an instruction's words, and no other code knows its memory."""
    step: cython.longlong
    storage = view.storage
    is_large: cython.bint = storage.nbytes > SMALL and storage.nbytes > SMALL * itemsize_of(
        view.code
    )
    if storage.shared is not None or (storage.loan is None and is_large):
        return False
    if storage.kind == RANGE or storage.nbytes > _MOST_STEP:
        for step in view.strides:
            if abs(step) > _MOST_STEP:
                return False
    return abs(view.offset) < _MOST_OFFSET


@cython.cfunc
def _can_skip(instructions: list[Any], position: cython.Py_ssize_t, source: View) -> cython.bint:
    """Whether an instruction only copies one element, which its users can read in its place."""
    view: View
    instruction: Instruction = instructions[position]
    copy: View = instruction.views[0]
    storage = copy.storage
    if instruction.operation is not _COPIES[copy.code] or copy.shape or storage.marks & KEPT:
        return False
    if source.storage.loan is None or storage.last > position + _FARTHEST_USE:
        return False
    for instruction in instructions[position + 1 : storage.last + 1]:
        view = instruction.views[0]
        if view.storage is storage or view.storage is source.storage:
            return False
        for view in instruction.views:
            if view.storage is storage and (view is not copy or instruction.kind == REDUCE):
                return False
    return True


@cython.cfunc
def _with_sources(views: tuple[Any, ...], sources: list[Any]) -> tuple[Any, ...]:
    view: View
    place: cython.Py_ssize_t
    for place in range(1, len(views)):
        view = views[place]
        if view.storage.marks & _SKIPPED:
            views = views[:place] + (sources[view.storage.number],) + views[place + 1 :]
    return views


@cython.cfunc
def _can_write_through(views: tuple[Any, ...], write: Instruction) -> cython.bint:
    """Whether a temporary can be computed straight into the only write that takes it."""
    view: View = views[0]
    target: View = write.views[0]
    if write.kind != ASSIGN or write.views[1] is not view or view.storage.marks & KEPT:
        return False
    if target.storage is view.storage or target.code != view.code or target.shape != view.shape:
        return False
    for view in views[1:]:
        if _conflict(view, target):
            return False
    return True


@cython.cfunc
def _conflict(read: View, written: View) -> cython.bint:
    """False only if one pass can do both, element by element."""
    if read.storage is not written.storage or not written.shape:
        return False
    same_start: cython.bint = read.offset == written.offset and read.code == written.code
    return not (same_start and read.shape == written.shape and read.strides == written.strides)


@cython.cfunc
def _buffer_number(blocks: list[Any], block: Block) -> cython.Py_ssize_t:
    other: Block
    number: cython.Py_ssize_t
    for number in range(1, len(blocks)):
        other = blocks[number]
        if other.handle == block.handle:
            return number
    blocks.append(block)
    return len(blocks) - 1


@cython.cfunc
@cython.inline
def _bits_for(count: cython.longlong) -> cython.int:
    """The exponent of the least power of two that is at least `count`."""
    bits: cython.int = 0
    while count > 1 << bits:
        bits += 1
    return bits


@cython.cfunc
@cython.inline
def _low_half(word: cython.longlong) -> cython.longlong:
    """The low 32 bits, as a signed number."""
    return (((word >> 16 & 0xFFFF) ^ 0x8000) - 0x8000) * 65536 + (word & 0xFFFF)


@cython.cfunc
@cython.inline
def _cut_to_width(word: cython.longlong, kind: cython.int) -> cython.longlong:
    """As a load of this kind's width would give it."""
    one: cython.longlong = 1
    return word & (one << (8 << (kind & _WIDTH_MASK))) - 1
