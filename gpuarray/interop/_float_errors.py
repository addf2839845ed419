"""Floating-point errors, where NumPy's error state asks for more than a warning.

A device keeps no flags. So it looks for values that an error would have left, such as infinities.
If there are any, NumPy repeats the call on copies, only to signal what it would have signalled.
"""

import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

import numpy as np

from gpuarray import core
from gpuarray.interop._mirror import downloaded, leaves, mapped
from gpuarray.ops import _public as ops
from gpuarray.primitives import DeviceArray
from gpuarray.runtime import _recording

are_signalled: Callable[[], bool] = core.modes.are_signalled
_QUIET = {"ignore", "warn"}
_DIVISIONS = {"divmod", "floor_divide", "fmod", "reciprocal", "remainder"}
_NEVER_UNDERFLOW = {"add", "subtract"}
_CASTS = {"array", "asanyarray", "asarray", "astype"}
# They give one of their operands, or change only its sign.
_EXACT = {"absolute", "conjugate", "copysign", "fabs", "negative", "positive"}
_EXACT |= {"fmax", "fmin", "maximum", "minimum"}


def is_callers_work() -> bool:
    """False for a step inside one of the device's functions, whose errors aren't the caller's."""
    frame: FrameType | None = sys._getframe()
    while frame and (module := frame.f_globals.get("__name__", "")).startswith("gpuarray."):
        if module.startswith("gpuarray.ops."):
            return False
        frame = frame.f_back
    return True


def checked(
    name: str,
    on_device: Callable[[], Any],
    in_numpy: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    elementwise: bool,
) -> Any:
    """The result of `on_device()`, after the signals of the same call in NumPy."""
    underflows = np.geterr()["under"] not in _QUIET and name not in _NEVER_UNDERFLOW
    with np.errstate(all="ignore"):
        # A device array's copy stays pending, and costs nothing unless the call writes the array.
        before = mapped(lambda v: v.copy("K") if _is_array(v) else v, (arguments, options))
        result = on_device()
        written = leaves(arguments[0] if result is None and arguments else result)
        results = (ops.asarray(value) for value in written if _is_array(value) and value.size)
        inputs = before[0][: getattr(in_numpy, "nin", 2)] if elementwise else None
        if not any(_is_suspect(name, x, before[0], inputs, underflows) for x in results):
            return result
        arguments, options = downloaded(before)
    with _recording.timed("numpy", f"error check of {name}"):
        in_numpy(*arguments, **options)
    return result


def _is_suspect(
    name: str, x: DeviceArray, arguments: Any, inputs: Sequence[Any] | None, underflows: bool
) -> bool:
    """Whether a result may come of an error. `inputs` are those of an element-wise call."""
    arrays = [value for value in leaves(arguments) if _is_array(value)]
    if x.dtype.kind == "b":
        return False
    if name in _CASTS and len(arrays) == 1 and np.can_cast(arrays[0].dtype, x.dtype):
        return False
    if not x.ndim and not any(array.ndim for array in arrays):
        return True  # NumPy's scalars also report that an integer wraps around
    if name in _EXACT:
        return False
    operands = [ops.asarray(value, device=x.device) for value in inputs or arrays]
    if x.dtype.kind in "iu":
        if name.partition(".")[0] in _DIVISIONS:
            return any(((value == 0) | (value == -1)).any() for value in operands)
        low, high = float(np.iinfo(x.dtype).min), float(np.iinfo(x.dtype).max)
        floats = (value.real for value in operands if value.dtype.kind in "fc")
        return any(not ((value >= low) & (value < high)).all() for value in floats)
    suspect = ~ops.isfinite(x)
    explained = operands if inputs and x.dtype.kind == "f" else []
    for value in explained:  # a NaN passes through quietly
        suspect &= value == value
    if underflows:
        tiny = np.finfo(x.dtype).tiny
        lost = (
            (abs(x.real) <= tiny) | (abs(x.imag) <= tiny) if x.dtype.kind == "c" else abs(x) <= tiny
        )
        for value in explained:  # a zero operand gives an exact result
            lost &= value != 0
        suspect |= lost
    return bool(suspect.any())


def _is_array(value: object) -> bool:
    return isinstance(value, (DeviceArray, np.ndarray))
