"""Python's binary operators: the calls that programs make most, so the ones to keep short."""

from typing import Any

from gpuarray._array import DeviceArray
from gpuarray.graph import _build
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute
from gpuarray.ops._operands import HOST_TYPES, PYTHON_NUMBERS
from gpuarray.ops.elementwise._ufunc import UFUNCS


def operate(name: str, x: DeviceArray, other: Any, reflected: bool = False) -> Any:
    """A binary operator. It skips what `Ufunc.__call__` does for keywords."""
    engine = x._view.storage.engine
    if isinstance(other, DeviceArray):
        if other._view.storage.engine is not engine:
            _operands.common_engine(name, (x, other))
    elif type(other) not in PYTHON_NUMBERS:
        if not isinstance(other, HOST_TYPES):
            return NotImplemented
        other = _operands.operand(name, engine, other)
    with engine.lock:
        a, b = _build.node_of(x._view), _operands.term(other)
        node = compute(engine, name, b, a) if reflected else compute(engine, name, a, b)
        return _operands.new_result(engine, node, (other, x) if reflected else (x, other))


def operate_in_place(name: str, x: DeviceArray, other: Any) -> Any:
    if x._scalar:  # a value: Python rebinds the name
        return operate(name, x, other)
    if not isinstance(other, (DeviceArray, *HOST_TYPES)):
        return NotImplemented
    return UFUNCS[name](x, other, out=x)
