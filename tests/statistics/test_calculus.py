"""Differences, derivatives, integrals and interpolation against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import gpuarray as gp
from support.calls import check_call, check_refusal, few_examples
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal, assert_equal_if_held
from support.counting import counted
from support.device import as_held
from support.strategies import NON_FINITE, strided

DATA = as_held(np.random.default_rng(0).normal(0, 3, (4, 9)))
POINTS = as_held(np.cumsum(np.random.default_rng(1).uniform(0.5, 1.5, 9)))


@pytest.mark.parametrize("name", ["diff", "gradient", "trapezoid", "unwrap"])
@few_examples
@given(data=st.data(), shape=array_shapes(max_dims=3, min_side=2))
def test_any_axis_of_any_layout(name, data, shape):
    x = data.draw(strided(shape, np.float64))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    expected = getattr(np, name)(x.host, axis=axis)
    assert_close(getattr(gp, name)(x.device, axis=axis), expected, ARITHMETIC_ERROR, 10)
    x.check()


@given(data=st.data(), n=st.integers(1, 20), ends=st.sampled_from([(), (-7, 9)]))
def test_interpolation_has_the_bits_of_numpy(data, n, ends):
    xp = np.sort(data.draw(arrays(float, n, elements=st.integers(-9, 9), fill=st.nothing())))
    values = st.floats(-5, 5) | st.sampled_from(NON_FINITE)
    fp = data.draw(arrays(float, n, elements=values, fill=st.nothing()))
    x = as_held(np.r_[np.arange(-30, 31) / 3, NON_FINITE])
    assert_equal_if_held(gp.interp(x, xp, fp, *ends), np.interp(x, xp, fp, *ends), 5)


@pytest.mark.planned
def test_interpolation_fuses_into_a_sum_and_integration_is_one():
    x, xp = gp.asarray(DATA), gp.asarray(POINTS)
    with counted() as counts:
        gp.evaluate(gp.interp(2 * x, xp, xp).sum(), gp.trapezoid(x, xp))
    assert counts.launches <= 2 and counts.bytes_to_host == 0


def test_a_later_write_to_the_table_changes_no_result():
    table = gp.asarray(POINTS)
    result = gp.interp(DATA, table, table)
    table[:] = 0
    assert_equal(result, np.interp(DATA, POINTS, POINTS))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, y, x: xp.diff(y, 2, axis=0, prepend=1, append=y[:2]),
        lambda xp, y, x: xp.diff(y > 0),
        lambda xp, y, x: xp.diff(y, 12),
        lambda xp, y, x: xp.ediff1d(y),
        lambda xp, y, x: xp.ediff1d(y.astype(np.float32), to_begin=1, to_end=[[2.5, 3]]),
        lambda xp, y, x: xp.ediff1d(y[:0], to_end=2),
        lambda xp, y, x: xp.gradient(y, 0.5),
        lambda xp, y, x: xp.gradient(y, x[0], x, edge_order=2),
        lambda xp, y, x: xp.gradient(y.T, x, axis=0),
        lambda xp, y, x: xp.gradient(y.astype(np.int8), x[:4], 2, axis=(0, 1)),
        lambda xp, y, x: xp.gradient(y[0].astype(np.float32), x),
        lambda xp, y, x: xp.gradient(xp.asarray([1, 2, np.nan, 4, 8]), [0, 2, 4, 6, 8]),
        lambda xp, y, x: xp.trapezoid(y, x),
        lambda xp, y, x: xp.trapezoid(y, x[:4], axis=0),
        lambda xp, y, x: xp.trapezoid(y * 1j, y),
        lambda xp, y, x: xp.trapezoid(y.astype(np.int32), dx=2),
        lambda xp, y, x: xp.trapezoid(y.astype(np.float32), dx=0.1),
        lambda xp, y, x: xp.trapezoid(x[:1]),
        lambda xp, y, x: xp.unwrap(y, discont=5),
        lambda xp, y, x: xp.unwrap(y.astype(np.float32), period=3),
        lambda xp, y, x: xp.unwrap(y.astype(int), period=4),
        lambda xp, y, x: xp.unwrap(y.astype(int), period=5),
        lambda xp, y, x: xp.interp(y, x, y[0, ::-1], left=x[0], right=np.nan),
        lambda xp, y, x: xp.interp(y.astype(np.float32), [0, 2, 3], [1, 5, -4]),
        lambda xp, y, x: xp.interp(y, x, y[0] + 1j * y[1], left=2j),
        lambda xp, y, x: xp.interp(y, y[0], y[1], period=-4),
        lambda xp, y, x: xp.interp(2.5, x, y[0]),
    ],
)
def test_options(call):
    check_call(call, DATA, POINTS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda xp, y: xp.diff(y, -1), "negative"),
        (lambda xp, y: xp.ediff1d(y.astype(int), to_end=0.5), "can't hold"),
        (lambda xp, y: xp.gradient(y, 1, 2, 3), "3 spacings for 2 axes"),
        (lambda xp, y: xp.gradient(y, y[0], axis=0), "coordinates"),
        (lambda xp, y: xp.gradient(y[:2], edge_order=2), "too small"),
        (lambda xp, y: xp.gradient(y, edge_order=3), "edge_order"),
        (lambda xp, y: xp.trapezoid(y, y[0, :5]), "broadcast"),
        (lambda xp, y: xp.interp(y, y[0], y[0, 1:]), "one length"),
        (lambda xp, y: xp.interp(y, [], []), "not empty"),
        (lambda xp, y: xp.interp(y * 1j, y[0], y[0]), "complex"),
        (lambda xp, y: xp.interp(y, y[0], y[0], period=0), "zero"),
    ],
)
def test_refusals(call, message):
    check_refusal(call, message, DATA)
