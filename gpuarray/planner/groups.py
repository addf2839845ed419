"""The fourth pass: which tasks share a kernel.

A task joins the last kernel that it depends on, or a later one with which it saves a read. Within
a kernel it may depend on another task only element for element, or on the total of its own row.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum

from gpuarray.kernels._plan import group_size
from gpuarray.kernels._reduce import Order, accumulator_bytes, order_of
from gpuarray.planner import overlap, views
from gpuarray.planner.instructions import ASSIGN, CONSUME, REDUCE, Access
from gpuarray.planner.tasks import LARGE, MOST_WEIGHT, Task, spare_words, weight_and_words
from gpuarray.runtime._capabilities import Capabilities

MOST_OUTPUTS = 8
_MOST_REDUCTIONS = 4
_MOST_EDGES = 12
_MOST_SEARCHED = 16  # kernels back, so that planning takes linear time
# One work-group takes edges that depend on each other. It does this many elements in the time of
# a launch, and one more for each so many that the other work-groups do meanwhile.
_ORDERED_ELEMENTS = 2048
_ELEMENTS_PER_ORDERED = 1024


class _Bond(IntEnum):
    """How a task depends on earlier ones, from the weakest to the strongest."""

    NONE = 0
    SHARED = 1  # they read the same buffer
    ELEMENTS = 2  # one writes the very elements that the other reads or writes
    TOTALS = 3  # the later reads the result of the earlier one's reduction, at its own rows
    OTHER = 4  # the later must wait for all of the earlier


@dataclass(slots=True, eq=False)
class Group:
    tasks: list[Task]  # of one shape, in order
    order: Order | None = None  # of its reductions
    several_passes: bool = False  # some of its tasks need the totals of others
    # Small writes of other shapes. After reductions, they have one element for each result.
    edges: list[Task] = field(default_factory=list)
    ordered: bool = False  # its edges depend on each other


def group(tasks: list[Task], device: Capabilities) -> list[Group]:
    groups: list[Group] = []
    for task in tasks:
        order, touched = _order(task), _touched(task)
        candidates = []
        for earlier in reversed(groups[-_MOST_SEARCHED:]):
            bonds = (_bond(touched, earlier.tasks), _bond(touched, earlier.edges))
            candidates.append((earlier, *bonds))
            if max(bonds) > _Bond.SHARED:
                break
        if not any(_join(task, order, *candidate, device) for candidate in reversed(candidates)):
            groups.append(Group([task], order))
    return groups


def row_result(reduction: Task) -> Access:
    """A reduction's result, at each of the elements that it reduces."""
    target, axes = reduction.targets[0], sorted(reduction.operation.kept)
    strides = dict(zip(axes, target.strides, strict=True))
    return target.at(
        reduction.shape, tuple([strides.get(d, 0) for d in range(len(reduction.shape))]), 0
    )


def _order(task: Task) -> Order | None:
    if task.kind != REDUCE:
        return None
    _, phase, *strides = task.numbers
    return order_of(task.operation, task.shape, tuple(strides), phase)


def _touched(task: Task) -> dict[int, list[tuple[Access, bool]]]:
    """By buffer: each access, and whether it is written. A reduction or a consumer may write
    anywhere, as far as another task of its kernel can tell."""
    touched = defaultdict(list)
    for x in task.reads():
        if x.storage >= 0:
            touched[x.storage].append((x, False))
    for x in task.targets:
        touched[x.storage].append((x if task.kind == ASSIGN else _anywhere(x), True))
    return touched


def _anywhere(x: Access) -> Access:
    return Access(x.storage, x.dtype, (), (), 0, table=True)


def _bond(touched: dict[int, list[tuple[Access, bool]]], earlier: list[Task]) -> _Bond:
    bond = _Bond.NONE
    for other in earlier:
        for buffer, theirs in _touched(other).items():
            for x, writes in touched.get(buffer, ()):
                for y, is_written in theirs:
                    if is_written and other.kind == REDUCE and not writes:
                        found = (
                            _Bond.TOTALS if overlap.identical(x, row_result(other)) else _Bond.OTHER
                        )
                    elif not (writes or is_written):
                        found = _Bond.SHARED
                    elif overlap.identical(x, y):
                        found = _Bond.ELEMENTS
                    else:
                        found = _Bond.OTHER if overlap.meet(x, y) else _Bond.SHARED
                    if found is _Bond.OTHER:
                        return found
                    bond = max(bond, found)
    return bond


