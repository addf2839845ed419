"""Before the other passes, on a GPU: writes to boxes of a pending array become values of all of it.

The array needs a pass over all of its elements anyway. With the writes folded in, as `where`s, that
is the only one, and it fuses into what reads the array. A CPU runs such an expression more slowly
than the passes that it saves.
"""

from collections import Counter
from math import prod
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._index_operations import BELOW, LOAD_OR_ZERO
from gpuarray.kernels._operations import CHEAP, ELEMENTWISE, HARMLESS, WHERE
from gpuarray.planner import overlap, views
from gpuarray.planner.instructions import (
    ASSIGN,
    CONSTANT,
    EXPORTED,
    KEPT,
    MAP,
    RANGE,
    Access,
    Cut,
    Instruction,
)
from gpuarray.planner.tasks import LARGE

_MOST_PATCHES = 4  # of one array: each costs a test for every element
_MOST_OPERATIONS = 24  # of a source, whose loads then cost more
_SHORT_ROW = 32  # a kernel wastes most of its lanes on rows shorter than this
_BELOW = form_of(BELOW, (dt.INT64, dt.INT64), dt.BOOL)
_AND = form_of(ELEMENTWISE["bitwise_and"], (dt.BOOL, dt.BOOL), dt.BOOL)


class _Box(NamedTuple):
    whole: Access
    corner: list[int]  # this and the sizes are by the axes of the whole
    sizes: list[int]
    axes: list[int]  # for each of the written view's, the whole's, or -1


class _Unpatchable(Exception):
    pass


def patch(cut: Cut) -> None:
    """Each instruction keeps its position. What a patch adds has that of its write."""
    left = Counter(x.targets[0].storage for x in cut.instructions if x.kind == ASSIGN)
    values: dict[int, Instruction] = {}  # that give storages their present contents
    written: dict[int, int] = {}  # the position of each storage's last write
    patches: Counter[int] = Counter()
    result: list[Instruction] = []
    for instruction in cut.instructions:
        storage, added = instruction.targets[0].storage, [instruction]
        is_value = instruction.kind == MAP
        if instruction.kind == ASSIGN and not cut.flags[storage] & EXPORTED:
            left[storage] -= 1
            is_value = views.is_whole(instruction.targets[0], cut.nbytes[storage])
            if not is_value and storage in values and patches[storage] < _MOST_PATCHES:
                alone = not (left[storage] or patches[storage])
                added = _Patch(cut, values, written, instruction).instructions(alone)
                is_value = added[-1] is not instruction
                patches[storage] += is_value
        result += added
        for target in instruction.targets:
            values.pop(target.storage, None)
            written[target.storage] = instruction.position
        if is_value:
            values[storage] = added[-1]
    cut.instructions = result


