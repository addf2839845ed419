"""One rule for float64 on a device without it: lists take its default, arrays need a setting."""

import array
import io
import pickle
from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.single import SETTING, assert_narrowed, without_float64

pytestmark = pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
HOST = np.array([0.125, 0.25, 0.625])
MATRIX = np.diag([1.0, 2.0, 4.0])
CURE = rf"no double precision.*dtype=gp.(float32|complex64).*{SETTING}=float32"


@pytest.fixture(autouse=True)
def _without_float64(default_device, monkeypatch):
    monkeypatch.delenv(SETTING, raising=False)
    with without_float64(default_device):
        yield


@pytest.fixture
def accepted(monkeypatch):
    monkeypatch.setenv(SETTING, "float32")


def single(xp):
    return xp.array([0.5, 0.25, 1], np.float32)


def check_refused(call, *arguments):
    with pytest.raises(TypeError, match=CURE) as caught:
        call(*arguments)
    assert caught.type is TypeError  # and not the kind that lets NumPy answer


# Each takes three floats, as an array or as a list.
ARRIVALS = {
    "asarray": lambda xp, h: xp.asarray(h),
    "operator": lambda xp, h: single(xp) * h,
    "reflected": lambda xp, h: h - single(xp),
    "in place": lambda xp, h: single(xp).__iadd__(h),
    "comparison": lambda xp, h: (single(xp) == h, xp.arange(3) < h),
    "outer": lambda xp, h: xp.less.outer(xp.arange(2), h),
    "numpy's function": lambda xp, h: np.maximum(single(xp), h),
    "alone": lambda xp, h: xp.cumsum(h),
    "where": lambda xp, h: xp.where(single(xp) > 0.4, h, 0),
    "isclose": lambda xp, h: xp.isclose(xp.arange(3), h),
    "array_equal": lambda xp, h: xp.array_equal(single(xp), h),
    "in a list": lambda xp, h: xp.array([h, h]),
    "deep in a list": lambda xp, h: xp.array([[[0.5, 1, 2]], (h,)]),
    "in a list beside the device's": lambda xp, h: xp.array([single(xp), h]),
    "in an operand's list": lambda xp, h: single(xp) * [h, h],
    "join": lambda xp, h: xp.concatenate([single(xp), h]),
    "join of lists": lambda xp, h: xp.vstack([single(xp), [h, h]]),
    "r_": lambda xp, h: xp.r_[single(xp), h],
    "model": lambda xp, h: xp.zeros_like(h),
    "fill": lambda xp, h: xp.full((2, 3), h),
    "ends": lambda xp, h: (xp.linspace(h, 1, 3), xp.linspace(h, 9, 3, dtype=int)),
    "pad": lambda xp, h: xp.pad(single(xp), 1, constant_values=h[:2]),
    "ramp": lambda xp, h: xp.pad(single(xp), 2, "linear_ramp", end_values=h[:2]),
    "weights": lambda xp, h: xp.average(single(xp), weights=h),
    "bincount": lambda xp, h: xp.bincount(xp.arange(3), h),
    "bins": lambda xp, h: xp.histogram(single(xp), h),
    "bins of integers": lambda xp, h: xp.histogram2d(xp.arange(3), xp.arange(3), [h, h]),
    "digitize": lambda xp, h: xp.digitize(single(xp), h),
    "searchsorted": lambda xp, h: xp.searchsorted(xp.arange(3), h),
    "isin": lambda xp, h: xp.isin(single(xp), h),
    "q": lambda xp, h: xp.quantile(single(xp), h),
    "interp": lambda xp, h: xp.interp(single(xp), h, h),
    "polyval": lambda xp, h: xp.polyval(h, single(xp)),
    "product": lambda xp, h: single(xp) @ h,
    "factorisation": lambda xp, h: xp.linalg.solve(xp.eye(3, dtype=np.float32), h),
    "fallback": lambda xp, h: xp.apply_along_axis(np.cumsum, 0, h),
}


@pytest.mark.parametrize("name", ARRIVALS)
def test_a_list_is_narrowed_and_an_array_needs_the_setting(name, monkeypatch):
    call = ARRIVALS[name]
    expected = call(np, HOST)
    check_refused(call, gp, HOST)
    assert_narrowed(call(gp, HOST.tolist()), expected)
    monkeypatch.setenv(SETTING, "float32")
    assert_narrowed(call(gp, HOST), expected)


