"""Imports point down, the driver stays behind two packages, and values stay out of kernels."""

import ast
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.core._source import joined
from support.device import WIDEST
from support.sources import recorded_kernels

ROOT = Path(gp.__file__).parent
# Lowest first. The public modules and the array's classes are above them all.
LAYERS = ["_dtypes", "_warnings", "runtime", "kernels", "_layout", "planner", "core", "primitives"]
LAYERS += ["ops", "interop"]
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
# Dask loads these once it is imported, as any other user of the package.
PLUGINS = {"gpuarray.interop._dask_array", "gpuarray.interop._dask_cluster"}


def running(node):
    """A module's nodes, wherever they stand, but for those that only a type checker reads."""
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield child
        yield from running(child)


@cache
def imported_by(module):
    found = set()
    for node in running(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(name if name in MODULES else node.module for name in names)
    return found


def part_of(module):
    return [*module.split("."), ""][1]


def layer(module):
    known = part_of(module) in LAYERS and module not in PLUGINS
    return LAYERS.index(part_of(module)) if known else len(LAYERS)


def test_imports_point_down():
    assert set(map(layer, MODULES)) == set(range(len(LAYERS) + 1))
    steps = [(own, other) for own in MODULES for other in imported_by(own) & MODULES.keys()]
    assert [(own, other) for own, other in steps if layer(other) > layer(own)] == []


def test_no_imports_form_a_circle():
    graph = {module: imported_by(module) & MODULES.keys() for module in MODULES}
    assert len([*TopologicalSorter(graph).static_order()]) == len(MODULES) > 200


def test_ops_sees_nothing_of_the_engine_but_the_primitives():
    inside = ("gpuarray.core", "gpuarray.planner", "gpuarray.runtime._programs")
    own = [module for module in MODULES if part_of(module) == "ops"]
    assert [(m, name) for m in own for name in imported_by(m) if name.startswith(inside)] == []
    assert [
        m for m in own if re.search(r"\._engine\b(?! import)", MODULES[m].read_text("utf-8"))
    ] == []


def test_the_cores_modules_define_no_name_twice():
    """They are compiled as one."""
    names = []
    for statement in ast.parse(joined()).body:
        targets = getattr(statement, "targets", [getattr(statement, "target", None)])
        names += [n.id for t in targets if t for n in ast.walk(t) if isinstance(n, ast.Name)]
        names += [statement.name] if hasattr(statement, "name") else []
    assert len(names) > 100 and sorted(names) == sorted(set(names))


def test_only_the_engine_and_interop_use_pyopencl():
    users = {
        part_of(m) for m in MODULES if any("pyopencl" in name.split(".") for name in imported_by(m))
    }
    assert users == {"runtime", "core", "interop"}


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
