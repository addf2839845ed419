"""All that `ops` is written on. Each function takes and gives arrays. Private.

What `apply` and its kin give is a step within a call: it fuses into what uses it, even where
nothing may be left pending. `result` makes it an array for the caller.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray._dtypes import DType, Shape
from gpuarray.core import array as _array
from gpuarray.core import memory as _memory
from gpuarray.core import reading as _reading
from gpuarray.core import recipes as _recipes
from gpuarray.core import record as _record
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import COPY, GATHER
from gpuarray.kernels._plan import PLANS_KEPT, Consumer, Launch
from gpuarray.kernels._reduce import reduction_of
from gpuarray.kernels._reducers import Reducer
from gpuarray.planner.instructions import outline_of
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._device import Device
from gpuarray.runtime._engine import Buffer

# Every array has a public class, which gets its methods from `ops`.
if TYPE_CHECKING:
    from gpuarray._array import DeviceArray as DeviceArray
else:
    DeviceArray = _array.Array

_Result = TypeVar("_Result")

# Element-wise work. The core's functions have the details.
constant: Callable[[bytes, DType], "DeviceArray"] = _record.constant
scalar: Callable[[Device, DType, Any], "DeviceArray"] = _record.scalar
iota: Callable[..., "DeviceArray"] = _record.iota  # shape, strides, offset=0
table: Callable[["DeviceArray"], "DeviceArray"] = _record.table
apply: Callable[..., "DeviceArray"] = _record.apply  # device, form, operands, shape=()
cast: Callable[[Device, "DeviceArray", DType], "DeviceArray"] = _record.cast
copy: Callable[[Device, "DeviceArray", Shape], "DeviceArray"] = _record.copy
result: Callable[..., "DeviceArray"] = _record.result  # device, x, strides=None, scalar=False
convert: Callable[..., "DeviceArray"] = _record.convert  # x, dtype, strides, scalar=False
# These two are the core's short paths for a ufunc and for `dot`. They give None if none applies.
quick: Callable[[str, tuple[Any, ...]], "DeviceArray | None"] = _array.quick
quick_dot: Callable[[Any, Any], "DeviceArray | None"] = _array.quick_dot
# `function(arguments, options)`, replayed from a recipe if a like call has been made before.
recall: Callable[..., Any] = _recipes.recall
POWERS: dict[Any, str] = _array.POWERS  # the exponents that have functions of their own
assign: Callable[[Sequence["DeviceArray"], Sequence["DeviceArray"]], None] = _record.assign

# Memory.
# Its arguments are device, dtype, shape, strides, alone=False.
allocate: Callable[..., "DeviceArray"] = _memory.allocate
lock_of: Callable[["DeviceArray"], AbstractContextManager[Any]] = _memory.lock_of  # as `atomic`
read: Callable[["DeviceArray"], Any] = _reading.read
launch: Callable[[str, Launch, Sequence["DeviceArray"]], None] = _memory.launch
export: Callable[["DeviceArray"], Buffer] = _memory.export
adopt: Callable[..., "DeviceArray"] = _memory.adopt  # foreign, shown, dtype, n, offset, inc

# What is known of an array without running anything.
definition: Callable[["DeviceArray"], "tuple[Form, list[DeviceArray]] | None"] = _record.definition
whole_of: Callable[["DeviceArray"], "DeviceArray"] = _record.whole_of
constant_bytes: Callable[["DeviceArray"], bytes | None] = _record.constant_bytes
is_iota: Callable[["DeviceArray"], bool] = _record.is_iota
is_pending: Callable[["DeviceArray"], bool] = _record.is_pending
will_reuse: Callable[["DeviceArray"], None] = _record.will_reuse
notes: Callable[["DeviceArray"], dict[Any, Any]] = _record.notes


def gather(x: "DeviceArray", distances: "DeviceArray") -> "DeviceArray":
    """The elements at `distances` from the array's first, such as `index * stride`.

    A kernel reads at every distance, also where a `where` drops the value, so all must be valid.
    """
    return apply(
        x.device, form_of(GATHER, (distances.dtype, x.dtype), x.dtype), (distances, table(x))
    )


def reduce(
    device: Device,
    x: "DeviceArray",
    reducer: Reducer,
    kept: Sequence[int],
    dtype: DType,
    divisor: int = 1,
    like: "DeviceArray | None" = None,
) -> "DeviceArray":
    """Reduce a non-empty array. `kept` lists the result's axes, outermost in memory first.

    If `x` is computed from `like` element for element, the loads are laid out for that.
    """
    itemsize = max(reducer.input.itemsize, 0 if like is None else like.itemsize)
    reduction = reduction_of(reducer, tuple(kept), dtype, itemsize)
    total: DeviceArray = _record.reduce(device, x, reduction, divisor, like)
    return total


def consume(
    work: Consumer, values: Sequence["DeviceArray"], targets: Sequence["DeviceArray"]
) -> None:
    """Run a skeleton now, over `values` broadcast to its shape. It gets the targets' buffers."""
    _memory.consume(*_outline(work), values, targets)


def produce(
    work: Consumer, values: Sequence["DeviceArray"], dtype: DType, shape: Shape
) -> "DeviceArray":
    """A new array in C order, which a skeleton fills when any other work starts."""
    strides = _layout.dense_strides(shape)
    x: DeviceArray = _memory.produce(*_outline(work), values, dtype, shape, strides)
    return x


