"""Scalars whose values the host has, exact arithmetic on them, and downloaded blocks of elements.

Such a scalar has no view until something needs one; its `claim` is a Python number. A NaN is never
one, since a conversion could change its bits.
"""

import operator
from functools import lru_cache
from math import sqrt
from typing import Any

import cython
import numpy as np

from gpuarray import _dtypes as dt
from gpuarray.core.storage import CODES, DTYPES, View, itemsize_of, new_constant
from gpuarray.core.tape import Tape
from gpuarray.kernels._operations import ELEMENTWISE

# What promotion sees of a number: the code of a dtype, or a later one for a weak Python number.
KEYS: tuple[Any, ...] = (*DTYPES, int, float, complex)
KEY_CODES = cython.declare(dict, {getattr(key, "type", key): code for code, key in enumerate(KEYS)})
KEY_CODES.update({bool: CODES[dt.BOOL]})
FLOAT16 = cython.declare(cython.int, CODES[dt.FLOAT16])
_FLOAT32 = cython.declare(cython.int, CODES[dt.FLOAT32])
_FLOAT64 = cython.declare(cython.int, CODES[dt.FLOAT64])
_COMPLEX64 = cython.declare(cython.int, CODES[dt.COMPLEX64])
_COMPLEX128 = cython.declare(cython.int, CODES[dt.COMPLEX128])
_WEAK_INT = cython.declare(cython.int, KEY_CODES[int])
_WEAK_COMPLEX = cython.declare(cython.int, KEY_CODES[complex])
_RANGES = cython.declare(list, [(0, 1), *[(np.iinfo(d).min, np.iinfo(d).max) for d in dt.INTEGERS]])
_MOST_SIGNED = cython.declare(object, 2**63 - 1)
_COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
_ON_BITS = {"bitwise_and": operator.and_, "bitwise_or": operator.or_, "bitwise_xor": operator.xor}
_ARITHMETIC = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "absolute": abs,
    "square": lambda a: a * a,
}
_ON_INTEGERS = {
    "floor_divide": lambda a, b: a // b if b else None,
    "remainder": lambda a, b: a % b if b else None,
    "left_shift": lambda a, b: a << b if 0 <= b < 64 else None,
    "right_shift": lambda a, b: a >> b if b >= 0 else None,
    "invert": operator.invert,
}
_ROUNDED = {
    "divide": lambda a, b: a / b if b else None,
    "sqrt": lambda a: sqrt(a) if a >= 0 else None,
}


@lru_cache(1024)
def exact_function(form: Any, device: Any) -> Any:
    """Python's function that gives what the device would, before wrapping or rounding to float32.

    It gives None for operands at which it may not. There is none for most forms.
    """
    dtype, name = form.inputs[0], form.op.name
    functions: dict[str, Any] = {**_COMPARISONS}
    if dtype.kind == "b":
        functions |= _ON_BITS
    elif dtype.kind in "iu":
        functions |= _ON_BITS | _ARITHMETIC | _ON_INTEGERS
    elif dtype is dt.FLOAT64 or (dtype is dt.FLOAT32 and device.exact_division_option):
        functions |= _ARITHMETIC | _ROUNDED
    else:
        functions = functions | _ARITHMETIC if dtype is dt.FLOAT32 else {}
    return (
        functions.get(name)
        if len(set(form.inputs)) == 1 and form.op is ELEMENTWISE.get(name)
        else None
    )


@cython.cfunc
def operand_as(tape: Tape, number: Any, key: cython.int, code: cython.int) -> Any:
    """The value that a number has in a real dtype, unless that needs care or is an error."""
    if code < FLOAT16:
        if key >= FLOAT16 and key != _WEAK_INT:
            return None
        low, high = _RANGES[code]
        number = number if type(number) is int else int(number)
        return (number if code else number != 0) if low <= number <= high else None
    if key in (_COMPLEX64, _COMPLEX128, _WEAK_COMPLEX):
        return None
    if key == _WEAK_INT and not -1e300 < number < 1e300:
        return None
    # By way of a double, one of NumPy's integers could be rounded twice.
    if code == _FLOAT32 and 0 < key < FLOAT16 and not -(2**53) < int(number) < 2**53:
        return None
    return result_as(tape, float(number), code)


