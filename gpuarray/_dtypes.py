"""The supported dtypes. Each has one canonical object, so the library compares them with `is`."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]
Strides: TypeAlias = tuple[int, ...]  # in elements

BOOL: DType = np.dtype(np.bool)
INT8: DType = np.dtype(np.int8)
INT16: DType = np.dtype(np.int16)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT8: DType = np.dtype(np.uint8)
UINT16: DType = np.dtype(np.uint16)
UINT32: DType = np.dtype(np.uint32)
UINT64: DType = np.dtype(np.uint64)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX64: DType = np.dtype(np.complex64)
COMPLEX128: DType = np.dtype(np.complex128)

INTEGERS = (INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64)
INEXACT = (FLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128)
ALL = (BOOL, *INTEGERS, *INEXACT)

SINGLE_OF_DOUBLE = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}
_REAL_OF_COMPLEX = {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}
_CANONICAL = {dtype: dtype for dtype in ALL}


class NotForDevice(TypeError):
    """What NumPy can hold or do and no device can. A public function then lets NumPy answer.

    So a function raises it before it writes anything or uses up an iterator.
    """


def canonical(dtype: DTypeLike) -> DType:
    """The canonical object for the dtype of some data, which may be in either byte order."""
    given = np.dtype(dtype)
    found = _CANONICAL.get(given if given.isnative else given.newbyteorder("="))
    if found is None:
        raise NotForDevice(
            f"dtype {given} is not supported: a device holds bool, int8 to uint64, "
            "float16, float32, float64, complex64 and complex128"
        )
    return found


def requested(dtype: DTypeLike) -> DType:
    """The canonical object for a dtype that a caller asks for, byte order included."""
    given = np.dtype(dtype)
    if not given.isnative:
        raise NotForDevice(f"a device has only the native byte order, not {given}")
    return canonical(given)


def is_held(dtype: DType) -> bool:
    """Whether a device can hold an array of just this dtype."""
    return dtype in _CANONICAL


def is_double(dtype: object) -> bool:
    """Whether `dtype` is float64 or complex128, in either byte order."""
    return isinstance(dtype, np.dtype) and dtype.char in "dD"


def real_counterpart(dtype: DType) -> DType:
    return _REAL_OF_COMPLEX.get(dtype, dtype)


def accumulator(dtype: DType) -> DType:
    """The dtype that holds intermediate sums and products of `dtype`."""
    return FLOAT32 if dtype is FLOAT16 else dtype
