"""A driver that isn't on the tested list is checked before it runs a skeleton."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gpuarray as gp
from gpuarray.checks.catalogue import BY_SKELETON
from gpuarray.runtime import _trust
from support.catalogue import CATALOGUE
from support.sources import recorded_kernels

# It says how many checks it starts, and treats every driver as untested.
PRELUDE = """
import subprocess, gpuarray as gp
from gpuarray.runtime import _trust
_trust._TESTED, run = (), subprocess.run
subprocess.run = lambda command, **options: print("check", command[-1]) or run(command, **options)
x = gp.asarray([3, 4], gp.float32)
def attempt(call):
    try:
        print(call())
    except RuntimeError as error:
        print(error)
"""


@pytest.fixture
def copy(tmp_path):
    """A copy of the package, in which a test can plant a fault."""
    shutil.copytree(Path(gp.__file__).parent, tmp_path / "gpuarray")
    return tmp_path


def plant(folder, file, right, wrong):
    path = folder / "gpuarray" / file
    assert right in path.read_text()
    path.write_text(path.read_text().replace(right, wrong))


def python(folder, *arguments):
    settings = {"XDG_CACHE_HOME": str(folder / "cache"), "GPUARRAY_TRUST_DRIVER": ""}
    command, environment = [sys.executable, *arguments], os.environ | settings
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def lines_of(folder, code):
    done = python(folder, "-c", PRELUDE + textwrap.dedent(code))
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
def test_a_skeleton_is_checked_once_when_it_is_needed_and_nothing_counts(copy):
    code = """
        gp.memory_limit(1000)
        for _ in range(2):
            print(gp.convolve(x, x).tolist(), gp.stats().launches, gp.stats().bytes_to_host)
    """
    results = ["[9.0, 24.0, 16.0] 1 12", "[9.0, 24.0, 16.0] 2 24"]
    assert lines_of(copy, code) == ["check correlate", *results]
    assert lines_of(copy, code) == results


@pytest.mark.slow
def test_a_wrong_value_is_an_error_that_names_the_driver_and_the_operation(copy, default_device):
    plant(copy, "kernels/skeletons/correlate.cl", "window++,", "")
    code = "attempt(lambda: gp.convolve(x, x)); print(x.tolist())"
    started, error, values = lines_of(copy, code)
    assert (started, values) == ("check correlate", "[3.0, 4.0]")
    assert default_device.name in error and default_device._handle.driver_version in error
    assert "check of correlate in float32: it gave" in error
    assert lines_of(copy, code) == [error, values]


@pytest.mark.slow
def test_a_crash_is_an_error_and_is_not_remembered(copy):
    plant(copy, "checks/__main__.py", "hosts = call.hosts(double)", "__import__('os').abort()")
    for _ in range(2):
        started, error = lines_of(copy, "attempt(lambda: gp.convolve(x, x))")
        assert started == "check correlate"
        assert "check of correlate in float32: it stopped with exit status" in error


@pytest.mark.slow
def test_the_command_reports_a_fault(copy, default_device):
    plant(copy, "kernels/skeletons/correlate.cl", "window++,", "")
    plant(copy, "_diagnosis.py", "_trust.SKELETONS", "['correlate']")
    done = python(copy, "-m", "gpuarray")
    assert done.returncode == 1
    assert "FAILS correlate in float32" in done.stdout and "works" not in done.stdout
    assert default_device._handle.extensions in done.stderr


AS_A_LOOP = """turns: int) -> str:
    return f"for (int k = 0; k < {turns}; k++) action;"
"""


@pytest.mark.rusticl
def test_the_checks_catch_what_forced_inlining_does_on_rusticl(copy):
    plant(
        copy,
        "kernels/_templates.py",
        "static inline",
        "static inline __attribute__((always_inline))",
    )
    plant(copy, "kernels/_reduce_source.py", "turns: int) -> str:", AS_A_LOOP)
    error = lines_of(copy, "attempt(lambda: gp.ones(70_001).sum().get())")[-1]
    assert "rusticl" in error and "check of sum_and_store in float32: it gave" in error


@pytest.mark.slow
def test_each_skeletons_checks_run_that_skeleton_and_every_template_has_checks(default_device):
    assert list(BY_SKELETON) == list(_trust.SKELETONS)
    for skeleton, calls in BY_SKELETON.items():
        with default_device._masked(), recorded_kernels() as kernels:
            CATALOGUE[next(iter(calls))].check()
        marks = {mark for source, _ in kernels for mark in _trust._MARK.findall(source)}
        assert marks.intersection(_trust.SKELETONS[skeleton])
    templates = (Path(gp.__file__).parent / "kernels" / "skeletons").iterdir()
    words = {path.stem.partition("_")[0] for path in templates}
    parts_of_others = {"element", "general", "placed", "trial", "update"}
    assert words - parts_of_others <= {word for own in _trust.SKELETONS.values() for word in own}


@pytest.mark.slow
def test_a_finaliser_can_have_a_skeleton_checked_while_python_exits(copy):
    code = """
        import gpuarray as gp
        gp.runtime._trust._TESTED = ()
        class Log:
            def __del__(self):
                print(gp.convolve(self.values, self.values).tolist())
        log = Log()
        log.values = gp.asarray([3.0, 4.0])
    """
    done = python(copy, "-c", textwrap.dedent(code))
    assert (done.stdout, done.stderr) == ("[9.0, 24.0, 16.0]\n", "")
