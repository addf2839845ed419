"""Device memory: a pool of blocks by size, under the user's limit. The caller holds the lock.

Python handles a signal only at a call or a loop, so each change of the books has neither inside.
"""

import gc
import weakref
from typing import Any

import cython
import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator

from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._counters import counters

# Sizes are rounded up so that nearby sizes share blocks: by at most a quarter, and this much.
_COARSEST_STEP = 256 << 10
_FINEST_STEP = 64
# Unused blocks may add up to the most that was ever in use at once, or to this.
_SMALLEST_CACHE = 256 << 20
# Small blocks share a buffer, since each buffer costs a driver's call and a kilobyte on the host.
_LARGEST_SHARING = 1024
_BLOCKS_SHARING = 64
_OUT_OF_MEMORY = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.OUT_OF_HOST_MEMORY,
)


@cython.final
@cython.no_gc
@cython.cclass
class Block:
    """A buffer, or a part of one. One that the caller made has no capacity."""

    __slots__ = ("buffer", "capacity", "handle", "nbytes", "origin", "reusable", "shelf", "watch")

    buffer: Any
    handle: cython.size_t  # its cl_mem
    origin: cython.longlong  # in bytes
    capacity: cython.longlong
    shelf: cython.longlong  # the capacity, negated if the block shares its buffer
    nbytes: cython.longlong  # on loan
    reusable: cython.bint
    watch: Any  # uncompiled, the weak reference that returns it when its loan ends

    def __init__(self, buffer: Any, origin: Any, shelf: Any) -> None:
        self.buffer, self.origin = buffer, origin
        self.handle = 0 if buffer is None else buffer.int_ptr
        self.shelf, self.capacity, self.nbytes = shelf, abs(shelf), 0
        self.reusable, self.watch = True, None


class _Watch(weakref.ref):  # type: ignore[type-arg]
    __slots__ = ("block",)


@cython.final
@cython.no_gc
@cython.freelist(256)
@cython.cclass
class Loan:
    """Dropping the last reference gives the block back. No Python code runs then, so no interrupt
    is lost. Nor does the garbage collector see a loan, so its finalisers can still read the block.

    The queue is in order, so the next borrower's work runs after all work on this loan.
    """

    __slots__ = ("block", "returned", "token")

    block: Block
    returned: Any  # the pool's list
    token: Any  # what stands for the loan where it has no `__dealloc__`

    def __dealloc__(self) -> None:
        if self.returned is not None:
            self.returned.append(self.block)


@cython.cfunc
def foreign_loan(buffer: Any) -> Loan:
    loan: Loan = Loan.__new__(Loan)
    loan.block, loan.returned = Block(buffer, 0, 0), None
    return loan


