"""A gather is an operation like any other: it fuses, and writes to its source settle it."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray import primitives
from support.compare import assert_equal
from support.counting import counted
from support.strategies import small_values

pytestmark = pytest.mark.planned


def gathered(x, index):
    return primitives.result(x.device, primitives.gather(x, index * x.inc))


@pytest.mark.parametrize("dtype", [np.bool, np.float16, np.complex128])
def test_it_fuses_into_maps_and_reductions(dtype):
    host, index = small_values(50, dtype), np.arange(3000).reshape(3, -1) % 24
    x, positions = gp.asarray(host)[::-2], gp.asarray(index)
    with counted() as counts:
        assert_equal(gathered(x, positions) * 2, host[::-2][index] * 2)
        assert_equal(gathered(x, positions).max(axis=0), host[::-2][index].max(axis=0))
    assert counts.launches <= 2


def test_writes_to_its_source():
    x, backwards = gp.arange(50_000), gp.arange(49_999, -1, -1)
    before = gathered(x, backwards)
    x += gathered(x, backwards)
    assert_equal(before, np.arange(49_999, -1, -1))
    assert_equal(x, np.full(50_000, 49_999))
