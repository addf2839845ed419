"""Random arrays as element-wise operations on a key and each element's position."""

from collections.abc import Sequence
from functools import cache
from math import isqrt
from string import ascii_lowercase
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import COSTLY, Op
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import apply_op
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.creation._filled import as_shape
from gpuarray.ops.elementwise._applying import applied
from gpuarray.ops.indexing import _bounds
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

_COST = 4 * COSTLY  # enough that a value which two kernels need is stored
_REJECTION_COST = 17 * COSTLY  # enough that a kernel holds its code once
# Randomises the bits of count a below its leading 24, by b. LONG_MAX marks an overflow, and stays.
_FILL_DIGITS = Op("fill_digits", {"i": "$a == LONG_MAX ? $a : $a ^ ($b >> min(clz($a) + 23, 63L))"})


def shape_of(name: str, size: Any, parameters: Sequence[Any]) -> Shape:
    """`size`, to which the parameters must broadcast, or else their common shape."""
    common: Shape = ()
    for value in parameters:
        common = _layout.broadcast_shapes(common, getattr(value, "shape", ()))
    if size is None:
        return common
    shape = as_shape(size)
    if common and not _layout.broadcasts_to(common, shape):
        raise ValueError(f"{name}: parameters of shape {common} don't broadcast to size {shape}")
    return shape


def draw(
    bits: np.random.BitGenerator,
    device: Device,
    function: str,
    shape: Shape,
    dtype: DType,
    parameters: Sequence[tuple[Any, DType]] = (),
    *,
    rejects: bool = False,
) -> DeviceArray:
    """Values of the library's `sample_<function>`, given each parameter and its dtype there.

    They stay pending, unless the method `rejects`: its long code is compiled once, by itself.
    """
    key, start = _key_and_start(bits)
    operands = [(_on_device(device, value, wanted), wanted) for value, wanted in parameters]
    strides = _layout.dense_strides(shape)
    exprs = [_operands.as_expr(device, v, wanted) for v, wanted in operands]
    if rejects:
        exprs = [_stored(device, expr, shape) if expr.shape else expr for expr in exprs]
    stream = _operands.constant(key, dt.UINT64), primitives.iota(shape, strides, start)
    expr = apply_op(device, _sampler(function, len(exprs), rejects), dtype, *stream, *exprs)
    view = primitives.result(device, expr, strides)
    if rejects:
        primitives.flush(view)
    return view._alias(scalar=not shape)


def with_all_digits(bits: np.random.BitGenerator, counts: DeviceArray) -> DeviceArray:
    """Counts that were float32, with random digits after its 24, so that any integer can occur."""
    device, ends = counts.device, [(0, dt.UINT64), (2**63 - 1, dt.UINT64)]
    digits = draw(bits, device, "integers", counts.shape, dt.INT64, ends)
    return applied(device, form_of(_FILL_DIGITS, (dt.INT64,) * 2, dt.INT64), (counts, digits))


def real_array(values: Any) -> DeviceArray:
    """`values` on the device, in its widest real dtype."""
    capabilities = _operands.common_device("random", (values,))._capabilities
    return asarray(values, capabilities.fit(dt.FLOAT64))


def typed(name: str, dtype: DType) -> str:
    """The library's name for a distribution that is computed in `dtype`."""
    return f"{name}_{C_TYPE[dtype]}"


def start_of_permutation(
    bits: np.random.BitGenerator, device: Device, count: int, taken: int
) -> DeviceArray:
    """The first `taken` of `count` items in a random order, at a cost that `count` doesn't affect.

    The method is only good for thousands of items or more.
    """
    key, start = _key_and_start(bits)
    side = (isqrt(count - 1) + 2) // 2 * 2  # an odd one would give only even permutations
    stream = _operands.constant(key, dt.UINT64), _operands.constant(start, dt.INT64)
    sizes = (_operands.constant(size, dt.UINT64) for size in (count, side))
    places = primitives.iota((taken,), (1,))
    expr = apply_op(device, _sampler("permutation", 3), dt.INT64, *stream, places, *sizes)
    view = primitives.result(device, expr, (1,))
    _bounds.declare(view, _bounds.Bounds(0, count - 1, distinct=True))
    return view._alias()


def _key_and_start(bits: np.random.BitGenerator) -> tuple[int, int]:
    """A Philox key and a first position. MT19937's words have only 32 bits."""
    low, high, start = bits.random_raw(3).tolist()
    return (low ^ high << 32) % 2**64, start >> 2


def _on_device(device: Device, value: Any, dtype: DType) -> _operands.Operand:
    if isinstance(value, np.ndarray):
        return _uploading.operand("random", device, value.astype(dtype, copy=False))
    operand: _operands.Operand = value
    return operand


def _stored(device: Device, expr: DeviceArray, shape: Shape) -> DeviceArray:
    """A dense copy, so that neither the expression nor its layout needs another kernel."""
    dense = primitives.result(
        device, primitives.copy(device, expr, shape), _layout.dense_strides(shape)
    )
    primitives.flush(dense)
    return dense


@cache
def _sampler(function: str, parameters: int, rejects: bool = False) -> Op:
    rest = "".join(f", ${letter}" for letter in ascii_lowercase[2 : 2 + parameters])
    code = f"sample_{function}(open_stream($a, $b){rest})"
    return Op(function, {"iuf": code}, _REJECTION_COST if rejects else _COST)
