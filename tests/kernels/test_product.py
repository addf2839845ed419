"""The matrix-product skeleton in every kernel shape, whatever the device."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close, assert_equal
from support.counting import counted
from support.device import all_held
from support.strategies import small_values

pytestmark = pytest.mark.planned

VARIANTS = {
    "gpu": {"kernel_shape": "gpu", "compute_units": 1},  # one unit gets the largest tiles soon
    "gpu, small groups": {"kernel_shape": "gpu", "max_group_size": 48, "local_bytes": 16384},
    "cpu": {"kernel_shape": "cpu-loops"},
}


@pytest.fixture(scope="module", params=VARIANTS, autouse=True)
def _each_shape(request, default_device):
    with default_device._masked(**VARIANTS[request.param]):
        yield


def check(left, right, dtype=np.float32, view=lambda a, b: (a, b)):
    a, b = small_values(left, dtype), small_values(right, dtype, seed=1)
    assert_equal(gp.matmul(*view(gp.asarray(a), gp.asarray(b))), np.matmul(*view(a, b)))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((131, 259), (259, 271)),  # past the edges of tiles, in all three directions
        ((1001, 8), (8, 8)),
        ((7, 9001), (9001, 7)),  # the depth is split
        ((1001, 3, 3), (1001, 3, 3)),
        ((3, 1, 2, 13, 21), (5, 1, 21, 30)),
    ],
)
def test_shapes(left, right):
    check(left, right)


@pytest.mark.parametrize(
    "dtype", all_held(np.int32, np.uint64, np.float64, np.complex64, np.complex128)
)
def test_dtypes(dtype):
    check((131, 70), (70, 133), dtype)


def test_transposed_reversed_and_offset_operands():
    check((80, 40), (45, 41), view=lambda a, b: (a[1::2, 3:].T, b[::-1, :0:-1].T))


def test_split_depth_of_a_stack():
    check((2, 7, 5001), (2, 5001, 7))


def test_nan_and_infinity_stay_in_their_rows_and_columns():
    a, b = small_values((7, 21), np.float32), small_values((21, 7), np.float32, seed=1)
    a[6, 20], a[0, 0], b[20, 6] = np.inf, np.nan, -np.inf
    assert_equal(gp.asarray(a) @ gp.asarray(b), (a[:, :, None] * b).sum(axis=1))


def test_long_float32_sums_keep_their_digits():
    a = np.random.default_rng(0).random((7, 300_000), np.float32)
    exact = a.astype(float) @ a.T.astype(float)
    assert_close(gp.asarray(a) @ gp.asarray(a.T.copy()), exact.astype(np.float32), SUM_ERROR)


def test_broadcast_stacks_of_thin_products_take_little_memory():
    # More compute units would each get a share of the depth.
    with gp.default_device()._masked(compute_units=1):
        x, y = (gp.asarray(np.ones(shape, "f")) for shape in ((48, 1, 4, 2048), (1, 48, 2048, 4)))
        with counted() as work:
            product = x @ y
    assert_equal(product, np.full((48, 48, 4, 4), 2048, "f"))
    assert work.extra_bytes <= x.nbytes
