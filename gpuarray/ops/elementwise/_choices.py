"""Functions that choose each element from among several operands."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import WHERE
from gpuarray.ops import _compute, _operands, _uploading
from gpuarray.ops.creation import _conversion, _filled
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.elementwise._applying import applied
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.elementwise._results import deliver, fit_for_targets, targets_of
from gpuarray.ops.indexing import _selecting
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities

__all__ = ["clip", "piecewise", "select", "where"]

_ABSENT: Any = object()
_USUAL = "same_kind", "K"


def where(condition: Any, x: Any = _ABSENT, y: Any = _ABSENT, /) -> Any:
    """Take elements from `x` where `condition` is true and from `y` elsewhere, without waiting.

    With only a condition, this is `nonzero(condition)`, which waits.

    >>> v = gp.asarray([-1.0, 2.0])
    >>> gp.where(v > 0, v, 0).tolist()
    [0.0, 2.0]
    """
    if y is _ABSENT:
        if x is not _ABSENT:
            raise ValueError("where: give both x and y, or neither")
        return _selecting.nonzero(condition)
    device = _operands.common_device("where", (condition, x, y))
    condition = _uploading.operand("where", device, condition)
    x, y = _uploading.operand("where", device, x), _uploading.operand("where", device, y)
    form = _where_form(device._capabilities, _operands.promotion_key(x), _operands.promotion_key(y))
    return applied(device, form, (condition, x, y))


@cache
def _where_form(device: Capabilities, *keys: Any) -> Form:
    promoted = np.result_type(*(key() if isinstance(key, type) else key for key in keys))
    dtype = device.fit(dt.canonical(promoted))
    return form_of(WHERE, (dt.BOOL, dtype, dtype), dtype)


def clip(
    a: Any,
    min: Any = None,
    max: Any = None,
    out: DeviceArray | None = None,
    *,
    a_min: Any = None,
    a_max: Any = None,
    where: Any = True,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
    order: Any = "K",
) -> DeviceArray:
    """Limit `a` to the range from `min` to `max`; None is no limit. A NaN in any of them stays.

    `a_min` and `a_max` are NumPy's older names for the limits.

    >>> gp.clip(gp.arange(5), 1, 3).tolist()
    [1, 1, 2, 3, 3]
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("clip: a limit is given twice, as min or max and as a_min or a_max")
    low, high = a_min if min is None else min, a_max if max is None else max
    usual = out is None and where is True and dtype is None and (casting, order) == _USUAL
    real = isinstance(a, DeviceArray) and a.dtype.kind == "f"
    if usual and real and type(low) in (int, float) and type(high) in (int, float):
        limited: DeviceArray = _functions.minimum(high, _functions.maximum(low, a))
        return limited
    targets = targets_of("clip", out, 1)
    a = as_array("clip", a, low, high, where, *targets)
    device = a.device
    if a.dtype.kind in "iu":  # a Python integer may lie outside the dtype if it limits nothing
        low = None if type(low) is int and low <= np.iinfo(a.dtype).min else low
        high = None if type(high) is int and high >= np.iinfo(a.dtype).max else high
    limits = {
        name: _uploading.operand("clip", device, limit)
        for name, limit in (("maximum", low), ("minimum", high))
        if limit is not None
    }
    operands = [a, *limits.values()]
    mask = None if where is True else _uploading.mask_operand("clip", device, where)
    common = _operands.promoted(operands) if dtype is None else device._capabilities.permit(dtype)
    if casting == "unsafe":
        fit_for_targets("clip", device, common, targets)
    expr = _operands.as_expr(device, a, a.dtype)
    if not limits:
        expr = _compute.compute(device, "maximum", expr, expr, dtype=common, casting=casting)
    for name, limit in limits.items():
        # The second operand wins a tie, so a zero in a keeps its sign.
        bound = limit
        expr = _compute.compute(device, name, bound, expr, dtype=common, casting=casting)
    return deliver("clip", device, [expr], operands, targets, mask, casting, order)[0]


def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> DeviceArray:
    """Take each element from the first choice whose condition holds there, or from `default`.

    >>> x = gp.arange(4)
    >>> gp.select([x < 1, x < 3], [-1, 10 * x], 7).tolist()
    [-1, 10, 20, 7]
    """
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            "select: expected as many conditions as choices, and at least one; "
            f"got {len(condlist)} and {len(choicelist)}"
        )
    device = _operands.common_device("select", (*condlist, *choicelist, default))
    conditions = [_uploading.operand("select", device, condition) for condition in condlist]
    if any(np.dtype(_operands.promotion_key(condition)).kind != "b" for condition in conditions):
        raise TypeError("select: every condition must be boolean")
    choices = [_uploading.operand("select", device, choice) for choice in (*choicelist, default)]
    dtype = _operands.result_type(device, choices)
    expr = _operands.as_expr(device, choices[-1], dtype)
    for condition, choice in zip(conditions[::-1], choices[-2::-1], strict=True):
        mask, chosen = condition, choice
        expr = _compute.select(device, mask, chosen, expr, dtype)
    return _operands.new_result(device, expr, ())


def piecewise(
    x: Any, condlist: Any, funclist: Sequence[Any], *arguments: Any, **options: Any
) -> DeviceArray:
    """Evaluate a function that is defined in pieces. The result has the dtype of `x`.

    Each piece is a number, or a function that is called with the elements for which its condition
    holds, which waits for their count. A later piece wins, and one extra piece fills the rest.

    >>> x = gp.asarray([-2.0, 3.0])
    >>> gp.piecewise(x, [x < 0], [gp.square, 1]).tolist()
    [4.0, 1.0]
    """
    listed = isinstance(condlist, list | tuple)
    x = as_array("piecewise", x, *(condlist if listed else [condlist]))
    if np.ndim(condlist[0]) if listed else np.ndim(condlist) > 1:
        conditions = list(condlist)
    else:  # one condition, unless these are the truth values of several at one point
        conditions = list(condlist) if x.ndim == 0 and np.ndim(condlist) else [condlist]
    masks = [_conversion.asarray(condition, bool, device=x.device) for condition in conditions]
    if len(funclist) == len(masks) + 1:
        masks.append(select(masks, [False] * len(masks), True))
    if len(funclist) != len(masks):
        raise ValueError(
            f"piecewise: {len(masks)} conditions need {len(masks)} or {len(masks) + 1} pieces, "
            f"not {len(funclist)}"
        )
    result = _filled.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (inside := x[mask]).size:
            result[mask] = piece(inside, *arguments, **options)
    return result
