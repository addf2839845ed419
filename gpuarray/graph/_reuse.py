"""Writing a deferred update over the memory that it replaces."""

from math import prod
from typing import TypeAlias

from gpuarray.graph import _memory
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import MANY_USERS, Node, used_outside
from gpuarray.graph._schedule import Job
from gpuarray.graph._trace import Trace
from gpuarray.kernels._operations import LOAD

# The loads of each spare memory in a kernel. There are none once a result has taken its buffer.
Spares: TypeAlias = dict[Memory, list[Node]]


def take(spares: Spares, node: Node, job: Job, trace: Trace) -> Memory | None:
    """Memory for `node` in the buffer of one of `spares`, if the kernel may overwrite one."""
    for memory, loads in spares.items():
        if loads and _fits(memory, node, loads) and _is_last_reader(memory, job, trace):
            loads.clear()
            return Memory(memory.engine, memory.buffer, memory.nbytes, memory.block)
    return None


def conclude(spares: Spares) -> None:
    """After the kernel: what was overwritten is gone, and the rest counts against the budget."""
    for memory, loads in spares.items():
        if loads:
            _memory.retain(memory)
        else:
            memory.block = None
            del memory.buffer, memory.shown  # so that a stale load is an error, not a number


def _fits(memory: Memory, node: Node, loads: list[Node]) -> bool:
    """Whether the kernel reads `memory` only at the element of `node` that it is writing."""
    itemsize = node.dtype.itemsize
    for load in loads:
        if (
            load.shape != node.shape
            or load.strides != node.strides
            or load.offset
            or load.form.op is not LOAD
            or load.dtype.itemsize != itemsize
        ):
            return False
    return memory.nbytes == prod(node.shape) * itemsize


def _is_last_reader(memory: Memory, job: Job, trace: Trace) -> bool:
    """Whether all that depends on `memory` is stored by this kernel, or used by it alone."""
    inside, seen = trace.places, {*job.kept}
    if len(memory.users) > MANY_USERS and used_outside(memory.users, inside):
        return False
    references = memory.users.copy()
    for reference in references:  # which grows
        node = reference()
        if node is not None and node.memory is None and node not in seen:
            if node not in inside or node.owned:
                return False
            seen.add(node)
            references += node.users
    return True
