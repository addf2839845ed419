"""A user's subclass of `gp.ndarray` is a subclass of NumPy's, whose arrays are on the host.

So its operators, `__array_finalize__` and `__array_wrap__` work just as they do in NumPy.
"""

from abc import ABCMeta
from typing import Any

import numpy as np

from gpuarray.primitives import DeviceArray


class HostArray(np.ndarray[Any, Any]):
    """What stands in for `gp.ndarray` among the bases of a user's class."""

    def __new__(
        cls, shape: Any, dtype: Any = None, buffer: Any = None, *layout: Any, **options: Any
    ) -> Any:
        """A device array serves as a buffer through a read-only copy."""
        buffer = buffer.data if isinstance(buffer, DeviceArray) else buffer
        return super().__new__(cls, shape, dtype, buffer, *layout, **options)

    def view(self, *arguments: Any, **options: Any) -> Any:
        """NumPy's method, for which `gp.ndarray` means NumPy's plain array."""
        named = {key: _for_numpy(value) for key, value in options.items()}
        return super().view(*map(_for_numpy, arguments), **named)

    def get(self) -> np.ndarray[Any, Any]:
        """Copy to a plain NumPy array."""
        return np.array(self)


def _for_numpy(value: Any) -> Any:
    return np.ndarray if isinstance(value, ArrayClass) else value


class ArrayClass(ABCMeta):
    """The metaclass of `gp.ndarray`. As an ABCMeta, it lets a subclass have abstract bases too."""

    def __new__(
        cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any
    ) -> Any:
        if not namespace.get("__module__", "").startswith("gpuarray"):
            on_host = tuple(HostArray if _is_ndarray(base) else base for base in bases)
            if on_host != bases:
                return type(name, on_host, namespace, **options)
        return super().__new__(cls, name, bases, namespace, **options)

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls in type(instance).__mro__ or (
            isinstance(instance, HostArray) and _is_ndarray(cls)
        )

    def __subclasscheck__(cls, other: type) -> bool:
        return type.__subclasscheck__(cls, other) or (
            issubclass(other, HostArray) and _is_ndarray(cls)
        )


def _is_ndarray(kind: type) -> bool:
    """Whether this is `gp.ndarray`: the first class that has this metaclass."""
    return isinstance(kind, ArrayClass) and not isinstance(kind.__base__, ArrayClass)
