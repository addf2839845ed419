"""The primitives that record: each checks its shapes, and appends instructions to a tape.

What `apply`, `cast` and `copy` give is a step within a call. `result` makes it a caller's array.
"""

import os
import struct
import weakref
from contextvars import ContextVar
from typing import Any

import cython
import numpy as np

from gpuarray import _layout
from gpuarray._dtypes import INT64
from gpuarray.core.known import Downloaded, constant_of
from gpuarray.core.storage import (
    ASSIGN,
    CODES,
    CONSTANT,
    DTYPES,
    MAP,
    MEMORY,
    RANGE,
    REDUCE,
    Instruction,
    Storage,
    View,
    itemsize_of,
    new_constant,
    new_instruction,
    new_storage,
    new_view,
)
from gpuarray.core.tape import Tape
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import CAST, COPY

_FUSION_SETTING = os.environ.get("GPUARRAY_FUSION", "").strip()
if _FUSION_SETTING not in ("", "0", "1"):
    raise ValueError(f"GPUARRAY_FUSION is {_FUSION_SETTING!r}; set it to 0 or 1")
fusing = ContextVar("gpuarray_fusing", default=_FUSION_SETTING != "0")
is_fusing = cython.declare(object, fusing.get)

# From `array.register`: 0 is `__new__`, 1 and 2 are the classes of arrays and of vectors, and the
# class of a scalar is at 3 plus its dtype's code.
classes = cython.declare(list, [])
tapes: Any = weakref.WeakSet()
limit: list[Any] = [None]  # on each device's memory
# By the codes of the source and the target.
CONVERSIONS = cython.declare(
    list, [[form_of(COPY if a is b else CAST, (a,), b) for b in DTYPES] for a in DTYPES]
)
_TWO_WORDS = struct.Struct("qq").unpack
_MOST_BYTES = cython.declare(cython.longlong, 2**62)
_LARGE_ELEMENTS = cython.declare(cython.longlong, 1 << 16)


@cython.cclass
class Handle:
    """A view, and a claim on its storage."""

    __slots__ = ("claim", "code", "is_scalar", "may_write", "seen", "tape")

    seen: View  # None until an unpickled array reaches a device, or a known scalar needs one
    claim: Any  # the storage's; while `seen` is None, the pickled state or the scalar's number
    code: cython.int  # of the dtype, unless it is unpickled
    tape: Tape  # None for a constant or a range
    may_write: cython.bint
    is_scalar: cython.bint


@cython.cfunc
def handle(tape: Tape | None, view: View, may_write: cython.bint, scalar: cython.bint) -> Handle:
    x: Handle = classes[0](classes[3 + view.code if scalar else 2 if len(view.shape) == 1 else 1])
    x.seen, x.claim, x.tape = view, view.storage.claim, tape
    x.may_write, x.is_scalar, x.code = may_write, scalar, view.code
    return x


@cython.cfunc
@cython.inline
def view_of(x: Handle) -> View:
    if x.seen is None:
        _give_view(x)
    return x.seen


@cython.cfunc
def _give_view(x: Handle) -> None:
    array: Any = x
    tape: Tape | None = x.tape
    if tape is None:
        array._restore()
        return
    with tape.engine.lock:
        number = x.claim
        if x.seen is None:
            found = _copy_of_number(tape, x.code, number)
            found.seen.storage.cache = number
            x.seen, x.claim = found.seen, found.claim


@cython.cfunc
def _copy_of_number(tape: Tape, code: cython.int, number: Any) -> Handle:
    value: View | None = constant_of(tape, number, code, code)
    if value is None:
        value = view_of(constant(np.array(number, DTYPES[code]).tobytes(), DTYPES[code]))
    found = mapped(tape, CONVERSIONS[code][code], code, (value,), (), (), True)
    found.seen.storage.public = True
    return found


@cython.cfunc
def known_scalar(tape: Tape, code: cython.int, number: Any) -> Handle:
    x: Handle = classes[0](classes[3 + code])
    x.seen, x.claim, x.tape, x.code = None, number, tape, code
    x.may_write = x.is_scalar = True
    return x


def scalar(device: Any, dtype: Any, value: Any) -> Any:
    """A scalar with the value of NumPy's, which has this dtype."""
    tape, code = tape_for(device), CODES[dtype]
    if value == value:
        return known_scalar(tape, code, value.item())
    with tape.engine.lock:
        tape.make_room()
        return _copy_of_number(tape, code, value)


