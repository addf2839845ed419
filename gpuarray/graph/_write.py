"""The one path by which existing arrays change. The caller holds the device's lock."""

import weakref
from collections.abc import Sequence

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
    memories = [store(engine, view.storage.node) for view in views]
    targets = [
        _node.load(memory, view.dtype, shape, view.strides, view.offset)
        for memory, view in zip(memories, views, strict=True)
    ]
    # The copies give each output a node of its own, apart from any that is stored for an array.
    values = [_build.copy(value, shape) for value in values]
    readers = list(dict.fromkeys(n for memory in memories for n in _readers.readers(memory)))
    separate = len(targets) > 1 and _overlap.may_overlap(*targets)
    riders = [] if separate else _riders(readers, values, targets)
    for reader in readers:
        if reader not in riders:
            store(engine, reader)
    if separate or _conflict(values, targets):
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
    values = [_through_temporary(engine, v) if _conflict([v], anywhere) else v for v in values]
    memory.version += 1
    run(engine, Job(shape, values, consumer=consumer), [memory])
    memory.users.clear()


def _riders(readers: list[Node], values: Sequence[Node], targets: list[Node]) -> list[Node]:
    """The readers that the writing kernel computes anyway, and can store as further outputs."""
    if not readers or _conflict(values, targets):
        return []
    computed = set(Trace(values).operations)
    return [node for node in readers if node in computed and node.shape == targets[0].shape]


def _conflict(values: Sequence[Node], targets: list[Node]) -> bool:
    sources = Trace(values).inputs
    return any(_overlap.conflicts(source, target) for source in sources for target in targets)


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
