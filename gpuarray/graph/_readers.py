"""The pending arrays that read a memory, and the budget on memory that only they keep alive."""

from gpuarray.graph import _memory
from gpuarray.graph._execute import store_all
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node
from gpuarray.runtime._engine import Engine

# Pending work may keep alive this many bytes, or this many times its largest buffer...
RETAINED_BYTES = 256 << 20
RETAINED_LARGEST = 4
# ...but no more buffers than a full kernel could read, and no more than a share of the memory.
RETAINED_BUFFERS = 64
RETAINED_SHARE = 1 / 4


def readers(memory: Memory | Node) -> list[Node]:
    """The first node on each path up from `memory` that an array can still show.

    Once these are stored, no array depends on the memory.
    """
    found, seen = [], set()
    references = memory.users.copy()
    for reference in references:  # which grows
        node = reference()
        if node is not None and node.memory is None and node not in seen:
            seen.add(node)
            if node.owned:
                found.append(node)
            else:
                references += node.users
    return found


def settle(memory: Memory) -> None:
    """Store every pending array that reads `memory`."""
    store_all(memory.engine, readers(memory))


def limit_retained(engine: Engine) -> None:
    """If pending work keeps too much alive, run it."""
    if engine not in _memory.newly_retained:
        return
    _memory.newly_retained.discard(engine)
    alive = (reference() for reference in list(_memory.retained.values()))
    memories = [memory for memory in alive if memory is not None and memory.engine is engine]
    sizes = [memory.nbytes for memory in memories]
    budget = max(RETAINED_BYTES, RETAINED_LARGEST * max(sizes, default=0))
    budget = min(budget, int(engine.pool.allowed_bytes * RETAINED_SHARE))
    if sum(sizes) > budget or len(sizes) > RETAINED_BUFFERS:
        memories.reverse()
        while memories:
            settle(memories.pop())
