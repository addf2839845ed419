"""The third pass: tasks that would overwrite what they read get another buffer.

From here on, an access names a buffer where it named a storage. A storage's first buffer has its
number, and further ones follow.
"""

from dataclasses import dataclass

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray.planner import overlap, views
from gpuarray.planner.instructions import ASSIGN, EXPORTED, KEPT, Access, Cut
from gpuarray.planner.tasks import Node, Task


@dataclass(slots=True)
class Buffers:
    nbytes: list[int]
    homes: list[int]  # each storage's present buffer

    def new(self, nbytes: int) -> int:
        self.nbytes.append(nbytes)
        return len(self.nbytes) - 1

    def kept(self, cut: Cut) -> set[int]:
        """Those that are needed after the cut."""
        return {self.homes[s] for s, flags in enumerate(cut.flags) if flags & (KEPT | EXPORTED)}


def separate(cut: Cut, tasks: list[Task]) -> tuple[list[Task], Buffers]:
    buffers, result = Buffers(cut.nbytes.copy(), list(range(len(cut.nbytes)))), []
    for task in tasks:
        storage = task.targets[0].storage
        task.targets = [_in_present_buffer(x, buffers) for x in task.targets]
        for node in task.leaves.values():
            if node.access is not None:
                node.access = _in_present_buffer(node.access, buffers)
        if _changes_nothing(task):
            continue
        if not _conflicts(task):
            result.append(task)
        elif (rest := _rest_to_copy(task, cut.flags[storage], cut.nbytes[storage])) is not None:
            buffers.homes[storage] = buffers.new(cut.nbytes[storage])
            task.targets = [_in_buffer(task.targets[0], buffers.homes[storage])]
            result += task, *(_copy(task, x, _in_buffer(x, buffers.homes[storage])) for x in rest)
        else:
            result += _through_temporaries(task, buffers)
    return result, buffers


def _in_buffer(x: Access, buffer: int) -> Access:
    return Access(buffer, x.dtype, x.shape, x.strides, x.offset, x.table)


def _in_present_buffer(x: Access, buffers: Buffers) -> Access:
    return x if x.storage < 0 else _in_buffer(x, buffers.homes[x.storage])


def _changes_nothing(task: Task) -> bool:
    source, target = task.roots[0].access, task.targets[0]
    if not task.edge or source is None or source.storage != target.storage:
        return False
    return overlap.identical(source, target)


def _conflicts(task: Task) -> bool:
    return any(
        x.storage == target.storage and (task.kind != ASSIGN or overlap.conflict(x, target))
        for x in task.reads()
        for target in task.targets
    )


def _rest_to_copy(task: Task, flags: int, nbytes: int) -> list[Access] | None:
    """What to copy if the storage moves to a new buffer, unless a temporary is better."""
    target = task.targets[0]
    if task.kind != ASSIGN or task.edge or flags & EXPORTED:
        return None
    if views.is_whole(target, nbytes):
        return []
    if target.dtype is dt.BOOL:  # a copy would make a byte 0 or 1, which another view could show
        target = Access(target.storage, dt.UINT8, target.shape, target.strides, target.offset)
    return views.complement(target, nbytes)


def _copy(task: Task, source: Access, target: Access) -> Task:
    copy = Task(ASSIGN, task.position, target.shape, [target], edge=True)
    copy.roots = [copy.read(source)]
    return copy


def _through_temporaries(task: Task, buffers: Buffers) -> list[Task]:
    last = Task(task.kind, task.position, task.shape, task.targets, task.operation, task.numbers)
    order = None
    if task.kind == ASSIGN:
        order = sorted(range(len(task.shape)), key=lambda d: -abs(task.targets[0].strides[d]))
    strides, firsts = _layout.strides_in_order(task.shape, order), []
    for root in task.roots:
        dtype = _dtype_of(root)
        temporary = Access(buffers.new(task.size * dtype.itemsize), dtype, task.shape, strides, 0)
        first = Task(ASSIGN, task.position, task.shape, [temporary], roots=[root])
        first.leaves, first.cost = task.leaves, task.cost
        firsts.append(first)
        last.roots.append(last.read(temporary))
    return [*firsts, last]


def _dtype_of(node: Node) -> dt.DType:
    if node.form is not None:
        return node.form.output
    assert node.access is not None
    return node.access.dtype
