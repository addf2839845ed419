"""The last pass: the kernels get their memory, their source and their arguments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from gpuarray.kernels._integers import greatest
from gpuarray.kernels._map import plan_map
from gpuarray.kernels._operations import GATHER
from gpuarray.kernels._parts import Part
from gpuarray.kernels._plan import Launch, Plan
from gpuarray.kernels._reduce import plan_reduce
from gpuarray.kernels._reduce_source import Output
from gpuarray.planner.buffers import Buffers
from gpuarray.planner.expressions import Fused, Kernel
from gpuarray.planner.instructions import IN_MEMORY, Access, Cut
from gpuarray.runtime._capabilities import Capabilities

# In place of a slot, which is otherwise a storage's number or, beyond those, an allocation's.
NO_SLOT = -1
CONSTANTS = -2  # of a word: its number is a place among the cut's constants
TICKETS = -3  # of a buffer: the engine's


class Word(NamedTuple):
    """A number, plus where a slot starts in its buffer, in elements of `1 << shift` bytes."""

    number: int
    slot: int = NO_SLOT
    shift: int = 0


class Call(NamedTuple):
    source: str
    launch: Launch
    slots: list[int]
    words: list[Word]
    position: int  # of the instruction that it mainly serves
    shape: tuple[int, ...]
    moved: tuple[int, int]  # bytes read and written, counting each element once


@dataclass(slots=True)
class Schedule:
    calls: list[Call] = field(default_factory=list)
    allocations: list[tuple[int, bool]] = field(default_factory=list)  # bytes; a buffer of its own
    homes: list[tuple[int, int]] = field(default_factory=list)  # a storage, and its new slot
    staying: dict[int, bool] = field(default_factory=dict)  # as `find_tasks` gives it


def schedule(cut: Cut, kernels: list[Kernel], buffers: Buffers, device: Capabilities) -> Schedule:
    result, storages = Schedule(), cut.storages
    slots = {s: s for s in range(storages) if cut.flags[s] & IN_MEMORY}
    kept = buffers.kept(cut)
    last = {buffer: turn for turn, kernel in enumerate(kernels) for buffer in _buffers(kernel)}
    sizes = {slot: buffers.nbytes[buffer] for buffer, slot in slots.items()}
    free: list[int] = []  # slots that can be taken over
    alone: set[int] = set()

    def allocate(nbytes: int) -> int:
        slot = storages + sum(other >= storages for other in sizes)
        sizes[slot] = nbytes
        return slot

    def slot_for(buffer: int) -> int:
        """A result takes a slot of its own size. A temporary takes one of about its size, and
        widens it if it is new."""
        nbytes = buffers.nbytes[buffer]
        for slot in free:
            room = sizes[slot]
            near = (room <= 2 * nbytes) & (nbytes <= (2 * room if slot >= storages else room))
            if room == nbytes if buffer in kept else near:
                free.remove(slot)
                sizes[slot] = greatest(room, nbytes)
                return slot
        return allocate(nbytes)

    for turn, kernel in enumerate(kernels):
        used = _buffers(kernel)
        read = (x.storage for part in kernel.parts[:1] for x in part.inputs if x.storage >= 0)
        assert all(buffer in slots for buffer in read), "a kernel would read what nothing wrote"
        slots |= {buffer: slot_for(buffer) for buffer in used if buffer not in slots}
        plan = _plan(kernel, device)
        scratch = [allocate(plan.scratch_bytes)] if plan.scratch_bytes else []
        alone.update(scratch)
        result.calls += _calls(kernel, plan, slots, scratch)
        free += (slots[buffer] for buffer in used if last[buffer] == turn and buffer not in kept)
    result.allocations = [(n, slot in alone) for slot, n in sizes.items() if slot >= storages]
    for storage, buffer in enumerate(buffers.homes[:storages]):
        if buffer in kept and slots.get(buffer, storage) != storage:
            result.homes.append((storage, slots[buffer]))
    return result


def _buffers(kernel: Kernel) -> list[int]:
    accesses = (x for part in kernel.parts for x in (*part.inputs, *part.stores, *_results(part)))
    return list(dict.fromkeys(x.storage for x in accesses if x.storage >= 0))


def _results(part: Fused) -> list[Access]:
    return [x for sink in part.sinks for x in sink.targets]


def _part(part: Fused) -> Part:
    layouts = tuple([(part.shape, x.strides) for x in (*part.inputs, *part.stores)])
    return Part(part.steps, len(part.stores), part.shape, layouts)


def _plan(kernel: Kernel, device: Capabilities) -> Plan:
    main, order = kernel.main, kernel.group.order
    if main is None or not main.sinks:
        edges = [_part(edge) for edge in kernel.edges]
        return plan_map(_part(main) if main else None, edges, kernel.group.ordered, device)
    layouts = _part(main).layouts
    if order is None:
        plan: Plan = main.sinks[0].operation.plan(main.steps, layouts, device)
        return plan
    final = None
    for edge in kernel.edges:
        results = {x.storage for x in _results(main)}
        leader = next((n for n, x in enumerate(edge.inputs) if x.storage in results), None)
        final = _part(edge)._replace(leader=leader)
    outputs = tuple([Output(sink.operation.reducer, sink.operation.dtype) for sink in main.sinks])
    divisors = [sink.numbers[0] for sink in main.sinks]
    return plan_reduce(
        main.steps, layouts, order, outputs, divisors, len(main.stores), final, device
    )


def _calls(kernel: Kernel, plan: Plan, slots: dict[int, int], scratch: list[int]) -> list[Call]:
    main, shifts = kernel.main, iter(plan.shifts)
    operands, start = _arguments(main, shifts, slots) if main else ([], [])
    results = _results(main) if main else []
    others = [slots[x.storage] for x in results]
    start += (_offset(x, 0, slots) for x in results if plan.result_offsets)
    end = [_offset(x, 0, slots) for x in results if kernel.group.order is not None]
    for edge, fields in zip(kernel.edges, plan.edge_fields, strict=True):
        own_slots, own_words = _arguments(edge, shifts, slots)
        others += own_slots
        end += *own_words, *map(Word, fields)
    if plan.scratch_bytes is not None:
        others += scratch or others[:1]
    others += [TICKETS] * plan.tickets
    position = max(task.position for task in (*kernel.group.tasks, *kernel.group.edges))
    calls = []
    for launch in plan.launches:
        words = [*start * launch.fused, *map(Word, launch.fields), *end]
        moved = _moved(kernel, plan) if launch.fused else (0, 0)
        taken = operands * launch.fused + others
        calls.append(
            Call(plan.source, launch, taken, words, position, kernel.parts[0].shape, moved)
        )
    return calls


def _arguments(
    part: Fused, shifts: Iterable[int], slots: dict[int, int]
) -> tuple[list[int], list[Word]]:
    """An expression's buffers, and its offsets and constants."""
    accesses = [*part.inputs, *part.stores]
    words = [_offset(x, shift, slots) for x, shift in zip(accesses, shifts, strict=False)]
    for x in part.constants:
        words += (Word(x.offset + n, CONSTANTS) for n in range(1 + (x.dtype.itemsize > 8)))
    return [slots[x.storage] for x in accesses if x.storage >= 0], words


def _offset(x: Access, shift: int, slots: dict[int, int]) -> Word:
    return Word(x.offset + shift, slots.get(x.storage, NO_SLOT), x.dtype.itemsize.bit_length() - 1)


def _moved(kernel: Kernel, plan: Plan) -> tuple[int, int]:
    read, written = plan.table_bytes, 0
    for part in kernel.parts:
        gathers = [step[0].output.itemsize for step in part.steps if step[0].op is GATHER]
        read += sum(gathers) * prod(part.shape)
        read += _distinct_bytes([x for x in part.inputs if x.storage >= 0 and not x.table])
        written += _distinct_bytes([*part.stores, *_results(part)])
    return read, written


def _distinct_bytes(accesses: Sequence[Access]) -> int:
    return sum(
        x.dtype.itemsize
        * prod(1 + (n - 1) * (step != 0) for n, step in zip(x.shape, x.strides, strict=True))
        for x in accesses
    )
