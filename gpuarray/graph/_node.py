"""Expression nodes. A node's value never changes, but an operation can turn into a load of it.

Nodes hold their operands strongly and their users weakly. A node that loads from memory is only
good until the next write there, so callers hold the device's lock from making it to using it.
"""

import weakref
from collections import deque
from collections.abc import Container
from operator import call
from typing import TYPE_CHECKING

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph._memory import Memory, Users
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import CONSTANT, COPY, LOAD, RANGE, TABLE

if TYPE_CHECKING:
    from gpuarray.graph._storage import Storage

LOADS = {dtype: form_of(LOAD, (), dtype) for dtype in dt.ALL}
COPIES = {dtype: form_of(COPY, (dtype,), dtype) for dtype in dt.ALL}
MANY_USERS = 64
CROWDED = frozenset(MANY_USERS << n for n in range(40))  # lengths at which a list is cleaned
_reference = weakref.ref
_RANGE = form_of(RANGE, (), dt.INT64)


class Node:
    __slots__ = (
        "__weakref__",
        "dtype",
        "form",
        "fused",
        "memory",
        "offset",
        "operands",
        "owner",
        "shape",
        "strides",
        "users",
        "value",
        "volatile",
        "weight",
    )

    value: bytes  # of a constant, padded to whole 64-bit words
    weight: int  # at least the cost of the graph below it

    def __init__(self, form: Form, shape: Shape, operands: tuple["Node", ...] = ()) -> None:
        self.form = form
        self.dtype = form.output
        self.shape = shape
        self.operands = operands
        self.memory: Memory | None = None  # once set, the node is a load, whatever its form
        self.strides: Strides | None = None  # of a load or a range; of an operation, once stored
        self.offset = 0
        self.users: Users = []
        self.owner: weakref.ref[Storage] | None = None  # the storage whose value this is
        # Some kernel has computed it without storing it, or it is a deferred update. Either
        # way, the next kernel that computes it should store it.
        self.fused = False
        self.volatile = False  # it reads exported memory, so it can't wait
        weight, reference = form.cost, _reference(self)
        for operand in operands:
            weight += operand.weight
            if operand.volatile:
                self.volatile = True
            users = operand.users
            if users and len(users) in CROWDED:
                drop_dead(users)
            users.append(reference)
        self.weight = weight

    @property
    def pending(self) -> bool:
        return self.memory is None and bool(self.operands)

    @property
    def owned(self) -> bool:
        """Whether an array can still show this node's value."""
        return self.owner is not None and self.owner() is not None

    def become_load(self, memory: Memory) -> None:
        """Take the value from `memory`, which holds it by `strides`. Safe to repeat."""
        memory.users = self.users
        self.memory = memory
        self.operands = ()
        self.form = LOADS[self.dtype]
        self.weight = self.form.cost
        self.volatile = False


def _constant_class(dtype: DType) -> type[Node]:
    """Programs make a constant for most operations, so all but its value is in its class."""
    template = Node(form_of(CONSTANT, (), dtype), ())
    template.users = deque(maxlen=0)  # type: ignore[assignment]  # nothing ever writes a constant
    shared = set(Node.__slots__) - {"__weakref__", "value"}
    return type("Constant", (Node,), {"__slots__": (), **{k: getattr(template, k) for k in shared}})


CONSTANTS = {dtype: _constant_class(dtype) for dtype in dt.ALL}


def load(memory: Memory, dtype: DType, shape: Shape, strides: Strides, offset: int) -> Node:
    node = object.__new__(Node)  # the constructor is for operations, and twice as slow
    node.form = LOADS[dtype]
    node.weight = LOAD.cost
    node.dtype, node.shape, node.strides = dtype, shape, strides
    node.memory, node.operands, node.owner, node.fused = memory, (), None, False
    node.offset = offset + memory.origin // dtype.itemsize if memory.origin else offset
    node.users = memory.users  # all views of a memory share one list
    node.volatile = memory.exported
    return node


def table(memory: Memory, dtype: DType, offset: int) -> Node:
    """The address of an element. Its user may read anywhere in the memory."""
    node = load(memory, dtype, (), (), offset)
    node.form = form_of(TABLE, (), dtype)
    return node


def constant(value: bytes, dtype: DType) -> Node:
    node = object.__new__(CONSTANTS[dtype])
    node.value = value.ljust(8, b"\0")
    return node


def positions(shape: Shape, strides: Strides, offset: int = 0) -> Node:
    """int64 values `offset + sum(index * stride)`, which cost no memory."""
    node = Node(_RANGE, shape)
    node.strides = strides
    node.offset = offset
    return node


def drop_dead(users: Users) -> None:
    """Shorten a list by at least half, or not at all, so that the work per append is constant."""
    live = [weakref.ref(user) for user in filter(None, map(call, users)) if user.memory is None]
    if 2 * len(live) <= len(users):
        users[:] = live


def used_outside(users: Users, inside: Container[Node]) -> bool:
    """Whether a pending user is not `inside`. The finished ones before it leave the list, so
    that evaluating many users one by one takes linear time."""
    kept: Users = []
    for place, reference in enumerate(users):
        if (user := reference()) is not None and user.memory is None:
            if user not in inside:
                users[:place] = kept
                return True
            kept.append(reference)
    users[:] = kept
    return False
