"""Device arrays as Dask's chunks, in one process."""

import os
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close, assert_equal
from support.counting import bytes_charged, counted
from support.device import HAS_FLOAT64, WIDEST, as_held

pytestmark = pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/stream_npy.py"
HOST = as_held(np.random.default_rng(0).random((12, 8)))
CALLS = {
    "arithmetic": lambda x: np.sqrt(x * x + 1) - HOST,
    "sum": lambda x: x.sum(),
    "std": lambda x: x.std(axis=0),
    "nanmean": lambda x: da.nanmean(da.where(x > 0.2, x, np.nan), axis=1),
    "argmin": lambda x: x.argmin(axis=0),
    "dot": lambda x: x[:, 0] @ x[:, 1],
    "matmul": lambda x: x.T @ x,
    "norm": lambda x: da.linalg.norm(x),
    "cumsum": lambda x: x.cumsum(axis=0),
    "rechunk": lambda x: x.rechunk((4, 8))[[7, 1, 3]],
    "mask": lambda x: x[:, 0][x[:, 0] > 0.5],
    "percentile": lambda x: da.percentile(x[:, 0], [25, 50]),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_are_numpys_as_device_arrays(name):
    got = CALLS[name](da.from_array(gp.asarray(HOST), chunks=(6, 4))).compute()
    want = CALLS[name](da.from_array(HOST, chunks=(6, 4))).compute()
    assert_close(got, want, SUM_ERROR, scale=np.fmax(abs(want), 1))


def test_mixed_operators_give_dask_arrays():
    chunked, x = da.from_array(HOST, chunks=6), gp.asarray(HOST)
    for result in chunked + x, x + chunked, np.add(x, chunked):
        assert isinstance(result, da.Array)
        assert_equal(result.compute(), HOST + HOST)
    assert isinstance(x.T @ chunked, da.Array)


@pytest.mark.parametrize(
    "create",
    [
        lambda: da.ones((5, 2), chunks=2),
        lambda: da.zeros(5, chunks=2, dtype="i2"),
        lambda: da.full(5, 2.5, chunks=2),
        lambda: da.empty(0, dtype="f4"),
        lambda: da.arange(1, 12, 2, chunks=4),
    ],
)
def test_the_backend_creates_chunks_on_the_device(create):
    with dask.config.set({"array.backend": "gpuarray"}), counted() as work:
        got = create().compute()
    assert_equal(got, create().compute())
    assert work.bytes_to_device < 64  # fill values


@pytest.mark.parametrize("generator", [da.random.default_rng, da.random.RandomState])
def test_the_backend_draws_each_chunk_from_its_own_stream(generator):
    with dask.config.set({"array.backend": "gpuarray"}):
        first, second = generator(1), generator(1)
        draws = [rng.standard_normal(2000, chunks=1000) for rng in (first, first, second)]
        a, b, again = (draw.compute() for draw in draws)
    assert_equal(again, a.get())
    assert len(np.unique([a.get(), b.get()])) == 4000
    assert abs(float(a.std()) - 1) < 0.1


def test_to_backend_moves_chunks_both_ways():
    moved = da.from_array(HOST, chunks=5).to_backend("gpuarray")
    assert moved.to_backend("gpuarray") is moved
    assert_equal(moved.compute(), HOST)
    back = moved.to_backend("numpy").compute()
    assert type(back) is np.ndarray and (back == HOST).all()


def test_tokens_follow_the_values_and_sizes_the_bytes():
    x = gp.asarray(HOST)
    before = tokenize(x)
    assert before == tokenize(x.copy()) != tokenize(HOST)
    x[3, 3] = 0
    assert tokenize(x) != before
    assert sizeof(x) == HOST.nbytes


def test_streaming_four_times_the_memory_limit():
    most = 9 if HAS_FLOAT64 else 3  # so that the sums are exact
    host = np.random.default_rng(0).integers(-most, most + 1, (2, 1 << 20)).astype(WIDEST)
    x, y = da.from_array(host, chunks=(1, 1 << 15)).to_backend("gpuarray")
    with counted() as work:
        gp.memory_limit(bytes_charged() + host.nbytes // 4)
        dot, squares = dask.compute(x @ y, (x * x).sum(), num_workers=2)
    assert (float(dot), float(squares)) == (host[0] @ host[1], host[0] @ host[0])
    assert work.extra_bytes <= host.nbytes // 4 <= work.bytes_to_device // 4


@pytest.mark.parametrize(
    "script",
    [
        "import gpuarray, sys; assert 'dask' not in sys.modules; import dask.array as da",
        "import dask.array as da, gpuarray",
        "import dask.array as da, dask; dask.config.set({'array.backend': 'gpuarray'}); da.ones(1)",
    ],
    ids=["gpuarray first", "dask first", "entry point"],
)
def test_any_import_order(script, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    target = project["entry-points"]["dask.array.backends"]["gpuarray"]
    (metadata := tmp_path / "installed-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: installed\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[dask.array.backends]\ngpuarray = {target}\n")
    script += "; import gpuarray as gp; print(repr((da.ones(2) + gp.ones(2)).compute()))"
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT), str(tmp_path), *sys.path])
    }
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output == f"DeviceVector([2., 2.]{'' if HAS_FLOAT64 else ', dtype=float32'})\n"


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "i2"])
def test_the_example_streams_a_users_file(tmp_path, dtype):
    data = np.random.default_rng(0).integers(-200, 200, (300_000, 2)).astype(dtype).T
    np.save(tmp_path / "my vectors.npy", data)
    # In a new process, where no other test's arrays count against the limit.
    output = subprocess.check_output(
        [sys.executable, EXAMPLE, "my vectors.npy", "--limit", "1", "--output", "p.npy"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])},
        text=True,
    )
    x, y = data.astype(float)
    np.testing.assert_array_equal(np.load(tmp_path / "p.npy"), x * y)
    lines = dict(line.split(": ") for line in output.splitlines() if ": " in line)
    assert float(lines["Norm of x"]) == pytest.approx(np.linalg.norm(x), 1e-5)
    assert float(lines["Dot product"]) == pytest.approx(x @ y, 1e-4)


def test_the_example_refuses_other_files(tmp_path, capsys):
    example = runpy.run_path(EXAMPLE)["main"]
    np.save(tmp_path / "one.npy", np.ones(3))
    for arguments, cause in [
        ([tmp_path / "one.npy"], "(3,)"),
        ([tmp_path / "absent.npy"], "No such file"),
        ([tmp_path / "one.npy", "--output", tmp_path / "one.npy"], "exists"),
    ]:
        with pytest.raises(SystemExit):
            example(list(map(str, arguments)))
        assert cause in capsys.readouterr().err
