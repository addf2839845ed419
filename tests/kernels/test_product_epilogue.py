"""Light work on a GPU's large product runs in that product's kernel, with the same bits."""

from contextlib import nullcontext

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.device import HAS_FLOAT64
from support.strategies import small_values
from support.tensor_cores import tensor_cores

pytestmark = pytest.mark.shape("gpu")

ROWS, DEPTH, COLUMNS = 261, 9, 259


@pytest.fixture(autouse=True)
def _as_a_gpu(default_device):
    with default_device._masked(kernel_shape="gpu"):
        yield


def gemm(xp, a, b, c):
    c[:] = 3 * (a @ b) + 2 * c
    return c


def update_of_a_block(xp, a, b, c):
    c[2:, 1:] -= a[2:] @ b[:, 1:]
    return c


def layer_of_a_stack(xp, a, b, c):
    return xp.maximum(a.reshape(3, -1, DEPTH) @ b + c[0], 0)


def stack_of_products(xp, a, b, c):
    stack = xp.broadcast_to(b, (3, 1, *b.shape))[:, :, :, ::-1]
    return a.reshape(3, -1, DEPTH) @ stack * c[:3, None, None, :1]


def gram_with_a_diagonal(xp, a, b, c):
    return a @ a.T + xp.eye(ROWS, dtype=a.dtype)


def kept(xp, a, b, c):
    product = a @ b
    c += product
    return c * product


def transposed(xp, a, b, c):
    return (a @ a.T).T[::-1] + 1


def into_a_factor(xp, a, b, c):
    c[:] = c[:, :DEPTH] @ b + c
    return c


def factor_written_first(xp, a, b, c):
    product = a @ b
    a[:] = 0
    return product + c


def operands(xp, dtype):
    shapes = (ROWS, DEPTH), (DEPTH, COLUMNS), (ROWS, COLUMNS)
    return [xp.asarray(small_values(shape, dtype, seed)) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize(
    ("program", "dtype", "cores"),
    [
        (gemm, np.float32, nullcontext),
        (layer_of_a_stack, np.float32, nullcontext),
        (update_of_a_block, np.complex64, nullcontext),
        (stack_of_products, np.int32, nullcontext),
        (gram_with_a_diagonal, np.float32, nullcontext),
        (gemm, np.float16, tensor_cores),
        *[(update_of_a_block, np.float64, tensor_cores)] * HAS_FLOAT64,
    ],
)
def test_one_kernel_and_no_temporary(program, dtype, cores):
    with cores():
        a, b, c = operands(gp, dtype)
        with counted() as work:
            gp.evaluate(result := program(gp, a, b, c))
        assert_equal(result, program(np, *operands(np, dtype)))
    assert work.launches == 1
    assert work.extra_bytes < (1.5 * result.nbytes if result is not c else 1)


@pytest.mark.parametrize("program", [kept, transposed, into_a_factor, factor_written_first])
def test_what_cannot_fuse_is_right(program):
    assert_equal(program(gp, *operands(gp, np.float32)), program(np, *operands(np, np.float32)))


def test_rounding_is_that_of_separate_kernels():
    rng = np.random.default_rng(0)
    a, b, c = (rng.standard_normal(x.shape, np.float32) for x in operands(np, np.float32))
    product = (gp.asarray(a) @ gp.asarray(b)).get()
    assert_equal(gemm(gp, *map(gp.asarray, (a, b, c))), 3 * product + 2 * c)


def test_a_loop_fuses_every_turn():
    a, b, c = operands(gp, np.float32)
    with counted() as work:
        for start in range(6):
            gemm(gp, a[start:], b, c[start:])
        gp.evaluate(c)
    host_a, host_b, expected = operands(np, np.float32)
    for start in range(6):
        gemm(np, host_a[start:], host_b, expected[start:])
    assert_equal(c, expected)
    assert work.launches == 6


def test_the_factors_count_among_the_bytes_read():
    a, b, c = operands(gp, np.float32)
    report, read = gp.explain(3 * (a @ b) + 2 * c), a.nbytes + b.nbytes + c.nbytes
    assert f"reads {read} bytes, writes {c.nbytes} bytes" in report
