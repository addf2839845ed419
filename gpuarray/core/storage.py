"""Storages, views of them, and the instructions that name those."""

from sys import getrefcount
from typing import Any

import cython

from gpuarray import _dtypes as dt
from gpuarray.core.pool import Loan

DTYPES: tuple[Any, ...] = dt.ALL
CODES: dict[Any, Any] = {dtype: code for code, dtype in enumerate(dt.ALL)}
_WIDTHS = cython.declare(  # four bits for each code: the logarithm of its item's size
    cython.longlong, sum([d.itemsize.bit_length() - 1 << 4 * code for d, code in CODES.items()])
)
_references = cython.declare(object, getrefcount)

# Kinds of storage and of instruction, and a storage's flags, as in planner/instructions.py.
MEMORY = cython.declare(cython.int, 0)
CONSTANT = cython.declare(cython.int, -1)
RANGE = cython.declare(cython.int, -2)
MAP = cython.declare(cython.int, 0)
ASSIGN = cython.declare(cython.int, 1)
REDUCE = cython.declare(cython.int, 2)
CONSUME = cython.declare(cython.int, 3)
KEPT = cython.declare(cython.int, 1)
WANTED = cython.declare(cython.int, 2)
USED = cython.declare(cython.int, 4)
IN_MEMORY = cython.declare(cython.int, 8)
EXPORTED = cython.declare(cython.int, 16)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def itemsize_of(code: cython.int) -> cython.longlong:
    return 1 << (_WIDTHS >> 4 * code & 15)


@cython.final
@cython.freelist(256)
@cython.cclass
class Claim:
    __slots__ = ()


@cython.final
@cython.no_gc
@cython.freelist(256)
@cython.cclass
class Storage:
    """What arrays share. Its value is its memory, with the tape's writes to it still to come."""

    __slots__ = (
        "__weakref__",
        "cache",
        "claim",
        "depth",
        "high",
        "kind",
        "last",
        "loan",
        "low",
        "marks",
        "nbytes",
        "notes",
        "number",
        "public",
        "reach",
        "shared",
        "stamp",
        "used",
        "volatile",
        "writer",
    )

    __weakref__: Any
    claim: Any  # only arrays hold it too
    loan: Loan  # None until it is in memory
    notes: Any  # None, or a dict of what callers know about the values until the next write
    cache: Any  # None, or until the next write what core/known.py has of the values
    shared: Any  # None, or for memory that other code knows: its buffer, and any guard of that
    nbytes: cython.longlong
    writer: cython.longlong  # the number of the last instruction that writes it, or 0 once that ran
    # A constant's words. Of shared memory, `low` is where that starts in its block, in bytes.
    low: cython.longlong
    high: cython.longlong
    reach: cython.longlong  # while it is pending: the bytes of the largest memory below it
    depth: cython.int  # and the longest path to any
    kind: cython.int
    public: cython.uchar  # a caller has been given it, and may write it
    used: cython.uchar  # a kernel has computed it without storing it
    volatile: cython.uchar  # it is shared or reads what is, so it can't wait
    # What the cut with this stamp has found out about it.
    stamp: cython.longlong
    marks: cython.int
    number: cython.int
    last: cython.int  # the position of the last instruction that mentions it


@cython.cfunc
def new_storage(kind: cython.int, nbytes: cython.longlong) -> Storage:
    storage: Storage = Storage.__new__(Storage)
    if not cython.compiled:  # which starts with zeros and None
        storage.claim = storage.loan = storage.notes = storage.cache = storage.shared = None
        storage.writer = storage.low = storage.high = storage.reach = storage.depth = 0
        storage.stamp = storage.marks = storage.number = storage.last = 0
        storage.public = storage.used = storage.volatile = False
    if kind == MEMORY:
        storage.claim = Claim.__new__(Claim)
    storage.kind, storage.nbytes = kind, nbytes
    return storage


@cython.cfunc
def claims(storage: Storage) -> cython.Py_ssize_t:
    """More than `UNCLAIMED` if an array shows the storage. Unlike a weak reference, this stays
    true of an array that the garbage collector is about to finalise."""
    return _references(storage.claim)


UNCLAIMED = cython.declare(cython.Py_ssize_t, claims(new_storage(MEMORY, 0)))


@cython.final
@cython.no_gc
@cython.freelist(256)
@cython.cclass
class View:
    """Part of a storage. It never changes. Strides and the offset count elements."""

    __slots__ = ("code", "offset", "shape", "size", "step", "storage", "strides", "table", "whole")

    storage: Storage
    shape: tuple[Any, ...]
    strides: tuple[Any, ...]
    offset: cython.longlong
    size: cython.longlong
    step: cython.longlong  # its stride, if it is a vector of several elements; else 0
    code: cython.int  # of its dtype
    table: cython.bint  # its value is the address of its first element
    whole: cython.bint  # it is the view that its storage was made for


@cython.cfunc
def new_view(
    storage: Storage,
    code: cython.int,
    shape: tuple[Any, ...],
    strides: tuple[Any, ...],
    offset: cython.longlong,
) -> View:
    view: View = View.__new__(View)
    view.storage, view.code, view.offset = storage, code, offset
    view.shape, view.strides = shape, strides
    view.table = view.whole = False
    view.size = size_of(shape)
    view.step = strides[0] if view.size > 1 and len(shape) == 1 else 0
    return view


@cython.cfunc
def new_constant(code: cython.int, low: cython.longlong, high: cython.longlong) -> View:
    storage: Storage = new_storage(CONSTANT, 0)
    storage.low, storage.high = low, high
    return new_view(storage, code, (), (), 0)


@cython.cfunc
def size_of(shape: tuple[Any, ...]) -> cython.longlong:
    """For a shape that has been checked."""
    size: cython.longlong = 1
    length: cython.longlong
    for length in shape:
        size *= length
    return size


@cython.final
@cython.cclass
class Case:
    """How the general kernels run an operation. See kernels/_general_cases.py."""

    families: cython.int
    number: cython.int
    kinds: cython.longlong  # a byte for each view
    time: cython.double
    in_vectors: cython.bint
    source: cython.int  # the code of the dtype that a reduction reads


@cython.final
@cython.no_gc
@cython.freelist(256)
@cython.cclass
class Instruction:
    __slots__ = (
        "case",
        "done",
        "kind",
        "line",
        "number",
        "numbers",
        "operation",
        "owes",
        "size",
        "stalled",
        "targets",
        "time",
        "views",
    )

    kind: cython.int
    targets: cython.int  # how many of the views, which come first
    operation: Any
    views: tuple[Any, ...]
    numbers: tuple[Any, ...]
    number: cython.longlong
    owes: cython.double  # the bytes that running it may take
    size: cython.longlong  # of its target, or of what it reduces
    case: Case | None  # None if it needs a plan
    time: cython.double  # that its elements take in a general kernel, in nanoseconds
    line: Any  # the user's, while a profile is open
    done: cython.bint
    stalled: cython.bint  # a cut with it has failed, so it waits until something needs it


@cython.cfunc
def new_instruction(
    kind: cython.int, operation: Any, views: tuple[Any, ...], numbers: tuple[Any, ...]
) -> Instruction:
    instruction: Instruction = Instruction.__new__(Instruction)
    instruction.kind, instruction.operation, instruction.targets = kind, operation, 1
    instruction.views, instruction.numbers, instruction.line = views, numbers, None
    instruction.done = instruction.stalled = False
    return instruction
