"""Conversions between dtypes."""

import warnings

import numpy as np
import pytest

import gpuarray as gp
from support.compare import ALL, assert_same_bits
from support.device import FLOATS, WIDEST_COMPLEX
from support.strategies import edge_values


@pytest.mark.parametrize("source", ALL)
def test_every_cast(source):
    for target in ALL:
        host = edge_values(source)
        if host.dtype.kind in "fc" and np.dtype(target).kind in "iu":  # C defines only these
            host = host[(host.real > (-1 if np.dtype(target).kind == "u" else -128))]
            host = host[host.real < 128]
        with warnings.catch_warnings(action="ignore", category=np.exceptions.ComplexWarning):
            assert_same_bits(gp.asarray(host).astype(target), host.astype(target))


def test_every_float16_widens_exactly():
    host = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    assert_same_bits(gp.asarray(host).astype(gp.float32), host.astype(np.float32))


@pytest.mark.parametrize("dtype", FLOATS)
def test_float16_rounds_once_at_every_halfway_point(dtype):
    exact = np.append(np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(dtype), 65536)
    halfway = ((exact[:-1] + exact[1:]) / 2).astype(dtype)
    host = np.concatenate([halfway, np.nextafter(halfway, 0), -np.nextafter(halfway, np.inf)])
    assert_same_bits(gp.asarray(host).astype(gp.float16), host.astype(np.float16))


def test_casting_rules_and_warnings():
    z = gp.asarray([1 + 2j])
    with pytest.raises(TypeError, match=f"{WIDEST_COMPLEX.__name__}.*float32.*safe"):
        z.astype(gp.float32, casting="safe")
    with pytest.warns(np.exceptions.ComplexWarning):
        assert z.astype(float).tolist() == [1]
    assert z.astype(complex, copy=False) is z


def test_any_byte_viewed_as_bool_counts_once():
    assert int(gp.asarray([0, 2, 255], gp.uint8).view(bool).sum()) == 2


def test_bytes_are_numpys():
    host = np.array([[1, 2], [3, 4]], np.int32)
    for key in (..., 0, (1, 0)):
        assert bytes(gp.asarray(host)[key]) == bytes(host[key])
    with pytest.warns(gp.HostFallbackWarning, match="native byte order"):
        assert gp.asarray(host).astype(">i4").tobytes() == host.astype(">i4").tobytes()


def test_numpy_checks_that_values_survive():
    if np.lib.NumpyVersion(np.__version__) < "2.4.0":
        pytest.skip("this NumPy lacks the rule")
    with pytest.warns(gp.HostFallbackWarning):
        assert gp.asarray([2.0]).astype(int, casting="same_value", subok=False).tolist() == [2]
        with pytest.raises(ValueError, match="same_value"):
            gp.asarray([2.5]).astype(int, casting="same_value")


def test_an_unknown_rule_is_refused_with_nothing_to_convert():
    x = gp.ones(2)
    with pytest.raises(ValueError, match="casting"):
        gp.concatenate([x, x], casting="sane")
    with pytest.raises(ValueError, match="casting"):
        gp.einsum("i", x, casting="sane")


def test_promotion_keeps_a_dtypes_metadata():
    dates = np.dtype("M8", metadata={"zone": 1})
    assert gp.promote_types(dates, dates).metadata == {"zone": 1}
