"""Enqueueing a kernel. Compiled, this calls OpenCL itself, on pyopencl's handles, without an event.

pyopencl takes four times as long. It still serves a profile, and a launch in pieces.
"""

import ctypes
from array import array as PythonArray
from typing import Any

import cython
import pyopencl as cl

from gpuarray.core.pool import Block
from gpuarray.runtime._counters import counters
from gpuarray.runtime._engine import Grid
from gpuarray.runtime._recording import recordings

# The host runs at most twice this many launches ahead, so the driver's queue stays small.
_LAUNCHES_PER_CHECKPOINT = 1024
# A driver may hold a kernel back until a flush or a wait. On a GPU, starting a small one early
# gains less than the flush costs.
_MOST_UNFLUSHED_GROUPS = 16
_CALLED = "clSetKernelArg", "clEnqueueNDRangeKernel", "clFlush"


def _addresses() -> list[Any]:
    """Of the functions that pyopencl calls. Windows doesn't show a library's imports."""
    library = ctypes.CDLL(cl._cl.__file__)
    found = [getattr(library, name) for name in _CALLED if hasattr(library, name)]
    return [ctypes.cast(function, ctypes.c_void_p).value for function in found]


# These three only lend their types to the pointers to OpenCL's functions.


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _set_type(
    kernel: cython.size_t, index: cython.uint, size: cython.size_t, value: cython.p_void
) -> cython.int:
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _enqueue_type(
    queue: cython.size_t,
    kernel: cython.size_t,
    axes: cython.uint,
    offsets: cython.size_t,
    items: cython.p_void,
    group: cython.p_void,
    waits: cython.uint,
    events: cython.size_t,
    event: cython.size_t,
) -> cython.int:
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _flush_type(queue: cython.size_t) -> cython.int:
    return 0


def words_of(count: Any) -> Any:
    return PythonArray("q", bytes(8 * count))


@cython.final
@cython.cclass
class Struct:
    """The words of a launch."""

    words: cython.longlong[:]
    halves: cython.int[:]  # the same bytes
    array: Any
    room: cython.Py_ssize_t

    def __init__(self, room: Any) -> None:
        self.words = self.array = words_of(room)
        self.halves, self.room = memoryview(self.array).cast("B").cast("i"), room


@cython.final
@cython.cclass
class Driver:
    """The caller holds the device's lock."""

    engine: Any
    _spare: Struct | None
    _direct: cython.bint
    _queue: cython.size_t
    _set: cython.size_t
    _enqueue: cython.size_t
    _flush: cython.size_t
    _unflushed: cython.longlong
    _since_checkpoint: cython.int

    def __init__(self, engine: Any) -> None:
        self.engine, self._queue, self._since_checkpoint = engine, engine.queue.int_ptr, 0
        self._spare = None
        self._unflushed = _MOST_UNFLUSHED_GROUPS if engine.capabilities.kind == "gpu" else 0
        addresses = _addresses() if cython.compiled else []
        self._direct = len(addresses) == len(_CALLED)
        if self._direct:
            self._set, self._enqueue, self._flush = addresses

    @cython.cfunc
    def borrow(self, count: cython.Py_ssize_t) -> Struct:
        """For one launch. A signal handler that launches meanwhile gets another."""
        spare: Struct | None = self._spare
        self._spare = None
        return spare if spare is not None and spare.room >= count else Struct(max(count, 512))

    @cython.cfunc
    def launch(
        self,
        kernel: Any,
        name: Any,
        blocks: list[Any],
        struct: Struct,
        count: cython.Py_ssize_t,
        groups: cython.longlong,
        size: cython.longlong,
        at_once: cython.longlong,
        moved: cython.longlong,
        line: Any,
        receipt: list[Any],
    ) -> None:
        """Enqueue with `count` words, unless `receipt` has an item. It gains one if and only if
        that happens."""
        block: Block
        if receipt:
            return
        whole: cython.bint = at_once == 0 or groups <= at_once
        # pyopencl then meets any error again, and names it.
        if (
            self._direct
            and whole
            and not recordings
            and self._call(kernel, blocks, struct, count, groups, size)
        ):
            receipt.append(None)
            counters.launches += 1
        else:
            buffers = []
            for block in blocks:
                buffers.append(block.buffer)
            grid = Grid(name, groups, size, groups_at_once=at_once)
            self.engine.launch(
                kernel, grid, buffers, struct.array[:count].tobytes(), receipt, moved, line
            )
            if groups > self._unflushed:
                self.engine.queue.flush()
        self._spare = struct
        self._since_checkpoint += 1
        if self._since_checkpoint >= _LAUNCHES_PER_CHECKPOINT:
            self._since_checkpoint = 0
            self.engine.checkpoint()

    @cython.cfunc
    def _call(
        self,
        kernel: Any,
        blocks: list[Any],
        struct: Struct,
        count: cython.Py_ssize_t,
        groups: cython.longlong,
        size: cython.size_t,
    ) -> cython.bint:
        block: Block
        handle: cython.size_t = kernel.int_ptr
        items: cython.size_t = groups * size
        index: cython.uint = 0
        status: cython.int = 0
        set_argument, enqueue, flush = _set_type, _enqueue_type, _flush_type
        cython.cast(cython.pp_void, cython.address(set_argument))[0] = cython.cast(
            cython.p_void, self._set
        )
        cython.cast(cython.pp_void, cython.address(enqueue))[0] = cython.cast(
            cython.p_void, self._enqueue
        )
        cython.cast(cython.pp_void, cython.address(flush))[0] = cython.cast(
            cython.p_void, self._flush
        )
        for block in blocks:
            status |= set_argument(
                handle, index, cython.sizeof(cython.size_t), cython.address(block.handle)
            )
            index += 1
        status |= set_argument(handle, index, 8 * count, cython.address(struct.words[0]))
        if status:
            return False
        with cython.nogil:
            status = enqueue(
                self._queue, handle, 1, 0, cython.address(items), cython.address(size), 0, 0, 0
            )
            if groups > self._unflushed:
                flush(self._queue)
        return status == 0
