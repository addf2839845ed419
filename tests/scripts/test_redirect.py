"""Who gets gpuarray from `import numpy`, in every spelling, and the IPython extension."""

import builtins
import importlib
import json
import pickle
import sys
import textwrap

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import gpuarray as gp
from gpuarray._redirect import Redirect


@pytest.fixture
def project(tmp_path):
    """The folder of a script that is being run."""
    path, modules = sys.path.copy(), set(sys.modules)
    redirect = Redirect(tmp_path / "project" / "script.py")
    yield tmp_path / "project"
    redirect.end()
    sys.path[:] = path
    for name in set(sys.modules) - modules:
        if str(tmp_path) in str(vars(sys.modules[name]).get("__file__")):
            del sys.modules[name]


def run(source, **variables):
    variables["__name__"] = "__main__"
    exec(textwrap.dedent(source), variables)
    return variables


def write(file, text="import numpy as np"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def imported(root, name):
    sys.path.insert(0, str(root))
    importlib.invalidate_caches()
    return importlib.import_module(name)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import numpy as x", "gp"),
        ("import os, numpy.linalg; x = numpy", "gp"),
        ("import numpy.random as x", "gp.random"),
        ("from numpy import fft as x", "gp.fft"),
        ("from numpy import loadtxt as x", "gp.loadtxt"),
        ("from numpy.linalg import norm as x", "gp.linalg.norm"),
        ("from numpy.linalg import *; x = solve", "gp.linalg.solve"),
        ("from numpy.random import *; x = rand", "gp.random.rand"),
        ("from numpy.lib.stride_tricks import as_strided as x", "gp.lib.stride_tricks.as_strided"),
        ("from numpy.testing import assert_equal as x", "gp.testing.assert_equal"),
        ("from numpy.typing import NDArray as x", "gp.typing.NDArray"),
        ("import numpy.polynomial.legendre as x", "gp.polynomial.legendre"),
        ("def f():\n import numpy\n return numpy\nx = f()", "gp"),
        ("from numpy import __version__ as x", "np.__version__"),
        ("from numpy._core.multiarray import array as x", "np.array"),
        ("import importlib; x = importlib.import_module('numpy')", "np"),
    ],
)
def test_every_spelling(project, statement, expected):
    assert run(statement)["x"] is eval(expected)


def test_a_star_brings_numpys_names_and_no_others(project):
    own = dict.fromkeys(["stats", "sparse", "special", "profile"], "the script's")
    names = run("from numpy import *", **own)
    assert names.keys() - {"__name__", "__builtins__"} == {*np.__all__, *own}
    assert names.items() >= own.items()
    assert (names["sin"], names["savetxt"], names["linalg"]) == (gp.sin, gp.savetxt, gp.linalg)
    assert names["core"] is np.core


@pytest.mark.parametrize("statement", ["import numpy.blas", "from numpy import asnumpy"])
def test_what_numpy_lacks_is_pythons_own_error(project, statement):
    with pytest.raises(
        ImportError, match=r"named 'numpy\.blas'|name 'asnumpy' from 'numpy'"
    ) as got:
        run(statement)
    assert [str(entry.path) for entry in got.traceback][-2:] == [__file__, "<string>"]


def test_numpys_pickles_still_load(project):
    names = run("import pickle; x = pickle.loads(data)", data=pickle.dumps(np.arange(3)))
    assert type(names["x"]) is np.ndarray and names["x"].tolist() == [0, 1, 2]


def test_local_modules_get_gpuarray_wherever_they_are(project):
    write(project / "mine/__init__.py", "from .part import np")
    write(project / "mine/part.py")
    write(project.parent / "common/beside.py")
    assert imported(project, "mine").np is gp
    assert imported(project.parent / "common", "beside").np is gp


def test_installed_libraries_keep_numpy_also_in_the_scripts_folder(project):
    packages = project / ".venv/lib/python3/site-packages"
    write(packages / "in_venv.py", "import numpy as np\nmade = {}\nexec('import numpy', made)")
    write(project / "targeted/__init__.py")
    write(project / "other_name-1.dist-info/RECORD", "targeted/__init__.py,,\n")
    write(project / "helper.py")
    library = imported(packages, "in_venv")
    assert library.np is library.made["numpy"] is imported(project, "targeted").np is np
    assert imported(project, "helper").np is gp


def test_an_editable_install_is_a_library_unless_the_script_is_in_it(project):
    packages, clone = project.parent / "site-packages", project.parent / "a clone"
    for name, folder in ("own", project), ("cloned", clone):
        origin = {"url": folder.as_uri(), "dir_info": {"editable": True}}
        write(packages / f"{name}-1.dist-info/direct_url.json", json.dumps(origin))
        write(folder / f"src/{name}.py")
    sys.path.append(str(packages))
    assert imported(project / "src", "own").np is gp
    assert imported(clone / "src", "cloned").np is np


def test_the_extension(project, monkeypatch, capsys):
    monkeypatch.setenv("IPYTHONDIR", str(project.parent))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    builtins.__import__.end()  # the fixture's
    plain = builtins.__import__
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))

    def cell(source):
        shell.run_cell(source).raise_error()
        return capsys.readouterr().out

    write(project / "a_helper.py")
    write(project / "by_magic.py", "import numpy as ran")
    sys.modules["a_helper"] = imported(project, "a_helper")
    monkeypatch.setattr("gpuarray._notebook._MOST_NAMES", 10**6)
    cell("import numpy as np; from numpy import pi, float32, sin; old = np.arange(3)")
    try:
        names, modules = cell("%load_ext gpuarray").splitlines()
        assert names.endswith("import again: np, sin") and " a_helper" in modules
        cell(f"import numpy as np; new = np.sqrt(old)\n%run '{project}/by_magic.py'")
        assert shell.user_ns["np"] is shell.user_ns["ran"] is gp
        assert isinstance(shell.user_ns["new"], gp.ndarray)
        assert importlib.reload(sys.modules["a_helper"]).np is gp
    finally:
        cell("%unload_ext gpuarray")
    cell("import numpy as np")
    assert shell.user_ns["np"] is np and builtins.__import__ is plain
