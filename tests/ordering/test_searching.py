"""searchsorted, digitize and isin against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.device import HAS_FLOAT64, KEEPS_SUBNORMALS, WIDEST
from support.strategies import edge_values, host_arrays, lengths, strided, vectors

KINDS = [np.bool, np.int16, np.uint64, np.float16, WIDEST, np.complex64]
MIXED = [
    (np.int64, np.uint64),
    (np.uint64, np.int8),
    (np.int8, np.float32),
    (np.float32, np.float64) if HAS_FLOAT64 else (np.float16, np.float32),
    (np.bool, np.int32),
]


@pytest.mark.parametrize("table_dtype, dtype", [*((d, d) for d in KINDS), *MIXED])
def test_edge_values(table_dtype, dtype):
    table, values = np.sort(edge_values(table_dtype)[::2].repeat(2)), edge_values(dtype)
    for side in "left", "right":
        assert_equal(gp.searchsorted(table, values, side), np.searchsorted(table, values, side))


@pytest.mark.parametrize("table_dtype, dtype", [*MIXED[:2], (np.float16,) * 2, (np.complex64,) * 2])
def test_isin_compares_by_value(table_dtype, dtype):
    table, values = edge_values(table_dtype)[::2], edge_values(dtype)
    expected = np.array([any(v == t for t in table.tolist()) for v in values.tolist()])
    assert_equal(gp.isin(values, table), expected)


@given(st.data(), lengths, st.sampled_from([(), (0,), (50,), (4, 9)]), st.booleans())
def test_any_length_and_layout(data, n, shape, right):
    table, values = data.draw(vectors(n, np.float32)), data.draw(strided(shape, np.float32))
    side, order = "right" if right else "left", np.argsort(table.host)
    expected = np.searchsorted(table.host, values.host, side, order)
    assert_equal(gp.searchsorted(table.device, values.device, side, order), expected)
    table.device[...] = table.host[order]
    assert_equal(table.device.searchsorted(values.device, side), expected)


@pytest.mark.parametrize(
    "value",
    [
        pytest.param(0.1, marks=pytest.mark.float64),
        0.5,
        3,
        300,
        -1,
        1e300,
        np.nan,
        np.float32(0.1),
        True,
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_a_number_keeps_its_precision(value, dtype):
    table = np.array([0, 0.1, 0.5, 3, 44, 255], dtype)
    for side in "left", "right":
        assert_equal(
            gp.searchsorted(gp.asarray(table), value, side), np.searchsorted(table, value, side)
        )


@pytest.mark.planned
def test_a_search_fuses_and_ignores_later_writes():
    table, values = gp.asarray(np.arange(9, dtype="f")), gp.asarray(np.array([0.2, 3], "f"))
    with counted() as counts:
        assert (gp.searchsorted(table, values * 2) + 1).tolist() == [2, 7]
        assert gp.searchsorted(table, 2.5).item() == 3
    assert counts.launches == (2 if KEEPS_SUBNORMALS else 4)  # then each search stores keys first
    found = gp.searchsorted(table, values)
    table += 100
    assert found.tolist() == [1, 3]


@given(st.data(), st.integers(0, 9), st.booleans(), st.booleans(), st.sampled_from([np, gp]))
def test_digitize(data, n, right, falling, place):
    bins = np.sort(data.draw(host_arrays(n, np.float64, [np.inf, -np.inf])))[
        :: -1 if falling else 1
    ]
    x = data.draw(host_arrays((3, 9), np.float64))
    assert_equal(
        gp.digitize(gp.asarray(x), place.asarray(bins), right), np.digitize(x, bins, right)
    )


@given(st.data(), st.sampled_from([(), (0,), (3,), (5, 2), (3000,)]), st.booleans())
def test_isin(data, shape, invert):
    x, tests = data.draw(strided((4, 9), np.float32)), data.draw(strided(shape, np.float32))
    expected = np.isin(x.host, tests.host, invert=invert)
    assert_equal(gp.isin(x.device, tests.device, invert=invert), expected)


@pytest.mark.parametrize("xp", [np, gp])
def test_refusals(xp):
    for call, error in [
        (lambda: xp.searchsorted([1, 2], 1, "middle"), ValueError),
        (lambda: xp.searchsorted([[1, 2]], 1), ValueError),
        (lambda: xp.searchsorted([1, 2], 1, sorter=[0]), ValueError),
        (lambda: xp.searchsorted([1, 2], 9, sorter=[0, 2]), ValueError),
        (lambda: xp.searchsorted([1, 2], 1, sorter=[0.0, 1.0]), TypeError),
        (lambda: xp.digitize([1], [0, 2, 1]), ValueError),
        (lambda: xp.digitize([1], [np.nan, 1, 2]), ValueError),
        (lambda: xp.digitize([1], [[0, 1]]), ValueError),
        (lambda: xp.digitize([1j], [0, 1]), TypeError),
        (lambda: xp.isin([1], [1], kind="hash"), ValueError),
        (lambda: xp.isin([1.0], [1], kind="table"), ValueError),
    ]:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize(
    ("bins", "expected"),
    [
        ([1, 2, np.nan], [0, 1, 2, 3]),
        ([np.nan, 2, 1], [3, 2, 1, 0]),
        ([np.nan, np.nan], [2, 2, 2, 0]),
        ([np.nan], [0, 0, 0, 1]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_digitize_with_nan_among_the_bins(bins, expected):
    """These are NumPy's answers before 2.6, which refuses most such bins."""
    assert gp.digitize(gp.asarray([0, 1.5, 5, np.nan]), gp.asarray(bins)).tolist() == expected


@pytest.mark.parametrize("bins", [[1, np.nan], [1, 1, np.nan], [2, 1, np.nan]])
def test_numpy_decides_on_bins_that_nan_leaves_without_an_order(bins):
    def outcome(xp):
        try:
            return xp.digitize(xp.asarray([0, 1.5, 5, np.nan]), xp.asarray(bins)).tolist()
        except ValueError as error:
            return str(error)

    with pytest.warns(gp.HostFallbackWarning):
        assert outcome(gp) == outcome(np)
