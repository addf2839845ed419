"""Every row of the operation table against NumPy, at the edges of every dtype and in between."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.array_api import make_strategies_namespace

import gpuarray as gp
from gpuarray.kernels._operations import COSTLY, ELEMENTWISE, PAIRS
from support.compare import (
    ALL,
    COMPLEX,
    FUNCTION_ERROR,
    ONE_ROUNDING,
    REAL,
    assert_close,
    assert_equal,
    assert_same_bits,
)
from support.device import FLOATS, clear_of_flushing
from support.fused import stored_together
from support.strategies import edge_values
from support.tables import (
    all_functions,
    as_tuple,
    edge_operands,
    has_loop,
    operands_for,
    random_operands,
)

TRIGONOMETRIC = {
    arc + f + h for arc in ("", "arc") for f in ("sin", "cos", "tan") for h in ("", "h")
}
LOGARITHMS = {"log", "log2", "log10", "log1p"}
POWERS = {"power", "float_power"}
SUMS_OF_EXPONENTIALS = {"logaddexp", "logaddexp2"}
APPROXIMATE = {"exp", "exp2", "expm1", "cbrt", "hypot", "arctan2"}
APPROXIMATE |= TRIGONOMETRIC | LOGARITHMS | POWERS | SUMS_OF_EXPONENTIALS
APPROXIMATE_IF_COMPLEX = {"multiply", "divide", "square", "reciprocal", "sqrt", "absolute", "sign"}
# NumPy's own choice between 0 and -0 varies by processor.
EITHER_ZERO = {"maximum", "minimum", "fmax", "fmin"}
# NumPy's complex special values aren't the standard's for these.
FINITE_IF_COMPLEX = {"expm1", "sign", *POWERS}
REMAINDERS = {"floor_divide", "remainder", "divmod"}
NAN, INF = np.nan, np.inf


def loops(names, dtypes):
    pairs = ((name, dtype) for name in sorted(names) for dtype in map(np.dtype, dtypes))
    return [pytest.param(*pair, id=f"{pair[0]}-{pair[1]}") for pair in pairs if has_loop(*pair)]


@cache
def computed(source, dtype):
    operands = source(dtype)
    return operands, all_functions(dtype, [gp.asarray(operand) for operand in operands])


def is_approximate(name, dtype):
    return dtype.kind in "fc" and name in APPROXIMATE | (
        APPROXIMATE_IF_COMPLEX if dtype.kind == "c" else set()
    )


def only(array, wanted):
    return gp.asarray(array.get()[wanted])


def settled(name, operands, *results):
    """Where the result is defined: on a device that flushes, only away from subnormal numbers."""
    steps = [np.fmod(*operands)] if name in REMAINDERS else []
    return clear_of_flushing(*operands, *steps, *results)


def as_reals(values):
    return values.view(values.real.dtype)


@pytest.mark.parametrize(("name", "dtype"), loops([*ELEMENTWISE, *PAIRS], ALL))
def test_edge_values(name, dtype):
    operands, results = computed(edge_operands, dtype)
    operands = operands_for(name, dtype, operands)
    references = as_tuple(getattr(np, name)(*operands))
    if name == "reciprocal" and dtype.kind == "c":  # NumPy gives this for zero from 2.6
        references = (np.where(operands[0] == 0, 1 / operands[0], references[0]),)
    if name == "nextafter":  # as in C and the standard; NumPy's float16 does so from 2.5
        references = (np.where(np.equal(*operands), operands[1], references[0]),)
    wanted = settled(name, operands, *references)
    if dtype.kind == "c" and name in FINITE_IF_COMPLEX:
        wanted &= np.isfinite(operands).all(axis=0)
    if name == "reciprocal" and dtype.kind in "iu":  # NumPy converts an infinity
        wanted &= operands[0] != 0
    for result, reference in zip(results[name], references, strict=True):
        actual, expected = only(result, wanted), reference[wanted]
        if is_approximate(name, dtype):
            assert_close(actual, expected, FUNCTION_ERROR)
        elif name in EITHER_ZERO:
            assert_equal(actual, expected)
        else:
            assert_same_bits(actual, expected)


@pytest.mark.parametrize(
    ("name", "dtype"), loops(TRIGONOMETRIC | LOGARITHMS | {"exp", "sqrt", "cbrt"}, FLOATS + COMPLEX)
)
def test_zeros_have_numpys_signs(name, dtype):
    (a, _), results = computed(edge_operands, dtype)
    finite = np.isfinite(a)
    actual, expected = (
        as_reals(results[name][0].get()[finite]),
        as_reals(getattr(np, name)(a[finite])),
    )
    zero = expected == 0
    np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]))


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("expm1", complex(-0.0, 0), 0j),
        ("expm1", complex(INF, 0), complex(INF, 0)),
        ("expm1", complex(NAN, 0), complex(NAN, 0)),
        ("expm1", complex(-INF, INF), complex(-1, 0)),
        ("expm1", complex(INF, NAN), complex(INF, NAN)),
        ("sign", complex(INF, NAN), complex(NAN, NAN)),
        ("sign", complex(2.5, -INF), complex(0, -1)),
        ("tanh", complex(INF, 2.5), complex(1, 0)),
    ],
)
def test_special_values_of_the_standard(name, value, expected, dtype):
    (a, _), results = computed(edge_operands, np.dtype(dtype))
    place = [str(number) for number in a].index(str(dtype(value)))
    assert_same_bits(only(results[name][0], [place]), np.array([expected], dtype))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [loop for loop in loops([*ELEMENTWISE, *PAIRS], ALL) if not is_approximate(*loop.values)],
)
def test_exact_functions_have_numpys_values(name, dtype):
    operands, results = computed(random_operands, dtype)
    check_exact(name, operands_for(name, dtype, operands), results[name])


def check_exact(name, operands, results):
    references = as_tuple(getattr(np, name)(*operands))
    wanted = settled(name, operands, *references)
    if name == "reciprocal":
        wanted &= operands[0] != 0
    for result, expected in zip(results, references, strict=True):
        assert_equal(only(result, wanted), expected[wanted])


@pytest.mark.parametrize(
    "dtype", [np.dtype(dtype) for dtype in ALL if dtype is not np.float16], ids=str
)
@settings(max_examples=settings.default.max_examples // 4)
@given(data=st.data())
def test_drawn_values(dtype, data):
    arrays = make_strategies_namespace(gp).arrays(dtype, data.draw(st.integers(2, 40)))
    # Copies, so that every example has the graph that the other tests have compiled.
    hosts = [data.draw(arrays).get() for _ in range(2)]
    for name, results in all_functions(dtype, [gp.asarray(host) for host in hosts]).items():
        operands = operands_for(name, dtype, hosts)
        if not is_approximate(name, dtype):
            check_exact(name, operands, results)
        elif dtype.kind == "f":
            check_accuracy(name, operands, results[0])


def precise(name, *operands):
    """NumPy's function in the host's widest floats."""
    wide = [x.astype(np.promote_types(x.dtype, np.longdouble)) for x in operands]
    if name == "log1p":  # NumPy's loses a small complex number in 1 + z
        return np.where(
            abs(wide[0]) < 0.5, 2 * np.arctanh(wide[0] / (2 + wide[0])), np.log1p(*wide)
        )
    if name == "expm1":  # NumPy's makes NaN of an overflow
        return np.where(abs(wide[0].real) < 1, np.expm1(*wide), np.exp(*wide) - 1)
    return getattr(np, name)(*wide)


@pytest.mark.parametrize(
    ("name", "dtype"),
    loops(APPROXIMATE, REAL) + loops(APPROXIMATE - POWERS | {"sqrt", "sign"}, COMPLEX),
)
def test_accuracy(name, dtype):
    operands, results = computed(random_operands, dtype)
    check_accuracy(name, operands_for(name, dtype, operands), results[name][0])


def check_accuracy(name, operands, result):
    dtype = result.dtype
    reference = precise(name, *operands).astype(dtype)
    wanted = settled(name, operands, reference)
    if name == "exp2" and dtype.kind == "c":  # ln 2 times the angle is rounded, as in NumPy
        wanted &= (abs(operands[0].imag) < 4) & (abs(operands[0].imag) > np.finfo(dtype).tiny)
    actual, expected, scale = only(result, wanted), reference[wanted], None
    if name in SUMS_OF_EXPONENTIALS:  # the logarithm may cancel the larger operand
        scale = np.maximum(abs(expected), abs(np.maximum(*operands))[wanted])
    elif dtype.kind == "c" and name not in ("expm1", "exp2", "log1p"):
        scale = np.abs([expected.real, expected.imag])  # each part is accurate on its own
    assert_close(actual, expected, FUNCTION_ERROR, scale)


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers_of_two_are_exact(dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    twos = np.ldexp(dtype(1), exponents)
    assert_equal(gp.log2(twos), exponents.astype(dtype))
    assert_equal(gp.exp2(exponents.astype(dtype)), twos)
    assert_equal(gp.power(2, exponents.astype(dtype)), twos)


@pytest.mark.parametrize("dtype", FLOATS)
def test_logarithms_of_powers_of_ten_are_exact(dtype):
    most = 10 if dtype is np.float32 else 22  # the largest power of ten that is exact
    digits = np.arange(-most, most + 1)
    tens = np.array([f"1e{n}" for n in digits]).astype(dtype)
    assert_equal(gp.log10(tens), digits.astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_whole_powers_are_exact(dtype):
    bases, powers = np.arange(-12, 13)[:, None], np.arange(6 if dtype is np.float32 else 14)
    assert_equal(gp.power(bases.astype(dtype), powers.astype(dtype)), (bases**powers).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_whole_cube_roots_are_exact(dtype):
    roots = np.arange(-250, 250, dtype=dtype)
    assert_equal(gp.cbrt(roots * roots * roots), roots)


@pytest.mark.parametrize("dtype", REAL)
def test_small_powers_are_rounded_once(dtype):
    values = np.append(random_operands(np.dtype(dtype))[0][:2000], edge_values(dtype))
    x = gp.asarray(values)
    for exponent in [*range(-31, 32), -15.5, -2.5, -0.5, 1.5, 15.5]:
        expected = precise("power", values, np.array(exponent)).astype(dtype)
        actual = x**exponent
        # The products carry their rounding errors, which underflow before they do.
        wanted = clear_of_flushing(values, expected, expected * np.finfo(dtype).eps)
        assert_close(only(actual, wanted), expected[wanted], ONE_ROUNDING)
        number = ~np.isnan(expected)
        assert (np.signbit(actual.get()) == np.signbit(expected))[number].all()


@pytest.mark.parametrize(
    ("name", "dtype"),
    loops((name for name, op in ELEMENTWISE.items() if op.cost >= COSTLY), FLOATS)
    + loops(["power", "tanh", "arcsin", "arctanh"], "F"),
)
def test_fusion_and_position_change_no_bit(name, dtype):
    """A compiler may call another form of a math function in a vectorised loop than in its tail."""
    operands, results = computed(random_operands, dtype)
    uploaded = [gp.asarray(operand) for operand in operands_for(name, dtype, operands)]
    with gp.fusion(False):
        for part in np.s_[:], *(np.s_[start : start + 3] for start in range(1, 60, 3)):
            alone = getattr(gp, name)(*(operand[part] for operand in uploaded))
            assert_same_bits(alone, results[name][0][part].get())


@pytest.mark.parametrize("dtype", [np.dtype(dtype) for dtype in FLOATS], ids=str)
def test_broadcasting_changes_no_bit(dtype):
    """A compiler may call a function's scalar form for a value that all its SIMD lanes share."""
    (a, _), results = computed(random_operands, dtype)
    column, ones = gp.asarray(a[:, None]), gp.asarray(np.ones(3, dtype))
    names = sorted(TRIGONOMETRIC | LOGARITHMS | {"exp", "expm1"})
    spread = [getattr(gp, name)(column) * ones for name in names]
    stored_together(spread)
    for name, table in zip(names, spread, strict=True):
        assert_same_bits(table[:, 2], results[name][0].get())


