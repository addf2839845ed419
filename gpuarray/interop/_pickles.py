"""Arrays in pickles. They hold values, never a device."""

import pickle
from typing import Any, TypeAlias

import numpy as np

from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import canonical
from gpuarray.graph._storage import View
from gpuarray.ops.creation._conversion import asarray
from gpuarray.ops.creation._filled import empty

_VERSION = 1
State: TypeAlias = tuple[Any, ...]


def state_of(x: DeviceArray) -> State:
    """Only Python's own types, so that a pickle depends on no path inside NumPy or this package.

    Every later release must read this. Another layout needs another version.
    """
    order: Any = "F" if x.flags.fnc else "C"
    return _VERSION, x.dtype.str, x.shape, order, x._scalar, x.tobytes(order)


def blank() -> DeviceArray:
    """`DeviceArray(0)`, which a pickle calls before it gives the state, also without a device."""
    try:
        return empty(0)
    except RuntimeError:
        return _waiting(object.__new__(DeviceArray), (_VERSION, "<f4", (0,), "C", False, b""))


def restore(x: DeviceArray, state: State) -> None:
    """If no device can take the values, `x` keeps them and raises the reason at each use.

    A worker of `multiprocessing.Pool` dies of an error in unpickling, and its task never ends.
    """
    if state[0] != _VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in format {state[0]!r}, by a later gpuarray; upgrade it"
        )
    try:
        x._become(_uploaded(state))
    except (RuntimeError, MemoryError, TypeError):
        _waiting(x, state)


def _waiting(x: DeviceArray, state: State) -> DeviceArray:
    _VIEW.__set__(x, state)
    x.__class__ = _NotUploaded
    return x


def _uploaded(state: State) -> DeviceArray:
    _, dtype, shape, order, scalar, data = state
    host = np.frombuffer(data, dtype).reshape(shape, order=order)
    return wrap(asarray(host, canonical(dtype))._view, scalar)


_VIEW = vars(DeviceArray)["_view"]


class _NotUploaded(DeviceArray):
    """It has its pickled state in the slot of the view, and tries again whenever that is needed."""

    __slots__ = ()

    @property
    def _view(self) -> View:  # type: ignore[override]
        self._become(_uploaded(_VIEW.__get__(self)))
        return self._view

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceArray, (0,), _VIEW.__get__(self)
