"""The IPython extension: `%load_ext gpuarray` and `%unload_ext gpuarray`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from gpuarray._redirect import Redirect

__all__ = ["load_ipython_extension", "unload_ipython_extension"]

_MOST_NAMES = 6  # in a notice
_redirects: list[Redirect] = []


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext gpuarray`: from now on, `import numpy` gives gpuarray in the user's own code.

    Names that were imported earlier keep their values, and a notice lists them.
    """
    unload_ipython_extension(shell)
    redirect = Redirect(Path.cwd())
    _redirects.append(redirect)
    if names := _imported_from_numpy(shell.user_ns):
        print(f"gpuarray: still NumPy's until you run the import again: {_listed(names)}")
    modules = [
        name
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and vars(module) is not shell.user_ns
        and redirect.is_users(vars(module))
        and _imported_from_numpy(vars(module))
    ]
    if modules:
        print(f"gpuarray: still on NumPy until importlib.reload or a restart: {_listed(modules)}")


def unload_ipython_extension(shell: Any) -> None:
    """`%unload_ext gpuarray`: from now on, `import numpy` gives NumPy again."""
    while _redirects:
        _redirects.pop().end()


def _imported_from_numpy(variables: Mapping[str, Any]) -> list[str]:
    """The variables that hold one of NumPy's modules, or one of its main functions."""
    numpys = [module for name, module in list(sys.modules.items()) if name.split(".")[0] == "numpy"]
    for module in np, np.fft, np.linalg, np.random:
        numpys += [v for v in vars(module).values() if callable(v) and not isinstance(v, type)]
    ours = {*map(id, vars(sys.modules["gpuarray"]).values())}  # some are the same in both
    replaced = {*map(id, numpys)} - ours
    return [name for name, value in variables.items() if id(value) in replaced and name[:1] != "_"]


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
