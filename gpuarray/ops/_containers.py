"""Arguments that NumPy leaves to their own library, such as those of pandas, xarray and Dask.

The library skips NaN, aligns labels or stays lazy, so the bare values would give another answer.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from gpuarray._array import DeviceArray

_Result = TypeVar("_Result")


def is_container(value: object) -> bool:
    has_protocol = getattr(type(value), "__array_ufunc__", None) is not None
    return has_protocol and not isinstance(value, (DeviceArray, np.ndarray))


def is_pandas(value: object) -> bool:
    return hasattr(value, "__pandas_priority__")


def hand_over(function: Callable[..., _Result], arguments: dict[str, Any]) -> _Result:
    """Give a call of `function` to NumPy's of that name, which calls the container's method."""
    name, parameters = function.__name__, inspect.signature(function).parameters
    if isinstance(arguments.get("out"), DeviceArray):
        raise TypeError(
            f"{name}: a {type(arguments['a']).__name__} computes this itself, so out can't be a "
            "device array; pass gp.asarray(a)"
        )
    given = {
        key: on_host(arguments[key])
        for key, parameter in parameters.items()
        if arguments[key] is not parameter.default
    }
    result: _Result = getattr(np, name)(**given)
    return result


def hand_over_ufunc(ufunc: np.ufunc, inputs: Sequence[Any], **options: Any) -> Any:
    """pandas declines arrays other than NumPy's. The other libraries can hold device arrays."""
    return ufunc(*(map(on_host, inputs) if any(map(is_pandas, inputs)) else inputs), **options)


def on_host(value: Any) -> Any:
    """A device array as NumPy's array, or its scalar if 0-d. Anything else stays as it is."""
    return value.get()[()] if isinstance(value, DeviceArray) else value
