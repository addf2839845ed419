"""Planning a structure so that the plan holds for other data too.

At first every word of the data is taken as fixed. Words that have since been seen to change become
variables, and those that have always changed together stay one variable.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gpuarray.kernels._integers import EXPECT, LARGEST, SAME, Integer, Step, TooLarge, Trace, least
from gpuarray.planner import (
    buffers,
    epilogues,
    expressions,
    groups,
    launches,
    patches,
    tasks,
    values,
)
from gpuarray.planner.instructions import decode
from gpuarray.planner.launches import CONSTANTS, Schedule
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import Engine

FIXED = -1


def schedule_of(
    structure: Sequence[Any], word: Callable[[], int], device: Capabilities
) -> Schedule:
    """All the passes, in order. `word` gives the cut's data, one word at a time."""
    cut = decode(structure, word)
    if device.kernel_shape == "gpu":
        patches.patch(cut)
    found, staying = tasks.find_tasks(cut, values.statements_of(cut), device)
    found, memory = buffers.separate(cut, found)
    kept = memory.kept(cut)
    kernels = expressions.fuse(groups.group(epilogues.absorb(found, kept), device), kept)
    schedule = launches.schedule(cut, kernels, memory, device)
    schedule.staying = staying
    return schedule


class History:
    """What has changed among the data that one structure was planned for."""

    def __init__(self, data: Sequence[int]) -> None:
        self._first = list(data)
        # For each word: FIXED, or the first word that has always been equal to it.
        self.variables = [FIXED] * len(data)

    def add(self, data: Sequence[int]) -> None:
        leaders: dict[tuple[int, int, int], int] = {}
        self.variables = [
            FIXED if old == FIXED and now == first else leaders.setdefault((old, first, now), place)
            for place, (old, first, now) in enumerate(
                zip(self.variables, self._first, data, strict=True)
            )
        ]


class PlannedCall(NamedTuple):
    """A `Call` whose numbers are places in a plan's program."""

    source: str
    name: str
    group_size: int
    groups: int
    groups_at_once: int
    moved: int
    position: int
    slots: list[int]
    words: list[int]  # three for each: the fields of a `Word`


@dataclass(slots=True)
class Plan:
    """If all conditions of `program` hold for some data, the rest is that data's schedule."""

    program: list[Step]
    calls: list[PlannedCall]
    allocations: list[tuple[int, bool]]
    homes: list[tuple[int, int]]
    staying: dict[int, bool]


def plan(
    structure: Sequence[Any], data: Sequence[int], variables: Sequence[int], device: Capabilities
) -> Plan:
    try:
        return _traced(structure, data, variables, device)
    except TooLarge:
        return _traced(structure, data, [FIXED] * len(data), device)


def built(
    engine: Engine, structure: Sequence[Any], data: Sequence[int], variables: Sequence[int]
) -> tuple[Plan, Capabilities]:
    """A plan whose kernels the device has built, and the limits that they turned out to have."""

    def attempt() -> tuple[Plan, Capabilities]:
        found = plan(structure, data, variables, engine.capabilities)
        for call in found.calls:
            engine.programs.kernel(call.source, call.name, 8 * (len(call.words) // 3))
        return found, engine.capabilities

    return engine.fitting(attempt)


def evaluated(found: Plan, numbers: Sequence[int]) -> tuple[Any, ...]:
    """What a plan does once its program has given `numbers`, in a form that compares."""
    calls = []
    for call in found.calls:
        triples = zip(*(call.words[n::3] for n in range(3)), strict=True)
        words = [
            (n if slot == CONSTANTS else numbers[n], slot, shift) for n, slot, shift in triples
        ]
        sizes = call.group_size, numbers[call.groups], numbers[call.groups_at_once]
        calls.append((call.source, call.name, sizes, call.slots, words))
    allocations = [(numbers[place], alone) for place, alone in found.allocations]
    return calls, allocations, found.homes, found.staying


def _traced(
    structure: Sequence[Any], data: Sequence[int], variables: Sequence[int], device: Capabilities
) -> Plan:
    trace = Trace(len(data))
    words: list[Any] = []
    for place, (value, leader) in enumerate(zip(data, variables, strict=True)):
        if leader == place:
            words.append(Integer(trace, place, value))
        else:
            trace.place(*((EXPECT, place, value) if leader == FIXED else (SAME, place, leader)))
            words.append(value if leader == FIXED else words[leader])
    schedule = schedule_of(structure, iter(words).__next__, device)
    wanted: list[int] = []

    def noted(number: int) -> int:
        wanted.append(trace.place_of(number))
        return wanted[-1]

    _numbered(schedule, noted, [])
    program, moved = trace.program(wanted)
    return _numbered(schedule, lambda number: moved[trace.place_of(number)], program)


def _numbered(schedule: Schedule, place: Callable[[int], int], program: list[Step]) -> Plan:
    calls = []
    for source, launch, slots, words, position, _, moved in schedule.calls:
        flat: list[int] = []
        for number, slot, shift in words:
            flat += number if slot == CONSTANTS else place(number), slot, shift
        counts = launch.groups, launch.groups_at_once, _within_a_word(moved)
        total, at_once, nbytes = map(place, counts)
        name, size = launch.name, launch.group_size
        calls.append(PlannedCall(source, name, size, total, at_once, nbytes, position, slots, flat))
    allocations = [
        (place(_within_a_word((nbytes,))), alone) for nbytes, alone in schedule.allocations
    ]
    return Plan(program, calls, allocations, schedule.homes, schedule.staying)


def _within_a_word(counts: Sequence[int]) -> int:
    """Their sum, capped so that the core can hold it."""
    return least(sum(counts), LARGEST)
