"""CLBlast and gpuarray on the same buffers and queue, and the differences in docs/opencl.md."""

import ctypes

import numpy as np
import pytest

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal
from support.strategies import small_values

pytestmark = pytest.mark.clblast

NOT_IMPLEMENTED, INVALID_DIMENSION = -1024, -1017
NAN = float("nan")


@pytest.fixture(scope="module")
def clblast(default_device):
    """Call a routine. A vector is a buffer, an offset and an increment; a 0-d view has no last."""
    library = ctypes.CDLL("libclblast.so.1")

    def call(name, n, *arguments, status=0):
        words = [ctypes.c_size_t(n)]
        for value in arguments:
            if isinstance(value, gp.DeviceArray):
                vector = value.reshape(-1)
                words += [ctypes.c_void_p(vector.buffer.int_ptr), ctypes.c_size_t(vector.offset)]
                words += [ctypes.c_size_t(vector.inc)] * value.ndim
            else:
                words.append(ctypes.c_float(value))
        queue = ctypes.byref(ctypes.c_void_p(default_device.queue.int_ptr))
        assert getattr(library, f"CLBlast{name}")(*words, queue, None) == status

    yield call
    default_device.queue.finish()
    library.CLBlastClearCache()


def number(clblast, name, *vectors, dtype=None):
    result = gp.zeros(4, dtype or (gp.uint32 if name[0] == "i" else vectors[0].dtype))[2, ...]
    clblast(name, len(vectors[0]), result, *vectors)
    return result


def single(*values):
    return gp.asarray(values, gp.complex64 if np.iscomplexobj(values) else gp.float32)


UPDATES = {
    "Sswap": lambda x, y, z: ((x, y), lambda: gp.blas.swap(x, y)),
    "Sscal": lambda x, y, z: ((1.5, x), lambda: gp.blas.scal(1.5, x)),
    "Scopy": lambda x, y, z: ((x, y), lambda: gp.blas.copy(x, y)),
    "Saxpy": lambda x, y, z: ((1.5, x, y), lambda: gp.blas.axpy(1.5, x, y)),
    "Shad": lambda x, y, z: ((1.5, x, y, 2, z), lambda: gp.hadamard(x, y, 1.5, 2, out=z)),
}


@pytest.mark.parametrize("name", UPDATES)
def test_updates_agree(clblast, name):
    results = []
    for theirs in True, False:
        bases = [gp.asarray(small_values(3010, np.float32, seed)) + 1 for seed in range(3)]
        before = bases[0] * 2  # pending, so CLBlast's write must not reach it
        arguments, ours = UPDATES[name](bases[0][3:3003:3], bases[1][5:1005], bases[2][:2000:2])
        clblast(name, 1000, *arguments) if theirs else ours()
        results.append(gp.stack([*bases, before]))
    assert_equal(results[0], results[1].get())


@pytest.mark.parametrize(
    ("name", "ours", "dtype", "operands"),
    [
        ("Sdot", gp.blas.dot, np.float32, 2),
        ("Cdotu", gp.blas.dotu, np.complex64, 2),
        ("Cdotc", gp.blas.dotc, np.complex64, 2),
        ("Snrm2", gp.blas.nrm2, np.float32, 1),
        ("Sasum", gp.blas.asum, np.float32, 1),
        ("Ssum", gp.blas.sum, np.float32, 1),
    ],
)
def test_totals_agree(clblast, name, ours, dtype, operands):
    vectors = [gp.asarray(small_values(2005, dtype, seed))[5::2] for seed in range(operands)]
    assert_close(number(clblast, name, *vectors), ours(*vectors).get(), ARITHMETIC_ERROR)


@pytest.mark.parametrize("name", ["amax", "amin", "max", "min"])
def test_searches_agree(clblast, name):
    x = gp.asarray(np.random.default_rng(0).normal(size=1000).astype(np.float32))
    assert int(number(clblast, f"iS{name}", x)) == int(getattr(gp.blas, f"i{name}")(x))


def test_a_solver_step_alternates_between_the_libraries_without_waiting(clblast):
    x, y = single(1, 2, 3), single(4, 5, 6)
    clblast("Saxpy", 3, 2, x * x, y)
    y.axpy(number(clblast, "Sdot", x, y), x)
    clblast("Sscal", 3, 0.5, y)
    assert y.tolist() == [55, 110.5, 168]


def test_only_clblast_spreads_a_nan_through_a_zero_factor(clblast):
    x, y, z = single(NAN), single(1), single(NAN)
    assert gp.axpy(0, x, y.copy()).tolist() == gp.hadamard(y, y, out=z.copy()).tolist() == [1]
    clblast("Shad", 1, 1, y, y, 0, z)
    clblast("Saxpy", 1, 0, x, y)
    assert_equal(gp.concatenate([y, z]), np.float32([NAN, NAN]))


@pytest.mark.parametrize(("scale", "theirs"), [(2.0**100, np.inf), (2.0**-100, 0)])
def test_only_clblasts_norm_leaves_the_range(clblast, scale, theirs):
    x = single(3 * scale, 4 * scale)
    assert (float(number(clblast, "Snrm2", x)), float(x.nrm2())) == (theirs, 5 * scale)


def test_clblast_gives_complex_sizes_a_complex_element(clblast):
    x = single(3 - 4j)
    assert_equal(number(clblast, "Scasum", x), np.complex64(7))
    assert_equal(x.asum(), np.float32(7))


@pytest.mark.parametrize(
    ("name", "values", "theirs", "ours"),
    [
        ("iSamax", (1, -7, 7, 1, 2), 2, 1),
        ("iSamax", (1, NAN, 3), 2, 1),
        ("iCamax", (1, 4 + 4j, -7), 2, 1),
        ("iCmax", (3 + 3j, 5, -7), 1, 2),
        ("iCmin", (3 + 3j, 5, -7), 2, 1),
    ],
)
def test_ties_nan_and_complex_searches(clblast, name, values, theirs, ours):
    x = single(*values)
    assert int(number(clblast, name, x)) == theirs
    assert int(getattr(gp.blas, f"i{name[2:]}")(x)) == ours


def test_clblast_counts_positions_within_the_buffer(clblast):
    x = single(9, 9, 1, 9, 2, 9, 7, 9, 3)[2::2]
    assert (int(number(clblast, "iSamax", x)), int(x.iamax())) == (6, 2)


def test_what_only_gpuarray_does(clblast):
    x, y = single(1, 2), single(3, 4)
    clblast("Sscal", 0, 2, x, status=INVALID_DIMENSION)
    clblast("Srot", 2, x, y, 0, 1, status=NOT_IMPLEMENTED)
    assert float(x[:0].nrm2()) == 0
    assert [v.tolist() for v in x.rot(y, 0, 1)] == [[3, 4], [-1, -2]]
