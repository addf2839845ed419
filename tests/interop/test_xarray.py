"""A DataArray keeps its device array on the device."""

import numpy as np
import pytest
import xarray as xr

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close
from support.counting import counted
from support.device import as_held

pytestmark = pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")

HOST = as_held(np.random.default_rng(0).random((120, 8)))
HOST[2, 2] = HOST[50:55, 3] = np.nan
CALLS = {
    "arithmetic": lambda x: np.sqrt(x * x + 1) / x.T,
    "alignment": lambda x: x + x[2:] + x.time / 100,
    "sum": lambda x: x.sum("station") / 8,
    "anomaly": lambda x: x - x.mean("time"),
    "std": lambda x: x.std("station", ddof=1),
    "max": lambda x: x.max(),
    "count": lambda x: x.count("time"),
    "median": lambda x: x.median("station"),
    "where": lambda x: x.where(x > 0.5),
    "three-way where": lambda x: xr.where(x > 0.5, x, -x).fillna(0),
    "rolling mean": lambda x: x.rolling(time=5).mean(),
    "centred rolling mean": lambda x: x.rolling(time=4, center=True, min_periods=1).mean(),
    "selection": lambda x: x.sel(time=[3, 1, 7]),
    "shift": lambda x: x.shift(time=1),
    "groups": lambda x: x.groupby(x.time % 2).mean(),
    "weights": lambda x: x.weighted(x.fillna(0)).mean("time"),
    "chunks": lambda x: x.chunk(time=50).mean("time").compute(),
}


def labelled(data):
    return xr.DataArray(data, dims=("time", "station"), coords={"time": np.arange(len(data))})


@pytest.mark.parametrize("name", CALLS)
def test_results_are_numpys_and_stay_on_the_device(name):
    x = labelled(gp.asarray(HOST))
    with counted() as work:
        got = CALLS[name](x)
    want = CALLS[name](labelled(HOST))
    assert got.dims == want.dims
    assert_close(got.data, want.data, SUM_ERROR, scale=np.fmax(abs(want.data), 1))
    if name != "chunks":  # Dask names an array by its values
        assert work.bytes_to_host < 64  # a few flags


def test_values_come_back_when_asked_for():
    x = labelled(gp.asarray(HOST))
    xr.testing.assert_identical(x.as_numpy(), labelled(HOST))
    assert "DeviceArray" in repr(x)