DRAWS = {
    "normal": lambda rng, h: rng.normal(h, 1),
    "uniform": lambda rng, h: rng.uniform(0, h),
    "binomial": lambda rng, h: rng.binomial(gp.arange(3), h),
    "integers": lambda rng, h: rng.integers(h, 9),
    "p": lambda rng, h: rng.choice(3, 4, p=h),
    "items": lambda rng, h: rng.choice(h, 4),
    "permutation": lambda rng, h: rng.permutation(h),
    "dirichlet": lambda rng, h: rng.dirichlet(h),
    "multinomial": lambda rng, h: rng.multinomial(9, h),
    "covariance": lambda rng, h: rng.multivariate_normal([0, 0, 0], [h, h, h], None, "ignore"),
}


@pytest.mark.parametrize("name", DRAWS)
def test_parameters_of_draws(name, monkeypatch):
    check_refused(DRAWS[name], gp.random.default_rng(0), HOST)
    from_list = DRAWS[name](gp.random.default_rng(0), HOST.tolist())
    monkeypatch.setenv(SETTING, "float32")
    assert_equal(DRAWS[name](gp.random.default_rng(0), HOST), from_list.get())


def test_numpy_draws_one_item_by_its_own_chances():
    assert gp.random.default_rng(0).choice(3, p=np.array([0, 1.0, 0])) == 1


def saved(save, *arguments):
    file = io.BytesIO()
    save(file, *arguments)
    file.seek(0)
    return file


def unpickled(xp, host):
    """What a device with float64 would have pickled."""
    if xp is np:
        return host
    blank, arguments, state = gp.zeros(host.shape, gp.int64).__reduce__()
    x = blank(*arguments)
    x.__setstate__((state[0], host.dtype.str, *state[2:5], host.tobytes()))
    return pickle.loads(pickle.dumps(x)) + 0


SOURCES = {
    "complex": lambda xp: xp.asarray(HOST * 1j),
    "swapped": lambda xp: xp.asarray(HOST.astype(">f8")) + 0,
    "Python's array": lambda xp: xp.array(array.array("d", HOST)),
    "memoryview": lambda xp: xp.array(memoryview(HOST)),
    "column": lambda xp: xp.asarray(pd.Series(HOST)),
    "frame": lambda xp: xp.asarray(pd.DataFrame(MATRIX)),
    "frame in a fallback": lambda xp: xp.apply_along_axis(np.sum, 0, pd.DataFrame(MATRIX)),
    "frombuffer": lambda xp: xp.frombuffer(HOST.tobytes()),
    "fromiter": lambda xp: xp.fromiter(iter(HOST), float),
    "dlpack": lambda xp: xp.from_dlpack(HOST),
    "npy": lambda xp: xp.load(saved(np.save, HOST)),
    "npy without axes": lambda xp: xp.load(saved(np.save, 0.1)),
    "npz": lambda xp: xp.load(saved(np.savez, HOST))["arr_0"],
    "pickle": lambda xp: unpickled(xp, HOST),
    "pickle without axes": lambda xp: unpickled(xp, np.array(0.1)),
    "zeros": lambda xp: xp.zeros(2, float),
    "eye": lambda xp: xp.eye(2, dtype="f8"),
    "arange": lambda xp: xp.arange(3, dtype=np.float64),
    "linspace": lambda xp: xp.linspace(0, 1, 3, dtype=float),
    "astype": lambda xp: xp.arange(3).astype(complex, casting="safe"),
    "ufunc": lambda xp: xp.add(xp.arange(3), 1, dtype=float, casting="safe"),
    "clip": lambda xp: xp.clip(xp.arange(3), 0, 1, dtype=float, casting="safe"),
    "sum": lambda xp: single(xp).sum(dtype=float),
    "mean": lambda xp: xp.arange(3).mean(dtype=float),
    "cumsum": lambda xp: single(xp).cumsum(dtype=float),
    "join": lambda xp: xp.concatenate([xp.arange(2), [3]], dtype=float, casting="safe"),
    "matmul": lambda xp: xp.matmul(xp.arange(3), xp.arange(3), dtype=float, casting="safe"),
    "einsum": lambda xp: xp.einsum("i,i", xp.arange(3), xp.arange(3), dtype=float),
    "text": lambda xp: xp.asarray(["0.5"], float),
    "loadtxt": lambda xp: xp.loadtxt(["1 0.5"], float),
}


