"""The core as one text. Cython calls between classes directly only within a module.

The build reads this file on its own, so it imports nothing from the package.
"""

import re
from hashlib import sha256
from pathlib import Path

MODULES = (
    "modes",
    "pool",
    "storage",
    "driver",
    "replay",
    "batch",
    "earning",
    "tape",
    "known",
    "record",
    "reading",
    "recipes",
    "array",
    "memory",
)
_OWN_IMPORT = re.compile(r"^from gpuarray\.core\.\w+ import (\([^)]*\)|.*)$", re.MULTILINE)


def digest() -> str:
    return sha256(_text().encode()).hexdigest()


def joined() -> str:
    return f"{_OWN_IMPORT.sub('', _text())}\nDIGEST = {digest()!r}\n"


def _text() -> str:
    folder = Path(__file__).parent
    return "\n".join((folder / f"{name}.py").read_text(encoding="utf-8") for name in MODULES)
