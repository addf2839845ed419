"""Filled arrays, ranges, grids, triangles and windows, against NumPy."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import FUNCTION_ERROR, assert_close, assert_equal_if_held, assert_same_bits
from support.counting import counted
from support.device import WIDEST, as_held, for_widest, held
from support.oracle import agree
from support.strategies import Twin, numbered, small_shapes

SIZE, DIAGONAL = st.integers(0, 5), st.integers(-6, 6)
DTYPE = st.sampled_from([None, np.int16])
NUMBER = st.integers(-9, 9) | st.floats(-9, 9).map(lambda value: round(value, 2))


def end(xp, number):
    """NumPy spaces numbers in the precision of the ends, and a device in its widest."""
    return number if xp is gp else WIDEST(number)


def same_bits_if_held(got, want, scale):
    assert_equal_if_held(got, want, scale)
    if got.dtype == want.dtype:
        assert_same_bits(got, want)


def same_type(got, want):
    assert (got.shape, got.dtype) == (want.shape, held(want.dtype))


@given(small_shapes() | st.integers(-1, 3), DTYPE, st.sampled_from("CFK"))
def test_filled(shape, dtype, order):
    agree(lambda xp: [xp.zeros(shape, dtype, order), xp.ones(shape, dtype, order)])
    agree(lambda xp: xp.empty(shape, dtype, order), compare=same_type)


@given(
    st.sampled_from([(), 2, (3, 2), (2, 3)]),
    st.sampled_from([True, -3, 2**63, 40_000, 2.5, 1j, np.float32(1.5), [1, 2]]),
    DTYPE,
)
def test_full(shape, value, dtype):
    agree(lambda xp: xp.full(shape, value, None if value == 1j else dtype))


@given(small_shapes().flatmap(numbered), DTYPE, st.sampled_from("KACF"), st.none() | small_shapes())
def test_like(x, dtype, order, shape):
    options = {"dtype": dtype, "order": order, "shape": shape}
    agree(lambda xp, a: [xp.zeros_like(a, **options), xp.ones_like(a, **options)], x)
    agree(lambda xp, a: xp.full_like(a, 2.5, **options), x)
    agree(lambda xp, a: xp.empty_like(a, **options), x, compare=same_type)


@given(st.lists(NUMBER, min_size=1, max_size=3), st.sampled_from([None, np.int16, np.float32]))
def test_arange(bounds, dtype):
    agree(lambda xp: xp.arange(*bounds, dtype=dtype), compare=partial(same_bits_if_held, scale=9))


@given(NUMBER, NUMBER, st.integers(-1, 9), st.booleans(), DTYPE)
def test_linspace(start, stop, num, endpoint, dtype):
    def call(xp):
        if dtype is None:
            return xp.linspace(end(xp, start), end(xp, stop), num, endpoint, True)
        samples, step = xp.linspace(start, stop, num, endpoint, True, dtype)  # these are exact
        return samples, step if xp is gp else WIDEST(step)

    agree(call)


@pytest.mark.parametrize("axis", [0, -1])
def test_spaces_between_arrays(axis):
    x = Twin.of(np.array([1, 2.5, 4], WIDEST))
    agree(lambda xp, a: xp.linspace(a, 4, 7, retstep=True, axis=axis), x)
    close = partial(assert_close, error=FUNCTION_ERROR)
    agree(lambda xp, a: xp.logspace(0, 2, 4, base=a, axis=axis), x, compare=close)
    agree(lambda xp, a: xp.geomspace(a, 30, 4, axis=axis), x, compare=close, layout=False)


@given(NUMBER, NUMBER, SIZE, st.booleans())
def test_logarithmic_spaces(start, stop, num, endpoint):
    close = partial(assert_close, error=FUNCTION_ERROR)
    agree(lambda xp: xp.logspace(start, stop, num, endpoint, 2.0), compare=close)
    if start * stop >= 0:
        agree(lambda xp: xp.geomspace(start, stop, num, endpoint), compare=close)


def test_geomspace_hits_both_ends():
    assert gp.geomspace(-3, -7000, 5).tolist()[::4] == [-3, -7000]
    agree(lambda xp: xp.geomspace(1j, -8, 4), compare=partial(assert_close, error=FUNCTION_ERROR))


@given(SIZE, st.none() | SIZE, DIAGONAL, st.sampled_from("CF"))
def test_eye_and_tri(n, m, k, order):
    agree(lambda xp: [xp.eye(n, m, k, np.int8, order), xp.identity(n), xp.tri(n, m, k)])


@pytest.mark.parametrize("name", ["diag", "diagflat", "tril", "triu"])
@given(small_shapes(1).flatmap(numbered), DIAGONAL)
def test_triangles(name, x, k):
    agree(lambda xp, a: getattr(xp, name)(a, k), x, layout=False)


@given(small_shapes(), st.booleans(), st.booleans(), st.sampled_from(["xy", "ij", "yx"]))
def test_meshgrid(lengths, copy, sparse, indexing):
    lines = [Twin.of(np.arange(n, dtype=np.int32) + n) for n in lengths]
    results = agree(
        lambda xp, *x: tuple(xp.meshgrid(*x, copy=copy, sparse=sparse, indexing=indexing)), *lines
    )
    assert (results is None) == (indexing == "yx")


@given(small_shapes(0, 2), st.booleans())
def test_indices_and_fromfunction(shape, sparse):
    agree(lambda xp: xp.indices(shape, np.int32, sparse))
    agree(lambda xp: xp.fromfunction(lambda *index, last: [*index, last], shape, last=3))


@given(
    st.lists(
        st.tuples(st.integers(-3, 0), st.integers(0, 3), st.sampled_from([1, 0.4, 3j, 1j])),
        min_size=1,
        max_size=2,
    )
)
def test_grids_from_slices(axes):
    key = tuple(slice(*axis) for axis in axes) if len(axes) > 1 else slice(*axes[0])
    agree(lambda xp: xp.mgrid[key], compare=partial(same_bits_if_held, scale=3))
    agree(lambda xp: xp.ogrid[key], compare=partial(same_bits_if_held, scale=3))


@given(st.integers(-1, 9))
def test_windows(n):
    names = "bartlett", "blackman", "hamming", "hanning"
    agree(lambda xp: [xp.kaiser(n, 5), *(getattr(xp, name)(n) for name in names)])


def test_constructors_cost_no_memory_inside_an_expression():
    with counted() as counts:
        i, j = gp.ogrid[:300, :300]
        total = (gp.eye(300) * gp.linspace(0, 299, 300) + gp.ones((300, 300)) * (i - j)).sum()
        assert total.item() == 299 * 150
    assert counts.extra_bytes < 300 * 300


@pytest.mark.parametrize("n", [20_000, np.uint16(20_001), 20_002.0])
@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning", "kaiser"])
@pytest.mark.planned
def test_a_long_window_is_computed_on_the_device(name, n):
    arguments = (n, 8.6) if name == "kaiser" else (n,)
    with counted() as counts:
        window = getattr(gp, name)(*arguments).get()
    assert (counts.launches, counts.bytes_to_device) == (1, 0)
    expected = as_held(getattr(np, name)(*arguments))
    np.testing.assert_allclose(window, expected, 0, for_widest(1e-14), strict=True)


def test_linspace_is_numpys_from_2_6_on():
    """Earlier versions follow the ends' order in memory, and give NaN between equal infinities."""
    ends = gp.asarray([[np.inf, 0], [-np.inf, 2]], np.float32).T
    samples = gp.linspace(ends, ends, 3)
    assert samples.flags.c_contiguous and samples.tolist() == [ends.tolist()] * 3
    assert gp.linspace(np.inf, np.inf, 3, dtype=np.float32).tolist() == [np.inf] * 3
