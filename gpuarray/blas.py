"""BLAS level 1 in float16, float32, float64, complex64 and complex128.

A vector's offset and increment are those of its view: `x[3::2]`, `x[::-1]`. Vectors in one call
have one dtype and one length. Coefficients are host scalars or 0-d arrays.
"""

from gpuarray.interop._publishing import publish as _publish
from gpuarray.ops.level1._numbers import asum, dot, dotc, dotu, iamax, iamin, imax, imin, nrm2, sum
from gpuarray.ops.level1._rotations import rot, rotg, rotm, rotmg
from gpuarray.ops.level1._updates import axpby, axpy, copy, scal, swap

__all__ = [
    "asum",
    "axpby",
    "axpy",
    "copy",
    "dot",
    "dotc",
    "dotu",
    "iamax",
    "iamin",
    "imax",
    "imin",
    "nrm2",
    "rot",
    "rotg",
    "rotm",
    "rotmg",
    "scal",
    "sum",
    "swap",
]

_publish(globals(), __all__)
