"""`copyto`: assignment with a casting rule and a mask."""

from typing import Any

import numpy as np

from gpuarray._array import DeviceArray
from gpuarray.ops import _operands
from gpuarray.ops.creation._conversion import asnumpy
from gpuarray.ops.elementwise._choices import where as choose

__all__ = ["copyto"]


def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """Broadcast `src` into `dst`, where `where` is true. `dst` may be a NumPy array.

    >>> x = gp.zeros(3)
    >>> gp.copyto(x, 7, where=[True, False, True])
    >>> x.tolist()
    [7.0, 0.0, 7.0]
    """
    if isinstance(dst, np.ndarray):
        src, where = (asnumpy(v) if isinstance(v, DeviceArray) else v for v in (src, where))
        np.copyto(dst, src, casting, where)
        return
    view = _operands.writeable_view("copyto", "dst", dst)
    engine = _operands.common_engine("copyto", (dst, src, where))
    if type(src) in _operands.PYTHON_NUMBERS:
        number = np.empty((), view.dtype)
        np.copyto(number, src, casting)
        source: Any = number[()]
    else:
        source = _operands.array_operand("copyto", engine, src)
        _operands.check_output("copyto", view, (), source.dtype, casting)
    if where is not True:
        mask = _operands.mask_operand("copyto", engine, where)
        _operands.check_output("copyto", view, getattr(mask, "shape", ()), view.dtype, casting)
        source = choose(mask, source.astype(view.dtype), dst)
    dst[...] = source
