"""A device's recorded instructions, and when they run. The caller holds the device's lock.

A finaliser or a signal handler may record and cut in the middle of any Python code here. So each
walk has a stamp, and starts again if another has begun since.
"""

import sys
from pathlib import Path
from time import monotonic
from typing import Any

import cython

from gpuarray.core.batch import SMALL, Batcher
from gpuarray.core.earning import LAUNCH, Accounts
from gpuarray.core.pool import Loan, Pool
from gpuarray.core.replay import Plan, Replayer, Run
from gpuarray.core.storage import (
    CONSUME,
    KEPT,
    MAP,
    MEMORY,
    REDUCE,
    UNCLAIMED,
    WANTED,
    Instruction,
    Storage,
    View,
    claims,
)
from gpuarray.runtime import _recording
from gpuarray.runtime._recording import recordings

# From this length on, the tape is cut where it was last time in a loop's turn, or at twice it.
MOST_INSTRUCTIONS = 256
# Every cut walks over what earlier ones left. If many leave more than this, it is stored.
MOST_LEFT = 96
_CROWDED_CUTS = 256
# Pending work may keep alive this many bytes, or this many times its largest buffer...
RETAINED_BYTES = 256 << 20
RETAINED_LARGEST = 4
# ...but no more buffers than a full kernel could read, and no more than a share of the memory
# that other arrays leave.
RETAINED_BUFFERS = 64
RETAINED_SHARE = 1 / 4
NEGLIGIBLE_BYTES = 256 << 10  # such buffers reach the limit on their number first
_UNCOUNTED_ALLOCATIONS = 16  # of those, between two looks at the budget
_DEEPEST_EXPANSION = 32  # operations in a row, of one that `pending` spares
_RHYTHM_MASK = cython.declare(cython.longlong, 2**40 - 1)
# This many small instructions run in a general kernel, rather than in the plan of large ones.
_LONG_RUN = 32
# Tests empty this, so that their small arrays reach the planner's kernels.
general_kernels: list[Any] = [True]

# Marks on a storage, beside its flags, from the later instructions of a walk.
_READ = cython.declare(cython.int, 32)  # one that is alive reads it
_NEEDED = cython.declare(cython.int, 64)  # one that is chosen uses it
_WRITTEN = cython.declare(cython.int, 128)  # one that is chosen writes it
_HELD = cython.declare(cython.int, 256)  # an array or other code can show it, or it is wanted
_SPENT = cython.declare(cython.int, 512)  # it is a step of the call whose write is being run
# From the earlier instructions of a cut that wait for a plan.
_READ_LATE = cython.declare(cython.int, 1024)
_WRITTEN_LATE = cython.declare(cython.int, 2048)

_PACKAGE = str(Path(_recording.__file__).parents[1] / "_")[:-1]
_CORE = str(Path(_PACKAGE) / "core")
_frame = sys._getframe


