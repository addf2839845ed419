"""Writing a deferred update over the memory that it replaces."""

from math import prod

from gpuarray.graph import _memory
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import MANY_USERS, Node, used_outside
from gpuarray.graph._schedule import Job
from gpuarray.graph._trace import Trace
from gpuarray.kernels._operations import LOAD


def take(spares: dict[Memory, Node | None], node: Node, job: Job, trace: Trace) -> Memory | None:
    """Memory for `node` in the buffer of one of `spares`, if the kernel may overwrite one."""
    for memory, taker in spares.items():
        if taker is None and _fits(memory, node, trace) and _is_last_reader(memory, job, trace):
            spares[memory] = node
            return Memory(memory.engine, memory.buffer, memory.nbytes, memory.block)
    return None


def conclude(spares: dict[Memory, Node | None]) -> None:
    """After the kernel: what was overwritten is gone, and the rest counts against the budget."""
    for memory, taker in spares.items():
        if taker is None:
            _memory.retain(memory)
        else:
            memory.block = None
            del memory.buffer, memory.shown  # so that a stale load is an error, not a number


def _fits(memory: Memory, node: Node, trace: Trace) -> bool:
    """Whether the kernel reads `memory` only at the element of `node` that it is writing."""
    itemsize = node.dtype.itemsize
    for load in trace.inputs:
        if load.memory is memory and not (
            load.form.op is LOAD
            and (load.shape, load.strides, load.offset) == (node.shape, node.strides, 0)
            and load.dtype.itemsize == itemsize
        ):
            return False
    return memory.nbytes == prod(node.shape) * itemsize


def _is_last_reader(memory: Memory, job: Job, trace: Trace) -> bool:
    """Whether all that depends on `memory` is stored by this kernel, or used by it alone."""
    unseen = set(trace.operations)
    inside = unseen.copy()
    if len(memory.users) > MANY_USERS and used_outside(memory.users, inside):
        return False
    references = memory.users.copy()
    for reference in references:  # which grows
        node = reference()
        if node is None or node.memory is not None:
            continue
        if node not in inside:
            return False
        if node in unseen and node not in job.kept:
            if node.owned:
                return False
            unseen.remove(node)
            references += node.users
    return True
