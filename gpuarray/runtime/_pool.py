"""Device memory: a pool of buffers by size, under the user's limit."""

import gc
import operator
import threading
import weakref
from collections import deque
from functools import lru_cache
from typing import ClassVar

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator

from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._counters import counters

# Sizes are rounded up so that nearby sizes share blocks: by at most a quarter, and this much.
_COARSEST_STEP = 256 << 10
# Unused blocks may add up to the most that was ever in use at once, or to this.
_SMALLEST_CACHE = 256 << 20


class Block:
    """A buffer on loan from a pool. Dropping the last reference gives it back.

    The queue is in order, so the next borrower's work runs after all work on this loan.
    """

    __slots__ = ("buffer", "capacity", "nbytes", "pool", "reusable")

    def __init__(self, pool: "Pool", buffer: cl.Buffer, nbytes: int, capacity: int) -> None:
        self.buffer = buffer
        self.nbytes = nbytes
        self.capacity = capacity
        self.reusable = True
        self.pool = pool
        counters.bytes_in_use += nbytes

    def __del__(self) -> None:
        # This can run in any thread, in the middle of anything, so it takes no lock.
        try:
            self.pool.returned.append((self.buffer if self.reusable else None, self.capacity))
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
        self._driver_allocate = ImmediateAllocator(queue, flags)
        self._capabilities = capabilities
        self._size_class = lru_cache(256)(self._round_up)
        self._lock = threading.RLock()
        self._unused: dict[int, list[cl.Buffer]] = {}  # by capacity, least recently used first
        self._unused_bytes = 0
        self._lent_bytes = 0
        self._most_lent_bytes = 0
        self.returned: deque[tuple[cl.Buffer | None, int]] = deque()
        Pool.instances.add(self)

    @property
    def allowed_bytes(self) -> int:
        total = self._capabilities.memory_bytes
        return total if Pool.limit is None else min(total, Pool.limit)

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
        least = nbytes or 1  # OpenCL has no empty buffers
        capacity = least if exact else self._size_class(nbytes)
        with self._lock:
            buffer = self._take(capacity)
            if buffer is None:
                gc.collect()
                self.release_unused()
                capacity = least
                buffer = self._take(capacity)
                if buffer is None:
                    raise MemoryError(
                        f"{self._capabilities.name} is out of memory: {nbytes} bytes were "
                        f"requested, {self._lent_bytes} are in use and {self.allowed_bytes} "
                        "are allowed"
                    )
            block = Block(self, buffer, nbytes, capacity)
            self._lent_bytes += capacity
        if counters.bytes_in_use > counters.peak_bytes:
            counters.peak_bytes = counters.bytes_in_use
        return block

    def release_unused(self, keep: int = 0) -> None:
        """Give unused blocks back to the driver, until at most `keep` bytes of them are left."""
        with self._lock:
            self._collect_returned()
            while self._unused and self._unused_bytes > keep:
                self._pop_unused(next(iter(self._unused)))

    def enforce_limit(self) -> None:
        with self._lock:
            self._collect_returned()
            self.release_unused(keep=self.allowed_bytes - self._lent_bytes)

    def _round_up(self, nbytes: int) -> int:
        self.check_size(nbytes)
        step = min(max(64, 1 << nbytes.bit_length() >> 3), _COARSEST_STEP)
        return min(max(step, nbytes + -nbytes % step), self._capabilities.max_buffer_bytes)

    def _take(self, capacity: int) -> cl.Buffer | None:
        if self.returned and Pool.limit is None:
            # In a loop, the block that came back last is usually the one that is wanted next.
            buffer, size = entry = self.returned.pop()
            if size == capacity and buffer is not None:
                self._lent_bytes -= capacity
                return buffer
            self.returned.append(entry)
        self._collect_returned()
        room = self.allowed_bytes - self._lent_bytes - capacity
        if room < 0:
            return None
        if capacity in self._unused:
            return self._pop_unused(capacity)
        self._most_lent_bytes = max(self._most_lent_bytes, self._lent_bytes + capacity)
        self.release_unused(keep=min(room, max(_SMALLEST_CACHE, self._most_lent_bytes)))
        try:
            return self._driver_allocate(capacity)
        except cl.MemoryError:
            return None
        except cl.RuntimeError as error:
            if error.code in (cl.status_code.OUT_OF_RESOURCES, cl.status_code.OUT_OF_HOST_MEMORY):
                return None
            raise

    def _pop_unused(self, capacity: int) -> cl.Buffer:
        buffers = self._unused.pop(capacity)
        buffer = buffers.pop()
        if buffers:
            self._unused[capacity] = buffers
        self._unused_bytes -= capacity
        return buffer

    def _collect_returned(self) -> None:
        while self.returned:
            buffer, capacity = self.returned.popleft()
            self._lent_bytes -= capacity
            if buffer is not None:
                buffers = self._unused.pop(capacity, [])
                buffers.append(buffer)
                self._unused[capacity] = buffers
                self._unused_bytes += capacity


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
