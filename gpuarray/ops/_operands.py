"""Checking a call's operands, converting its numbers, and delivering its result."""

import array
import struct
from collections import deque
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import inf
from typing import Any, TypeAlias

import array_api_compat
import numpy as np
import numpy.ma  # now, since an exiting Python imports nothing
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, NotForDevice, Shape
from gpuarray._warnings import warn
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device, device_for

# A Python number is weak: it takes the dtype of what it meets. A NumPy scalar has its own.
HostScalar: TypeAlias = bool | int | float | complex | np.generic
Operand: TypeAlias = DeviceArray | HostScalar

PYTHON_NUMBERS = (bool, int, float, complex)
_HOST_SCALARS = (*PYTHON_NUMBERS, np.number, np.bool)
SEQUENCES = (list, tuple, deque)
_HOST_TYPES = (*PYTHON_NUMBERS, np.generic, np.ndarray, *SEQUENCES, range, array.array)
_OPERAND_TYPES = (DeviceArray, *_HOST_TYPES)
READ_ONLY = (
    "read-only, as broadcast views are, and arrays made from a file map or a writable buffer; "
    "write to a .copy(), or to the map or buffer itself"
)
_PACK_FLOAT = {dt.FLOAT32: struct.Struct("f").pack, dt.FLOAT64: struct.Struct("d").pack}


def common_device(name: str, arguments: Iterable[object]) -> Device:
    """The device of the arrays among `arguments`, or the current one if there are none."""
    device = None
    for argument in arguments:
        if isinstance(argument, DeviceArray):
            own = argument.device
            if device is not None and own is not device:
                raise ValueError(
                    f"{name}: the arrays are on different devices, {device} and "
                    f"{own}; move one with x.to_device(device)"
                )
            device = own
    return device or device_for(None)


def host_array(name: str, data: object, dtype: DType | None = None) -> NDArray[Any]:
    """`data` as a NumPy array of numbers, converted to `dtype` if one is given."""
    return np.asarray(exposed_array(name, data, dtype), dtype)


def exposed_array(name: str, data: Any, dtype: DType | None = None) -> NDArray[Any] | DeviceArray:
    """Like `host_array`, but a device array that `data.__array__` returns stays as it is.

    Such a method comes from a program in which gpuarray stands for NumPy.
    """
    if isinstance(data, np.ma.MaskedArray):
        raise NotForDevice(f"{name}: a masked array would lose its mask; pass its .filled(value)")
    data = on_cpu(data)
    try:
        host = np.asarray(data)
    except ValueError:
        if isinstance(held := getattr(data, "__array__", lambda: None)(), DeviceArray):
            return held
        raise
    if host.dtype.kind not in "biufc" and dtype is None:
        raise NotForDevice(
            f"{name}: got {type(data).__name__} with dtype {host.dtype}; a device holds numbers"
        )
    # Python's integers are converted from the original, so that one out of range is an error.
    return host if dtype is None or host.dtype == dtype else np.asarray(data, dtype)


def on_cpu(data: Any) -> Any:
    """CuPy's and PyTorch's arrays refuse NumPy's conversion while they are on a GPU."""
    is_foreign = array_api_compat.is_cupy_array(data) or array_api_compat.is_torch_array(data)
    return array_api_compat.to_device(data, "cpu") if is_foreign else data


def own_dtype(device: Device, data: object, host: NDArray[Any] | DeviceArray) -> DType:
    """The dtype on the device for `data`, which NumPy has made `host`.

    This is the one rule for double precision on a device without it: numbers and lists of them
    take the device's default, and an array is refused unless the user accepts single precision.
    """
    dtype = dt.canonical(host.dtype)
    found = device._capabilities.fit(dtype)
    if found is not dtype and _has_array_of_doubles(data, host.ndim):
        device._capabilities.require(dtype)
    return found


def _has_array_of_doubles(data: object, ndim: int) -> bool:
    """An array without axes counts as a number, since NumPy passes its scalars on as such."""
    if not ndim or isinstance(data, range):
        return False
    if isinstance(data, SEQUENCES):
        return ndim > 1 and any(_has_array_of_doubles(item, ndim - 1) for item in data)
    own = data.dtype if isinstance(data, DeviceArray) else np.asarray(on_cpu(data)).dtype
    return dt.is_double(own)


def host_argument(name: str, device: Device, data: object) -> NDArray[Any]:
    """`host_array` under the rule of `own_dtype`, for values that the host reads before the device.

    They keep their precision until then.
    """
    host = host_array(name, data)
    if dt.is_double(host.dtype):
        own_dtype(device, data, host)
    return host


def is_operand(value: object) -> bool:
    """Whether `x + value` is the array's job. If not, `value.__radd__` gets its turn."""
    if isinstance(value, _OPERAND_TYPES):
        return True
    converts = isinstance(value, (bytearray, memoryview)) or any(
        hasattr(value, name) for name in ("__array__", "__array_interface__", "__array_struct__")
    )
    return converts and not isinstance(value, type) and not outranks_arrays(value)