def test_a_raw_file_holds_doubles_unless_a_dtype_is_given(tmp_path):
    np.arange(4, dtype=np.float32).tofile(tmp_path / "raw")
    with gp.default_device()._masked(float64=False), pytest.MonkeyPatch.context() as patch:
        patch.delenv("GPUARRAY_FLOAT64", raising=False)
        with pytest.raises(TypeError, match="no double precision"):
            gp.fromfile(tmp_path / "raw")
        assert gp.fromfile(tmp_path / "raw", gp.float32).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("name", SOURCES)
def test_other_arrays_and_dtypes_need_the_setting(name, monkeypatch):
    check_refused(SOURCES[name], gp)
    monkeypatch.setenv(SETTING, "float32")
    assert_narrowed(SOURCES[name](gp), SOURCES[name](np))


def assigned(x, write):
    write(x)
    return x


ALLOWED = {
    "asarray": lambda xp: xp.asarray(HOST, np.float32),
    "astype": lambda xp: xp.astype(HOST, np.float32),
    "assignment": lambda xp: assigned(single(xp), lambda x: x.__setitem__(..., HOST)),
    "copyto": lambda xp: assigned(single(xp), lambda x: xp.copyto(x, HOST)),
    "put": lambda xp: assigned(single(xp), lambda x: xp.put(x, [2, 1, 0], HOST)),
    "join": lambda xp: xp.stack([single(xp), HOST], dtype=np.float32),
    "a model's shape": lambda xp: xp.ones_like(HOST, np.float32),
    "scalars": lambda xp: (xp.asarray(np.sqrt(2)), xp.array([*HOST]), single(xp) * HOST[0]),
    "no axes": lambda xp: xp.append(single(xp), np.array(0.5)),
    "promotion in a list": lambda xp: xp.array([np.arange(3), np.float32(HOST)]),
    "loadtxt": lambda xp: xp.loadtxt(["1 0.5"]),
    "factorisation": lambda xp: xp.linalg.inv(xp.asarray(MATRIX, int)),
}


@pytest.mark.parametrize("name", ALLOWED)
def test_a_narrower_target_numbers_and_numpys_results_need_no_setting(name):
    assert_narrowed(ALLOWED[name](gp), ALLOWED[name](np))


def test_a_target_on_the_host(monkeypatch):
    x, host = single(gp), np.array([0.1, 0.2, 1 + 1e-12])
    check_refused(np.negative, x, host)
    check_refused(host.__iadd__, x)
    assert host.tolist() == [0.1, 0.2, 1 + 1e-12]
    monkeypatch.setenv(SETTING, "float32")
    np.positive(x, out=host, where=[True, False, False])
    assert host.tolist() == [0.5, 0.2, 1 + 1e-12]
    assert np.positive(x, out=host) is host and host.tolist() == [0.5, 0.25, 1]


@pytest.mark.usefixtures("accepted")
def test_bytes_are_never_read_as_float64():
    x = gp.arange(4)
    with pytest.raises(TypeError, match="can't read bytes as float64"):
        x.view(float)
    with pytest.raises(TypeError, match="can't read bytes as complex128"):
        gp.DeviceVector.from_buffer(x.buffer, 2, complex, device=x.device)
    seen = gp.apply_over_axes(lambda a, _: a.view(float), x, 0)
    assert type(seen) is np.ndarray and not seen.flags.writeable


@pytest.mark.usefixtures("accepted")
def test_with_the_setting_float64_is_a_name_for_float32():
    x = single(gp)
    assert gp.asarray(x, float, copy=False) is x and x.astype(float, copy=False) is x
    assert gp.result_type(x, np.float64) == gp.promote_types(int, float) == np.float32
    assert gp.finfo(float).tiny == np.finfo(np.float32).tiny
    assert gp.random.default_rng(0).random(dtype=float, out=x) is x
    assert gp.elementwise("double a", "2 * a", dtype=float)(x).dtype == np.float32


def test_the_streaming_example_takes_integers_and_names_the_cure_for_doubles(tmp_path, capsys):
    example = run_path(Path(__file__).parents[2] / "examples/stream_npy.py")
    assert example["working_dtype"](None, np.arange(3)) == np.float32
    np.save(tmp_path / "doubles.npy", MATRIX[:2])
    with pytest.raises(SystemExit):
        example["main"]([str(tmp_path / "doubles.npy")])
    assert f"{SETTING}=float32" in capsys.readouterr().err


def test_a_wrong_setting_is_named(monkeypatch):
    monkeypatch.setenv(SETTING, "yes")
    with pytest.raises(ValueError, match=f"{SETTING} is 'yes'; set it to float32"):
        gp.asarray(HOST)