@cython.ccall
def number_of(x: Handle) -> Any:
    """The value of a scalar, if the host has it."""
    number = x.claim
    if not x.is_scalar:
        return None
    if x.seen is None:
        return number
    number = x.seen.storage.cache
    return number if x.seen.whole and type(number) is not Downloaded else None


@cython.cfunc
def inspected(x: Handle) -> View:
    """Its view, for a caller that needs more of it than its layout, and so gets no recipe."""
    view = view_of(x)
    if x.tape is not None and x.tape.trace is not None:
        x.tape.trace = None
    return view


@cython.cfunc
def tape_for(device: Any) -> Tape:
    engine = device._opened or device._engine
    if engine.tape is None:
        with engine.lock:
            if engine.tape is None:
                tape: Tape = Tape(engine)
                tape.pool.set_limit(limit[0])
                tapes.add(tape)
                engine.tape = tape
    found: Tape = engine.tape
    return found


def constant(value: Any, dtype: Any) -> Any:
    """The number with these bytes. It is a kernel's argument."""
    low, high = _TWO_WORDS(value.ljust(16, b"\0"))
    return handle(None, new_constant(CODES[dtype], low, high), False, False)


def iota(shape: Any, strides: Any, offset: Any = 0) -> Any:
    """int64 values `offset + sum(index * stride)`, which cost no memory."""
    view = new_view(new_storage(RANGE, 0), CODES[INT64], tuple(shape), tuple(strides), offset)
    return handle(None, view, False, False)


def table(x: Handle) -> Any:
    """The address of an array's first element, for an operation that reads at any distance."""
    own = view_of(x)
    view = new_view(own.storage, own.code, (), (), own.offset)
    view.table = True
    return handle(x.tape, view, False, False)


