"""What this package adds to the namespace: the `__all__` of each module."""

from gpuarray.interop._reused import *
