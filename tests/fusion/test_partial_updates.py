"""On a GPU, a write to a box of an array can become part of the array's pending value."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal, assert_same_bits
from support.counting import bytes_charged, counted
from support.sources import recorded_kernels
from support.strategies import small_values

pytestmark = pytest.mark.planned

N = 1 << 17


@pytest.fixture(scope="module", autouse=True)
def _gpu_shape(default_device):
    with default_device._masked(kernel_shape="gpu"):
        yield


def tridiagonal(xp, v, _):
    out = 4 * v
    out[1:] -= v[:-1]
    out[:-1] -= 0.5 * v[1:]
    return out


def laplacian(xp, _, u):
    out = xp.zeros_like(u)
    out[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
    out[0] = u[1]
    return out


def boundaries(xp, _, u):
    out = u.copy()
    out[:, -4:] = -np.inf
    out[5, 7] = u[0, 0]
    out[2] *= 3
    return out


def diffusion(xp, v, _):
    v[1:-1] += 0.25 * (v[2:] - 2 * v[1:-1] + v[:-2])
    return v


def shift(xp, v, _):
    v[1:] = v[:-1]
    return v


def jacobi(xp, _, u):
    u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    return u


@pytest.mark.parametrize("program", [tridiagonal, laplacian, boundaries, diffusion, shift, jacobi])
def test_a_stencil_is_one_pass_into_one_buffer(program):
    hosts = small_values(N, np.float32), small_values((256, N // 256), np.float32, 1)
    arrays = [gp.asarray(host) for host in hosts]
    with counted() as counts:
        result = program(gp, *arrays)
        gp.evaluate(result)
    assert (counts.launches, counts.extra_bytes) == (1, result.nbytes)
    assert_same_bits(result, program(np, *hosts))


def test_a_stencil_loop_compiles_once_and_keeps_two_buffers():
    host = small_values(N, np.float32)
    v = gp.asarray(host)
    with counted() as counts, recorded_kernels() as kernels:
        for _ in range(12):
            diffusion(gp, v, None), diffusion(np, host, None)
        gp.evaluate(v)
    assert (counts.launches, len(kernels)) == (12, 1)
    assert counts.extra_bytes <= v.nbytes
    assert_same_bits(v, host)


def test_small_writes_to_a_stored_array_stay_small():
    x, host = gp.zeros(N), np.zeros(N)
    for place in range(5):
        x[place] = host[place] = place + 1
    with gp.profile() as profile:
        for place in range(20, 30):
            x[place] = host[place] = place
            x[place + 1 : place + 3] += x[place : place + 2]
            host[place + 1 : place + 3] += host[place : place + 2]
    assert max(row.nbytes / row.calls for row in profile.rows) <= 6 * x.itemsize
    assert_equal(x, host)


def test_a_source_in_a_loop_does_not_redo_its_history():
    v, sizes = gp.asarray(np.ones(64)), set()
    for _ in range(12):
        v = gp.sqrt(v + 1)
        out = gp.zeros(65)
        out[1:] = v
        sizes.add(gp.explain(out).count("= sqrt("))
        float(out.sum())
    assert max(sizes) == 1


def test_earlier_values_and_later_writes_to_the_source_stay_apart():
    host = small_values(N, np.float64)
    source, out = gp.asarray(host), gp.ones(N)
    earlier, step = out * 2, source[1:] * 3
    out[:-1] += step
    source[...] = 0
    source[5] = 9
    assert_equal(out, np.append(1 + 3 * host[1:], 1))
    assert_equal(step, 3 * host[1:])
    assert_equal(earlier, np.full(N, 2.0))


def test_a_gather_reads_only_for_the_box():
    """Beside the box, these indices would be far outside the table."""
    index = gp.asarray(np.array([2**40, 2, 0, 1, 2**40]))
    out = gp.zeros(5)
    out[1:4] = gp.asarray([5.0, 6.0, 7.0])[index[1:4]]
    out[0] = 1
    assert out.tolist() == [1, 7, 5, 6, 0]


def test_a_small_overlapping_source_needs_no_second_array():
    host = small_values((256, 512), np.float64)
    x = gp.asarray(host)
    with counted() as counts:
        x[1:] = x[1] * 2
        gp.evaluate(x)
    assert counts.extra_bytes <= 2 * x[1].nbytes
    host[1:] = host[1] * 2
    assert_equal(x, host)


def test_a_stencil_without_room_raises_and_leaves_the_array_readable():
    host = small_values(N, np.float64)
    v = gp.asarray(host)
    gp.memory_limit(bytes_charged() + v.nbytes // 2)
    with pytest.raises(MemoryError):
        diffusion(gp, v, None)
    assert_equal(v, host)
    v[0] = host[0] = 5
    gp.memory_limit(None)
    assert_same_bits(diffusion(gp, v, None), diffusion(np, host, None))


@pytest.mark.parametrize("from_array", [False, True])
def test_boxes_that_move_share_a_few_kernels(from_array):
    rng, stamp = np.random.default_rng(0), gp.asarray(np.ones((32, 32)))
    with recorded_kernels() as kernels:
        for _ in range(60):
            out, host = gp.zeros((32, 32)), np.zeros((32, 32))
            for a, b in rng.integers(0, 32, (4, 2)).tolist():
                box = np.s_[max(0, a - 9) : a + 9, max(0, b - 9) : b + 9]
                rows, columns = host[box].shape
                out[box] += stamp[:rows, :columns] if from_array else 1
                host[box] += 1
            assert_equal(out, host)
    assert len(kernels) <= 3


def test_the_bytes_of_a_bool_beside_the_box_stay():
    flags = gp.asarray(np.zeros(8, bool))
    flags.view(np.uint8)[:] = 7
    flags[1:] = ~flags[:-1]
    assert flags.view(np.uint8).tolist() == [7] + [0] * 7


def test_a_costly_row_is_computed_once():
    host = np.linspace(0, 1, 512)
    out = gp.ones((512, 512))
    with recorded_kernels() as kernels:
        out[1:] += gp.exp(gp.sin(gp.cos(gp.asarray(host))))
        gp.evaluate(out)
    assert [name for _, name in kernels if "sin" in name] == ["map_cos_sin_exp"]


SOURCES = [
    lambda xp, own, other: 3,
    lambda xp, own, other: other,
    lambda xp, own, other: other[(0,) * other.ndim],
    lambda xp, own, other: other[..., :1] * other[-1] if other.ndim else other * 2,
    lambda xp, own, other: other[::-1] + xp.arange(other.shape[-1]) if other.ndim else other,
    lambda xp, own, other: own,
    lambda xp, own, other: xp.where(own > other, own, 7),
]


@st.composite
def boxes(draw, shape):
    """Two keys for boxes of one shape."""
    keys = [], []
    for length in shape:
        size = draw(st.sampled_from([max(1, length - 1), length, 1, None]))
        for key in keys:
            start = draw(st.integers(0, length - (size or 1)))
            key.append(start if size is None else slice(start, start + size))
    return [(*key, ...) for key in keys]


@settings(max_examples=3 * settings.default.max_examples)
@given(st.data())
def test_any_boxes_and_sources(data):
    shape = data.draw(st.sampled_from([(9,), (5, 6), (4, 1, 5), (3, 4, 5)]))
    order = data.draw(st.permutations(range(len(shape))))
    dtype = data.draw(st.sampled_from([np.float64, np.int16, np.float16, np.complex64]))
    pending = data.draw(st.booleans())
    writes = [
        (data.draw(boxes(shape)), data.draw(st.sampled_from(SOURCES)), data.draw(st.booleans()))
        for _ in range(data.draw(st.integers(1, 3)))
    ]
    transposed = data.draw(st.booleans())
    results = []
    for xp in np, gp:
        x = xp.array(small_values([shape[a] for a in order], dtype).real.astype(dtype))
        x = x.transpose(np.argsort(order).tolist())
        x = x * 2 if pending else x
        other = xp.array(small_values(shape, np.int8, 1))
        for (to, start), source, in_place in writes:
            views = x[to], x[start], other[start]
            target, *operands = (view.T for view in views) if transposed else views
            value = source(xp, *operands)
            if in_place:
                target -= value
            else:
                target[...] = np.copy(value) if xp is np else value
        results.append(x)
    assert_same_bits(results[1], results[0])
