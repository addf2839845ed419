"""`x[mask]` and `x[mask] = values`, for a mask of the array's shape. The caller holds the lock."""

from math import prod
from weakref import WeakKeyDictionary

from gpuarray._dtypes import Strides
from gpuarray.graph import _build, _node, _write
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._expression import operands_first
from gpuarray.kernels._operations import HARMLESS
from gpuarray.ops._compute import masked_write
from gpuarray.ops.indexing import _distances
from gpuarray.ops.indexing._masks import selection_of

# Updating all of an array beats gathering and scattering part of it, if that part is large, or if
# the array is so small that only launches count.
_LEAST_SHARE = 1 / 3
_SMALL = 1 << 16

# For each gather by a mask: the identity of its selection, and the layout of what it reads.
_sources: WeakKeyDictionary[Node, tuple[object, Strides, int]] = WeakKeyDictionary()


def read(view: View, mask: View) -> View:
    engine, selection = view.storage.engine, selection_of(mask)
    once = mask.storage.node.pending and not selection.used  # probably, as in x[x > 0]
    free = selection.listed and not view.storage.node.pending  # a gather then costs no kernel
    if (once and not free) or not selection.count:
        return selection.compact(_build.node_of(view))
    node = _distances.gathered(view, selection.positions())
    _sources[node] = selection.identity, view.strides, view.offset
    return _build.defer(engine, node, (1,))


def write(view: View, mask: View, source: View) -> None:
    engine, selection = view.storage.engine, selection_of(mask)
    if source.shape != (selection.count,):
        raise ValueError(
            f"cannot assign {source.shape[0]} values to the {selection.count} places where the "
            "mask is true"
        )
    if not selection.count:
        return
    values, size = _build.node_of(source), prod(view.shape)
    if view.is_whole and (size <= _SMALL or selection.count >= _LEAST_SHARE * size):
        everywhere = _unmasked(values, selection.identity, view)
        if everywhere is not None:
            target, new = masked_write(view, _build.node_of(mask), everywhere)
            _write.update(engine, target, new, fleeting=(values,))
            return
    places = _distances.addresses(view, _distances.within(view, selection.positions()))
    scatter = ByElement("scatter", source.shape, 2)
    values = _build.cast(engine, values, view.dtype)
    _write.scatter(engine, view, scatter, source.shape, [places, values])


def _unmasked(values: Node, selection: object, target: View) -> Node | None:
    """`f(x, y)`, if `values` is a pending `f(x[mask], y[mask])` and `x` is the target."""
    found: dict[Node, Node] = {}
    reads_target = False
    for node in operands_first([values], _inputs):
        if not node.shape:
            found[node] = node
        elif not node.pending:
            return None
        elif node.form.op in HARMLESS:
            operands = tuple([found[operand] for operand in node.operands])
            found[node] = _build.apply(target.storage.engine, node.form, operands)
        elif (source := _sources.get(node)) and source[0] is selection:
            memory = node.operands[1].memory
            assert memory is not None
            reads_target |= memory is target.storage.node.memory
            found[node] = _node.load(memory, node.dtype, target.shape, *source[1:])
        else:
            return None
    return found[values] if reads_target else None


def _inputs(node: Node) -> tuple[Node, ...]:
    return node.operands if node.shape and node.form.op in HARMLESS else ()
