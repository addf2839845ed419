"""Arrays in NumPy's files. They hold values, never a device."""

from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from gpuarray import _dtypes as dt
from gpuarray.interop._mirror import downloaded
from gpuarray.ops.creation._conversion import asarray
from gpuarray.runtime._device import Device, default_device

__all__ = ["load", "save", "savez", "savez_compressed"]


def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Write `arr` to a .npy file, with NumPy's writer."""
    np.save(file, downloaded(arr), allow_pickle)


def savez(file: Any, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """Write arrays to a .npz file, with NumPy's writer.

    Each of `kwds` is stored under its keyword, and `args` as `arr_0`, `arr_1` and so on. Without
    `allow_pickle`, an array of objects is a ValueError.
    """
    np.savez(file, *downloaded(args), **_named(kwds, allow_pickle))


def savez_compressed(file: Any, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """Write arrays to a compressed .npz file. The arguments are those of `savez`."""
    np.savez_compressed(file, *downloaded(args), **_named(kwds, allow_pickle))


def _named(arrays: dict[str, Any], allow_pickle: bool) -> Any:
    """NumPy 2.1 has no such option, and would store it as an array."""
    return downloaded(arrays) | ({} if allow_pickle else {"allow_pickle": False})


def load(
    file: Any,
    mmap_mode: Any = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Any = "ASCII",
    *,
    max_header_size: int = 10000,
    device: Device | None = None,
) -> Any:
    """Upload a .npy file, or open a .npz file whose arrays are uploaded when they are looked up.

    NumPy reads the file. What a device can't hold, such as text, stays a NumPy array. With
    `mmap_mode`, the result is NumPy's map of the file.
    """
    found = np.load(
        file, mmap_mode, allow_pickle, fix_imports, encoding, max_header_size=max_header_size
    )
    if isinstance(found, NpzFile):
        found.__class__ = _Archive  # `numpy.load` makes the object, and gives it the open file
        vars(found)["_device"] = device or default_device()
        return found
    return _on_device(found, device)


class _Archive(NpzFile):
    """An open .npz file that uploads each array when it is looked up."""

    _device: Device

    def __getitem__(self, name: str, /) -> Any:
        return _on_device(super().__getitem__(name), self._device)


def _on_device(value: Any, device: Device | None) -> Any:
    numeric = type(value) is np.ndarray and dt.is_held(value.dtype.newbyteorder("="))
    # With its dtype named, a stored float64 without axes isn't rounded as a number would be.
    return asarray(value, dt.canonical(value.dtype), device=device) if numeric else value
