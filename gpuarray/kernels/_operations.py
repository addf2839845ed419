"""The table of element-wise operations. Functions, operators, fusion and tests all read it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

CHEAP, MODERATE, COSTLY = 1, 3, 6


@dataclass(frozen=True, eq=False)
class Op:
    """One element-wise operation.

    `forms` maps kinds of operand to a C expression. The kinds are NumPy's letters b, i, u, f
    and c, taken from the operand `typed_by`. Under f, float16 operands arrive as float and the
    result is rounded to float16; the extra kind e gets their bits instead. In an expression, $a,
    $b and so on are the operands, $T is their C type, $R its real counterpart and $U an unsigned
    type in which arithmetic wraps; $PI and its like are constants of type $R. Named functions
    come from library/, or else from the C text `definitions`.
    """

    name: str
    forms: Mapping[str, str]
    cost: int = CHEAP  # roughly the size of its code, for the budgets on kernel size
    typed_by: int = -1
    definitions: str = ""

    @property
    def type_rule(self) -> np.ufunc:
        """NumPy's ufunc of the same name, which decides the dtypes."""
        rule: np.ufunc = getattr(np, self.name)
        return rule


def _wrapping(sign: str) -> str:
    # Signed overflow is undefined in C, and short operands are promoted to signed int.
    return f"($U)$a {sign} ($U)$b"


def _elementary(name: str) -> Op:
    """A function that OpenCL has for real numbers, and library/ for complex ones."""
    builtin = name.replace("arc", "a")
    return Op(name, {"f": f"{builtin}($a)", "c": f"{builtin}_$T($a)"}, COSTLY)


_TO_RADIANS = {"f": "$a * ($PI / 180)"}
_TO_DEGREES = {"f": "$a * (180 / $PI)"}

