import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.factorisations import placement
from support.compare import FUNCTION_ERROR, assert_close, assert_equal
from support.counting import counted
from support.device import HAS_FLOAT64, as_held
from support.strategies import small_values, strided

DTYPES = st.sampled_from([np.float32, np.float64, np.complex64, np.int16, np.bool])
SHAPES = st.lists(st.sampled_from([3, 1, 2, 40]), min_size=2, max_size=3).map(tuple)
SQUARE = small_values((2, 3, 3), np.float64)
DEFINITE = SQUARE @ SQUARE.mT + np.eye(3)
EXACT_POWER = 5 if HAS_FLOAT64 else 3  # of that matrix, in any order of summation


def test_every_function_of_numpy_exists():
    assert set(np.linalg.__all__) <= set(gp.linalg.__all__)


@given(st.data(), SHAPES, st.sampled_from([2, 1, np.inf, -np.inf, 0, 3, -1, 0.5]), st.booleans())
def test_vector_norms(data, shape, order, keepdims):
    x = data.draw(strided(shape, data.draw(DTYPES), special=()))
    axis = data.draw(st.sampled_from([0, -1, None, (1, 0)]))
    name = "norm" if isinstance(axis, int) else "vector_norm"
    options = {"ord": order, "axis": axis, "keepdims": keepdims}
    # In single precision, NumPy's own sums are the less accurate.
    exact = getattr(np.linalg, name)(x.host.astype(complex), **options)
    dtype = getattr(np.linalg, name)(x.host, **options).dtype
    assert_close(getattr(gp.linalg, name)(x.device, **options), exact.astype(dtype), FUNCTION_ERROR)


@pytest.mark.parametrize("order", [None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norms(order):
    host = small_values((3, 2, 4), np.float32)
    x = gp.asarray(host)
    expected = np.linalg.norm(host, order, (2, 0), keepdims=True)
    assert_close(gp.linalg.norm(x, order, (2, 0), keepdims=True), expected, FUNCTION_ERROR)
    expected = np.linalg.matrix_norm(host, ord=order)
    assert_close(gp.linalg.matrix_norm(x, ord=order), expected, FUNCTION_ERROR)


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([3 * 2.0**100, 4 * 2.0**100], np.float32, 5 * 2.0**100),
        ([3 * 2.0**-100, 4 * 2.0**-100], np.float32, 5 * 2.0**-100),
        ([300, 400], np.float16, 500),
        ([1, np.nan, np.inf], np.float32, np.nan),
        ([1, -np.inf], np.float32, np.inf),
        ([], np.float32, 0),
    ],
)
def test_euclidean_norm_at_the_limits(values, dtype, expected):
    norm = gp.linalg.norm(gp.asarray(values, dtype))
    assert gp.isscalar(norm)
    assert_equal(norm, dtype(expected))


