"""The ways to reduce: each is a template of reducers/ filled in for one dtype."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import c_expression, form_of
from gpuarray.kernels._operations import ELEMENTWISE

# The exponent of two by which the norm scales. It leaves room for 2^39 squares in each sum, and
# keeps the square of the smallest subnormal number normal.
_NORM_SCALE = {dt.FLOAT32: 86, dt.FLOAT64: 600}

# The operations whose operands may be taken in any order, with the value that changes nothing.
_NEUTRAL = {
    **dict.fromkeys(["add", "hypot", "gcd", "bitwise_or", "bitwise_xor"], "0"),
    **dict.fromkeys(["logical_or", "logical_xor"], "0"),
    **dict.fromkeys(["multiply", "lcm", "logical_and"], "1"),
    **dict.fromkeys(["logaddexp", "logaddexp2"], "-INFINITY"),
    "bitwise_and": "~0",
}
_SEEKS_HIGHEST = {"maximum": True, "fmax": True, "minimum": False, "fmin": False}
FOLDABLE = frozenset(_NEUTRAL | _SEEKS_HIGHEST)


@dataclass(frozen=True, eq=False)
class Reducer:
    name: str
    source: str
    input: DType  # never float16, which callers widen
    output: DType
    accumulator_bytes: int  # at most
    positional: bool = False  # the order of the elements matters
    rounds: bool = False  # it defines ROUNDS, for a scan
    scaled: str = "total"  # C for the result


def divided(reducer: Reducer, *, root: bool = False) -> Reducer:
    """Divide a real result by the reduction's divisor, and perhaps take the square root."""
    return _divided(reducer, root)


@cache
def _divided(reducer: Reducer, root: bool) -> Reducer:
    quotient = f"total / ({C_TYPE[reducer.output]})divisor"
    return replace(reducer, scaled=f"sqrt({quotient})" if root else quotient)


@cache
def fold(name: str, dtype: DType) -> Reducer:
    """Reduce by the row `name` of the operation table, which is one of `FOLDABLE`."""
    if name == "add" and dtype.kind in "fc":
        return _total("sum", dtype, "total")
    identity = identity_of(name, dtype)
    source = _fill("fold", dtype, identity=identity, combined=_c(name, dtype, dtype, "a", "b"))
    return Reducer(name, source, dtype, dtype, dtype.itemsize)


@cache
def running_sum(dtype: DType) -> Reducer:
    return Reducer("sum", _fill("running_sum", dtype), dtype, dtype, dtype.itemsize, rounds=True)


@cache
def root_of_sum(dtype: DType) -> Reducer:
    return _total("root_of_sum", dtype, "sqrt(total)")


@cache
def norm(dtype: DType) -> Reducer:
    real = dt.real_counterpart(dtype)
    scale = _NORM_SCALE[real]
    suffix = _templates.type_values(real)["F"]
    both_parts = "include_part(include_part(run, value.x), value.y)"
    source = _fill(
        "norm",
        dtype,
        up=f"0x1p{scale}{suffix}",
        down=f"0x1p-{scale}{suffix}",
        included=both_parts if dtype.kind == "c" else "include_part(run, value)",
    )
    return Reducer("norm", source, dtype, real, 6 * real.itemsize)


@cache
def deviations(dtype: DType) -> Reducer:
    """The sum of real values' squared distances from their mean."""
    return Reducer("deviations", _fill("deviations", dtype), dtype, dtype, 8 + 4 * dtype.itemsize)


@cache
def search(dtype: DType, *, highest: bool) -> Reducer:
    source = _fill(
        "search",
        dtype,
        worst=_extreme(dtype, highest=not highest),
        a_beats_b=_c("greater" if highest else "less", dtype, dt.BOOL, "a", "b"),
        a_is_nan=_c("isnan", dtype, dt.BOOL, "a"),
    )
    name = "argmax" if highest else "argmin"
    return Reducer(name, source, dtype, dt.INT64, 2 * max(8, dtype.itemsize), positional=True)


def _total(name: str, dtype: DType, concluded: str) -> Reducer:
    return Reducer(name, _fill("sum", dtype, concluded=concluded), dtype, dtype, 2 * dtype.itemsize)


def _fill(template: str, dtype: DType, **values: str) -> str:
    return _templates.fill(f"reducers/{template}.cl", _templates.type_values(dtype) | values)


def _c(name: str, dtype: DType, output: DType, *operands: str) -> str:
    return c_expression(form_of(ELEMENTWISE[name], (dtype,) * len(operands), output), operands)


def identity_of(name: str, dtype: DType) -> str:
    """C for the value that a fold by `name` starts from."""
    if name in ("fmax", "fmin") and dtype.kind in "fc":
        return _literal("NAN", "NAN", dtype)
    if name in _SEEKS_HIGHEST:
        return _extreme(dtype, highest=not _SEEKS_HIGHEST[name])
    value = _literal(_NEUTRAL[name], "0", dtype)
    return f"{value} != 0" if dtype is dt.BOOL else f"({C_TYPE[dtype]}){value}"


def _literal(real: str, imag: str, dtype: DType) -> str:
    return f"({C_TYPE[dtype]})({real}, {imag})" if dtype.kind == "c" else real


def _extreme(dtype: DType, *, highest: bool) -> str:
    if dtype.kind in "fc":
        infinity = "INFINITY" if highest else "-INFINITY"
        return _literal(infinity, infinity, dtype)
    if dtype is dt.BOOL or (not highest and np.iinfo(dtype).min == 0):
        return str(int(highest))
    limits = {"short": "SHRT", "ushort": "USHRT"}.get(C_TYPE[dtype], C_TYPE[dtype].upper())
    return f"{limits}_{'MAX' if highest else 'MIN'}"
