"""Rolling, tiling, padding, packing bits and copyto, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.oracle import agree
from support.strategies import Twin, numbered, small_shapes

TWINS = small_shapes(0, 2).flatmap(numbered)
SHIFT, AXIS = st.integers(-7, 7), st.integers(-2, 1)
WIDTH = st.integers(0, 9)
TABLE = np.arange(12, dtype=np.int32).reshape(3, 4) ** 2


@given(TWINS, SHIFT | st.tuples(SHIFT, SHIFT), st.none() | AXIS | st.tuples(AXIS, AXIS))
def test_roll(x, shift, axis):
    agree(lambda xp, a: xp.roll(a, shift, axis), x)


@pytest.mark.planned
def test_rolls_of_a_strided_view_fuse():
    x = Twin.of(TABLE).view(lambda base: base[::-1, ::2])
    with counted() as counts:
        agree(lambda xp, a: xp.roll(a, 1, 0) + xp.roll(a, -1, 1) - 2 * a, x)
    assert counts.launches <= 1


@given(TWINS, st.integers(0, 3) | small_shapes(0, 2))
def test_tile_and_resize(x, counts):
    agree(lambda xp, a: xp.tile(a, counts), x, layout=False)
    agree(lambda xp, a: xp.resize(a, counts), x)


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
@given(st.data(), st.sampled_from([(1,), (4,), (0,), (2, 3)]))
def test_pad_by_any_width(mode, data, shape):
    widths = data.draw(st.tuples(*[st.tuples(WIDTH, WIDTH)] * len(shape)))
    agree(
        lambda xp, a: xp.pad(a, widths, mode),
        Twin.of(TABLE.ravel()[: np.prod(shape)].reshape(shape)),
    )


@pytest.mark.parametrize(
    "options",
    [
        {"constant_values": ((1, 2), (3, 4.5))},
        {"mode": "linear_ramp", "end_values": (5, -7)},
        {"mode": "maximum", "stat_length": 2},
        {"mode": "minimum"},
        {"mode": "mean", "stat_length": (2, 9)},
        {"mode": "median"},
        {"mode": "reflect", "reflect_type": "odd"},
        {"mode": "symmetric", "reflect_type": "odd"},
    ],
    ids=str,
)
def test_pad_options(options):
    agree(lambda xp, a: xp.pad(a, ((1, 7), (5, 2)), **options), Twin.of(TABLE))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.tile(a, -1),
        lambda xp, a: xp.resize(a, -1),
        lambda xp, a: xp.pad(a.T, 1),
        lambda xp, a: xp.pad(a, {-1: (2, 0)}, constant_values=a[1, 1]),
        lambda xp, a: xp.pad(a, 1, "empty")[1:-1, 1:-1],
        lambda xp, a: xp.pad(a, -1),
        lambda xp, a: xp.pad(a, 1.0),
        lambda xp, a: xp.pad(a, (1, 2, 3)),
        lambda xp, a: xp.pad(a, 1, "nearest"),
        lambda xp, a: xp.pad(a, 1, "edge", constant_values=1),
        lambda xp, a: xp.pad(a, 1, "maximum", stat_length=0),
        lambda xp, a: xp.packbits(a * 0.5),
        lambda xp, a: xp.packbits(a, bitorder="middle"),
        lambda xp, a: xp.unpackbits(a),
    ],
)
def test_other_arguments_and_refusals(call):
    agree(call, Twin.of(TABLE))


@given(
    st.sampled_from([((0,), None), ((16,), None), ((3, 7), None), ((3, 11), 1), ((9, 2), 0)]),
    st.sampled_from(["big", "little"]),
    st.none() | st.integers(-20, 30),
)
def test_bits(case, order, count):
    shape, axis = case
    x = Twin.of(np.random.default_rng(0).integers(0, 4, shape, np.uint8) * 77)
    agree(lambda xp, a: xp.packbits(a, axis, bitorder=order), x)
    if x.host.size:  # NumPy pads nothing with whatever was in memory
        agree(lambda xp, a: xp.unpackbits(a, axis, count, order), x)


@given(
    st.sampled_from([5, 2**40, 0.5, [1, 2, 3, 4], [1, 2], np.float32(2), [[[1, 2, 3, 4]]]]),
    st.sampled_from(["same_kind", "unsafe"]),
    st.sampled_from([True, False, [True, False, False, True], [True, False]]),
)
def test_copyto(source, casting, where):
    def call(xp, target):
        xp.copyto(target, source, casting, where)
        return target

    x = Twin.of(TABLE.copy())
    agree(call, x)
    x.check()


def test_copyto_a_host_array():
    target = np.zeros_like(TABLE)
    gp.copyto(target, gp.asarray(TABLE), where=gp.asarray(TABLE > 9))
    assert_equal(gp.asarray(target), np.where(TABLE > 9, TABLE, 0))
