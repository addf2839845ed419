"""Questions about a value that need none of its elements."""

from typing import Any

import numpy as np

from gpuarray.primitives import DeviceArray

__all__ = ["iscomplexobj", "isrealobj", "isscalar"]


def isscalar(element: object) -> bool:
    """Whether `element` is a host scalar, or a 0-d result that stands where NumPy gives one.

    >>> x = gp.arange(4)
    >>> gp.isscalar(x[3]), gp.isscalar(x[3, ...])
    (True, False)
    """
    return element._scalar if isinstance(element, DeviceArray) else np.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of `x` is complex, whatever its values."""
    return x.dtype.kind == "c" if isinstance(x, DeviceArray) else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether the dtype of `x` is not complex."""
    return not iscomplexobj(x)
