"""`python -m gpuarray script.py` beside `python script.py`."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gpuarray as gp

pytestmark = pytest.mark.slow

SURROUNDINGS = """
import atexit, os, pickle, sys
class Own: pass
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Own())))))
print(sys.argv, sys.path, __name__, __file__, __package__, __spec__ and __spec__.name)
print(sorted(globals()), type(__builtins__), type(__loader__), "é", input())
"""
FAILING = """
import warnings
warnings.warn("for the importing line", DeprecationWarning, stacklevel=2)
try:
    1 / 0
finally:
    import nowhere
"""


@pytest.fixture
def python(tmp_path):
    path = os.pathsep.join([str(Path(gp.__file__).parents[1]), os.environ.get("PYTHONPATH", "")])

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path.rstrip(os.pathsep), "PYTHONUTF8": "1"},
            input="typed",
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        return done.returncode, done.stdout, done.stderr

    (tmp_path / "my app").mkdir()
    return run


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ((SURROUNDINGS + "sys.exit(3)").replace("\n", "\r\n").encode("utf-8-sig"), 3),
        (f"# coding: latin-1{SURROUNDINGS}import failing".encode("latin-1"), 1),
        (b"print(1)\nx = (1,\n", 1),
        (b"raise KeyboardInterrupt", -2),
    ],
    ids=["BOM, CRLF and exit", "encoding and error in an import", "syntax error", "Ctrl-C"],
)
def test_a_file_runs_as_in_python(python, tmp_path, source, status):
    (tmp_path / "my app/run.py").write_bytes(source)
    (tmp_path / "my app/failing.py").write_text(FAILING)
    command = "my app/run.py", "--profile", "-h", "--", "a b", "-m"
    expected = python(*command)
    assert python("-m", "gpuarray", *command) == expected and expected[0] == status


@pytest.mark.parametrize("command", [("my app", "-x"), ("-m", "my app", "-x")])
def test_a_folder_or_a_module_runs_as_in_python(python, tmp_path, command):
    source = f"{SURROUNDINGS}import numpy\nraise ValueError(numpy.__name__)"
    (tmp_path / "my app/__main__.py").write_text(source, "utf-8")
    status, out, error = python(*command)
    assert error.endswith("ValueError: numpy\n")
    error = error.replace("Error: numpy", "Error: gpuarray")
    assert python("-m", "gpuarray", *command) == (status, out, error)


@pytest.mark.parametrize(
    ("path", "status", "cause"), [("gone.py", 2, "No such file"), ("my app", 1, "'__main__'")]
)
def test_nothing_to_run_is_one_line(python, path, status, cause):
    found, out, error = python("-m", "gpuarray", path)
    (line,) = error.splitlines()
    assert (found, out) == (status, "") and path in line and cause in line


def test_workers_get_gpuarray_and_the_scripts_classes(python, tmp_path):
    source = """
        import multiprocessing, typing
        import numpy as np

        class Total(typing.NamedTuple):
            library: str
            value: object

        def work(x):
            return Total(np.__name__, x.sum())

        if __name__ == "__main__":
            x = np.array([1, 2, 3])
            with multiprocessing.Pool(1) as pool:
                print(*pool.apply(work, [x]))
            multiprocessing.set_start_method("fork", force=True)
            with multiprocessing.Pool(1) as pool:
                pool.apply(work, [x])
    """
    (tmp_path / "run.py").write_text(textwrap.dedent(source))
    status, out, error = python("-m", "gpuarray", "--spawn", "run.py")
    assert (status, out) == (1, "gpuarray 6\n") and "--spawn" in error.splitlines()[-1]


def test_the_profile_comes_last_also_after_an_error(python, tmp_path):
    source = """
        import numpy as np
        weights, x = [[0.5, 0.5], [0.25, 0.75]], np.array([1.0, 2.0], "f4")
        for _ in range(4):
            x = (x * weights).sum(1)
        print(np.linalg.eigvals(np.diag(x)).shape)
        1 / 0
    """
    (tmp_path / "run.py").write_text(textwrap.dedent(source))
    status, out, error = python("-m", "gpuarray", "--profile", "run.py")
    assert (status, out) == (1, "(2,)\n")
    _, report = error.split("ZeroDivisionError: division by zero\n")
    rows = {tuple(line.split()[:2]) for line in report.splitlines() if line.startswith("run.py")}
    assert {kind for _, kind in rows} == {"kernel", "compile", "transfer", "numpy"}
    assert rows >= {("run.py:5", "transfer"), ("run.py:6", "numpy")}
    assert report.splitlines()[-1].startswith("hint: run.py:5 uploaded the same host data again 3")
