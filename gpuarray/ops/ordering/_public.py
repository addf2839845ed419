"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.ordering._histograms import *
from gpuarray.ops.ordering._quantiles import *
from gpuarray.ops.ordering._searching import *
from gpuarray.ops.ordering._selection import *
from gpuarray.ops.ordering._sets import *
from gpuarray.ops.ordering._sorting import *
