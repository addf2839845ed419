"""Scalars that the host has, and cached elements, give the device's values and never stale ones."""

import itertools
import operator
import pickle

import numpy as np
import pytest

import gpuarray as gp
from support.compare import ALL, assert_same_bits
from support.counting import counted
from support.strategies import edge_values

BINARY = "add sub mul truediv floordiv mod lshift rshift and_ or_ xor eq ne lt le gt ge"


def values_of(scalars):
    gp.evaluate(*(x for x in scalars if gp.core.record.number_of(x) is None))
    return np.array([x.get() for x in scalars])


def outcome(function, *operands):
    try:
        return function(*operands)
    except (TypeError, OverflowError) as error:
        return type(error)


@pytest.mark.parametrize("dtype", [*map(np.dtype, ALL)], ids=str)
def test_arithmetic_on_the_host_gives_the_devices_bits(dtype):
    x = gp.asarray(edge_values(dtype)[:: 5 if dtype.kind == "c" else 1])  # of which none is folded
    known = list(x)
    functions = [getattr(operator, name) for name in BINARY.split()]
    for function, other in itertools.product(functions, [x[:, None], 3, -2, 0.1, np.int16(-7)]):
        want = outcome(function, other, x)
        others = known if isinstance(other, gp.DeviceArray) else [other]
        got = [outcome(function, a, b) for a in others for b in known]
        if isinstance(want, type):
            assert set(got) == {want}
        else:
            assert_same_bits(want.ravel(), values_of(got))
    for function in operator.neg, operator.invert, abs, gp.sqrt, gp.square:
        if not isinstance(want := outcome(function, x), type):
            assert_same_bits(want, values_of([*map(function, known)]))


def test_the_builtin_max_launches_nothing():
    host = np.cos(np.arange(2000, dtype=np.float32))
    x = gp.asarray(host)
    with counted() as counts:
        largest = max(x)
        assert largest == host.max()
    assert counts.launches == 0 and isinstance(largest, gp.DeviceArray)


def test_a_table_of_scalars_waits_once_and_its_writes_land():
    def fill(table):
        for i, j in itertools.product(range(1, 20), repeat=2):
            table[i, j] = max(table[i - 1, j], table[i, j - 1] + 1, table[i, j]) % 11

    host = np.random.default_rng(0).integers(0, 9, (20, 20), np.int32)
    table = gp.asarray(host)
    with counted() as counts:
        fill(table)
    fill(host)
    assert_same_bits(table + 0, host)
    assert counts.bytes_to_host <= 4 * host.nbytes and counts.launches <= 40


def test_one_read_downloads_one_element_and_a_sweep_few_blocks():
    x = gp.asarray(np.arange(100_000, dtype=np.int32))
    with counted() as counts:
        assert int(x[5]) == 5
    assert counts.bytes_to_host == 4
    with gp.profile() as profile:
        assert [int(x[i]) for i in range(0, 100_000, 50)] == list(range(0, 100_000, 50))
    assert sum(row.calls for row in profile.rows if row.name == "download") <= 25


def through_opencl(x):
    import pyopencl as cl

    cl.enqueue_copy(x.device.queue, x.buffer, np.full(8, 7, np.int32))


WRITES = {
    "element": lambda xp, x: x.__setitem__(2, -7),
    "float": lambda xp, x: x.__setitem__(2, 7.9),
    "device value": lambda xp, x: x.__setitem__(2, x.sum()),
    "slice": lambda xp, x: x.__setitem__(slice(1, 4), 7),
    "view": lambda xp, x: x[::-1].__setitem__(5, 7),
    "other dtype": lambda xp, x: x.view(np.uint8).__setitem__(9, 1),
    "update": lambda xp, x: x.__iadd__(1),
    "scatter": lambda xp, x: x.__setitem__(xp.asarray([2, 3]), 7),
    "out": lambda xp, x: xp.cumsum(x, out=x),
    "sort": lambda xp, x: x[::-1].sort(),
    "at": lambda xp, x: xp.add.at(x, [2, 2], 1),
    "opencl": lambda xp, x: x.fill(7) if xp is np else through_opencl(x),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_no_write_leaves_a_stale_element(write):
    results = []
    for xp in np, gp:
        x = xp.array(np.arange(8, dtype=np.int32))
        assert x[1] < x[2]
        before = x[2]
        write(xp, x)
        results.append([int(before), int(x[2] + 0), *(int(x[i]) for i in range(8)), *x.tolist()])
    assert results[0] == results[1]


def test_a_known_scalar_is_a_device_scalar_like_any_other():
    x = gp.asarray(np.arange(4, dtype=np.float32))
    *_, known = x
    half = known / 2
    assert (half.dtype, half.shape, half.device) == (x.dtype, (), x.device)
    assert (x * half).tolist() == [0, 1.5, 3, 4.5] and half.reshape(1).tolist() == [1.5]
    assert pickle.loads(pickle.dumps(known * 2)) == 6 and hash(known) == hash(3)
    array = gp.asarray(half)
    array += 1
    assert (float(half), float(array)) == (1.5, 2.5)
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        known / 0
