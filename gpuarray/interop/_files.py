"""Arrays in files and pickles. They hold values, never a device."""

import pickle
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from gpuarray._array import DeviceArray, wrap
from gpuarray.interop._fallback import is_numeric
from gpuarray.ops.creation._conversion import asarray, asnumpy
from gpuarray.runtime._device import Device, default_device

__all__ = ["load", "save", "savez", "savez_compressed"]

_PICKLE_VERSION = 1


def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Write `arr` to a .npy file, with NumPy's writer."""
    np.save(file, _on_host(arr), allow_pickle)


def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Write arrays to a .npz file, with NumPy's writer."""
    np.savez(file, *map(_on_host, args), **{name: _on_host(x) for name, x in kwds.items()})


def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """Like `savez`, with compression."""
    arrays = {name: _on_host(x) for name, x in kwds.items()}
    np.savez_compressed(file, *map(_on_host, args), **arrays)


def load(
    file: Any,
    mmap_mode: Any = None,
    allow_pickle: bool = False,
    *,
    device: Device | None = None,
    **options: Any,
) -> Any:
    """Upload a .npy file, or open a .npz file whose arrays are uploaded when they are looked up.

    NumPy reads the file. What a device can't hold, such as text, stays a NumPy array.
    """
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(
            f"load: writes to a device array don't reach the file, so mmap_mode can't be "
            f"{mmap_mode!r}; use gp.save"
        )
    found = np.load(file, mmap_mode, allow_pickle, **options)
    if isinstance(found, np.lib.npyio.NpzFile):
        return _Archive(found, device or default_device())
    return _on_device(found, device)


class _Archive(Mapping[str, Any]):
    """An open .npz file, like `numpy.lib.npyio.NpzFile`."""

    def __init__(self, archive: Any, device: Device) -> None:
        self._archive, self._device = archive, device
        self.files: list[str] = archive.files

    def __getitem__(self, name: str) -> Any:
        return _on_device(self._archive[name], self._device)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return repr(self._archive)

    def close(self) -> None:
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def pickled_state(x: DeviceArray) -> tuple[Any, ...]:
    """Only Python's own types, so that a pickle depends on no path inside NumPy or this package.

    Every later release must read this. Another layout needs another version.
    """
    order: Any = "F" if x.flags.fnc else "C"
    return _PICKLE_VERSION, x.dtype.str, x.shape, order, x._scalar, x.tobytes(order)


def from_pickled_state(state: tuple[Any, ...]) -> DeviceArray:
    if state[0] != _PICKLE_VERSION:
        raise pickle.UnpicklingError(
            f"this array was pickled in format {state[0]!r}, by a later gpuarray; upgrade it"
        )
    _, dtype, shape, order, scalar, data = state
    return wrap(asarray(np.frombuffer(data, dtype).reshape(shape, order=order))._view, scalar)


def _on_host(value: Any) -> Any:
    return asnumpy(value) if isinstance(value, DeviceArray) else value


def _on_device(value: Any, device: Device | None) -> Any:
    numeric = type(value) in (np.ndarray, np.memmap) and is_numeric(value)
    return asarray(value, device=device) if numeric else value
