"""Host copies of device arrays whose writes are written back, or else refused."""

import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray.ops.shaping._copying import copyto
from gpuarray.primitives import DeviceArray


class Mirror:
    """A host copy of a device array with the same strides, so that its views can be mapped back."""

    def __init__(self, array: DeviceArray) -> None:
        self.array = array
        self._low, high = 0, -1
        if array.size:
            self._low, high = _layout.extent(array.shape, array._steps, array._offset)
        whole = array._viewed(array.dtype, (high + 1 - self._low,), (1,), self._low)
        self.span = primitives.download(whole)
        self._before = self.span.copy()
        host = self._laid_out(self.span)
        self.host = host[()] if array._scalar else host

    def write_back(self) -> None:
        """Only changed elements are written, since another thread may have written the others."""
        if not np.array_equal(self.span.view(np.uint8), self._before.view(np.uint8)):
            differs = changed(self._laid_out(self._before), self.host)
            with primitives.atomic(self.array.device):
                copyto(self.array, self.host, where=differs)

    def view_like(self, host: NDArray[Any]) -> DeviceArray | None:
        """The view on the device that matches a view of the copy, if a device can have it."""
        start = host.ctypes.data - self.span.ctypes.data + self._low * self.span.itemsize
        if any(n % host.itemsize for n in (start, *host.strides)):
            return None
        offset, *strides = (n // host.itemsize for n in (start, *host.strides))
        dtype = dt.canonical(host.dtype)
        return self.array._viewed(dtype, host.shape, tuple(strides), offset, host.flags.writeable)

    def _laid_out(self, span: NDArray[Any]) -> NDArray[Any]:
        view, first = self.array, span[self.array._offset - self._low :]
        return np.lib.stride_tricks.as_strided(
            first, view.shape, self.array.strides, False, view._writeable
        )


def changed(before: NDArray[Any], after: NDArray[Any]) -> Any:
    """Whether each element's bits differ."""
    if before.dtype.kind == "c":
        return changed(before.real, after.real) | changed(before.imag, after.imag)
    bits = f"u{before.itemsize}"
    return before.view(bits) != after.view(bits)


# By the id of a storage: a reference whose callback tells of its end, and its protected copies.
_protected: dict[int, tuple[object, list["weakref.ref[NDArray[Any]]"]]] = {}


def protect(host: NDArray[Any], source: DeviceArray) -> None:
    """Make a copy read-only for as long as a write to it would be missed in `source`'s storage.

    That ends with the storage, as it does at once in `numpy.asarray(x + 1)`.
    """
    host.flags.writeable = False
    if not source._writeable or primitives.is_shared(source):
        return
    storage = primitives.storage_of(source)
    key = id(storage)
    if key not in _protected:
        _protected[key] = weakref.ref(storage, _release(key)), []
    copies = _protected[key][1]
    copies[:] = [*filter(lambda copy: copy() is not None, copies), weakref.ref(host)]


def _release(key: int) -> Callable[[object], None]:
    forget = _protected.pop  # bound now, since an exiting Python clears the module's names

    def release(_: object) -> None:
        copies = [host for reference in forget(key)[1] if (host := reference()) is not None]
        if len(copies) == 1:  # several would have to see each other's writes
            copies[0].flags.writeable = True

    return release


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to the leaves of nested lists, tuples and dicts.

    One in which nothing changes is returned itself, since NumPy's functions may rely on that.
    """
    if not _is_branch(value):
        return function(value)
    old = list(value.values()) if type(value) is dict else value
    new = [mapped(function, item) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    if type(value) is dict:
        return dict(zip(value, new, strict=True))
    return getattr(value, "_make", type(value))(new)


def leaves(value: Any) -> Iterator[Any]:
    if _is_branch(value):
        for item in value.values() if type(value) is dict else value:
            yield from leaves(item)
    else:
        yield value


def _is_branch(value: object) -> bool:
    is_named_tuple = isinstance(value, tuple) and hasattr(value, "_make")
    return type(value) in (list, tuple, dict) or is_named_tuple


def downloaded(value: Any) -> Any:
    """`value` with NumPy's arrays and scalars in place of the device's."""

    def download(leaf: Any) -> Any:
        if not isinstance(leaf, DeviceArray):
            return leaf
        return leaf.get()[()] if leaf._scalar else leaf.get()

    return mapped(download, value)
