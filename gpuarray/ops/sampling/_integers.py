"""Uniform integers."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray.ops import _operands
from gpuarray.ops.indexing import _bounds
from gpuarray.ops.sampling import _draws
from gpuarray.ops.sampling._parameters import given_array, refuse


def integers(
    name: str,
    bits: np.random.BitGenerator,
    low: Any,
    high: Any,
    size: Any,
    dtype: DTypeLike,
    endpoint: bool,
) -> Any:
    if high is None:
        low, high = 0, low
    low, high = _bound(name, low, high), _bound(name, high, low)
    if size is None and type(low) is int and type(high) is int:
        return np.random.Generator(bits).integers(low, high, None, dtype, endpoint)
    wanted = dt.canonical(dtype)
    if wanted.kind not in "biu":
        raise TypeError(f"{name}: dtype must be an integer or bool dtype, not {wanted}")
    device = _operands.common_device(name, (low, high))
    shape = _draws.shape_of(name, size, (low, high))
    least, most = (0, 1) if wanted is dt.BOOL else (np.iinfo(wanted).min, np.iinfo(wanted).max)
    if 0 in shape:
        low, high, endpoint = 0, 0, True
    beyond = most if endpoint else most + 1
    refuse(name, f"bounds that {wanted} holds", (low < least) | (high > beyond))
    refuse(name, *(("low <= high", low > high) if endpoint else ("low < high", low >= high)))
    # Unsigned arithmetic wraps, so it serves negative bounds too.
    ends = (low, high if endpoint else high - 1)
    typed = [(end % 2**64 if type(end) is int else end, dt.UINT64) for end in ends]
    result = _draws.draw(bits, device, "integers", shape, wanted, typed)
    if type(ends[0]) is int and type(ends[1]) is int:
        _bounds.declare(result, _bounds.Bounds(*ends))
    return result


def _bound(name: str, value: Any, other: Any) -> Any:
    """A Python integer or an array of integers. As in NumPy, floats such as 1e6 are truncated."""
    if type(value) is int:
        return value
    array = given_array(name, value, [other])
    if array.dtype.kind == "c":
        raise TypeError(f"{name}: the bounds must be integers, not {array.dtype}")
    if isinstance(array, np.ndarray) and not array.ndim:
        return int(array)
    if array.dtype.kind == "f":
        refuse(name, "bounds that int64 holds", ~np.less(np.abs(array), np.float32(2**63)))
    return array if array.dtype.kind in "iu" else array.astype(np.int64)
