"""What the planner is given: a cut's structure and its data, as instructions.

The structure is flat. Each instruction has its operation, its `header`, and a `mention` of each
target and operand. Then comes a tuple with each storage's flags. The data has, for each mention
of memory or of a range, an offset, the sizes and the strides; after an instruction's mentions, its
numbers; and last, each storage's bytes.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.kernels._integers import identity

# Kinds of instruction, and what their operations are.
MAP = 0  # a Form, whose result fills a new storage
ASSIGN = 1  # None: its one operand goes to its target
REDUCE = 2  # a Reduction, which fills a new storage; the numbers are the divisor and the phase
CONSUME = 3  # the outline of a Consumer, which may write anywhere in its targets

# In place of a storage's number.
CONSTANT = -1  # its value is the next two words of the cut's constants
RANGE = -2  # each element is its own offset

# Flags of a storage.
KEPT = 1  # an array, or an instruction outside the cut, needs it afterwards
WANTED = 2  # it must be in memory afterwards
USED = 4  # it is pending, though a kernel has computed it before
IN_MEMORY = 8
EXPORTED = 16  # other code knows its buffer

# A mention is (storage + 2) << 12 | axes << 5 | is a table << 4 | the dtype's place in `ALL`.
# A header is numbers << 24 | mentions << 12 | targets << 2 | kind.


@dataclass(slots=True, eq=False)
class Access:
    """Some elements of a storage. A table stands for all of them, and its value is an address."""

    storage: int
    dtype: DType
    shape: Shape
    strides: Strides
    offset: int
    table: bool = False

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def key(self) -> Hashable:
        """The same for two accesses of one shape only if they are identical."""
        return self.storage, self.dtype, self.table, identity(self.offset, *self.strides)

    def at(self, shape: Shape, strides: Strides, offset: int) -> "Access":
        return Access(self.storage, self.dtype, shape, strides, offset, self.table)

    def over(self, shape: Shape) -> "Access":
        """Broadcast to `shape`."""
        missing = len(shape) - len(self.shape)
        own = zip(shape[missing:], self.shape, self.strides, strict=True)
        strides = (0,) * missing + tuple([step if n == size else 0 for size, n, step in own])
        return self.at(shape, strides, self.offset)


@dataclass(slots=True, eq=False)
class Instruction:
    kind: int
    operation: Any
    targets: list[Access]
    operands: list[Access]
    numbers: list[int]
    position: int  # among those that were recorded


@dataclass(slots=True, eq=False)
class Cut:
    instructions: list[Instruction]
    flags: list[int]  # of each storage
    nbytes: list[int]
    storages: int  # that were recorded; a pass may add others


def decode(structure: Sequence[Any], word: Callable[[], int]) -> Cut:
    """`word` gives the data, one word at a time."""
    *items, flags = structure
    instructions: list[Instruction] = []
    constants, entries = 0, iter(items)
    for operation in entries:
        header, accesses = next(entries), []
        for _ in range(header >> 12 & 0xFFF):
            mention = next(entries)
            storage, dtype, axes = (mention >> 12) - 2, dt.ALL[mention & 15], mention >> 5 & 127
            if storage == CONSTANT:
                accesses.append(Access(storage, dtype, (), (), constants))
                constants += 2
            else:
                offset = word()
                shape, strides = (tuple([word() for _ in range(axes)]) for _ in range(2))
                accesses.append(Access(storage, dtype, shape, strides, offset, bool(mention & 16)))
        targets, numbers = header >> 2 & 0x3FF, [word() for _ in range(header >> 24)]
        instructions.append(
            Instruction(
                header & 3,
                operation,
                accesses[:targets],
                accesses[targets:],
                numbers,
                len(instructions),
            )
        )
    return Cut(instructions, list(flags), [word() for _ in flags], len(flags))


def outline_of(value: Any, numbers: list[int]) -> Any:
    """Nested tuples with `int` in place of each integer, which goes to `numbers`."""
    if type(value) is int:
        numbers.append(value)
        return int
    if not isinstance(value, tuple):
        return value
    return getattr(value, "_make", tuple)([outline_of(item, numbers) for item in value])


def filled(outline: Any, number: Callable[[], int]) -> Any:
    """Undo `outline_of`."""
    if not isinstance(outline, tuple):
        return number() if outline is int else outline
    return getattr(outline, "_make", tuple)([filled(item, number) for item in outline])
