"""The fifth pass: each kernel's tasks become one expression.

A value that the kernel both writes and reads stays in a register. Its store is dropped if nothing
else needs it, and equal parts of the expression are computed once.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from gpuarray._dtypes import Shape
from gpuarray.kernels import _operations
from gpuarray.kernels._expression import Form, Steps, form_of, operands_first, total
from gpuarray.kernels._operations import COPY, LOAD, TABLE
from gpuarray.planner import overlap
from gpuarray.planner.groups import Group
from gpuarray.planner.instructions import ASSIGN, CONSTANT, RANGE, Access
from gpuarray.planner.tasks import Node, Task


@dataclass(slots=True, eq=False)
class _Term:
    form: Form
    operands: tuple["_Term", ...] = ()
    access: Access | None = None


@dataclass(slots=True, eq=False)
class Fused:
    """An expression. Its results are the values of `sinks`, then those of `stores`."""

    shape: Shape
    steps: Steps
    inputs: list[Access]
    constants: list[Access]
    sinks: list[Task]  # reductions, or one consumer
    stores: list[Access]


@dataclass(slots=True, eq=False)
class Kernel:
    group: Group
    main: Fused | None
    edges: list[Fused] = field(default_factory=list)

    @property
    def parts(self) -> list[Fused]:
        return [self.main, *self.edges] if self.main else self.edges


def fuse(groups: list[Group], kept: set[int]) -> list[Kernel]:
    """`kept` has the buffers that are needed after the cut."""
    needed, kernels = set(kept), []
    for group in reversed(groups):
        edges = []
        for tasks in [group.edges] if group.order else ([task] for task in reversed(group.edges)):
            edges += _fused(tasks, needed)
        kernel = Kernel(group, next(iter(_fused(group.tasks, needed)), None), edges[::-1])
        if kernel.parts:
            kernels.append(kernel)
    return kernels[::-1]


def _fused(tasks: Sequence[Task], needed: set[int]) -> list[Fused]:
    """The expression, unless none of it is needed. `needed` gains the buffers that it reads."""
    terms: dict[Hashable, _Term] = {}
    stores: list[tuple[Access, _Term]] = []
    totals: dict[int, _Term] = {}
    sinks: list[Task] = []
    values: list[_Term] = []
    for task in tasks:
        found: dict[Node, _Term] = {}
        for node in operands_first(task.roots, lambda node: node.operands):
            found[node] = _term(node, found, terms, stores, totals)
        target = task.targets[0]
        if task.kind == ASSIGN:
            stores = [(x, term) for x, term in stores if not _same(x, target)]
            stores.append((target, found[task.roots[0]]))
        else:
            totals[target.storage] = _Term(total(len(sinks), target.dtype))
            sinks.append(task)
            values += (found[root] for root in task.roots)
    stores = [(x, term) for x, term in stores if x.storage in needed]
    values += (term for _, term in stores)
    if not values:
        return []
    order = list(operands_first(values, lambda term: term.operands))
    places = {term: place for place, term in enumerate(order, len(values))}
    results = [(form_of(COPY, (v.form.output,), v.form.output), places[v]) for v in values]
    steps = (*results, *((t.form, *map(places.__getitem__, t.operands)) for t in order))
    leaves = [term.access for term in order if term.access is not None]
    inputs = [x for x in leaves if x.storage != CONSTANT]
    needed.update(x.storage for x in (*inputs, *(x for sink in sinks for x in sink.targets)))
    constants = [x for x in leaves if x.storage == CONSTANT]
    return [Fused(tasks[0].shape, steps, inputs, constants, sinks, [x for x, _ in stores])]


def _same(a: Access, b: Access) -> bool:
    return a.storage == b.storage and overlap.identical(a, b)


def _term(
    node: Node,
    found: dict[Node, _Term],
    terms: dict[Hashable, _Term],
    stores: list[tuple[Access, _Term]],
    totals: dict[int, _Term],
) -> _Term:
    x = node.access
    if x is None:
        assert node.form is not None
        operands = tuple([found[operand] for operand in node.operands])
        if node.form.op is COPY:
            return operands[0]
        return terms.setdefault((node.form, operands), _Term(node.form, operands))
    for target, term in stores:
        if _same(x, target):
            return term
    if x.storage in totals:
        return totals[x.storage]
    leaves = {CONSTANT: _operations.CONSTANT, RANGE: _operations.RANGE}
    op = leaves.get(x.storage, TABLE if x.table else LOAD)
    return terms.setdefault(x.key, _Term(form_of(op, (), x.dtype), (), x))
