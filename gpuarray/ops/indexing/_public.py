"""What this family adds to the namespace: the `__all__` of each module."""

from gpuarray.ops.indexing._combining import *
from gpuarray.ops.indexing._coordinates import *
from gpuarray.ops.indexing._putting import *
from gpuarray.ops.indexing._repeat_insert_delete import *
from gpuarray.ops.indexing._selecting import *
from gpuarray.ops.indexing._taking import *
