"""Users' own functions, written in OpenCL C."""

import pickle

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels._custom import renumbered
from support.compare import assert_equal, assert_same_bits
from support.counting import counted
from support.strategies import small_values

blend = gp.elementwise("a, b, t", "a + t * (b - a)", name="blend")


@pytest.mark.parametrize(
    ("first", "second", "weight"), [(np.float32, np.int8, 0.25), (np.int16, np.uint8, 3)]
)
def test_broadcasts_and_promotes(first, second, weight):
    a, b = small_values((3, 1), first), small_values(70, second, 1)[::-2]
    assert_equal(blend(gp.asarray(a), b, weight), a + weight * (b - a))


def test_float16_is_rounded_once():
    a, b = np.random.default_rng(0).normal(size=(2, 100)).astype(np.float16)
    x, y, t = a.astype(np.float32), b.astype(np.float32), np.float16(0.3)
    assert_same_bits(blend(a, b, 0.3), (x + t * (y - x)).astype(np.float16))


@pytest.mark.planned
def test_fuses_with_itself_its_namesakes_and_a_reduction():
    host = small_values(100, np.float32)
    x = gp.asarray(host)
    twin = gp.elementwise("a, b, t", "a + t * (b - a)", name="blend")
    namesake = gp.elementwise("GROUP", "T LANES = 2; return GROUP * LANES;", name="blend")
    with counted() as counts:
        total = namesake(blend(x, twin(x, 0, 0.5), 2) + x * x).sum()
    assert counts.launches <= 1
    assert_equal(total, 2 * (host * host).sum())


def test_later_calls_compile_nothing():
    x = gp.asarray(small_values(9, np.float32))
    blend(x, 1, 0.5).get()
    with counted() as counts:
        blend(x, 7, 0.125).get()
    assert counts.compiles == 0


def test_declared_types_and_result_dtype():
    escapes = gp.elementwise(
        "float2 c, int most",
        """float2 z = 0;  // returns early
        for (int k = 0; k < most; k++) {
            z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
            if (dot(z, z) > 4) return k;
        }
        return most;""",
        dtype=np.int16,
    )
    points = gp.asarray([0, 1, 1j, 2 + 2j, 0.5], np.complex64)
    assert_equal(escapes(points, 20), np.array([20, 2, 20, 0, 4], np.int16))
    with pytest.raises(TypeError, match="input most from float64 to int32"):
        escapes(points, 2.5)
    with pytest.raises(OverflowError):
        escapes(points, 2**40)


def test_a_boolean_result_is_zero_or_one():
    truth = gp.elementwise("x", "x * 256", dtype=bool)
    assert_equal(truth(gp.arange(3)).view(np.uint8), np.array([0, 1, 1], np.uint8))


def test_out_and_where():
    x = gp.asarray([-1, 2, 3], np.float32)
    assert blend(x, 0, 0.5, out=x, where=x > 0) is x
    assert x.tolist() == [-1, 1, 1.5]


def test_the_most_inputs():
    names = [f"x{n}" for n in range(26)]
    total = gp.elementwise(", ".join(names), " + ".join(names))
    assert total(gp.arange(2), *range(25)).tolist() == [300, 301]


def test_a_pickle_holds_the_text():
    copy = pickle.loads(pickle.dumps(gp.elementwise("x, int n", "x > n", dtype=bool, name="above")))
    assert repr(copy) == "<gpuarray elementwise above(x, int n)>"
    assert copy(gp.arange(3), 1).tolist() == [False, False, True]


def test_a_compile_error_is_shown_against_the_text_and_spoils_nothing():
    x = gp.arange(3, dtype=np.float32) + 1
    broken = gp.elementwise("x", "T y = x;\nreturn y + no_such_name;", name="broken")
    with pytest.raises(ValueError, match=r"broken\(x: float32\) doesn't compile") as caught:
        broken(x, out=x)
    assert "no_such_name" in str(caught.value).partition("   1 | ")[0]
    assert str(caught.value).endswith("   2 | return y + no_such_name;\n     |            ^")
    assert x.tolist() == [1, 2, 3]


def test_places_in_nvidias_log_are_given_in_the_users_text():
    program = 'prelude\n#line 1 "expression"\nfirst\nsecond\n#line 1 "fraction_test"\nthird'
    log = "<kernel>:1:1: a\n<kernel>:4:12: b\n<kernel>:6:3: c"
    assert renumbered(log, program) == "<kernel>:1:1: a\nexpression:2:12: b\nfraction_test:1:3: c"


@pytest.mark.parametrize("text", ["x * 0.5f", "if (x < 0) return x * 0.5f; return x;"])
def test_a_fraction_is_not_dropped_silently(text):
    with pytest.raises(TypeError, match="floating-point value"):
        gp.elementwise("x", text)(gp.arange(3))


@pytest.mark.parametrize(
    ("parameters", "text", "options", "cause"),
    [
        ("", "1", {}, "distinct names"),
        ("x, x", "x", {}, "distinct names"),
        ("x * 2", "x", {}, "distinct names"),
        ("float32 x", "x", {}, "not one of"),
        ("x", "x", {"name": "my function"}, "identifier"),
        ("x", "#define K 2\nx * K", {}, "preprocessor"),
        ("x", "if (x > 0) return x;", {}, "must end with a return"),
        ("x", "T y = x; y * 2;", {}, "no return"),
        ("x", " // nothing", {}, "empty"),
        (", ".join(f"x{n}" for n in range(27)), "x0", {}, "at most 26"),
    ],
)
def test_bad_definitions(parameters, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        gp.elementwise(parameters, text, **options)


def test_bad_calls():
    x = gp.zeros(3)
    with pytest.raises(TypeError, match="takes 3 inputs, got 2"):
        blend(x, x)
    with pytest.raises(TypeError, match="no complex arithmetic"):
        blend(x, x, 1j)
    with pytest.raises(TypeError, match="must be a string"):
        gp.elementwise(["x"], "x")
