"""Device memory: a pool of buffers by size, under the user's limit."""

import gc
import operator
import os
import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator

from gpuarray.runtime import _fork
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._counters import Stats, counters
from gpuarray.runtime._locks import new_lock

# Sizes are rounded up so that nearby sizes share blocks: by at most a quarter, and this much.
_COARSEST_STEP = 256 << 10
# Unused blocks may add up to the most that was ever in use at once, or to this.
_SMALLEST_CACHE = 256 << 20
_OUT_OF_MEMORY = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.OUT_OF_HOST_MEMORY,
)


class _Shelf:
    """The buffers of one capacity."""

    __slots__ = ("capacity", "held", "left", "process", "unused")

    def __init__(self, capacity: int, left: list["_Shelf"]) -> None:
        self.capacity = capacity
        self.held = 0  # lent or unused
        self.unused: list[cl.Buffer] = []  # any thread may append or pop, without a lock
        self.left = left  # the pool's list, with a shelf for each buffer that won't come back
        self.process = os.getpid()


class Block:
    """A buffer on loan from a pool. Dropping the last reference gives it back.

    The queue is in order, so the next borrower's work runs after all work on this loan.
    """

    __slots__ = ("buffer", "nbytes", "reusable", "shelf")

    def __init__(self, shelf: _Shelf, buffer: cl.Buffer, nbytes: int) -> None:
        self.buffer = buffer
        self.nbytes = nbytes
        self.reusable = True
        self.shelf = shelf
        counters.bytes_in_use = in_use = counters.bytes_in_use + nbytes
        if in_use > counters.peak_bytes:
            counters.peak_bytes = in_use

    def __del__(
        self,
        counters: Stats = counters,
        in_a_cycle: Callable[[object], bool] = gc.is_finalized,
        keep_if_inherited: Callable[[object, int], bool] = _fork.keep_if_inherited,
    ) -> None:
        # This can run in any thread, in the middle of anything, and while the interpreter exits.
        # Only the garbage collector marks an object before the call. The cycle's other finalisers
        # may then still read the buffer, so nobody else may get it.
        try:
            if self.reusable and not in_a_cycle(self):
                self.shelf.unused.append(self.buffer)
            elif not keep_if_inherited(self.buffer, self.shelf.process):
                self.shelf.left.append(self.shelf)
        except AttributeError:  # __init__ was interrupted
            return
        counters.bytes_in_use -= self.nbytes