_ROWS = (
    Op("add", {"b": "$a | $b", "iu": _wrapping("+"), "fc": "$a + $b"}),
    Op("subtract", {"iu": _wrapping("-"), "fc": "$a - $b"}),
    Op("multiply", {"b": "$a & $b", "iu": _wrapping("*"), "f": "$a * $b", "c": "times_$T($a, $b)"}),
    Op("divide", {"f": "$a / $b", "c": "quotient_$T($a, $b)"}, MODERATE),
    Op("floor_divide", {"iuf": "floor_divide_$T($a, $b)"}, COSTLY),
    Op("remainder", {"iuf": "remainder_$T($a, $b)"}, COSTLY),
    Op("fmod", {"iu": "fmod_$T($a, $b)", "f": "fmod($a, $b)"}, COSTLY),
    Op("gcd", {"iu": "gcd_$T($a, $b)"}, COSTLY),
    Op("lcm", {"iu": "lcm_$T($a, $b)"}, COSTLY),
    Op("power", {"iufc": "power_$T($a, $b)"}, COSTLY),
    Op("float_power", {"fc": "power_$T($a, $b)"}, COSTLY),
    Op("negative", {"iu": "0 - ($U)$a", "e": "$a ^ 0x8000", "fc": "-$a"}),
    Op("positive", {"biuefc": "$a"}),
    Op(
        "absolute",
        {
            "bu": "$a",
            "i": "unsigned_size_$T($a)",
            "e": "$a & 0x7fff",
            "f": "fabs($a)",
            "c": "hypot($a.x, $a.y)",
        },
    ),
    Op("fabs", {"e": "$a & 0x7fff", "f": "fabs($a)"}),
    Op("sign", {"iu": "($a > 0) - ($a < 0)", "fc": "sign_$T($a)"}),
    Op("signbit", {"e": "$a >> 15", "f": "signbit($a) != 0"}),
    Op("copysign", {"e": "($a & 0x7fff) | ($b & 0x8000)", "f": "copysign($a, $b)"}),
    Op("heaviside", {"f": "$a == 0 ? $b : $a > 0 ? 1 : $a < 0 ? 0 : $a"}),
    Op("nextafter", {"e": "nextafter_half($a, $b)", "f": "nextafter_$T($a, $b)"}, MODERATE),
    Op("spacing", {"e": "spacing_half($a)", "f": "spacing_$T($a)"}, MODERATE),
    Op("ldexp", {"f": "ldexp($a, (int)clamp((long)$b, -4096L, 4096L))"}, MODERATE, typed_by=0),
    Op("conjugate", {"iuef": "$a", "c": "($T)($a.x, -$a.y)"}),
    Op("square", {"iu": "($U)$a * ($U)$a", "f": "$a * $a", "c": "times_$T($a, $a)"}),
    Op("reciprocal", {"iu": "reciprocal_$T($a)", "f": "1 / $a", "c": "inverse_$T($a)"}, MODERATE),
    Op("sqrt", {"f": "sqrt($a)", "c": "sqrt_$T($a)"}, MODERATE),
    Op("cbrt", {"f": "cbrt_$T($a)"}, COSTLY),
    Op("hypot", {"f": "hypot($a, $b)"}, COSTLY),
    *map(_elementary, ["exp", "expm1", "log", "log1p"]),
    Op("exp2", {"fc": "exp2_$T($a)"}, COSTLY),
    Op("log2", {"fc": "log2_$T($a)"}, COSTLY),
    Op("log10", {"fc": "log10_$T($a)"}, COSTLY),
    Op("logaddexp", {"f": "logaddexp_$T($a, $b)"}, 2 * COSTLY),
    Op("logaddexp2", {"f": "logaddexp2_$T($a, $b)"}, 2 * COSTLY),
    Op("cos", {"fc": "cos_$T($a)"}, COSTLY),
    *map(_elementary, ["sin", "tan", "sinh", "cosh", "tanh"]),
    *map(_elementary, ["arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"]),
    Op("arctan2", {"f": "atan2($a, $b)"}, COSTLY),
    Op("deg2rad", _TO_RADIANS),
    Op("radians", _TO_RADIANS),
    Op("rad2deg", _TO_DEGREES),
    Op("degrees", _TO_DEGREES),
    Op("rint", {"f": "rint($a)", "c": "($T)(rint($a.x), rint($a.y))"}),
    Op("trunc", {"biu": "$a", "f": "trunc($a)"}),
    Op("floor", {"biu": "$a", "f": "floor($a)"}),
    Op("ceil", {"biu": "$a", "f": "ceil($a)"}),
    # fmax and fmin would drop a NaN; NumPy keeps it.
    Op(
        "maximum",
        {
            "biu": "max($a, $b)",
            "f": "$a > $b || $a != $a ? $a : $b",
            "c": "isnan_$T($a) || less_equal_$T($b, $a) ? $a : $b",
        },
    ),
    Op(
        "minimum",
        {
            "biu": "min($a, $b)",
            "f": "$a < $b || $a != $a ? $a : $b",
            "c": "isnan_$T($a) || less_equal_$T($a, $b) ? $a : $b",
        },
    ),
    Op(
        "fmax",
        {
            "biu": "max($a, $b)",
            "f": "$a > $b || $b != $b ? $a : $b",
            "c": "isnan_$T($b) || less_equal_$T($b, $a) ? $a : $b",
        },
    ),
    Op(
        "fmin",
        {
            "biu": "min($a, $b)",
            "f": "$a < $b || $b != $b ? $a : $b",
            "c": "isnan_$T($b) || less_equal_$T($a, $b) ? $a : $b",
        },
    ),
    Op("equal", {"biuf": "$a == $b", "c": "$a.x == $b.x && $a.y == $b.y"}),
    Op("not_equal", {"biuf": "$a != $b", "c": "$a.x != $b.x || $a.y != $b.y"}),
    Op("less", {"biuf": "$a < $b", "c": "less_$T($a, $b)"}),
    Op("less_equal", {"biuf": "$a <= $b", "c": "less_equal_$T($a, $b)"}),
    Op("greater", {"biuf": "$a > $b", "c": "less_$T($b, $a)"}),
    Op("greater_equal", {"biuf": "$a >= $b", "c": "less_equal_$T($b, $a)"}),
    Op("isnan", {"biu": "0", "f": "$a != $a", "c": "isnan_$T($a)"}),
    Op("isinf", {"biu": "0", "f": "isinf($a) != 0", "c": "isinf($a.x) || isinf($a.y)"}),
    Op("isfinite", {"biu": "1", "f": "isfinite($a) != 0", "c": "isfinite($a.x) && isfinite($a.y)"}),
    Op("logical_and", {"biuf": "$a != 0 && $b != 0", "c": "nonzero_$T($a) && nonzero_$T($b)"}),
    Op("logical_or", {"biuf": "$a != 0 || $b != 0", "c": "nonzero_$T($a) || nonzero_$T($b)"}),
    Op("logical_xor", {"biuf": "($a != 0) != ($b != 0)", "c": "nonzero_$T($a) != nonzero_$T($b)"}),
    Op("logical_not", {"biuf": "$a == 0", "c": "!nonzero_$T($a)"}),
    Op("bitwise_and", {"biu": "$a & $b"}),
    Op("bitwise_or", {"biu": "$a | $b"}),
    Op("bitwise_xor", {"biu": "$a ^ $b"}),
    Op("invert", {"b": "!$a", "iu": "~$a"}),
    Op("bitwise_count", {"iu": "popcount(unsigned_size_$T($a))"}),
    # OpenCL reduces a shift count modulo the width; NumPy shifts every bit out.
    Op("left_shift", {"iu": "($U)$b < 8 * sizeof($T) ? ($U)$a << $b : 0"}),
    Op(
        "right_shift",
        {
            "i": "$a >> (($U)$b < 8 * sizeof($T) ? $b : 8 * sizeof($T) - 1)",
            "u": "$b < 8 * sizeof($T) ? $a >> $b : 0",
        },
    ),
)

ELEMENTWISE: Mapping[str, Op] = {op.name: op for op in _ROWS}

