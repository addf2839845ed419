"""Questions about a value that need none of its elements."""

import numpy as np

from gpuarray._array import DeviceArray

__all__ = ["isscalar"]


def isscalar(element: object) -> bool:
    """Whether `element` is a host scalar, or a 0-d result that stands where NumPy gives one.

    >>> x = gp.arange(4)
    >>> gp.isscalar(x[3]), gp.isscalar(x[3, ...])
    (True, False)
    """
    return element._scalar if isinstance(element, DeviceArray) else np.isscalar(element)