@cython.cfunc
def broadcast(a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
    if a is b or not b:
        return a
    if not a or a == b:
        return b
    shape: tuple[Any, ...] = _layout.broadcast_shapes(a, b)
    return shape


@cython.cfunc
def strides_for(shape: tuple[Any, ...], views: tuple[Any, ...]) -> tuple[Any, ...]:
    """A result's dense strides: in its operands' order, as for a ufunc."""
    view: View
    axis: cython.Py_ssize_t
    step: cython.longlong
    outer: cython.longlong
    length: cython.longlong
    if len(shape) < 2:
        return (1,) if shape else ()
    in_order: cython.bint = True
    for view in views:
        outer = _MOST_BYTES
        for axis in range(len(view.shape)):
            step, length = view.strides[axis], view.shape[axis]
            if step and length != 1:
                in_order &= abs(step) <= outer
                outer = abs(step)
    if not in_order:
        layouts = []
        for view in views:
            layouts.append((view.shape, view.strides))
        found: tuple[Any, ...] = _layout.dense_strides(
            shape, _layout.result_order(shape, tuple(layouts))
        )
        return found
    strides: list[Any] = [1] * len(shape)
    step = 1
    for axis in range(len(shape) - 1, 0, -1):
        length = shape[axis]
        step *= max(length, 1)
        strides[axis - 1] = step
    return tuple(strides)


@cython.cfunc
def new_array(
    tape: Tape,
    code: cython.int,
    shape: tuple[Any, ...],
    strides: tuple[Any, ...],
    scalar: cython.bint,
) -> Handle:
    """One whose storage has neither memory nor an instruction yet."""
    view = new_view(new_storage(MEMORY, _MOST_BYTES), code, shape, strides, 0)
    if view.size < _MOST_BYTES >> 4:
        view.storage.nbytes = view.size * itemsize_of(code)
    view.whole = True
    return handle(tape, view, True, scalar)


@cython.cfunc
def mapped(
    tape: Tape,
    form: Any,
    code: cython.int,
    views: tuple[Any, ...],
    shape: tuple[Any, ...],
    strides: tuple[Any, ...] | None,
    scalar: cython.bint,
) -> Handle:
    """Record an operation. The caller holds the lock, and arrays of all the views."""
    view: View
    x = new_array(
        tape, code, shape, strides_for(shape, views) if strides is None else strides, scalar
    )
    target: View = x.seen
    storage: Storage = target.storage
    if storage.nbytes == 0:
        storage.loan = tape.pool.allocate(0, False)
        return x
    if target.size >= _LARGE_ELEMENTS:
        # Small operands are read through pending copies. A later write to one then stores only
        # its copy, and not this large result.
        copies, own = [], []  # their claims keep them on the tape
        for view in views:
            if view.storage.public and view.shape and view.size <= target.size // 4:
                copies.append(converted(tape, view, view.code))
                view = view_of(copies[-1])
            own.append(view)
        views = tuple(own)
    enter_map(tape, form, (target,) + views)
    return x


@cython.cfunc
def enter_map(tape: Tape, form: Any, views: tuple[Any, ...]) -> None:
    """The first view is that of a new storage."""
    place: cython.Py_ssize_t
    view: View = views[0]
    storage: Storage = view.storage
    for place in range(1, len(views)):
        view = views[place]
        operand: Storage = view.storage
        if operand.kind != MEMORY:
            continue
        storage.volatile |= operand.volatile
        if operand.loan is None and operand.depth:
            storage.reach = max(storage.reach, operand.reach)
            storage.depth = max(storage.depth, operand.depth)
        else:
            storage.reach = max(storage.reach, operand.nbytes)
    storage.depth += 1
    tape.append(new_instruction(MAP, form, views, ()))


@cython.cfunc
def converted(tape: Tape, view: View, code: cython.int) -> Handle:
    return mapped(tape, CONVERSIONS[view.code][code], code, (view,), view.shape, None, False)


@cython.cfunc
def publish(tape: Tape, x: Handle) -> Handle:
    """Hand a new array to the caller. It stays pending unless it can't wait."""
    view: View = x.seen
    view.storage.public = True
    if view.storage.volatile or not is_fusing():
        tape.settle(view.storage)
        view.storage.volatile = False
    return x


@cython.cfunc
def write(tape: Tape, pairs: tuple[Any, ...]) -> None:
    """Record a write for each target and value. The caller holds the lock, and has begun the
    effect."""
    target: View
    value: View
    pair: tuple[Any, ...]
    writes: list[Any] = []
    waits: cython.bint = is_fusing()
    try:
        for pair in pairs:
            target, value = pair
            if target.size:
                waits &= not (target.storage.shared is not None or value.storage.volatile)
                writes.append(new_instruction(ASSIGN, None, pair, ()))
                tape.append(writes[-1])
        if writes and not (waits and tape.can_defer()):
            tape.write_now(writes, True)
    except BaseException:
        tape.withdraw(writes)
        raise


def apply(device: Any, form: Any, operands: Any, shape: Any = ()) -> Any:
    """An operation, broadcast over its operands' shapes and `shape`."""
    tape, views = tape_for(device), []
    sizes: tuple[Any, ...] = shape
    for x in operands:
        view = view_of(x)
        views.append(view)
        sizes = broadcast(sizes, view.shape)
    with tape.engine.lock:
        tape.make_room()
        return mapped(tape, form, CODES[form.output], tuple(views), sizes, None, False)


def cast(device: Any, x: Handle, dtype: Any) -> Any:
    view, code = view_of(x), CODES[dtype]
    return x if view.code == code else apply(device, CONVERSIONS[view.code][code], (x,))


def copy(device: Any, x: Handle, shape: Any) -> Any:
    """The present value of `x`, broadcast to `shape`."""
    view = view_of(x)
    return apply(device, CONVERSIONS[view.code][view.code], (x,), shape)


def result(device: Any, x: Handle, strides: Any = None, scalar: cython.bint = False) -> Any:
    """A new array with the value of `x`, and these dense strides or else those of a ufunc."""
    tape, view = tape_for(device), view_of(x)
    with tape.engine.lock:
        if view.whole and not view.storage.public and (strides is None or strides == view.strides):
            return publish(tape, handle(tape, view, True, scalar))
        tape.make_room()
        form = CONVERSIONS[view.code][view.code]
        return publish(tape, mapped(tape, form, view.code, (view,), view.shape, strides, scalar))


def convert(x: Handle, dtype: Any, strides: Any, scalar: cython.bint = False) -> Any:
    """A new array with the values of `x` in this dtype, and these dense strides."""
    view, code = view_of(x), CODES[dtype]
    tape: Tape = x.tape
    with tape.engine.lock:
        tape.make_room()
        form = CONVERSIONS[view.code][code]
        return publish(tape, mapped(tape, form, code, (view,), view.shape, strides, scalar))


def assign(targets: Any, values: Any) -> None:
    """Write each value to its target, in order, as if all the values were computed first.

    The targets are writeable. Each value has its target's dtype, and broadcasts to its shape.
    The values are then spent. If this fails, nothing is written.
    """
    first: Handle = targets[0]
    view_of(first)
    tape: Tape = first.tape
    with tape.engine.lock:
        tape.begin_effect(first.seen.size)
        copies, views = [], []
        for x in values:
            view = view_of(x)
            if len(targets) > 1 and view.storage.public:
                copy_ = converted(tape, view, view.code)
                copies.append(copy_)
                view = copy_.seen
            views.append(view)
        write(tape, tuple(zip([view_of(x) for x in targets], views, strict=True)))


def reduce(
    device: Any, x: Handle, reduction: Any, divisor: Any = 1, like: Handle | None = None
) -> Any:
    """Reduce an array that isn't empty. Its loads are aligned for `like`, if that is given."""
    tape, view = tape_for(device), view_of(x)
    reducer, kept, dtype, _ = reduction
    code: cython.int = CODES[reducer.input]
    phase = view.offset if like is None else view_of(like).offset
    shape: tuple[Any, ...] = ()
    strides: tuple[Any, ...] = ()
    if kept:
        axes = sorted(kept)
        shape = tuple([view.shape[axis] for axis in axes])
        strides = _layout.dense_strides(shape, [axes.index(axis) for axis in kept])
    with tape.engine.lock:
        tape.begin_effect(view.size)
        if view.code != code or view.storage.kind != MEMORY:
            x = converted(tape, view, code)
            view = x.seen
        return reduced(tape, reduction, CODES[dtype], view, shape, strides, (divisor, phase), False)


@cython.cfunc
def reduced(
    tape: Tape,
    reduction: Any,
    code: cython.int,
    view: View,
    shape: tuple[Any, ...],
    strides: tuple[Any, ...],
    numbers: tuple[Any, ...],
    scalar: cython.bint,
) -> Handle:
    """Record a reduction. The caller holds the lock, and has begun the effect."""
    total = new_array(tape, code, shape, strides, scalar)
    target: View = total.seen
    target.storage.volatile = view.storage.volatile
    tape.append(new_instruction(REDUCE, reduction, (target, view), numbers))
    return publish(tape, total)


def definition(x: Handle) -> Any:
    """The form and the operands of a whole array that is pending and element-wise, or None."""
    view: View = inspected(x)
    operand: View
    if not (view.whole and view.storage.writer):
        return None
    tape: Tape = x.tape
    with tape.engine.lock:
        instruction: Instruction | None = tape.definition(view.storage)
        if instruction is None:
            return None
        operands = []
        for operand in instruction.views[1:]:
            operands.append(handle(tape, operand, False, False))
        return instruction.operation, operands


def whole_of(x: Handle) -> Any:
    """The pending array that `x` is a view of, if that has a `definition`, or else `x`."""
    view: View = inspected(x)
    if not view.storage.writer:
        return x
    tape: Tape = x.tape
    with tape.engine.lock:
        instruction: Instruction | None = tape.definition(view.storage)
        return x if instruction is None else handle(tape, instruction.views[0], False, False)


def constant_bytes(x: Handle) -> Any:
    """Those of a constant, or else None."""
    view = view_of(x)
    if view.storage.kind != CONSTANT:
        return None
    return struct.pack("qq", view.storage.low, view.storage.high)[: itemsize_of(view.code)]


def is_iota(x: Handle) -> Any:
    return view_of(x).storage.kind == RANGE


def is_pending(x: Handle) -> Any:
    """Whether the array's storage has no memory yet."""
    storage = view_of(x).storage
    return storage.kind == MEMORY and storage.loan is None


def will_reuse(x: Handle) -> None:
    """Say that the next kernel to compute `x` won't be the last, so that it may store it."""
    inspected(x).storage.used = True


def notes(x: Handle) -> Any:
    """A dict for what is known about the values of the array's storage. A write replaces it."""
    storage = inspected(x).storage
    if storage.shared is not None or storage.kind != MEMORY:  # other code writes without notice
        return {}
    if storage.notes is None:
        storage.notes = {}
    return storage.notes
