"""The device's own functions, which always give device arrays.

The modules of `ops` call each other through this one. `gpuarray` shows the same names behind the
rule of `interop/_rule.py`, by which NumPy answers some calls.
"""

from gpuarray.ops._inquiry import *
from gpuarray.ops.algebra._public import *
from gpuarray.ops.calculus._public import *
from gpuarray.ops.creation._public import *
from gpuarray.ops.elementwise._public import *
from gpuarray.ops.indexing._public import *
from gpuarray.ops.level1._public import *
from gpuarray.ops.ordering._public import *
from gpuarray.ops.reductions._public import *
from gpuarray.ops.scans._public import *
from gpuarray.ops.shaping._public import *
