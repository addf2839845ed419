"""Whether a source file is the user's own, or belongs to Python or to an installed library."""

import os
import sysconfig
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

_PACKAGE_FOLDERS = "site-packages", "dist-packages"


@lru_cache(maxsize=4096)
def is_library(file: str) -> bool:
    """Whether a file is installed, or is part of Python."""
    standard = file.startswith("<frozen ") or Path(file).is_relative_to(
        sysconfig.get_path("stdlib")
    )
    return standard or is_installed(file)


@lru_cache(maxsize=4096)
def is_installed(file: str) -> bool:
    """Whether a file is in Python's folder of packages, or in one that pip put somewhere else."""
    if file.startswith("<"):  # code without a file, as in a notebook's cell
        return False
    path = Path(os.path.abspath(file))
    return any(
        part.parent.name in _PACKAGE_FOLDERS or part.name in _installed_in(part.parent)
        for part in (path, *path.parents)
    )


@cache
def _installed_in(folder: Path) -> frozenset[str]:
    """The modules and packages that `pip install --target` put there, perhaps beside a script."""
    records = map(metadata.Distribution.at, folder.glob("*.dist-info"))
    return frozenset(
        file.parts[0] for record in records for file in record.files or () if file.parts
    )
