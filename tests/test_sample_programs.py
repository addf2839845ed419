"""The benchmark's programs give NumPy's results, and keep their arrays on the device."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import gpuarray as gp
from support.counting import counted
from support.device import as_held

PROGRAMS = runpy.run_path(Path(__file__).parents[1] / "benchmarks/sample_programs.py")["PROGRAMS"]
SIZE = 4096


@pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")
@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    run = PROGRAMS[name](gp, SIZE)
    with counted() as counts:
        results = run()
    assert counts.bytes_to_host < SIZE // 8
    for found, wanted in zip(results, PROGRAMS[name](np, SIZE)(), strict=True):
        assert isinstance(found, gp.DeviceArray) == isinstance(wanted, (np.ndarray, np.generic))
        allowed = 1e-4 * np.abs(wanted).max(initial=0)
        wanted = as_held(wanted) if isinstance(found, gp.DeviceArray) else wanted
        np.testing.assert_allclose(np.asarray(found), wanted, rtol=0, atol=allowed, strict=True)
