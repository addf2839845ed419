"""Which calls NumPy answers, what they give, and when they warn."""

import pickle
import warnings
from datetime import timedelta
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal
from support.counting import counted
from support.device import WIDEST, as_held

pytestmark = pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")
HOST = np.array([[1.0, 4.0], [9.0, 16.0]], WIDEST)


def assert_numpys(actual, expected):
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.array(["north", "up"]),
        lambda xp: xp.asarray([None, 2**70]),
        lambda xp: xp.array([(3, 0.5)], [("count", "i4"), ("mass", "f8")]),
        lambda xp: xp.arange("2031-02-26", "2031-03-04", dtype="M8[D]"),
        lambda xp: xp.zeros(2, xp.longdouble),
        lambda xp: xp.full(2, "a"),
        lambda xp: xp.fromiter((c for c in "abc"), "U1"),
        lambda xp: xp.r_[["a"], ["b"]],
        lambda xp: xp.array([1, 515], ">u2"),
        lambda xp: xp.linspace(0, 1, 3, dtype=">f4"),
        lambda xp: xp.zeros_like(HOST.astype(">f4")),
        lambda xp: xp.frombuffer(b"\0\1\2\3", ">i2"),
        lambda xp: xp.mean(np.ma.masked_less(HOST, 2)),
        lambda xp: xp.add.reduce(np.array([1, 2], "m8[s]")),
        lambda xp: xp.zeros_like(xp.ones((2, 3)).T, "U1"),
    ],
)
def test_data_that_no_device_holds_is_numpys_without_a_warning(call):
    assert_numpys(call(gp), call(np))


def test_a_file_is_read_in_the_byte_order_that_is_asked_for(tmp_path):
    HOST.astype(">i2").tofile(path := tmp_path / "data")
    assert_numpys(gp.fromfile(path, ">i2"), np.fromfile(path, ">i2"))
    assert_equal(gp.fromfile(path, "i2"), np.fromfile(path, "i2"))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: x.astype(str),
        lambda xp, x: xp.asarray(x, ">f4"),
        lambda xp, x: xp.array([x, None], object)[1:],
        lambda xp, x: x.view("f4,f4"),
        lambda xp, x: x * np.timedelta64(2, "s"),
        lambda xp, x: np.longdouble(2) * x,
        lambda xp, x: x - np.ma.masked_less(HOST, 2),
        lambda xp, x: xp.where(x > 2, "up", "down"),
        lambda xp, x: xp.ma.masked_less(x, 2),
        lambda xp, x: xp.float32(x),
        lambda xp, x: x.dtype.type(x),
    ],
)
def test_a_copy_of_device_data_for_numpy_is_announced(call):
    with pytest.warns(gp.HostFallbackWarning) as caught:
        actual = call(gp, gp.asarray(HOST))
    assert [warning.filename for warning in caught] == [__file__]
    assert_numpys(actual, call(np, HOST))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.asarray(HOST.astype(">f8")).astype("f8"),
        lambda xp: xp.array(["1.5", "2"], float),
        lambda xp: xp.sqrt(HOST),
        lambda xp: xp.sum(HOST, 0),
        lambda xp: xp.reshape([1, 2], (2, 1)),
        lambda xp: xp.diag(HOST[0]),
        lambda xp: xp.einsum("ij->i", HOST),
        lambda xp: xp.asarray(3.0),
        lambda xp: xp.sort(pd.Series([2.0, 1.0])),
        lambda xp: xp.asarray(HOST.view(np.matrix)),
        lambda xp: xp.sum([xp.ones(2).sum(), 1]),
        lambda xp: xp.loadtxt(["1 2"]),
    ],
)
def test_nothing_else_leaves_the_device(call):
    assert_equal(call(gp), call(np))


def test_a_view_of_a_host_array_beside_a_device_array():
    host, x = np.zeros(3), gp.zeros(3)
    with counted() as counts:
        for view in (*gp.atleast_2d(host, x), *gp.broadcast_arrays(x, host)):
            view += 1
    assert counts.bytes_to_host == counts.bytes_to_device == 0
    assert host.tolist() == x.tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.percentile(pd.Series([1.0, 3.0]), 50),
        lambda xp: xp.linalg.norm(np.ones(4)),
        lambda xp: xp.linalg.slogdet(np.eye(2)).sign,
        lambda xp: xp.average([1, 3], returned=True)[1],
        lambda xp: xp.dot([1, 2], [3, 4]),
        lambda xp: xp.maximum.reduce(HOST[0]),
        lambda xp: xp.sqrt(np.array(4.0)),
        lambda xp: xp.round(2.5),
    ],
)
def test_a_scalar_of_host_data_is_numpys(call):
    actual = call(gp)
    assert isinstance(actual, np.generic)
    assert_numpys(as_held(actual), as_held(call(np)))