@cython.final
@cython.cclass
class Pool:
    _capabilities: Any
    _largest: cython.longlong
    _own_queue: Any
    _driver_allocate = cython.declare(object, visibility="public")
    _shelves: dict[Any, Any]  # the unused blocks, the longest without a new one first
    _blocks: set[Any]  # so that a forked child frees no buffer, and a block's watch stays alive
    _returned: list[Any]
    _held: cython.longlong  # bytes from the driver, lent or unused
    _lent: cython.longlong
    _most_lent: cython.longlong
    allowed: cython.longlong

    def __init__(self, queue: Any, capabilities: Capabilities) -> None:
        flags: Any = cl.mem_flags.READ_WRITE
        if capabilities.kind == "cpu":
            # Without it PoCL allocates at first use, and a failure there kills the process.
            flags |= cl.mem_flags.ALLOC_HOST_PTR
        # It enqueues a command for each buffer. NVIDIA's driver crashes if that is held back.
        self._own_queue = cl.CommandQueue(queue.context, queue.device)
        self._driver_allocate = ImmediateAllocator(self._own_queue, flags)
        self._capabilities, self._largest = capabilities, capabilities.max_buffer_bytes
        self._shelves, self._blocks, self._returned = {}, set(), []
        self._held = self._lent = self._most_lent = 0
        self.allowed = capabilities.memory_bytes

    @cython.cfunc
    def allocate(self, nbytes: cython.longlong, alone: cython.bint) -> Loan:
        """Lend at least `nbytes`. A block that is `alone` starts its buffer."""
        if nbytes > self._largest:
            self._capabilities.check_size(nbytes)
        if pool_hooks:
            pool_hooks[0](nbytes)
        step: cython.longlong = _FINEST_STEP
        while step < _COARSEST_STEP and 8 * step <= nbytes:
            step *= 2
        capacity: cython.longlong = min(max(step, nbytes + -nbytes % step), self._largest)
        loan = self._lend(nbytes, capacity if alone or capacity > _LARGEST_SHARING else -capacity)
        return self.allocate_exactly(nbytes, True) if loan is None else loan

    @cython.cfunc
    def allocate_exactly(self, nbytes: cython.longlong, scarce: cython.bint) -> Loan:
        """Without rounding up. If memory is known to be `scarce`, it first frees what it can."""
        loan = None if scarce else self._lend(nbytes, max(nbytes, 1))  # no buffer is empty
        if loan is None:
            gc.collect()
            self.release_unused(0)
            loan = self._lend(nbytes, max(nbytes, 1))
        if loan is None:
            raise MemoryError(
                f"{self._capabilities.name} is out of memory: {nbytes} bytes were requested, "
                f"{self._lent} are in use and {self.allowed} are allowed"
            )
        return loan

    @cython.cfunc
    def room(self) -> cython.longlong:
        """What may still be lent."""
        self.take_back()
        return self.allowed - self._lent

    @cython.cfunc
    def set_limit(self, limit: Any) -> None:
        total = self._capabilities.memory_bytes
        self.allowed = total if limit is None else min(total, limit)
        self.release_unused(self.room())

    @cython.cfunc
    def take_back(self) -> None:
        """Shelve the blocks whose loans have ended."""
        block: Block
        unused: list[Any]
        while self._returned:
            item = self._returned[-1]
            block = item if cython.compiled else item.block
            if block is None:  # its loan was interrupted before it began
                del self._returned[-1]
                continue
            unused = self._shelves[block.shelf]
            counters.bytes_in_use -= block.nbytes
            self._lent -= block.capacity
            block.watch = None
            del self._returned[-1]
            if block.reusable:
                unused += (block,)
            else:
                self._held -= block.capacity
                self._blocks -= {block}

    @cython.cfunc
    def release_unused(self, keep: cython.longlong) -> None:
        """Give unused buffers back to the driver, until at most `keep` bytes of them are left."""
        block: Block
        self.take_back()
        for shelf, unused in list(self._shelves.items()):
            by_buffer: dict[Any, Any] = {}
            for block in unused if self._held - self._lent > keep else ():
                by_buffer.setdefault(block.handle, []).append(block)
            excess, gone = self._held - self._lent - keep, set()
            for blocks in by_buffer.values():
                if excess > 0 and (shelf > 0 or len(blocks) == _BLOCKS_SHARING):
                    excess -= abs(shelf) * len(blocks)
                    gone.update(blocks)
            if gone:
                left, freed = [b for b in unused if b not in gone], abs(shelf) * len(gone)
                unused[:] = left
                self._held -= freed
                self._blocks -= gone
        occupied = set()
        for block in self._blocks if len(self._shelves) > len(self._blocks) + 256 else ():
            occupied.add(block.shelf)
        if occupied:
            self._shelves = {s: unused for s, unused in self._shelves.items() if s in occupied}

    @cython.cfunc
    def _lend(self, nbytes: cython.longlong, shelf: cython.longlong) -> Loan | None:
        loan: Loan = Loan.__new__(Loan)
        watch: Any = None
        if not cython.compiled:
            loan.token = np.empty(0)
            watch = _Watch.__new__(_Watch, loan.token, self._returned.append)
            watch.block = None
        if nbytes and self.room() < abs(shelf):
            return None
        unused: Any = self._shelves.get(shelf)
        while not unused:
            if not self._grow(shelf):
                return None
            unused = self._shelves.get(shelf)
        block: Block = unused[-1]
        del unused[-1]
        loan.block, block.nbytes = block, nbytes
        if cython.compiled:
            loan.returned = self._returned
        else:
            block.watch, watch.block = watch, block
        self._lent += block.capacity
        counters.bytes_in_use = in_use = counters.bytes_in_use + nbytes
        if in_use > counters.peak_bytes:
            counters.peak_bytes = in_use
        return loan

    @cython.cfunc
    def _grow(self, shelf: cython.longlong) -> cython.bint:
        capacity, count = abs(shelf), 1 if shelf > 0 else _BLOCKS_SHARING
        room = self.room() - capacity * count
        if room < 0 and count > 1:
            return False
        self._most_lent = max(self._most_lent, self._lent + capacity)
        keep = min(room, max(_SMALLEST_CACHE, self._most_lent))
        if self._held - self._lent > keep:
            self.release_unused(keep)
        try:
            buffer = self._driver_allocate(capacity * count)
            self._own_queue.finish()
        except cl.Error as error:
            if error.code in _OUT_OF_MEMORY:
                return False
            raise
        blocks = [Block(buffer, n * capacity, shelf) for n in range(count)]
        members = set(blocks[:1] if cython.compiled else blocks)
        unused = self._shelves.setdefault(shelf, [])
        del self._shelves[shelf]
        self._shelves[shelf] = unused
        unused += blocks
        self._blocks |= members
        self._held += capacity * count
        return True


# Tests put a function here, which sees the size of each allocation and may refuse it.
pool_hooks: list[Any] = []
