"""The attributes of `gpuarray` that are found on demand."""

from typing import Any

from gpuarray.interop import _standard

_SPECIAL = {
    "__array_api_version__": _standard.VERSION,
    "__array_namespace_info__": _standard.NamespaceInfo,
}


def __getattr__(name: str) -> Any:
    if name in _SPECIAL:
        return _SPECIAL[name]
    raise AttributeError(f"module 'gpuarray' has no attribute {name!r}")
