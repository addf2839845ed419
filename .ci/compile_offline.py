"""Compiles kernels for GPUs that aren't here, and fails if one is refused or takes too long.

The kernels are those of the catalogue, which reaches every skeleton, and of the longest functions.
Any OpenCL device serves to collect them. It needs the Debian packages that .ci/run names.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import gpuarray as gp
from gpuarray import core
from gpuarray.checks.catalogue import BY_SKELETON
from gpuarray.runtime._programs import Programs, build_options

MOST_SECONDS = 10  # of processor time, which other work on the machine doesn't lengthen
OPTIONS = build_options(exact_division=True)
GENERAL = {name for key, calls in BY_SKELETON.items() if "general" in key for name in calls}
SAMPLERS = {
    "beta": (2, 3),
    "binomial": (30, 0.4),
    "hypergeometric": (10, 20, 5),
    "negative_binomial": (3, 0.4),
    "noncentral_f": (2, 3, 4),
    "vonmises": (1, 2),
    "zipf": (2,),
}


class Target(NamedTuple):
    float64: bool
    argument_bytes: int
    command: list[str]  # which compiles kernel.cl in the current folder


TARGETS = {
    "AMD RDNA 2": Target(
        True,
        1024,
        [
            *("clang-15", "-x", "cl", "-cl-std=CL1.2", "-O2", *OPTIONS),
            *("-target", "amdgcn-amd-amdhsa", "-mcpu=gfx1030"),
            "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
            *("-c", "kernel.cl"),
        ],
    ),
    "Intel Arc": Target(
        False,
        2048,
        ["ocloc", "compile", "-device", "dg2", "-file", "kernel.cl", "-options", " ".join(OPTIONS)],
    ),
}


def work(double: bool) -> dict[str, Callable[[], list[gp.DeviceArray]]]:
    calls = {
        name: lambda call=call: call.results(gp, [gp.array(x) for x in call.hosts(double)])
        for skeleton in BY_SKELETON.values()
        for name, call in skeleton.items()
    }
    rng, x = gp.random.default_rng(0), gp.linspace(0.5, 9, 999).copy()
    for name, parameters in SAMPLERS.items():
        calls[name] = lambda n=name, p=parameters: [getattr(rng, n)(*p, size=999)]
    z = x * (1 + 1j)
    calls["complex functions"] = lambda: [z**z, z / z[::-1], gp.arccosh(z), gp.arctan(z), gp.tan(z)]
    calls["special functions"] = lambda: [gp.special.gamma(x), gp.special.ndtr(x), gp.i0(x)]
    return calls


def sources(target: Target) -> dict[str, str]:
    """Each program's text, and the call that first needed it."""
    found: dict[str, str] = {}
    build = mock.patch.object(Programs, "_build", autospec=True, side_effect=Programs._build)
    limits = {"float64": target.float64, "argument_bytes": target.argument_bytes}
    limits |= {"nvidia_generation": 0, "tensor_cores": frozenset()}
    device = gp.default_device()._masked(kernel_shape="gpu", **limits)
    with device, build as builds, np.errstate(all="ignore"):
        for name, call in work(target.float64).items():
            core.tape.general_kernels[:] = [True] * (name in GENERAL)
            for result in call():
                result.get()
            found = {built.args[1]: name for built in builds.call_args_list} | found
    return found


def compile_for(target: Target, source: str) -> tuple[float, str]:
    """The compiler's processor time, and its complaint if it failed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        Path(folder, "kernel.cl").write_text(source, encoding="utf-8")
        compiler = subprocess.Popen(target.command, cwd=folder, stdout=log, stderr=log)
        resource.prlimit(compiler.pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        _, status, used = os.wait4(compiler.pid, 0)
        compiler.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        complaint = f"exit status {compiler.returncode}\n{log.read()}" if status else ""
    return used.ru_utime + used.ru_stime, complaint


def main() -> int:
    failed = False
    for name, target in TARGETS.items():
        programs = sources(target)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            outcomes = threads.map(partial(compile_for, target), programs)
            results = sorted(zip(outcomes, programs.values(), strict=True))
        for (seconds, complaint), call in results:
            if complaint:
                print(f"{name}: {call} stopped after {seconds:.1f} s with {complaint}")
                failed = True
        (seconds, _), call = results[-1]
        print(f"{name}: {len(results)} programs; the slowest, for {call}, took {seconds:.1f} s")
    return failed


if __name__ == "__main__":
    sys.exit(main())
