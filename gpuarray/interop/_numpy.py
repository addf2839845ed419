"""NumPy's ufuncs on device arrays: `numpy.sqrt(x)`, `host + x` and `host += x`."""

from typing import Any

import numpy as np

from gpuarray._array import DeviceArray
from gpuarray.ops import _operands
from gpuarray.ops.algebra import _products
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.elementwise._ufunc import UFUNCS


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: Any) -> Any:
    function: Any = _products.matmul if ufunc is np.matmul else UFUNCS.get(ufunc.__name__)
    # Other libraries have ufuncs with NumPy's names.
    if method != "__call__" or function is None or ufunc is not getattr(np, ufunc.__name__):
        return NotImplemented
    if not all(isinstance(value, (DeviceArray, *_operands.HOST_TYPES)) for value in inputs):
        return NotImplemented
    (out,) = options.pop("out", (None,))
    if not isinstance(out, np.ndarray):
        return function(*inputs, out=out, **options)
    engine = _operands.common_engine(ufunc.__name__, (*inputs, options.get("where")))
    staged = asarray(out, device=engine.device)
    function(*(staged if value is out else value for value in inputs), out=staged, **options)
    out[...] = staged.get()
    return out
