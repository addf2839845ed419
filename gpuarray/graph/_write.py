"""The one path by which existing arrays change. The caller holds the device's lock."""

import weakref
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from math import prod

from gpuarray._dtypes import Shape
from gpuarray.graph import _build, _memory, _node, _overlap, _patch, _readers
from gpuarray.graph._execute import prepare, run, run_if_ready, store, store_all
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job, storing
from gpuarray.graph._storage import Storage, View, deferred
from gpuarray.graph._trace import Trace, graph_below
from gpuarray.kernels._expression import Form
from gpuarray.kernels._plan import Consumer
from gpuarray.runtime._engine import Engine

# Updates of one array that may wait. More would save little, and each count is another kernel.
MOST_UPDATES = 4


def update(
    engine: Engine,
    view: View,
    value: Node,
    form: Form | None = None,
    fleeting: Container[Node] = (),
) -> None:
    """`write` for one view, but the storage's new value may wait to be fused into its first use.

    With a `form`, the view gets that operation on itself and `value`. The readers in `fleeting`
    are probably about to die, and so not worth storing now.
    """
    old = view.storage.node
    fuses = not (old.volatile or value.volatile) and _build.fusing.get() and prod(old.shape) > 1
    if fuses and not view.is_whole and _update_box(engine, view, value, form):
        return
    if form is not None:
        value = _build.apply(engine, form, (_build.node_of(view), value))
    if fuses and view.is_whole:
        _defer_update(engine, view.storage, value, fleeting)
    else:
        write(engine, (view,), (value,))


def _update_box(engine: Engine, view: View, value: Node, form: Form | None) -> bool:
    """Update all of a storage instead of a part of it, if that is cheaper, and say so."""
    storage = view.storage
    full = storage.node.memory is None and storage.updates >= MOST_UPDATES
    if full or engine.capabilities.kernel_shape != "gpu":
        return False
    if (patch := _patch.patched(view, value, form)) is None:
        return False
    if storage.node.memory is None:
        _defer_update(engine, storage, *patch)
    else:
        # It needs a second buffer. If it waited and there were none, the array couldn't be read.
        _settle_for_update(engine, storage.node, *patch)
        _replace_now(engine, storage, patch[0])
    return True


def _defer_update(engine: Engine, storage: Storage, value: Node, fleeting: Container[Node]) -> None:
    """The storage gets a new node, and earlier readers keep the old one. The kernel that stores
    the new one writes over the old memory if nothing else needs it."""
    old = storage.node
    if storage.updates >= MOST_UPDATES:
        store(engine, old)
    if old.memory is not None or old.fused:
        _settle_for_update(engine, old, value, fleeting)
    new = _successor(engine, old, value)
    _replace(storage, new)
    # The update's own kernel accounts for the old memory, unless it doesn't read it.
    if old.memory is not None and old.users and old not in new.operands:
        _memory.retain(old.memory)
    if _memory.newly_retained:
        # The write has happened, so an error here would make the caller repeat it. Work that
        # fails stays pending, and raises when its value is needed.
        with suppress(Exception):
            _readers.limit_retained(engine)


def write(engine: Engine, views: Sequence[View], values: Sequence[Node]) -> None:
    """Assign each value to its view, in order, as if all the values were computed first.

    The views are writeable and have one shape. Each value has its view's dtype and broadcasts to
    that shape. If pending readers of a view can't be stored, nothing is written.
    """
    shape = views[0].shape
    if 0 in shape:
        return
    if len(views) == 1 and views[0].storage.node.memory is None and views[0].is_whole:
        _replace_now(engine, views[0].storage, values[0])
        return
    memories, targets, copies, readers = [], [], [], []
    for view, value in zip(views, values, strict=True):
        memory = view.storage.node.memory or store(engine, view.storage.node)
        memories.append(memory)
        targets.append(_build.node_of(view))
        # The copy gives each output a node of its own, apart from any that is stored for an array.
        copies.append(_build.copy(value, shape))
    for memory in memories:
        if memory.users:
            readers += _readers.readers(memory)
    separate = len(targets) > 1 and _overlap.may_overlap(*targets)
    riders = []
    if readers:
        # Readers that the writing kernel computes anyway are further outputs of it.
        computed = graph_below(copies)
        if not separate and not _conflict(computed, targets):
            riders = [n for n in dict.fromkeys(readers) if n in computed and n.shape == shape]
        store_all(engine, [reader for reader in readers if reader not in riders])
        riders = [node for node in riders if node.memory is None]
    trace: Trace | None
    trace = Trace([*copies, *riders])
    if separate or _conflict(trace.inputs, targets):
        copies, trace = [_through_temporary(engine, value) for value in copies], None
    for memory in memories:
        memory.version += 1
    if separate:
        _run_in_turn(engine, [Job(shape, (v,), (t,)) for v, t in zip(copies, targets, strict=True)])
    else:
        run(engine, Job(shape, copies, targets, riders), (), trace)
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
        _through_temporary(engine, v) if _conflict(graph_below([v]), anywhere) else v
        for v in values
    ]
    memory.version += 1
    run(engine, Job(shape, values, consumer=consumer), [memory])
    memory.users.clear()


