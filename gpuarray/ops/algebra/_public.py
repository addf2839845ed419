"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.algebra._coefficients import *
from gpuarray.ops.algebra._convolution import *
from gpuarray.ops.algebra._einsum import *
from gpuarray.ops.algebra._polynomials import *
from gpuarray.ops.algebra._products import *
from gpuarray.ops.algebra._tensors import *
