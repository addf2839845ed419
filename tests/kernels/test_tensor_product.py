"""The product on tensor cores, beside NumPy's and the portable kernel's."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close, assert_equal
from support.device import HAS_FLOAT64
from support.sources import recorded_kernels
from support.strategies import small_values
from support.tensor_cores import tensor_cores

pytestmark = [
    pytest.mark.shape("gpu"),
    pytest.mark.planned,
    pytest.mark.parametrize("dtype", [np.float16, *[np.float64, np.complex128] * HAS_FLOAT64]),
]


def product(a, b, view=lambda a, b: (a, b)):
    with tensor_cores(compute_units=1), recorded_kernels() as kernels:
        result = gp.matmul(*view(gp.asarray(a), gp.asarray(b)))
        gp.evaluate(result)
    assert "tensor_product" in {name for _, name in kernels}
    return result


@pytest.mark.parametrize(
    ("left", "right", "view"),
    [
        ((200, 296), (296, 168), lambda a, b: (a, b)),  # large tiles, whole ones and edges
        ((264, 200), (184, 264), lambda a, b: (a.T, b.T)),
        ((2, 1, 61, 45), (3, 88, 33), lambda a, b: (a[..., 1::2, 1:], b[:, ::-2])),
        ((4200, 25), (4200, 31), lambda a, b: (a.T, b)),  # the depth is split
    ],
)
def test_layouts(left, right, view, dtype):
    a, b = small_values(left, dtype), small_values(right, dtype, seed=1)
    exact = np.matmul(*view(a.astype(complex), b.astype(complex)))
    assert_equal(product(a, b, view), (exact if a.dtype.kind == "c" else exact.real).astype(dtype))


def test_rounding_and_special_values_are_the_portable_kernels(dtype):
    a, b = np.random.default_rng(0).standard_normal((2, 40, 40)).astype(dtype)
    a[3, 39], a[7] = np.nan, a[7] * np.finfo(dtype).smallest_normal
    with gp.default_device()._masked(tensor_cores=frozenset()):
        portable = (gp.asarray(a) @ gp.asarray(b)).get()
    assert_close(product(a, b), portable, SUM_ERROR, np.nan_to_num(abs(a)) @ abs(b))