def test_pandas_finds_a_missing_result():
    frame = pd.DataFrame({"key": [0, 0, 1], "value": [1.0, 3.0, np.nan]})
    medians = frame.groupby("key")["value"].agg(lambda s: gp.percentile(s, 50))
    assert medians.fillna(0).tolist() == [2, 0]


def test_scalars_of_the_devices_own_functions_follow_the_rule():
    assert_numpys(gp.nrm2([3.0, 4.0]), WIDEST(5))
    assert_numpys(gp.special.expit(0.0), WIDEST(0.5))
    assert gp.special.expit(pd.Series([0.0], ["a"])).to_dict() == {"a": 0.5}


def test_xarray_hands_over_the_device_array_that_it_holds():
    x = gp.asarray(HOST)
    assert gp.asarray(xr.DataArray(x)) is x


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x, out: xp.add(x[0], 1, out=out, where=x[1] > 10),
        lambda xp, x, out: xp.sum(x, 0, None, out),
        lambda xp, x, out: xp.maximum.reduce(x, out=(out,)),
    ],
)
def test_a_numpy_array_can_be_the_output(call):
    actual, expected = np.zeros(2), np.zeros(2)
    assert call(gp, gp.asarray(HOST), actual) is actual
    assert_numpys(actual, call(np, HOST, expected))


def test_polynomials_in_columns_are_evaluated_at_every_point_on_the_device():
    x, polyval = gp.asarray(HOST[0]), gp.polynomial.polynomial.polyval
    with counted() as counts:
        actual = polyval(x, HOST)
    assert counts.bytes_to_host == 0
    assert_equal(actual, np.polynomial.polynomial.polyval(HOST[0], HOST))


@pytest.mark.parametrize(
    "call",
    [
        lambda p, x: p.polynomial.polyval(x, HOST),
        lambda p, x: p.chebyshev.chebval(x, HOST[:1]),
        lambda p, x: p.legendre.leggrid2d(x, x, HOST),
        lambda p, x: p.polynomial.polyvalfromroots(x, HOST[1]),
    ],
)
def test_numpys_own_polynomials_refuse_points_that_they_would_take_for_a_scalar(call):
    x = gp.asarray(HOST[0])
    with pytest.raises(TypeError, match=r"use gp\.polynomial"):
        call(np.polynomial, x)
    with warnings.catch_warnings(action="ignore", category=gp.HostFallbackWarning):
        assert_equal(call(gp.polynomial, x), call(np.polynomial, HOST[0]))


@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.polynomial.Polynomial([1, 2, 3])(x),
        lambda xp, x: xp.polynomial.Chebyshev.fit(x.ravel(), x.ravel() ** 2, 2)(x),
        lambda xp, x: (xp.polynomial.Legendre(x[0]) * x.sum()).deriv()(x),
        lambda xp, x: xp.poly1d(x[0])(x),
        lambda xp, x: (xp.poly1d(x[0]) ** 2 + 1).deriv()(x),
        lambda xp, x: xp.poly1d(x[0], r=True)(x),
    ],
)
def test_numpys_classes_of_polynomials(call):
    assert_close(gp.asarray(call(gp, gp.asarray(HOST))), call(np, HOST), ARITHMETIC_ERROR, 256)


def test_a_profile_lists_what_numpy_answered():
    x = gp.asarray(HOST)
    with gp.profile() as profile:
        gp.sort(["b", "a"]), gp.ravel(HOST), gp.cumsum(pd.Series([1])), gp.linalg.inv(x), gp.sort(x)
    rows = [row for row in profile.rows if row.kind == "numpy"]
    assert [row.name for row in rows] == ["sort", "ravel", "cumsum", "inv"]
    assert {row.file for row in rows} == {__file__}


@pytest.mark.parametrize("function", [gp.sum, gp.amax, gp.add, gp.linalg.norm, gp.blas.dot])
def test_a_function_pickles_by_its_public_name(function):
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("other", [timedelta(days=1), pd.Timedelta("1h"), Fraction(1, 2)])
def test_an_operator_with_an_object_is_numpys(other):
    x = gp.arange(3)
    with pytest.warns(gp.HostFallbackWarning):
        results = x * other, other * x
    for result in results:
        np.testing.assert_array_equal(result, np.arange(3) * other, strict=True)


def test_an_update_with_an_object_that_numpy_refuses_leaves_the_array():
    x = alias = gp.arange(3)
    with pytest.warns(gp.HostFallbackWarning), pytest.raises(TypeError, match="cast"):
        x *= Fraction(1, 2)
    assert x is alias and x.tolist() == [0, 1, 2]


def test_a_comparison_with_a_sparse_array_is_by_elements():
    with pytest.warns(gp.HostFallbackWarning):
        assert (gp.ones((1, 2)) == sparse.csr_array([[1.0, 0.0]])).tolist() == [[True, False]]
