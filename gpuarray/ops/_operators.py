"""Python's binary operators, where the short path in `_quick` doesn't apply."""

from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from gpuarray._array import DeviceArray
from gpuarray._dtypes import BOOL
from gpuarray.graph._build import copy, node_of
from gpuarray.graph._execute import store
from gpuarray.ops import _operands, _quick
from gpuarray.ops import _public as gp
from gpuarray.ops._compute import COMPARISONS, POWERS, compute
from gpuarray.ops._operands import OPERAND_TYPES, PYTHON_NUMBERS

_NEVER_EQUAL = (NoneType, EllipsisType, str, bytes, slice, type)


def operate(name: str, x: DeviceArray, other: Any, reflected: bool = False) -> Any:
    if name == "power" and not reflected and type(other) in (int, float):
        has_own_row = x.dtype.kind in "fc" and other in POWERS
        if x.dtype.kind == "b" and type(other) is int and other == 2 and not x._scalar:
            return np.square(x)  # as NumPy's operator does, which gives int8
        if has_own_row and (result := _quick.unary(POWERS[other], x)) is not None:
            return result
    if name in ("equal", "not_equal") and (
        isinstance(other, (str, bytes)) or not isinstance(other, OPERAND_TYPES)  # as numpy.str_ is
    ):
        return _compare_with_object(name, x, other)
    repeats = name == "multiply" and x._scalar and isinstance(other, _operands.SEQUENCES)
    if repeats or not isinstance(other, OPERAND_TYPES):  # [0] * x.sum() is a list
        return NotImplemented
    engine = _operands.common_engine(name, (x, other))
    if name in COMPARISONS and not engine.capabilities.float64:
        return getattr(gp, name)(*((other, x) if reflected else (x, other)))
    if type(other) not in PYTHON_NUMBERS:
        other = _operands.operand(name, engine, other)
    with engine.lock:
        a, b = node_of(x._view), _operands.term(other)
        node = compute(engine, name, b, a) if reflected else compute(engine, name, a, b)
        return _operands.new_result(engine, node, (other, x) if reflected else (x, other))


def operate_in_place(name: str, x: DeviceArray, other: Any) -> Any:
    if x._scalar:  # a value: Python rebinds the name
        storage = x._view.storage
        if storage.node.fused:
            # Kernels read it, as they read `b` in a loop with `b -= step`. With just one step
            # pending in each turn, they are the same kernels in each turn.
            with storage.engine.lock:
                store(storage.engine, storage.node)
        result = _quick.binary(name, x, other)
        return operate(name, x, other) if result is None else result
    if x._view.writeable and _quick.binary(name, x, other, in_place=True) is not None:
        return x
    if not isinstance(other, OPERAND_TYPES):
        if getattr(other, "__array_ufunc__", None) is None:
            return NotImplemented
        # With NotImplemented, Python would rebind x and not write to it.
        if not hasattr(other, "__pandas_priority__"):  # whose bare values serve
            return getattr(np, name)(x, other, out=(x,))
    view = _operands.writeable_view(name, "out", x)
    engine = _operands.common_engine(name, (x, other))
    other = _operands.operand(name, engine, other)
    with engine.lock:
        node = compute(engine, name, node_of(view), _operands.term(other))
        _operands.check_output(name, view, node.shape, node.dtype, "same_kind")
        _operands.assign(engine, view, node, deferred=True)
    return x


def _compare_with_object(name: str, x: DeviceArray, other: object) -> Any:
    """After NotImplemented from both sides, Python would compare identities and raise nothing."""
    if isinstance(other, _NEVER_EQUAL) or type(other) is object:
        engine = x._view.storage.engine
        with engine.lock:
            answer = copy(_operands.constant(name == "not_equal", BOOL), x.shape)
            return _operands.new_result(engine, answer, (x,))
    if hasattr(other, "__array_ufunc__") or getattr(other, "__array_priority__", 0) > 0:
        return NotImplemented  # an array of another library, which has the operator too
    return getattr(np, name)(x, other)
