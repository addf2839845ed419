"""Registering device arrays with Dask once the user imports it, before or after this package.

Dask's operators refuse a chunk type that isn't registered, and offer no lazy way to register one.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Importing the second module of a pair does the registering.
_FOLLOWERS = {
    "dask.array": "gpuarray.interop._dask_array",
    "distributed": "gpuarray.interop._dask_cluster",
}


class _Watcher:
    """A finder that leaves the search to the others, and then wraps the loader that they found."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _FOLLOWERS:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _FollowedLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _FollowedLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        importlib.import_module(_FOLLOWERS[module.__name__])


def install() -> None:
    sys.meta_path.insert(0, _Watcher())
    for name, follower in _FOLLOWERS.items():
        if sys.modules.get(name) is not None:
            importlib.import_module(follower)
