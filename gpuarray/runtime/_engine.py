"""An open device: its queue, lock, programs and transfers."""

import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, starmap
from operator import call, not_
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from gpuarray._dtypes import ALL
from gpuarray.runtime import _exit, _fork, _recording
from gpuarray.runtime._capabilities import Capabilities, TooManyWorkItems, with_groups_of
from gpuarray.runtime._counters import counters
from gpuarray.runtime._locks import new_lock
from gpuarray.runtime._programs import Programs
from gpuarray.runtime._recording import Line, Record, active_guard, recordings
from gpuarray.runtime._staging import Staging

if TYPE_CHECKING:
    from gpuarray.runtime._device import Device

Buffer: TypeAlias = cl.Buffer
Event: TypeAlias = cl.Event
_Result = TypeVar("_Result")

TICKETS = 8192
_ZERO = np.zeros(1, np.uint32)
_SMALL_UPLOAD_BYTES = 64 << 10
_MOST_SMALL_UPLOADS = 64  # that may be under way


@dataclass(frozen=True, slots=True)
class Grid:
    """A kernel's name, and its work-groups in one dimension."""

    name: str
    groups: int
    group_size: int
    # If fewer than `groups`, the kernel is launched in pieces, and must call `group_number`.
    groups_at_once: int = field(default=0, kw_only=True)


