"""One element as a Python number. Other threads go on during a wait."""

from typing import Any

import cython
import numpy as np
import pyopencl as cl

from gpuarray.core.known import (
    Downloaded,
    block_around,
    cached,
    exact_function,
    operand_as,
    result_as,
)
from gpuarray.core.record import CONVERSIONS, Handle, inspected, number_of
from gpuarray.core.replay import block_of
from gpuarray.core.storage import CONSTANT, DTYPES, MEMORY, Instruction, View, itemsize_of
from gpuarray.core.tape import Tape
from gpuarray.runtime._counters import counters
from gpuarray.runtime._recording import recordings

# An array's elements come in blocks, from the second read on. A small one comes whole.
_WHOLE_BYTES = 64 << 10
_BLOCK_BYTES = 16 << 10
# The host computes a scalar from elements of arrays through this many operations and waits.
_MOST_DEPTH = 4
_MOST_FETCHES = 3
_enqueue_read = cl._cl._enqueue_read_buffer  # enqueue_copy takes longer to find it than it takes


def read(x: Handle) -> Any:
    """The only element of an array."""
    number = number_of(x)
    if number is not None:
        return number
    view: View = inspected(x)
    tape: Tape = x.tape
    engine = tape.engine
    for _ in range(_MOST_FETCHES + 1):
        with engine.lock:
            found = _on_host(tape, view, 0)
            if type(found) is not tuple:
                break
            block: Downloaded = found[1]
            finish = _start_fetch(tape, found[0], block)
        if finish is not None:
            finish()
        block.ready = True
    if found is None or type(found) is tuple:
        found = _download(tape, view)
    if x.is_scalar and view.whole and view.storage.shared is None and found == found:
        view.storage.cache = found
    return found


@cython.cfunc
def _on_host(tape: Tape, view: View, depth: cython.int) -> Any:
    """The value of an element, or a view and the block to fetch for it first, or None if it is the
    device's to compute."""
    storage = view.storage
    if storage.kind == CONSTANT:
        tape.bits[0], tape.bits[1] = storage.low, storage.high
        return np.frombuffer(tape.scratch, DTYPES[view.code], 1).item()
    number = cached(view)
    if number is not None or storage.kind != MEMORY or storage.shared is not None:
        return number
    if storage.nbytes > itemsize_of(view.code):
        if storage.loan is None and storage.nbytes > _WHOLE_BYTES:
            return None
        nbytes = _WHOLE_BYTES if storage.nbytes <= _WHOLE_BYTES else _BLOCK_BYTES
        return view, block_around(view, 0 if storage.cache is None and depth < 2 else nbytes)
    instruction: Instruction | None = None
    if view.whole and depth <= _MOST_DEPTH:
        instruction = tape.definition(storage)
    if instruction is None:
        return None
    form, operand = instruction.operation, instruction.views[1]
    if form is CONVERSIONS[view.code][view.code]:
        number = _on_host(tape, operand, depth + 1)
    else:
        number = _computed(tape, instruction, view.code, depth + 1)
    if type(number) is not tuple and number == number:
        storage.cache = number
    return number


@cython.cfunc
def _computed(tape: Tape, instruction: Instruction, code: cython.int, depth: cython.int) -> Any:
    view: View
    function = exact_function(instruction.operation, tape.engine.capabilities)
    if function is None:
        return None
    numbers, missing = [], None
    for view in instruction.views[1:]:
        number = _on_host(tape, view, depth)
        if type(number) is tuple:
            missing = number
            continue
        numbers.append(None if number is None else operand_as(tape, number, view.code, view.code))
        if numbers[-1] is None:
            return None
    return missing or result_as(tape, function(*numbers), code)


@cython.cfunc
def _start_fetch(tape: Tape, view: View, block: Downloaded) -> Any:
    """A write that is recorded during the wait takes the block out of the cache."""
    tape.settle(view.storage)
    memory = block_of(view.storage)
    start = memory.origin + block.start * itemsize_of(view.code)
    finish = tape.engine.start_download(block.values, memory.buffer, start, True)
    if not view.storage.writer:
        view.storage.cache = block
    return finish


@cython.cfunc
def _download(tape: Tape, view: View) -> Any:
    engine, itemsize = tape.engine, itemsize_of(view.code)
    with engine.lock:
        tape.settle(view.storage)
        block = block_of(view.storage)
        start = view.offset * itemsize + block.origin + view.storage.low
        slots = tape.slots.pop() if tape.slots else engine.slots_for_a_number()
        earlier = engine.marker() if recordings else None
        event = _enqueue_read(engine.queue, block.buffer, slots[view.code], start, None, False)
        counters.bytes_to_host += itemsize
    event.wait() if earlier is None else engine.time_download(earlier, event, itemsize)
    number = slots[view.code].item()
    tape.slots.append(slots)
    return number
