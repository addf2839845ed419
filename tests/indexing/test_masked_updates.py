"""Updates through masks, some of which run as one pass over the whole array."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.strategies import small_values

STATEMENTS = [
    "x[m] += 1",
    "x[k] -= y[k]",
    "x[m] = x[m] // y[m] + x[0, 1]",
    "x[m] = x[m] * 0.5",
    "x[m] = x.T[m] - x[::-1][m]",
    "x[m] = x[m][::-1] + x[m]",
    "x[m] = x[m] + xp.arange(int(m.sum()))",
    "x[m] += x[m].sum() % 5",
    "x[m] = x[m.T] + x[m]",
    "x[m] = x[m] + y.ravel()[x[m] % 7]",
    "x.T[m] += 2",
    "y[m] = x[m]",
    "kept.append(x[m] + 1); x[m] = kept[-1]",
    "kept.append(x[m]); x += 1; x[m] = x[m] - kept[-1]",
    "kept.append(y[m]); y[0] = 3; x[m] += kept[-1]",
    "kept.append(x * 2)",
    "m[m] = m[m] & (x[m] > -3)",
    "m ^= x > 2",
    "m[1] = True",
    "k = x < y",
]


@given(st.lists(st.sampled_from(STATEMENTS), min_size=4, max_size=10))
def test_any_sequence_of_updates(statements):
    sides = []
    for xp in np, gp:
        x, y = (xp.asarray(small_values((9, 9), np.int64, seed)) for seed in (1, 2))
        names = {"xp": xp, "x": x, "y": y, "k": x > 0, "kept": []}
        names["m"] = xp.asarray(small_values((9, 9), bool))
        exec("\n".join(statements), names)
        sides.append([*map(names.get, "xym"), *names["kept"]])
    for expected, actual in zip(*sides, strict=True):
        assert_equal(actual, expected)


def test_indices_that_the_mask_leaves_out_are_never_used():
    x, table = gp.asarray([1, 2**50, 0]), gp.asarray([7, 8])
    valid = gp.asarray([True, False, True])
    x[valid] = gp.take(table, x[valid], mode="clip") + table[x[valid]]
    assert x.tolist() == [16, 2**50, 14]


def test_a_sparse_mask_of_a_long_array():
    host = small_values(100_000, np.int64)
    x, mask = gp.asarray(host), host == 3
    x[gp.asarray(mask)] *= 2
    assert_equal(x, np.where(mask, 6, host))


@pytest.mark.planned
def test_an_update_in_place_is_one_pass_without_a_scatter():
    host = small_values(5000, np.int64)
    x, mask = gp.asarray(host), gp.asarray(host > 2)
    x[mask] += 1
    gp.synchronize()
    with gp.profile() as p:
        x[mask] += 1
    assert [row.name[:3] for row in p.rows if row.kind == "kernel"] == ["map"]
    assert_equal(x, host + 2 * (host > 2))


def test_views_of_a_selection_see_its_updates():
    x, mask = gp.arange(6), gp.asarray([True, False] * 3)
    gp.evaluate(x, x[mask])
    for viewed in True, False:
        chosen = same = x[mask]
        view, reader = chosen[1:] if viewed else None, chosen + 1
        chosen += 10
        assert (same.tolist(), reader.tolist()) == ([10, 12, 14], [1, 3, 5])
        assert view is None or view.tolist() == [12, 14]
