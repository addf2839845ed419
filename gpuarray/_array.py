"""DeviceArray. The core has its operators and its plain indexing, and `ops` the other methods."""

import sys
from collections.abc import Collection, Iterator
from types import FrameType, GenericAlias, ModuleType
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._flags import Flags
from gpuarray._methods import NumericMethods, public
from gpuarray.interop import (
    _bytes,
    _callbacks,
    _callers,
    _dlpack,
    _numpy,
    _operators,
    _pickles,
    _standard,
)
from gpuarray.interop._float_errors import are_signalled
from gpuarray.interop._rule import Call
from gpuarray.ops import _printing
from gpuarray.ops._subclasses import ArrayClass, HostArray
from gpuarray.ops.creation import _conversion, _filled
from gpuarray.ops.elementwise import _ufunc
from gpuarray.ops.indexing import _basic, _flat
from gpuarray.ops.shaping import _views
from gpuarray.runtime._device import Device

_NEW = Call("ndarray", _filled.allocated, np.ndarray)


class DeviceArray(NumericMethods, metaclass=ArrayClass):
    """An N-dimensional view of storage on a device, which behaves like `numpy.ndarray`.

    Like `ndarray`, calling the class allocates without setting the elements. Use `gp.asarray`
    for data. With a `buffer`, the call gives NumPy's view of it.
    Every 1-D array is a `DeviceVector`. A subclass of your own is NumPy's, on the host.
    """

    __module__ = "gpuarray"  # pickles name the class
    __slots__ = ("__weakref__", "_frozen")
    __array_priority__ = 10  # above NumPy's arrays, and below Dask's, which can hold these
    # pandas calls `to_numpy` on what has this tag. Without it, `iloc[mask]` takes rows 0 and 1.
    _typ = "npy_extension"

    _scalar: ClassVar[bool] = False  # a 0-d result that acts as a value, where NumPy gives a scalar
    _frozen: bool  # exists once `flags` has made this array read-only

    def __new__(
        cls,
        shape: Any,
        dtype: DTypeLike | None = None,
        buffer: Any = None,
        offset: int = 0,
        strides: Any = None,
        order: str | None = None,
        *,
        device: Device | None = None,
    ) -> "DeviceArray":
        arguments = shape, dtype, buffer, offset, strides, order
        if issubclass(cls, HostArray):  # a user's subclass, which names its base
            return cast(DeviceArray, HostArray.__new__(cls, *arguments))
        if type(shape) is int and not shape and dtype is buffer is strides is device is None:
            # Unpickling calls `DeviceArray(0)`, which must work even where there is no device.
            blank: DeviceArray = NumericMethods.__new__(cls)
            _pickles.restore(blank, _pickles.BLANK)
            return blank
        result: DeviceArray = _NEW.answer(arguments, {"device": device})
        return result

    def __class_getitem__(cls, parameters: Any, /) -> GenericAlias:
        return GenericAlias(cls, parameters)

    # What the core calls where it has no short path.

    def _restore(self) -> None:
        self._become(_pickles.uploaded(self._unpickled))

    def _set_shape(self, shape: Any) -> None:
        reshaped = self.reshape(shape)
        if not primitives.share_storage(reshaped, self):
            raise AttributeError(
                f"shape {self.shape} can't become {reshaped.shape} in place; use x.reshape"
            )
        self._become(reshaped)

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        return _operators.binary(name, self, other, reflected)

    def _update(self, name: str, other: Any) -> Any:
        return _operators.in_place(name, self, other)

    def _operate_alone(self, name: str) -> Any:
        return _operators.unary(name, self)

    def _multiply_matrices(self, other: Any, reflected: bool) -> Any:
        return _operators.product(other, self) if reflected else _operators.product(self, other)

    def _get(self, key: Any) -> Any:
        with primitives.atomic(self.device):
            item = _basic.get_item(self, key)
        if _callbacks.threads and item._scalar and _callbacks.wants_host_scalars():
            return item.get()[()]
        return item

    def _set(self, key: Any, value: Any) -> None:
        if are_signalled():
            _operators.signal_cast(value, self)
        with primitives.atomic(self.device):
            _basic.set_item(self, key, value)

    def _check_row_write(self, caller: FrameType) -> None:
        _callers.refuse_numpys_shuffle(caller)

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return tuple(stride * self.itemsize for stride in self._steps)

    @property
    def flags(self) -> Flags:
        """The layout, whether the array owns its elements, and whether it can be written."""
        return Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        """Make the array read-only, or writable again."""
        if write is not None:
            self.flags.writeable = write

    # Views

    @property
    def T(self) -> "DeviceArray":
        """A view with the axes reversed."""
        return self.transpose()

    @property
    def mT(self) -> "DeviceArray":
        """A view with the last two axes exchanged."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least two axes, but the shape is {self.shape}")
        return self.transpose(*range(self.ndim - 2), -1, -2)

    @property
    def real(self) -> "DeviceArray":
        """A view of the real parts. Setting it writes them."""
        return self._as_base_of(_views.real(self))

    @real.setter
    def real(self, value: Any) -> None:
        self._set_part(_views.real(self), value)

    @property
    def imag(self) -> "DeviceArray":
        """A view of the imaginary parts, which can be set; read-only zeros for a real array."""
        return self._as_base_of(_views.imag(self))

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        self._set_part(_views.imag(self), value)

    def _set_part(self, part: "DeviceArray", value: Any) -> None:
        if self._scalar:
            raise AttributeError("the parts of a scalar value can't be set")
        part[...] = value

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> "DeviceArray":
        """The same elements in a new shape: a view where NumPy's would be one, else a copy."""
        sizes = shape[0] if len(shape) == 1 else shape
        return self._as_base_of(_views.reshape(self, sizes, order, copy=copy))

    def transpose(self, *axes: Any) -> "DeviceArray":
        """A view with the axes permuted; reversed by default."""
        if self._scalar and not axes:
            return self
        return self._as_base_of(_views.transpose(self, axes[0] if len(axes) == 1 else axes or None))

    def ravel(self, order: str = "C") -> "DeviceArray":
        """The elements as a contiguous vector: a view if they lie so in `order`, else a copy."""
        return self._as_base_of(_views.ravel(self, order))

    def flatten(self, order: str = "C") -> "DeviceArray":
        """A copy of the elements as a vector."""
        return _views.ravel(self, order).copy()

    def view(self, dtype: DTypeLike | None = None, type: Any = None) -> "DeviceArray":
        """The same bytes as another dtype, for which they must be aligned.

        With a subclass of NumPy's array or of this one, the result is a read-only copy on the host.
        """
        result: DeviceArray = _operators.VIEW.answer((self, dtype), {})
        return result if type is None else result.view(type)

    @property
    def flat(self) -> "_flat.FlatIterator":
        """The elements in C order, to iterate over, index or assign to."""
        return _flat.FlatIterator(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        self.flat[...] = value

    def fill(self, value: Any) -> None:
        """Set every element to a scalar."""
        if np.ndim(value):
            raise ValueError(f"fill: expected a scalar, got shape {np.shape(value)}")
        (self.copy() if self._scalar else self)[...] = value  # a scalar only checks the value

    def __iter__(self) -> Iterator["DeviceArray"]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        if not _bytes.HAS_BUFFER_PROTOCOL:
            _bytes.refuse_bytearray(sys._getframe().f_back)
        if "torch" in sys.modules:
            _callers.refuse_torchs_indexing(self, sys._getframe().f_back)
        if self.ndim == 1 and not (_callbacks.threads and _callbacks.wants_host_scalars()):
            return _conversion.elements(self)
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any, /) -> bool:
        return bool(np.any(self == value))

    # Copies and transfers

    def copy(self, order: str = "C") -> "DeviceArray":
        """A copy on the same device, without waiting."""
        return _conversion.astype(self, self.dtype, "C" if order is None else order)

    def __copy__(self) -> "DeviceArray":
        return self.copy("K")

    def __deepcopy__(self, memo: object, /) -> "DeviceArray":
        return self.copy("K")

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceArray, (0,), self._unpickled or _pickles.state_of(self)

    def __setstate__(self, state: tuple[Any, ...], /) -> None:
        _pickles.restore(self, state)

    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> "DeviceArray":
        """Convert to `dtype`, without waiting. The conversion fuses into what uses it."""
        result: DeviceArray = _operators.ASTYPE.answer(
            (self, dtype, order, casting), {"copy": copy}
        )
        return result

    def byteswap(self, inplace: bool = False) -> "DeviceArray":
        """Reverse the bytes of each number, on the device: in a copy, or else in this array."""
        with primitives.atomic(self.device):
            return _views.byteswap(self, inplace)

    def to_device(self, device: Device, /, *, stream: None = None) -> "DeviceArray":
        """This array if it is on `device`, else a copy there, made through the host."""
        if stream is not None:
            raise ValueError("to_device: each device has one queue, so stream must be None")
        return _conversion.to_device(self, device)

    def get(self, *, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copy to a NumPy array, waiting for the work that this array needs.

        The result is new, or else it is `out`, which must have this shape and dtype.
        """
        if out is None:
            return _conversion.asnumpy(self)
        if not isinstance(out, np.ndarray):
            raise TypeError(f"get: out must be a NumPy array, not {type(out).__name__}")
        if out.dtype != self.dtype:
            raise TypeError(f"get: out has dtype {out.dtype}, but the array has {self.dtype}")
        if out.shape != self.shape:
            raise ValueError(f"get: out has shape {out.shape}, but the array has {self.shape}")
        out[...] = _conversion.asnumpy(self)
        return out

    def to_numpy(self, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """Copy to a NumPy array, under the name that matplotlib, pandas and xarray look for."""
        return np.asarray(_callers.to_numpy(self, sys._getframe().f_back), dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array reaches the host only as a copy, but copy=False")
        return _callers.host_copy(self, dtype, copy, sys._getframe().f_back)

    @property
    def data(self) -> memoryview:
        """A read-only copy of the elements on the host, as a buffer. This waits."""
        return _bytes.snapshot(self)

    def __buffer__(self, flags: int, /) -> memoryview:
        return _bytes.export(self, flags, sys._getframe().f_back)

    def __release_buffer__(self, buffer: memoryview, /) -> None:
        """Nothing to do. C code that finds this method keeps the buffer while it uses the bytes."""

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return _bytes.interface(self, sys._getframe().f_back)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Bring a result that NumPy has computed to this array's device, if that can hold it."""
        if not dt.is_held(array.dtype):
            return array[()] if return_scalar else array
        result = _conversion.asarray(array, device=self.device)
        return result[()] if return_scalar and not result.shape else result

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _numpy.array_ufunc(ufunc, method, inputs, options)

    def __array_function__(
        self, function: Any, types: Collection[type], arguments: Any, options: Any
    ) -> Any:
        caller = sys._getframe().f_back
        return _numpy.array_function(self, function, types, arguments, options, caller)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        _standard.check_version(api_version)
        return sys.modules["gpuarray"]

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Export a copy to the host, which `copy=True` or `dl_device` must ask for."""
        return _dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_of(self)

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers. This waits."""
        return self.get().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        """A copy of the elements' bytes, in C or Fortran order. This waits."""
        return self.get().tobytes(order)

    def __bytes__(self) -> bytes:
        """The elements' bytes. As in NumPy, a 0-d integer n gives n zero bytes instead."""
        return bytes(int(self)) if self.dtype.kind in "iu" and not self.shape else self.tobytes()

    def tofile(self, file: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file in C order: as raw bytes, or with `sep` as text."""
        self.get().tofile(file, sep, format)

    def item(self, *position: Any) -> Any:
        """One element as a Python number, by its indices or its flat position. This waits."""
        if not position:
            if self.shape and self.size != 1:
                raise ValueError(f"only an array of size 1 converts to a number, not {self.shape}")
            return primitives.read(self)
        key = position[0] if len(position) == 1 else position
        if not isinstance(key, tuple):
            key = np.unravel_index(range(self.size)[key], self.shape) if self.ndim != 1 else key
        return self[key].item()

    def __complex__(self) -> complex:
        return complex(self._number())

    def __round__(self, ndigits: int | None = None, /) -> Any:
        number = self.dtype.type(self._number())
        return round(number) if ndigits is None else round(number, ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def is_integer(self) -> bool:
        """Whether a 0-d array holds a whole number."""
        return float(self).is_integer()

    def __hash__(self) -> int:
        if not self._scalar:
            raise TypeError(f"unhashable type: {type(self).__name__!r}")
        value = self.item()
        return hash(value) if value == value else object.__hash__(self)

    def __repr__(self) -> str:
        return _printing.array_repr(self)

    def _repr_html_(self) -> str:
        return _printing.array_html(self)

    def __str__(self) -> str:
        return _printing.array_str(self)

    def __format__(self, spec: str, /) -> str:
        return super().__format__(spec) if self.shape else format(self.get()[()], spec)

    # Arithmetic

    def __divmod__(self, other: Any, /) -> tuple["DeviceArray", "DeviceArray"]:
        return self // other, self % other

    def __rdivmod__(self, other: Any, /) -> tuple["DeviceArray", "DeviceArray"]:
        return other // self, other % self

    def __imatmul__(self, other: Any, /) -> "DeviceArray":
        return public("matmul")(self, other, out=self)

    def conjugate(self) -> "DeviceArray":
        """The complex conjugate; a real array is its own, as in NumPy."""
        result: DeviceArray = _ufunc.UFUNCS["conjugate"](self) if self.dtype.kind == "c" else self
        return result

    conj = conjugate

    def dot(self, other: Any, /, out: "DeviceArray | None" = None) -> "DeviceArray":
        """The inner product of vectors, or the product of matrices; see `gpuarray.dot`."""
        return public("dot")(self, other, out)

    def hadamard(
        self, y: Any, alpha: Any = 1, beta: Any = 0, *, out: "DeviceArray | None" = None
    ) -> "DeviceArray":
        """`alpha * self * y + beta * out` in one kernel; see `gpuarray.hadamard`."""
        return public("hadamard")(self, y, alpha, beta, out=out)

    def add8pk(self, b: Any, *, out: "DeviceArray | None" = None) -> "DeviceArray":
        """Add groups of four bytes, each wrapping on its own; see `gpuarray.add8pk`."""
        return public("add8pk")(self, b, out=out)

    def sub8pk(self, b: Any, *, out: "DeviceArray | None" = None) -> "DeviceArray":
        """Subtract groups of four bytes, each wrapping on its own; see `gpuarray.sub8pk`."""
        return public("sub8pk")(self, b, out=out)

    def mul8pk(self, b: Any, *, out: "DeviceArray | None" = None) -> "DeviceArray":
        """Multiply groups of four bytes, each wrapping on its own; see `gpuarray.mul8pk`."""
        return public("mul8pk")(self, b, out=out)
