"""Views that rearrange axes, splits, and questions about storage, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.oracle import agree, from_storage
from support.strategies import Twin, numbered, slices_of, small_shapes, strided

AXIS = st.sampled_from([0, -1, 1, -2, 2, 3, -4])
AXES = AXIS | st.lists(AXIS, max_size=2).map(tuple)
CUTS = st.integers(-1, 3).filter(bool) | st.lists(st.integers(-6, 6), max_size=3)
VIEWS = {
    "array_split": (CUTS, AXIS),
    "atleast_1d": (),
    "atleast_2d": (),
    "atleast_3d": (),
    "broadcast_to": (small_shapes(),),
    "diagonal": (st.integers(-5, 5), AXIS, AXIS),
    "dsplit": (CUTS,),
    "expand_dims": (AXES,),
    "flip": (st.none() | AXES,),
    "fliplr": (),
    "flipud": (),
    "hsplit": (CUTS,),
    "matrix_transpose": (),
    "moveaxis": (AXES, AXES),
    "permute_dims": (st.none() | st.permutations([0, 1, -1]),),
    "real": (),
    "rollaxis": (AXIS, AXIS),
    "rot90": (st.integers(-5, 5), st.tuples(AXIS, AXIS)),
    "split": (CUTS, AXIS),
    "squeeze": (st.none() | AXES,),
    "swapaxes": (AXIS, AXIS),
    "transpose": (st.none() | st.permutations([0, 1]),),
    "vsplit": (CUTS,),
}
TWINS = (small_shapes(2) | small_shapes()).flatmap(lambda shape: strided(shape, np.int32))


@pytest.mark.parametrize("name", VIEWS)
@given(TWINS, st.data())
def test_views(name, x, data):
    arguments = data.draw(st.tuples(*VIEWS[name]))
    results = agree(lambda xp, a: getattr(xp, name)(a, *arguments), x, compare=from_storage(x))
    if results and isinstance(results[1], np.ndarray):
        assert results[0].flags.writeable == results[1].flags.writeable


@given(TWINS, AXIS)
def test_unstack(x, axis):
    agree(lambda xp, a: xp.unstack(a, axis=axis), x, compare=from_storage(x))


@given(small_shapes(), small_shapes())
def test_broadcasting_together(first, second):
    agree(lambda xp: [xp.broadcast_shapes(first, second, 1)])
    x, y = (Twin.of(np.ones(shape, np.int32)) for shape in (first, second))
    for side, twin in enumerate([x, y]):
        call = lambda xp, a, b, side=side: xp.broadcast_arrays(a, b)[side]  # noqa: E731
        agree(call, x, y, compare=from_storage(twin))


@given(st.data(), small_shapes(0, 2), st.sampled_from("CFAK"))
def test_reshape_and_ravel(data, shape, order):
    x = data.draw(numbered(shape))
    new = data.draw(st.sampled_from([-1, shape[::-1], (2, -1), (-1, -1), (1, *shape)]))
    copy = data.draw(st.sampled_from([None, True, False]))
    agree(lambda xp, a: xp.reshape(a, new, order, copy=copy), x, compare=from_storage(x))
    agree(lambda xp, a: xp.ravel(a, order), x, compare=from_storage(x))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_parts(dtype):
    x = Twin.of(np.arange(6, dtype=np.float32).view(dtype))
    agree(lambda xp, a: (xp.real(a), xp.imag(a), xp.imag(a).flags.writeable), x)


@given(TWINS, st.lists(st.integers(0, 3), max_size=3), st.none() | AXES)
def test_sliding_windows(x, window, axis):
    def call(xp, a):
        return xp.lib.stride_tricks.sliding_window_view(a, window, axis)

    agree(call, x, compare=from_storage(x))


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(-4, 4)), max_size=3))
def test_as_strided_stays_inside_the_storage(axes):
    x = Twin.of(np.arange(20, dtype=np.int32)).view(lambda base: base[8:])
    shape, strides = [n for n, _ in axes], [4 * step for _, step in axes]
    places = [8 + np.dot(index, strides) // 4 for index in np.ndindex(*shape)]
    if min(places) < 0 or max(places) >= 20:
        with pytest.raises(ValueError, match="outside"):
            gp.lib.stride_tricks.as_strided(x.device, shape, strides)
        return
    view, _ = agree(
        lambda xp, a: xp.lib.stride_tricks.as_strided(a, shape, strides), x, compare=from_storage(x)
    )
    assert not view.flags.writeable or len(set(places)) == len(places)


@given(
    st.lists(st.sampled_from([0, 0, 1]), min_size=12, max_size=12),
    st.sampled_from(["fb", "f", "B"]),
)
def test_trim_zeros(values, trim):
    x = Twin.of(np.array(values, np.int32))
    agree(lambda xp, a: xp.trim_zeros(a, trim), x, compare=from_storage(x))
    for axis in None, 1:
        call = lambda xp, a, axis=axis: xp.trim_zeros(a.reshape(4, 3), trim, axis)  # noqa: E731
        agree(call, x, compare=from_storage(x))


@given(slices_of(3, 20), slices_of(4, 20))
def test_shared_memory(first, second):
    def call(xp, a):
        views = a[first[1]], a[second[1]]
        return xp.shares_memory(*views), xp.may_share_memory(*views), xp.shares_memory(a, a + 1)

    agree(call, Twin.of(np.arange(20)))


@given(TWINS, st.none() | AXIS)
def test_shape_ndim_and_size(x, axis):
    agree(lambda xp, a: (xp.shape([a, a]), xp.ndim(a), xp.ndim(3), xp.size(a, axis)), x)
    agree(lambda xp, a: xp.isfortran(a), x)