# The ufuncs with two results, each of which is an operation of its own.
PAIRS: Mapping[str, tuple[Op, Op]] = {
    "divmod": (ELEMENTWISE["floor_divide"], ELEMENTWISE["remainder"]),
    "modf": (Op("fraction", {"f": "fraction_$T($a)"}, MODERATE), ELEMENTWISE["trunc"]),
    "frexp": (
        Op("mantissa", {"f": "mantissa_$T($a)"}, MODERATE),
        Op("exponent", {"f": "exponent_$T($a)"}, MODERATE),
    ),
}

# SciPy's functions, and NumPy's i0, which is no ufunc. Their callers choose the dtypes.
SPECIAL: Mapping[str, Op] = {
    op.name: op
    for op in (
        Op("erf", {"f": "erf($a)"}, COSTLY),
        Op("erfc", {"f": "erfc_$T($a)"}, COSTLY),
        Op("gamma", {"f": "gamma_$T($a)"}, 2 * COSTLY),
        Op("gammaln", {"f": "isinf($a) ? $a : lgamma($a)"}, 2 * COSTLY),
        Op("expit", {"f": "expit_$T($a)"}, COSTLY),
        Op("logit", {"f": "logit_$T($a)"}, 2 * COSTLY),
        Op("ndtr", {"f": "ndtr_$T($a)"}, COSTLY),
        Op("i0", {"f": "i0_$T($a)"}, 2 * COSTLY),
    )
}

# Leaves of an expression, and the conversion whose C depends on two dtypes.
LOAD = Op("load", {}, 4)
TABLE = Op("table", {}, 4)  # its value is a pointer, which its user may index
CONSTANT = Op("constant", {})
RANGE = Op("range", {})
CAST = Op("cast", {})

# Operations without a ufunc: their callers choose the dtypes.
COPY = Op("copy", {"biuefc": "$a"})
GATHER = Op("gather", {"b": "$b[$a] != 0", "iuefc": "$b[$a]"}, MODERATE)
WHERE = Op("where", {"i": "choose_$T($a, $b, $c)", "buefc": "$a ? $b : $c"})
FINITE = Op("nan_to_num", {"f": "$a != $a ? $b : !isinf($a) ? $a : $a > 0 ? $c : $d"}, MODERATE)
CLOSE = Op(
    "isclose", {"f": "(fabs($a - $b) <= $d + $c * fabs($b) && isfinite($b)) || $a == $b"}, MODERATE
)
REAL_PART = Op("real", {"c": "$a.x"})
IMAG_PART = Op("imag", {"c": "$a.y"})
FROM_PARTS = Op("complex", {"f": "(${T}2)($a, $b)"})
REAL_TIMES = Op("real_times", {"fc": "$a * $b"})  # real a: no 0 * inf from its imaginary part
MAGNITUDE_SUM = Op("magnitude", {"f": "fabs($a)", "c": "fabs($a.x) + fabs($a.y)"})
# The first operand picks one of the routine's results.
ROTG = Op("rotg", {"fc": "rotg_$T($a, $b, $c)"}, COSTLY)
ROTMG = Op("rotmg", {"f": "rotmg_$T($a, $b, $c, $d, $e)"}, COSTLY)
# These are safe for any operands, so also where their results are dropped. A gather or a user's C
# may not be.
HARMLESS = frozenset([*ELEMENTWISE.values(), CAST, COPY, WHERE])

# $a to the power $b, an int, by whether to invert $a first and whether to take its root first.
_SMALL_POWERS = {
    (False, False): Op("power", {"f": "raised_$T((${T}2)($a, 0), $b)"}, COSTLY, 0),
    (False, True): Op("power", {"f": "raised_$T(precise_root_$T($a), $b)"}, COSTLY, 0),
    (True, False): Op(
        "power", {"f": "raised_$T(precise_inverse_$T((${T}2)($a, 0)), $b)"}, COSTLY, 0
    ),
    (True, True): Op(
        "power", {"f": "raised_$T(precise_inverse_$T(precise_root_$T($a)), $b)"}, COSTLY, 0
    ),
}
_MOST_FACTORS = 31
# The commonest get code of their own, from which the compiler drops the unused steps.
_FIXED_POWERS: Mapping[float, Op] = {
    n: Op("power", {"f": f"raised_$T((${{T}}2)($a, 0), {n})"}, MODERATE, 0) for n in (3, 4)
}
SMALL_POWERS = *_SMALL_POWERS.values(), *_FIXED_POWERS.values()


def small_power(exponent: float) -> tuple[Op, int] | None:
    """An operation that multiplies instead of calling `pow`, and its number of factors.

    The number is a kernel argument, so a loop over exponents compiles once.
    """
    halves = exponent % 1 != 0
    factors = abs(exponent) * (2 if halves else 1)
    if not factors <= _MOST_FACTORS or factors % 1:
        return None
    return _FIXED_POWERS.get(exponent, _SMALL_POWERS[exponent < 0, halves]), int(factors)
