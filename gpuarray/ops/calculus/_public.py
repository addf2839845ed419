"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.calculus._differences import *
from gpuarray.ops.calculus._gradient import *
from gpuarray.ops.calculus._interpolation import *
