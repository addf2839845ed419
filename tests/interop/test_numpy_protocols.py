"""NumPy's own functions on device arrays: on the device, or else on the host with a warning."""

import operator

import numpy as np
import pytest
from scipy import linalg, ndimage, special, stats

import gpuarray as gp
from support.compare import ARITHMETIC_ERROR, assert_close, assert_equal
from support.counting import counted
from support.strategies import Twin, small_values

pytestmark = pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")
HOST = small_values((3, 4), np.float32)


def on_host(name):
    return pytest.warns(gp.HostFallbackWarning, match=name)


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.sqrt(a * a),
        lambda a: HOST + a,
        lambda a: np.float32(2) * a,
        lambda a: np.sum(a, 1),
        lambda a: np.sum(a=a, axis=1, keepdims=True),
        lambda a: np.diff(a=a, axis=0),
        lambda a: np.broadcast_to(array=a, shape=(2, 3, 4)),
        lambda a: np.concatenate([a, HOST]),
        lambda a: np.matmul(HOST.T, a),
        lambda a: np.zeros(3, np.float32, like=a),
    ],
)
def test_work_stays_on_the_device(call):
    x = gp.asarray(HOST)
    with counted() as counts:
        actual = call(x)
    assert counts.bytes_to_host == 0
    assert_close(actual, call(HOST), ARITHMETIC_ERROR)


def test_like_chooses_the_device(default_device):
    other = default_device._masked()
    assert np.ones(2, np.int8, like=gp.zeros(1, np.int8, device=other)).device is other


@pytest.mark.parametrize(
    "call",
    [
        lambda a, out: np.add(out, a[0], out=out),
        lambda a, out: np.multiply(a[0], 2, out=out, where=a[1] > 0),
        lambda a, out: np.sum(a, axis=0, out=out),
        lambda a, out: np.clip(a[0], -1, 1, out),
        lambda a, out: operator.imatmul(out, a.T[:, [0, 1, 2, 0]]),
    ],
)
def test_a_host_output_is_written_and_returned(call):
    out, expected = np.ones(4, np.float32), np.ones(4, np.float32)
    assert call(gp.asarray(HOST), out) is out
    np.testing.assert_array_equal(out, call(HOST, expected))


def test_other_array_types_get_their_turn():
    class Wrapper:
        def __array_ufunc__(self, *arguments, **options):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

    x = gp.asarray(HOST)
    assert (np.add(x, Wrapper()), np.concatenate([x, Wrapper()])) == ("ufunc", "function")


@pytest.mark.parametrize("module", [np, gp])
def test_fallback_warns_at_the_callers_line_and_returns_device_arrays(module):
    with on_host("apply_along_axis") as caught:
        actual = module.apply_along_axis(sorted, 1, gp.asarray(HOST))
    assert [warning.filename for warning in caught] == [__file__]
    assert_equal(actual, np.sort(HOST))


def test_ufuncs_of_other_libraries_fall_back():
    x, out = gp.asarray(HOST), gp.zeros((4, 3), np.float32).T
    with on_host("expm1"):
        assert special.expm1(x, out=out) is out
    assert_equal(out, special.expm1(HOST))


def test_fallback_keeps_the_device_and_its_precision(default_device):
    weak = default_device._masked(float64=False)
    with on_host("apply_along_axis"):
        result = gp.apply_along_axis(lambda row: 0.5, 1, gp.asarray(HOST, device=weak))
    assert result.device is weak
    assert_equal(result, np.full(3, 0.5, np.float32))


def test_what_the_host_writes_is_written_back():
    def clear_first(row):
        row[0] = 9
        return row.sum()

    twin = Twin.of(HOST.copy()).view(lambda a: a[::-1, 1::2])
    earlier = twin.device + 0
    with on_host("apply_along_axis"):
        actual = np.apply_along_axis(clear_first, 1, twin.device)
    assert_equal(actual, np.apply_along_axis(clear_first, 1, twin.host))
    twin.check()
    assert_equal(earlier, HOST[::-1, 1::2])
    with on_host("apply_along_axis"), pytest.raises(ValueError, match="read-only"):
        np.apply_along_axis(clear_first, 1, gp.broadcast_to(twin.device[0], (2, 2)))


@pytest.mark.parametrize("function", [lambda a, axis: a[::-1, 1:], lambda a, axis: a.imag.T])
def test_a_view_made_on_the_host_is_a_view_on_the_device(function):
    twin = Twin.of(small_values((4, 7), np.complex64)).view(lambda a: a[1:, ::-2])
    with on_host("apply_over_axes"):
        twin = twin.view(lambda a: np.apply_over_axes(function, a, 0))
    assert_equal(twin.device, twin.host)
    twin.host[0] = twin.device[0] = 50
    twin.check()


def test_a_warning_made_an_error_writes_nothing():
    x = gp.asarray(HOST)
    with pytest.raises(gp.HostFallbackWarning):
        special.j0(x, out=x)
    assert_equal(x, HOST)


def test_vectorize_calls_python_for_each_element():
    @gp.vectorize(otypes=[np.float32])
    def ramp(value, slope):
        return slope * value if value > 0 else 0

    with on_host("vectorize"):
        assert_equal(ramp(gp.asarray(HOST), slope=2), np.maximum(2 * HOST, 0))
        assert_equal(ramp(gp.zeros(0, np.float32), 2), np.zeros(0, np.float32))


