"""NumPy vector code on any OpenCL device, with element-wise work fused into single kernels.

The public names are those in `__all__`, here and in the modules that it lists.
"""

import sys as _sys
from types import ModuleType as _ModuleType

from gpuarray import _classes
from gpuarray import blas as blas
from gpuarray import fft as fft
from gpuarray import lib as lib
from gpuarray import linalg as linalg
from gpuarray import random as random
from gpuarray import sparse as sparse
from gpuarray import special as special
from gpuarray._array import DeviceArray as DeviceArray
from gpuarray._control import *
from gpuarray._guard import *
from gpuarray._notebook import *
from gpuarray._profile import *
from gpuarray._vector import DeviceVector as DeviceVector
from gpuarray.interop import _dask_hooks, _passed_through, _publishing
from gpuarray.interop._namespace import __getattr__ as __getattr__
from gpuarray.interop._public import *
from gpuarray.ops._public import *
from gpuarray.runtime._public import *

ndarray = DeviceArray
__version__ = "0.2.0"

__all__ = ["blas", "fft", "lib", "linalg", "random", "sparse", "special"]
__all__ += sorted(
    name
    for name, value in globals().items()
    if not name.startswith("_") and not isinstance(value, _ModuleType)
)

_classes.register()
_publishing.publish_top_level(globals())
_dask_hooks.install()
_sys.meta_path.append(_passed_through.Importer())