def outranks_arrays(value: object) -> bool:
    """Whether NumPy's arrays leave an operation to this object, as to another library's array."""
    return hasattr(value, "__array_ufunc__") or getattr(value, "__array_priority__", 0) > 0


def is_host_scalar(value: object) -> bool:
    return isinstance(value, _HOST_SCALARS)


def promotion_key(value: Operand) -> Any:
    """What NumPy's promotion sees of `value`: a dtype, or the type of a weak Python number."""
    kind = type(value)
    if kind is float or kind is int or kind is complex:
        return kind
    return dt.BOOL if kind is bool else value.dtype  # type: ignore[union-attr]


def promoted(values: Iterable[Any]) -> DType:
    """NumPy's dtype for arithmetic on `values`, which a device may lack."""
    keys = (v if type(v) in PYTHON_NUMBERS else promotion_key(v) for v in values)
    return dt.canonical(np.result_type(*keys))


def result_type(device: Device, values: Iterable[Operand]) -> DType:
    return device._capabilities.fit(promoted(values))


def constant(value: HostScalar, dtype: DType) -> DeviceArray:
    """Convert as NumPy's assignment does: an integer out of range is an OverflowError."""
    if type(value) is int or type(value) is bool:
        return primitives.constant(_integer_bytes(value, dtype), dtype)
    pack = _PACK_FLOAT.get(dtype)
    if pack and type(value) is float and (-1e38 < value < 1e38 or abs(value) == inf):
        return primitives.constant(pack(value), dtype)
    return primitives.constant(_bytes_of(value, dtype), dtype)


def _bytes_of(value: HostScalar, dtype: DType) -> bytes:
    converted = np.empty((), dtype)
    with np.errstate(all="ignore"):
        converted[()] = value
    return converted.tobytes()


_integer_bytes = lru_cache(1024)(_bytes_of)  # floats that are equal can differ, as 0 and -0 do


def checked_scalar(dtype: DType, value: Any) -> Any:
    """Check a device scalar that is to be stored as a signed integer. Other values pass unchanged.

    NumPy refuses NaN and numbers out of range there, so this waits, and converts on the host.
    """
    is_scalar = isinstance(value, DeviceArray) and value._scalar
    if dtype.kind != "i" or not is_scalar or np.can_cast(value.dtype, dtype):
        return value
    element = np.empty((), dtype)
    element[()] = value.get()[()]
    return element[()]


def as_expr(device: Device, value: Operand, dtype: DType) -> DeviceArray:
    if isinstance(value, DeviceArray):
        return primitives.cast(device, value, dtype)
    return constant(value, dtype)


def warn_if_imaginary_lost(source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind not in "cb":
        message = "Casting complex values to real discards the imaginary part"
        warn(message, np.exceptions.ComplexWarning)


def new_result(device: Device, expr: DeviceArray, operands: Sequence[object]) -> DeviceArray:
    """A pending array for `expr`, laid out like the operands. Without axes it is a scalar."""
    shape = expr.shape
    if len(shape) < 2:
        return primitives.result(device, expr, (1,) if shape else (), scalar=not shape)
    views = (value for value in operands if isinstance(value, DeviceArray))
    order = _layout.result_order(shape, tuple((view.shape, view._steps) for view in views))
    return primitives.result(device, expr, _layout.dense_strides(shape, order))


def writeable_view(name: str, label: str, target: object) -> DeviceArray:
    """The view of an argument that the call will write."""
    if not isinstance(target, DeviceArray):
        raise TypeError(
            f"{name}: {label} is written, so it must be a device array, not "
            f"{type(target).__name__}; make one with gp.asarray"
        )
    if target._scalar:
        raise TypeError(
            f"{name}: {label} is a scalar value, such as x[3]; pass a view, such as x[3:4]"
        )
    if not target._writeable:
        raise ValueError(f"{name}: {label} is {READ_ONLY}")
    return target


def check_casting(casting: Any) -> None:
    """Refuse an unknown rule, also in a call that has nothing to convert."""
    if casting not in ("safe", "same_kind"):
        np.can_cast(dt.BOOL, dt.BOOL, casting)


def check_output(name: str, view: DeviceArray, shape: Shape, dtype: DType, casting: Any) -> None:
    """Raise unless a result of this shape and dtype can go to `view`, by a ufunc's rules."""
    if dtype is not view.dtype and not np.can_cast(dtype, view.dtype, casting):
        raise TypeError(
            f"{name}: cannot cast the result from {dtype} to the output's {view.dtype} "
            f"with casting rule {casting!r}"
        )
    if shape != view.shape and not _layout.broadcasts_to(shape, view.shape):
        raise ValueError(
            f"{name}: the output has shape {view.shape}, which doesn't match the result's {shape}"
        )


def assign(device: Device, target: DeviceArray, value: DeviceArray) -> None:
    primitives.assign((target,), (primitives.cast(device, value, target.dtype),))
