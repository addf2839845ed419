"""Arrays, the tape, replay and the pool. Private.

The modules are Python, typed for Cython. An install joins them into one and compiles that, as
`_compiled`. Where it couldn't, or they have changed since, they run as they are.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from gpuarray.core._source import MODULES, digest


def _compiled_module() -> ModuleType | None:
    setting = os.environ.get("GPUARRAY_COMPILED", "").strip()
    if setting not in ("", "0", "1"):
        raise ValueError(f"GPUARRAY_COMPILED is {setting!r}; set it to 0 or 1")
    if setting != "0":
        with suppress(ImportError):  # there is none, or an outdated one imports what has gone
            module = import_module(f"{__name__}._compiled")
            if digest() == module.DIGEST:
                return module
    if setting == "1":
        raise ImportError(
            "GPUARRAY_COMPILED is 1, but this core hasn't been compiled; "
            "install gpuarray again, with a C compiler"
        )
    return None


_joined = _compiled_module()
IS_COMPILED = _joined is not None
if TYPE_CHECKING:
    from gpuarray.core import array as array
    from gpuarray.core import earning as earning
    from gpuarray.core import memory as memory
    from gpuarray.core import modes as modes
    from gpuarray.core import pool as pool
    from gpuarray.core import reading as reading
    from gpuarray.core import recipes as recipes
    from gpuarray.core import record as record
    from gpuarray.core import replay as replay
    from gpuarray.core import tape as tape
else:
    for _name in MODULES:
        if _joined is not None:  # so that no later import gets a second, uncompiled core
            sys.modules[f"{__name__}.{_name}"] = _joined
        globals()[_name] = import_module(f"{__name__}.{_name}")
