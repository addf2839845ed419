"""`numpy.typing`, in which `NDArray[gp.float32]` means a device array.

A type checker knows that it is a `DeviceArray`, but doesn't follow its dtype.
"""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import numpy.typing
from numpy.typing import ArrayLike, DTypeLike

from gpuarray._array import DeviceArray

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]
__path__: list[str] = []  # so that NumPy's submodules can be imported below this one

if TYPE_CHECKING:
    import typing_extensions

    _Element = typing_extensions.TypeVar("_Element", bound=np.generic, default=Any)
    NDArray = typing_extensions.TypeAliasType("NDArray", DeviceArray, type_params=(_Element,))
else:
    NDArray = DeviceArray[tuple[Any, ...], np.dtype[TypeVar("_Element", bound=np.generic)]]


def __getattr__(name: str) -> Any:
    if name not in numpy.typing.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(numpy.typing, name)
