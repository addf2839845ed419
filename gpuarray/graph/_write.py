"""The one path by which existing arrays change. The caller holds the device's lock."""

import weakref
from collections.abc import Sequence
from itertools import product, starmap

from gpuarray._dtypes import Shape
from gpuarray.graph import _build, _memory, _node, _overlap, _readers
from gpuarray.graph._execute import run, store
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job
from gpuarray.graph._storage import View
from gpuarray.graph._trace import Trace
from gpuarray.kernels._plan import Consumer
from gpuarray.runtime._engine import Engine


def write(engine: Engine, views: Sequence[View], values: Sequence[Node]) -> None:
    """Assign each value to its view, in order, as if all the values were computed first.

    The views are writeable and have one shape. Each value has its view's dtype and broadcasts to
    that shape. If pending readers of a view can't be stored, nothing is written.
    """
    shape = views[0].shape
    if 0 in shape:
        return
    if len(views) == 1 and views[0].storage.node.memory is None and views[0].is_whole:
        _replace(engine, views[0], values[0])
        return
    memories, targets, readers = [], [], []
    for view in views:
        memory = store(engine, view.storage.node)
        memories.append(memory)
        targets.append(_build.node_of(view))
        readers += _readers.readers(memory)
    # The copies give each output a node of its own, apart from any that is stored for an array.
    values = [_build.copy(value, shape) for value in values]
    trace = Trace(values)
    separate = len(targets) > 1 and _overlap.may_overlap(*targets)
    direct = not separate and not _conflict(trace, targets)
    if direct and not readers:
        for memory in memories:
            memory.version += 1
        run(engine, Job(shape, values, targets), (), trace)
    else:
        # Readers that the writing kernel computes anyway are further outputs of it.
        computed = set(trace.operations if direct else ())
        riders = [n for n in dict.fromkeys(readers) if n in computed and n.shape == shape]
        for reader in readers:
            if reader not in riders:
                store(engine, reader)
        if separate or _conflict(Trace(values), targets):
            values = [_through_temporary(engine, value) for value in values]
        for memory in memories:
            memory.version += 1
        if separate:
            for value, target in zip(values, targets, strict=True):
                run(engine, Job(shape, (value,), (target,)))
        else:
            run(engine, Job(shape, values, targets, [node for node in riders if node.pending]))
    for memory in memories:
        memory.users.clear()


def scatter(
    engine: Engine, view: View, consumer: Consumer, shape: Shape, values: Sequence[Node]
) -> None:
    """Run a skeleton that reads `values` over a non-empty `shape`, and writes anywhere in `view`.

    The skeleton gets the view's whole buffer. If pending readers of it can't be stored, nothing
    is written.
    """
    memory = store(engine, view.storage.node)
    _readers.settle(memory)
    anywhere = [_node.table(memory, view.dtype, 0)]
    values = [_build.copy(value, shape) for value in values]
    values = [
        _through_temporary(engine, v) if _conflict(Trace([v]), anywhere) else v for v in values
    ]
    memory.version += 1
    run(engine, Job(shape, values, consumer=consumer), [memory])
    memory.users.clear()


def _conflict(trace: Trace, targets: list[Node]) -> bool:
    return any(starmap(_overlap.conflicts, product(trace.inputs, targets)))


def _through_temporary(engine: Engine, value: Node) -> Node:
    """Store `value` at the size of what it copies, which may be less than its target's."""
    temporary = _build.copy(value.operands[0], value.operands[0].shape)
    store(engine, temporary)
    return _build.copy(temporary, value.shape)


def _replace(engine: Engine, view: View, value: Node) -> None:
    """Give a pending storage a new value. Its readers keep the old node, which never changes."""
    old, new = view.storage.node, _build.copy(value, view.shape)
    new.strides = view.strides
    store(engine, new)
    # Both nodes are owned for a moment, so an interrupt can't leave the storage's node unowned.
    new.owner = weakref.ref(view.storage)
    view.storage.node = new
    old.owner = None
    if old.memory is not None:
        _memory.retain(old.memory)
