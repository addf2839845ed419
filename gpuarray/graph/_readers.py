"""The pending arrays that read a memory, and the budget on memory that only they keep alive."""

from gpuarray.graph import _memory
from gpuarray.graph._execute import store_all
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node
from gpuarray.runtime._engine import Engine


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
            if node.owner is not None and node.owner() is not None:
                found.append(node)
            else:
                references += node.users
    return found


def is_update(node: Node) -> bool:
    """Whether a pending node is the result of writes to an array."""
    storage = None if node.owner is None else node.owner()
    return storage is not None and storage.updates > 0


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
    budget = max(_memory.RETAINED_BYTES, _memory.RETAINED_LARGEST * max(sizes, default=0))
    room = max(0, engine.pool.available_bytes() + sum(sizes))
    budget = min(budget, int(room * _memory.RETAINED_SHARE))
    if sum(sizes) > budget or len(sizes) > _memory.RETAINED_BUFFERS:
        memories.reverse()
        while memories:
            settle(memories.pop())
    for memory in memories:
        # Who updates an array in place expects that to keep no other array alive.
        if memory.nbytes > _memory.NEGLIGIBLE_BYTES and not memory.spare:
            store_all(engine, filter(is_update, readers(memory)))
