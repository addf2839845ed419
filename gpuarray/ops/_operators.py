"""Python's binary operators: the calls that programs make most, so the ones to keep short."""

from typing import Any

from gpuarray._array import DeviceArray, wrap
from gpuarray.graph import _build
from gpuarray.graph._build import MOST_WEIGHT, defer, node_of
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import CHEAP_WEIGHT
from gpuarray.graph._write import write
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute, plain_form
from gpuarray.ops._operands import HOST_TYPES, PYTHON_NUMBERS, constant
from gpuarray.ops.elementwise._ufunc import UFUNCS


def operate(name: str, x: DeviceArray, other: Any, reflected: bool = False) -> Any:
    """A binary operator. It skips what a ufunc does for keywords."""
    engine = x._view.storage.engine
    with engine.lock:
        node = _plain_node(name, x, other, reflected)
        if node is not None:
            return wrap(defer(engine, node, (1,) if node.shape else ()), not node.shape)
    if isinstance(other, DeviceArray):
        _operands.common_engine(name, (x, other))
    elif type(other) not in PYTHON_NUMBERS:
        repeats = name == "multiply" and x._scalar and isinstance(other, (list, tuple))
        if repeats or not isinstance(other, HOST_TYPES):  # [0] * x.sum() is a list, as in NumPy
            return NotImplemented
        other = _operands.operand(name, engine, other)
    with engine.lock:
        a, b = node_of(x._view), _operands.term(other)
        node = compute(engine, name, b, a) if reflected else compute(engine, name, a, b)
        return _operands.new_result(engine, node, (other, x) if reflected else (x, other))


def operate_in_place(name: str, x: DeviceArray, other: Any) -> Any:
    if x._scalar:  # a value: Python rebinds the name
        return operate(name, x, other)
    view = x._view
    with view.storage.engine.lock:
        node = _plain_node(name, x, other, False) if view.writeable else None
        if node is not None and node.dtype is view.dtype and node.shape == view.shape:
            write(view.storage.engine, (view,), (node,))
            return x
    if not isinstance(other, (DeviceArray, *HOST_TYPES)):
        return NotImplemented
    return UFUNCS[name](x, other, out=x)


def _plain_node(name: str, x: DeviceArray, other: Any, reflected: bool) -> Node | None:
    """The usual case: vectors of one length, scalars and Python numbers, with nothing to cast."""
    view = x._view
    engine, shape = view.storage.engine, view.shape
    if len(shape) > 1:
        return None
    if isinstance(other, DeviceArray):
        theirs = other._view
        flat = theirs.shape == shape  # nothing is broadcast
        if not flat:
            if (shape and theirs.shape) or len(theirs.shape) > 1:
                return None
            shape = shape or theirs.shape
        form = plain_form(name, view.dtype, theirs.dtype, engine.capabilities)
        if form is None or theirs.storage.engine is not engine:
            return None
        b = theirs.storage.node if theirs.is_whole else node_of(theirs)
    else:
        kind: Any = type(other)
        form = plain_form(name, view.dtype, kind, engine.capabilities)
        if form is None:
            return None
        b, flat = constant(other, view.dtype), True
    a = view.storage.node if view.is_whole else node_of(view)
    operands = (b, a) if reflected else (a, b)
    if a.weight + b.weight < (MOST_WEIGHT - form.cost if flat else CHEAP_WEIGHT):
        return Node(form, shape, operands)
    return _build.apply(engine, form, operands)