def scratch(device: Device, dtype: DType, shape: Shape, *, zeroed: bool = False) -> "DeviceArray":
    """An array in C order at the start of a buffer, for a kernel to write.

    Zeroed, it has whole 32-bit words.
    """
    x = allocate(device, dtype, shape, _layout.dense_strides(shape), True)
    if zeroed and x.size:
        device._engine.clear(_memory.locate(x)[0], x.nbytes)
    return x


def address(x: "DeviceArray") -> int:
    """The offset of the first element in the buffer that a kernel gets. It holds while the
    caller is `atomic` and writes nothing."""
    offset: int = _memory.locate(x)[1]
    return offset


def launch_on(source: str, kernel: Launch, *arrays: "DeviceArray") -> None:
    """`launch`, for a struct that starts with the arrays' offsets. The caller is `atomic`.

    The kernel may write to arrays that the caller made, if no recorded work reads those elements.
    """
    _memory.store(arrays)
    launch(source, kernel.after(*map(address, arrays)), arrays)


def flush(*arrays: "DeviceArray") -> None:
    """Start the work that arrays on one device need, and put them in memory."""
    _memory.store(arrays)


def atomic(device: Device) -> AbstractContextManager[Any]:
    """No other thread uses the device within this block. A call needs it if it reads what it
    then writes, or checks what it then relies on."""
    return device._engine.lock


def fitting(device: Device, attempt: Callable[[Capabilities], _Result]) -> _Result:
    """Launch by `attempt`, and again with smaller work-groups while a kernel can't have its own."""
    engine = device._engine
    with engine.lock:
        return engine.fitting(lambda: attempt(engine.capabilities))


def storage_of(x: "DeviceArray") -> object:
    """It lives as long as any view of `x`, and takes weak references."""
    return _memory.storage_of(x)


def build(device: Device, source: str, name: str) -> None:
    """Compile a kernel whose struct is one word, to see whether it is valid."""
    with atomic(device):
        device._engine.programs.kernel(source, name, 8)


def share_storage(a: "DeviceArray", b: "DeviceArray") -> bool:
    """Whether two arrays are views of one buffer."""
    own, theirs = _memory.extent_of(a)[1], _memory.extent_of(b)[1]
    same_buffer = own is not None and theirs is not None and own[0] == theirs[0]
    return same_buffer or _memory.storage_of(a) is _memory.storage_of(b)


def surroundings(x: "DeviceArray") -> tuple[int, int]:
    """The bytes that views of an array can reach, and where they start in a caller's buffer."""
    nbytes, shared = _memory.extent_of(x)
    return nbytes, 0 if shared is None else shared[1]


def is_shared(x: "DeviceArray") -> bool:
    """Whether other OpenCL code can write the array."""
    return _memory.extent_of(x)[1] is not None


def upload(device: Device, host: NDArray[Any], dtype: DType, order: str = "K") -> "DeviceArray":
    """Copy `host` to the device as `dtype`."""
    device._capabilities.check_size(host.size * dtype.itemsize)
    if host.flags.c_contiguous and order == "K":
        axes = list(range(host.ndim))
    else:
        steps = tuple(stride // host.itemsize for stride in host.strides)
        axes = _layout.copy_order(host.shape, steps, order)
    x = allocate(device, dtype, host.shape, _layout.dense_strides(host.shape, axes))
    if host.size:
        buffer, offset = _memory.locate(x)
        data = host.transpose(axes).astype(dtype, order="C", copy=False)
        device._engine.upload(buffer, offset * dtype.itemsize, data)
    return x


def download(x: "DeviceArray") -> NDArray[Any]:
    """A host copy of `x`, with its axes in the same order in memory."""
    shape, dtype = x.shape, x.dtype
    if (number := _record.number_of(x)) is not None:
        return np.array(number, dtype)
    axes = _layout.copy_order(shape, x._steps) if len(shape) > 1 else None
    host = np.empty(shape if axes is None else [shape[a] for a in axes], dtype)
    if host.size:
        device = x.device
        engine = device._engine
        if shape and engine.stages(host.nbytes):
            flush(x)
            engine.wait(engine.marker(), "download")
        with engine.lock:
            if not shape and (found := definition(x)) and found[0].op is COPY:
                # A scalar that only copies a constant or an element is read from there.
                (source,) = found[1]
                if (value := constant_bytes(source)) is not None:
                    return np.frombuffer(value, dtype).reshape(()).copy()
                x = x if is_pending(source) or is_iota(source) or dtype is dt.BOOL else source
            elif shape and not _layout.is_dense(shape, x._steps, axes):
                x = convert(x, dtype, _layout.dense_strides(shape, axes))
            buffer, offset = _memory.locate(x)
            finish = engine.start_download(host, buffer, offset * dtype.itemsize)
        if finish is not None:
            finish()
    return host if axes is None else host.transpose(np.argsort(axes))


@lru_cache(PLANS_KEPT)
def _outline(work: Consumer) -> tuple[Any, tuple[int, ...]]:
    numbers: list[int] = []
    return outline_of(work, numbers), tuple(numbers)