class Engine:
    def __init__(
        self, device: "Device", queue: cl.CommandQueue, capabilities: Capabilities
    ) -> None:
        self.process = os.getpid()
        # Each event holds the bytes that its copy reads. Dropped before its end, it would wait
        # for that while it holds the GIL.
        self._uploads: deque[Event] = deque()
        self.tape: Any = None  # the core's, which holds the pool
        self._drain_seconds = _exit.PATIENCE_SECONDS
        self.device = device
        self.queue = queue
        self.context = queue.context  # on Intel's runtime, a queue doesn't keep its context valid
        self.capabilities = capabilities
        self.lock = new_lock()  # around the tape, the pool and launches
        self.programs = Programs(queue, capabilities)
        self._staging = Staging(queue)
        self.tickets: Buffer | None = None
        if capabilities.nvidia_generation:
            # Counters of 32 bits for work-groups that meet. Each kernel leaves them at zero.
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
            self.tickets = cl.Buffer(self.context, flags, hostbuf=bytes(4 * TICKETS))
        self._timed_queue: cl.CommandQueue | None = None
        self._checkpoint: Event | None = None

    def __del__(
        self, keep_if_inherited: Callable[[object, int], bool] = _fork.keep_if_inherited
    ) -> None:
        if keep_if_inherited(self, self.process):
            return
        if self._uploads:
            self._uploads[-1].wait()
        self.drain()

    def drain(
        self,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
        mark: Callable[..., Event] = cl._cl._enqueue_marker_with_wait_list,
    ) -> None:
        """Let the kernels end before the process does, in a way that Ctrl-C can cut short.

        PoCL compiles them on its own threads, and crashes if exit handlers remove its compiler
        meanwhile. The defaults outlive the module's globals when the interpreter exits.
        """
        if not self.programs.used:
            return
        event, end = mark(self.queue), clock() + self._drain_seconds
        self.queue.flush()
        while event.command_execution_status > 0 and clock() < end:
            sleep(0.001)

    def fitting(self, attempt: Callable[[], _Result]) -> _Result:
        """Plan and launch by `attempt`, and again with smaller work-groups while a kernel can't
        have its own. An attempt that fails must have changed no array."""
        own = self.capabilities
        try:
            return attempt()
        except TooManyWorkItems as error:
            if not 0 < error.allowed < own.max_group_size:
                raise
            smaller = with_groups_of(own, error.allowed)
        with self.lock:
            own = self.capabilities
            try:
                self.capabilities = smaller
                return self.fitting(attempt)
            finally:
                self.capabilities = own

    def launch(
        self,
        kernel: cl.Kernel,
        grid: Grid,
        buffers: Sequence[Buffer | None],
        arguments: bytes,
        receipt: list[Event],
        nbytes: int,
        line: Line | None,
    ) -> None:
        """Enqueue a kernel, unless `receipt` has an item. It gains one if and only if that happens.

        A profile reports `nbytes` as what it moves, at this `line` or else the running one. Its
        kernels run on a queue that gives times, in this queue's order.
        """
        queue, after = self.queue, None
        if timed := bool(recordings):
            if self._timed_queue is None:
                timing = cl.command_queue_properties.PROFILING_ENABLE
                self._timed_queue = cl.CommandQueue(self.context, self.queue.device, timing)
            queue, after = self._timed_queue, [self.marker()]
        calls: list[tuple[Any, ...]] = [
            (kernel._set_arg_null, n) if buffer is None else (kernel.set_arg, n, buffer)  # type: ignore[attr-defined]
            for n, buffer in enumerate(buffers)
        ]
        calls.append((kernel._set_arg_buf, len(buffers), arguments))  # type: ignore[attr-defined]
        size, most = grid.group_size, grid.groups_at_once or grid.groups
        for first in range(0, grid.groups, most):
            items = min(most, grid.groups - first) * size
            offsets = (first * size,) if first else None
            calls.append(
                (cl.enqueue_nd_range_kernel, queue, kernel, (items,), (size,), offsets, after)
            )
            if timed or most < grid.groups:  # so that a display gets its turn between the pieces
                calls.append((queue.flush,))
        # No Python code runs from the look at the receipt to its last item. So no interrupt parts
        # them, and no signal handler can launch the kernel in between.
        # So this is `if not receipt: receipt += [events of the calls]`, from iterators alone.
        remaining = iter(calls)
        due = chain.from_iterable(compress([remaining], map(not_, [receipt])))
        try:
            receipt.extend(filter(None, starmap(call, due)))
        finally:
            if timed and receipt:
                cl.enqueue_barrier(self.queue, wait_for=[event for event in receipt if event])
        if next(remaining, None) is None:
            counters.launches += len(receipt)
            for event in receipt if timed else ():
                place = line or _recording.users_line()
                _recording.add(Record("kernel", grid.name, place, nbytes // len(receipt), event))

    def checkpoint(self) -> None:
        """Wait for the work before the last checkpoint."""
        earlier, self._checkpoint = self._checkpoint, self.marker()
        if earlier is not None:
            earlier.wait()

    def upload(self, buffer: Buffer, offset: int, host: NDArray[Any]) -> None:
        """Copy a contiguous host array to `offset` bytes into `buffer`; a large one to its start.

        The caller may then change it.
        """
        if guard := active_guard.get():
            guard.upload(host)
        self.pass_lock()
        if recordings and host.nbytes > _SMALL_UPLOAD_BYTES:  # a profile shows this wait apart
            self.wait(self.marker(), "upload")
        start = time.perf_counter() if recordings else None
        if host.nbytes <= _SMALL_UPLOAD_BYTES:  # so that the host need not wait for earlier work
            event = cl.enqueue_copy(
                self.queue, buffer, host.tobytes(), dst_offset=offset, is_blocking=False
            )
            self._uploads.append(event)
            if len(self._uploads) > _MOST_SMALL_UPLOADS:
                self._uploads.popleft().wait()
        elif self.stages(host.nbytes):
            self.marker().wait()  # without the lock
            with self.lock:
                self._staging.upload(buffer, host.reshape(-1).view(np.uint8))
        else:
            cl.enqueue_copy(self.queue, buffer, host, is_blocking=True)
        counters.bytes_to_device += host.nbytes
        if start is not None:
            _recording.add_upload(host, time.perf_counter() - start)

    def stages(self, nbytes: int) -> bool:
        """Whether a transfer of this size goes through pinned memory, and so holds the lock."""
        return self.capabilities.discrete and self._staging.serves(nbytes)

    def start_download(
        self, host: NDArray[Any], buffer: Buffer, offset: int, for_a_number: bool = False
    ) -> Callable[[], None] | None:
        """Fill a contiguous host array from `offset` bytes into `buffer`.

        Once it has released the lock, the caller calls the result, if any, to wait for the end.
        A guard lets through a block of elements that is read `for_a_number` in it.
        """
        if not for_a_number and (guard := active_guard.get()):
            guard.download(host)
        counters.bytes_to_host += host.nbytes
        target, slot = host, None
        if self.capabilities.discrete:
            if (slot := self._staging.borrow(host.nbytes)) is not None:
                target = np.ndarray(host.shape, host.dtype, slot)
            elif self._staging.serves(host.nbytes):
                with _recording.timed("transfer", "to host", host.nbytes):
                    self._staging.download(host.reshape(-1).view(np.uint8), buffer, offset)
                return None
        earlier = self.marker() if recordings else None
        event = cl.enqueue_copy(self.queue, target, buffer, src_offset=offset, is_blocking=False)

        def finish() -> None:
            event.wait() if earlier is None else self.time_download(earlier, event, host.nbytes)
            if slot is not None:
                host[...] = target
                self._staging.give_back(slot)

        return finish

    def time_download(self, earlier: Event, copy: Event, nbytes: int) -> None:
        """Wait for a copy. A profile gets the wait for the `earlier` work apart from it."""
        self.wait(earlier, "download")
        with _recording.timed("transfer", "to host", nbytes):
            copy.wait()

    def slots_for_a_number(self) -> list[NDArray[Any]]:
        """An element of each dtype, all in the same memory, for a download."""
        memory = self._staging.borrow(16) if self.capabilities.discrete else bytearray(16)
        return [np.ndarray((), dtype, memory) for dtype in ALL]

    def pass_lock(self) -> None:
        """Before a call of the driver that needs no lock. At exit, other threads stop here."""
        with self.lock:
            pass

    def wait(self, event: Event, purpose: str) -> None:
        if recordings:
            with _recording.timed("wait", purpose):
                event.wait()
        else:
            event.wait()

    def copy(self, target: Buffer, source: Buffer, offset: int, nbytes: int) -> None:
        cl.enqueue_copy(self.queue, target, source, src_offset=offset, byte_count=nbytes)
        counters.launches += 1

    def clear(self, buffer: Buffer, nbytes: int) -> None:
        """Zero a whole number of 32-bit words, with no kernel to compile."""
        cl.enqueue_fill_buffer(self.queue, buffer, _ZERO, 0, nbytes)
        counters.launches += 1

    def marker(self) -> Event:
        """An event for the end of all work enqueued so far."""
        event = cl.enqueue_marker(self.queue)
        self.queue.flush()
        return event
