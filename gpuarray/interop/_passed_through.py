"""NumPy's modules that have no device version, such as `gp.polynomial` and `gp.ma`.

Their Python code takes whatever isn't an `ndarray` for a scalar or a list, and may then give
another shape. So their functions get host copies of device arrays.
"""

import sys
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from gpuarray.interop._fallback import run_on_host
from gpuarray.primitives import DeviceArray

# These evaluate a polynomial by plain arithmetic on the points, which can stay on the device.
_EVALUATIONS = {"chebval", "hermeval", "hermval", "lagval", "legval", "polyval"}
# These modules are passed on as they are. Either they take no arrays, or they report an array's
# address, and that of a temporary copy would be wrong.
_UNCHANGED = {"ctypeslib", "dtypes", "exceptions", "lib.array_utils", "lib.mixins", "version"}
_NOT_PUBLIC = {"conftest", "core", "tests"}


class Importer(Loader):
    """Imports `gpuarray.a.b` from `numpy.a.b`. Python asks it last, so a file of ours wins."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != "gpuarray" or not _is_public(parts):
            return None
        theirs = find_spec(".".join(["numpy", *parts]))
        if theirs is None:
            return None
        return ModuleSpec(name, self, is_package=theirs.submodule_search_locations is not None)

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__.removeprefix("gpuarray.")
        theirs = import_module(f"numpy.{path}")
        if path in _UNCHANGED:
            sys.modules[module.__name__] = theirs
            return
        names = getattr(theirs, "__all__", [n for n in vars(theirs) if not n.startswith("_")])
        vars(module).update(__doc__=theirs.__doc__, __all__=names, __dir__=theirs.__dir__)
        vars(module).update(__getattr__=partial(attribute, theirs))


def _is_public(parts: list[str]) -> bool:
    return not any(part.startswith("_") or part in _NOT_PUBLIC for part in parts)


@cache
def attribute(module: ModuleType, name: str) -> Any:
    """Our version of a name in one of NumPy's modules. Classes and constants are NumPy's own."""
    found = getattr(module, name)
    if isinstance(found, ModuleType):
        package, *parts = found.__name__.split(".")
        is_submodule = package == "numpy" and parts and _is_public(parts)
        return import_module(".".join(["gpuarray", *parts])) if is_submodule else found
    if not callable(found) or isinstance(found, (type, np.ufunc)) or name.startswith("_"):
        return found
    return _Evaluation(name, found) if name in _EVALUATIONS else _HostFunction(name, found)


class _HostFunction:
    """A NumPy function that runs on host copies, as do its methods, such as `ma.add.reduce`."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        update_wrapper(self, function, updated=())
        self._name, self._function = name, function

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return run_on_host(self._name, self._function, arguments, options, "if mixed")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._function, name)
        return _HostFunction(f"{self._name}.{name}", found) if callable(found) else found

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._name, self._function)


class _Evaluation(_HostFunction):
    def __call__(self, x: Any, c: Any, tensor: bool = True) -> Any:
        """With `tensor`, each column of coefficients is evaluated at every point."""
        if not isinstance(x, DeviceArray):
            return super().__call__(x, c, tensor)
        table = np.array(c, ndmin=1)
        if table.ndim > 1 and tensor:
            table = table.reshape(table.shape + (1,) * x.ndim)
        return self._function(x, table, False)
