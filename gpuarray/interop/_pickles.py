"""Arrays in pickles. They hold values, never a device."""

import pickle
from typing import Any, TypeAlias

import numpy as np

from gpuarray._dtypes import canonical
from gpuarray.ops.creation._conversion import asarray
from gpuarray.primitives import DeviceArray

_VERSION = 1
State: TypeAlias = tuple[Any, ...]


def state_of(x: DeviceArray) -> State:
    """Only Python's own types, so that a pickle depends on no path inside NumPy or this package.

    Every later release must read this. Another layout needs another version.
    """
    order: Any = "F" if x.flags.fnc else "C"
    return _VERSION, x.dtype.str, x.shape, order, x._scalar, x.tobytes(order)


BLANK: State = _VERSION, "<f4", (0,), "C", False, b""


def restore(x: DeviceArray, state: State) -> None:
    """If no device can take the values, `x` keeps them and tries again at each use.

    A worker of `multiprocessing.Pool` dies of an error in unpickling, and its task never ends.
    """
    if state[0] != _VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in format {state[0]!r}, by a later gpuarray; upgrade it"
        )
    try:
        x._become(uploaded(state))
    except (RuntimeError, MemoryError, TypeError):
        x._unpickled = state


def uploaded(state: State) -> DeviceArray:
    _, dtype, shape, order, scalar, data = state
    host = np.frombuffer(data, dtype).reshape(shape, order=order)
    return asarray(host, canonical(dtype))._alias(scalar)
