"""`gp.sparse.csr_array` beside SciPy's."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as solvers

import gpuarray as gp
from gpuarray.ops.sparse import validation
from gpuarray.sparse import csr_array
from support.compare import SUM_ERROR, assert_close, assert_equal, assert_same_bits
from support.counting import counted
from support.device import WIDEST, WIDEST_COMPLEX
from support.strategies import small_values

LENGTHS = {
    "even": [5] * 1500,
    "uneven": [0, 0, 255, 256, 257, 1, 70_000, 0, 513, *[0] * 5000, 2, 9000],
    "one row": [3],
    "no entries": [0, 0],
    "no rows": [],
}


def matrix(lengths, dtype=np.float32, columns=37):
    """Its indices are unsorted, and repeat."""
    indptr = np.cumsum([0, *lengths])
    indices = np.random.default_rng(0).integers(columns, size=indptr[-1])
    data = small_values(int(indptr[-1]), dtype)
    return sp.csr_array((data, indices, indptr), (len(lengths), columns))


def assert_same_matrix(got, want):
    host = got.get()
    assert isinstance(got, csr_array) and isinstance(host, sp.csr_array)
    assert (got.shape, got.dtype, got.nnz) == (want.shape, want.dtype, want.nnz)
    np.testing.assert_array_equal(host.toarray(), want.toarray())


@pytest.mark.parametrize("shape", ["gpu", "cpu-loops"])
def test_products_with_what_follows(shape, default_device):
    with default_device._masked(kernel_shape=shape):
        for lengths in LENGTHS.values():
            host = matrix(lengths)
            a, x = csr_array(host), small_values((host.shape[1], 3), np.float32)
            assert_equal(a @ gp.asarray(x), host @ x)
            assert_equal(a @ gp.asarray(x)[::-1, 1], host @ x[::-1, 1])
            assert_equal(a @ x[:, :0], host @ x[:, :0])


@pytest.mark.parametrize("lengths", LENGTHS)
def test_products_with_what_comes_before(lengths):
    host = matrix(LENGTHS[lengths])
    a, y = csr_array(host), small_values((2, host.shape[0]), np.float32)
    assert_equal(gp.asarray(y) @ a, y @ host)
    assert_equal(y[0] @ a, y[0] @ host)


@pytest.mark.parametrize(
    ("stored", "other"),
    [
        (np.bool, np.bool),
        (np.int8, np.int8),
        (np.uint8, np.int64),
        (np.float32, WIDEST_COMPLEX),
        (np.complex64, WIDEST),
    ],
)
def test_dtypes_are_scipys(stored, other):
    host = matrix([3, 0, 600, 1], stored)
    a, x = csr_array(host), small_values(37, other)
    assert_equal(a @ x, host @ x)
    assert_equal(a.rmatvec(x[:4]), host.T.conj(copy=True) @ x[:4])
    assert_equal(a.diagonal(1), host.diagonal(1))


def test_half_precision_is_summed_in_single():
    a = csr_array((np.ones(3000, np.float16), np.zeros(3000, int), [0, 3000]))
    assert_equal(a @ gp.ones(1, np.float16), np.float16([3000]))


def test_64_bit_indices(monkeypatch):
    monkeypatch.setattr(validation, "index_dtype", lambda *_: np.dtype(np.int64))
    a = csr_array(host := matrix([3, 600, 1]))
    assert a.indices.dtype == a.T.indptr.dtype == np.int64
    assert_equal(a.T @ (a @ np.ones(37, np.float32)), host.T @ (host @ np.ones(37, np.float32)))


def test_long_rows_are_accurate_and_repeat_bit_for_bit():
    host = matrix(LENGTHS["uneven"])
    host.data = np.random.default_rng(0).random(host.nnz, np.float32)
    x = np.random.default_rng(1).random(37, np.float32)
    first = csr_array(host) @ x
    assert_close(first, (host.astype(float) @ x).astype(np.float32), SUM_ERROR)
    assert_same_bits(csr_array(host) @ x, first.get())


def test_nan_stays_in_its_rows():
    a = csr_array(sp.csr_array(np.float32([[1, 0], [0, 0], [0, 2]])))
    assert_equal(a @ np.float32([np.nan, np.inf]), np.float32([np.nan, 0, np.inf]))


def test_a_product_is_one_launch_and_no_transfer():
    a, x = csr_array(matrix(LENGTHS["even"])), gp.ones(1500, np.float32)
    gp.evaluate(a @ (a.T @ x))
    with counted() as work:
        gp.evaluate(a @ (a.T @ x))
    assert work.launches <= 2 and work.bytes_to_host == work.bytes_to_device == 0


@pytest.mark.parametrize("lengths", ["uneven", "no entries"])
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_diagonals_and_sums(lengths, dtype):
    host = matrix(LENGTHS[lengths], dtype)
    wide = sp.csr_array(
        (host.data.astype(host.data.sum().dtype), host.indices, host.indptr), host.shape
    ).toarray()
    for a, want in (csr_array(host), wide), (csr_array(host).T, wide.T):
        for k in 0, 3, -6, 36, -37, 10**12:
            assert_equal(a.diagonal(k), want.diagonal(min(k, 10**6)).astype(dtype))
        for axis in None, 0, -1:
            assert_equal(a.sum(axis), want.sum(axis))


def test_a_rows_sum_is_cut_to_an_integer_at_its_end():
    a = csr_array((np.float32([0.5, 0.75, 1.5]), [0, 1, 0], [0, 2, 3]))
    assert_equal(a.sum(1, np.int32), np.int32([1, 1]))


@pytest.mark.parametrize("form", [sp.coo_array, sp.csc_matrix, sp.dia_array, sp.lil_matrix])
def test_any_of_scipys_forms(form):
    host = form(np.float32([[1, 0, 2], [3, 4, 0]]))
    assert_same_matrix(csr_array(host), host)
    assert_same_matrix(csr_array(host, dtype=np.int16), host.astype(np.int16))


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a * 2,
        lambda a: np.float32(3) * a.T,
        lambda a: -a / 4,
        lambda a: (a * 1j).T.conj(),
        lambda a: a.T.astype(np.int16),
        lambda a: a.T.T.copy(),
        lambda a: copy.deepcopy(a),
        lambda a: pickle.loads(pickle.dumps(a.T)),
    ],
)
def test_scaling_and_copying(change):
    host = sp.csr_array(np.float32([[1, 0, 2], [3, 4, 0]]))
    a = csr_array(host)
    result = change(a)
    a *= 0
    assert_same_matrix(result, change(host).astype(result.dtype))
    assert result.dtype.kind == change(host).dtype.kind


def test_writes_to_the_values_reach_the_transpose():
    data = gp.asarray([1, 2, 3], np.float32)
    a = csr_array((data, [1, 0, 1], [0, 1, 3]))
    flipped, ones = a.T, gp.ones(2, np.float32)
    assert (flipped @ ones).tolist() == [2, 4]
    data[0] = 5
    assert (flipped @ ones).tolist() == [2, 8]
    a.data *= 2
    assert (flipped @ ones).tolist() == [4, 16]
    flipped /= gp.asarray([2], np.float32).sum()
    assert ((gp.asarray(3, np.float32) * a) @ ones).tolist() == [15, 15]


def test_the_pattern_cannot_be_changed():
    indices = gp.asarray([1, 0], np.int32)
    a = csr_array(([1, 2], indices, [0, 1, 2]))
    indices[0] = 10**9
    for shown in a.indices, a.indptr, a.T.data:
        with pytest.raises(ValueError, match="read-only"):
            shown[0] = 10**9
    assert (a @ [1, 10]).tolist() == [10, 2]


@pytest.mark.parametrize(
    ("indices", "indptr", "shape", "cause"),
    [
        ([0, 2], [0, 1, 2], (2, 2), "index 2 is out of range for 2 columns"),
        ([0, -1], [0, 1, 2], None, "index -1 is out of range"),
        ([0, 2**32], [0, 1, 2], (2, 2), "index 4294967296 is out of range"),
        ([0, 1], [1, 1, 2], None, "start with 0"),
        ([0, 1], [], None, "start with 0"),
        ([0, 1], np.uint8([0, 2, 1]), None, "decrease, but does in row 1"),
        ([0, 1], [0, 1, 3], None, "ends at 3"),
        ([0, 1], [0, 2], (2, 2), "2 rows need 3"),
        ([0], [0, 1], None, "data has 2 elements"),
        ([0, 0.5], [0, 2], None, "must hold integers"),
        ([[0, 1]], [0, 2], None, "must be a vector"),
        ([0, 1], [0, 2], (1, 2, 3), "two numbers"),
    ],
)
def test_bad_indices_are_refused(indices, indptr, shape, cause):
    with pytest.raises(ValueError, match=cause):
        csr_array(([1, 2], indices, indptr), shape)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda a: a @ gp.ones(2)),
        (ValueError, lambda a: gp.ones(3) @ a),
        (ValueError, lambda a: a @ 2),
        (ValueError, lambda a: setattr(a, "data", [1])),
        (ValueError, lambda a: bool(a)),
        (np.exceptions.AxisError, lambda a: a.sum(2)),
        (ValueError, lambda a: a.sum(())),
        (TypeError, lambda a: a @ a.T),
        (TypeError, lambda a: a * gp.ones(2)),
        (TypeError, lambda a: a + 1),
        (TypeError, lambda a: a != a),
        (TypeError, lambda a: gp.dot(a, gp.ones(3))),
        (TypeError, lambda a: csr_array(np.eye(3, dtype=np.float32))),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call(csr_array(([1, 2], [0, 2], [0, 1, 2])))


@pytest.mark.parametrize("solver", [solvers.cg, solvers.gmres, solvers.bicg, solvers.lsqr])
def test_scipys_solvers_take_it(solver):
    host = sp.diags_array([-1, 4, -1], offsets=[-1, 0, 1], shape=(30, 30), dtype=WIDEST)
    b = np.arange(30, dtype=WIDEST)
    got = solver(csr_array(host), b)[0]
    np.testing.assert_allclose(got, solver(host, b)[0], atol=1e-3)
