"""DeviceArray. Its methods delegate to `ops`."""

import operator
import sys
from collections.abc import Callable, Collection, Iterator
from math import prod
from types import GenericAlias, ModuleType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

import gpuarray
from gpuarray._dtypes import DType, Shape
from gpuarray._flags import Flags
from gpuarray._methods import NumericMethods
from gpuarray.graph._storage import View
from gpuarray.graph._transfer import download
from gpuarray.runtime._device import Device

_Unary = Callable[["DeviceArray"], "DeviceArray"]
_Binary = Callable[["DeviceArray", Any], "DeviceArray"]


def _unary(name: str, python: Callable[[Any], Any]) -> _Unary:
    def method(self: "DeviceArray", /) -> Any:
        result = None if are_signalled() else _quick.unary(name, self)
        return _operators.unary(name, python, self) if result is None else result

    return method


def _binary(name: str, python: Callable[[Any, Any], Any], reflected: bool = False) -> _Binary:
    def method(self: "DeviceArray", other: Any, /) -> Any:
        result = None if are_signalled() else _quick.binary(name, self, other, reflected)
        return _operators.binary(name, python, self, other, reflected) if result is None else result

    return method


def _arithmetic(name: str, symbol: str) -> tuple[_Binary, _Binary, _Binary]:
    """The plain, reflected and in-place forms of the operator for the ufunc `name`."""
    plain, updating = getattr(operator, f"__{symbol}__"), getattr(operator, f"__i{symbol}__")

    def in_place(self: "DeviceArray", other: Any, /) -> Any:
        return _operators.in_place(name, updating, self, other)

    return _binary(name, plain), _binary(name, plain, reflected=True), in_place


