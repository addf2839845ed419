"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.shaping._axes import *
from gpuarray.ops.shaping._bits import *
from gpuarray.ops.shaping._copying import *
from gpuarray.ops.shaping._inspection import *
from gpuarray.ops.shaping._joins import *
from gpuarray.ops.shaping._padding import *
from gpuarray.ops.shaping._r_and_c import *
from gpuarray.ops.shaping._roll_and_tile import *
from gpuarray.ops.shaping._splits import *
from gpuarray.ops.shaping._views import *