CALLS = {
    "cholesky": lambda la, a: la.cholesky(a, upper=True),
    "cond": lambda la, a: la.cond(a[0], 1),
    "cross": lambda la, a: la.cross(a, a[0], axis=-2),
    "det": lambda la, a: la.det(a[0]),
    "diagonal": lambda la, a: la.diagonal(a, offset=1),
    "eigh": lambda la, a: la.eigh(a, "U"),
    "eigvalsh": lambda la, a: la.eigvalsh(a),
    "inv": lambda la, a: la.inv(a),
    "lstsq": lambda la, a: la.lstsq(a[0, :, :2], a[1, 0]),
    "matrix_power": lambda la, a: tuple(la.matrix_power(a, n) for n in (0, 1, 2, EXACT_POWER, -1)),
    "matrix_rank": lambda la, a: la.matrix_rank(a, tol=a[:, 0, 0]),
    "multi_dot": lambda la, a: la.multi_dot([a[0, 0], a[0, :, :2], a[1, :2], a[1]]),
    "outer": lambda la, a: la.outer(a[0, 0], a[1, 1]),
    "pinv": lambda la, a: la.pinv(a[:, :2], rtol=0.5),
    "qr": lambda la, a: la.qr(a[:, :, :2], "complete"),
    "slogdet": lambda la, a: la.slogdet(a),
    "solve": lambda la, a: la.solve(a, [1, 2, 3]),
    "svd": lambda la, a: la.svd(a[:, :2], full_matrices=False),
    "svdvals": lambda la, a: la.svdvals(a),
    "tensorinv": lambda la, a: la.tensorinv(a[0], 1),
    "tensorsolve": lambda la, a: la.tensorsolve(a[0], a[1, 0]),
    "trace": lambda la, a: la.trace(a, offset=-1),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("module", [gp.linalg, np.linalg], ids=["gpuarray", "numpy"])
def test_results_from_the_host_are_numpys_as_device_arrays(name, module, monkeypatch):
    monkeypatch.setattr(placement, "is_quicker", lambda *_: False)
    host = as_held(DEFINITE)
    got, want = CALLS[name](module, gp.asarray(host)), CALLS[name](np.linalg, host)
    assert getattr(got, "_fields", None) == getattr(want, "_fields", None)
    for mine, theirs in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        assert_equal(mine, theirs)
        assert gp.isscalar(mine) == np.isscalar(theirs)


def test_eigenvalues_are_complex_whatever_their_values():
    values, vectors = np.linalg.eig(DEFINITE)
    got = gp.linalg.eig(gp.asarray(DEFINITE))
    assert_equal(got.eigenvalues, values.astype(complex))
    assert_equal(got.eigenvectors, vectors.astype(complex))
    assert_equal(gp.linalg.eigvals(DEFINITE), np.linalg.eigvals(DEFINITE).astype(complex))


def test_multi_dot_takes_the_cheapest_order():
    column = gp.asarray(np.ones((1000, 2)))
    with counted() as work:
        product = gp.linalg.multi_dot([column, column.T, column])
    assert_equal(product, np.full((1000, 2), 2000.0))
    assert work.extra_bytes < 100_000


def test_without_double_precision_integers_give_float32(default_device):
    with default_device._masked(float64=False):
        assert_equal(gp.linalg.norm(gp.asarray([3, 4])), np.float32(5))
        assert_equal(gp.linalg.inv(gp.asarray([[2]])), np.float32([[0.5]]))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (np.linalg.LinAlgError, lambda xp: xp.linalg.solve(xp.ones((2, 2)), xp.ones(2))),
        (np.linalg.LinAlgError, lambda xp: xp.linalg.cholesky(-xp.ones((2, 2)))),
        (np.linalg.LinAlgError, lambda xp: xp.linalg.matrix_power(xp.ones((2, 3)), 2)),
        (TypeError, lambda xp: xp.linalg.matrix_power(xp.ones((2, 2)), 1.5)),
        (TypeError, lambda xp: xp.linalg.inv(xp.ones((1, 1), xp.float16))),
        (ValueError, lambda xp: xp.linalg.norm(xp.ones(3), "fro")),
        (ValueError, lambda xp: xp.linalg.norm(xp.ones((2, 2)), 3)),
        (ValueError, lambda xp: xp.linalg.norm(xp.ones((2, 2, 2)), 1)),
        (ValueError, lambda xp: xp.linalg.norm(xp.ones((2, 2)), axis=(0, 0))),
        (np.exceptions.AxisError, lambda xp: xp.linalg.norm(xp.ones(3), axis=1)),
        (ValueError, lambda xp: xp.linalg.outer(xp.ones((2, 2)), xp.ones(2))),
        (ValueError, lambda xp: xp.linalg.cross(xp.ones(2), xp.ones(2))),
        (ValueError, lambda xp: xp.linalg.multi_dot([xp.ones(2)])),
    ],
)
def test_refusals_match_numpy(error, call):
    for xp in np, gp:
        with pytest.raises(error):
            call(xp)
