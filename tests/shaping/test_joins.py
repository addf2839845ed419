"""Joins against NumPy, and their launches."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.ops.creation import _assembly
from support.compare import assert_equal
from support.counting import counted
from support.oracle import agree
from support.sources import recorded_kernels
from support.strategies import Twin, numbered, small_shapes

AXIS = st.integers(-3, 2)


def twins(*shapes, dtype=np.int32):
    """Each has numbers of its own."""
    return [
        Twin.of((np.arange(np.prod(shape, dtype=int)) + 100 * n).astype(dtype).reshape(shape))
        for n, shape in enumerate(shapes)
    ]


@given(st.data(), small_shapes(0, 2), st.none() | AXIS, st.lists(st.integers(0, 3), max_size=3))
def test_concatenate(data, shape, axis, lengths):
    along = (axis or 0) % max(1, len(shape))
    shapes = [tuple(n if a == along else size for a, size in enumerate(shape)) for n in lengths]
    parts = [data.draw(numbered(own)) for own in shapes]
    agree(lambda xp, *arrays: xp.concatenate(arrays, axis), *parts)


@given(small_shapes(0, 2), AXIS, st.sampled_from([1, 2, 10]), st.booleans())
def test_stack(shape, axis, count, as_one):
    parts = twins((count, *shape)) if as_one else twins(*[shape] * count)
    agree(lambda xp, *a: xp.stack(a[0] if as_one else a, axis), *parts, layout=not as_one)


@pytest.mark.parametrize("name", ["hstack", "vstack", "dstack", "column_stack"])
@given(small_shapes(), st.sampled_from(["same", "flat", "reversed"]))
def test_stacks_along_a_fixed_axis(name, shape, relation):
    other = {"same": shape, "flat": shape[-1:], "reversed": shape[::-1]}[relation]
    agree(lambda xp, *arrays: getattr(xp, name)(arrays), *twins(shape, other))


@given(small_shapes(0, 2), st.none() | AXIS, st.sampled_from([7, [[1, 2]], [], 0.5]))
def test_append(shape, axis, values):
    agree(lambda xp, a: xp.append(a, values, axis), *twins(shape))


@given(st.tuples(*[st.integers(0, 3)] * 4))
def test_block(sizes):
    m, n, p, q = sizes
    parts = twins((m, n), (m, p), (q, n + p))
    agree(lambda xp, a, b, c: xp.block([[a, b], [c], [xp.arange(n + p, dtype="i4")]]), *parts)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.concat([a, [0.5], np.ones(2, np.int8), xp.zeros(1, bool)]),
        lambda xp, a: xp.concatenate([a, 3], axis=None),
        lambda xp, a: xp.concatenate([[1], [2], a, [3], [4], [5, 6]]),
        lambda xp, a: xp.concatenate([a, a], dtype=np.float32),
        lambda xp, a: xp.concatenate([a, a], dtype=np.int8, casting="safe"),
        lambda xp, a: xp.concatenate([a, a * 0.5], casting="no"),
        lambda xp, a: xp.concatenate([a[1:], a[:1]], out=a.copy()),
        lambda xp, a: xp.concatenate([a, a], out=a.copy()),
        lambda xp, a: xp.concatenate([a * 0.5], out=a.copy()),
        lambda xp, a: xp.concatenate([a], out=a.copy(), dtype=int),
        lambda xp, a: xp.concatenate([a, a], 0.0),
        lambda xp, a: xp.stack(x for x in [a, a]),
        lambda xp, a: xp.stack([a, a[1:]]),
        lambda xp, a: xp.stack([a, [a[2], 5, a[0]]]),
        lambda xp, a: xp.block(a),
        lambda xp, a: xp.block([a, 9]),
        lambda xp, a: xp.block([[a], a]),
        lambda xp, a: xp.block([(a, a)]),
        lambda xp, a: xp.block([]),
        lambda xp, a: xp.r_[a, 0, a[0]],
        lambda xp, a: xp.r_[a, 0.5, 1:7:2, 0:1:3j],
        lambda xp, a: xp.r_["0,2", a, a],
        lambda xp, a: xp.r_["1,2,0", a, 4:7],
        lambda xp, a: xp.c_[a, a],
        lambda xp, a: xp.c_[a[None], 0, 0],
        lambda xp, a: xp.c_[a, a[1:]],
    ],
)
def test_mixed_parts_and_refusals(call):
    agree(call, *twins((3,)))


def test_out_may_be_a_part():
    (x,) = twins((5,))
    gp.concatenate([x.device[2:], x.device[:2]], out=x.device)
    assert_equal(x.device, np.roll(x.host, -2))


@pytest.mark.planned
def test_pending_parts_are_computed_into_their_places():
    x, y = (twin.device for twin in twins((50_000,), (50_000,)))
    with counted() as counts:
        result = gp.stack([x + y, x * y, x - y])
    assert counts.launches <= 1
    assert counts.extra_bytes < 1.3 * result.nbytes
    with counted() as counts:
        gp.evaluate(gp.stack([x[n] for n in range(16)]))
    assert counts.launches <= 2 and counts.bytes_to_host == 0


@pytest.mark.planned
def test_ten_parts_share_one_program():
    (twin,) = twins((10,))
    with recorded_kernels() as kernels:
        result = gp.stack([twin.device[n] for n in range(10)])
    assert len(kernels) == 1
    assert_equal(result, twin.host)


@pytest.fixture
def _on_a_gpu(default_device):
    with default_device._masked(kernel_shape="gpu"):
        yield


@pytest.mark.parametrize("shape, axis", [((40,), 0), ((3, 40), 0), ((3, 40), 1)])
@pytest.mark.usefixtures("_on_a_gpu")
@pytest.mark.planned
def test_a_gpu_fuses_a_join_of_stored_parts(monkeypatch, shape, axis):
    monkeypatch.setattr(_assembly, "_FEWEST_FUSED", 0)
    (x,), (y,) = twins(shape), twins(shape, dtype=np.int8)
    expected = np.concatenate([x.host[::-1], np.ones(shape, bool), y.host], axis) * 2
    with counted() as counts:
        result = gp.concatenate([x.device[::-1], gp.ones(shape, bool), y.device], axis) * 2
        assert gp.stats().launches == 0
        assert_equal(result, expected)
    assert counts.launches <= 1
