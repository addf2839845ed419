"""`bincount`, and the scatter that combines repeated places, on every kind of device."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.indexing._combining import combine_at
from support.compare import assert_equal, assert_same_bits
from support.counting import counted
from support.strategies import Twin, small_values, strided

VARIANTS = {
    "gpu": {"kernel_shape": "gpu"},
    "gpu, weak": {
        "kernel_shape": "gpu",
        "max_group_size": 64,
        "local_bytes": 16384,
        "atomics64": False,
    },
    "own": {},
}


@pytest.fixture(scope="module", params=VARIANTS)
def _each_device(request, default_device):
    with default_device._masked(**VARIANTS[request.param]):
        yield


def check_at(name, x, key, values):
    getattr(np, name).at(x.host, key, *map(np.asarray, values))  # as NumPy does before 2.6
    combine_at(name, x.device, key, *values)
    x.check()


@pytest.mark.usefixtures("_each_device")
@given(
    st.sampled_from([2, 700, 8193, 140_000]),
    st.sampled_from([1, 5, 17, 40, 1024, 8192, 8193]),
    st.sampled_from([0, 3, 9000]),
    st.booleans(),
)
def test_bincount(count, size, minlength, weighted):
    bins = np.random.default_rng(count).integers(0, size, count, np.int32)
    weights = small_values(count, np.float32) if weighted else None
    assert_equal(gp.bincount(bins, weights, minlength), np.bincount(bins, weights, minlength))


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("add", np.int64), ("subtract", np.complex64), ("maximum", np.float32), ("add", np.uint8)],
)
def test_operations_in_any_order(name, dtype):
    for size, count in (7, 140_000), (9000, 140_000), (9000, 5000):
        index = np.random.default_rng(0).integers(-size, size - 2, count)
        values = small_values(index.shape, dtype)
        if dtype is np.int64:
            values *= 2**31 + 1  # both halves change, with carries
        x = Twin.of(small_values(2 * size, dtype)).view(lambda base: base[::-2])
        check_at(name, x, index, [values])


@pytest.mark.parametrize("shape", ["gpu", "cpu-loops"])
def test_operations_in_order(shape, default_device):
    index = np.random.default_rng(0).integers(0, 50, 300)
    with default_device._masked(kernel_shape=shape):
        check_at("add", Twin.of(np.zeros(50, int)), index, [small_values(300, np.float64)])
        check_at("negative", Twin.of(np.arange(50)), index, [])


@given(strided((4, 3), np.int32), st.sampled_from([np.s_[[1, 3, 1]], np.s_[:, [2, 2, 0]], 2]))
def test_at_with_any_layout(x, key):
    check_at("add", x, key, [np.array([1, 20, 300], np.int32)])


def test_at_with_other_dtypes():
    index = [0, 2, 0]
    check_at("add", Twin.of(np.ones(3, np.uint8)), index, [300])
    check_at("maximum", Twin.of(np.ones(3, np.int8)), index, [200])
    check_at("add", Twin.of(np.ones(3, np.float16)), index, [0.5])
    check_at("logical_xor", Twin.of(np.ones(3, bool)), index, [True])


def test_at_leaves_other_elements_and_earlier_readers_alone(default_device):
    with default_device._masked(kernel_shape="gpu"):
        x = gp.asarray([-0.0, 1.0, 2.0])
        earlier = x * 2
        combine_at("add", x, [1, 2, 1], x)
    assert_same_bits(x, np.array([-0.0, 3, 3]))
    assert earlier.tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("add", ([0, 3], 1), IndexError),
        ("add", ([0, 1], [1, 2, 3]), ValueError),
        ("add", ([0],), ValueError),
        ("negative", ([0], 1), ValueError),
        ("power", ([0], -1), ValueError),
        ("divmod", ([0], 1), ValueError),
        ("bitwise_or", ([0], 0.5), TypeError),
    ],
)
def test_at_refuses(name, arguments, error):
    x = gp.arange(3)
    with pytest.raises(error):
        getattr(np, name).at(np.arange(3), *arguments)
    with pytest.raises(error):
        combine_at(name, x, *arguments)
    assert x.tolist() == [0, 1, 2]


def test_bincount_of_little():
    for arguments in ([],), (np.zeros(0, int), [], 3), ([True, True],), (np.uint8([3]), [2]):
        assert_equal(gp.bincount(*arguments), np.bincount(*arguments))


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (([1, -1],), ValueError),
        (([[1]],), ValueError),
        ((np.ones(2),), TypeError),
        (([1, 2], [1.0]), ValueError),
        (([1], [1j]), TypeError),
        (([1], None, -1), ValueError),
    ],
)
def test_bincount_refuses(arguments, error):
    for module in np, gp:
        with pytest.raises(error):
            module.bincount(*arguments)


@pytest.mark.planned
def test_bincount_waits_once_for_each_value_of_x():
    x, weights = gp.asarray([1, 2, 1]), gp.asarray([1.0, 2.0, 3.0])
    gp.bincount(x)
    with counted() as counts:
        sums = gp.bincount(x, weights * 2)
    assert (counts.launches, counts.bytes_to_host, sums.tolist()) == (1, 0, [0, 8, 4])
    x[0] = 4
    assert gp.bincount(x).tolist() == [0, 1, 1, 0, 1]


@pytest.mark.usefixtures("_each_device")
@pytest.mark.parametrize(("size", "count"), [(3, 2), (9000, 2), (9000, 2000), (3, 140_000)])
@pytest.mark.float64
def test_a_value_is_not_rounded_before_it_is_added(size, count):
    """As float32, the first would cancel the element and the second overflow."""
    x = Twin.of(np.resize(np.float32([-1, -3e38, -0.0]), size))
    values = np.zeros(count)
    values[:2] = 1 + 2.0**-30, 4e38
    check_at("add", x, np.arange(count) % 2, [values])
    check_at("subtract", x, [0], [2.0**-30 + 2.0**-60])
    assert_same_bits(x.device[:3], x.host[:3])
