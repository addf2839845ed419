"""Storage that other code can write."""

import weakref

from gpuarray._dtypes import DType
from gpuarray.graph import _readers
from gpuarray.graph._execute import store
from gpuarray.graph._memory import Memory
from gpuarray.graph._storage import View, view_of_memory
from gpuarray.runtime._engine import Buffer
from gpuarray.runtime._foreign import Foreign, release
from gpuarray.runtime._fork import Guard


def export(view: View) -> Buffer:
    """Return the view's buffer. From now on nothing that reads it is left pending."""
    engine = view.storage.engine
    with engine.lock:
        node = view.storage.node
        memory = store(engine, node)
        if not memory.exported:
            _readers.settle(memory)
            _trim(memory)
            node.volatile = True
            memory.exported = True
        return memory.shown


def adopt(foreign: Foreign, shown: Buffer, dtype: DType, n: int, offset: int, inc: int) -> View:
    memory = Memory(foreign.engine, foreign.root, foreign.nbytes, None)
    memory.shown, memory.origin, memory.exported = shown, foreign.origin, True
    memory.guard = Guard(foreign.root, shown)
    if foreign.on_host:
        weakref.finalize(memory, release, foreign.engine, shown)
    whole = view_of_memory(memory, dtype, (foreign.nbytes // dtype.itemsize,), (1,))
    # With inc 0 all elements are one, and a kernel would write it from many work-items.
    writeable = foreign.writeable and (inc != 0 or n < 2)
    return View(whole.storage, dtype, (n,), (inc,), offset, writeable)


def _trim(memory: Memory) -> None:
    """Leave the pool for good, in a buffer whose size tells other code where the data ends."""
    block = memory.block
    assert block is not None
    if block.shelf.capacity > max(memory.nbytes, 1):
        block = memory.engine.pool.allocate(memory.nbytes, exact=True)
        if memory.nbytes:
            memory.engine.copy(block.buffer, memory.buffer, memory.nbytes)
    block.reusable = False
    memory.block, memory.buffer, memory.shown = block, block.buffer, block.buffer
