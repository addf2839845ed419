"""The array's operators and converting methods, behind the rule of `_rule.py`."""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from gpuarray import primitives
from gpuarray.interop._fallback import run_on_host
from gpuarray.interop._float_errors import are_signalled
from gpuarray.interop._rule import Call
from gpuarray.ops import _operators
from gpuarray.ops import _public as ops
from gpuarray.ops._operands import PYTHON_NUMBERS, is_operand, outranks_arrays
from gpuarray.ops.algebra import _products
from gpuarray.ops.creation import _conversion
from gpuarray.ops.elementwise._ufunc import UFUNCS
from gpuarray.ops.shaping import _views
from gpuarray.primitives import DeviceArray

_Operator = Callable[..., Any]
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
# Python's operator for each ufunc.
_SYMBOLS = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "power": "pow"}
_SYMBOLS |= {
    "floor_divide": "floordiv",
    "remainder": "mod",
    "bitwise_and": "and",
    "bitwise_or": "or",
}
_SYMBOLS |= {"bitwise_xor": "xor", "left_shift": "lshift", "right_shift": "rshift"}
_IN_PLACE = {name: getattr(operator, f"__i{symbol}__") for name, symbol in _SYMBOLS.items()}
_SYMBOLS |= {"equal": "eq", "not_equal": "ne", "less": "lt", "less_equal": "le", "greater": "gt"}
_SYMBOLS |= {"greater_equal": "ge", "negative": "neg", "positive": "pos", "absolute": "abs"}
_PLAIN = {name: getattr(operator, f"__{symbol}__") for name, symbol in _SYMBOLS.items()}
_PLAIN["invert"] = operator.invert
_NO_OBJECTS = "a device holds numbers, and the other operand isn't one"


def binary(name: str, x: DeviceArray, other: Any, reflected: bool) -> Any:
    """`x + other`, or `other + x` if `reflected`, and so on. `name` is the operator's ufunc."""
    python = _PLAIN[name]
    operands = (other, x) if reflected else (x, other)
    if not _needs_no_rule(other):
        return _binary_call(name, python).answer(operands, {})
    result = primitives.recall(_operate, (name, x, other, reflected), {})
    if result is NotImplemented and not reflected:
        result = _others_turn(python, x, other)
    if result is NotImplemented:
        return run_on_host(name, python, operands, {}, reason=_NO_OBJECTS)
    return result


def in_place(name: str, x: DeviceArray, other: Any) -> Any:
    python = _IN_PLACE[name]
    if _needs_no_rule(other):
        with primitives.atomic(x.device):
            result = _operators.operate_in_place(name, x, other)
        if result is NotImplemented and not x._scalar and not outranks_arrays(other):
            # Python would rebind x, and not write to it.
            return run_on_host(name, python, (x, other), {}, reason=_NO_OBJECTS)
        return result
    return _in_place_call(name, python).answer((x, other), {})


def unary(name: str, x: DeviceArray) -> Any:
    return _unary_call(name, _PLAIN[name]).answer((x,), {})


def product(a: Any, b: Any) -> DeviceArray:
    """The operator `@`. It leaves other libraries' arrays and operators to their own methods."""
    known = is_operand(a) and is_operand(b)
    result: DeviceArray = _PRODUCT.answer((a, b), {}) if known else NotImplemented
    return result


def signal_cast(value: Any, target: DeviceArray) -> None:
    """Signal the floating-point errors of assigning `value`."""
    is_scalar = ops.isscalar(value)  # for an integer element, the assignment has its own errors
    if getattr(value, "dtype", None) != target.dtype and not (
        is_scalar and target.dtype.kind in "iu"
    ):
        _CAST.answer((value, target.dtype), {"device": target.device})


def _operate(arguments: tuple[Any, ...], _: dict[str, Any]) -> Any:
    return _operators.operate(*arguments)


def _others_turn(python: _Operator, x: DeviceArray, other: Any) -> Any:
    """What Python would try next. If that fails too, NumPy may still have an answer."""
    symbol = python.__name__.strip("_")
    method = getattr(type(other), f"__{_MIRRORED.get(symbol, f'r{symbol}')}__", None)
    return NotImplemented if method is None else method(other, x)


def _needs_no_rule(other: object) -> bool:
    """Other libraries' objects get their turn through Python's own protocol."""
    if type(other) in PYTHON_NUMBERS or isinstance(other, DeviceArray):
        return not are_signalled()
    return not is_operand(other) or isinstance(other, (str, bytes))


@cache
def _binary_call(name: str, python: _Operator) -> Call:
    def on_device(a: Any, b: Any) -> Any:
        if isinstance(a, DeviceArray):
            return _operators.operate(name, a, b)
        return _operators.operate(name, b, a, reflected=True)

    return Call(name, on_device, python, ufunc=True)


@cache
def _in_place_call(name: str, python: _Operator) -> Call:
    return Call(name, partial(_operators.operate_in_place, name), python, ufunc=True)


@cache
def _unary_call(name: str, python: _Operator) -> Call:
    return Call(name, UFUNCS[name], python, ufunc=True)


def _numpys_astype(x: Any, *arguments: Any, **options: Any) -> Any:
    """NumPy's function lacks the method's `order` and `casting`."""
    array = x if isinstance(x, (np.ndarray, np.generic)) else np.asarray(x)
    return array.astype(*arguments, **options)


def _numpys_view(x: Any, dtype: Any) -> Any:
    return x.view(dtype)


_PRODUCT = Call("matmul", _products.matmul, operator.matmul)
_CAST = Call("asarray", _conversion.asarray, np.asarray)
ASTYPE = Call("astype", _conversion.astype, _numpys_astype)
VIEW = Call("view", _views.reinterpret, _numpys_view)
