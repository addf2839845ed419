"""The Fourier passes that a GPU gets for large work, whatever the device."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _fourier
from gpuarray.kernels._fourier_source import Form
from support.compare import FOURIER_ERROR, assert_close
from support.device import all_held
from support.sources import recorded_kernels

pytestmark = pytest.mark.shape("gpu")

SMALL_GROUPS = {"max_group_size": 48, "local_bytes": 16384}


@pytest.mark.parametrize("dtype", all_held(np.complex64, np.complex128))
@pytest.mark.parametrize(
    ("name", "shape", "n", "axis", "limits"),
    [
        ("fft", (9, 1000), None, 1, {}),
        ("ifft", (2**15,), None, 0, SMALL_GROUPS),
        ("rfft", (3, 4096), None, 1, {}),
        ("irfft", (2, 90, 37), 11 * 13, 1, {}),
        ("fft", (5, 1031), None, 1, {}),
        ("irfft", (2, 20_000), 39_989, 1, {}),  # in slices
    ],
)
def test_fixed_passes(name, shape, n, axis, limits, dtype, default_device):
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape))
    host = (real + 1j * imaginary).astype(dtype)

    def transform(xp, x):
        return getattr(xp.fft, name)(x.real[::-1] if name == "rfft" else x, n, axis, "ortho")

    device = default_device._masked(kernel_shape="gpu", compute_units=1, **limits)
    with device, recorded_kernels() as kernels:
        actual = transform(gp, gp.asarray(host))
    assert "fourier_fixed" in {name for _, name in kernels}
    exact = transform(np, host.astype(complex))
    assert_close(actual, exact.astype(transform(np, host).dtype), FOURIER_ERROR, abs(exact).max())


@pytest.mark.parametrize(("n", "bits"), [(3 << 28, 32), (3 << 29, 64)])
def test_an_index_has_room_to_step_past_a_long_line(n, bits, default_device):
    """The loop that writes half a spectrum ends at a point plus the transform's length."""
    device = default_device._masked(kernel_shape="gpu")._capabilities
    source = _fourier.dense_lines(n, 1)._replace(form=Form.REAL)
    target = _fourier.dense_lines(n // 2 + 1, 1)._replace(form=Form.HALF)
    transform = _fourier.Transform(np.dtype(np.complex64), n, 1, 1, source, target, n)
    program, _ = _fourier.plan_passes(transform, device)[-1]
    assert f"#define INDEX_BITS {bits}\n" in program
