"""The element-wise functions that aren't ufuncs, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

import gpuarray as gp
from support.compare import FUNCTION_ERROR, assert_close, assert_equal
from support.device import FLOATS, HAS_FLOAT64, WIDEST_COMPLEX, as_held, for_widest
from support.fused import stored_together
from support.strategies import edge_values

# Each has the kinds of dtype that it takes.
EXACT = {
    "where": ("biufc", lambda xp, a, b: xp.where(a, b, 1)),
    "select": ("biufc", lambda xp, a, b: xp.select([a == b, a != 0], [a, b], 1)),
    "clip": ("iuf", lambda xp, a, b: xp.clip(a, b, 100)),
    "clip above": ("iuf", lambda xp, a, b: xp.clip(a, max=b)),
    "clip widely": ("iuf", lambda xp, a, b: xp.clip(a, -1000, 1000)),
    "clip by floats": ("iuf", lambda xp, a, b: a.clip(0.5, 2.5)),
    "round": ("biufc", lambda xp, a, b: xp.round(a)),
    "round to places": ("iufc", lambda xp, a, b: xp.round(a, 2)),
    "round to tens": ("fc", lambda xp, a, b: a.round(-1)),
    "round integers to tens": ("iu", lambda xp, a, b: (a % 100 - 50 * (a < 0)).round(-1)),
    "fix": ("iuf", lambda xp, a, b: xp.fix(a)),
    "nan_to_num": ("biufc", lambda xp, a, b: xp.nan_to_num(a)),
    "nan_to_num with values": ("fc", lambda xp, a, b: xp.nan_to_num(a, nan=1, posinf=2, neginf=3)),
    "isposinf": ("biuf", lambda xp, a, b: xp.isposinf(a)),
    "isneginf": ("biuf", lambda xp, a, b: xp.isneginf(a)),
    "isreal": ("biufc", lambda xp, a, b: xp.isreal(a)),
    "iscomplex": ("biufc", lambda xp, a, b: xp.iscomplex(a)),
    "isclose": ("biufc", lambda xp, a, b: xp.isclose(a, b)),
    "isclose loosely": ("biufc", lambda xp, a, b: xp.isclose(a, b, 0.3, 0.7, equal_nan=True)),
}
APPROXIMATE = {
    "angle": ("biufc", lambda xp, a, b: xp.angle(a, deg=True)),
    "sinc": ("biuf", lambda xp, a, b: xp.sinc(a if xp is gp else as_held(a * 1.0))),
}


def check_all(a, b):
    calls = {n: f for n, (kinds, f) in (EXACT | APPROXIMATE).items() if a.dtype.kind in kinds}
    x, y = gp.asarray(a), gp.asarray(b)
    results = {name: call(gp, x, y) for name, call in calls.items()}
    stored_together(results.values())
    for name, call in calls.items():
        try:
            assert_close(
                results[name], call(np, a, b), FUNCTION_ERROR if name in APPROXIMATE else 0
            )
        except AssertionError as error:
            error.add_note(name)
            raise


DTYPES = [np.bool, np.uint8, np.int64, np.float16, *FLOATS, np.complex64]


@pytest.mark.parametrize("dtype", DTYPES)
def test_edge_values(dtype):
    check_all(*(grid.ravel() for grid in np.meshgrid(*[edge_values(dtype)] * 2)))


@given(st.sampled_from(DTYPES).flatmap(lambda dtype: nps.arrays(dtype, (2, 33))))
def test_any_values(operands):
    check_all(*operands)


def test_rounding_large_integers_is_exact():
    values = [2**62 + 1, -(10**18) - 5, 10**18 + 15]
    assert gp.round(gp.asarray(values), -1).tolist() == [round(value, -1) for value in values]


def test_functions_that_write():
    host = np.array([np.nan, 1.26, -np.inf, 7], np.float32)
    x = gp.asarray(host)
    for xp, array in (gp, x), (np, host):
        assert xp.nan_to_num(array, copy=False, neginf=-9) is array
        assert xp.clip(array, -2, 2, out=array, where=array < 5) is array
        assert xp.round(array, 1, out=array) is array
    assert_equal(x, host)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([1, np.nan], [1, np.nan]),
        ([1, np.inf], [1, np.inf]),
        ([1, 2], [1, 2 + (1e-9 if HAS_FLOAT64 else 1e-6)]),
        ([[1, 1]], [1]),
        ([], []),
    ],
)
def test_whole_array_comparisons(a, b):
    x = gp.asarray(a, np.float64)
    assert gp.array_equiv(x, b) is np.array_equiv(a, b)
    for name in "array_equal", "allclose":
        for equal_nan in False, True:
            expected = getattr(np, name)(a, b, equal_nan=equal_nan)
            assert getattr(gp, name)(x, b, equal_nan=equal_nan) is expected


def test_real_if_close():
    for host in (WIDEST_COMPLEX([1 + 1j * for_widest(size), 2]) for size in (1e-15, 1e-10)):
        assert_equal(gp.real_if_close(gp.asarray(host)), np.real_if_close(host))


def test_piecewise_calls_each_function_with_its_own_elements():
    host = np.arange(-3.0, 4)
    actual, expected = (
        xp.piecewise(x, [x < -1, x > 1], [lambda part: part - part.min(), 5, xp.negative])
        for xp, x in ((gp, gp.asarray(host)), (np, host))
    )
    assert_equal(actual, expected)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda xp, x: xp.where(x, x)),
        (ValueError, lambda xp, x: xp.where(x, x, [1, 2])),
        (ValueError, lambda xp, x: xp.select([x > 0], [1, 2])),
        (ValueError, lambda xp, x: xp.piecewise(x, [x > 0], [1, 2, 3])),
        (TypeError, lambda xp, x: xp.select([x], [1])),
        (TypeError, lambda xp, x: xp.clip(x, 0.5, 1, out=x)),
        (TypeError, lambda xp, x: xp.round(x, 1.5)),
        (TypeError, lambda xp, x: xp.isposinf(x * 1j)),
    ],
)
def test_refusals_are_numpys(error, call):
    for xp in np, gp:
        with pytest.raises(error):
            call(xp, xp.asarray([1, 2, 3]))
