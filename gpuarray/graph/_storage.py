"""Storage, which arrays share, and views of it."""

import weakref
from math import prod

from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph import _memory, _node
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node
from gpuarray.runtime._engine import Engine

# Storages that were created pending and are still alive, oldest first, by id.
deferred: dict[int, "weakref.ref[Storage]"] = {}
_new, _reference = object.__new__, weakref.ref


class Storage:
    """The value behind one or more arrays. Only views hold it strongly, and nodes never do,
    so a dead weak reference to it proves that the value is unwanted."""

    __slots__ = ("__weakref__", "engine", "node", "previous", "updates")

    engine: Engine
    node: Node
    updates: int  # deferred ones, while the node is pending
    previous: "weakref.ref[Memory] | None"  # where its value was before the deferred updates

    def __del__(self, forget=deferred.pop, retain=_memory.retain) -> None:  # type: ignore[no-untyped-def]
        # The defaults outlive the module's globals when the interpreter exits.
        forget(id(self), None)
        try:
            memory = self.node.memory or (self.updates and self.previous and self.previous())
        except AttributeError:  # `whole_view` was interrupted
            return
        if memory and memory.users:
            retain(memory)


class View:
    """Part of a storage. It never changes."""

    __slots__ = ("dtype", "is_whole", "offset", "shape", "storage", "strides", "writeable")

    def __init__(
        self,
        storage: Storage,
        dtype: DType,
        shape: Shape,
        strides: Strides,
        offset: int = 0,
        writeable: bool = True,
    ) -> None:
        self.storage = storage
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.offset = offset
        self.writeable = writeable
        node = storage.node
        # Whether this shows the storage's node just as it is. A new node keeps the layout.
        self.is_whole = (
            shape == node.shape
            and strides == node.strides
            and offset == node.offset == 0
            and dtype is node.dtype
        )

    def restrided(self, shape: Shape, strides: Strides, move: int = 0) -> "View":
        return View(self.storage, self.dtype, shape, strides, self.offset + move, self.writeable)

    def read_only(self) -> "View":
        return View(self.storage, self.dtype, self.shape, self.strides, self.offset, False)


def whole_view(engine: Engine, node: Node, strides: Strides) -> View:
    """A new storage for `node`, which has these `strides` or will be stored by them."""
    storage, view = Storage(), _new(View)  # whose constructor is for parts, and slower
    view.storage = storage
    view.dtype = node.dtype
    view.shape = node.shape
    view.strides = node.strides = strides
    view.offset = storage.updates = 0
    view.is_whole = view.writeable = True
    storage.engine = engine
    storage.node = node
    node.owner = owner = _reference(storage)
    if node.memory is None:
        deferred[id(storage)] = owner
    return view


def view_of_memory(memory: Memory, dtype: DType, shape: Shape, strides: Strides) -> View:
    return whole_view(memory.engine, _node.load(memory, dtype, shape, strides, 0), strides)


def allocate_view(engine: Engine, dtype: DType, shape: Shape, strides: Strides) -> View:
    memory = _memory.allocate(engine, prod(shape) * dtype.itemsize)
    return view_of_memory(memory, dtype, shape, strides)
