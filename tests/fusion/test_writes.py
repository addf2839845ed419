"""A write never changes what was computed before it, however late that is evaluated."""

import numpy as np

import gpuarray as gp
from support.compare import assert_equal
from support.routes import both_routes

pytestmark = both_routes


def test_a_reader_keeps_the_old_value():
    x = gp.asarray([1, 2, 3])
    doubled = (x + 0) * 2
    x[1:][::-1][0] = 9
    assert doubled.tolist() == [2, 4, 6]


def test_a_write_to_a_pending_array_leaves_its_readers_and_inputs_alone():
    x = gp.asarray([1, 2, 3])
    a = x + 1
    b = a * 2
    a[0] = 9
    assert (x.tolist(), a.tolist(), b.tolist()) == ([1, 2, 3], [9, 3, 4], [4, 6, 8])


def test_replacing_a_pending_array_reaches_its_views():
    a = gp.asarray([1, 2, 3]) + 1
    tail, b = a[1:], a * 2
    a += b
    assert (tail.tolist(), b.tolist()) == ([9, 12], [4, 6, 8])


def test_a_view_keeps_a_pending_value_wanted():
    x = gp.asarray([1, 2, 3])
    tail = (x * 2)[1:]
    x[:] = 0
    assert tail.tolist() == [4, 6]


def test_copies_of_one_constant_are_separate():
    zeros = gp.zeros(3)
    copy, positive = zeros.copy(), +zeros
    zeros[0], copy[1] = 1, 2
    assert (zeros.tolist(), copy.tolist(), positive.tolist()) == ([1, 0, 0], [0, 2, 0], [0, 0, 0])


def test_overlapping_sources_are_copied_first():
    host = np.arange(90_000).reshape(300, 300)
    a = gp.asarray(host)
    for x in host, a:
        x += x.T
        x -= x[0]
        x[::-1] = x * 2
        flat = x.reshape(-1)
        flat[::2] = flat[:45_000].copy() if x is host else flat[:45_000]
    assert_equal(a, host)


def test_overlap_through_another_dtype():
    host = np.arange(40_000, dtype=np.int32)
    x = gp.asarray(host)
    x[:] = x.view(gp.int16)[:40_000]
    assert_equal(x, host.view(np.int16)[:40_000].astype(np.int32))
