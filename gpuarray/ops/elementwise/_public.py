"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.elementwise._choices import *
from gpuarray.ops.elementwise._closeness import *
from gpuarray.ops.elementwise._custom import *
from gpuarray.ops.elementwise._functions import *
from gpuarray.ops.elementwise._numbers import *
from gpuarray.ops.elementwise._special import *
from gpuarray.ops.elementwise._ufunc import *
