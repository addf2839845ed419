"""What this family adds to the namespace. Names that NumPy uses are only in `gpuarray.blas`."""

from gpuarray.ops.level1._hadamard import *
from gpuarray.ops.level1._numbers import *
from gpuarray.ops.level1._packed import *
from gpuarray.ops.level1._rotations import *
from gpuarray.ops.level1._updates import *