@cython.final
@cython.cclass
class Tape:
    __weakref__: Any
    engine: Any
    pool = cython.declare(Pool, visibility="readonly")
    replayer: Replayer
    batcher: Batcher
    _accounts: Accounts
    rules: dict[Any, Any]  # of promotion, for array.py
    # The same 16 bytes, which turn a number into its words.
    scratch: Any
    floats: cython.float[:]
    doubles: cython.double[:]
    bits: cython.longlong[:]
    slots: list[Any]  # for reading a number, that no thread is using
    recipes: dict[Any, Any]  # for recipes.py
    trace: list[Any] | None  # what a call records, until it does what no recipe can repeat
    instructions: list[Any]
    stalled: cython.bint  # some instruction is
    _recorded: cython.longlong
    _stamp: cython.longlong
    _unfinished: Run | None
    _sites: set[Any]  # the places in the program of the writes and reductions since the last cut
    _effects: cython.Py_ssize_t  # how many of those may be waiting
    # The time of the latest instructions in a general kernel, less a launch for each write or
    # reduction; and whether that has passed a launch since the last cut.
    _backlog: cython.double
    _heavy: cython.bint
    _owed: cython.double  # the bytes that the recorded work may still need
    _cut_length: cython.Py_ssize_t  # MOST_INSTRUCTIONS, or more if a cut couldn't shorten the tape
    _rhythm: cython.longlong  # a hash of the last few operations
    _cut_rhythm: cython.longlong  # what that was at the last cut for length, or -1 after a read
    _retained: cython.double  # the bytes that only pending work keeps alive, at the last walk
    _retained_count: cython.Py_ssize_t
    _retained_largest: cython.longlong
    _uncounted: cython.int  # allocations since the last look at that budget
    _crowded_cuts: cython.int  # that have left more than MOST_LEFT instructions

    def __init__(self, engine: Any) -> None:
        self.engine, self.pool = engine, Pool(engine.queue, engine.capabilities)
        self.replayer = Replayer(engine, self.pool)
        self.batcher, self._accounts = Batcher(engine, self.pool, self.replayer.driver), Accounts()
        self._backlog, self._heavy = 0, False
        self.scratch = scratch = memoryview(bytearray(16))
        self.slots, self.recipes, self.trace = [], {}, None
        self.floats, self.doubles, self.bits = (
            scratch.cast("f"),
            scratch.cast("d"),
            scratch.cast("q"),
        )
        self.rules, self.instructions, self._sites, self._unfinished = {}, [], set(), None
        self._recorded = self._stamp = self._rhythm = self._effects = 0
        self._cut_rhythm = -1
        self._retained = self._retained_count = self._retained_largest = self._uncounted = 0
        self._owed = self._crowded_cuts = 0
        self._cut_length, self.stalled = MOST_INSTRUCTIONS, False

    def start(self) -> None:
        """Run the writes and the reductions, before other code uses the queue."""
        with self.engine.lock:
            self.start_effects()

    # Recording

    @cython.cfunc
    def make_room(self) -> None:
        """Before an element-wise instruction."""
        length: cython.Py_ssize_t = len(self.instructions)
        in_step: cython.bint = self._cut_rhythm in (self._rhythm, -1)
        if length >= self._cut_length and self._effects and general_kernels and not self._heavy:
            self.start_effects()
            length = len(self.instructions)
        if length >= self._cut_length and (in_step or length >= 2 * self._cut_length):
            self._cut_rhythm = self._rhythm
            self.sweep()
            if len(self.instructions) > MOST_LEFT:
                self._relieve(True)

    @cython.cfunc
    def begin_effect(self, size: cython.longlong) -> None:
        """Before a call's writes or its reduction. If the program was here before, a loop has made
        a turn. Cutting there gives each turn one structure, and lets the device start on it.
        But turns that take less than their launches would are left to share one."""
        self._backlog = max(0, self._backlog - LAUNCH)
        if not self._heavy and size <= SMALL and general_kernels:
            self.make_room()
            return
        site = _site()
        if site in self._sites:
            self.start_effects()
            self._look_after_cut()
        self.make_room()
        self._sites.add(site)

    @cython.cfunc
    def append(self, instruction: Instruction) -> None:
        view: View
        place: cython.Py_ssize_t
        mark: cython.Py_ssize_t = hash(instruction.operation)
        self._recorded += 1
        instruction.number, instruction.owes = self._recorded, 0
        for place in range(instruction.targets):
            view = instruction.views[place]
            view.storage.writer = self._recorded
            view.storage.notes = view.storage.cache = None
            instruction.owes += view.storage.nbytes
        self._owed += instruction.owes
        self.batcher.admit(instruction)
        self._backlog += instruction.time
        self._heavy |= instruction.case is None or self._backlog > 2 * LAUNCH
        self._rhythm = (self._rhythm & _RHYTHM_MASK) << 5 ^ (mark >> 4) % 1021
        if instruction.kind != MAP:
            self._effects += 1
            instruction.line = _recording.users_line() if recordings else None
        if self.trace is not None:
            self.trace.append(instruction)
        self.instructions.append(instruction)

    @cython.cfunc
    def can_defer(self) -> cython.bint:
        """Whether the writes recorded so far are sure to find their memory later."""
        return not self.stalled and self._owed <= self.pool.room()

    @cython.cfunc
    def write_now(self, writes: list[Any], spend: cython.bint) -> None:
        """Run the instructions that were just appended. On failure, the caller withdraws them.

        With `spend`, the caller won't use their values again, so those need not be kept.
        """
        instruction: Instruction
        view: View
        wanted = []
        for instruction in writes:
            for view in instruction.views[: instruction.targets]:
                wanted.append(view.storage)
        self._flush(wanted, writes, spend)

    @cython.cfunc
    def withdraw(self, writes: list[Any]) -> None:
        self.instructions[:] = [other for other in self.instructions if other not in writes]

    @cython.cfunc
    def definition(self, storage: Storage) -> Instruction | None:
        """The element-wise instruction that a storage waits for, if its operands are unchanged."""
        instruction: Instruction
        view: View
        self._finish()
        for instruction in reversed(self.instructions) if storage.writer else ():
            if instruction.number <= storage.writer:
                if instruction.number < storage.writer or instruction.kind != MAP:
                    return None
                for view in instruction.views[1:]:
                    if view.storage.writer > instruction.number:
                        return None
                return instruction
        return None

    # Cutting

    @cython.cfunc
    def settle(self, storage: Storage) -> None:
        if storage.writer:
            self._flush([storage], None, False)

    @cython.cfunc
    def settle_all(self, storages: list[Any]) -> None:
        self._flush(storages, None, False)

    @cython.cfunc
    def start_effects(self) -> None:
        """Run the writes and the reductions. One that fails raises when something needs it."""
        self._sites.clear()
        if self._effects:
            try:
                self._run([], True, None)
            except (MemoryError, RuntimeError):
                self._start_singly()

    @cython.cfunc
    def pending(self, spare_expansions: cython.bint) -> list[Any]:
        """The storages that arrays show and that wait for an instruction.

        An expansion, such as an outer product, is much larger than all that it is computed from,
        and may not even fit.
        """
        instruction: Instruction
        view: View
        storage: Storage
        found = []
        for instruction in self.instructions:
            view = instruction.views[0]
            storage = view.storage
            if claims(storage) > UNCLAIMED and (storage.public or spare_expansions):
                expands = storage.nbytes > max(NEGLIGIBLE_BYTES, 4 * min(storage.reach, 1 << 60))
                shallow = instruction.kind == MAP and storage.depth <= _DEEPEST_EXPANSION
                if not (spare_expansions and expands and shallow):
                    found.append(storage)
        return found

    @cython.cfunc
    def readers(self, storage: Storage) -> list[Any]:
        """The storages whose instructions read this one."""
        instruction: Instruction
        view: View
        self.sweep()
        found = []
        for instruction in self.instructions:
            for view in instruction.views[instruction.targets :]:
                if view.storage is storage:
                    view = instruction.views[0]
                    found.append(view.storage)
                    break
        return found

    @cython.cfunc
    def outline(self, storage: Storage) -> tuple[Any, ...]:
        """The structure and the data of the cut that a storage needs, which doesn't run."""
        self._finish()
        chosen = None
        while chosen is None:
            chosen = self._choose([storage], False, None)
        structure, self.replayer.storages = self.replayer.encode(chosen), []
        return structure, self.replayer.data()

    @cython.cfunc
    def sweep(self) -> None:
        """Drop the instructions whose results nothing can see any more."""
        if self.instructions:
            self._choose([], False, None)
        else:
            self._retained = self._retained_count = self._owed = self._effects = 0

    @cython.cfunc
    def allocate(self, nbytes: cython.longlong, alone: cython.bint) -> Loan:
        """Memory outside any plan. The recorded work may be keeping some, or have first call."""
        self._uncounted += 1
        large: cython.bint = nbytes > NEGLIGIBLE_BYTES
        scarce: cython.bint = self._owed + nbytes > self.pool.room()
        if self.instructions and (large or scarce or self._uncounted > _UNCOUNTED_ALLOCATIONS):
            self._uncounted = 0
            self.sweep()
            # After `x += y`, a user expects that dropping y frees its memory.
            if scarce or self._retained > NEGLIGIBLE_BYTES:
                self.start_effects()
            self._look_after_cut()
        try:
            return self.pool.allocate(nbytes, alone)
        except MemoryError:
            room = self.pool.room()
            self.sweep()  # the pool has collected the garbage
            if self.pool.room() <= room:
                raise
        return self.pool.allocate(nbytes, alone)

    @cython.cfunc
    def _flush(self, wanted: list[Any], writes: list[Any] | None, spend: cython.bint) -> None:
        """Put storages in memory. Other work runs with them, but can't make them fail."""
        instruction: Instruction
        self._sites.clear()
        self._cut_rhythm = -1  # so that a program is cut at the same places in each of its runs
        others: cython.bint = self._effects > (0 if writes is None else len(writes))
        spent = writes if spend else None
        try:
            self._run(wanted, True, spent)
        except (MemoryError, RuntimeError):
            if not others or self._unfinished is not None:
                raise
        else:
            self._look_after_cut()
            return
        for instruction in writes or ():
            instruction.stalled = True
        self.start_effects()  # earlier writes have first call on the memory
        self._run(wanted, False, spent)

    @cython.cfunc
    def _start_singly(self) -> None:
        """Run the writes and the reductions in order, and stall those that fail."""
        instruction: Instruction
        waiting = []
        for instruction in self.instructions:
            if instruction.kind != MAP and not instruction.stalled:
                instruction.stalled = self.stalled = True
                waiting.append(instruction)
        for instruction in waiting:
            instruction.stalled = False
            try:
                self._run([], True, None)
            except (MemoryError, RuntimeError):
                instruction.stalled = self.stalled = True

    @cython.cfunc
    def _look_after_cut(self) -> None:
        if len(self.instructions) > MOST_LEFT and not self._effects:
            self._crowded_cuts += 1
        if self._crowded_cuts > _CROWDED_CUTS and self._cut_length == MOST_INSTRUCTIONS:
            self._relieve(True)
        elif self.instructions and self._retains_too_much():
            self.sweep()
            if self._retains_too_much():
                self._relieve(False)

    @cython.cfunc
    def _retains_too_much(self) -> cython.bint:
        if self._retained_count == 0:
            return False
        budget: cython.double = max(RETAINED_BYTES, RETAINED_LARGEST * self._retained_largest)
        budget = min(budget, RETAINED_SHARE * (max(0, self.pool.room()) + self._retained))
        return self._retained > budget or self._retained_count > RETAINED_BUFFERS

    @cython.cfunc
    def _relieve(self, for_length: cython.bint) -> None:
        """Store pending arrays, to shorten the tape or to free what they read."""
        self._sites.clear()
        self._crowded_cuts = 0
        try:
            self._run(self.pending(True), True, None)
            if for_length and len(self.instructions) > MOST_LEFT:
                self._run(self.pending(False), True, None)
        except (MemoryError, RuntimeError):
            self.start_effects()
        self._cut_length = max(MOST_INSTRUCTIONS, 2 * len(self.instructions))

    @cython.cfunc
    def _run(self, wanted: list[Any], effects: cython.bint, spent: list[Any] | None) -> None:
        """Choose a cut and launch it, in one plan or in parts. Planning starts the loop again."""
        storage: Storage
        run: Run | None
        piecemeal: cython.bint = False
        general: cython.bint = len(general_kernels)
        whole: cython.bint = spent is not None and len(spent) > 1  # a call's writes fail together
        while True:
            self._finish()
            chosen = self._choose(wanted, effects, spent)
            if chosen is None:
                continue
            if not chosen:
                break
            stamp = self._stamp
            part = None
            try:
                part = self._first_part(chosen, piecemeal) if general else None
                if part is None or (whole and len(part) < len(chosen)):
                    part = None
                    run = self._replayed(chosen, stamp)
                else:
                    piecemeal = _is_small(chosen)
                    run = self._prepared(part, chosen, stamp)
            except MemoryError:
                if part is None:
                    raise
                general = False  # a plan's temporaries take less
                continue
            except (IndexError, OverflowError, ValueError):
                if stamp == self._stamp:  # or else another cut has renumbered the storages
                    raise
                continue
            if run is not None and stamp == self._stamp:
                self._unfinished = run
                self._finish()
                if part is None or len(part) == len(chosen):
                    break
        self._backlog, self._heavy = 0, False
        for storage in () if chosen else wanted:  # its last writer was withdrawn
            storage.writer = 0

    @cython.cfunc
    def _first_part(self, chosen: list[Any], piecemeal: cython.bint) -> list[Any] | None:
        """What runs first: instructions for the general kernels, or one that they lack, whose
        kernel serves any expression. None if the whole cut gets a plan."""
        instruction: Instruction
        loss: cython.double = 0
        effects: cython.Py_ssize_t = 0
        lacking: cython.Py_ssize_t = 0
        for instruction in chosen:
            loss += instruction.time
            effects += instruction.kind != MAP
            lacking += instruction.case is None
        loss += LAUNCH * (2 * lacking - max(effects, 1))
        if not lacking and (loss <= 0 or piecemeal):
            return chosen
        if not _is_small(chosen):
            early = _independent(chosen) if len(chosen) - lacking >= _LONG_RUN else []
            return early if len(early) >= _LONG_RUN else None
        if not piecemeal and len(chosen) > min(lacking, 1):
            structure = self.replayer.encode(chosen)
            self.replayer.storages = []
            _forget_numbers(chosen)
            if self.replayer.knows(structure) or self._accounts.has_earned(structure, loss):
                return None
        return _independent(chosen) or chosen[:1]

    @cython.cfunc
    def _prepared(self, part: list[Any], chosen: list[Any], stamp: cython.longlong) -> Run | None:
        """The run for a first part of a cut. It stores whatever the rest of the cut uses."""
        instruction: Instruction
        view: View
        place: cython.Py_ssize_t = 0
        for instruction in chosen if len(part) < len(chosen) else ():
            if place < len(part) and part[place] is instruction:
                place += 1
                continue
            for view in instruction.views:
                view.storage.marks |= (KEPT | WANTED) * (view.storage.kind == MEMORY)
        instruction = part[0]
        if instruction.case is not None:
            return self.batcher.prepare(part)
        view = instruction.views[0]
        view.storage.marks |= WANTED
        return self._replayed(part, stamp)

    @cython.cfunc
    def _replayed(self, chosen: list[Any], stamp: cython.longlong) -> Run | None:
        """None if it had to plan first."""
        structure = self.replayer.encode(chosen)
        plan: Plan | None = self.replayer.find(structure)
        if stamp != self._stamp:
            return None
        if plan is not None:
            return self.replayer.prepare(plan, chosen)
        start = monotonic()
        self.replayer.learn(structure)
        if len(chosen) > 1 and _is_small(chosen):
            self._accounts.spend(start)
        return None

    @cython.cfunc
    def _finish(self) -> None:
        """Once a run has launched anything, it must end before another starts. Safe to repeat."""
        index: cython.Py_ssize_t
        run: Run | None = self._unfinished
        if run is None:
            return
        try:
            for index in range(len(run.kernels)):
                if run.plan is None:
                    self.batcher.launch(run, index)
                else:
                    self.replayer.launch(run, index)
        except BaseException:
            if run.kernels and not run.receipts[0]:
                self._unfinished = None
            raise
        if self._unfinished is run:
            self._commit(run)
            self._unfinished = None

    @cython.cfunc
    def _commit(self, run: Run) -> None:
        """Give the storages their new memory, and take what has run off the tape."""
        instruction: Instruction
        storage: Storage
        view: View
        position: cython.Py_ssize_t
        place: cython.Py_ssize_t
        count = len(run.storages)
        for number, slot in enumerate(range(count)) if run.plan is None else run.plan.homes:
            if self._unfinished is run:
                storage = run.storages[number]
                storage.loan = run.loans[slot]
        staying = None if run.plan is None else run.plan.staying
        for position in range(len(run.instructions)):
            instruction = run.instructions[position]
            if staying is not None and position in staying:
                view = instruction.views[0]
                view.storage.used |= staying[position]
                continue
            for place in range(instruction.targets):
                view = instruction.views[place]
                if view.storage.writer == instruction.number:
                    view.storage.writer = 0
            self._owed -= instruction.owes
            instruction.owes, instruction.done = 0, True
        effects: cython.Py_ssize_t = 0
        count, left = len(self.instructions), []
        for instruction in self.instructions[:count]:
            if not instruction.done:
                left.append(instruction)
                effects += instruction.kind != MAP
        if self._unfinished is run:
            self.instructions[:count] = left
            self._effects = effects + len(self.instructions) - len(left)
            self.stalled &= effects > 0

    @cython.cfunc
    def _choose(
        self, wanted: list[Any], effects: cython.bint, spent: list[Any] | None
    ) -> list[Any] | None:
        """The instructions that `wanted` needs, and with `effects` the writes and the reductions.

        It drops dead instructions, and marks the storages. None if it must start again.
        """
        instruction: Instruction
        storage: Storage
        view: View
        marks: cython.int
        place: cython.Py_ssize_t
        position: cython.Py_ssize_t
        taken: cython.bint
        spends: cython.bint
        self._stamp += 1
        stamp: cython.longlong = self._stamp
        count: cython.Py_ssize_t = len(self.instructions)
        instructions: list[Any] = self.instructions[:count]
        self._retained = self._retained_count = self._retained_largest = 0
        owed: cython.double = 0
        alive: list[Any] = []
        chosen: list[Any] = []
        for storage in wanted:
            storage.marks = self._marks(storage) | WANTED | _NEEDED | _HELD | KEPT
        for position in range(count - 1, -1, -1):
            instruction, marks = instructions[position], 0
            for place in range(instruction.targets):
                view = instruction.views[place]
                marks |= self._marks(view.storage)
            if not marks & (_HELD | _READ) or instruction.done:
                continue
            alive.append(instruction)
            owed += instruction.owes
            taken = marks & _NEEDED != 0
            taken |= effects and instruction.kind != MAP and not instruction.stalled
            spends = marks & _SPENT != 0 or (spent is not None and instruction in spent)
            for place in range(instruction.targets, len(instruction.views)):
                view = instruction.views[place]
                storage = view.storage
                if storage.kind == MEMORY:
                    taken |= self._marks(storage) & _WRITTEN != 0
                    if (
                        spends
                        and not (storage.public or storage.marks & _READ)
                        and storage.loan is None
                    ):
                        storage.marks = storage.marks & ~(_HELD | KEPT) | _SPENT
                    storage.marks |= _READ
            for place in range(len(instruction.views)):
                view = instruction.views[place]
                if view.storage.kind != MEMORY:
                    continue
                if not taken:
                    view.storage.marks |= KEPT
                elif place < instruction.targets and instruction.kind not in (MAP, REDUCE):
                    view.storage.marks |= _NEEDED | _WRITTEN
                else:
                    view.storage.marks |= _NEEDED
            if taken:
                chosen.append(instruction)
        alive.reverse()
        chosen.reverse()
        if stamp != self._stamp:
            return None
        self._owed = owed
        if len(alive) < count:
            self.instructions[:count] = alive
        return chosen

    @cython.cfunc
    @cython.inline
    def _marks(self, storage: Storage) -> cython.int:
        """A walk's first look at a storage resets its marks, and counts it if it is retained."""
        if storage.stamp != self._stamp:
            storage.stamp, storage.number, storage.marks = self._stamp, -1, 0
            if claims(storage) > UNCLAIMED or storage.shared is not None:
                storage.marks = _HELD | KEPT
            elif storage.loan is not None:
                self._retained += storage.nbytes
                self._retained_count += 1
                self._retained_largest = max(self._retained_largest, storage.nbytes)
        return storage.marks


