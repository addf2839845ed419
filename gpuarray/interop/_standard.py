"""What a library may ask about this namespace, by the array API standard or as of CuPy."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray._layout import MOST_DIMENSIONS
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device, default_device, devices

__all__ = ["get_array_module"]

VERSION = "2025.12"
_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", VERSION)


def get_array_module(*arrays: object) -> ModuleType:
    """Return `gpuarray` if any argument is a device array, and else `numpy`.

    >>> gp.get_array_module(gp.ones(2)) is gp, gp.get_array_module([1, 2]) is np
    (True, True)
    """
    return sys.modules["gpuarray"] if any(isinstance(x, DeviceArray) for x in arrays) else np


def check_version(version: str | None) -> None:
    if version is not None and version not in _VERSIONS:
        raise ValueError(f"api_version must be one of {', '.join(_VERSIONS)}, not {version!r}")


class NamespaceInfo:
    """The standard's inspection functions, returned by `gp.__array_namespace_info__()`."""

    def capabilities(self) -> dict[str, Any]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MOST_DIMENSIONS,
        }

    def default_device(self) -> Device:
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        return devices()

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        return _chosen(device).default_dtypes

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that the device holds. float16 is not among the standard's."""
        fit = _chosen(device)._capabilities.fit
        held = (dtype for dtype in dt.ALL if dtype is not dt.FLOAT16 and fit(dtype) is dtype)
        return {dtype.name: dtype for dtype in held if kind is None or np.isdtype(dtype, kind)}


def _chosen(device: Device | None) -> Device:
    if device is not None and not isinstance(device, Device):
        raise TypeError(f"device must be one of gp.devices(), not {device!r}")
    return device or default_device()
