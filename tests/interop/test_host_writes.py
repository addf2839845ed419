"""A write that NumPy would carry to an array, a map or a buffer lands or raises."""

import array
import functools
import gc
import sys

import numpy as np
import pytest
import xarray as xr
from scipy import linalg, signal, sparse
from scipy.spatial import distance
from scipy.spatial.transform import Rotation
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
from sklearn.utils import extmath

import gpuarray as gp
from gpuarray.interop import _mirror
from support.compare import assert_equal
from support.device import HAS_FLOAT64, as_held, for_widest

KIND = "d" if HAS_FLOAT64 else "s"  # the BLAS routines that write to the device's default dtype
POINTS = as_held(np.random.default_rng(0).random((20, 3)))


@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
@pytest.mark.parametrize(
    "shown",
    [
        lambda x: np.asarray(x),
        lambda x: np.asarray(x[1:], x.dtype),
        lambda x: np.ascontiguousarray(x),
        lambda x: np.asarray(x.flat),
        lambda x: next(map(np.asanyarray, [x])),
        lambda x: np.require(x),
        lambda x: np.ma.array(x),
        lambda x: gp.ma.array(x),
        lambda x: x.view(f">f{x.itemsize}"),
        lambda x: xr.DataArray(x).values,
        lambda x: xr.DataArray(x).to_numpy(),
        lambda x: np.asarray(xr.DataArray(x)),
    ],
)
def test_the_users_code_cannot_write_to_a_copy_that_stands_for_the_array(shown):
    x = gp.zeros(3)
    with pytest.raises(ValueError, match="read-only"):
        shown(x)[0] = 1


@pytest.mark.parametrize(
    "call",
    [
        "np.asarray(x, dtype=x.dtype)",
        "np.asarray(*[x])",
        "np.asarray(*[x], **{'order': 'C'})",
        "np.asarray(x if x.size else None, order='C')",
        "np.asarray(\n    x,\n    order='C',\n)",
        "(np\n    .asarray(x, order='C'))",
        "[np.asarray(v, order='C') for v in [x]][0]",
        "{0: np}[0].asarray(x)",
        "getattr(np, 'asarray')(x)",
        "x.__array__()",
        "(lambda a: a)(*map(np.asarray, [x]))",
        "gp.from_dlpack(x.get())",
        "(lambda f: f(x, order='C'))(np.asarray)",
    ],
)
def test_a_notebooks_cell_cannot_write_to_the_copy_however_it_calls(call):
    """Python compiles a call differently where the module was imported in another cell."""
    with pytest.raises(ValueError, match="read-only"):
        exec(f"{call}[0] = 1", {"gp": gp, "np": np, "x": gp.zeros(3)})


@pytest.mark.skipif(sys.version_info < (3, 12), reason="Python has no sys.monitoring")
def test_a_write_is_refused_after_another_tool_has_monitored():
    monitoring, tool = sys.monitoring, 4
    monitoring.use_tool_id(tool, "test")
    try:
        monitoring.set_events(tool, monitoring.events.LINE)
        with pytest.raises(ValueError, match="read-only"):
            exec("{0: np}[0].asarray(x)[0] = 1", {"np": np, "x": gp.zeros(3)})
    finally:
        monitoring.set_events(tool, 0)
        monitoring.free_tool_id(tool)


def test_numpys_iterator_refuses_to_write():
    x = gp.zeros(3)
    with pytest.raises((ValueError, TypeError), match=r"write|read-only"):
        np.nditer(x, op_flags=["readwrite"])


@pytest.mark.parametrize(
    "copy",
    [
        lambda x: x.get(),
        lambda x: x.to_numpy(),
        lambda x: gp.asnumpy(x),
        lambda x: np.array(x),
        lambda x: np.asarray(x, np.float32 if HAS_FLOAT64 else np.float64),
        lambda x: np.asarray(x[0]),
        lambda x: np.asarray(x + 0),
        lambda x: np.require(x, requirements="W"),
        lambda x: xr.DataArray(x).as_numpy().values,
    ],
)
def test_what_would_be_a_new_array_in_numpy_can_be_written(copy):
    x = gp.zeros(3)
    copy(x)[...] = 1
    assert_equal(x, np.zeros(3))


def test_a_copy_becomes_writable_when_nothing_else_shows_its_elements():
    gc.collect()
    tracked = len(_mirror._protected)
    x, y = gp.zeros(3), gp.zeros(3)
    part, alone, twins = x[1:], np.asarray(x), [np.asarray(y), np.asarray(y)]
    del x, y
    assert not alone.flags.writeable
    del part
    assert alone.flags.writeable
    assert not any(twin.flags.writeable for twin in twins)
    assert len(_mirror._protected) == tracked