def _run_in_turn(engine: Engine, jobs: list[Job]) -> None:
    """Run all of the jobs or none, so as not to leave half of a swap. Each copies a temporary."""
    for job in jobs:
        prepare(engine, job)
    try:
        for job in jobs:
            run(engine, job)
    except KeyboardInterrupt:
        for job in jobs:  # repeating a copy changes nothing
            run(engine, job)
        raise


def _conflict(sources: Iterable[Node], targets: list[Node]) -> bool:
    for source in sources:
        if (memory := source.memory) is not None:
            for target in targets:
                near = memory is target.memory or memory.exported
                if near and _overlap.conflicts(source, target):
                    return True
    return False


def _through_temporary(engine: Engine, value: Node) -> Node:
    """Store `value` at the size of what it copies, which may be less than its target's."""
    temporary = _build.copy(value.operands[0], value.operands[0].shape)
    store(engine, temporary)
    return _build.copy(temporary, value.shape)


def _settle_for_update(engine: Engine, old: Node, value: Node, fleeting: Container[Node]) -> None:
    """Store the readers that cost less memory than a second buffer for the array would."""
    size = prod(old.shape) * old.dtype.itemsize
    early = []
    for reader in _readers.readers(old):
        if reader in fleeting:
            continue
        if prod(reader.shape) * reader.dtype.itemsize < size or _readers.is_update(reader):
            early.append(reader)
    if early:
        computed = graph_below((value,))
        store_all(engine, [n for n in early if n not in computed or n.shape != old.shape])


def _successor(engine: Engine, old: Node, value: Node) -> Node:
    """A node with `value` that can take the place of a storage's node."""
    if value.strides is not None or not value.operands or value.users or value.shape != old.shape:
        value = _build.apply(engine, _node.COPIES[value.dtype], (value,), old.shape)
    value.strides = old.strides
    return value


def _replace(storage: Storage, new: Node) -> None:
    """Give a storage a new value. Its readers keep the old node, which never changes."""
    old = storage.node
    updates = storage.updates + 1
    if old.memory is not None:
        old.memory.version += 1
        storage.previous, updates = weakref.ref(old.memory), 1
    elif updates == 1:
        storage.previous = None
    new.fused = new.fused or old.fused or old.memory is not None
    # Both nodes are owned for a moment, so an interrupt can't leave the storage's node unowned.
    new.owner = deferred[id(storage)] = weakref.ref(storage)
    storage.node, storage.updates, old.owner = new, updates, None
    if old.memory is not None:
        old.memory.spare = True


def _replace_now(engine: Engine, storage: Storage, value: Node) -> None:
    """Replace a storage's value and store it, or else put the old value back."""
    new = _successor(engine, storage.node, value)
    while True:
        old, updates = storage.node, storage.updates
        try:
            _replace(storage, new)
            earlier = run_if_ready(engine, storing(new))
        finally:
            if new.memory is None:
                if old.memory is not None:
                    old.memory.spare = False
                owner = weakref.ref(storage)
                storage.node, storage.updates, old.owner, new.owner = old, updates, owner, None
        if earlier is None:
            return
        # Only the last kernel may overwrite what the old value needs, so it is back for this one.
        run(engine, earlier)
