"""Arrays print as NumPy's do, and download only what is shown."""

import numpy as np
import pytest

import gpuarray as gp
from support.counting import counted


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (5,), (2, 3), (2000,), (7, 300), (40, 2, 50)])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_text_is_numpys(shape, dtype):
    host = (np.random.default_rng(0).normal(size=shape) * 100).astype(dtype)
    x = gp.asarray(host)
    assert str(x) == str(host)
    expected = repr(np.asarray(host)).replace("array", type(x).__name__)
    assert "".join(repr(x).split()) == "".join(expected.split())


def test_a_long_array_downloads_its_edges_only():
    x = gp.asarray(np.arange(1_000_000))[::-1]
    with counted() as counts, np.printoptions(edgeitems=2):
        assert str(x) == "[999999 999998 ...      1      0]"
    assert counts.bytes_to_host == 4 * 8
