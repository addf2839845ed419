"""float64 in software, for a device without it. It has NumPy's bits, and fuses like other work.

No array that a user sees holds it. It serves the steps on whose rounding an integer, a truth value
or the choice of an element depends.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import COPY, COSTLY, MODERATE, WHERE, Op
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.creation._nested import holds_arrays
from gpuarray.ops.elementwise._applying import applied
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import accepts_float32
from gpuarray.runtime._device import Device

_WIDEN = Op(
    "widen",
    {"bu": "soft_nearest(0, $a, 0)", "i": "soft_of_long($a)", "f": "soft_of_float($a)"},
    MODERATE,
)
_BITS = Op("bits", {"f": "as_ulong($a)"})
_SIGN = "(1UL << 63)"


def _row(name: str, text: str, cost: int = MODERATE) -> Op:
    return Op(name, {"u": text}, cost)


# The conversions by which C reaches each dtype, as in kernels/_ctypes.py.
_TO_LONG = _row("narrow", "soft_to_long($a)"), dt.INT64
_TO_INT = _row("narrow", "soft_to_int($a)"), dt.INT32
_TO_FLOAT = _row("narrow", "soft_to_float($a)"), dt.FLOAT32
_NARROW = dict.fromkeys(dt.INTEGERS, _TO_INT) | {
    dt.BOOL: (_row("narrow", "soft_size($a) != 0"), dt.BOOL),
    dt.UINT32: _TO_LONG,
    dt.INT64: _TO_LONG,
    dt.UINT64: (_row("narrow", "soft_to_ulong($a)"), dt.UINT64),
}


def _method(name: str, text: str, cost: int = MODERATE, output: DType | None = None) -> Any:
    """A method of Doubles that applies the C in `text`. It gives Doubles, or else `output`."""
    op = _row(name, text, cost)

    def method(self: "Doubles", *others: Any) -> Any:
        operands = [self.bits, *(Doubles.of(self.device, other).bits for other in others)]
        form = form_of(op, (dt.UINT64,) * len(operands), dt.UINT64 if output is None else output)
        result = applied(self.device, form, operands)
        return Doubles(result) if output is None else result

    return method


class Doubles:
    """An array of float64, as the bits of each. Operators take any real array or number."""

    __array_ufunc__ = None  # so that arrays leave operators to this class

    def __init__(self, bits: DeviceArray) -> None:
        self.bits, self.device = bits, bits.device

    @staticmethod
    def of(device: Device, value: Any) -> "Doubles":
        """`value` rounded as NumPy rounds it to float64, from the device or from the host."""
        if isinstance(value, Doubles):
            return value
        if isinstance(value, DeviceArray):
            op = _BITS if value.dtype is dt.FLOAT64 else _WIDEN
            return Doubles(applied(device, form_of(op, (value.dtype,), dt.UINT64), [value]))
        bits = np.asarray(value, dt.FLOAT64).view(dt.UINT64)
        if bits.ndim:
            return Doubles(primitives.upload(device, bits, dt.UINT64))
        return Doubles(applied(device, form_of(COPY, (dt.UINT64,), dt.UINT64), [bits[()]]))

    @staticmethod
    def where(condition: DeviceArray, chosen: Any, other: Any) -> "Doubles":
        device = condition.device
        form = form_of(WHERE, (dt.BOOL, dt.UINT64, dt.UINT64), dt.UINT64)
        choices = (Doubles.of(device, value).bits for value in (chosen, other))
        return Doubles(applied(device, form, [condition, *choices]))

    @staticmethod
    def total(add_up: Callable[[DeviceArray], DeviceArray], x: DeviceArray) -> "Doubles":
        """The sums that `add_up` makes of integers, each rounded once. They may exceed int64."""
        device = x.device
        if x.itemsize < 8:
            return Doubles.of(device, add_up(x))
        high, low = add_up(x >> 32), add_up(x & 0xFFFFFFFF)
        total: Doubles = Doubles.of(device, high + (low >> 32)) * 2**32 + (low & 0xFFFFFFFF)
        return total

    def astype(self, dtype: Any) -> DeviceArray:
        wanted = dt.canonical(dtype)
        op, through = _NARROW.get(wanted, _TO_FLOAT)
        result = applied(self.device, form_of(op, (dt.UINT64,), through), [self.bits])
        return result.astype(wanted, copy=False)

    def __getitem__(self, key: Any) -> "Doubles":
        return Doubles(self.bits[key])

    __add__ = __radd__ = _method("add", "soft_add($a, $b)", COSTLY)
    __sub__ = _method("subtract", f"soft_add($a, $b ^ {_SIGN})", COSTLY)
    __rsub__ = _method("subtract", f"soft_add($b, $a ^ {_SIGN})", COSTLY)
    __mul__ = __rmul__ = _method("multiply", "soft_multiply($a, $b)", COSTLY)
    __truediv__ = _method("divide", "soft_divide($a, $b)", 4 * COSTLY)
    __abs__ = _method("absolute", "soft_size($a)")
    floor = _method("floor", "soft_floor($a)")
    ceil = _method("ceil", f"soft_floor($a ^ {_SIGN}) ^ {_SIGN}")
    rint = _method("rint", "soft_rint($a)")
    __lt__ = _method("less", "soft_less($a, $b)", output=dt.BOOL)
    __le__ = _method("less_equal", "soft_less_equal($a, $b)", output=dt.BOOL)
    __gt__ = _method("greater", "soft_less($b, $a)", output=dt.BOOL)
    __ge__ = _method("greater_equal", "soft_less_equal($b, $a)", output=dt.BOOL)
    __eq__ = _method("equal", "soft_equal($a, $b)", output=dt.BOOL)
    __ne__ = _method("not_equal", "!soft_equal($a, $b)", output=dt.BOOL)
    isfinite = _method("isfinite", "soft_is_finite($a)", output=dt.BOOL)
    exponent = _method("exponent", "soft_exponent($a)", output=dt.INT32)
    keys = _method("key", "soft_key($a)", output=dt.INT64)


class Admitted(np.ndarray[Any, Any]):
    """Marks a host array that has passed `unrounded`, so that a second call doesn't refuse it."""


def unrounded(name: str, device: Device, arguments: Sequence[Any], weak: bool = True) -> list[Any]:
    """The operands of a step that must be exact. Host data stays on the host, as NumPy arrays.

    It keeps a precision that the device lacks if it meets integers, or is a NumPy scalar and the
    user hasn't accepted float32 for it. Python's numbers stay as they are if they are `weak`.
    """
    values = [_unconverted(name, device, argument, weak) for argument in arguments]
    whole = any(_operands.promoted([value]).kind in "biu" for value in values)
    for place, (argument, host) in enumerate(zip(arguments, values, strict=True)):
        if isinstance(host, np.ndarray) and not isinstance(argument, Admitted):
            dtype = _operands.own_dtype(device, argument, host)
            is_numpys = not host.ndim and type(argument) not in _operands.PYTHON_NUMBERS
            if dtype != host.dtype and not whole and (not is_numpys or accepts_float32()):
                with np.errstate(all="ignore"):
                    values[place] = host.astype(dtype)
    return values


def _unconverted(name: str, device: Device, argument: Any, weak: bool) -> Any:
    if isinstance(argument, DeviceArray) or (weak and type(argument) in _operands.PYTHON_NUMBERS):
        return argument
    if holds_arrays(argument):
        return _uploading.array_operand(name, device, argument)
    found = _operands.exposed_array(name, argument)
    if isinstance(found, DeviceArray):
        return found.to_device(device)
    return found.astype(dt.canonical(found.dtype), copy=False)
