"""A buffer as the graph knows it, and the record of those that only pending work keeps alive."""

import weakref
from operator import call
from typing import TYPE_CHECKING, TypeAlias

from gpuarray.runtime._engine import Buffer, Engine
from gpuarray.runtime._fork import Guard
from gpuarray.runtime._pool import Block, Pool

if TYPE_CHECKING:
    from gpuarray.graph._node import Node

Users: TypeAlias = list["weakref.ref[Node]"]


class Memory:
    __slots__ = (
        "__weakref__",
        "block",
        "buffer",
        "engine",
        "exported",
        "guard",
        "nbytes",
        "origin",
        "shown",
        "spare",
        "users",
        "version",
    )

    guard: Guard  # of a buffer that the caller made

    def __init__(self, engine: Engine, buffer: Buffer, nbytes: int, block: Block | None) -> None:
        self.engine = engine
        self.buffer = buffer  # what kernels get
        self.shown = buffer  # what the user gets: `buffer`, or their own sub-buffer of it
        self.origin = 0  # bytes from the start of `buffer` to the start of `shown`
        self.nbytes = nbytes
        self.block = block
        self.users: Users = []  # the nodes that have one of its views as an operand
        self.exported = False  # other code can write it
        self.spare = False  # its storage has moved on, so the last kernel to read it may reuse it
        self.version = 0  # rises with each write


def allocate(engine: Engine, nbytes: int) -> Memory:
    block = engine.pool.allocate(nbytes)
    return Memory(engine, block.buffer, nbytes, block)


def zeroed(engine: Engine, nbytes: int) -> Memory:
    """Memory of whole 32-bit words, for a kernel to add to."""
    memory = allocate(engine, nbytes)
    if nbytes:
        engine.clear(memory.buffer, nbytes)
    return memory


# Pending work may keep alive this many bytes, or this many times its largest buffer...
RETAINED_BYTES = 256 << 20
RETAINED_LARGEST = 4
# ...but no more buffers than a full kernel could read, and no more than a share of the memory
# that other arrays leave.
RETAINED_BUFFERS = 64
RETAINED_SHARE = 1 / 4
NEGLIGIBLE_BYTES = 256 << 10  # such buffers reach the limit on their number first

# Memories that no array shows any more, oldest first, by id. Finalisers change it from any
# thread, so each change is a single dict operation.
retained: dict[int, "weakref.ref[Memory]"] = {}
newly_retained: set[Engine] = set()


def retain(memory: Memory) -> None:
    """Note that only pending work needs `memory`, if any does."""
    if retained is None:  # the interpreter is exiting, and has cleared this module
        return
    if memory.block is not None and any(map(call, reversed(memory.users))):
        key, forget = id(memory), retained.pop
        retained[key] = weakref.ref(memory, lambda _: forget(key, None))
        if memory.nbytes > NEGLIGIBLE_BYTES or len(retained) > RETAINED_BUFFERS or Pool.limit:
            newly_retained.add(memory.engine)