@cython.cfunc
def result_as(tape: Tape, number: Any, code: cython.int) -> Any:
    """Wrapped or rounded. None for a NaN, and for what a device may flush or overflow."""
    real: cython.double
    if number is None or code == 0:
        return number
    if code < FLOAT16:
        low, high = _RANGES[code]
        return number if low <= number <= high else (number - low) % (high - low + 1) + low
    real = number
    if code == _FLOAT64:
        return number if real == real else None
    if code != _FLOAT32 or not (real == 0 or 1.2e-38 < abs(real) < 3e38):
        return None
    tape.floats[0] = real
    return tape.floats[0]


@cython.cfunc
def constant_of(tape: Tape, number: Any, key: cython.int, code: cython.int) -> View | None:
    """A constant, unless the conversion needs care or has an error to name."""
    real: cython.double
    imag: cython.double = 0
    is_complex: cython.bint = key in (_COMPLEX64, _COMPLEX128, _WEAK_COMPLEX)
    if code < FLOAT16:
        number = operand_as(tape, number, key, code)
        return None if number is None or number > _MOST_SIGNED else new_constant(code, number, 0)
    single: cython.bint = code in (_FLOAT32, _COMPLEX64)
    if code == FLOAT16 or (single and 0 < key < FLOAT16) or (is_complex and code < _COMPLEX64):
        return None
    if is_complex:
        real, imag = float(number.real), float(number.imag)
    elif key == _WEAK_INT and not -1e300 < number < 1e300:
        return None
    else:
        real = float(number)
    if single:
        if not (abs(real) < 3e38 and abs(imag) < 3e38):
            return None
        tape.floats[0], tape.floats[1] = real, imag
    else:
        tape.doubles[0], tape.doubles[1] = real, imag
    return new_constant(code, tape.bits[0], tape.bits[1])


@cython.final
@cython.cclass
class Downloaded:
    """Neighbouring elements of a storage, as they are after all that is recorded."""

    code: cython.int
    start: cython.longlong
    count: cython.longlong
    ready: cython.bint  # the download has ended
    values: Any
    item: Any  # their method


@cython.cfunc
def cached(view: View) -> Any:
    """The first element of a view, if its storage's cache has it. It may be a NaN."""
    cache = view.storage.cache
    if type(cache) is not Downloaded:
        return cache if view.whole else None  # a scalar's own value
    block: Downloaded = cache
    place: cython.longlong = view.offset - block.start
    if block.ready and block.code == view.code and 0 <= place < block.count:
        return block.item(place)
    return None


@cython.cfunc
def keep_current(cache: Any, target: View, number: Any) -> None:
    """Give a storage back its cache, after a write of one number, which has its dtype's range."""
    if type(cache) is Downloaded:
        block: Downloaded = cache
        place: cython.longlong = target.offset - block.start
        if block.ready and block.code == target.code:
            if 0 <= place < block.count:
                block.values[place] = number
            target.storage.cache = block


@cython.cfunc
def block_around(view: View, nbytes: cython.longlong) -> Downloaded:
    """One of at most this size, or of one element, that is yet to be filled."""
    itemsize: cython.longlong = itemsize_of(view.code)
    block: Downloaded = Downloaded()
    count: cython.longlong = max(1, nbytes // itemsize)
    block.code, block.start, block.ready = view.code, view.offset - view.offset % count, False
    block.count = min(count, view.storage.nbytes // itemsize - block.start)
    block.values = np.empty(block.count, DTYPES[view.code])
    block.item = block.values.item
    return block
