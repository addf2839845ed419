"""The pages of the API reference. They list the public names, and Sphinx reads the docstrings."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import GenericAlias, ModuleType

import numpy as np

import gpuarray as gp

# Public modules that `import gpuarray` doesn't load.
LATER_MODULES = ["gpuarray.dask", "gpuarray.strategies", "gpuarray.testing", "gpuarray.typing"]
# Classes that have no public name, but that `stats` and `profile` return.
RESULTS = """\
.. autoclass:: gpuarray.runtime._counters.Stats()
   :members:
   :undoc-members:

.. autoclass:: gpuarray._profile.Profile
   :members:

.. autoclass:: gpuarray._profile.Row"""
# The top level has too many names for one page. Each subject has those that these modules define.
SUBJECTS = {
    "Array classes": ("_array", "_vector"),
    "Making arrays": ("ops.creation",),
    "Shapes and views": ("ops.shaping",),
    "Indexing": ("ops.indexing",),
    "Element-wise functions": ("ops.elementwise",),
    "Reductions and scans": ("ops.reductions", "ops.scans"),
    "Sorting and searching": ("ops.ordering",),
    "Products and calculus": ("ops.algebra", "ops.calculus"),
    "Level 1": ("ops.level1",),
    "Dtypes": ("interop._dtype_functions", "ops._inquiry"),
    "Files and other libraries": ("interop",),
    "Devices and control": ("",),
}
# Their own `__module__` is the top level, or that of a wrapper.
HOMES = {"DeviceArray": "_array", "ndarray": "_array"}
HOMES |= dict.fromkeys(["c_", "mgrid", "ogrid", "r_"], "ops.creation")
HOMES |= dict.fromkeys(["elementwise", "ufunc"], "ops.elementwise")


def is_own(thing: object) -> bool:
    """Whether gpuarray defines it, and doesn't just hand on or wrap one of NumPy's."""
    if isinstance(thing, GenericAlias):
        return False
    if inspect.ismodule(thing):
        name = thing.__name__
    else:
        name = getattr(inspect.unwrap(thing), "__module__", "")
    return name.partition(".")[0] == "gpuarray"


def own_modules(module: ModuleType = gp) -> Iterator[ModuleType]:
    yield module
    for name in module.__all__:
        if inspect.ismodule(found := vars(module).get(name)) and is_own(found):
            yield from own_modules(found)
    if module is gp:
        yield from map(import_module, LATER_MODULES)


def own_names(module: ModuleType) -> dict[str, object]:
    found = {name: vars(module).get(name) for name in sorted(module.__all__, key=str.lower)}
    return {name: x for name, x in found.items() if is_own(x) and not inspect.ismodule(x)}


def members(cls: type) -> list[str]:
    """The public attributes that a class has from gpuarray's code, less those of a public base."""
    bases = [base for base in cls.__mro__ if is_own(base)]
    shown = {name for base in bases[1:] if base.__name__ in gp.__all__ for name in dir(base)}
    names = {name for base in bases for name in vars(base) if not name.startswith("_")}
    return sorted(names - shown, key=str.lower)


def subject(name: str, thing: object) -> str:
    home = "ops.elementwise" if isinstance(thing, gp.ufunc) else HOMES.get(name)
    home = home or inspect.unwrap(thing).__module__.removeprefix("gpuarray.")
    return next(title for title, homes in SUBJECTS.items() if home.startswith(homes))


def entry(name: str, thing: object) -> str:
    if inspect.isclass(thing):
        listed = ", ".join(members(thing))
        return f".. autoclass:: {name}" + f"\n   :undoc-members:\n   :members: {listed}" * bool(
            listed
        )
    if callable(thing):
        return f".. autofunction:: {name}"
    return f".. autodata:: {name}\n   :no-value:"


def heading(title: str, rule: str = "=") -> str:
    return f"{title}\n{rule * len(title)}"


def numpys_names(module: ModuleType) -> list[str]:
    """A section for the names that a module has from NumPy, whose manual describes them."""
    own = {*own_names(module), *(each.__name__.rpartition(".")[2] for each in own_modules(module))}
    numpys = {gp: np, gp.lib: np.lib}.get(module, module)  # these two find names on demand
    offered = {*module.__all__, *numpys.__all__} - {"core"}  # gpuarray's core is private
    names = [n for n in offered - own if not n.startswith("_") and hasattr(module, n)]
    if not names:
        return []
    return [
        heading("From NumPy", "-"),
        "`NumPy's manual <https://numpy.org/doc/stable/reference/>`__ describes these modules, "
        "classes, constants and functions. :doc:`../compatibility` says how they treat a device "
        "array.",
        ", ".join(f"``{name}``" for name in sorted(names, key=str.lower)),
    ]


def pages() -> Iterator[tuple[str, list[str]]]:
    """Each page's name, and its paragraphs in reStructuredText."""
    top, *others = own_modules()
    entries = defaultdict(list)
    for name, thing in own_names(top).items():
        entries[subject(name, thing)].append(entry(name, thing))
    entries["Devices and control"] += [heading("What these calls return", "-"), RESULTS]
    files = {title: title.lower().replace(" ", "-") for title in SUBJECTS}
    for title, file in files.items():
        yield file, [heading(title), ".. currentmodule:: gpuarray", *entries[title]]
    for module in others:
        start = [heading(module.__name__), f".. automodule:: {module.__name__}"]
        listed = [entry(name, thing) for name, thing in own_names(module).items()]
        yield module.__name__, [*start, *listed, *numpys_names(module)]
    contents = "\n   ".join([*files.values(), *(module.__name__ for module in others)])
    start = [heading("API reference"), ".. automodule:: gpuarray"]
    yield "index", [*start, f".. toctree::\n   :maxdepth: 1\n\n   {contents}", *numpys_names(top)]


def write(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for earlier in folder.glob("*.rst"):
        earlier.unlink()
    for name, paragraphs in pages():
        (folder / f"{name}.rst").write_text("\n\n".join(paragraphs) + "\n", "utf-8")
