"""The primitives that need an array's memory. Each runs the recorded work that it depends on."""

import os
import weakref
from typing import Any

import cython

from gpuarray.core.pool import Block, Loan, foreign_loan
from gpuarray.core.record import (
    Handle,
    handle,
    inspected,
    limit,
    new_array,
    publish,
    tape_for,
    tapes,
    view_of,
)
from gpuarray.core.replay import block_of
from gpuarray.core.storage import (
    CODES,
    CONSUME,
    MEMORY,
    Instruction,
    Storage,
    View,
    itemsize_of,
    new_instruction,
    new_storage,
    new_view,
)
from gpuarray.core.tape import Tape
from gpuarray.runtime._foreign import release
from gpuarray.runtime._fork import ForkGuard


def allocate(device: Any, dtype: Any, shape: Any, strides: Any, alone: Any = False) -> Any:
    """A new array with dense strides and unset elements. One that is `alone` starts its buffer,
    as a kernel's results must, unless they have an offset among its arguments."""
    tape = tape_for(device)
    x = new_array(tape, CODES[dtype], shape, strides, False)
    storage = view_of(x).storage
    with tape.engine.lock:
        storage.loan, storage.public = tape.allocate(storage.nbytes, alone), True
        if tape.trace is not None:
            tape.trace.append(storage)
    return x


def locate(x: Handle) -> Any:
    """The array's buffer, and its first element's offset there, once the recorded work is queued.

    They hold until the caller releases the lock, or records a write.
    """
    view = inspected(x)
    tape: Tape = x.tape
    with tape.engine.lock:
        tape.settle(view.storage)
        block = block_of(view.storage)
        start = (block.origin + view.storage.low) // itemsize_of(view.code)
        return block.buffer, start + view.offset


def store(arrays: Any) -> None:
    """Queue the recorded work that arrays on one device need."""
    x: Handle
    waiting = []
    for x in arrays:
        if inspected(x).storage.writer:
            waiting.append(view_of(x).storage)
    if waiting:
        tape: Tape = x.tape
        with tape.engine.lock:
            tape.settle_all(waiting)


def store_all(device: Any) -> None:
    """Queue the work of every live array."""
    tape = tape_for(device)
    with tape.engine.lock:
        tape.settle_all(tape.pending(False))


def consume(outline: Any, numbers: Any, values: Any, targets: Any) -> None:
    """Run a skeleton over `values`, which writes anywhere in the buffers of `targets`.

    If this fails, nothing is written.
    """
    first: Handle = targets[0]
    views = tuple([inspected(x) for x in (*targets, *values)])
    tape: Tape = first.tape
    instruction: Instruction = new_instruction(CONSUME, outline, views, numbers)
    instruction.targets = len(targets)
    with tape.engine.lock:
        try:
            tape.append(instruction)
            tape.write_now([instruction], False)
        except BaseException:
            tape.withdraw([instruction])
            raise


def produce(outline: Any, numbers: Any, values: Any, dtype: Any, shape: Any, strides: Any) -> Any:
    """Record a skeleton that fills a new array. Like a reduction, it starts with any other work."""
    view: View
    first: Handle = values[0]
    views = tuple([inspected(x) for x in values])
    tape: Tape = first.tape
    with tape.engine.lock:
        result = new_array(tape, CODES[dtype], shape, strides, False)
        target: View = result.seen
        tape.begin_effect(target.size)
        for view in views:
            target.storage.volatile |= view.storage.volatile
        tape.append(new_instruction(CONSUME, outline, (target,) + views, numbers))
        return publish(tape, result)


