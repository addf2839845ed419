"""An update of a whole array waits for its first use, and then runs in the array's own memory."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal, assert_same_bits
from support.counting import bytes_charged, counted
from support.device import WIDEST_BYTES
from support.strategies import small_values

pytestmark = pytest.mark.planned

N = 1 << 16


@pytest.fixture
def hosts():
    return list(small_values((3, N), np.float32))


@pytest.fixture
def arrays(hosts):
    return [gp.asarray(host) for host in hosts]


def optimiser_step(w, m, v):
    gradient = 2 * (w - 3)
    m *= 0.5
    m += 0.5 * gradient
    v[:] = 0.75 * v + 0.25 * gradient**2
    w -= m / (v + 1)


def leapfrog(x, v, _):
    x += 0.5 * v
    v -= 0.25 * x


def read_then_scale(x, y, _):
    x += y
    y *= 2


def many_updates(x, y, _):
    x += y
    x *= 3
    x -= 2 * y
    x /= 4
    x += 5 * y


def then_level_1(x, y, _):
    x *= 2
    (y.axpy if isinstance(y, gp.DeviceArray) else lambda a, v: np.add(y, a * v, out=y))(3, x)


@pytest.mark.parametrize(
    ("program", "launches"),
    [
        (optimiser_step, 1),
        (leapfrog, 1),
        (read_then_scale, 1),
        (many_updates, 1),
        (then_level_1, 1),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_updates_fuse_and_take_no_memory(program, launches, order, hosts, arrays):
    with counted() as counts:
        program(*arrays)
        gp.evaluate(*arrays[::order])
    assert counts.launches <= launches and counts.extra_bytes == 0
    program(*hosts)
    for array, host in zip(arrays, hosts, strict=True):
        assert_same_bits(array, host)


def test_an_earlier_reader_keeps_the_old_memory(hosts, arrays):
    x, y, _ = arrays
    reader = x * y
    x += 1
    assert_equal(x, hosts[0] + 1)
    assert_equal(reader, hosts[0] * hosts[1])


def test_a_small_reader_does_not_keep_a_second_buffer(hosts, arrays):
    x = arrays[0]
    with counted() as counts:
        first = x[0]
        x += 1
        gp.evaluate(x)
    assert counts.extra_bytes == x.itemsize
    assert (float(first), float(x[0])) == (hosts[0][0], hosts[0][0] + 1)


def test_an_overlapping_update_is_one_launch(hosts, arrays):
    x = arrays[0]
    with counted() as counts:
        x += x[::-1]
        gp.evaluate(x)
    assert (counts.launches, counts.extra_bytes) == (1, x.nbytes)
    assert_equal(x, hosts[0] + hosts[0][::-1])


def test_an_exported_array_is_updated_at_once(arrays):
    x, y, _ = arrays
    x *= 2
    buffer = x.buffer
    with counted() as counts:
        x += y
    assert counts.launches <= 1
    assert x.buffer is buffer


def test_iteration_sees_a_deferred_update():
    x, seen = gp.asarray([1, 2, 3]), []
    for value in x:
        seen.append(int(value))
        x *= 2
    assert seen == [1, 4, 12]


@pytest.mark.parametrize("others", [0, 100])
def test_updated_arrays_that_die_count_against_the_budget(others):
    total, _ballast = gp.zeros(N), gp.empty((others, N))
    gp.memory_limit(bytes_charged() + 16 * total.nbytes)
    for _ in range(40):
        term = gp.asarray(np.ones(N))
        term *= 2
        total = total + term
    assert_equal(total, np.full(N, 80.0))


def test_an_accumulator_keeps_no_old_terms_alive():
    size = 8 * N // WIDEST_BYTES  # the budget for old terms is in bytes
    term, total = gp.asarray(np.ones(size)), gp.zeros(size)
    with counted() as counts:
        for _ in range(10):
            total += term
            term = term + 1
            gp.evaluate(term)
    assert counts.extra_bytes <= 3 * total.nbytes
    assert_equal(total, np.full(size, 55.0))