def _join(
    task: Task, order: Order | None, group: Group, main: _Bond, edges: _Bond, device: Capabilities
) -> bool:
    """Add the task to the group if it can, given its bonds to the main tasks and to the edges."""
    if CONSUME in (task.kind, *(other.kind for other in group.tasks[:1])):
        return False
    if edges <= _Bond.SHARED and _join_main(task, order, group, main, device):
        return True
    if order is not None:
        return False
    if group.order is not None:
        return _join_finals(task, group, group.order, edges, device)
    return _join_edges(task, group, main, edges, device)


def _join_main(
    task: Task, order: Order | None, group: Group, bond: _Bond, device: Capabilities
) -> bool:
    if bond is _Bond.OTHER or not group.tasks or task.shape != group.tasks[0].shape:
        return False
    if bond is _Bond.NONE and task.size >= LARGE:
        return False
    tasks, several_passes = [*group.tasks, task], group.several_passes or bond is _Bond.TOTALS
    if order is not None and group.order is not None:
        if (order := order.shared_with(group.order)) is None:
            return False
    else:
        if order is not None and group.edges:  # a reduction's kernel runs no edges of a map
            return False
        order = order or group.order
        if order is not None and not order.can_store(device):
            return False
    if order is not None:
        reducers = [other.operation.reducer for other in tasks if other.kind == REDUCE]
        local_bytes = accumulator_bytes(reducers) * group_size(device)
        if len(reducers) > _MOST_REDUCTIONS or 2 * local_bytes > device.local_bytes:
            return False
        if several_passes and not order.can_repeat(device):
            return False
    if not _fits(tasks, group.edges, device, passes=1 + several_passes):
        return False
    group.tasks, group.order, group.several_passes = tasks, order, several_passes
    return True


def _join_finals(task: Task, group: Group, order: Order, bond: _Bond, device: Capabilities) -> bool:
    """The work-item that has a reduction's result goes on with what is computed from it."""
    if bond > _Bond.ELEMENTS or task.size != order.outputs:
        return False
    finals = [*group.edges, task]
    if task.shape != finals[0].shape or not _needs_no_definitions(task):
        return False
    results = {
        other.targets[0].storage: other.targets[0] for other in group.tasks if other.kind == REDUCE
    }
    taken = [x for final in finals for x in final.reads() if x.storage in results]
    if not taken or task.targets[0].storage in results:
        return False
    for x in taken:
        own = x.dtype is results[x.storage].dtype and views.is_dense(x)
        if not own or any(
            (a != b) & (n != 1)
            for a, b, n in zip(x.strides, taken[0].strides, x.shape, strict=True)
        ):
            return False
    touched = {b: accesses for b, accesses in _touched(task).items() if b not in results}
    if _bond(touched, group.tasks) > _Bond.SHARED or not _fits(group.tasks, finals, device):
        return False
    group.edges = finals
    return True


def _needs_no_definitions(task: Task) -> bool:
    """An edge can bring no C definitions, since another part of its kernel may have the same."""
    return not any(n.form and n.form.op.definitions for n in (*task.leaves.values(), *task.roots))


def _join_edges(task: Task, group: Group, main: _Bond, edges: _Bond, device: Capabilities) -> bool:
    """Small writes ride with another write to the same array."""
    members, buffer = [*group.tasks, *group.edges], task.targets[0].storage
    if not any(other.targets[0].storage == buffer for other in members):
        return False
    kept, small = group.tasks, [*group.edges, task]
    if main > _Bond.SHARED:
        kept, small = [], [*members, task]
    ordered = group.ordered or max(main, edges) > _Bond.SHARED
    size = kept[0].size if kept else 0
    if ordered:
        if sum(x.size for x in small) > _ORDERED_ELEMENTS + size // _ELEMENTS_PER_ORDERED:
            return False
    elif not task.edge and task.size > _ORDERED_ELEMENTS + size // 8:
        return False
    if (
        len(small) > _MOST_EDGES
        or not all(map(_needs_no_definitions, small))
        or not _fits(kept, small, device)
    ):
        return False
    group.tasks, group.edges, group.ordered = kept, small, ordered
    return True


def _fits(tasks: list[Task], edges: list[Task], device: Capabilities, passes: int = 1) -> bool:
    weight = words = 0
    for part in [tasks] * bool(tasks) + [[edge] for edge in edges]:
        targets = {x.key: x for task in part for x in task.targets}
        reads = {x.key: x for task in part for x in task.reads()}
        if len(targets) > MOST_OUTPUTS:
            return False
        axes, kind = len(part[0].shape), max(task.kind for task in part)
        own_weight, own_words = weight_and_words([*targets.values(), *reads.values()], axes)
        weight += own_weight + sum(task.cost for task in part)
        words += own_words + device.argument_bytes // 8 - spare_words(kind, axes, device)
    return weight * passes <= MOST_WEIGHT + MOST_WEIGHT // 4 and 8 * words <= device.argument_bytes
