"""The device's factorisations, by their backward errors and beside LAPACK's results."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels import _factor
from gpuarray.ops.factorisations import placement
from support.compare import BACKWARD_ERROR, assert_close, assert_equal
from support.counting import counted
from support.device import HAS_FLOAT64, WIDEST, WIDEST_COMPLEX

la = gp.linalg
LIMITS = np.finfo(WIDEST)
BOTH = pytest.mark.parametrize("dtype", [WIDEST, WIDEST_COMPLEX])
RULE = placement.is_quicker


@pytest.fixture(autouse=True)
def _always_on_the_device(monkeypatch):
    monkeypatch.setattr(placement, "is_quicker", lambda *_: True)


def normal(*shape, dtype=WIDEST, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(a):
    return a.mT.conj()


def with_singular_values(rows, values, dtype):
    left, right = (
        np.linalg.qr(normal(n, len(values), dtype=dtype, seed=seed))[0]
        for seed, n in enumerate((rows, len(values)))
    )
    return (left * values @ adjoint(right)).astype(dtype)


def hard_stack(rows, columns, dtype):
    """Random, ill-conditioned, badly scaled in its rows and in its columns, tiny and huge."""
    a, root = normal(rows, columns, dtype=dtype), float(LIMITS.max) ** 0.5
    ill = with_singular_values(rows, np.geomspace(1, 100 * LIMITS.eps, columns), dtype)
    graded = [np.geomspace(root**-0.5, root**0.5, n) for n in (rows, columns)]
    cases = a, ill, a * graded[0][:, None], a * graded[1], a / root**1.5, a * root**1.5
    return np.array(cases, dtype)


def deficient_stack(rows, columns, dtype):
    a = normal(rows, columns, dtype=dtype)
    halved = with_singular_values(rows, np.arange(columns) % 2, dtype)
    return np.array(
        [halved, a * (np.arange(columns) != 1), a * 0, a * 0 + 1, np.eye(rows, columns)], dtype
    )


def size(a, axes=(-2, -1)):
    return abs(a).max(axes, keepdims=True)


def assert_small(residual, scale=1):
    assert (abs(residual) <= BACKWARD_ERROR * LIMITS.eps * scale).all(), np.nanmax(
        abs(residual) / (LIMITS.eps * scale)
    )


def precise(x):
    return x.get().astype(np.clongdouble)


def assert_orthonormal(q):
    """LAPACK too loses more in longer columns: 110 epsilons for a matrix of ones with 1100 rows."""
    assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), max(1, q.shape[-2] / 16) ** 0.5)


@BOTH
@pytest.mark.parametrize(("side", "count"), [(1, 2), (4, 3), (11, 1), (33, 9), (131, 40)])
def test_solutions_have_small_backward_errors(side, count, dtype):
    a = hard_stack(side, side, dtype)
    b = a @ normal(side, count, dtype=dtype, seed=1)
    given = gp.asarray(a), gp.asarray(b)
    x = precise(la.solve(*given))
    assert_small(a @ x - b, size(abs(a) @ abs(x)))
    assert_equal(given[0], a)
    assert_equal(given[1], b)


def test_a_panel_with_more_rows_than_a_work_group_has_members():
    a, b = normal(1100, 1100), normal(1100)
    x = la.solve(a, b).get().astype(float)
    assert_small(a @ x - b, (abs(a) @ abs(x)).max())


@BOTH
@pytest.mark.parametrize("side", [4, 70])
def test_inverses_and_determinants(side, dtype):
    a = (normal(2, 3, side, side, dtype=dtype) / side + np.eye(side)[::-1]).astype(dtype)
    x = gp.asarray(a)[:, ::-1].mT
    a = a[:, ::-1].mT
    assert_close(la.inv(x), np.linalg.inv(a), BACKWARD_ERROR, 1)
    assert_close(la.det(x), np.linalg.det(a), BACKWARD_ERROR)
    for got, want in zip(la.slogdet(x), np.linalg.slogdet(a), strict=True):
        assert_close(got, want, BACKWARD_ERROR, 1)


@BOTH
def test_a_determinant_overflows_only_if_it_is_too_large(dtype):
    huge = 2.0 ** (LIMITS.maxexp - 4)
    a = gp.asarray(np.diag([huge, huge, 1 / huge, -1 / huge]), dtype)
    assert_equal(la.det(a), dtype(-1))
    assert_close(la.slogdet(a[:2, :2]).logabsdet, WIDEST(2 * np.log(huge)), BACKWARD_ERROR)


@BOTH
@pytest.mark.parametrize("side", [4, 11, 40])
def test_singular_matrices_raise_at_the_call(side, dtype):
    a = normal(3, side, side, dtype=dtype)
    a[1, :, 2] = 0
    x = gp.asarray(a)
    for call in la.inv, lambda x: la.solve(x, x), lambda x: la.inv(gp.ones_like(x) * 49):
        with pytest.raises(la.LinAlgError, match="Singular"):
            call(x)
    assert_equal(x, a)
    assert repr(la.det(x)[1].item().real) == "0.0"
    assert [part[1].item() for part in la.slogdet(x)] == [0, -np.inf]
    assert np.isinf(la.cond(x, 1).get()).tolist() == [False, True, False]


@pytest.mark.parametrize("side", [4, 40])
def test_nan_spreads_through_its_own_matrix_alone(side):
    a = (normal(3, side, side) / side + 4 * np.eye(side)).astype(WIDEST)
    a[1, 1:, 0], a[1, 0, 0] = np.nan, 0
    for result in la.inv(a), la.det(a), la.qr(a).Q, la.cholesky(a + np.eye(side, dtype=WIDEST)):
        assert np.isnan(result.get()).reshape(3, -1).any(1).tolist() == [False, True, False]
    for call in lambda: la.svd(a[..., :2]), lambda: la.lstsq(a[1, :, :2], a[0, 0]):
        with pytest.raises(la.LinAlgError):
            call()


@pytest.mark.parametrize(
    ("a", "b"),
    [((11, 11), (2, 3, 11, 2)), ((2, 1, 4, 4), (3, 4, 1)), ((3, 4, 4), (4,)), ((1, 4, 4), (4,))],
)
def test_solve_broadcasts(a, b):
    a, b = normal(*a) + WIDEST(9) * np.eye(a[-1], dtype=WIDEST), normal(*b)
    assert_close(la.solve(a, b), np.linalg.solve(a, b), BACKWARD_ERROR, 1)


@BOTH
@pytest.mark.parametrize("side", [1, 5, 33, 170])
def test_cholesky_reads_one_triangle(side, dtype):
    roots = [with_singular_values(side, np.geomspace(1, LIMITS.eps**0.3, side), dtype)]
    roots.append(roots[0] * np.geomspace(1e-12, 1e12, side)[:, None])
    a = np.array([root @ adjoint(root) for root in roots], dtype)
    above = np.tri(side, k=-1, dtype=bool).T
    lower = precise(found := la.cholesky(np.where(above, np.nan, a)))
    assert not lower[:, above].any()
    assert_small(lower @ adjoint(lower) - a, abs(lower) @ abs(lower).mT)
    assert_equal(
        la.cholesky(np.where(above.T, np.nan, adjoint(a)), upper=True), adjoint(found.get())
    )


@pytest.mark.parametrize(("side", "place"), [(5, 0), (5, 4), (170, 100)])
@pytest.mark.parametrize("value", [0, -1])
def test_indefinite_matrices_raise_at_the_call(side, place, value):
    a = np.array([np.eye(side)] * 2, WIDEST)
    a[1, place, place] = value
    with pytest.raises(la.LinAlgError, match="not positive definite"):
        la.cholesky(x := gp.asarray(a))
    assert_equal(x, a)


@BOTH
@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (100, 70), (2500, 35)])
def test_qr_is_backward_stable_in_every_column(shape, dtype):
    a = np.concatenate([hard_stack(*shape, dtype), deficient_stack(*shape, dtype)])
    q, r = map(precise, la.qr(a))
    assert_orthonormal(q)
    assert not np.tril(r, -1).any()
    assert_small(q @ r - a, np.linalg.norm(a.astype(q.dtype), axis=-2, keepdims=True))


@BOTH
@pytest.mark.parametrize("mode", ["reduced", "complete", "r", "raw"])
@pytest.mark.parametrize("shape", [(2, 90, 37), (37, 90), (3, 3)])
def test_qr_has_lapacks_signs(shape, mode, dtype):
    a = (normal(*shape, dtype=dtype) / 9 + np.eye(*shape[-2:])).astype(dtype)
    got, want = la.qr(a, mode), np.linalg.qr(a, mode)
    assert getattr(got, "_fields", None) == getattr(want, "_fields", None)
    for mine, theirs in [(got, want)] if mode == "r" else zip(got, want, strict=True):
        assert_close(mine, theirs, BACKWARD_ERROR, 1)


def test_a_triangular_matrix_is_its_own_factor():
    a = np.triu(normal(40, 40))
    q, r = la.qr(a)
    assert_equal(q, np.eye(40, dtype=WIDEST))
    assert_equal(r, a)


@BOTH
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (4, 4), (15, 15), (9, 4), (1100, 35)])
def test_svd_is_backward_stable(shape, dtype):
    tall = np.concatenate([hard_stack(*shape, dtype), deficient_stack(*shape, dtype)])
    for a, full in (tall, False), (tall.mT, shape[0] < 100):
        u, s, vh = map(precise, la.svd(a, full))
        assert u.shape == np.linalg.svd(a, full).U.shape
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        assert (np.diff(s.real, append=0) <= 0).all()
        assert_small(u * s[:, None] @ vh[:, : shape[1]] - a, s.real[:, :1, None])
        assert_small(precise(la.svdvals(a)) - s, s.real[:, :1])


@BOTH
@pytest.mark.parametrize("side", [1, 3, 4, 15])
def test_eigh_is_backward_stable_and_reads_one_triangle(side, dtype):
    a = np.concatenate([hard_stack(side, side, dtype), deficient_stack(side, side, dtype)])
    a = np.concatenate([a + adjoint(a), a[-5:] @ adjoint(a[-5:])])
    above = np.tri(side, k=-1, dtype=bool).T
    for triangle, unread in ("L", above), ("U", above.T):
        values, vectors = map(precise, la.eigh(np.where(unread, np.nan, a), triangle))
        assert_orthonormal(vectors)
        assert (np.diff(values.real) >= 0).all()
        assert_small(a @ vectors - vectors * values[:, None], size(values, -1)[:, None])


def test_the_largest_matrices_that_are_rotated(default_device):
    side = max(
        n
        for n in range(99)
        if _factor.can_rotate(np.dtype(WIDEST), n, default_device._capabilities)
    )
    a = normal(2, side, side)
    x = gp.asarray(a)
    with counted() as work:
        values, sizes = la.eigvalsh(x), la.svdvals(x)
    assert work.bytes_to_host < 99
    assert_close(values, np.linalg.eigvalsh(a), BACKWARD_ERROR, side**0.5 * 2)
    assert_close(sizes, np.linalg.svdvals(a), BACKWARD_ERROR, side**0.5 * 2)


def test_eigh_leaves_what_is_not_finite_to_numpy():
    a = np.array([np.eye(2), [[np.nan, 0], [0, 1]]], WIDEST)
    assert_equal(la.eigvalsh(a), np.linalg.eigvalsh(a))


@BOTH
@pytest.mark.parametrize(
    ("rows", "columns", "sides"), [(3000, 5, ()), (90, 31, (3,)), (200, 40, (1,))]
)
@pytest.mark.parametrize("deficient", [False, True])
def test_least_squares_are_numpys(rows, columns, sides, deficient, dtype):
    a, b = normal(rows, columns, dtype=dtype), normal(rows, *sides, dtype=dtype, seed=1)
    if deficient:
        a[:, 3] = a[:, 1]
    given = gp.asarray(a), gp.asarray(b)
    with counted() as work:
        results = la.lstsq(*given)
    assert (work.bytes_to_host < a.nbytes / 2) == (HAS_FLOAT64 or not deficient)
    for got, want in zip(results, np.linalg.lstsq(a, b), strict=True):
        assert_close(got, want, BACKWARD_ERROR, max(1, np.max(abs(want), initial=0)))


def test_least_squares_do_not_square_the_condition():
    condition = LIMITS.eps**-0.7
    a = with_singular_values(500, np.geomspace(1, 1 / condition, 6), WIDEST)
    x = np.ones(6, WIDEST)
    assert_close(la.lstsq(a, a @ x)[0], x, BACKWARD_ERROR, condition)


def test_single_precision_does_not_take_noise_for_a_singular_value(default_device):
    a = np.c_[np.ones(90), np.eye(3)[np.arange(90) % 3]].astype(np.float32)
    b = normal(90).astype(np.float32)
    calls = [
        lambda la, a: la.pinv(a),
        lambda la, a: la.lstsq(a, b, 1e-10)[0],
        lambda la, a: la.matrix_rank(a, 1e-10),
    ]
    with default_device._masked(float64=False):
        for call in calls:
            assert_close(call(la, gp.asarray(a)), call(np.linalg, a), BACKWARD_ERROR, 1)


def test_a_solution_keeps_no_working_array():
    a, b = gp.asarray(normal(70, 70)), gp.asarray(normal(70))
    before = gp.stats().bytes_in_use
    solutions = [la.solve(a, b) for _ in range(9)]
    assert gp.stats().bytes_in_use - before <= len(solutions) * 2 * b.nbytes


def test_a_stack_without_room_for_its_working_array_goes_to_numpy(default_device):
    a = normal(3000, 8, 8).astype(np.float32)
    with default_device._masked(max_buffer_bytes=1 << 20):
        assert_equal(la.det(gp.asarray(a)), np.linalg.det(a))


def test_infinities_give_what_they_do_in_numpy():
    a, tall = np.array([np.diag([0, np.inf, 2])] * 2, WIDEST), normal(9, 2)
    tall[3, 1] = np.inf
    assert_equal(la.det(a), np.linalg.det(a))
    try:
        expected = np.linalg.svdvals(tall)
    except np.linalg.LinAlgError:  # which depends on its LAPACK
        with pytest.raises(np.linalg.LinAlgError):
            la.svdvals(tall)
    else:
        assert_equal(la.svdvals(tall), expected)
    with gp.errstate(over="raise"), pytest.raises(FloatingPointError):
        la.det(gp.asarray(np.eye(3, dtype=WIDEST) * LIMITS.max))


CALLS = {
    "cond": lambda la, a: la.cond(a[..., :2]),
    "cond, inverted": lambda la, a: la.cond(a, -2),
    "cond, frobenius": lambda la, a: la.cond(a[0], "fro"),
    "det": lambda la, a: la.det(a[0]),
    "hermitian": lambda la, a: la.svd(a, compute_uv=False, hermitian=True),
    "matrix_power": lambda la, a: la.matrix_power(a, -2),
    "matrix_rank": lambda la, a: la.matrix_rank(a[:, [0, 1, 1, 0]], rtol=1e-4),
    "matrix_rank, each": lambda la, a: la.matrix_rank(a, [1, 100]),
    "norm": lambda la, a: la.norm(a, "nuc", (1, 2)),
    "pinv": lambda la, a: la.pinv(a[:, :, [0, 1, 1]], rtol=1e-4),
    "pinv, wide": lambda la, a: la.pinv(a[0, :2]),
    "tensorinv": lambda la, a: la.tensorinv(a[0].reshape(4, 2, 2), 1),
    "tensorsolve": lambda la, a: la.tensorsolve(a[0].reshape(2, 4, 2), a[1, 0], axes=(0, 2)),
}


@pytest.mark.parametrize("dtype", [np.float32, np.int8, WIDEST_COMPLEX])
@pytest.mark.parametrize("name", CALLS)
def test_shapes_dtypes_and_values_are_numpys(name, dtype):
    a = (2 * normal(2, 4, 4) + 12 * np.eye(4)).astype(dtype)
    got, want = CALLS[name](la, gp.asarray(a)), CALLS[name](np.linalg, a)
    assert_close(got, want, BACKWARD_ERROR, np.max(abs(want)))
    assert gp.isscalar(got) == np.isscalar(want)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)])
@pytest.mark.parametrize("name", ["cholesky", "det", "eigvalsh", "inv", "pinv", "svdvals"])
def test_empty_matrices(name, shape):
    a = np.empty(shape, WIDEST)
    assert_equal(getattr(la, name)(gp.asarray(a)), getattr(np.linalg, name)(a))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (la.LinAlgError, lambda xp: xp.linalg.inv(xp.ones((2, 3)))),
        (la.LinAlgError, lambda xp: xp.linalg.qr(xp.ones(3))),
        (la.LinAlgError, lambda xp: xp.linalg.lstsq(xp.ones((9, 2)), xp.ones(8))),
        (la.LinAlgError, lambda xp: xp.linalg.lstsq(xp.ones((9, 9, 2)), xp.ones(9))),
        (la.LinAlgError, lambda xp: xp.linalg.tensorsolve(xp.ones((2, 3)), xp.ones(2))),
        (TypeError, lambda xp: xp.linalg.det(xp.ones((2, 2), xp.float16))),
        (ValueError, lambda xp: xp.linalg.solve(xp.eye(2), xp.ones(3))),
        (ValueError, lambda xp: xp.linalg.solve(xp.ones((2, 1, 1)), xp.ones((3, 1, 1)))),
        (ValueError, lambda xp: xp.linalg.qr(xp.eye(2), "thin")),
        (ValueError, lambda xp: xp.linalg.eigh(xp.ones((2, 2, 2)), "X")),
        (ValueError, lambda xp: xp.linalg.pinv(xp.ones((9, 2)), 0.1, rtol=0.1)),
        (ValueError, lambda xp: xp.linalg.tensorinv(xp.eye(2), 0)),
    ],
)
def test_refusals_match_numpy(error, call):
    for xp in np, gp:
        with pytest.raises(error):
            call(xp)


@pytest.mark.parametrize(
    ("kind", "shape", "stays"),
    [
        ("gpu", (2, 4, 4), True),
        ("gpu", (1024, 4), True),
        ("gpu", (40, 40), False),
        ("cpu", (500, 4, 4), True),
        ("cpu", (1024, 40), False),
    ],
)
def test_where_a_call_runs(kind, shape, stays, default_device, monkeypatch):
    monkeypatch.setattr(placement, "is_quicker", RULE)
    with default_device._masked(kind=kind):
        x = gp.asarray(normal(*shape))
        with counted() as work:
            gp.evaluate(la.qr(x, "r"))
    assert (work.bytes_to_host == 0) == stays