def test_an_array_of_a_map_or_a_writable_buffer_is_read_only(tmp_path):
    mapped = np.memmap(tmp_path / "map", np.uint8, "w+", shape=4)
    shared = [gp.asarray(mapped), gp.ascontiguousarray(mapped[1:]), gp.frombuffer(bytearray(8))]
    shared += [gp.asarray(bytearray(2)), gp.asarray(array.array("i", [1]))]
    for x in shared:
        with pytest.raises(ValueError, match=r"read-only.* file map or a writable buffer"):
            x[0] = 1
    copies = [gp.array(mapped), gp.asarray(mapped, float), gp.ascontiguousarray(mapped[::2])]
    for x in [*copies, gp.asarray(mapped.copy()), gp.asarray(POINTS), gp.frombuffer(bytes(8))]:
        x[0] = 1
    gp.require(mapped, requirements="W")[0] = gp.reshape(mapped, (2, 2))[1, 1] = 7
    assert mapped.tolist() == [7, 0, 0, 7]


def test_a_sparse_matrix_sorts_the_device_array_that_it_holds():
    def dense(xp):
        matrix = sparse.csr_array(([9.0, 0.0, 4.0, 1.0], [2, 0, 2, 1], [0, 4]))
        matrix.data = xp.sqrt(matrix.data)
        matrix.sort_indices()
        return matrix.toarray()

    np.testing.assert_array_equal(dense(gp), dense(np))


@pytest.mark.parametrize("mode", ["exec", "eval", "single"])
@pytest.mark.parametrize(
    "call",
    [f"blas.{KIND}axpy(x, y)", f"[blas.{KIND}axpy(v, y) for v in [x]]", "(z := twice(x / 2, y))"],
)
def test_a_fortran_routines_write_lands(call, mode):
    x, y, tracer = gp.asarray([1.0, 2.0]), gp.asarray([10.0, 10.0]), sys.gettrace()
    twice = functools.partial(getattr(linalg.blas, f"{KIND}axpy"), a=2.0)
    eval(compile(call, "cell", mode), {"blas": linalg.blas, "twice": twice, "x": x, "y": y})
    assert (x.tolist(), y.tolist()) == ([1, 2], [11, 12])
    assert sys.gettrace() is tracer


def test_the_calling_line_keeps_its_variables():
    names = {"blas": linalg.blas, "x": gp.ones(2)}
    exec(f"counts = [(blas.{KIND}scal(2.0, x), n)[1] for n in (1, 2)]", names)
    assert (names["counts"], names["x"].tolist()) == ([1, 2], [4, 4])


def test_it_lands_before_the_rest_of_the_line_and_in_both_arguments():
    x, y = gp.asarray([1.0, 2.0]), gp.asarray([3.0, 4.0])
    swap = getattr(linalg.blas, f"{KIND}swap")
    assert (swap(x, y), x.tolist(), y.tolist())[1:] == ([3, 4], [1, 2])


def _distances(xp):
    distances = xp.zeros(len(POINTS) * (len(POINTS) - 1) // 2)
    distance.pdist(POINTS, out=distances)  # which takes no other dtype
    return [distances]


def _scores(xp):
    scores = xp.array(as_held(POINTS))
    return scores, extmath.softmax(scores, copy=False)


@pytest.mark.parametrize("results", [pytest.param(_distances, marks=pytest.mark.float64), _scores])
def test_a_librarys_output_is_written(results):
    for got, want in zip(results(gp), results(np), strict=True):
        np.testing.assert_allclose(np.array(got), want, for_widest(1e-14))


def test_a_view_of_a_device_array_in_xarray_is_written_through():
    x = gp.zeros((2, 2))
    held = xr.DataArray(x)
    gp.ravel(held)[0], gp.expand_dims(held, 0)[0, 1, 1], gp.atleast_2d(held)[0, 1] = 1, 2, 3
    assert x.tolist() == [[1, 3], [0, 2]]


def test_numpys_shuffle_keeps_every_row():
    x, rng = gp.asarray(POINTS), np.random.default_rng(0)
    with pytest.warns(UserWarning), pytest.raises(TypeError, match="can't shuffle the rows"):
        rng.shuffle(x)
    assert_equal(x, POINTS)
    x[0], x[1] = POINTS[1], POINTS[0]
    mix = rng.shuffle
    with pytest.warns(UserWarning), pytest.raises(TypeError, match="shuffle"):
        mix(x)
    with pytest.warns(UserWarning):
        rng.shuffle(x[:, 0])
    assert_equal(gp.sort(x[:, 0]), np.sort(POINTS[:, 0]))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: KMeans(2, random_state=0).fit(x).cluster_centers_,
        lambda x: KMeans(2, random_state=0).fit(xr.DataArray(x)).cluster_centers_,
        lambda x: StandardScaler().fit_transform(x),
        lambda x: Rotation.from_rotvec(x).apply(x[::-1]),
        lambda x: signal.sosfilt(np.tile(x[:2], 2) / x[:2, :1], x),
        lambda x: np.random.default_rng(0).permutation(x[:, 0]),
        lambda x: np.random.RandomState.permutation(np.random.RandomState(0), x[:, 0]),
    ],
)
def test_libraries_may_use_their_copy_as_scratch_space(call):
    x = gp.asarray(POINTS)
    np.testing.assert_allclose(call(x), call(POINTS.copy()), 1e-12)
    assert_equal(x, POINTS)
