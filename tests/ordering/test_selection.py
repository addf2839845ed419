"""Order statistics and partitions, against NumPy's sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.ordering import _selection
from support.compare import assert_equal
from support.counting import counted
from support.device import WIDEST
from support.strategies import edge_values, host_arrays

LONG = 40_001


def spread_values(spread, shape, dtype, seed):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if spread == "equal":
        return np.full(shape, 7, dtype)
    if spread == "edges":
        return rng.choice(edge_values(dtype), shape)
    if spread == "bits":
        return rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    values = rng.lognormal(3, 0.5, shape).astype(dtype)
    return np.sort(values) if spread == "sorted" else values


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.uint32, np.int64, WIDEST])
@given(
    st.sampled_from(["equal", "edges", "bits", "skewed", "sorted"]),
    st.integers(1, 2),
    st.integers(1, 12),
    st.integers(0, 99),
)
def test_selection_finds_each_rows_own_ranks(dtype, spread, rows, targets, seed):
    host = spread_values(spread, (rows, LONG), dtype, seed)
    ranks = np.random.default_rng(seed).integers(-LONG // 8, LONG * 9 // 8, (rows, targets))
    ranks = ranks.clip(0, LONG - 1)
    found = _selection.order_statistics(gp.asarray(host), gp.asarray(ranks))
    assert_equal(found, np.take_along_axis(np.sort(host, stable=True), ranks, -1))


def test_a_median_needs_far_less_memory_than_a_sort():
    host = spread_values("skewed", (400_000,), WIDEST, 0)
    x = gp.asarray(host)
    with counted() as counts:
        assert_equal(gp.median(x[1:]), np.median(host[1:]))
    assert counts.extra_bytes < x.nbytes // 2


def check_partition(host, kth, axis):
    x, ordered = gp.asarray(host), np.sort(host, axis)
    positions = gp.argpartition(x, kth, axis).get()
    assert positions.dtype == np.int64
    every = np.sort(np.argsort(host, axis), axis)
    np.testing.assert_array_equal(np.sort(positions, axis), every, strict=True)
    for result in gp.partition(x, kth, axis).get(), np.take_along_axis(host, positions, axis):
        along = axis or 0
        cuts = np.unique(np.array(kth) % ordered.shape[along])
        cuts = np.sort([*cuts, *cuts + 1])
        parts = [np.sort(part, along) for part in np.split(result, cuts, along)]
        np.testing.assert_array_equal(np.concatenate(parts, along), ordered, strict=True)


@given(
    st.data(),
    st.sampled_from([((9,), 0), ((4, 5), None), ((6, 3), 0), ((LONG,), -1), ((LONG, 2), 0)]),
)
def test_partitions(data, case):
    shape, axis = case
    host = data.draw(host_arrays(shape, np.float32))
    length = host.size if axis is None else shape[axis]
    place = st.integers(-length, length - 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_selection, "_FEWEST_PARTITIONED", 0)
        check_partition(host, data.draw(place | st.lists(place, min_size=2, max_size=2)), axis)


def test_partition_in_place_and_of_nothing():
    x = gp.asarray(np.array([4, 9, 1], np.float32))
    x.partition(1)
    assert x.tolist() == [1, 4, 9]
    assert_equal(gp.partition(x[:0], 3), np.empty(0, np.float32))


@pytest.mark.parametrize("xp", [np, gp])
@pytest.mark.parametrize("name", ["partition", "argpartition"])
def test_refusals(xp, name):
    for arguments, error in [
        ((2,), ValueError),
        (([0, -3],), ValueError),
        ((True,), ValueError),
        (([[0]],), ValueError),
        ((0.0,), TypeError),
        ((0, 1), np.exceptions.AxisError),
        ((0, -1, "quicksort"), ValueError),
    ]:
        with pytest.raises(error):
            getattr(xp, name)([1, 2], *arguments)


def test_descending_partitions_put_nan_last():
    x = gp.asarray([2, np.nan, 7, -1, 5], np.float32)
    for got in gp.partition(x, 1, descending=True), x[gp.argpartition(x, 1, descending=True)]:
        assert got[:2].tolist() == [7, 5]
    x.partition(3, kind=None, descending=True)
    assert x[3] == -1 and gp.isnan(x[4])
