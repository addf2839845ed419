"""Expression nodes. A node's value never changes, but an operation can turn into a load of it.

Nodes hold their operands strongly and their users weakly. A node that loads from memory is only
good until the next write there, so callers hold the device's lock from making it to using it.
"""

import weakref
from collections import deque
from collections.abc import Container
from operator import call
from typing import TYPE_CHECKING, Any

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph._memory import Memory, Users
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import CONSTANT, COPY, LOAD, RANGE, TABLE

if TYPE_CHECKING:
    from gpuarray.graph._storage import Storage

LOADS = {dtype: form_of(LOAD, (), dtype) for dtype in dt.ALL}
COPIES = {dtype: form_of(COPY, (dtype,), dtype) for dtype in dt.ALL}
_TABLES = {dtype: form_of(TABLE, (), dtype) for dtype in dt.ALL}
_LOAD_COST = LOAD.cost
MANY_USERS = 64
CROWDED = frozenset(MANY_USERS << n for n in range(40))  # lengths at which a list is cleaned
_reference = weakref.ref
_RANGE = form_of(RANGE, (), dt.INT64)
# For constants and ranges: nothing ever writes them, so they need not know their users.
_NO_USERS: Any = deque(maxlen=0)


class Node:
    """The functions below make nodes. A constructor would be slower."""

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

    form: Form
    dtype: DType
    shape: Shape
    operands: tuple["Node", ...]
    memory: Memory | None  # once set, the node is a load, whatever its form
    strides: Strides | None  # of a load or a range; of an operation, once an array shows it
    offset: int
    value: bytes  # of a constant, padded to whole 64-bit words
    weight: int  # at least the cost of the graph below it
    users: Users
    owner: "weakref.ref[Storage] | None"  # the storage whose value this is
    # Some kernel has computed it without storing it, or it is a deferred update. Either way, the
    # next kernel that computes it should store it.
    fused: bool
    volatile: bool  # it reads exported memory, so it can't wait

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
        self.weight = _LOAD_COST
        self.volatile = False


def operation(form: Form, shape: Shape, operands: tuple[Node, ...] = ()) -> Node:
    node = Node()
    node.form = form
    node.dtype = form.output
    node.shape = shape
    node.operands = operands
    node.memory = node.strides = node.owner = None
    node.offset = 0
    node.users = []
    node.fused = node.volatile = False
    weight, reference = form.cost, _reference(node)
    for operand in operands:
        weight += operand.weight
        if operand.volatile:
            node.volatile = True
        users = operand.users
        if users and len(users) in CROWDED:
            drop_dead(users)
        users.append(reference)
    node.weight = weight
    return node


def _constant_class(dtype: DType) -> type[Node]:
    """Programs make a constant for most operations, so all but its value is in its class."""
    template = operation(form_of(CONSTANT, (), dtype), ())
    template.users = _NO_USERS
    shared = set(Node.__slots__) - {"__weakref__", "value"}
    return type("Constant", (Node,), {"__slots__": (), **{k: getattr(template, k) for k in shared}})


CONSTANTS = {dtype: _constant_class(dtype) for dtype in dt.ALL}


def load(memory: Memory, dtype: DType, shape: Shape, strides: Strides, offset: int) -> Node:
    node = Node()
    node.form = LOADS[dtype]
    node.weight = _LOAD_COST
    node.dtype = dtype
    node.shape = shape
    node.strides = strides
    node.memory = memory
    node.operands = ()
    node.owner = None
    node.fused = False
    node.offset = offset + memory.origin // dtype.itemsize if memory.origin else offset
    node.users = memory.users  # all views of a memory share one list
    node.volatile = memory.exported
    return node


def table(memory: Memory, dtype: DType, offset: int) -> Node:
    """The address of an element. Its user may read anywhere in the memory."""
    node = load(memory, dtype, (), (), offset)
    node.form = _TABLES[dtype]
    return node


def constant(value: bytes, dtype: DType) -> Node:
    node = CONSTANTS[dtype]()
    node.value = value.ljust(8, b"\0")
    return node


def positions(shape: Shape, strides: Strides, offset: int = 0) -> Node:
    """int64 values `offset + sum(index * stride)`, which cost no memory."""
    node = operation(_RANGE, shape)
    node.strides, node.offset, node.users = strides, offset, _NO_USERS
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
