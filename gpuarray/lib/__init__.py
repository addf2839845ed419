"""`numpy.lib`. Only `stride_tricks` has a device version; the rest is NumPy's."""

from typing import Any as _Any

import numpy.lib as _numpys

from gpuarray.interop._passed_through import attribute as _attribute
from gpuarray.lib import stride_tricks

__all__ = ["stride_tricks"]


def __getattr__(name: str) -> _Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _attribute(_numpys, name)
