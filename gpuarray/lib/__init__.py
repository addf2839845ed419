"""The counterpart of `numpy.lib`."""

from gpuarray.lib import stride_tricks

__all__ = ["stride_tricks"]