def test_names_without_array_data_are_numpys():
    for name in ["exceptions", "issubdtype", "floating", "poly1d", "binary_repr", "s_"]:
        assert getattr(gp, name) is getattr(np, name)
        assert not any(
            hasattr(gp, name) for name in ["no_such_name", "float", "tests", "__wrapped__"]
        )


@pytest.mark.parametrize(
    "call", [linalg.toeplitz, linalg.circulant, lambda a: np.array(stats.shapiro(a))]
)
def test_scipys_calls_of_numpy_give_it_numpys_arrays(call):
    np.testing.assert_array_equal(call(gp.asarray(HOST[0])), call(HOST[0]), strict=True)


@pytest.mark.parametrize("key", [(slice(None), 1), (1, slice(None, None, -1)), (1, slice(1, 2))])
def test_numpys_as_strided_sees_the_memory_around_a_view(key):
    def windows(a):
        return np.lib.stride_tricks.as_strided(a[key], (2, 2), a[key].strides * 2)

    actual = windows(gp.asarray(HOST))
    np.testing.assert_array_equal(actual, windows(HOST), strict=True)
    assert not actual.flags.writeable


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.matmul(a, a, axes=[(0, 1), (1, 0), (1, 0)]),
        lambda a: np.matmul(a[0], a[:, :, None][::-1], axes=[0, (1, 2), 0]),
    ],
)
def test_matmul_takes_axes(call):
    assert_close(call(gp.asarray(HOST)), call(HOST), ARITHMETIC_ERROR)


@pytest.mark.parametrize(("name", "rest"), [("nditer", ()), ("nested_iters", ([[0], [1]],))])
def test_an_iterator_refuses_a_write_that_would_be_lost(name, rest):
    with on_host(name), pytest.raises(ValueError, match="can only read a device array"):
        getattr(gp, name)(gp.asarray(HOST), *rest, op_flags=["readwrite"])


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.T[::-2], lambda a: a[1, 2]])
def test_nditer_reads_in_numpys_order(view):
    with on_host("nditer"):
        assert list(gp.nditer(view(gp.asarray(HOST)))) == list(np.nditer(view(HOST)))


@pytest.mark.parametrize(
    "call",
    [
        lambda a, out: ndimage.gaussian_filter(a, 1, output=out),
        lambda a, out: ndimage.convolve(HOST, HOST, out),
        lambda a, out: ndimage.label(a, output=out),
        lambda a, out: ndimage.distance_transform_edt(a, distances=out),
    ],
)
def test_ndimage_refuses_an_output_that_it_would_not_write(call):
    x = gp.asarray(HOST)
    np.testing.assert_array_equal(np.ravel(call(x, None)[0]), np.ravel(call(HOST, None)[0]))
    with pytest.raises(TypeError, match="can't write to a device array"):
        call(x, gp.zeros_like(x))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a: xp.fill_diagonal(a, xp.inf),
        lambda xp, a: xp.put(a, xp.asarray([1, 5]), v=xp.asarray([7, 8])),
        lambda xp, a: xp.putmask(a, xp.asarray(HOST > 0), 9),
        lambda xp, a: xp.place(a, xp.asarray(HOST > 0), [7, 8]),
        lambda xp, a: xp.put_along_axis(a, xp.asarray([[0], [2], [1]]), 9, axis=1),
    ],
)
def test_functions_that_write_take_a_numpy_array(call):
    actual, expected = HOST.copy(), HOST.copy()
    call(gp, actual)
    call(np, expected)
    np.testing.assert_array_equal(actual, expected)


KEYWORDS = {
    **dict.fromkeys(["all", "any", "argmax", "argmin", "asarray", "count_nonzero"], ("a", {})),
    **dict.fromkeys(["diff", "max", "min", "ones_like", "round", "sum", "zeros_like"], ("a", {})),
    **dict.fromkeys(["mean", "prod", "std", "var"], ("a", {"axis": ()})),
    **dict.fromkeys(["imag", "real"], ("val", {})),
    "broadcast_to": ("array", {"shape": (2, 3, 4)}),
    "clip": ("a", {"a_min": 0, "a_max": 1}),
    "full_like": ("a", {"fill_value": 2}),
}


@pytest.mark.parametrize("name", KEYWORDS)
def test_the_array_can_go_by_numpys_keyword(name):
    keyword, options = KEYWORDS[name]
    actual = getattr(gp, name)(**{keyword: gp.asarray(HOST)}, **options)
    assert_close(actual, getattr(np, name)(**{keyword: HOST}, **options), ARITHMETIC_ERROR)


@pytest.mark.parametrize(
    "call",
    [
        lambda a: np.where(a > 0, "up", "down"),
        lambda a: np.append(a, None),
        lambda a: np.add(np.datetime64("2020-01-01"), a.astype(np.int8)),
    ],
)
def test_numpy_takes_back_a_call_whose_data_no_device_holds(call):
    with on_host("a device holds"):
        np.testing.assert_array_equal(call(gp.asarray(HOST)), call(HOST), strict=True)


@pytest.mark.parametrize("name", ["assert_equal", "assert_almost_equal", "assert_allclose"])
def test_numpys_assertions_compare_values(name):
    check, x = getattr(gp.testing, name), gp.asarray(HOST)
    check([x, x + 1], desired=[HOST, x + 1])
    with pytest.raises(AssertionError):
        check(x, x + (x > 0))
