"""Shapes beyond the limits are refused at the call, before any memory or time is spent."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.lib.stride_tricks import as_strided, sliding_window_view
from support.counting import counted


def wide(*shape):
    return gp.broadcast_to(gp.ones(1), shape)


def rng():
    return gp.random.default_rng(0)


BY_SHAPE = {
    "zeros": gp.zeros,
    "empty": gp.empty,
    "full": lambda shape: gp.full(shape, 3),
    "ones_like": lambda shape: gp.ones_like(wide(1), shape=shape),
    "indices": gp.indices,
    "fromfunction": lambda shape: gp.fromfunction(lambda *places: places[0], shape),
}
# These take no memory until a value is needed, so they may be larger than a buffer.
LAZY_BY_SHAPE = {
    "broadcast_to": lambda shape: wide(*shape),
    "as_strided": lambda shape: as_strided(gp.ones(1), shape, (0,) * len(shape)),
    "tile": lambda shape: gp.tile(wide(1), shape),
    "resize": lambda shape: gp.resize(wide(1), shape),
    "random": lambda shape: rng().random(shape),
    "integers": lambda shape: rng().integers(5, size=shape),
}
BY_SIDE = {
    "arange": lambda n: gp.arange(n * n),
    "linspace": lambda n: gp.linspace(0, 1, n * n),
    "eye": gp.eye,
    "tri": gp.tri,
    "mgrid": lambda n: gp.mgrid[:n, :n],
    "hanning": lambda n: gp.hanning(n * n),
    "diag": lambda n: gp.diag(wide(n)),
    "meshgrid": lambda n: gp.meshgrid(wide(n), wide(n)),
    "histogram": lambda n: gp.histogram(wide(1), n * n, (0, 1)),
    "fft": lambda n: gp.fft.fft(wide(1), n * n),
    "sort": lambda n: gp.sort(wide(n, n)),
    "concatenate": lambda n: gp.concatenate([wide(n, n), wide(1, n)]),
    "bincount": lambda n: gp.bincount(gp.arange(2), minlength=n * n),
}
LAZY_BY_SIDE = {
    "operator": lambda n: wide(n, 1) + wide(n),
    "where": lambda n: gp.where(wide(n, 1) > 0, wide(n), 0),
    "outer": lambda n: gp.outer(wide(n), wide(n)),
    "broadcast_arrays": lambda n: gp.broadcast_arrays(wide(n, 1), wide(n))[0],
    "windows": lambda n: sliding_window_view(wide(2 * n), n),
    "vander": lambda n: gp.vander(wide(n), n),
}


def by_side(by_shape):
    return {name: lambda n, make=make: make((n, n)) for name, make in by_shape.items()}


STORED = BY_SIDE | by_side(BY_SHAPE)
LAZY = LAZY_BY_SIDE | by_side(LAZY_BY_SHAPE)


@pytest.mark.parametrize("name", STORED)
def test_more_than_a_buffer_holds(name):
    with counted() as counts, pytest.raises(MemoryError, match=r"largest buffer.*dask"):
        STORED[name](2**22)
    assert counts.extra_bytes < 1024


@pytest.mark.parametrize("name", LAZY)
def test_a_lazy_array_larger_than_a_buffer_is_refused_when_it_is_stored(name):
    with pytest.raises(MemoryError, match=r"largest buffer.*dask"):
        gp.evaluate(LAZY[name](2**22).copy())


@pytest.mark.parametrize("name", STORED | LAZY)
def test_more_than_an_index_reaches(name):
    with pytest.raises((ValueError, MemoryError), match=r"at most 2\*\*62 elements|largest buffer"):
        (STORED | LAZY)[name](2**35)


def test_an_empty_array_has_the_same_limit():
    for make in gp.zeros, gp.zeros(0).reshape:
        with pytest.raises(ValueError, match=r"at most 2\*\*62 elements"):
            make((0, 2**40, 2**40))


DEEPER = {
    "reshape": lambda x: x.reshape(*x.shape, 1),
    "newaxis": lambda x: x[None],
    "expand_dims": lambda x: gp.expand_dims(x, 0),
    "nested": lambda x: gp.asarray([x]),
    "stack": lambda x: gp.stack([x]),
    "outer": lambda x: gp.add.outer(x, gp.ones(1)),
    "tensordot": lambda x: gp.tensordot(x, gp.ones(1), 0),
    "linspace": lambda x: gp.linspace(x, 2, 2),
} | {
    name: lambda x, make=make: make((*x.shape, 1))
    for name, make in (BY_SHAPE | LAZY_BY_SHAPE).items()
}


@pytest.mark.parametrize("name", DEEPER)
def test_more_axes_than_numpy_allows(name):
    with pytest.raises((ValueError, IndexError), match="at most 64 axes, got 65"):
        DEEPER[name](gp.ones((1,) * 64))


def test_the_limits_themselves_work():
    assert wide(2**31, 2**31)[-1, -2:].tolist() == [1, 1]
    deep = np.arange(8).reshape(2, *[1] * 30, 2, *[1] * 31, 2)
    np.testing.assert_array_equal((gp.asarray(deep).T + deep).sum(0).get(), (deep.T + deep).sum(0))
