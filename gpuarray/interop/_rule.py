"""The one rule for whether the device or NumPy answers a call. docs/compatibility.md states it.

Every public function, ufunc, method and operator passes through `Call`. The functions in `ops`
know nothing of it: they give device arrays, or raise NotForDevice.
"""

import sys
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import core, primitives
from gpuarray._dtypes import NotForDevice
from gpuarray.interop import _callbacks, _callers, _float_errors, _traits
from gpuarray.interop._fallback import Upload, run_on_host
from gpuarray.interop._float_errors import are_signalled
from gpuarray.interop._mirror import changed, downloaded, leaves, mapped
from gpuarray.ops import _operands
from gpuarray.ops import _public as ops
from gpuarray.ops.indexing._flat import FlatIterator
from gpuarray.ops.shaping._inspection import layout_of
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._recording import recordings

_ON_DEVICE: set[type] = set()
_HOST_SCALARS = frozenset({bool, int, float, complex, type(None), *(d.type for d in dt.ALL)})
# The types of argument that the rule has nothing to say about.
_ORDINARY = {*_HOST_SCALARS, str, type, slice, list, tuple, *map(type, dt.ALL)}
NO_OUTPUT = slice(sys.maxsize, None)


def register_classes(classes: Iterable[type]) -> None:
    """Tell the rule which classes the device's arrays have."""
    _ON_DEVICE.update(classes)
    _ORDINARY.update(_ON_DEVICE)


