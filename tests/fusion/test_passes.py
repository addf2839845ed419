"""Work that takes one pass over its memory, and bits that don't show how it was grouped."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import FUNCTION_ERROR, SUM_ERROR, assert_close, assert_same_bits
from support.counting import counted
from support.strategies import small_values

pytestmark = pytest.mark.planned

SIDE = 384


@pytest.fixture(scope="module", autouse=True, params=[None, "gpu"], ids=["own", "gpu"])
def _shape(request, default_device):
    changes = {"kernel_shape": request.param} if request.param else {}
    with default_device._masked(**changes):
        yield


def conjugate_gradient_step(xp, x, r):
    x += 0.5 * r
    r -= 0.25 * x
    return [(r * r).sum()]


def heat_step(xp, u, _):
    u = u.reshape(-1)
    u[1:-1] += 0.25 * (u[2:] - 2 * u[1:-1] + u[:-2])
    u[0], u[-1] = 1, 2
    return []


def copied_stencil(xp, u, _):
    old = u.copy()
    u[1:-1, 1:-1] = old[2:, 1:-1] + old[:-2, 1:-1] - old[1:-1, 2:] - old[1:-1, :-2]
    return []


def softmax(xp, a, _):
    e = xp.exp((a - a.max(axis=1, keepdims=True)) / 8)
    return [e / e.sum(axis=1, keepdims=True)]


def diffusion(xp, u, k):
    laplacian = 4 * u[1:-1, 1:-1] - u[2:, 1:-1] - u[:-2, 1:-1] - u[1:-1, 2:] - u[1:-1, :-2]
    flux = laplacian[1:, 1:-1] - laplacian[:-1, 1:-1]
    flux = xp.where(flux * (u[2:-1, 2:-2] - u[1:-2, 2:-2]) > 0, 0, flux)
    return [u[2:-2, 2:-2] - k[2:-2, 2:-2] * (flux[1:] - flux[:-1])]


def update_by_product(xp, a, b):
    a[0] -= b @ b[1] / 4
    return []


ONE_PASS = {
    "slice": lambda xp, x, y: [(x * y)[1:, ::2] + 1],
    "transpose": lambda xp, x, y: [(x * y).T - x],
    "new axis": lambda xp, x, y: [(x[0] + 1)[:, None] * y],
    "reshape": lambda xp, x, y: [(x * y).reshape(-1)[5:] * 2],
    "several reductions": lambda xp, x, y: [x.min(), x.max(), (x * x).sum(), x.argmax()],
    "normalised rows": lambda xp, x, y: [(x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)],
    **{f.__name__: f for f in (conjugate_gradient_step, heat_step, copied_stencil, softmax)},
    **{f.__name__: f for f in (diffusion, update_by_product)},
}


@pytest.mark.parametrize("name", ONE_PASS)
def test_it_is_one_pass(name):
    hosts = list(small_values((2, SIDE, SIDE), np.float32))
    arrays = [gp.asarray(host) for host in hosts]
    with gp.profile() as profile:
        results = ONE_PASS[name](gp, *arrays)
    passes = [row for row in profile.rows if row.kind == "kernel" and row.name != "finish"]
    assert sum(row.calls for row in passes) <= 1
    for got, want in zip([*results, *arrays], [*ONE_PASS[name](np, *hosts), *hosts], strict=True):
        assert_close(got, want, SUM_ERROR + FUNCTION_ERROR, np.abs(want).max())


def test_a_named_table_takes_no_memory_even_when_its_source_is_written():
    x = gp.asarray(np.arange(2000, dtype=np.float32) % 5)
    with counted() as counts:
        table = x[:, None] - x
        x += (table * table).max(axis=1)
        gp.evaluate(x)
    assert counts.extra_bytes < table.nbytes // 50
    assert table[3, :5].tolist() == [3, 2, 1, 0, -1]


EXPRESSIONS = {
    "dense": lambda a, b: a * b,
    "cropped": lambda a, b: a[1:-1, 3:] * b[2:, :-3],
    "short rows": lambda a, b: a.reshape(-1, 4)[:, 1:] - b.reshape(-1, 4)[0, :3],
    "misaligned": lambda a, b: a.reshape(-1)[3:] + b.reshape(-1)[:-3],
    "transposed": lambda a, b: a.T + b.T[::-1],
    "costly": lambda a, b: sum(gp.sin(a * k) * gp.exp(b / k) for k in range(1, 9)),
    "wider operands": lambda a, b: abs(a + 1j * b),
}
FOLDS = [
    lambda x: x.sum(),
    lambda x: x.sum(0),
    lambda x: x.mean(-1),
    lambda x: x.var(),
    lambda x: x.cumsum(),
    lambda x: x.cumsum(0),
]


@pytest.mark.parametrize("name", EXPRESSIONS)
@pytest.mark.slow
def test_a_fold_has_the_same_bits_however_it_is_grouped(name):
    a, b = gp.asarray(np.random.default_rng(0).standard_normal((2, 300, 516), np.float32))
    stored = EXPRESSIONS[name](a, b)
    gp.evaluate(stored)
    expected = [fold(stored).get() for fold in FOLDS]
    for fold, want in zip(FOLDS, expected, strict=True):
        assert_same_bits(fold(EXPRESSIONS[name](a, b)), want)
    shared = EXPRESSIONS[name](a, b)
    together = [fold(shared) for fold in FOLDS[:4]]
    others = shared.argmax(), shared + 1, shared - together[2][..., None]
    gp.evaluate(*together, *others)
    for got, want in zip(together, expected, strict=False):
        assert_same_bits(got, want)
    assert_same_bits(others[2], stored.get() - expected[2][..., None])


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.sum(axis=1, keepdims=True) * 2,
        lambda x: x.T.max(axis=1, keepdims=True) + 1,
        lambda x: x.sum(axis=2).T[:, None, :] + 1,
        lambda x: x.transpose(1, 2, 0).sum(axis=1, keepdims=True)[::-1, :, None] - 1,
    ],
)
def test_a_step_after_a_reduction_in_any_layout(function, order):
    host = np.asarray(small_values((30, 100, 40), np.int32), order=order)
    assert_same_bits(function(gp.asarray(host)), function(host))


def test_a_costly_array_that_is_read_at_two_places_is_computed_once():
    host = small_values(5000, np.float32) / 8
    y = gp.exp(gp.asarray(host))
    gp.evaluate((y[1:] + y[:-1]).sum())
    assert gp.explain(y).startswith("0 kernels")
    assert_close(y, np.exp(host), FUNCTION_ERROR)
