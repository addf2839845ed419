"""Objects with arithmetic of their own keep it when `gpuarray` stands in for `numpy`."""

from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal

COLUMN = pd.Series([3.0, np.nan, 1.5, 4.0], index=list("abcd"))
METHODS = ["sum", "prod", "mean", "std", "var", "min", "max", "argmin", "argmax", "all"]


@pytest.mark.parametrize("name", METHODS)
def test_reductions_of_a_column_skip_what_is_missing(name):
    assert getattr(gp, name)(COLUMN) == getattr(np, name)(COLUMN)


def test_a_missing_value_is_not_true():
    assert not gp.any(COLUMN * 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.cumsum(COLUMN),
        lambda xp: xp.cumprod(COLUMN),
        lambda xp: xp.round(COLUMN / 7, 2),
        lambda xp: xp.clip(COLUMN, xp.asarray([2.0, 3.0])[0], None),
        lambda xp: xp.clip(COLUMN, a_min=2, a_max=3.5),
        lambda xp: xp.log(COLUMN, dtype=xp.float32),
        lambda xp: xp.add(COLUMN, COLUMN[::-1]),
        lambda xp: xp.maximum(xp.arange(4.0), COLUMN),
        lambda xp: np.maximum(xp.arange(4.0), COLUMN),
        lambda xp: xp.std(COLUMN.to_frame(), axis=0, ddof=1),
        lambda xp: xp.matmul(COLUMN.dropna().to_frame().T, COLUMN.dropna()[::-1]),
        lambda xp: COLUMN[xp.isfinite(COLUMN)],
    ],
)
def test_labels_are_kept_and_aligned(call):
    pd.testing.assert_series_equal(call(gp), call(np))


def test_an_output_on_the_device_is_written_or_refused():
    out = gp.zeros(4)
    gp.add(COLUMN, 1, out=out)
    with pytest.raises(ValueError, match="'out' parameter is not supported"):
        gp.cumsum(COLUMN, out=out)
    assert_equal(out, COLUMN.to_numpy() + 1)


@pytest.mark.parametrize(
    "call", [lambda xp, a: xp.mean(a, axis=0), lambda xp, a: xp.subtract(xp.sqrt(a), a.T)]
)
def test_a_data_array_keeps_its_names_and_its_device(call):
    host = np.array([[1.0, np.nan], [4.0, 9.0]])
    actual, expected = (call(xp, xr.DataArray(xp.asarray(host))) for xp in (gp, np))
    assert actual.dims == expected.dims
    assert_close(actual.data, expected.data, ARITHMETIC_ERROR)


def test_a_dask_array_stays_lazy():
    total = gp.sum(gp.multiply(da.arange(6, chunks=3).to_backend("gpuarray"), gp.arange(6)))
    assert isinstance(total, da.Array)
    assert_equal(total.compute(), 55)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
@pytest.mark.parametrize(
    "call",
    [
        lambda a, m: a * m,
        lambda a, m: m * a * a,
        lambda a, m: (a - m) * a,
        lambda a, m: (m - a) * a,
        lambda a, m: a[0, 1] * m * a,
    ],
)
def test_the_product_with_a_matrix_is_the_matrix_product(call):
    host, matrix = np.array([[1, 2], [3, 4]]), np.matrix([[0, 1], [5, 7]])
    assert call(gp.asarray(host), matrix).tolist() == call(host, matrix).tolist()


def test_objects_that_are_numbers_convert_to_a_given_dtype():
    column = pd.Series([Fraction(1, 2), np.float32(2), np.True_, gp.arange(3).sum()])
    assert_equal(gp.asarray(column, float), [0.5, 2, 1, 3])
