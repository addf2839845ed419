"""What is deduced or remembered about masks and indices: the work it saves, and its truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.indexing import _bounds
from support.compare import assert_equal
from support.counting import counted
from support.strategies import Twin, small_values

numbers = st.sampled_from([-100, -3, -1, 0, 1, 2, 7, 100])
STEPS = [
    lambda xp, x, n: x + n,
    lambda xp, x, n: n - x,
    lambda xp, x, n: x * n,
    lambda xp, x, n: x // n,
    lambda xp, x, n: x % n,
    lambda xp, x, n: x & n,
    lambda xp, x, n: x - x * n,
    lambda xp, x, n: xp.minimum(x, n),
    lambda xp, x, n: xp.maximum(x, n),
    lambda xp, x, n: xp.where(x > 2, x, n),
    lambda xp, x, n: x.astype(np.int8),
    lambda xp, x, n: x.astype(np.uint8).astype(int),
    lambda xp, x, n: x + xp.full((2, 1), n),
]


@given(st.lists(st.lists(st.tuples(st.sampled_from(STEPS), numbers), max_size=4), min_size=10))
def test_deduced_bounds_hold(programs):
    for steps in programs:
        host, x = np.arange(-2, 7), gp.arange(-2, 7)
        for step, n in steps:
            host, x = step(np, host, n), step(gp, x, n)
        ((low, high, distinct),) = _bounds.tight_enough([x], [range(-(2**63), 2**63)])
        assert low <= host.min() and host.max() <= high
        assert not distinct or len(np.unique(host)) == host.size


def test_indices_that_cannot_be_wrong_do_not_wait():
    x, labels = Twin.of(small_values((9, 4), np.float32)), Twin.of(small_values(9, np.int64))
    found = gp.flatnonzero(labels.device)
    with counted() as counts:
        x.device[gp.arange(9), labels.device % 4] -= 1
        x.device[found[1:]] = 0
        picked = x.device[gp.clip(labels.device, 0, 8)]
    assert counts.bytes_to_host == 0
    x.host[np.arange(9), labels.host % 4] -= 1
    x.host[np.flatnonzero(labels.host)[1:]] = 0
    x.check()
    assert_equal(picked, x.host[labels.host.clip(0, 8)])


def test_sorting_orders_need_no_check():
    x = gp.asarray([[3, 1, 2], [9, 8, 7]])
    with counted() as counts:
        rows, least = gp.take_along_axis(x, gp.argsort(x), 1), x[0][gp.argsort(x[0])[:2]]
    assert counts.bytes_to_host == 0
    assert (rows.tolist(), least.tolist()) == ([[1, 2, 3], [7, 8, 9]], [1, 2])
    with pytest.raises(IndexError):
        x[gp.argsort(x)]


def test_positions_of_extremes_need_no_check():
    x = gp.asarray([[3, 1, 2], [9, 8, 7]])
    with counted() as counts:
        labels = x.argmin(axis=1)
        least, sizes = x[gp.arange(2), labels], gp.bincount(labels, minlength=3)
    assert (counts.bytes_to_host, least.tolist(), sizes.tolist()) == (0, [1, 7], [0, 1, 1])
    assert gp.bincount(x.argmax(axis=1)).tolist() == [2]


def test_loose_bounds_are_no_error_and_wrong_indices_are():
    x, index = gp.arange(3), gp.asarray([2, 101])
    assert x[index % 100].tolist() == [2, 1]
    for wrong in index % 50 + 1, gp.arange(4), gp.asarray([200], np.uint8):
        with pytest.raises(IndexError, match="out of bounds"):
            x[wrong]


@pytest.mark.planned
def test_a_mask_is_counted_once_and_then_fuses():
    z, c, alive = (Twin.of(small_values(1000, t, 1)) for t in (np.int32, np.int32, bool))
    for _ in range(2):
        z.host[alive.host] = z.host[alive.host] * 2 + c.host[alive.host]
        with counted() as counts:
            z.device[alive.device] = z.device[alive.device] * 2 + c.device[alive.device]
            gp.evaluate(z.device)
    assert (counts.launches, counts.bytes_to_host, counts.extra_bytes) == (1, 0, 0)
    z.check()
    with counted() as counts:
        total = z.device[alive.device].sum()
    assert (counts.launches, counts.bytes_to_host, total) == (1, 0, z.host[alive.host].sum())


WRITES = [
    lambda a: a.__setitem__(1, 0),
    lambda a: a.__setitem__(..., a[::-1].copy()),
    lambda a: a.__ixor__(a[2]),
    lambda a: a[3:].fill(1),
    lambda a: a.put([0, 5], [1, 0]),
    lambda a: a.view(np.uint8).fill(0),
    lambda a: None,
]


@given(st.lists(st.sampled_from(WRITES), min_size=2, max_size=6), st.booleans())
def test_every_kind_of_write_ends_what_is_known(writes, pending):
    x, source = Twin.of(np.arange(8)), Twin.of(np.array([3, 1, 4, 0, 5, 7, 2, 6]))
    for make in (lambda a: a & 7), (lambda a: a > 2):
        host = make(source.host)
        key = make(source.device) if pending else gp.asarray(host)
        for write in writes:
            assert_equal(x.device[key], x.host[host])
            x.device[key] = x.device[key] + 1
            x.host[host] += 1
            write(host), write(key)
        assert_equal(gp.bincount(key), np.bincount(host))
    x.check()


def test_exported_masks_and_indices_are_never_remembered():
    x, index = gp.arange(3), gp.asarray([1, 0])
    alias = gp.DeviceVector.from_buffer(index.buffer, 2, index.dtype)
    assert x[index].tolist() == [1, 0]
    alias[0] = 3
    with pytest.raises(IndexError):
        x[index]


def test_few_masks_keep_their_positions():
    x = gp.asarray(np.ones(1 << 16, np.float32))
    masks = [gp.asarray(np.ones(x.size, bool)) for _ in range(6)]
    before = gp.stats().bytes_in_use
    for mask in masks:
        x[mask] += 1
    assert gp.stats().bytes_in_use - before < 3 * x.nbytes
    del mask, masks
    assert gp.stats().bytes_in_use < before and x.min() == 7


@pytest.mark.parametrize(("index", "launches"), [([2, 0, 1], 1), ([2, 0, 2], 4)])
@pytest.mark.planned
def test_a_gpu_learns_whether_an_index_repeats(default_device, index, launches):
    with default_device._masked(kernel_shape="gpu"):
        x, key, values = Twin.of(np.zeros(3, int)), gp.asarray(index), gp.asarray([4, 5, 6])
    x.host[index] = [4, 5, 6]
    for _ in range(3):
        with counted() as counts:
            x.device[key] = values
    assert (counts.launches, counts.bytes_to_host) == (launches, 0)
    x.check()


def test_a_mask_that_has_indexed_is_not_counted_again():
    x, mask = gp.arange(5), gp.asarray([True, False, True, True, False])
    for count in 3, 0:
        assert x[mask].size == count
        with counted() as counts:
            found = mask.any().get(), mask.sum().get(), gp.count_nonzero(mask).get()
        assert (counts.launches, counts.bytes_to_host) == (0, 0)
        for actual, expected in zip(found, (count > 0, count, count), strict=True):
            np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)
        assert (mask[1:2].any(), mask.all()) == (False, False)
        mask[:] = False
        assert not mask.any()
    mask[1] = True
    assert mask.sum() == 1


@pytest.mark.parametrize("size", [1, 33, 2048])
@pytest.mark.planned
def test_a_gpu_lists_a_short_mask_as_it_counts_it(default_device, size):
    with default_device._masked(kernel_shape="gpu"):
        x = Twin.of(small_values(size, np.int32))
    x.host[-1] = x.device[-1] = 1
    with counted() as counts:
        total = x.device[x.device > 0].sum()
    assert (counts.launches, total) == (2, x.host[x.host > 0].sum())
    assert_equal(x.device[x.device > 0], x.host[x.host > 0])


def test_a_costly_index_is_computed_once_for_its_check_and_its_use():
    x, wanted = gp.arange(100.0).copy(), gp.asarray([3.5, 70.0, 0.0])
    with gp.profile() as profile:
        found = x[gp.searchsorted(x, wanted)].get()
    assert (
        sum(row.calls for row in profile.rows if row.kind == "kernel" and "bisect" in row.name) == 1
    )
    assert found.tolist() == [4, 70, 0]


@pytest.mark.parametrize("stray", [3, -40, 40])
def test_a_walk_through_an_index_stops_waiting_and_still_refuses(stray):
    host = np.append(np.arange(200) % 10, stray)
    x, index = gp.arange(10) * 2, gp.asarray(host)
    with counted() as counts:
        parts = [x[index[start : start + 4]] for start in range(0, 200, 4)]
    assert gp.concatenate(parts).tolist() == (host[:200] * 2).tolist()
    if stray == 3:
        assert counts.bytes_to_host <= 4 * 8
    else:
        with pytest.raises(IndexError, match=f"index {stray} is out of bounds"):
            x[index[-3:]]
