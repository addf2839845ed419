"""Whether a factorisation runs on the device or in NumPy's LAPACK. docs/linalg.md has the rule.

NumPy also gets what it refuses, such as float16 or a wrong shape, and so raises its own error.
"""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _factor
from gpuarray.ops import _operands, _uploading
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _recording
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device

# From here on, one matrix is quicker on a GPU: by its rows, or by its multiplications.
_GPU_ROWS = 1024
_GPU_PRODUCTS = 128**3
# A CPU device is quicker than LAPACK only where that spends its time on calls.
_CPU_LEAST_STACK = 16
_CPU_LONGEST_SIDE = 8

# Whether the device has a method for matrices with these rows and columns, in a stack or alone.
Method: TypeAlias = Callable[[int, int, bool, DType, Capabilities], bool]


class Task(NamedTuple):
    """Operands for the device."""

    arrays: list[DeviceArray]
    working: DType  # as in NumPy, double precision, if the device has it
    dtype: DType  # of the results

    @property
    def batch(self) -> Shape:
        return self.arrays[0].shape[:-2]

    @property
    def stack(self) -> DeviceArray:
        """The first operand with one leading axis."""
        return self.arrays[0].reshape(-1, *self.arrays[0].shape[-2:])

    def result(self, stack: DeviceArray, batch: Shape | None = None) -> DeviceArray:
        """In C order, with the operand's leading axes and its precision."""
        dtype = self.dtype if stack.dtype.kind == "c" else dt.real_counterpart(self.dtype)
        shape = (*(self.batch if batch is None else batch), *stack.shape[1:])
        return stack.astype(dtype, "C", copy=False).reshape(shape)._alias(scalar=not shape)


def square(rows: int, columns: int, stacked: bool, dtype: DType, device: Capabilities) -> bool:
    return rows == columns


def any_shape(rows: int, columns: int, stacked: bool, dtype: DType, device: Capabilities) -> bool:
    return True


def tall(rows: int, columns: int, stacked: bool, dtype: DType, device: Capabilities) -> bool:
    return rows >= 2 * columns


def small(rows: int, columns: int, stacked: bool, dtype: DType, device: Capabilities) -> bool:
    return stacked and rows == columns and _factor.can_rotate(dtype, rows, device)


def thin(rows: int, columns: int, stacked: bool, dtype: DType, device: Capabilities) -> bool:
    short, long = sorted((rows, columns))
    return long >= 2 * short or small(short, short, stacked, dtype, device)


def task_for(name: str, method: Method, *operands: Any) -> Task | None:
    """The operands on the device, if it takes the call. The first holds the matrices."""
    device = _operands.common_device(name, operands)
    given = [
        value if isinstance(value, DeviceArray) else _operands.host_argument(name, device, value)
        for value in operands
    ]
    dtypes = [dt.canonical(x.dtype) for x in given]
    if given[0].ndim < 2 or dt.FLOAT16 in dtypes or not all(x.size for x in given):
        return None
    *batch, rows, columns = given[0].shape
    facts, count = device._capabilities, prod(batch)
    dtype = np.result_type(*(d if d.kind in "fc" else dt.FLOAT64 for d in dtypes))
    working = facts.fit(dt.COMPLEX128 if dtype.kind == "c" else dt.FLOAT64)
    if not is_quicker(facts, count, rows, columns):
        return None
    if not method(rows, columns, count > 1, working, facts):
        return None
    # A working array has room for the matrices beside their inverses, or the other operands.
    if (given[0].size + sum(x.size for x in given)) * working.itemsize > facts.max_buffer_bytes:
        return None
    arrays = [_uploading.array_operand(name, device, value) for value in operands]
    return Task(arrays, working, facts.fit(dt.canonical(dtype)))


def is_quicker(device: Capabilities, count: int, rows: int, columns: int) -> bool:
    """Whether the device is quicker than the host for so many matrices of this shape."""
    short, long = sorted((rows, columns))
    if device.kind == "cpu":
        return count >= _CPU_LEAST_STACK and short <= _CPU_LONGEST_SIDE
    return count > 1 or long >= _GPU_ROWS or long * short**2 >= _GPU_PRODUCTS


def on_host(function: Callable[..., Any], *operands: Any, **options: Any) -> Any:
    """Call a NumPy function on copies of the operands, and put its results on their device."""
    name = function.__name__
    if guard := _recording.active_guard.get():
        guard.fallback(name, "the device has no quicker method for this shape")
    device = _operands.common_device(name, (*operands, *options.values()))
    hosts = [_operands.host_argument(name, device, value) for value in operands]
    for host in hosts:
        dt.canonical(host.dtype)  # refuses what no device holds
    options = {key: v.get() if isinstance(v, DeviceArray) else v for key, v in options.items()}
    with _recording.timed("numpy", name):
        result = function(*hosts, **options)
    return uploaded(device, result)


def array_from_host(function: Callable[..., Any], *operands: Any, **options: Any) -> DeviceArray:
    result: DeviceArray = on_host(function, *operands, **options)
    return result


def uploaded(device: Device, result: Any) -> Any:
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(uploaded(device, part) for part in result)
    host = np.asarray(result)
    view = primitives.upload(device, host, device._capabilities.fit(dt.canonical(host.dtype)))
    return view._alias(scalar=not isinstance(result, np.ndarray))