class DeviceArray(NumericMethods):
    """An N-dimensional view of storage on a device, which behaves like `numpy.ndarray`.

    Like `ndarray`, calling the class allocates without setting the elements. Use `gp.asarray`
    for data. With a `buffer`, the call gives NumPy's view of it.
    Every 1-D array is a `DeviceVector`.
    """

    __module__ = "gpuarray"  # pickles name the class
    __slots__ = ("__weakref__", "_frozen", "_view")
    __array_priority__ = 10  # above NumPy's arrays, and below Dask's, which can hold these
    # pandas calls `to_numpy` on what has this tag. Without it, `iloc[mask]` takes rows 0 and 1.
    _typ = "npy_extension"

    _view: View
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
        if type(shape) is int and not shape and dtype is buffer is strides is device is None:
            return _pickles.blank()
        arguments = shape, dtype, buffer, offset, strides, order
        result: DeviceArray = _NEW.answer(arguments, {"device": device})
        return result

    def __class_getitem__(cls, parameters: Any, /) -> GenericAlias:
        return GenericAlias(cls, parameters)

    def _become(self, other: "DeviceArray") -> None:
        self.__class__, self._view = type(other), other._view

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        reshaped = self.reshape(shape)
        if reshaped._view.storage is not self._view.storage:
            raise AttributeError(
                f"shape {self.shape} can't become {reshaped.shape} in place; use x.reshape"
            )
        self._become(reshaped)

    @property
    def dtype(self) -> DType:
        return self._view.dtype

    @property
    def ndim(self) -> int:
        return len(self._view.shape)

    @property
    def size(self) -> int:
        return prod(self._view.shape)

    @property
    def itemsize(self) -> int:
        return self._view.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as in NumPy."""
        return tuple(stride * self.itemsize for stride in self._view.strides)

    @property
    def flags(self) -> Flags:
        return Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        if write is not None:
            self.flags.writeable = write

    @property
    def device(self) -> Device:
        return self._view.storage.engine.device

    # Views

    @property
    def T(self) -> "DeviceArray":
        return self.transpose()

    @property
    def mT(self) -> "DeviceArray":
        """A view with the last two axes exchanged."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least two axes, but the shape is {self.shape}")
        return self.transpose(*range(self.ndim - 2), -1, -2)

    @property
    def real(self) -> "DeviceArray":
        return _views.real(self)

    @real.setter
    def real(self, value: Any) -> None:
        self._set_part(_views.real(self), value)

    @property
    def imag(self) -> "DeviceArray":
        return _views.imag(self)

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
        return _views.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self, *axes: Any) -> "DeviceArray":
        if self._scalar and not axes:
            return self
        return _views.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def ravel(self, order: str = "C") -> "DeviceArray":
        return _views.ravel(self, order)

    def flatten(self, order: str = "C") -> "DeviceArray":
        return _views.ravel(self, order).copy()

    def view(self, dtype: DTypeLike | None = None, type: Any = None) -> "DeviceArray":
        """The same bytes as another dtype, for which they must be aligned.

        With one of NumPy's classes for `type`, the result is a read-only copy on the host.
        """
        result: DeviceArray = _operators.VIEW.answer((self, dtype), {})
        return result if type is None else result.view(type)

    def __getitem__(self, key: Any, /) -> "DeviceArray":
        item: Any = _basic.get_item(self, key)
        if _callbacks.threads and item._scalar and _callbacks.wants_host_scalars():
            item = item.get()[()]
        return item  # type: ignore[no-any-return]

    def __setitem__(self, key: Any, value: Any, /) -> None:
        if are_signalled():
            _operators.signal_cast(value, self)
        if type(key) is int and len(self._view.shape) > 1:
            _callers.refuse_numpys_shuffle(sys._getframe().f_back)
        _basic.set_item(self, key, value)

    def __delitem__(self, key: Any, /) -> None:
        raise ValueError("elements can't be deleted; gp.delete gives a copy without them")

    @property
    def flat(self) -> "_flat.FlatIterator":
        return _flat.FlatIterator(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        self.flat[...] = value

    def fill(self, value: Any) -> None:
        if np.ndim(value):
            raise ValueError(f"fill: expected a scalar, got shape {np.shape(value)}")
        (self.copy() if self._scalar else self)[...] = value  # NumPy's scalars fill a copy

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d array")
        return self.shape[0]

    def __iter__(self) -> Iterator["DeviceArray"]:
        if not self.shape:
            raise TypeError("iteration over a 0-d array")
        if self.ndim == 1 and not (_callbacks.threads and _callbacks.wants_host_scalars()):
            return _conversion.elements(self)
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any, /) -> bool:
        return bool(np.any(self == value))

    # Copies and transfers

    def copy(self, order: str = "C") -> "DeviceArray":
        return _conversion.astype(self, self.dtype, "C" if order is None else order)

    def __copy__(self) -> "DeviceArray":
        return self.copy("K")

    def __deepcopy__(self, memo: object, /) -> "DeviceArray":
        return self.copy("K")

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceArray, (0,), _pickles.state_of(self)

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
        result: DeviceArray = _operators.ASTYPE.answer(
            (self, dtype, order, casting), {"copy": copy}
        )
        return result

    def to_device(self, device: Device, /, *, stream: None = None) -> "DeviceArray":
        """This array if it is on `device`, else a copy there, made through the host."""
        if stream is not None:
            raise ValueError("to_device: each device has one queue, so stream must be None")
        return _conversion.to_device(self, device)

    def get(self) -> NDArray[Any]:
        """Copy to a new NumPy array, waiting for the work that this array needs."""
        return _conversion.asnumpy(self)

    def to_numpy(self, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """`get`, under the name that matplotlib, pandas and xarray look for."""
        return np.asarray(_callers.to_numpy(self, sys._getframe().f_back), dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array reaches the host only as a copy, but copy=False")
        return _callers.host_copy(self, dtype, copy, sys._getframe().f_back)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _numpy.array_ufunc(ufunc, method, inputs, options)

    def __array_function__(
        self, function: Any, types: Collection[type], arguments: Any, options: Any
    ) -> Any:
        caller = sys._getframe().f_back
        return _numpy.array_function(self, function, types, arguments, options, caller)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        _standard.check_version(api_version)
        return gpuarray

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Export a copy to the host, as `numpy.from_dlpack(x, device="cpu")` requests."""
        return _dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_of(self)

    def tolist(self) -> Any:
        return self.get().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return self.get().tobytes(order)

    def __bytes__(self) -> bytes:
        """Without this, Python would take each element for a byte. An integer is a length."""
        return bytes(int(self)) if self.dtype.kind in "iu" and not self.shape else self.tobytes()

    def tofile(self, file: Any, /, sep: str = "", format: str = "%s") -> None:
        self.get().tofile(file, sep, format)

    def item(self, *position: Any) -> Any:
        """One element as a Python number, by its indices or its flat position. This waits."""
        if not position:
            if self._view.shape and self.size != 1:
                raise ValueError(f"only an array of size 1 converts to a number, not {self.shape}")
            return download(self._view).item()
        key = position[0] if len(position) == 1 else position
        if not isinstance(key, tuple):
            key = np.unravel_index(range(self.size)[key], self.shape) if self.ndim != 1 else key
        return self[key].item()

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"only a 0-d array converts to a number, not shape {self.shape}")
        return self.item()

    def __bool__(self) -> bool:
        if self._view.shape and self.size != 1:
            raise ValueError(
                f"the truth value of an array of {self.size} elements is ambiguous; "
                "use x.any() or x.all()"
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array can be an index, not one of {self.dtype}")
        return operator.index(self._number())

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

    __add__, __radd__, __iadd__ = _arithmetic("add", "add")
    __sub__, __rsub__, __isub__ = _arithmetic("subtract", "sub")
    __mul__, __rmul__, __imul__ = _arithmetic("multiply", "mul")
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic("divide", "truediv")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic("floor_divide", "floordiv")
    __mod__, __rmod__, __imod__ = _arithmetic("remainder", "mod")
    __pow__, __rpow__, __ipow__ = _arithmetic("power", "pow")
    __and__, __rand__, __iand__ = _arithmetic("bitwise_and", "and")
    __or__, __ror__, __ior__ = _arithmetic("bitwise_or", "or")
    __xor__, __rxor__, __ixor__ = _arithmetic("bitwise_xor", "xor")
    __lshift__, __rlshift__, __ilshift__ = _arithmetic("left_shift", "lshift")
    __rshift__, __rrshift__, __irshift__ = _arithmetic("right_shift", "rshift")
    __eq__ = _binary("equal", operator.eq)  # type: ignore[assignment]
    __ne__ = _binary("not_equal", operator.ne)  # type: ignore[assignment]
    __lt__ = _binary("less", operator.lt)
    __le__ = _binary("less_equal", operator.le)
    __gt__ = _binary("greater", operator.gt)
    __ge__ = _binary("greater_equal", operator.ge)
    __neg__ = _unary("negative", operator.neg)
    __pos__ = _unary("positive", operator.pos)
    __abs__ = _unary("absolute", operator.abs)
    __invert__ = _unary("invert", operator.invert)

    def __divmod__(self, other: Any, /) -> tuple["DeviceArray", "DeviceArray"]:
        return self // other, self % other

    def __rdivmod__(self, other: Any, /) -> tuple["DeviceArray", "DeviceArray"]:
        return other // self, other % self

    def __matmul__(self, other: Any, /) -> "DeviceArray":
        return _operators.product(self, other)

    def __rmatmul__(self, other: Any, /) -> "DeviceArray":
        return _operators.product(other, self)

    def __imatmul__(self, other: Any, /) -> "DeviceArray":
        return gpuarray.matmul(self, other, out=self)

    def conjugate(self) -> "DeviceArray":
        """The complex conjugate; a real array is its own, as in NumPy."""
        result: DeviceArray = _ufunc.UFUNCS["conjugate"](self) if self.dtype.kind == "c" else self
        return result

    conj = conjugate

    def dot(self, other: Any, /, out: "DeviceArray | None" = None) -> "DeviceArray":
        """The same as `gpuarray.dot(self, other, out)`."""
        return gpuarray.dot(self, other, out)

    def hadamard(
        self, y: Any, alpha: Any = 1, beta: Any = 0, *, out: "DeviceArray | None" = None
    ) -> "DeviceArray":
        """The same as `gpuarray.hadamard(self, y, alpha, beta, out=out)`."""
        return _hadamard.hadamard(self, y, alpha, beta, out=out)

    def add8pk(self, b: Any, *, out: "DeviceArray | None" = None) -> "DeviceArray":
        return _packed.add8pk(self, b, out=out)

    def sub8pk(self, b: Any, *, out: "DeviceArray | None" = None) -> "DeviceArray":
        return _packed.sub8pk(self, b, out=out)

    def mul8pk(self, b: Any, *, out: "DeviceArray | None" = None) -> "DeviceArray":
        return _packed.mul8pk(self, b, out=out)


def class_for(dtype: DType, shape: Shape, scalar: bool) -> type[DeviceArray]:
    if scalar:
        return _scalars.CLASSES[dtype.kind]
    return _vector.DeviceVector if len(shape) == 1 else DeviceArray


def wrap(view: View, scalar: bool = False) -> DeviceArray:
    array = object.__new__(class_for(view.dtype, view.shape, scalar))
    array._view = view
    return array


# These modules need the class above, and it needs them only once its methods are called.
from gpuarray import _scalars
from gpuarray.ops import _public  # noqa: F401 (it must start before the modules that call it)

# isort: split
from gpuarray import _vector
from gpuarray.interop import _callbacks, _callers, _dlpack, _numpy, _operators, _pickles, _standard
from gpuarray.interop._float_errors import are_signalled
from gpuarray.interop._rule import Call
from gpuarray.ops import _printing, _quick
from gpuarray.ops.creation import _conversion, _filled
from gpuarray.ops.elementwise import _ufunc
from gpuarray.ops.indexing import _basic, _flat
from gpuarray.ops.level1 import _hadamard, _packed
from gpuarray.ops.shaping import _views

_NEW = Call("ndarray", _filled.allocated, np.ndarray)
