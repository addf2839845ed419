"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.shaping._axes import *
from gpuarray.ops.shaping._bits import *
from gpuarray.ops.shaping._builders import *
from gpuarray.ops.shaping._copying import *
from gpuarray.ops.shaping._cycles import *
from gpuarray.ops.shaping._inspection import *
from gpuarray.ops.shaping._joins import *
from gpuarray.ops.shaping._padding import *
from gpuarray.ops.shaping._splits import *
from gpuarray.ops.shaping._views import *
