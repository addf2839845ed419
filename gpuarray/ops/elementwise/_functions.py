"""The element-wise functions under their public names, NumPy's and the array API standard's."""

from typing import Any

from gpuarray._array import DeviceArray
from gpuarray.ops import _operands
from gpuarray.ops._compute import select
from gpuarray.ops.elementwise._ufunc import UFUNCS

__all__ = [
    "abs",
    "absolute",
    "add",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "conj",
    "conjugate",
    "cos",
    "divide",
    "equal",
    "exp",
    "floor",
    "floor_divide",
    "greater",
    "greater_equal",
    "invert",
    "isfinite",
    "isinf",
    "isnan",
    "left_shift",
    "less",
    "less_equal",
    "log",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "not_equal",
    "positive",
    "pow",
    "power",
    "reciprocal",
    "remainder",
    "right_shift",
    "sin",
    "sqrt",
    "square",
    "subtract",
    "true_divide",
    "where",
]

add = UFUNCS["add"]
subtract = UFUNCS["subtract"]
multiply = UFUNCS["multiply"]
divide = true_divide = UFUNCS["divide"]
floor_divide = UFUNCS["floor_divide"]
remainder = mod = UFUNCS["remainder"]
power = pow = UFUNCS["power"]
negative = UFUNCS["negative"]
positive = UFUNCS["positive"]
absolute = abs = UFUNCS["absolute"]
conjugate = conj = UFUNCS["conjugate"]
square = UFUNCS["square"]
reciprocal = UFUNCS["reciprocal"]
sqrt = UFUNCS["sqrt"]
exp = UFUNCS["exp"]
log = UFUNCS["log"]
sin = UFUNCS["sin"]
cos = UFUNCS["cos"]
floor = UFUNCS["floor"]
ceil = UFUNCS["ceil"]
maximum = UFUNCS["maximum"]
minimum = UFUNCS["minimum"]
equal = UFUNCS["equal"]
not_equal = UFUNCS["not_equal"]
less = UFUNCS["less"]
less_equal = UFUNCS["less_equal"]
greater = UFUNCS["greater"]
greater_equal = UFUNCS["greater_equal"]
isnan = UFUNCS["isnan"]
isinf = UFUNCS["isinf"]
isfinite = UFUNCS["isfinite"]
logical_and = UFUNCS["logical_and"]
logical_or = UFUNCS["logical_or"]
logical_xor = UFUNCS["logical_xor"]
logical_not = UFUNCS["logical_not"]
bitwise_and = UFUNCS["bitwise_and"]
bitwise_or = UFUNCS["bitwise_or"]
bitwise_xor = UFUNCS["bitwise_xor"]
invert = bitwise_invert = bitwise_not = UFUNCS["invert"]
left_shift = bitwise_left_shift = UFUNCS["left_shift"]
right_shift = bitwise_right_shift = UFUNCS["right_shift"]


def where(condition: Any, x: Any, y: Any, /) -> DeviceArray:
    """Take elements from `x` where `condition` is true and from `y` elsewhere, without waiting.

    >>> v = gp.asarray([-1.0, 2.0])
    >>> gp.where(v > 0, v, 0).tolist()
    [0.0, 2.0]
    """
    engine = _operands.common_engine("where", (condition, x, y))
    operands = [_operands.operand("where", engine, value) for value in (condition, x, y)]
    dtype = _operands.result_type(engine, operands[1:])
    with engine.lock:
        mask, chosen, other = map(_operands.term, operands)
        return _operands.new_result(engine, select(engine, mask, chosen, other, dtype), operands)
