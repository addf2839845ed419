"""NumPy's modules that have no device version, such as `gp.polynomial` and `gp.ma`.

Their Python code takes whatever isn't an `ndarray` for a scalar or a list, and may then give
another shape. So their functions get host copies of device arrays.
"""

from collections.abc import Callable
from functools import cache, update_wrapper
from types import ModuleType
from typing import Any

import numpy as np

from gpuarray.interop._fallback import run_on_host
from gpuarray.primitives import DeviceArray

# They need only arithmetic of their points, which fuses on the device.
_EVALUATIONS = {"chebval", "hermeval", "hermval", "lagval", "legval", "polyval"}


@cache
def on_host_copies(module: ModuleType) -> ModuleType:
    """A module like `module`. Its classes and constants are NumPy's own."""

    @cache
    def find(name: str) -> Any:
        found = getattr(module, name)
        if isinstance(found, ModuleType) and found.__name__.startswith(f"{module.__name__}."):
            return on_host_copies(found)
        if not callable(found) or isinstance(found, (type, np.ufunc)) or name.startswith("_"):
            return found
        return _Evaluation(name, found) if name in _EVALUATIONS else _HostFunction(name, found)

    ours = ModuleType(module.__name__, module.__doc__)
    vars(ours).update(__getattr__=find, __dir__=module.__dir__)
    return ours


class _HostFunction:
    """It keeps the function's methods, such as `ma.add.reduce`."""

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