class Call:
    """One function in its two versions. Without `in_numpy`, only the device can answer."""

    def __init__(
        self,
        name: str,
        on_device: Callable[..., Any],
        in_numpy: Callable[..., Any] | None,
        *,
        ufunc: bool = False,
        written: slice | None = None,
    ) -> None:
        """`written` is where the outputs stand among the positional arguments."""
        self.name, self.on_device, self.in_numpy = name, on_device, in_numpy
        self.is_ufunc, self._shares_device = ufunc, name in _traits.NOT_ATOMIC
        answer: Callable[[tuple[Any, ...], dict[str, Any]], Any] = self._answer
        if name in _traits.REPEATABLE:
            answer = partial(primitives.recall, answer)
        self.answer = partial(core.array.with_bases, answer)
        if written is not None:
            self._written = written

    def _answer(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        given = (*arguments, *options.values()) if options else arguments
        kinds = {*map(type, given)}
        if list in kinds or tuple in kinds:
            for value in given:
                if type(value) is list or type(value) is tuple:
                    kinds.update(map(type, value))
        try:
            is_plain = kinds <= _ORDINARY and not kinds.isdisjoint(_ON_DEVICE)
            if is_plain and not (are_signalled() or _callbacks.threads):
                if list not in kinds and tuple not in kinds:  # then no output is on the host
                    return self._atomically(arguments, options)
                return self._writing(arguments, options)
            return self._decide(arguments, options, kinds)
        except NotForDevice as error:
            if self.in_numpy is None:
                raise
            reason = str(error).removeprefix(f"{self.name}: ")
        if self.name.endswith("_like") and arguments and isinstance(arguments[0], DeviceArray):
            arguments = layout_of(arguments[0]), *arguments[1:]
        converts = options.get("dtype") is not None  # perhaps to numbers
        return self._numpy(arguments, options, "always" if converts else "if mixed", reason)

    def _decide(self, arguments: tuple[Any, ...], options: dict[str, Any], kinds: set[type]) -> Any:
        name, in_numpy = self.name, self.in_numpy
        if in_numpy is None:
            return self._device(arguments, options, kinds)
        if kinds <= _HOST_SCALARS and (self.is_ufunc or name in _traits.ELEMENTWISE):
            with np.errstate(all=None if are_signalled() else "ignore"):
                if recordings:
                    return self._numpy(arguments, options, "never")
                return in_numpy(*arguments, **options)
        unusual = kinds - _ORDINARY
        if self.is_ufunc and np.ndarray in unusual:
            caller = _callers.outside_caller()
            _callers.refuse_numpys_polynomials(caller)
            if _callers.is_in("pandas.", caller):  # it would put a device array into a table
                return self._numpy(arguments, options, "never")
        if not (self.is_ufunc or name in _traits.LABELLED) and any(map(_is_xarrays, unusual)):
            bare = mapped(_bare, arguments)
            if any(a is not b for a, b in zip(leaves(bare), leaves(arguments), strict=True)):
                return self.answer(bare, options)
        if unusual and (name not in _traits.CONVERSIONS or options.get("subok")):
            for value in (*arguments, *options.values()):
                if isinstance(value, (np.ndarray, np.generic)) and not isinstance(value, str):
                    dt.canonical(value.dtype)  # which raises NotForDevice
            if foreign := [*filter(_is_special_to_numpy, unusual)]:
                return self._with_foreign(arguments, options, kinds, foreign)
        if self._gives_back_host_data(arguments, options):
            return self._numpy(arguments, options, "never")
        if name in _traits.VIEWS_OF_EACH and any(isinstance(a, np.ndarray) for a in arguments):
            return self._views_of_each(arguments, options)
        return self._device(arguments, options, kinds)

    def _with_foreign(
        self,
        arguments: tuple[Any, ...],
        options: dict[str, Any],
        kinds: set[type],
        foreign: list[type],
    ) -> Any:
        assert self.in_numpy is not None
        if any(issubclass(kind, np.ma.MaskedArray) for kind in foreign):
            raise NotForDevice("a device holds no masks")
        if any(map(self._takes_device_arrays, foreign)):
            return self.in_numpy(*arguments, **options)
        if self._gives_back_host_data(arguments, options):
            return self._numpy(arguments, options, "never")
        if any(issubclass(kind, np.ndarray) for kind in foreign):
            return self._numpy(arguments, options, "always", "NumPy keeps an array's subclass")
        if self.is_ufunc or self.name in _traits.LABELLED:
            return self._numpy(arguments, options, "always")
        if self.name in _traits.VIEWS_OF_EACH:
            return self._views_of_each(arguments, options)
        return self._device(arguments, options, kinds)

    def _takes_device_arrays(self, kind: type) -> bool:
        """Whether NumPy hands this call to a library that can hold device arrays, as Dask can."""
        if issubclass(kind, np.ndarray) or hasattr(kind, "__pandas_priority__"):
            return False
        dispatches = hasattr(self.in_numpy, "_implementation") or isinstance(
            self.in_numpy, np.ufunc
        )
        return self.is_ufunc or (dispatches and hasattr(kind, "__array_function__"))

    def _gives_back_host_data(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
        """Whether NumPy would write to an argument on the host, or return a view of one."""
        name = self.name
        if name in _traits.GIVES_BACK and _traits.GIVES_BACK[name](*arguments, **options):
            return True
        if name not in _traits.VIEWS and name not in _traits.WRITE_FIRST_ARGUMENT:
            return False
        first = arguments[0] if arguments else options.get(self._parameters[0])
        return isinstance(first, np.ndarray) or _is_special_to_numpy(type(first))

    def _views_of_each(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """Each side views its own arrays, and sees only the shapes of the other side's."""
        if self.name == "meshgrid" and options.get("copy", True):
            return self.on_device(*arguments, **options)
        on_host = [isinstance(a, np.ndarray) or _is_special_to_numpy(type(a)) for a in arguments]
        if all(on_host):
            return self._numpy(arguments, options, "never")
        device = _operands.common_device(self.name, arguments)
        pairs = list(zip(arguments, on_host, strict=True))
        zero = ops.zeros((), dt.INT8, device=device)
        ours = self.on_device(
            *(ops.broadcast_to(zero, a.shape) if host else a for a, host in pairs), **options
        )
        stand_ins = (a if host else np.broadcast_to(0, ops.shape(a)) for a, host in pairs)
        theirs = self._numpy(tuple(stand_ins), options, "never")
        return tuple(b if host else a for a, b, host in zip(ours, theirs, on_host, strict=True))

    def _numpy(
        self,
        arguments: tuple[Any, ...],
        options: dict[str, Any],
        upload: Upload,
        reason: str | None = None,
    ) -> Any:
        assert self.in_numpy is not None
        return run_on_host(self.name, self.in_numpy, arguments, _for_numpy(options), upload, reason)

    def _device(self, arguments: tuple[Any, ...], options: dict[str, Any], kinds: set[type]) -> Any:
        if are_signalled() and self._computes() and _float_errors.is_callers_work():
            assert self.in_numpy is not None
            work = partial(self._writing, arguments, options)
            elementwise = self.is_ufunc and "." not in self.name
            result = _float_errors.checked(
                self.name, work, self.in_numpy, arguments, _for_numpy(options), elementwise
            )
        else:
            result = self._writing(arguments, options)
        if not kinds <= _ORDINARY:
            _callbacks.note_host_data()
        if (type(result) in _ON_DEVICE and not result._scalar) or not any(
            map(_is_device_scalar, leaves(result))
        ):
            return result
        given = leaves((arguments, options))
        from_device = any(isinstance(value, (DeviceArray, FlatIterator)) for value in given)
        if from_device and not _callbacks.wants_host_scalars():
            return result
        return mapped(lambda v: downloaded(v) if _is_device_scalar(v) else v, result)

    def _computes(self) -> bool:
        return self.in_numpy is not None and (self.is_ufunc or self.name in _traits.ARITHMETIC)

    def _writing(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """The device's answer. NumPy arrays that it writes go to the device and back."""
        hosts = []
        if len(arguments) > self._written.start or "out" in options:
            written = leaves((arguments[self._written], options.get("out")))
            hosts = [value for value in written if isinstance(value, np.ndarray)]
        if not hosts or self.in_numpy is None:
            return self._atomically(arguments, options)
        if not all(host.flags.writeable for host in hosts):
            raise ValueError(f"{self.name}: the output array is read-only")
        device = _operands.common_device(self.name, leaves((arguments, options)))
        before = [np.array(host, dt.requested(host.dtype)) for host in hosts]
        staged = [ops.asarray(host, device=device) for host in before]
        arguments, options = _replaced((arguments, options), hosts, staged)
        result = self._atomically(arguments, options)
        picks = len(arguments) > 3 if self.name == "copyto" else self._written.start == 0
        in_part = picks or "where" in options  # `put`, `add.at` and their kin pick elements
        for host, old, new in zip(hosts, before, map(ops.asnumpy, staged), strict=True):
            # An element that the call leaves alone keeps its precision, if the device had less.
            common = new.dtype if in_part else old.dtype
            with np.errstate(all="ignore"):
                differs = changed(old.astype(common, copy=False), new.astype(common, copy=False))
            np.copyto(host, new, where=differs)  # another thread may write the rest
        return _replaced(result, staged, hosts)

    def _atomically(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """A function may check or read an array and then rely on it, so no other thread's write
        may come in between. One that is given a device may use two, and so locks neither."""
        x = arguments[0] if arguments else None
        if type(x) not in _ON_DEVICE:
            given = (*arguments, *options.values())
            inner = (v for value in given for v in (value if type(value) is tuple else (value,)))
            x = next((value for value in inner if isinstance(value, DeviceArray)), None)
        if x is None or self._shares_device or (options and options.get("device") is not None):
            return self.on_device(*arguments, **options)
        with primitives.lock_of(x):
            return self.on_device(*arguments, **options)

    @cached_property
    def _parameters(self) -> list[str]:
        return _traits.positional_names(self.on_device)

    @cached_property
    def _written(self) -> slice:
        if self.name in _traits.WRITE_FIRST_ARGUMENT:
            return slice(0, 1)
        names = self._parameters
        return slice(names.index("out"), names.index("out") + 1) if "out" in names else NO_OUTPUT


def _is_special_to_numpy(kind: type) -> bool:
    """Whether NumPy may treat an object otherwise than as its bare values.

    A subclass or another library's array may skip NaN, align labels, carry units or stay lazy.
    """
    if issubclass(kind, np.ndarray):
        return kind is not np.ndarray and kind is not np.memmap
    protocols = getattr(kind, "__array_ufunc__", None), getattr(kind, "__array_function__", None)
    return any(protocols) and not issubclass(kind, DeviceArray)


def _is_xarrays(kind: type) -> bool:
    return kind.__module__.startswith("xarray.")


def _bare(value: Any) -> Any:
    """The device array that an xarray object holds, which would else pass through the host."""
    is_xarray = _is_xarrays(type(value)) and hasattr(value, "shape")
    return value.data if is_xarray and isinstance(value.data, DeviceArray) else value


def _for_numpy(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != "device"}


def _is_device_scalar(value: object) -> bool:
    return isinstance(value, DeviceArray) and value._scalar


def _replaced(value: Any, old: list[Any], new: list[Any]) -> Any:
    return mapped(lambda v: next((b for a, b in zip(old, new, strict=True) if a is v), v), value)