class Pool:
    limit: ClassVar[int | None] = None
    instances: ClassVar["weakref.WeakSet[Pool]"] = weakref.WeakSet()

    def __init__(self, queue: cl.CommandQueue, capabilities: Capabilities) -> None:
        flags: int = cl.mem_flags.READ_WRITE
        if capabilities.kind == "cpu":
            # Without it PoCL allocates at first use, and a failure there kills the process.
            flags |= cl.mem_flags.ALLOC_HOST_PTR
        # It enqueues a command for each buffer. NVIDIA's driver crashes if that is held back.
        self._own_queue = cl.CommandQueue(queue.context, queue.device)
        self._driver_allocate = ImmediateAllocator(self._own_queue, flags)
        self._capabilities = capabilities
        self._size_class = lru_cache(256)(self._round_up)
        self._lock: Any = new_lock()
        self._shelves: dict[int, _Shelf] = {}  # by capacity, the longest without a new buffer first
        self._left: list[_Shelf] = []
        self._most_lent_bytes = 0
        Pool.instances.add(self)

    @property
    def allowed_bytes(self) -> int:
        total = self._capabilities.memory_bytes
        return total if Pool.limit is None else min(total, Pool.limit)

    def available_bytes(self) -> int:
        """What may still be lent."""
        with self._lock:
            return self.allowed_bytes - self._count_bytes()[0]

    def check_size(self, nbytes: int) -> None:
        largest = self._capabilities.max_buffer_bytes
        if nbytes > largest:
            raise MemoryError(
                f"{nbytes} bytes were requested, but the largest buffer on "
                f"{self._capabilities.name} is {largest} bytes; split the array into chunks, "
                "as dask.array does with gpuarray as its backend"
            )

    def allocate(self, nbytes: int, *, exact: bool = False) -> Block:
        """Lend a buffer of at least `nbytes`; with `exact`, of just that size."""
        capacity = (nbytes or 1) if exact else self._size_class(nbytes)  # no buffer is empty
        if Pool.limit is None and (shelf := self._shelves.get(capacity)) is not None:
            try:
                return Block(shelf, shelf.unused.pop(), nbytes)
            except IndexError:
                pass
        with self._lock:
            block = self._lend(nbytes, capacity)
            if block is None:
                gc.collect()
                self.release_unused()
                block = self._lend(nbytes, nbytes or 1)
            if block is None:
                raise MemoryError(
                    f"{self._capabilities.name} is out of memory: {nbytes} bytes were requested, "
                    f"{self._count_bytes()[0]} are in use and {self.allowed_bytes} are allowed"
                )
            return block

    def release_unused(self, keep: int = 0) -> None:
        """Give unused blocks back to the driver, until at most `keep` bytes of them are left."""
        with self._lock:
            excess = self._count_bytes()[1] - keep
            for shelf in list(self._shelves.values()):
                while excess > 0 and self._pop(shelf) is not None:
                    shelf.held -= 1
                    excess -= shelf.capacity

    def enforce_limit(self) -> None:
        with self._lock:
            self.release_unused(keep=self.available_bytes())

    def abandon(self) -> None:
        """In a forked child, lend no more buffers and release none."""
        self._abandoned, self._shelves, self._lock = self._shelves, {}, _fork.Refusal()

    def _round_up(self, nbytes: int) -> int:
        self.check_size(nbytes)
        step = min(max(64, 1 << nbytes.bit_length() >> 3), _COARSEST_STEP)
        return min(max(step, nbytes + -nbytes % step), self._capabilities.max_buffer_bytes)

    def _lend(self, nbytes: int, capacity: int) -> Block | None:
        lent, unused = self._count_bytes()
        room = self.allowed_bytes - lent - capacity
        if room < 0 and nbytes:
            return None
        shelf = self._shelves.get(capacity)
        if shelf is not None and (buffer := self._pop(shelf)) is not None:
            return Block(shelf, buffer, nbytes)
        self._most_lent_bytes = max(self._most_lent_bytes, lent + capacity)
        if unused > (keep := min(room, max(_SMALLEST_CACHE, self._most_lent_bytes))):
            self.release_unused(keep)
        try:
            buffer = self._driver_allocate(capacity)
            self._own_queue.finish()
        except cl.Error as error:
            if error.code in _OUT_OF_MEMORY:
                return None
            raise
        shelf = self._shelves.pop(capacity, None) or _Shelf(capacity, self._left)
        self._shelves[capacity] = shelf
        shelf.held += 1
        return Block(shelf, buffer, nbytes)

    def _count_bytes(self) -> tuple[int, int]:
        """Those that are lent, and those that are unused."""
        while self._left:
            self._left.pop().held -= 1
        held = unused = 0
        for capacity, shelf in list(self._shelves.items()):
            if not shelf.held:
                del self._shelves[capacity]
            held += shelf.held * capacity
            unused += len(shelf.unused) * capacity
        return held - unused, unused

    @staticmethod
    def _pop(shelf: _Shelf) -> cl.Buffer | None:
        try:
            return shelf.unused.pop()
        except IndexError:
            return None


def memory_limit(nbytes: int | None, /) -> None:
    """Cap the memory used on each device, cached blocks included; None lifts the cap.

    Arrays that exist are kept. An allocation that would pass the cap raises MemoryError.
    """
    if nbytes is not None and operator.index(nbytes) < 0:
        raise ValueError(f"memory_limit: the limit is {nbytes} bytes; pass 0 or more, or None")
    Pool.limit = None if nbytes is None else operator.index(nbytes)
    for pool in list(Pool.instances):
        pool.enforce_limit()


def free_cached_memory() -> None:
    """Return the unused blocks of every device's pool to the driver."""
    for pool in list(Pool.instances):
        pool.release_unused()
