"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.reductions._averages import *
from gpuarray.ops.reductions._covariance import *
from gpuarray.ops.reductions._folds import *
from gpuarray.ops.reductions._moments import *
from gpuarray.ops.reductions._nan_functions import *
