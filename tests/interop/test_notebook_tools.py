"""What people do with an array in a notebook: look at it, plot it and tabulate it."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gpuarray as gp
from support.counting import counted
from support.device import WIDEST

pytestmark = pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")


def test_the_html_has_values_shape_dtype_and_device(default_device):
    device = default_device._masked(name="<b>Cheap & fast")
    x = gp.arange(10**6, dtype=gp.int32, device=device).reshape(1000, -1)
    with counted() as counts:
        text = "".join(ElementTree.fromstring(x._repr_html_()).itertext())
    assert repr(x) in text and "999999" in text
    assert text.endswith("shape (1000, 1000), int32, on <b>Cheap & fast")
    assert counts.bytes_to_host <= 7 * 7 * 4


def test_matplotlib_takes_device_arrays():
    host = np.arange(12.0).reshape(3, 4)
    a, axes = gp.asarray(host), Figure().subplots()
    (alone,), (paired,) = axes.plot(a[0] * 2), axes.plot(a[:, 0], a[:, 1])
    assert alone.get_xydata().tolist() == [[0, 0], [1, 2], [2, 4], [3, 6]]
    assert paired.get_xydata().tolist() == host[:, :2].tolist()
    assert axes.imshow(a.T + 1).get_array().tolist() == (host.T + 1).tolist()
    assert axes.scatter(a[0], a[1]).get_offsets().tolist() == host[:2].T.tolist()
    assert axes.hist(a.ravel(), 3)[0].tolist() == [4, 4, 4]
    assert [bar.get_height() for bar in axes.bar(a[0], a[1])] == host[1].tolist()
    assert [bar.get_width() for bar in axes.barh(host[0], a[2])] == host[2].tolist()


def test_pandas_takes_device_arrays_in_one_download():
    host = np.arange(600, dtype=np.float32).reshape(200, 3)
    a = gp.asarray(host)
    with counted() as counts:
        series = pd.Series(a[:, 0] + 1)
    assert counts.launches <= 1
    pd.testing.assert_series_equal(series, pd.Series(host[:, 0] + 1))
    pd.testing.assert_frame_equal(pd.DataFrame({"a": a[:, 1]}), pd.DataFrame({"a": host[:, 1]}))
    pd.testing.assert_frame_equal(pd.DataFrame(a), pd.DataFrame(host))


def _assigned(frame, key, value):
    frame.loc[key] = value
    return frame


@pytest.mark.parametrize(
    "call",
    [
        lambda frame, a: frame[a[0] > 1],
        lambda frame, a: frame.iloc[a[0] > 1],
        lambda frame, a: frame.iloc[:, a[0] > 1],
        lambda frame, a: frame[a > 5],
        lambda frame, a: _assigned(frame, (a[0] > 1, 2), -1.0),
        lambda frame, a: frame.assign(total=a.sum()),
    ],
)
def test_pandas_takes_masks_and_scalars(call):
    host = np.arange(16, dtype=WIDEST).reshape(4, 4)
    actual, expected = (call(pd.DataFrame(host * 2), a) for a in (gp.asarray(host), host))
    pd.testing.assert_frame_equal(actual, expected)
