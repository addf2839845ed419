"""Copies to and from a discrete GPU, through pinned host memory.

A driver copies from ordinary memory on one thread, at a fraction of the bus's speed. Here several
threads each move their share through a pinned slot, so their copies overlap the transfers. A small
download, such as a number that a loop tests, ends three times sooner in pinned memory.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

LEAST_BYTES = 16 << 20  # below this, starting the threads costs more than they save
SLOT_BYTES = 4 << 20
_MOST_THREADS = 8
_SMALL_BYTES = 64 << 10


class Staging:
    """The caller holds the device's lock. Both copies return when they are done."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._queue = queue
        self._slots: list[Bytes] = []
        self._small_slots: list[Bytes] = []  # that no thread is using

    @staticmethod
    def serves(nbytes: int) -> bool:
        # An interpreter that is exiting starts no threads.
        return nbytes >= LEAST_BYTES and threading.main_thread().is_alive()

    def borrow(self, nbytes: int) -> Bytes | None:
        """Pinned memory for a download, if that is small."""
        if nbytes > _SMALL_BYTES:
            return None
        return self._small_slots.pop() if self._small_slots else self._pinned(1, _SMALL_BYTES)[0]

    def give_back(self, slot: Bytes) -> None:
        """This needs no lock."""
        self._small_slots.append(slot)

    def upload(self, buffer: cl.Buffer, host: Bytes) -> None:
        def move(slot: Bytes, start: int) -> None:
            slot[:] = host[start : start + len(slot)]
            cl.enqueue_copy(self._queue, buffer, slot, dst_offset=start, is_blocking=False).wait()

        self._share(move, len(host))

    def download(self, host: Bytes, buffer: cl.Buffer, offset: int) -> None:
        def move(slot: Bytes, start: int) -> None:
            at = offset + start
            cl.enqueue_copy(self._queue, slot, buffer, src_offset=at, is_blocking=False).wait()
            host[start : start + len(slot)] = slot

        self._share(move, len(host))

    def _share(self, move: Callable[[Bytes, int], None], nbytes: int) -> None:
        if not self._slots:
            self._slots = self._pinned(min(_MOST_THREADS, max(2, os.cpu_count() or 1)), SLOT_BYTES)
        size = len(self._slots[0])

        def work(number: int) -> None:
            for start in range(number * size, nbytes, len(self._slots) * size):
                move(self._slots[number][: nbytes - start], start)

        with ThreadPoolExecutor(len(self._slots)) as threads:
            list(threads.map(work, range(len(self._slots))))

    def _pinned(self, *shape: int) -> list[Bytes]:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        buffer = cl.Buffer(self._queue.context, flags, shape[0] * shape[1])
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        queue = cl.CommandQueue(self._queue.context, self._queue.device)  # not behind kernels
        mapped, _ = cl.enqueue_map_buffer(queue, buffer, access, 0, shape, np.dtype(np.uint8))
        return list(mapped)
