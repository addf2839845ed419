"""Imports point down, the driver stays behind two packages, and values stay out of kernels."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import gpuarray as gp
from support.device import WIDEST
from support.sources import recorded_kernels

ROOT = Path(gp.__file__).parent
# Lowest first. All the rest is the top layer, in which the array and its functions call each other.
LAYERS = ["_dtypes", "runtime", "kernels", "graph"]


def imports():
    """Each import of the package, wherever it stands: the importing file and the dotted name."""
    for path in ROOT.rglob("*.py"):
        file = path.relative_to(ROOT).with_suffix("")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ((file, [*node.module.split("."), a.name]) for a in node.names)


def layer(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def test_imports_point_down():
    steps = [
        (layer(file.parts[0]), layer(name[1] if name[1:] else ""), file, name)
        for file, name in imports()
        if name[0] == "gpuarray"
    ]
    assert {own for own, *_ in steps} == {1, 2, 3, 4}
    assert [(file, name) for own, other, file, name in steps if other > own] == []


def test_only_runtime_and_interop_use_pyopencl():
    users = {file.parts[0] for file, name in imports() if name[0] == "pyopencl"}
    assert users == {"runtime", "interop"}


def test_kernels_avoid_what_only_some_compilers_forgive():
    """OpenCL C reserves these words, and lets `mad` give any value in double precision."""
    banned = re.compile(r"(?<!\$)\b(?:quad|complex|imaginary|generic|uniform|pipe|mad)\b")
    texts = {
        path.name: re.sub("//.*", "", path.read_text(encoding="utf-8"))
        for path in ROOT.rglob("*.cl")
    }
    assert texts
    assert [(name, word) for name, text in texts.items() for word in banned.findall(text)] == []


# Each takes an array, an integer and a real number, which it uses in every way that it can.
WITH_VALUES = {
    "arithmetic": lambda x, n, r: gp.where(x > r, x**r * n, gp.clip(x, -r, n)),
    "integers": lambda x, n, r: gp.arange(n, 9 * n, 3) // n % (n + 1) << n % 7,
    "views": lambda x, n, r: x[n % 7 :: n % 5 + 2] + r,
    "creation": lambda x, n, r: gp.full(n, r) + gp.linspace(r, n, n),
    "reduction": lambda x, n, r: x.sum(initial=r) + x.var(ddof=n % 7),
    "scan": lambda x, n, r: (x * r).cumsum(),
    "mask": lambda x, n, r: x[x < r],
    "padding": lambda x, n, r: gp.pad(x, n, constant_values=r),
    "roll": lambda x, n, r: gp.roll(x, n),
    "quantile": lambda x, n, r: gp.quantile(x, 1 / r),
    "histogram": lambda x, n, r: gp.histogram(x, n, (-r, r))[0],
    "polynomial": lambda x, n, r: gp.polyval([r, n, r], x),
    "level 1": lambda x, n, r: gp.axpby(r, x[::-1].copy(), n, x),
    "fft": lambda x, n, r: gp.fft.fft(x, 2 * n),
    "random": lambda x, n, r: gp.random.default_rng(n).normal(r, n, n),
}


@pytest.mark.parametrize("name", WITH_VALUES)
def test_other_values_and_sizes_give_the_same_source(name):
    found = []
    for whole, real in (211, 3.14159), (233, 2.71828):
        x = gp.asarray(np.arange(whole + 300) * real % 5, WIDEST)
        gp.synchronize()
        with recorded_kernels() as kernels:
            WITH_VALUES[name](x, whole, real).get()
        found.append(kernels)
    assert found[0] and found[0] == found[1]
