"""Right values don't prove that fusion happened, so these tests count launches and bytes."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close, assert_equal, assert_same_bits
from support.counting import counted
from support.device import WIDEST, as_held
from support.strategies import small_values

pytestmark = pytest.mark.planned

N = 1 << 18


@pytest.fixture
def hosts():
    return list(small_values((2, N), np.float32))


@pytest.fixture
def arrays(hosts):
    return [gp.asarray(host) for host in hosts]


@pytest.mark.parametrize(
    "expression",
    [
        lambda xp, x, y: 2 * x * y + 0.5 * x - y,
        lambda xp, x, y: x[2:] - 2 * x[1:-1] + x[:-2],
        lambda xp, x, y: xp.where(x > y, x.astype(xp.int8), y[::-1]),
        lambda xp, x, y: x[:512, None] * y[:300] + xp.ones((512, 1)),
        lambda xp, x, y: as_held(xp.arange(N) * x) + xp.linspace(WIDEST(0), 1, N) - xp.full(N, 2.0),
        lambda xp, x, y: x * y[3] + x.copy(),
    ],
)
def test_an_expression_is_one_launch_and_its_result(expression, hosts, arrays):
    with counted() as counts:
        result = expression(gp, *arrays)
        assert gp.stats().launches == 0
        gp.evaluate(result)
    assert (counts.launches, counts.extra_bytes) == (1, result.nbytes)
    assert_same_bits(result, expression(np, *hosts))


def add_in_place(xp, x, y):
    y += 0.5 * x * x - 1


def assign_through_mask(xp, x, y):
    y[x > 0.5] = 0


def mask_with_device_scalar(xp, x, y):
    y[x < 0] = x[1]


def ufunc_out(xp, x, y):
    xp.multiply(x + 1, y, out=y)


def add_to_slice(xp, x, y):
    y[1::2] += y[::2]


def assign_expression(xp, x, y):
    y[:] = 3 * x + x[::-1]


@pytest.mark.parametrize(
    "update",
    [
        add_in_place,
        assign_through_mask,
        mask_with_device_scalar,
        ufunc_out,
        add_to_slice,
        assign_expression,
    ],
)
def test_an_update_is_one_launch_and_no_memory(update, hosts, arrays):
    with counted() as counts:
        update(gp, *arrays)
        gp.synchronize()
    assert (counts.launches, counts.extra_bytes) == (1, 0)
    update(np, *hosts)
    assert_same_bits(arrays[1], hosts[1])


@pytest.mark.parametrize(
    "reduction",
    [
        lambda x, y: ((x - y) ** 2).sum(),
        lambda x, y: (x[:500, None] * y[:4000]).sum(axis=1),
        lambda x, y: (x[:4000, None] * y[:500]).sum(axis=0),
        lambda x, y: (x.reshape(-1, 64) * y[:64]).max(axis=1),
        lambda x, y: abs(x * y).argmax(),
        lambda x, y: (x + 1) @ (y - 1),
    ],
)
def test_a_reduction_fuses_its_input(reduction, hosts, arrays):
    with counted() as counts:
        result = reduction(*arrays)
        gp.evaluate(result)
    assert counts.launches <= 2
    assert counts.extra_bytes < N * 4 // 8
    assert_equal(result, reduction(*hosts))


def test_a_level_1_reduction_fuses_its_input(hosts, arrays):
    with counted() as counts:
        result = (arrays[0] - arrays[1]).nrm2()
    assert counts.launches <= 2
    assert counts.extra_bytes < N * 4 // 8
    assert_close(result, np.linalg.norm(hosts[0] - hosts[1]), SUM_ERROR)


def test_a_wanted_right_hand_side_is_a_second_output(hosts, arrays):
    y = arrays[1]
    with counted() as counts:
        t = y * y
        y += t
        gp.synchronize()
    assert (counts.launches, counts.extra_bytes) == (1, t.nbytes)
    assert_equal(t, hosts[1] ** 2)
    assert_equal(y, hosts[1] + hosts[1] ** 2)


def test_only_real_overlap_needs_a_second_buffer(hosts, arrays):
    x = arrays[0]
    with counted() as counts:
        x[1:] += x[:-1]
    assert counts.launches <= 1 and counts.extra_bytes == x.nbytes
    assert_equal(x[1:], hosts[0][1:] + hosts[0][:-1])


def test_a_value_is_fused_once_and_stored_by_its_second_use(arrays):
    x, y = arrays
    shared = gp.sin(x) * y
    float(shared.sum())
    assert "sin(" in gp.explain(shared)
    gp.evaluate(shared + 1)
    assert gp.explain(shared).startswith("0 kernels")


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[:, ::-1], np.s_[:511, 1:]])
def test_a_reduction_stores_a_value_on_its_way(axis, view, hosts, arrays):
    x, y = (array.reshape(512, -1)[view] for array in arrays)
    a, b = (host.reshape(512, -1)[view] for host in hosts)
    shared = x * y
    float(shared.max())
    total = (shared - y).sum(axis)
    gp.evaluate(total)
    assert gp.explain(shared).startswith("0 kernels")
    assert_equal(total, (a * b - b).sum(axis))
    assert_equal(shared, a * b)


def test_unwanted_work_never_runs(arrays):
    x, y = arrays
    with counted() as counts:
        unwanted = gp.exp(x) + y
        del unwanted
        x[0] = 1
        gp.synchronize()
    assert counts.launches <= 1


def test_new_scalars_sizes_and_offsets_compile_nothing_new(hosts, arrays):
    x, y = arrays
    with counted() as counts:
        for step in range(1, 200):
            part = np.s_[step : step + step**2]
            y[part] = step / 8 * x[part] + 0.25 * y[part] - step
            hosts[1][part] = step / 8 * hosts[0][part] + 0.25 * hosts[1][part] - step
    assert counts.launches < 200
    assert counts.compiles <= 2
    assert_same_bits(y, hosts[1])


def test_reductions_of_new_sizes_and_offsets_compile_nothing_new(hosts, arrays):
    sizes = [1, 2, 3, 17, 1000, 5001, 100_000, N - 8]
    with counted() as counts:
        results = [(arrays[0][k : k + n] * k - 1).sum() for k, n in enumerate(sizes)]
    assert counts.compiles <= 2
    for k, n in enumerate(sizes):
        assert_equal(results[k], (hosts[0][k : k + n] * k - 1).sum())
