"""Integers that stand for values in searches and sets, where the device can't compare those.

NumPy compares integers with floats in double precision, which a device may lack. A device that
flushes subnormal numbers takes them all for zero. Keys are int64, in the order of a sort.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import MODERATE, Op
from gpuarray.ops import _operands
from gpuarray.ops._doubles import Doubles, unrounded
from gpuarray.ops.creation import _conversion
from gpuarray.ops.elementwise import _choices
from gpuarray.ops.elementwise._applying import applied
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities, accepts_float32
from gpuarray.runtime._device import Device

_OF_PAIR = form_of(Op("key", {"c": "key_of_pair($a)"}, MODERATE), (dt.COMPLEX64,), dt.INT64)
_OF_INFINITY = 0x7FF << 52  # only values that hold a NaN have larger keys
_UNUSED = -(2**63)


def are_needed(facts: Capabilities, *dtypes: DType) -> bool:
    common = dt.canonical(np.result_type(*dtypes))
    if common is dt.COMPLEX128 or facts.fit(common) is not common:
        return not facts.float64
    return not facts.subnormals and (dt.FLOAT32 in dtypes or dt.COMPLEX64 in dtypes)


def of_arguments(
    name: str, *arguments: Any, device: Device | None = None, integers: bool = True
) -> list[DeviceArray] | None:
    """The keys of each argument, or None if the device's own comparisons serve.

    Without `integers`, the caller has its own way with arguments that are all integers.
    """
    device = device or _operands.common_device(name, arguments)
    facts = device._capabilities
    if facts.float64 and facts.subnormals:
        return None
    values = unrounded(name, device, arguments, weak=False)
    dtypes = [value.dtype for value in values]
    if not are_needed(facts, *dtypes) or (not integers and all(d.kind in "biu" for d in dtypes)):
        return None
    if any(dtype.kind == "c" for dtype in dtypes):
        return _of_complex(name, device, values)
    return [of_real(device, value) for value in values]


def of_real(device: Device, value: Any) -> DeviceArray:
    keys: DeviceArray = Doubles.of(device, value).keys()
    return keys


def comparable(*arrays: DeviceArray) -> Sequence[DeviceArray]:
    """Arrays of one dtype, or their keys if the device can't tell all their values apart."""
    return of_arguments("sort", *arrays) or arrays


def holds_nan(keys: DeviceArray) -> DeviceArray:
    return keys > _OF_INFINITY


def unmatchable(keys: DeviceArray) -> DeviceArray:
    """Keys in which no NaN equals one among other keys."""
    result: DeviceArray = _choices.where(holds_nan(keys), _UNUSED, keys)
    return result


def _of_complex(name: str, device: Device, values: list[Any]) -> list[DeviceArray]:
    """A key has room for complex64. This waits to see whether wider values survive in that."""
    narrowed = [_conversion.asarray(value, dt.COMPLEX64, device=device) for value in values]
    for value, narrow in zip(values, narrowed, strict=True):
        if np.can_cast(value.dtype, dt.COMPLEX64) or accepts_float32():
            continue
        with np.errstate(all="ignore"):
            rounded = narrow if isinstance(value, DeviceArray) else value.astype(dt.COMPLEX64)
        if ((rounded != value) & (value == value)).any():
            device._capabilities.fit_for(name, dt.COMPLEX128, dt.INT64)
    return [applied(device, _OF_PAIR, [narrow]) for narrow in narrowed]
