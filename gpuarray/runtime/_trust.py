"""A driver that the project hasn't tested must pass a check of each skeleton before it runs one.

A check has a process of its own, so it disturbs no count, limit or profile, and a crash in the
driver is an error like any other. Its verdict is kept on disk.
"""

import os
import re
import subprocess
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

import pyopencl as cl

from gpuarray.runtime import _binaries, _discovery

# Patterns for `describe`, of the drivers on which the whole test suite has passed.
_TESTED = (
    r"NVIDIA H[12]00\b.*, NVIDIA CUDA, driver 580\.178\.04",
    r".*, Intel\(R\) OpenCL, driver 2026\.22\.11\..*",
    r"pthread-.*(Intel|AMD).*, Portable Computing Language, driver 3\.1\b.*",
    r"llvmpipe .*, rusticl, driver 25\.0\.7\b.*",
)
GENERAL_FAMILIES = "common", "functions", "complex", "complex_functions"
# Each skeleton's checks, and the words that mark its programs: how its templates' names start,
# or a general kernel's own name.
SKELETONS = {
    "map": ("map",),
    "reduce": ("reduce",),
    "scan": ("scan",),
    "fold": ("accumulate", "fold"),
    "mask": ("compact", "mask"),
    "scatter": ("overwritten", "scatter"),
    "combine": ("bins", "combine"),
    "sort": ("sort",),
    "select": ("select",),
    "product": ("product",),
    "factor": ("factor",),
    "sparse": ("sparse",),
    "correlate": ("correlate",),
    "fourier": ("fourier",),
    "random": ("philox",),
    **{name: (name,) for name in (f"general_{family}" for family in GENERAL_FAMILIES)},
}
WRONG = 3  # the exit status of a check that got a wrong value
_MARK = re.compile(r"(?:// (?:skeletons|library)/|void (?=general_))((?:general_\w*)?[a-z]+)")
_SETTING = "GPUARRAY_TRUST_DRIVER"
_PASSED = "passed"
_MOST_SECONDS = 600
_PACKAGE = Path(__file__).parents[1]


def describe(device: cl.Device) -> str:
    return f"{device.name.strip()}, {device.platform.name}, driver {device.driver_version}"


def is_tested(device: cl.Device) -> bool:
    return any(re.fullmatch(pattern, describe(device)) for pattern in _TESTED)


class Trust:
    """What is known of one device's driver. The caller holds the device's lock."""

    def __init__(self, device: cl.Device) -> None:
        self._device = device
        trusted = is_tested(device) or os.environ.get(_SETTING) == "1"
        self._faults: dict[str, str | None] = dict.fromkeys(SKELETONS if trusted else ())

    def require(self, source: str) -> None:
        """Raise unless every skeleton in a program has passed its check."""
        marks = set(_MARK.findall(source))
        for skeleton in (name for name, words in SKELETONS.items() if marks.intersection(words)):
            if skeleton not in self._faults:
                verdict = _binaries.read(_verdict_path(self._device, skeleton))
                fault = check(self._device, skeleton) if verdict is None else verdict.decode()
                self._faults[skeleton] = None if fault == _PASSED else fault
            if fault := self._faults[skeleton]:
                raise RuntimeError(
                    f"{describe(self._device)} fails gpuarray's check of {fault}. Update the "
                    "driver, or choose another device with GPUARRAY_DEVICE. `python -m gpuarray` "
                    "checks again, and prints what a bug report needs"
                )


def check(device: cl.Device, skeleton: str) -> str | None:
    """Run a skeleton's checks, and say which operation failed and how, if one did.

    Only a pass or a wrong value is remembered: a crash may have had a passing cause.
    """
    known = [*map(describe, _discovery.find_devices())]  # a sub-device is checked as its parent
    command = [sys.executable, "-P", "-m", "gpuarray.checks", str(known.index(describe(device)))]
    paths = os.pathsep.join([str(_PACKAGE.parent), *filter(None, sys.path)])
    settings = {"PYTHONPATH": paths, _SETTING: "1", "GPUARRAY_FUSION": "1"}
    try:
        done = subprocess.run(
            [*command, skeleton],
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_MOST_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{skeleton}, whose process didn't run to its end ({error})"
    lines = [skeleton, *done.stdout.splitlines()]
    if done.returncode not in (0, WRONG):
        cause = re.findall(r"(?m)^\w*Error.*", done.stderr) or [f"exit status {done.returncode}"]
        return f"{lines[-1]}: it stopped with {cause[-1]}"
    fault = ": ".join(lines[-2:]) if done.returncode else None
    _binaries.write(_verdict_path(device, skeleton), (fault or _PASSED).encode())
    return fault


def _verdict_path(device: cl.Device, skeleton: str) -> Path:
    return _binaries.path_for(device, ["check", skeleton], _kernels_digest())


@cache
def _kernels_digest() -> str:
    """A verdict holds for one state of the kernels and their checks."""
    files = (
        p
        for part in ("checks", "kernels", "planner")
        for p in (_PACKAGE / part).rglob("*.[cp][ly]")
    )
    return sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()
