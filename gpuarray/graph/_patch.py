"""A write to part of an array, as a new value for all of it. The caller holds the device's lock.

That saves a GPU passes over memory in two cases. A pending array needs a pass over all of it
anyway. And a source that overlaps its target, as in a stencil, would go through a temporary.
A CPU runs such an expression more slowly than the passes that it saves.

A box's position must not show in the graph's structure, or a loop would keep compiling kernels.
"""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from operator import mul

from gpuarray import _dtypes as dt
from gpuarray._dtypes import Shape, Strides
from gpuarray.graph import _boxes, _node, _overlap
from gpuarray.graph._boxes import Box
from gpuarray.graph._build import apply
from gpuarray.graph._node import Node, operation
from gpuarray.graph._schedule import CHEAP_WEIGHT, MOST_WEIGHT
from gpuarray.graph._storage import View
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._index_operations import LOAD_IF
from gpuarray.kernels._operations import COPY, HARMLESS, WHERE

_MOST_WEIGHT = MOST_WEIGHT // 4  # of a source, whose loads then cost more
_SMALL = 1 << 16  # elements, for which only launches count
_ZEROS = {d: _node.constant(bytes(d.itemsize), d) for d in dt.ALL}
_WHERE = {d: form_of(WHERE, (dt.BOOL, d, d), d) for d in dt.ALL}
_LOAD_IF = {d: form_of(LOAD_IF, (dt.BOOL, dt.INT64, d, d), d) for d in dt.ALL}


@dataclass(frozen=True, eq=False, slots=True)
class _Place:
    box: Box
    axes: tuple[int | None, ...]  # of the array, for each of the view's
    large: bool  # it is at least half of the array


def patched(view: View, value: Node, form: Form | None) -> tuple[Node, Container[Node]] | None:
    """The storage's value once `view` holds `value`, or `form` of itself and `value`.

    It comes with the nodes of `value` that it has copies of. None if a plain write is cheaper.
    """
    engine, old = view.storage.engine, view.storage.node
    if old.memory is not None and not _may_need_large_temporary(old, value):
        return None
    # A costly source that is broadcast would be computed again for each element.
    most = _MOST_WEIGHT if value.shape == view.shape or not value.shape else CHEAP_WEIGHT
    parts = _parts(value) if value.weight <= most and old.dtype is view.dtype else None
    if parts is None or (old.memory is not None and not _overlaps(parts, view)):
        return None
    place = _place(old.shape, old.strides, view.shape, view.strides, view.offset)
    if place is None:
        return None
    if not place.large and any(node.operands and node.form.op is not COPY for node in parts):
        return None
    ranges: dict[Strides, Node] = {}
    inside, moved = _boxes.inside(place.box, ranges), {}
    for node in parts:
        if not node.operands:
            moved[node] = _moved_leaf(node, old, place, inside, ranges)
        else:
            operands = tuple(map(moved.get, node.operands, node.operands))
            moved[node] = operation(node.form, old.shape, operands)
            node.fused = True
    new = moved.get(value, value)
    if form is not None:
        new = apply(engine, form, (old, new))
    return apply(engine, _WHERE[old.dtype], (inside, new, old)), parts


def _may_need_large_temporary(old: Node, value: Node) -> bool:
    # Copying a bool makes its byte 0 or 1, which a view of another dtype would show.
    reads_old = bool(old.users) or value.memory is old.memory
    return reads_old and 2 * prod(value.shape) >= prod(old.shape) and old.dtype is not dt.BOOL


def _parts(value: Node) -> dict[Node, None] | None:
    """The nodes of `value` that have axes, operands first, if all can be computed anywhere.

    One that a kernel has computed before is due to be stored, which no copy of it would do.
    """
    parts: dict[Node, None] = {}
    stack = [value] if value.shape else []
    while stack:
        node = stack[-1]
        for operand in node.operands:
            if operand.shape and operand not in parts:
                stack.append(operand)
                break
        else:
            if node.operands and (node.fused or node.form.op not in HARMLESS):
                return None
            parts[stack.pop()] = None
    return parts


def _overlaps(parts: dict[Node, None], view: View) -> bool:
    memory, target = view.storage.node.memory, None
    for node in parts:
        if memory is not None and node.memory is memory:
            target = target or _node.load(memory, view.dtype, view.shape, view.strides, view.offset)
            if _overlap.conflicts(node, target):
                return True
    return False


def _moved_leaf(
    leaf: Node, old: Node, place: _Place, inside: Node, ranges: dict[Strides, Node]
) -> Node:
    """A load or a range of the array's shape, which has the leaf's values inside the box."""
    memory, dtype, shape = leaf.memory, leaf.dtype, old.shape
    strides, shift, broadcast = _moved_layout(place, leaf.shape, leaf.strides)
    offset = leaf.offset + shift
    if memory is None:
        return _node.positions(shape, strides, offset)
    if broadcast:
        return _node.load(memory, dtype, shape, strides, offset)
    if place.large and (strides, offset) == (old.strides, 0):  # the same box of a like array
        if memory is old.memory and dtype is old.dtype:
            return old
        if memory.nbytes >= prod(shape) * dtype.itemsize:
            return _node.load(memory, dtype, shape, strides, 0)
    if strides not in ranges:
        ranges[strides] = _node.positions(shape, strides, shift)
    reading = inside, ranges[strides], _node.table(memory, dtype, leaf.offset)
    return operation(_LOAD_IF[dtype], shape, (*reading, _ZEROS[dtype]))


@lru_cache(1024)
def _place(
    shape: Shape, strides: Strides, part_shape: Shape, part_strides: Strides, offset: int
) -> _Place | None:
    found = _boxes.find(shape, strides, part_shape, part_strides, offset)
    if found is None:
        return None
    size = prod(shape)
    large = 2 * prod(part_shape) >= size
    # A source that lacks an axis of the array would make the kernel walk it row by row too.
    longer = [(stride, n) for n, stride in zip(shape, strides, strict=True) if n > 1]
    by_rows = not large and len(longer) > 1 and min(longer)[1] < _boxes.SHORT_ROW
    if size > _SMALL and (by_rows or _boxes.cuts_short_rows(found[0])):
        return None
    return _Place(*found, large)


@lru_cache(1024)
def _moved_layout(place: _Place, shape: Shape, strides: Strides) -> tuple[Strides, int, bool]:
    """A leaf's strides along the array's axes, its offset's change, and whether it is broadcast
    along every axis that the box cuts."""
    box = place.box
    steps = [0] * len(box.shape)
    for axis, size, stride in zip(place.axes[::-1], shape[::-1], strides[::-1], strict=False):
        if axis is not None and size > 1:
            steps[axis] = stride
    moves = (step for step, a, b in zip(steps, box.sizes, box.shape, strict=True) if a != b)
    return tuple(steps), -sum(map(mul, box.corner, steps)), not any(moves)
