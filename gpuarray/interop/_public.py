"""What this package adds to the namespace: the `__all__` of each module."""

from gpuarray.interop._dlpack import *
from gpuarray.interop._dtype_functions import *
from gpuarray.interop._fallback import *
from gpuarray.interop._files import *
from gpuarray.interop._numpy_names import *
from gpuarray.interop._pyopencl import *
from gpuarray.interop._standard import *
