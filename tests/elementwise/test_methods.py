"""A ufunc's reduce, accumulate, reduceat, outer and at."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.kernels._operations import ELEMENTWISE
from support.compare import SUM_ERROR, assert_close, assert_equal
from support.strategies import small_values

BINARY = [name for name in ELEMENTWISE if getattr(np, name).nin == 2]


def both(name, method, host, *arguments, **options):
    return (
        getattr(getattr(xp, name), method)(xp.asarray(host), *arguments, **options)
        for xp in (gp, np)
    )


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("method", ["reduce", "accumulate", "reduceat"])
def test_dtypes_and_refusals_are_numpys(name, method):
    """The arrays are empty, so nothing is compiled."""
    arguments = [[0, 1]] if method == "reduceat" else []
    for dtype in bool, np.uint8, np.int32, np.float16, np.complex64:
        host = np.ones((3, 0), dtype)
        try:
            expected = getattr(getattr(np, name), method)(host, *arguments)
        except TypeError:
            with pytest.raises(TypeError):
                getattr(getattr(gp, name), method)(host, *arguments)
        else:
            assert_equal(getattr(getattr(gp, name), method)(host, *arguments), expected)


@pytest.mark.parametrize(("name", "dtype"), [("add", np.int8), ("subtract", np.float16)])
@given(data=st.data())
def test_reduceat_of_a_vector(name, dtype, data):
    n = data.draw(st.sampled_from([2, 255, 256, 1000, 33000, 70001]))
    near_groups = st.builds(lambda k, d: (128 * k + d) % n, st.integers(0, 600), st.integers(-1, 1))
    indices = data.draw(st.lists(st.integers(0, n - 1) | near_groups, min_size=2, max_size=9))
    indices = sorted(indices) if data.draw(st.booleans()) else indices
    assert_equal(*both(name, "reduceat", small_values(n, dtype), indices))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_reduceat_along_each_axis(axis):
    host = np.random.default_rng(0).normal(size=(5, 300, 4)).astype(np.float32)
    host[1, 200, 2] = np.nan
    view, indices = np.s_[::-1, :, ::-1], [0, 3, 1, 1, 2]
    actual = gp.maximum.reduceat(gp.asarray(host)[view], gp.asarray(indices, np.uint8), axis)
    assert_equal(actual, np.maximum.reduceat(host[view], indices, axis))


def test_reduceat_sums_long_runs_accurately():
    host = np.random.default_rng(0).uniform(0, 1, 1 << 20).astype(np.float32)
    expected = np.add.reduceat(host.astype(np.float64), [0, 77]).astype(np.float32)
    assert_close(gp.add.reduceat(host, [0, 77]), expected, SUM_ERROR)


def test_reduceat_with_dtype_and_an_out_that_overlaps():
    x = gp.asarray([0.5, 1.5, 2.5, 3.5])
    out = x[2:]
    assert gp.add.reduceat(x, [0, 1], dtype=np.int32, out=out) is out
    assert x.tolist() == [0.5, 1.5, 0, 6]
    assert gp.add.reduceat(x, []).shape == (0,)


@pytest.mark.parametrize(
    ("indices", "error"),
    [([0, 4], IndexError), ([-1], IndexError), ([[0]], ValueError), (np.ones(1), TypeError)],
)
def test_reduceat_refuses_bad_indices(indices, error):
    for given_indices in indices, gp.asarray(indices):
        with pytest.raises(error, match=r"add\.reduceat"):
            gp.add.reduceat(gp.zeros(4), given_indices)


@pytest.mark.parametrize("method", ["reduce", "accumulate"])
@pytest.mark.parametrize(("name", "axis"), [("subtract", 0), ("divide", -1), ("hypot", 0)])
def test_folds_take_numpys_order(name, axis, method):
    host = np.random.default_rng(0).uniform(0.5, 2, (37, 70)).astype(np.float32).T
    actual, expected = both(name, method, host, axis)
    assert_close(actual, expected, SUM_ERROR if name == "hypot" else 0)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (5, {}),
        (5, {"axis": None, "keepdims": True}),
        (5, {"initial": 100}),
        (0, {"initial": 100}),
        (5, {"axis": ()}),
        ((), {}),
    ],
)
def test_options_of_an_ordered_reduce(shape, options):
    actual, expected = both("subtract", "reduce", small_values(shape, np.int64), **options)
    assert_equal(actual, expected)
    assert gp.isscalar(actual) == np.isscalar(expected)


def test_folds_without_an_answer():
    for call in (
        lambda xp: xp.subtract.reduce(xp.ones((2, 2)), axis=None),
        lambda xp: xp.subtract.reduce(xp.ones(0)),
        lambda xp: xp.sin.reduce(xp.ones(2)),
        lambda xp: xp.power.accumulate(xp.asarray([2, -1])),
        lambda xp: xp.add.reduceat(xp.ones(2), [0, 1], out=xp.ones(3)),
    ):
        for xp in np, gp:
            with pytest.raises(ValueError):
                call(xp)
    with pytest.raises(ValueError):  # NumPy's is a TypeError from 2.6
        gp.divmod.accumulate(gp.ones(2))


def test_outer():
    a, b = small_values((2, 3), np.int8), small_values(4, np.float32)
    assert_equal(gp.subtract.outer(gp.asarray(a), b), np.subtract.outer(a, b))
    assert gp.less.outer(2, gp.asarray(b)).shape == (4,)


def test_at_through_numpys_ufunc(recwarn):
    x = gp.asarray([1, 2, 3])
    np.multiply.at(x, [0, 2, 0], [2, 5, 3])
    gp.negative.at(x, gp.asarray([1, 2, 2]))
    assert x.tolist() == [6, -2, 15]
    assert not recwarn


def test_a_run_of_powers_may_start_with_a_negative_base():
    host = np.array([2, 3, -2, 2])
    for starts in [0, 2], [2, 0, 2], [3, 2]:
        assert_equal(gp.power.reduceat(gp.asarray(host), starts), np.power.reduceat(host, starts))
    with pytest.raises(ValueError, match="negative"):
        gp.power.reduceat(gp.asarray(host), [0, 3])


def test_numpy_answers_what_the_device_lacks():
    x = gp.asarray([1, 2, 3])
    with pytest.warns(gp.HostFallbackWarning, match="associative"):
        assert gp.subtract.reduce(x, where=x != 2, initial=10) == 6
    with pytest.warns(gp.HostFallbackWarning, match="signature"):
        assert_equal(gp.add(x, x, signature="ff->f"), np.float32([2, 4, 6]))
