"""Arrays as text, in NumPy's style and by its print options, downloading only what is shown."""

import html
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import primitives
from gpuarray.primitives import DeviceArray

_IMPLIED_DTYPES = (np.bool, np.int64, np.float64, np.complex128)


def array_html(x: DeviceArray) -> str:
    facts = html.escape(f"shape {x.shape}, {x.dtype}, on {x.device.name}")
    return f"<div><pre>{html.escape(array_repr(x))}</pre><small>{facts}</small></div>"


def array_str(x: DeviceArray) -> str:
    if x.ndim == 0:
        return str(x.get())
    return _text(x, separator=" ")


def array_repr(x: DeviceArray) -> str:
    options = np.get_printoptions()
    prefix = "DeviceVector(" if x.ndim == 1 else "DeviceArray("
    extras = []
    if x.size > options["threshold"] or (x.size == 0 and x.shape != (0,)):
        extras.append(f"shape={x.shape}")
    if x.size == 0 or x.dtype not in _IMPLIED_DTYPES:
        extras.append(f"dtype={x.dtype}")
    text = prefix + _text(x, separator=", ", prefix=prefix, suffix="," if extras else ")")
    if not extras:
        return f"{text})"
    ending = f"{', '.join(extras)})"
    fits = len(text.rpartition("\n")[2]) + 2 + len(ending) <= options["linewidth"]
    return f"{text}, {ending}" if fits else f"{text},\n{' ' * len(prefix)}{ending}"


def _text(view: DeviceArray, **style: Any) -> str:
    options = np.get_printoptions()
    if np.prod(view.shape, dtype=object) <= options["threshold"]:
        return np.array2string(primitives.download(view), **style)
    return np.array2string(_edges(view, max(1, options["edgeitems"])), threshold=0, **style)


def _edges(view: DeviceArray, count: int) -> NDArray[Any]:
    """Both ends of each long axis, around one unused element where NumPy will print "..."."""
    shape: list[int] = []
    strides: list[int] = []
    for size, stride in zip(view.shape, view._steps, strict=True):
        shape += (2, count) if size > 2 * count else (size,)
        strides += ((size - count) * stride, stride) if size > 2 * count else (stride,)
    host = primitives.download(view._restrided(tuple(shape), tuple(strides)))
    host = host.reshape([min(size, 2 * count) for size in view.shape])
    for axis, size in enumerate(view.shape):
        if size > 2 * count:
            host = np.insert(host, count, 0, axis)
    return host
