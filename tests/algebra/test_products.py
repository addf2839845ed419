"""The products against NumPy. Small values make every order of summation exact."""

import warnings

import numpy as np
import pytest
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as shapes

import gpuarray as gp
from support.compare import ALL, assert_equal
from support.counting import counted
from support.device import HAS_FLOAT64
from support.strategies import Twin, small_values, strided

SIDES = st.sampled_from([3, 2, 1, 5, 9, 0])
NARROWER = np.float32 if HAS_FLOAT64 else np.float16  # than the default
STACKED = {
    "matmul": "(m?,k),(k,n?)->(m?,n?)",
    "matvec": "(m,k),(k)->(m)",
    "vecmat": "(k),(k,n)->(n)",
    "vecdot": "(k),(k)->()",
}


@st.composite
def operands(draw, left, right):
    dtype = draw(st.sampled_from(ALL))
    other = draw(st.one_of(st.just(dtype), st.sampled_from(ALL)))
    return draw(strided(left, dtype, special=())), draw(strided(right, other, special=()))


def check(name, *twins, **options):
    got = getattr(gp, name)(*(twin.device for twin in twins), **options)
    want = getattr(np, name)(*(twin.host for twin in twins), **options)
    assert_equal(got, want)
    assert gp.isscalar(got) == np.isscalar(want)


def twin(shape, dtype=np.float32, seed=0):
    return Twin.of(small_values(shape, dtype, seed))


@given(st.data(), st.sampled_from(["matmul", *STACKED]), st.sampled_from([2, 2, 1, 0]))
def test_stacked_products(data, name, least):
    pair = shapes.mutually_broadcastable_shapes(
        signature=STACKED[name], max_dims=2, min_side=least, max_side=5
    )
    check(name, *data.draw(operands(*data.draw(pair).input_shapes)))


@given(st.data(), st.sampled_from(["dot", "inner", "tensordot", "vdot", "outer", "kron"]))
def test_products_without_stacks(data, name):
    left, right = (data.draw(st.lists(SIDES, max_size=3)) for _ in range(2))
    options = {}
    if name == "vdot":
        right = data.draw(st.permutations(left))
    elif name == "tensordot":
        axes = [data.draw(st.permutations(range(len(shape)))) for shape in (left, right)]
        count = data.draw(st.integers(0, min(len(left), len(right))))
        options["axes"] = axes[0][:count], axes[1][:count]
        for mine, theirs in zip(*options["axes"], strict=True):
            right[theirs] = left[mine]
    elif name in ("dot", "inner") and left and right:
        right[-min(len(right), 2) if name == "dot" else -1] = left[-1]
    check(name, *data.draw(operands(tuple(left), tuple(right))), **options)


@pytest.mark.parametrize("dtype", [np.bool, np.int8, np.float16])
def test_narrow_matrices_give_numpys_result(dtype):
    check("matmul", twin((3, 300), dtype), twin((300, 4), dtype, seed=1))


def test_vecdot_axis_and_keepdims():
    a, b = twin((3, 2, 4), np.complex64), twin((3, 4), np.complex64, seed=1)
    check("vecdot", a, b, axis=0)
    check("vecdot", b, b, keepdims=True)
    check("vecdot", a, twin((3, 2, 1), np.complex64), axis=1, keepdims=True)


@pytest.mark.parametrize(("left", "right"), [(3, 3), (2, 3), (3, 2), (2, 2)])
def test_cross(left, right):
    a, b = twin((left, 4)), twin((2, 1, right), seed=1)
    # NumPy 2.5 takes only three components, so the reference gets zeros for a missing third.
    whole = (
        np.pad(a.host, [(0, 3 - left), (0, 0)]),
        np.pad(b.host, [(0, 0), (0, 0), (0, 3 - right)]),
    )
    expected = np.cross(*whole, axisa=0, axisc=1)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        found = gp.cross(a.device, b.device, axisa=0, axisc=1)
    assert_equal(found, expected[:, 2] if left == right == 2 else expected)


