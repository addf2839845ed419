"""Device scalars and pandas, which takes any number but Python's and NumPy's for an object."""

import operator

import numpy as np
import pandas as pd
import pytest

import gpuarray as gp
from support.device import HAS_FLOAT64

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TABLE = pd.DataFrame({"key": [0, 0, 1, 1], "a": [1, 2, 3, None], "b": [4.0, 8, 5, 5]})


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: TABLE.groupby("key").a.agg(lambda s: xp.mean(xp.diff(s))),
        lambda xp: TABLE.groupby("key").a.apply(lambda s: xp.sqrt(xp.square(s.values).mean()) * 2),
        lambda xp: TABLE.groupby("key").apply(lambda g: xp.cov(g.a, g.b)[0, 1]),
        lambda xp: TABLE.apply(lambda column: sum(xp.array(column))),
        lambda xp: TABLE.groupby("key").a.agg(lambda s: xp.asarray([1, np.nan])[s.index[0] // 2]),
    ],
)
def test_a_callbacks_scalars_are_numbers_to_pandas(call):
    actual = call(gp)
    assert actual.isna().any() and actual.dtype.kind == "f"
    pd.testing.assert_series_equal(actual, call(np), check_dtype=HAS_FLOAT64)
    assert isinstance(gp.ones(2).sum(), gp.DeviceArray)


def test_a_pipe_keeps_its_scalars_on_the_device():
    assert isinstance(TABLE.pipe(lambda table: gp.asarray(table.b).sum()), gp.DeviceArray)


@pytest.mark.parametrize("apply", [operator.sub, operator.gt, lambda table, s: s * table])
def test_a_table_and_a_device_scalar_give_a_table_on_the_host(apply):
    pd.testing.assert_frame_equal(apply(TABLE, gp.arange(3.0).max()), apply(TABLE, 2.0))


def test_a_device_scalar_is_a_value_to_replace():
    def replaced(value):
        try:
            return TABLE.b.replace(value, 0).tolist()
        except TypeError:  # as older versions of pandas do for any 0-d array
            return "refused"

    assert replaced(gp.arange(6.0).max()) == replaced(np.asarray(5.0))
    assert replaced(np.asarray(5.0)) in ([4, 8, 0, 0], "refused")
