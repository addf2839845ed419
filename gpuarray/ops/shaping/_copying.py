"""`copyto`: assignment with a casting rule and a mask."""

from typing import Any

import numpy as np

from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import masked_write
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.creation._nested import holds_arrays
from gpuarray.ops.indexing._places import fitted
from gpuarray.primitives import DeviceArray

__all__ = ["copyto"]


def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """Broadcast `src` into `dst`, where `where` is true. `dst` may be a NumPy array.

    >>> x = gp.zeros(3)
    >>> gp.copyto(x, 7, where=[True, False, True])
    >>> x.tolist()
    [7.0, 0.0, 7.0]
    """
    view = _operands.writeable_view("copyto", "dst", dst)
    device = _operands.common_device("copyto", (dst, src, where))
    if type(src) in _operands.PYTHON_NUMBERS:
        number = np.empty((), view.dtype)
        np.copyto(number, src, casting)
        source: Any = number[()]
    elif not (isinstance(src, DeviceArray) or holds_arrays(src) or device._capabilities.float64):
        host = _operands.exposed_array("copyto", src)  # which may be of a dtype that it lacks
        _operands.check_output("copyto", view, (), host.dtype, casting)
        source = asarray(host, view.dtype, device=device)
    else:
        source = _uploading.array_operand("copyto", device, src)
        _operands.check_output("copyto", view, (), source.dtype, casting)
        source = source if source.dtype is view.dtype else source.astype(view.dtype)
    if where is True:
        dst[...] = source
        return
    mask = _uploading.mask_operand("copyto", device, where)
    _operands.check_output("copyto", view, getattr(mask, "shape", ()), view.dtype, casting)
    target, expr = masked_write(view, mask, fitted(source, view.shape))
    _operands.assign(device, target, expr)