def test_trace():
    check("trace", twin((3, 4), np.int8))
    check("trace", twin((4, 2, 3)), offset=-1, axis1=2, axis2=0, dtype=np.float64)


def test_out_may_overlap_an_operand():
    a, b = twin((3, 3)), twin((3, 3), seed=1)
    x = a.device
    x @= b.device
    assert x is a.device
    assert gp.dot(x, x, out=x) is x
    assert_equal(x, (a.host @ b.host) @ (a.host @ b.host))


def test_dtype_widens_before_multiplying():
    a = Twin.of(np.full((2, 2), 100, np.int8))
    check("matmul", a, a, dtype=np.int32)


def test_host_operands_on_either_side():
    a = twin((3, 3))
    assert_equal(a.host @ a.device, a.host @ a.host)
    assert_equal([1, 2, 3] @ a.device, [1, 2, 3] @ a.host)


def test_the_operator_defers_to_other_libraries():
    operator = scipy.sparse.linalg.aslinearoperator(2 * np.eye(2))
    assert np.asarray(gp.asarray([1.0, 2.0]) @ operator).tolist() == [2, 4]


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.ones(3) @ xp.ones(4),
        lambda xp: xp.ones(3) @ xp.ones(1),
        lambda xp: xp.ones(3) @ 2,
        lambda xp: xp.ones((2, 3, 3)) @ xp.ones((3, 3, 3)),
        lambda xp: xp.matmul(xp.ones((2, 2)), xp.ones((2, 2)), out=xp.ones((2, 2), int)),
        lambda xp: xp.matmul(xp.ones((2, 2)), xp.ones((2, 2)), out=xp.ones((2, 3))),
        lambda xp: xp.matmul(xp.ones(2), xp.ones(2), dtype=int),
        lambda xp: xp.dot(xp.ones((2, 2)), xp.ones(2), out=xp.ones(2, NARROWER)),
        lambda xp: xp.dot(xp.ones((2, 3)), xp.ones((2, 3))),
        lambda xp: xp.matvec(xp.ones(3), xp.ones(3)),
        lambda xp: xp.vecdot(xp.ones((2, 3)), xp.ones((2, 1))),
        lambda xp: xp.vecdot(xp.ones(3), xp.ones(3), axis=1),
        lambda xp: xp.vdot(xp.ones(3), xp.ones((2, 2))),
        lambda xp: xp.inner(xp.ones(3), xp.ones(2)),
        lambda xp: xp.tensordot(xp.ones((2, 3)), xp.ones((3, 2))),
        lambda xp: xp.tensordot(xp.ones((2, 2)), xp.ones((2, 2)), ([0, 1], [0])),
        lambda xp: xp.cross(xp.ones(4), xp.ones(4)),
        lambda xp: xp.trace(xp.ones(4)),
    ],
)
def test_refusals_match_numpy(call):
    with pytest.raises((TypeError, ValueError)) as reference:
        call(np)
    with pytest.raises(TypeError if reference.errisinstance(TypeError) else ValueError):
        call(gp)


@pytest.mark.parametrize(
    "product",
    [
        lambda a, x: (x + 1) @ (2 * x),
        lambda a, x: (a + 1) @ x,
        lambda a, x: x @ (a + 1),
        lambda a, x: (gp.outer(x, x) * a).sum(),
        lambda a, x: gp.einsum("i,ij,j", x, a, x),
        lambda a, x: gp.linalg.norm(a - x),
        lambda a, x: gp.polyval([1, 2, 3], x).sum(),
    ],
)
def test_vector_products_fuse_their_operands_and_stay_on_the_device(product):
    a, x = twin((20, 20)).device, twin(20).device
    with counted() as work:
        gp.evaluate(product(a, x))
    assert (work.launches, work.bytes_to_host, work.bytes_to_device) == (1, 0, 0)
