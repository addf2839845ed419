"""What libraries written against the array API standard ask of a namespace and its arrays."""

import array_api_compat
import numpy as np
import pytest

import gpuarray as gp
from support.compare import ALL, INEXACT, INTEGER, assert_equal
from support.device import held


def test_array_api_compat_finds_the_namespace(default_device):
    x, other = gp.arange(3), default_device._masked()
    assert array_api_compat.array_namespace(x, x[0], 1.5) is gp
    assert array_api_compat.device(array_api_compat.to_device(x, other)) is other
    assert x.__array_namespace__(api_version=gp.__array_api_version__) is gp
    with pytest.raises(ValueError, match=r"2025\.12"):
        x.__array_namespace__(api_version="2019.01")


def test_inspection_follows_the_device(default_device):
    info, weak = gp.__array_namespace_info__(), default_device._masked(float64=False)
    assert info.default_device() in info.devices()
    assert info.capabilities() == np.__array_namespace_info__().capabilities()
    assert info.dtypes(device=default_device._masked(float64=True)) == {
        np.dtype(dtype).name: dtype
        for dtype in [*ALL, np.float64, np.complex128]
        if dtype is not np.float16
    }
    assert list(info.dtypes(device=weak, kind=("bool", "real floating"))) == ["bool", "float32"]
    with weak:
        assert info.default_dtypes()["complex floating"] == np.complex64
    with pytest.raises(TypeError, match="devices"):
        info.dtypes(device="cpu")


@pytest.mark.parametrize("dtype", ALL)
def test_promotion_is_numpys(dtype):
    x = gp.empty(1, dtype)
    for other in [*ALL, True, 1, 1.5, 1j, np.float32(1)]:
        expected = held(np.result_type(dtype, other))
        assert gp.result_type(x, other) == np.result_type(x, other) == expected
    for other in ALL:
        assert gp.promote_types(dtype, other) == held(np.promote_types(dtype, other))
        assert gp.can_cast(x, other, "same_kind") == np.can_cast(dtype, other, "same_kind")


def test_promotion_without_float64_matches_arithmetic(default_device, monkeypatch):
    monkeypatch.delenv("GPUARRAY_FLOAT64", raising=False)
    x = gp.arange(3, device=default_device._masked(float64=False))
    assert gp.result_type(x, 1.5) == (x * 1.5).dtype == np.float32
    assert gp.result_type(x, np.float64) == np.float64


@pytest.mark.parametrize("dtype", INEXACT + INTEGER)
def test_limits_are_python_numbers(dtype):
    if dtype in INTEGER:
        ours, theirs, names = gp.iinfo(gp.empty(1, dtype)), np.iinfo(dtype), ["min", "max", "bits"]
    else:
        ours, theirs = gp.finfo(gp.empty(1, dtype)), np.finfo(dtype)
        names = ["eps", "max", "tiny", "smallest_subnormal", "resolution", "nmant", "maxexp"]
    assert (ours.dtype, repr(ours)) == (theirs.dtype, repr(theirs))
    for name in names:
        assert type(getattr(ours, name)) in (int, float)
        assert getattr(ours, name) == getattr(theirs, name)


def test_dlpack_goes_through_the_host():
    host = np.arange(6, dtype=np.float32).reshape(2, 3)[:, ::-1]
    x = gp.from_dlpack(host)
    assert_equal(x, host)
    assert x.__dlpack_device__() == (4, gp.devices().index(x.device))
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), host, strict=True)
    for share in (
        lambda: np.from_dlpack(x),
        lambda: np.from_dlpack(x, device="cpu", copy=False),
        lambda: gp.from_dlpack(host, copy=False),
    ):
        with pytest.raises(BufferError):
            share()


def test_dlpack_shares_between_device_arrays(default_device):
    x = gp.arange(3)
    shared, copied = gp.from_dlpack(x), gp.from_dlpack(x, copy=True)
    moved = gp.from_dlpack(x, device=default_device._masked())
    x[0] = 7
    assert (int(shared[0]), int(copied[0]), int(moved[0])) == (7, 0, 0)
    assert moved.device is not x.device