def launch(source: Any, kernel: Any, arrays: Any) -> None:
    """Enqueue a kernel that takes the buffers of `arrays`. It may write only what is new."""
    place: cython.Py_ssize_t
    first: Handle = arrays[0]
    inspected(first)
    tape: Tape = first.tape
    fields = kernel.fields
    with tape.engine.lock:
        store(arrays)
        tape.start_effects()  # a product may read what this kernel writes
        built = tape.engine.programs.kernel(source, kernel.name, 8 * len(fields))
        for x in arrays:
            view_of(x).storage.cache = None
        blocks = [block_of(view_of(x).storage) for x in arrays]
        driver = tape.replayer.driver
        count = len(fields)
        struct = driver.borrow(count)
        for place in range(count):
            struct.words[place] = fields[place]
        groups, size, at_once = kernel.groups, kernel.group_size, kernel.groups_at_once
        driver.launch(built, kernel.name, blocks, struct, count, groups, size, at_once, 0, None, [])


def outline(x: Handle) -> Any:
    """The structure and the data of the work that `x` needs. Nothing runs."""
    view = view_of(x)
    tape: Tape = x.tape
    with tape.engine.lock:
        return tape.outline(view.storage)


def lock_of(x: Handle) -> Any:
    view_of(x)
    tape: Tape = x.tape
    return tape.engine.lock


def storage_of(x: Handle) -> Any:
    """An object that all views of the array's memory have in common. It takes weak references."""
    return view_of(x).storage


def extent_of(x: Handle) -> Any:
    """The bytes of the array's storage, and for shared memory the buffer and its start there."""
    storage = inspected(x).storage
    shared = None if storage.shared is None else (block_of(storage).handle, storage.low)
    return storage.nbytes, shared


def export(x: Handle) -> Any:
    """Return the array's buffer. From now on nothing that touches it is left pending."""
    storage = inspected(x).storage
    tape: Tape = x.tape
    with tape.engine.lock:
        if storage.shared is None:
            tape.settle_all([storage, *tape.readers(storage)])
            loan: Loan = storage.loan
            # It leaves the pool for good, in a buffer whose size tells other code where it ends.
            if loan.block.shelf != max(storage.nbytes, 1):
                old: Block = loan.block
                loan = tape.pool.allocate_exactly(storage.nbytes, False)
                if storage.nbytes:
                    tape.engine.copy(loan.block.buffer, old.buffer, old.origin, storage.nbytes)
            loan.block.reusable, storage.cache = False, None
            storage.loan, storage.volatile, storage.shared = loan, True, (loan.block.buffer,)
        return storage.shared[0]


def adopt(foreign: Any, shown: Any, dtype: Any, n: Any, offset: Any, inc: Any) -> Any:
    """A vector over a buffer that the caller made."""
    storage: Storage = new_storage(MEMORY, foreign.nbytes)
    storage.loan, storage.low = foreign_loan(foreign.root), foreign.origin
    storage.shared = shown, ForkGuard(foreign.root, shown)
    storage.volatile = storage.public = True
    if foreign.on_host:
        weakref.finalize(storage, release, foreign.engine, shown)
    view: View = new_view(storage, CODES[dtype], (n,), (inc,), offset)
    # With inc 0 all elements are one, and a kernel would write it from many work-items.
    writeable = foreign.writeable and (inc != 0 or n < 2)
    return handle(tape_for(foreign.engine.device), view, writeable, False)


def tidy() -> None:
    """Let go of the memory of dead work, on the devices that no other thread is using."""
    tape: Tape
    for tape in list(tapes):
        if tape.engine.process == os.getpid() and tape.engine.lock.acquire(False):
            try:
                tape.sweep()
                tape.pool.take_back()
            finally:
                tape.engine.lock.release()


def release_unused() -> None:
    tape: Tape
    for tape in list(tapes):
        with tape.engine.lock:
            tape.sweep()
            tape.pool.release_unused(0)


def start_effects() -> None:
    """Run every device's writes and reductions."""
    for tape in list(tapes):
        tape.start()


def set_limit(nbytes: Any) -> None:
    tape: Tape
    start_effects()  # which were promised their memory
    limit[0] = nbytes
    for tape in list(tapes):
        with tape.engine.lock:
            tape.pool.set_limit(nbytes)


def room(device: Any) -> Any:
    """The bytes that arrays may still take on a device, and those that they may take in all."""
    tape = tape_for(device)
    with tape.engine.lock:
        tape.sweep()
        return tape.pool.room(), tape.pool.allowed
