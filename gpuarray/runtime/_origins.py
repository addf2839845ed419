"""Whether a source file is the user's own, or belongs to Python or to an installed library."""

import os
import sysconfig
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

_PACKAGE_FOLDERS = "site-packages", "dist-packages"


@lru_cache(maxsize=4096)
def is_installed(file: str) -> bool:
    """Whether a file is part of Python or of a package that pip copied, to whichever folder."""
    if file.startswith("<"):  # code without a file, as in a notebook's cell
        return file.startswith("<frozen ")
    path = Path(os.path.abspath(file))
    if path.is_relative_to(sysconfig.get_path("stdlib")):
        return True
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
