"""Write coverage.md from what gpuarray defines: `python docs/write_coverage.py`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

import gpuarray as gp

PAGE = Path(__file__).with_name("coverage.md")
MODULES = ["", "fft", "linalg", "random", "lib.stride_tricks"]

DEVICE, PARTLY, HOST = "Device", "Device, with a step on the host", "Host"
WARNING, OWN = "Host, with a warning", "NumPy's own object"
PLACES = {
    DEVICE: "Arrays stay there, but for files and iterators. A size or a check may come back.",
    PARTLY: "The docstring says which step, and [linalg.md](linalg.md) for which sizes.",
    HOST: "NumPy computes a factorisation or a small table, and the result is a device array.",
    WARNING: "NumPy gets copies, and `HostFallbackWarning` says so. Results are device arrays.",
    OWN: "It involves no array data.",
}
INTRODUCTION = """\
# NumPy coverage

Where each NumPy function runs, called as `gp.f(x)` or as `numpy.f(x)` on a device array. A NumPy
function that isn't listed runs on the host with a warning. Methods of arrays and of random
generators run where the functions of the same name do. [compatibility.md](compatibility.md) says
for which arguments NumPy answers instead.

`python docs/write_coverage.py` writes this page from the code."""


def place_of(ours: object, theirs: object, defined: bool) -> str:
    """A docstring says "on the host" if its function computes there."""
    if ours is theirs:
        return OWN
    text = " ".join((inspect.getdoc(ours) or "").split())
    if not defined or "on the host, with a warning" in text:
        return WARNING
    if re.search(r"(Runs|computed) on the host\.", text):
        return HOST
    return PARTLY if "on the host" in text else DEVICE


def functions(path: str) -> Iterator[tuple[str, str]]:
    """Each function of one of NumPy's modules, and where it runs."""
    ours: ModuleType = gp
    theirs: ModuleType = np
    for part in filter(None, path.split(".")):
        ours, theirs = getattr(ours, part), getattr(theirs, part)
    for name in sorted(getattr(theirs, "__all__", dir(theirs)), key=str.lower):
        original = vars(theirs).get(name)
        if name.startswith("_") or name == "test" or not callable(original):
            continue
        if not isinstance(original, type) or name == "vectorize":
            yield name, place_of(getattr(ours, name), original, name in vars(ours))


def page() -> str:
    found = {path: list(functions(path)) for path in MODULES}
    lines = [INTRODUCTION]
    for place, meaning in PLACES.items():
        lines += ["", f"## {place}", "", textwrap.fill(meaning, 100), ""]
        lines += ["| module | functions |", "| --- | --- |"]
        for path, entries in found.items():
            if names := [f"`{name}`" for name, where in entries if where == place]:
                lines.append(f"| `{'.'.join(filter(None, ['gp', path]))}` | {' '.join(names)} |")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
