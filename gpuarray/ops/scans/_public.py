"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.scans._cumulative import *