@cython.cfunc
def _is_small(instructions: list[Any]) -> cython.bint:
    instruction: Instruction
    view: View
    for instruction in instructions:
        if instruction.size > SMALL:
            return False
        for view in instruction.views[instruction.targets :] if instruction.kind == CONSUME else ():
            if view.size > SMALL:
                return False
    return True


@cython.cfunc
def _independent(instructions: list[Any]) -> list[Any]:
    """Those that the general kernels can run before the others."""
    instruction: Instruction
    view: View
    place: cython.Py_ssize_t
    found = []
    for instruction in instructions:
        late: cython.bint = instruction.case is None
        for place in range(len(instruction.views)):
            view = instruction.views[place]
            clashes = _WRITTEN_LATE | _READ_LATE * (place < instruction.targets)
            late |= view.storage.kind == MEMORY and view.storage.marks & clashes != 0
        if not late:
            found.append(instruction)
            continue
        for place in range(len(instruction.views)):
            view = instruction.views[place]
            view.storage.marks |= _WRITTEN_LATE if place < instruction.targets else _READ_LATE
    return found


@cython.cfunc
def _forget_numbers(instructions: list[Any]) -> None:
    instruction: Instruction
    view: View
    for instruction in instructions:
        for view in instruction.views:
            view.storage.number = -1


@cython.cfunc
def _site() -> Any:
    """A hash of the running calls, up to the caller of the user's function."""
    frame, site = _frame(), 0
    outside: cython.int = 0
    while frame is not None and outside < 2:
        code = frame.f_code
        if cython.compiled or not code.co_filename.startswith(_CORE):  # compiled, it has no frames
            site = hash((site, id(code), frame.f_lasti))
        outside += not code.co_filename.startswith(_PACKAGE)
        frame = frame.f_back
    return site
