"""Views with overlapping windows, or with strides of your choice."""

import numpy.lib.stride_tricks as _numpys

from gpuarray.interop._publishing import publish as _publish
from gpuarray.ops.shaping._strides import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]

_publish(globals(), __all__, _numpys)
