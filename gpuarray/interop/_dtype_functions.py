"""NumPy's questions about dtypes, extended to device arrays."""

from typing import Any

import numpy as np

from gpuarray._dtypes import SINGLE_OF_DOUBLE, DType
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import accepts_float32
from gpuarray.runtime._device import Device, default_device

__all__ = ["can_cast", "finfo", "iinfo", "promote_types", "result_type"]


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype of arithmetic on the arguments, on their device or else on the current one.

    >>> gp.result_type(gp.ones(2, gp.int8), gp.uint8, 1)
    dtype('int16')
    """
    given = [_dtype_if_array(value) for value in arrays_and_dtypes]
    owners = (value.device for value in arrays_and_dtypes if isinstance(value, DeviceArray))
    return _fitted(np.result_type(*given), given, next(owners, None))


def promote_types(type1: Any, type2: Any, /) -> DType:
    """The dtype of arithmetic on two dtypes, on the current device."""
    return _fitted(np.promote_types(type1, type2), [np.dtype(type1), np.dtype(type2)], None)


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    """Whether the rule `casting` lets a dtype, or an array's, become `to`."""
    return np.can_cast(_dtype_if_array(from_), to, casting)


class _Limits:
    """The attributes of one of NumPy's objects, with Python's numbers for its scalars."""

    def __init__(self, limits: object) -> None:
        self._limits = limits

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._limits, name)
        return value.item() if isinstance(value, np.generic) else value

    def __dir__(self) -> list[str]:
        return dir(self._limits)

    def __repr__(self) -> str:
        return repr(self._limits)

    def __str__(self) -> str:
        return str(self._limits)


class finfo(_Limits):
    """`numpy.finfo` of a dtype or an array, in Python's numbers.

    >>> gp.finfo(gp.float16).max
    65504.0
    """

    def __init__(self, dtype: Any) -> None:
        limits = np.finfo(_dtype_if_array(dtype))
        if accepts_float32() and not isinstance(dtype, DeviceArray):
            limits = np.finfo(_fitted(limits.dtype, [], None))
        super().__init__(limits)


class iinfo(_Limits):
    """`numpy.iinfo` of a dtype or an array."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(np.iinfo(_dtype_if_array(dtype)))


def _fitted(found: DType, given: list[Any], device: Device | None) -> DType:
    if found not in SINGLE_OF_DOUBLE or (any(map(_names_double, given)) and not accepts_float32()):
        return found
    return (device or default_device())._capabilities.fit(found)


def _dtype_if_array(value: Any) -> Any:
    return value.dtype if isinstance(value, (DeviceArray, np.ndarray)) else value


def _names_double(value: Any) -> bool:
    """Python's numbers and their types mean the device's default precision."""
    python = type(value) in (bool, int, float, complex) or value is float or value is complex
    return not python and np.result_type(value) in SINGLE_OF_DOUBLE
