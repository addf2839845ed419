"""The catalogue under Oclgrind, a simulator that reports races, overruns and misuse of the API."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest

from support.tensor_cores import INSTRUCTIONS

pytestmark = pytest.mark.oclgrind

TESTS = Path(__file__).parents[1]
# In a single-pass scan or reduction, work-groups share their totals, as NVIDIA allows and
# OpenCL doesn't. Oclgrind would report that, so it checks all but races there.
RACY = "single pass"
TENSOR = "tensor cores"
SHORTER_WORK = {
    RACY: ["cumsum_split", "sum_split", "sum_columns"],
    TENSOR: ["matmul_half", "matmul_transposed", "matmul_update"],
}
SUFFIX = re.compile(r"_(\d+|edge\d+|final)\b")  # which tells a kernel's parts apart
DEVICES = {
    "gpu": {"kernel_shape": "gpu", "compute_units": 2},
    "weak gpu": {
        "kernel_shape": "gpu",
        "max_group_size": 32,
        "local_bytes": 16384,
        "float64": False,
        "atomics64": False,
    },
    "cpu-items": {"kernel_shape": "cpu-items", "compute_units": 2},
    "cpu-loops": {"kernel_shape": "cpu-loops", "compute_units": 2, "float64": False},
    RACY: {"kernel_shape": "gpu", "nvidia_generation": 1},
    TENSOR: None,
}

# pyopencl tells NVIDIA's devices by a query that fails on all others, which Oclgrind would report.
# The pool's rounding of sizes would hide a short overrun.
PRELUDE = """
import pyopencl.characterize
from gpuarray import core
pyopencl.characterize.nv_compute_capability = lambda device: None
core.pool._COARSEST_STEP = core.pool._FINEST_STEP = 1
core.pool._LARGEST_SHARING = 0
"""

CATALOGUE_SCRIPT = """
import json, sys
import gpuarray as gp
from support.catalogue import CATALOGUE
from support.sources import recorded_kernels
from support.tensor_cores import tensor_cores

changes, names = json.loads(sys.argv[1])
device = gp.default_device()._masked(**changes) if changes else tensor_cores()
with device, recorded_kernels() as kernels:
    for name in names or CATALOGUE:
        CATALOGUE[name].check()
print(json.dumps(list(kernels)))
"""

PLANTED_SCRIPT = """
import sys
import gpuarray as gp
from gpuarray.kernels import _templates

core.tape.general_kernels.clear()
read = _templates._read
_templates._read = lambda path: read(path).replace(*sys.argv[1:])
gp.asarray([1.0] * 999).sum().get()
"""


def simulate(folder, script, *arguments, races=True):
    """Run a script, and return its output. Oclgrind exits with 0 whatever it finds."""
    log = folder / "log"
    options = ["--check-api", "--log", log, *["--data-races"] * races]
    # Inlining leaves instructions that Oclgrind lacks.
    options += ["--build-options", "-Dinline=__attribute__((noinline))"]
    settings = {
        "GPUARRAY_DEVICE": "Oclgrind",
        "GPUARRAY_TRUST_DRIVER": "1",
        "PYTHONPATH": os.pathsep.join(map(str, (TESTS.parent, TESTS))),
        # In a program from a cached binary, pyopencl also looks for a kernel called _source.
        "XDG_CACHE_HOME": str(folder),
    }
    command = ["oclgrind", *options, sys.executable, "-c", PRELUDE + script, *arguments]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    reports = log.read_text() + re.sub(r"\d+ warnings? generated.\n", "", done.stderr)
    assert not reports, f"in {folder.name}:\n{reports[:3000]}"
    assert done.returncode == 0
    return done.stdout


def test_every_kernel_is_clean_and_right_in_every_shape(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in DEVICES}

    def kernels_of(name):
        work = json.dumps([DEVICES[name], SHORTER_WORK.get(name)])
        return json.loads(simulate(folders[name], CATALOGUE_SCRIPT, work, races=name != RACY))

    with ThreadPoolExecutor(len(DEVICES)) as threads:
        kernels = [kernel for found in threads.map(kernels_of, DEVICES) for kernel in found]
    assert missed_by(kernels) == []


def missed_by(kernels):
    """The templates that none of `kernels` was made from, and the fixed names that none has."""
    used = {line.strip() for source, _ in kernels for line in source.splitlines()}
    used |= {line.replace("nounroll", "unroll") for line in used}  # as for emulated tensor cores
    used |= {SUFFIX.sub("", line) for line in used}
    templates = {
        file.name: file.read_text().partition("\n\n")[2]
        for folder in ("skeletons", "reducers")
        for file in files("gpuarray.kernels").joinpath(folder).iterdir()
    }
    del templates["trial.cl"]  # it is built, and never launched
    del templates[INSTRUCTIONS]  # only NVIDIA's compiler takes it
    missed = [
        name
        for name, text in templates.items()
        if not used >= {line.strip() for line in text.splitlines() if "$" not in line}
    ]
    named = re.findall(r"^(?:void|(?:GROUP_)?KERNEL) (\w+)\(", "\n".join(templates.values()), re.M)
    return missed + sorted(set(named) - {name for _, name in kernels})


@pytest.mark.parametrize(
    ("right", "wrong", "report"),
    [
        ("barrier(CLK_LOCAL_MEM_FENCE);", "", "data race"),
        ("$write_results", "result0[1] = 0;", "Invalid write"),
    ],
)
def test_a_planted_fault_fails(right, wrong, report, tmp_path):
    with pytest.raises(AssertionError, match=report):
        simulate(tmp_path, PLANTED_SCRIPT, right, wrong)
