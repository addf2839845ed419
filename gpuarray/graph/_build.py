"""Growing the graph within its budgets. The caller holds the device's lock."""

import os
import weakref
from collections.abc import Sequence
from contextvars import ContextVar
from functools import lru_cache
from math import prod

from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph import _layout, _memory, _node, _readers
from gpuarray.graph._execute import run, store
from gpuarray.graph._node import COPIES, CROWDED, Node, operation
from gpuarray.graph._schedule import CHEAP_WEIGHT, MOST_WEIGHT, Job
from gpuarray.graph._storage import Storage, View, deferred, view_of_memory, whole_view
from gpuarray.graph._trace import graph_below, weight_of
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import CAST, GATHER
from gpuarray.kernels._plan import Consumer
from gpuarray.kernels._reduce import Reduction
from gpuarray.kernels._reducers import Reducer
from gpuarray.runtime._engine import Engine

_FUSION_SETTING = os.environ.get("GPUARRAY_FUSION", "").strip()
if _FUSION_SETTING not in ("", "0", "1"):
    raise ValueError(f"GPUARRAY_FUSION is {_FUSION_SETTING!r}; set it to 0 or 1")
fusing = ContextVar("gpuarray_fusing", default=_FUSION_SETTING != "0")
_new, _reference = object.__new__, weakref.ref


def node_of(view: View) -> Node:
    """The present value of `view`. Part of a pending storage needs it stored."""
    node = view.storage.node
    if view.is_whole:
        return node
    memory = node.memory or store(view.storage.engine, node)
    return _node.load(memory, view.dtype, view.shape, view.strides, view.offset)


def table_of(view: View) -> Node:
    """The address of the view's first element, for an operation that reads at any distance."""
    return _node.table(store(view.storage.engine, view.storage.node), view.dtype, view.offset)


def gather(view: View, distances: Node) -> Node:
    """The elements at int64 `distances` from the view's first, such as `index * stride`.

    A kernel reads at every distance, also where a `where` drops the value, so all must be valid.
    """
    form = form_of(GATHER, (distances.dtype, view.dtype), view.dtype)
    return apply(view.storage.engine, form, (distances, table_of(view)))


def apply(engine: Engine, form: Form, operands: tuple[Node, ...], shape: Shape = ()) -> Node:
    """A node for an operation, broadcast over its operands' shapes and `shape`."""
    weight = form.cost
    for operand in operands:
        weight += operand.weight
        if operand.shape != shape:
            if shape and operand.shape:
                shape = _layout.broadcast_shapes(shape, operand.shape)
            else:
                shape = shape or operand.shape
    if weight > CHEAP_WEIGHT:
        for operand in operands:
            # A kernel would compute it again for each element that it is broadcast to.
            costly = operand.weight > CHEAP_WEIGHT and operand.shape != shape and operand.pending
            if costly and 4 * prod(operand.shape) <= prod(shape):
                store(engine, operand)
        if weight > MOST_WEIGHT:
            weight = _cut(engine, form, operands)
            node = operation(form, shape, operands)
            node.weight = weight
            return node
    return operation(form, shape, operands)


def cast(engine: Engine, node: Node, dtype: DType) -> Node:
    if node.dtype is dtype:
        return node
    form = form_of(CAST, (node.dtype,), dtype)
    if node.weight + form.cost <= MOST_WEIGHT:
        return operation(form, node.shape, (node,))
    return apply(engine, form, (node,))


def copy(node: Node, shape: Shape) -> Node:
    """A node of its own with the value of `node`, broadcast to `shape`."""
    return operation(COPIES[node.dtype], shape, (node,))


def defer(engine: Engine, node: Node, strides: Strides) -> View:
    """Make `node` the value of a new storage. It stays pending unless it can't wait."""
    if node.strides is not None or not node.operands:  # a leaf, or another storage's value
        node = apply(engine, COPIES[node.dtype], (node,))
    view = whole_view(engine, node, strides)
    if node.volatile or not fusing.get():
        store(engine, node)
    if _memory.newly_retained:
        _readers.limit_retained(engine)
    return view


def defer_operation(
    engine: Engine,
    form: Form,
    operands: tuple[Node, ...],
    shape: Shape,
    strides: Strides,
    most_weight: int,
) -> View:
    """`defer(apply(...))`, for a caller that knows the result's shape.

    Up to `most_weight`, `apply` would store nothing. Programs on short vectors spend most of their
    time here, so that case does the work of `operation` and `whole_view` without calling them.
    """
    weight = form.cost
    for operand in operands:
        weight += most_weight if operand.volatile else operand.weight
    if weight > most_weight or not fusing.get():
        return defer(engine, apply(engine, form, operands), strides)
    node, storage, view = Node(), Storage(), _new(View)
    node.form, node.operands, node.weight = form, operands, weight
    node.dtype = view.dtype = form.output
    node.shape = view.shape = shape
    node.strides = view.strides = strides
    node.offset = view.offset = storage.updates = 0
    node.fused = node.volatile = False
    node.memory, node.users = None, []
    view.is_whole = view.writeable = True
    view.storage, storage.engine, storage.node = storage, engine, node
    node.owner = deferred[id(storage)] = _reference(storage)
    reference = _reference(node)
    for operand in operands:
        users = operand.users
        if users and len(users) in CROWDED:
            _node.drop_dead(users)
        users.append(reference)
    if _memory.newly_retained:
        _readers.limit_retained(engine)
    return view


def reduce(
    engine: Engine,
    node: Node,
    reducer: Reducer,
    kept: Sequence[int],
    dtype: DType,
    divisor: int = 1,
) -> View:
    """Reduce a non-empty `node` now. `kept` lists the result's axes, outermost in memory first."""
    reduction, shape, strides = _reduction(reducer, node.shape, tuple(kept), dtype, divisor)
    memory = _memory.allocate(engine, prod(shape) * dtype.itemsize)
    value = node if node.dtype is reducer.input else cast(engine, node, reducer.input)
    if value.memory is None and (value.users or value.owner or not value.operands):
        value = copy(value, value.shape)  # as in `consume`
    run(engine, Job(node.shape, (value,), (), (), reduction), (memory,))
    return view_of_memory(memory, dtype, shape, strides)


@lru_cache(1024)
def _reduction(
    reducer: Reducer, shape: Shape, kept: tuple[int, ...], dtype: DType, divisor: int
) -> tuple[Reduction, Shape, Strides]:
    axes = sorted(kept)
    sizes = tuple(shape[axis] for axis in axes)
    strides = _layout.dense_strides(sizes, [axes.index(axis) for axis in kept])
    return Reduction(reducer, shape, kept, dtype, divisor), sizes, strides


def consume(
    engine: Engine,
    consumer: Consumer,
    shape: Shape,
    values: Sequence[Node],
    results: Sequence[View],
) -> None:
    """Run a skeleton over `values`, broadcast to a non-empty `shape`, into `results`' buffers."""
    # The copies give the kernel's values nodes apart from any that the schedule stores.
    job = Job(shape, [copy(value, shape) for value in values], consumer=consumer)
    run(engine, job, [store(engine, view.storage.node) for view in results])


def _cut(engine: Engine, form: Form, operands: tuple[Node, ...]) -> int:
    """Store operands, heaviest first, until the new node fits; return its true weight."""
    distinct = list(dict.fromkeys(operands))
    # A node's own weight counts a shared part once for each path to it.
    while (weight := form.cost + weight_of(graph_below(distinct))) > MOST_WEIGHT:
        store(engine, max((node for node in distinct if node.pending), key=lambda n: n.weight))
    return weight