class _Patch:
    def __init__(
        self, cut: Cut, values: dict[int, Instruction], written: dict[int, int], write: Instruction
    ) -> None:
        self._cut, self._values, self._written, self._write = cut, values, written, write
        self._added: list[Instruction] = []
        self._moved: dict[object, Access] = {}

    def instructions(self, alone: bool) -> list[Instruction]:
        """What stands for the write. A large one that is `alone` needs no test: it has edges."""
        write, storages = self._write, len(self._cut.flags)
        (target,), (source,) = write.targets, write.operands
        whole = self._values[target.storage].targets[0]
        box = _box(target, whole)
        large = box is not None and bool(2 * target.size >= whole.size)
        if box is None or (large and alone):
            return [write]
        try:
            inside = self._inside(box)
            new = self._everywhere(source.over(target.shape), box, inside, large)
        except _Unpatchable:
            del self._cut.flags[storages:], self._cut.nbytes[storages:]
            return [write]
        dtype = whole.dtype
        value = self._apply(
            form_of(WHERE, (dt.BOOL, dtype, dtype), dtype), whole, inside, new, whole
        )
        return [*self._added, Instruction(ASSIGN, None, [whole], [value], [], write.position)]

    def _apply(self, form: Form, whole: Access, *operands: Access) -> Access:
        result = Access(len(self._cut.flags), form.output, whole.shape, whole.strides, 0)
        self._cut.flags.append(0)
        self._cut.nbytes.append(whole.size * form.output.itemsize)
        self._added.append(Instruction(MAP, form, [result], [*operands], [], self._write.position))
        return result

    def _inside(self, box: _Box) -> Access:
        """A value that is true for the array's elements within the box."""
        whole, found = box.whole, None
        for first, size, length, step in zip(
            box.corner, box.sizes, whole.shape, whole.strides, strict=True
        ):
            if size == length:
                continue
            # Unlike an index, this distance lets a kernel walk the inner axes as one long row.
            strides = tuple([own if own <= step else 0 for own in whole.strides])
            distances = Access(RANGE, dt.INT64, whole.shape, strides, -first * step)
            test = self._apply(
                _BELOW, whole, distances, Access(RANGE, dt.INT64, (), (), size * step)
            )
            found = test if found is None else self._apply(_AND, whole, found, test)
        if found is None:
            raise _Unpatchable
        return found

    def _everywhere(self, x: Access, box: _Box, inside: Access, large: bool) -> Access:
        """Values for all of the array, which are those of `x` inside the box."""
        if x.storage == CONSTANT:
            return x.at((), (), x.offset)
        if x.key not in self._moved:
            self._moved[x.key] = self._computed(x, box, inside, large) or self._read(x, box, inside)
        return self._moved[x.key]

    def _computed(self, x: Access, box: _Box, inside: Access, large: bool) -> Access | None:
        """`_everywhere` by repeating the operation that gave `x`, if that is safe and cheap."""
        value = self._values.get(x.storage)
        if value is None or value.kind != MAP or self._cut.flags[x.storage] & KEPT:
            return None
        if x.storage == box.whole.storage or not any(x.strides):
            return None
        form, operands = value.operation, views.pushed(x, value.targets[0], value.operands)
        unchanged = all(self._written.get(y.storage, -1) < value.position for y in value.operands)
        # It would be computed for every element, and so much more often than it is needed.
        wasteful = form.cost > CHEAP and not (large and value.targets[0].size >= x.size)
        if form.op not in HARMLESS or operands is None or not unchanged or wasteful:
            return None
        if len(self._added) > _MOST_OPERATIONS // (1 if large else 4):
            raise _Unpatchable
        moved = [self._everywhere(operand, box, inside, large) for operand in operands]
        return self._apply(form, box.whole, *moved)

    def _read(self, x: Access, box: _Box, inside: Access) -> Access:
        """`_everywhere` by loads, which stay within `x`."""
        whole, strides = box.whole, [0] * len(box.corner)
        for axis, step in zip(box.axes, x.strides, strict=True):
            if axis >= 0:
                strides[axis] = step
        shift = -sum(first * step for first, step in zip(box.corner, strides, strict=True))
        moved = x.at(whole.shape, tuple(strides), x.offset + shift)
        if x.storage == whole.storage:
            if not overlap.identical(x, self._write.targets[0]):  # it needs the array in memory
                raise _Unpatchable
            return whole
        cut_axes = zip(strides, box.sizes, whole.shape, strict=True)
        if x.storage == RANGE or not any(step for step, size, length in cut_axes if size != length):
            return moved
        distances = Access(RANGE, dt.INT64, whole.shape, tuple(strides), shift)
        table = Access(x.storage, x.dtype, (), (), x.offset, table=True)
        form = form_of(LOAD_OR_ZERO, (dt.BOOL, dt.INT64, x.dtype), x.dtype)
        return self._apply(form, whole, inside, distances, table)


def _box(target: Access, whole: Access) -> _Box | None:
    if target.dtype is not whole.dtype:
        return None
    order = [d for d in range(len(whole.shape)) if whole.shape[d] != 1]
    order.sort(key=lambda d: -whole.strides[d])
    lengths, steps = ([numbers[d] for d in order] for numbers in (whole.shape, whole.strides))
    found = views.coordinates(target, lengths, steps)
    if found is None:
        return None
    box = _Box(whole, [0] * len(whole.shape), [1] * len(whole.shape), [])
    for d, first in zip(order, found[0], strict=True):
        box.corner[d] = first
    for (along, times), size in zip(found[1], target.shape, strict=True):
        if along >= 0 and (times != 1 or order[along] in box.axes):
            return None
        box.axes.append(order[along] if along >= 0 else -1)
        if along >= 0:
            box.sizes[order[along]] = size
    rows = zip(box.sizes, whole.shape, whole.strides, strict=True)
    short = any((size != length) & (length * step < _SHORT_ROW) for size, length, step in rows)
    return None if short and prod(whole.shape) >= LARGE else box
