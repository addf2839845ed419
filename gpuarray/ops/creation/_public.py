"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.creation._conversion import *
from gpuarray.ops.creation._filled import *
from gpuarray.ops.creation._grids import *
from gpuarray.ops.creation._linspace import *
from gpuarray.ops.creation._sources import *
from gpuarray.ops.creation._triangles import *
from gpuarray.ops.creation._windows import *
