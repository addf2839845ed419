"""Making `import numpy` give gpuarray in the user's own modules, and in no others.

`sys.modules` stays as it is. Each import statement is answered by where it stands.
"""

import builtins
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from urllib.parse import urlparse

from gpuarray.runtime._origins import is_library

_PACKAGE = Path(__file__).resolve().parent


class Redirect:
    """Stands in for `builtins.__import__`. `home` is the script, or a notebook's folder."""

    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        self._import: Callable[..., Any] = builtins.__import__
        self._is_on = True
        self._verdicts: dict[str, bool] = {}  # by file
        builtins.__import__ = self

    def end(self) -> None:
        self._is_on = False
        if builtins.__import__ is self:  # else another tool's hook now calls this one
            builtins.__import__ = self._import

    def __call__(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        try:
            found = self._import(name, globals, locals, fromlist, level)
        except BaseException as error:
            if error.__traceback__:  # a traceback shows no line of this hook
                error.__traceback__ = error.__traceback__.tb_next
            raise
        if level or name.partition(".")[0] != "numpy" or not self._is_on:
            return found
        if not globals or not self.is_users(globals) or (ours := _counterpart(name)) is None:
            return found
        return _names_from(ours, found, fromlist) if fromlist else sys.modules["gpuarray"]

    # `warnings` skips frames whose file name has "importlib" and "_bootstrap" in it. With this
    # name, a warning at import points at the user's statement, not at this hook.
    __call__.__code__ = __call__.__code__.replace(co_filename="<gpuarray's importlib._bootstrap>")

    def is_users(self, module: Mapping[str, Any]) -> bool:
        """Whether these are the globals of the script, the notebook or a local module."""
        if module.get("__name__") in ("__main__", "__mp_main__") and not module.get("__spec__"):
            return True
        file = module.get("__file__")
        if not isinstance(file, str):  # such as code that a library generates
            return False
        if file not in self._verdicts:
            path = Path(file).resolve()
            self._verdicts[file] = not (
                is_library(file)
                or path.is_relative_to(_PACKAGE)
                or any(map(path.is_relative_to, self._editable_libraries))
            )
        return self._verdicts[file]

    @cached_property
    def _editable_libraries(self) -> list[Path]:
        """The folders of editable installs, but for the project that the user is working in."""
        from urllib.request import url2pathname  # here, since importing it is slow

        records = (each.read_text("direct_url.json") for each in metadata.distributions())
        origins = (json.loads(record) for record in records if record)
        urls = (each["url"] for each in origins if each.get("dir_info", {}).get("editable"))
        folders = (Path(url2pathname(urlparse(url).path)).resolve() for url in urls)
        return [folder for folder in folders if not self.home.is_relative_to(folder)]


def _is_private(name: str) -> bool:
    """`gpuarray.core` has nothing to do with `numpy.core`."""
    return name == "core" or name.startswith("_")


def _counterpart(name: str) -> ModuleType | None:
    """gpuarray's version of one of NumPy's modules, if it has one."""
    parts = name.split(".")[1:]
    if any(map(_is_private, parts)):
        return None
    try:
        return import_module(".".join(["gpuarray", *parts]))
    except ModuleNotFoundError:
        return None


def _names_from(ours: ModuleType, numpys: ModuleType, names: Sequence[str]) -> object:
    """What `from numpy import ...` reads: NumPy's names, with gpuarray's values.

    gpuarray's other names, such as `stats` and `sparse`, would replace those of the script.
    """
    if "*" in names:
        names = getattr(numpys, "__all__", [n for n in vars(numpys) if not n.startswith("_")])
    if not all(hasattr(numpys, name) for name in names):
        return numpys  # for Python's own ImportError
    values = {
        name: getattr(numpys if _is_private(name) or not hasattr(ours, name) else ours, name)
        for name in names
    }
    return SimpleNamespace(**values | {"__all__": names})
