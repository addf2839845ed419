"""NumPy's own functions on device arrays: `numpy.sqrt(x)`, `numpy.sum(x)` and `host += x`."""

import inspect
import sys
from collections.abc import Callable, Collection
from functools import cache
from types import FrameType
from typing import Any

import numpy as np

from gpuarray import primitives
from gpuarray.interop import _callers
from gpuarray.interop._fallback import run_on_host
from gpuarray.interop._mirror import downloaded
from gpuarray.interop._publishing import namespaces
from gpuarray.interop._traits import positional_names
from gpuarray.ops import _public as ops
from gpuarray.primitives import DeviceArray

_Function = Callable[..., Any]


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: Any) -> Any:
    name = ufunc.__name__
    if method == "__call__" and not options and ufunc.nout == 1 and vars(np).get(name) is ufunc:
        result = primitives.quick(name, inputs)  # as for one of NumPy's scalars times an array
        if result is not None:
            return result
    outputs = options.get("out", ())
    if any(map(_is_foreign, (*inputs, *outputs))):
        return NotImplemented
    # Other libraries have ufuncs with NumPy's names.
    function = namespaces["gpuarray"].get(name) if vars(np).get(name) is ufunc else None
    special = namespaces["gpuarray.special"]
    if name in special["__all__"] and _is_scipys(ufunc):
        function = special[name]
    if method != "__call__":
        name, function = f"{name}.{method}", getattr(function, method, None)
    if function is None:
        return run_on_host(name, getattr(ufunc, method), inputs, options)
    return function(*inputs, **({**options, "out": outputs[0]} if len(outputs) == 1 else options))


def array_function(
    array: DeviceArray,
    original: _Function,
    types: Collection[type],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    caller: FrameType | None,
) -> Any:
    if not all(issubclass(kind, (DeviceArray, np.ndarray)) for kind in types):
        return NotImplemented
    name, function = original.__name__, _device_version(original)
    for_host = _callers.expects_host_results(caller)
    if for_host:
        _callers.refuse_lost_writes(caller)
    with array.device:  # for `like=`, which leaves no array among the arguments
        if function is None:
            return run_on_host(
                name, original, arguments, options, "never" if for_host else "always"
            )
        if original is np.empty_like and _callers.is_in("dask.", caller):
            # It asks for records, and after a TypeError keeps their fields on the device.
            function = ops.empty_like
        result = _call_like(original, function, arguments, options)
        return downloaded(result) if for_host else result


def _call_like(
    original: _Function, function: _Function, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Call a device function with the arguments of NumPy's."""
    if options:
        options = dict(options)
        for name in _by_position(original, function)[len(arguments) :]:
            if name not in options:
                break
            arguments += (options.pop(name),)
    return function(*arguments, **options)


def _is_scipys(ufunc: np.ufunc) -> bool:
    return getattr(sys.modules.get("scipy.special"), ufunc.__name__, None) is ufunc


def _is_foreign(value: object) -> bool:
    """Whether `value` belongs to a library that wraps arrays, and should get the call.

    pandas would decline it, for the sake of the device array.
    """
    has_protocol = getattr(type(value), "__array_ufunc__", None) is not None
    is_known = isinstance(value, (DeviceArray, np.ndarray)) or hasattr(value, "__pandas_priority__")
    return has_protocol and not is_known


@cache
def _device_version(original: _Function) -> _Function | None:
    package, *path = original.__module__.split(".")
    first, *others = *path, original.__name__
    found = namespaces["gpuarray"].get(first) if package == "numpy" else None
    for name in others:
        found = getattr(found, "__dict__", {}).get(name)  # not getattr, which would fall back
    function: _Function | None = found
    return function


@cache
def _by_position(original: _Function, function: _Function) -> list[str]:
    """NumPy's names for the leading parameters, which `function` may name otherwise."""
    names, ours = positional_names(original), inspect.signature(function).parameters.values()
    required = (p.kind is p.POSITIONAL_OR_KEYWORD and p.default is p.empty for p in ours)
    return names[: sum(p.kind is p.POSITIONAL_ONLY for p in ours) + sum(required)]