@pytest.mark.parametrize(
    ("dtype", "expected"), [("i2", 0), ("i4", -(2**31)), ("i8", -(2**63)), ("u4", 0), ("u8", 0)]
)
def test_the_reciprocal_of_an_integer_zero_is_numpys_on_x86(dtype, expected):
    assert_equal(gp.reciprocal(gp.asarray([0, 1, 2], dtype)), np.array([expected, 1, 0], dtype))


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_a_real_operand_has_an_imaginary_zero_with_a_sign_that_meets_infinity(name):
    """A compiler that sees this zero may drop it, and put a root on the wrong side of its cut."""
    reals = np.array([0, -0.0, 1, -4, INF, NAN], np.float32)[:, None]
    numbers = edge_values(np.complex64)
    x, z = gp.asarray(reals), gp.asarray(numbers)
    results = [getattr(gp, name)(*pair) for pair in ((x, z), (z, x))]
    stored_together(results)
    for actual, pair in zip(results, ((reals, numbers), (numbers, reals)), strict=True):
        expected = getattr(np, name)(*pair)
        assert_close(actual, expected, FUNCTION_ERROR)
        zero = as_reals(expected) == 0
        assert (np.signbit(as_reals(actual.get())) == np.signbit(as_reals(expected)))[zero].all()


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.where(x > 0, x - x, x),
        lambda xp, x: xp.where(x > 0, x.astype(np.int32), x == x),
        lambda xp, x: xp.arange(256, dtype=np.int32) // x,
        lambda xp, x: xp.maximum.accumulate(x),
    ],
)
def test_choices_between_a_signed_byte_and_a_constant(call):
    host = np.arange(-128, 128, dtype=np.int8)
    assert_equal(call(gp, gp.asarray(host)), call(np, host))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.sqrt(x) ** 2,
        lambda xp, x: xp.rad2deg(xp.deg2rad(x)),
        lambda xp, x: x.astype(np.float16).astype(np.float32),
    ],
)
def test_a_function_and_its_inverse_do_not_cancel(call):
    host = np.float32([-1, 0.1, 0.5, 2, 1e6])
    assert_same_bits(call(gp, gp.asarray(host)), call(np, host))
