"""NumPy's own functions on device arrays: `numpy.sqrt(x)`, `numpy.sum(x)` and `host += x`."""

import inspect
import sys
from collections.abc import Callable, Collection
from functools import cache
from types import FrameType
from typing import Any

import numpy as np

import gpuarray
from gpuarray._array import DeviceArray
from gpuarray.interop import _callers
from gpuarray.interop._fallback import run_on_host
from gpuarray.ops._containers import is_container, is_pandas
from gpuarray.ops._operands import NotNumbersError
from gpuarray.ops.creation._conversion import asarray

_Function = Callable[..., Any]
_WITH_OTHER_DATA = "{} of text, dates, objects or masked arrays"
_WRITE_FIRST_ARGUMENT = {
    np.copyto,
    np.fill_diagonal,
    np.place,
    np.put,
    np.put_along_axis,
    np.putmask,
}


def array_ufunc(
    array: DeviceArray, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: Any
) -> Any:
    outputs = options.get("out", ())
    if any(map(_is_foreign, (*inputs, *outputs))):
        return NotImplemented
    name = ufunc.__name__
    # Other libraries have ufuncs with NumPy's names.
    function = vars(gpuarray).get(name) if vars(np).get(name) is ufunc else None
    if name in gpuarray.special.__all__ and _is_scipys(ufunc):
        function = getattr(gpuarray.special, name)
    if method != "__call__":
        name, function = f"{name}.{method}", getattr(function, method, None)
    # What comes of a matrix must be a matrix, whose `*` is another product.
    if function is not None and np.matrix not in map(type, inputs):
        ours = {**options, "out": outputs[0]} if len(outputs) == 1 else options
        try:
            return _call(array, function, inputs, ours, inputs[:1] if method == "at" else outputs)
        except NotNumbersError:
            name = _WITH_OTHER_DATA.format(name)
    return run_on_host(name, getattr(ufunc, method), inputs, options)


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
        if function is not None:
            try:
                result = _call_like(array, original, function, arguments, options)
            except NotNumbersError:
                name = _WITH_OTHER_DATA.format(name)
            else:
                return _callers.downloaded(result) if for_host else result
        return run_on_host(name, original, arguments, options, for_host=for_host)


def _call_like(
    array: DeviceArray,
    original: _Function,
    function: _Function,
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """Call a device function with the arguments of NumPy's."""
    if options:
        options = dict(options)
        for name in _by_position(original, function)[len(arguments) :]:
            if name not in options:
                break
            arguments += (options.pop(name),)
    written = (*arguments[_written_by_position(original)], options.get("out"))
    return _call(array, function, arguments, options, written)


def _is_scipys(ufunc: np.ufunc) -> bool:
    return getattr(sys.modules.get("scipy.special"), ufunc.__name__, None) is ufunc


def _is_foreign(value: object) -> bool:
    """Whether `value` belongs to a library that wraps arrays, and should get the call.

    pandas would decline it, for the sake of the device array.
    """
    return is_container(value) and not is_pandas(value)


@cache
def _device_version(original: _Function) -> _Function | None:
    package, *path = original.__module__.split(".")
    found: Any = gpuarray if package == "numpy" else None
    for name in (*path, original.__name__):
        found = getattr(found, "__dict__", {}).get(name)  # not getattr, which would fall back
    function: _Function | None = found
    return function


def _positional_names(original: _Function) -> list[str]:
    try:
        theirs = inspect.signature(original).parameters.values()
    except ValueError:  # before NumPy 2.4, functions written in C had no signature
        return []
    return [p.name for p in theirs if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


@cache
def _written_by_position(original: _Function) -> slice:
    if original in _WRITE_FIRST_ARGUMENT:
        return slice(1)
    names = _positional_names(original)
    return slice(names.index("out"), names.index("out") + 1) if "out" in names else slice(0)


@cache
def _by_position(original: _Function, function: _Function) -> list[str]:
    """NumPy's names for the leading parameters, which `function` may name otherwise."""
    names, ours = _positional_names(original), inspect.signature(function).parameters.values()
    required = (p.kind is p.POSITIONAL_OR_KEYWORD and p.default is p.empty for p in ours)
    return names[: sum(p.kind is p.POSITIONAL_ONLY for p in ours) + sum(required)]


def _call(
    array: DeviceArray,
    function: _Function,
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    written: tuple[Any, ...],
) -> Any:
    """Call a device function. NumPy arrays that it writes go to the device and back."""
    hosts = [value for value in written if isinstance(value, np.ndarray)]
    if not hosts:
        return function(*arguments, **options)
    if not all(host.flags.writeable for host in hosts):
        raise ValueError("the output array is read-only")
    staged = [asarray(host, device=array.device) for host in hosts]
    options = {key: _replaced(value, hosts, staged) for key, value in options.items()}
    result = function(*_replaced(arguments, hosts, staged), **options)
    for host, copy in zip(hosts, staged, strict=True):
        host[...] = copy.get()
    return _replaced(result, staged, hosts)


def _replaced(value: Any, old: list[Any], new: list[Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(_replaced(item, old, new) for item in value)
    return next((b for a, b in zip(old, new, strict=True) if a is value), value)
