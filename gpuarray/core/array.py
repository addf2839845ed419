"""The array's core: its view, its operators and its plain indexing.

The public classes derive from it, and add every other method. An operand or a key that has no
short path here goes to one of their methods, which gives the same results and names any error.
"""

import sys
from typing import TYPE_CHECKING, Any

import cython

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.core.known import (
    FLOAT16,
    KEY_CODES,
    KEYS,
    cached,
    constant_of,
    exact_function,
    keep_current,
    operand_as,
    result_as,
)
from gpuarray.core.modes import are_signalled, host_scalar_threads
from gpuarray.core.reading import read
from gpuarray.core.record import (
    CONVERSIONS,
    Handle,
    broadcast,
    classes,
    converted,
    handle,
    known_scalar,
    mapped,
    number_of,
    publish,
    reduced,
    view_of,
    write,
)
from gpuarray.core.storage import (
    CODES,
    DTYPES,
    UNCLAIMED,
    View,
    claims,
    itemsize_of,
    new_view,
    size_of,
)
from gpuarray.core.tape import Tape
from gpuarray.kernels._reduce import reduction_of
from gpuarray.kernels._reducers import fold

if TYPE_CHECKING:
    from gpuarray._array import DeviceArray
    from gpuarray.runtime._device import Device
if cython.compiled:
    from cython.cimports.cpython import (  # type: ignore[import-untyped]
        Py_buffer,
        PyObject_GetBuffer,
    )
else:
    Py_buffer = object

_plain_form: list[Any] = []  # holds the rule of promotion, from `register`
_NO_OPERAND = cython.declare(cython.int, len(KEYS))
_INTEGER_TYPES: frozenset[Any] = frozenset([int, *[dtype.type for dtype in dt.INTEGERS]])
# pow(x, 2) is slower than x * x, and rounds differently.
POWERS: dict[Any, Any] = {2: "square", 0.5: "sqrt", -1: "reciprocal", 1: "positive"}
_LEAST_INDEX = cython.declare(object, -(2**62))
_MOST_INDEX = cython.declare(object, 2**62)
_MOST_FACTOR = cython.declare(cython.longlong, 2**31)  # a slice's step times a stride must fit
_SUMS = cython.declare(
    list, [reduction_of(fold("add", dt.accumulator(d)), (), d, d.itemsize) for d in DTYPES]
)


def register(array: Any, vector: Any, scalars: Any, plain_form: Any) -> None:
    """Give the core the public classes, and the rule of promotion."""
    classes[:] = Array.__new__, array, vector, *[scalars[dtype.kind] for dtype in DTYPES]
    _plain_form[:] = [plain_form]


@cython.final
@cython.cclass
class _Rule:
    """A function's promotion for one kind of operands: its form, and the codes of its dtypes."""

    form: Any  # None if there is no short path
    exact: Any  # the host's function for known scalars, or None
    first: cython.int
    second: cython.int
    output: cython.int

    def __init__(self, name: Any, keys: Any, capabilities: Any) -> None:
        try:
            self.form = _plain_form[0](name, keys, capabilities)
        except (TypeError, ValueError):
            self.form = None
        if self.form is not None:
            self.first, self.second = CODES[self.form.inputs[0]], CODES[self.form.inputs[-1]]
            self.output = CODES[self.form.output]
            self.exact = exact_function(self.form, capabilities)


@cython.cfunc
def _rule_for(tape: Tape, name: Any, first: cython.int, second: cython.int) -> _Rule:
    rules: list[Any] | None = tape.rules.get(name)
    if rules is None:
        rules = tape.rules[name] = [None] * (len(KEYS) * (len(KEYS) + 1))
    place: cython.Py_ssize_t = first * (_NO_OPERAND + 1) + second
    if rules[place] is None:
        keys = (KEYS[first],) if second == _NO_OPERAND else (KEYS[first], KEYS[second])
        rules[place] = _Rule(name, keys, tape.engine.capabilities)
    rule: _Rule = rules[place]
    return rule


@cython.cfunc
def _operate(
    name: Any, x: Handle, other: Any, reflected: cython.bint, in_place: cython.bint
) -> Any:
    """`x` with an array or a number. None if there is no short path."""
    y: Handle | None = None
    tape: Tape | None = _tape_of(x)
    if tape is None or are_signalled():
        return None
    key: cython.int
    own_code: cython.int
    their_code: cython.int
    if isinstance(other, Handle):
        y = other
        if _tape_of(y) is not tape:
            return None
        key, other = y.code, number_of(y)
    else:
        key = KEY_CODES.get(type(other), -1)
        if key < 0:
            return None
    rule = _rule_for(tape, name, key, x.code) if reflected else _rule_for(tape, name, x.code, key)
    if rule.form is None:
        return None
    own_code, their_code = (rule.second, rule.first) if reflected else (rule.first, rule.second)
    mine = number_of(x)
    shape, theirs_shape = _shape_of(x), () if y is None else _shape_of(y)
    shape = broadcast(theirs_shape, shape) if reflected else broadcast(shape, theirs_shape)
    if in_place and not (rule.output == own_code == x.code and shape == _shape_of(x)):
        return None
    with tape.engine.lock:
        if mine is not None and other is not None and rule.exact is not None:
            a, b = operand_as(tape, mine, x.code, own_code), operand_as(tape, other, key, own_code)
            if a is not None and b is not None:
                a = rule.exact(b, a) if reflected else rule.exact(a, b)
                if (a := result_as(tape, a, rule.output)) is not None:
                    return known_scalar(tape, rule.output, a)
        if in_place:
            tape.begin_effect(size_of(shape))
        else:
            tape.make_room()
        theirs: View | None = None if other is None else constant_of(tape, other, key, their_code)
        if theirs is None:
            if y is None:
                return None
            y = _in_dtype(tape, y, their_code)
            theirs = y.seen
        own: View | None = None if mine is None else constant_of(tape, mine, x.code, own_code)
        if own is None:
            x = _in_dtype(tape, x, own_code)
            own = x.seen
        views = (theirs, own) if reflected else (own, theirs)
        found = mapped(tape, rule.form, rule.output, views, shape, None, not shape)
        if not in_place:
            return publish(tape, found)
        if _is_replaceable(own) and own.strides == found.seen.strides:
            publish(tape, found)
            x.seen, x.claim = found.seen, found.claim
        else:
            write(tape, ((own, found.seen),))
        return x


@cython.cfunc
@cython.inline
def _tape_of(x: Handle) -> Tape | None:
    if x.tape is None:
        view_of(x)
    return x.tape


@cython.cfunc
@cython.inline
def _shape_of(x: Handle) -> tuple[Any, ...]:
    return () if x.is_scalar else view_of(x).shape


@cython.cfunc
@cython.inline
def _in_dtype(tape: Tape, x: Handle, code: cython.int) -> Handle:
    view = view_of(x)
    return x if view.code == code else converted(tape, view, code)


@cython.cfunc
def _is_replaceable(view: View) -> cython.bint:
    """Whether one array alone shows a pending value that has notes. An update then gives that
    array a new storage, so the notes still hold for the old one, as `x[mask] += 1` needs."""
    storage = view.storage
    alone: cython.bint = view.whole and claims(storage) == UNCLAIMED + 1
    return alone and storage.loan is None and bool(storage.notes)


@cython.cfunc
def _operate_alone(name: Any, x: Handle) -> Any:
    tape: Tape | None = _tape_of(x)
    if tape is None or are_signalled():
        return None
    rule = _rule_for(tape, name, x.code, _NO_OPERAND)
    if rule.form is None:
        return None
    with tape.engine.lock:
        number = None if rule.exact is None else number_of(x)
        number = None if number is None else operand_as(tape, number, x.code, rule.first)
        number = None if number is None else result_as(tape, rule.exact(number), rule.output)
        if number is not None:
            return known_scalar(tape, rule.output, number)
        tape.make_room()
        x = _in_dtype(tape, x, rule.first)
        own: View = x.seen
        return publish(
            tape, mapped(tape, rule.form, rule.output, (own,), own.shape, None, not own.shape)
        )


@cython.cfunc
def _dot(x: Handle, other: Any) -> Any:
    """Of two vectors of one length and one dtype. None if there is no short path."""
    if not isinstance(other, Handle) or host_scalar_threads or are_signalled():
        return None
    y: Handle = other
    a, b = view_of(x), view_of(y)
    tape: Tape = x.tape
    if y.tape is not tape or a.code != b.code or a.code == FLOAT16:
        return None
    if len(a.shape) != 1 or len(b.shape) != 1 or a.size != b.size or a.size == 0:
        return None
    form = _rule_for(tape, "multiply", a.code, a.code).form
    with tape.engine.lock:
        tape.make_room()
        products = mapped(tape, form, a.code, (a, b), a.shape, None, False)
        tape.begin_effect(a.size)
        return reduced(tape, _SUMS[a.code], a.code, products.seen, (), (), (1, a.offset), True)


def quick_dot(x: Any, y: Any) -> Any:
    return _dot(x, y) if isinstance(x, Handle) else None


def quick(name: Any, arguments: tuple[Any, ...]) -> Any:
    """The function `name` of one or two operands. None if there is no short path."""
    if isinstance(arguments[0], Handle):
        if len(arguments) == 1:
            return _operate_alone(name, arguments[0])
        return _operate(name, arguments[0], arguments[1], False, False)
    if len(arguments) == 2 and isinstance(arguments[1], Handle):
        return _operate(name, arguments[1], arguments[0], True, False)
    return None


@cython.cfunc
def _binary(name: Any, x: Any, other: Any, reflected: cython.bint) -> Any:
    found = _operate(name, x, other, reflected, False)
    return x._operate(name, other, reflected) if found is None else found


@cython.cfunc
def _update(name: Any, x: Handle, other: Any) -> Any:
    """A scalar is a value, so Python rebinds its name."""
    _tape_of(x)
    found = _operate(name, x, other, False, not x.is_scalar) if x.may_write else None
    array: Any = x
    return array._update(name, other) if found is None else found


@cython.cfunc
def _unary(name: Any, x: Any) -> Any:
    found = _operate_alone(name, x)
    return x._operate_alone(name) if found is None else found


@cython.cfunc
def _indexed(view: View, key: Any) -> View | None:
    """For integers, slices, None and an ellipsis. None for any other key, or a wrong one.

    If the key picks one element, rather than a view without axes, the result has `table` set as
    a sign to the caller, who clears it.
    """
    items: tuple[Any, ...] = key if type(key) is tuple else (key,)
    axes: cython.Py_ssize_t = len(view.shape)
    axis: cython.Py_ssize_t = 0
    used: cython.Py_ssize_t = 0
    ellipses: cython.Py_ssize_t = 0
    offset: cython.longlong = view.offset
    length: cython.longlong
    stride: cython.longlong
    start: cython.longlong
    stop: cython.longlong
    step: cython.longlong
    for item in items:
        if type(item) is int or type(item) is slice or _is_integer(item):
            used += 1
        elif item is Ellipsis:
            ellipses += 1
        elif item is not None:
            return None
    if used > axes or ellipses > 1 or axes + len(items) > 64:
        return None
    shape: tuple[Any, ...] = ()
    strides: tuple[Any, ...] = ()
    for item in items:
        if item is None:
            shape += (1,)
            strides += (0,)
        elif item is Ellipsis:
            shape += view.shape[axis : axis + axes - used]
            strides += view.strides[axis : axis + axes - used]
            axis += axes - used
        elif type(item) is slice:
            length, stride = view.shape[axis], view.strides[axis]
            part: slice = item
            first, last = part.start, part.stop
            if part.step is None and _fits_a_word(first) and _fits_a_word(last):
                start, step = _bound(first, 0, length), 1
                length = max(0, _bound(last, length, length) - start)
            else:
                first, last, every = part.indices(length)
                if abs(every) >= _MOST_FACTOR or abs(stride) >= _MOST_FACTOR:
                    return None
                start, stop, step = first, last, every
                length = max(0, (stop - start + step - (1 if step > 0 else -1)) // step)
            shape += (length,)
            strides += (stride * step if length else stride,)
            offset += start * stride if length else 0
            axis += 1
        else:
            index = item if type(item) is int else item.__index__()
            if not _fits_a_word(index):
                return None
            start, length, stride = index, view.shape[axis], view.strides[axis]
            if not -length <= start < length:
                return None
            offset += (start + length if start < 0 else start) * stride
            axis += 1
    if axis < axes:
        shape, strides = shape + view.shape[axis:], strides + view.strides[axis:]
    if shape or ellipses:
        return restrided(view, shape, strides, offset)
    element = new_view(view.storage, view.code, (), (), offset)
    element.table = True
    return element


@cython.cfunc
def _is_integer(item: Any) -> cython.bint:
    """One of NumPy's, or a scalar that the host has."""
    if not isinstance(item, Handle):
        return type(item) in _INTEGER_TYPES
    x: Handle = item
    return number_of(x) is not None and 0 < x.code < FLOAT16


@cython.cfunc
@cython.inline
def _fits_a_word(bound: Any) -> cython.bint:
    return bound is None or (type(bound) is int and _LEAST_INDEX < bound < _MOST_INDEX)


@cython.cfunc
@cython.inline
def _bound(bound: Any, default: cython.longlong, length: cython.longlong) -> cython.longlong:
    if bound is None:
        return default
    place: cython.longlong = bound
    return max(0, place + length) if place < 0 else min(place, length)


@cython.cfunc
def restrided(
    view: View, shape: tuple[Any, ...], strides: tuple[Any, ...], offset: cython.longlong
) -> View:
    if view.whole and offset == 0 and shape == view.shape and strides == view.strides:
        return view
    return new_view(view.storage, view.code, shape, strides, offset)


@cython.cfunc
def _assign(x: Handle, target: View, value: Any) -> cython.bint:
    """False if there is no short path."""
    tape: Tape = x.tape
    source: View | None = None
    y: Handle | None = None
    key: cython.int
    if isinstance(value, Handle):
        y = value
        if _tape_of(y) is not tape:
            return False
        key, value = y.code, number_of(y)
    else:
        key = KEY_CODES.get(type(value), -1)
        if key < 0:
            return False
    with tape.engine.lock:
        source = None if value is None else constant_of(tape, value, key, target.code)
        if source is None:
            if y is None or key != target.code:
                return False
            source, value = view_of(y), None
            if source.shape and source.shape != target.shape:
                return False
            same_start = source.storage is target.storage and source.offset == target.offset
            if same_start and source.shape == target.shape and source.strides == target.strides:
                return True  # the end of `x[1:] += y`
        tape.begin_effect(target.size)
        cache = target.storage.cache
        write(tape, ((target, source),))
        if cache is not None and value is not None and not target.shape:
            keep_current(cache, target, value)
    return True


@cython.cclass
class Array(Handle):
    __slots__ = ("owner",)

    owner: Any  # the base. It has the same storage, so holding it keeps no more memory or work.

    @property
    def base(self) -> "DeviceArray | None":
        """The array that this is a view of, or None if it owns its elements."""
        return _base_of(self)

    @property
    def shape(self) -> Shape:
        """The length of each axis. Setting it reshapes in place, if that needs no copy."""
        return _shape_of(self)

    @shape.setter
    def shape(self, shape: Any) -> None:
        array: Any = self
        array._set_shape(shape)

    @property
    def dtype(self) -> DType:
        """The type of the elements, as one of NumPy's dtypes."""
        _tape_of(self)
        return DTYPES[self.code]

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(_shape_of(self))

    @property
    def size(self) -> int:
        """The number of elements."""
        return view_of(self).size

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return itemsize_of(view_of(self).code)

    @property
    def device(self) -> "Device":
        """The device that holds the elements."""
        return _tape_of(self).engine.device

    @property
    def _steps(self) -> Strides:
        """The strides, in elements."""
        return view_of(self).strides

    @property
    def _offset(self) -> int:
        return view_of(self).offset

    @property
    def _whole(self) -> bool:
        """Whether this shows all of its storage, as that was made."""
        return view_of(self).whole

    @property
    def _writeable(self) -> bool:
        view_of(self)
        return self.may_write

    @_writeable.setter
    def _writeable(self, value: Any) -> None:
        self.may_write = value

    @property
    def _unpickled(self) -> Any:
        """The state of an array that hasn't reached a device, or else None."""
        return self.claim if self.seen is None and not self.is_scalar else None

    @_unpickled.setter
    def _unpickled(self, state: Any) -> None:
        self.seen, self.tape, self.claim, self.is_scalar = None, None, state, False

    def _become(self, other: Handle) -> None:
        array: Any = self
        self.seen, self.claim, self.tape = view_of(other), other.claim, other.tape
        self.may_write, self.is_scalar, self.code = other.may_write, other.is_scalar, other.code
        array.__class__ = type(other)

    def _as_base_of(self, result: Any) -> "DeviceArray":
        """`result`, which gets its `base` if it is a view of this array."""
        _set_base_if_view(result, self)
        return result

    def _alias(self, scalar: cython.bint = False) -> "DeviceArray":
        """Another object for the same view."""
        view = view_of(self)
        return handle(self.tape, view, self.may_write, scalar)

    def _read_only(self) -> "DeviceArray":
        view = view_of(self)
        return handle(self.tape, view, False, False)

    def _restrided(self, shape: Any, strides: Any, move: Any = 0) -> "DeviceArray":
        view = view_of(self)
        return handle(
            self.tape, restrided(view, shape, strides, view.offset + move), self.may_write, False
        )

    def _viewed(
        self, dtype: Any, shape: Any, strides: Any, offset: Any, writeable: Any = True
    ) -> "DeviceArray":
        """Any view of the same storage. Strides and the offset count elements of `dtype`."""
        own = view_of(self)
        if CODES[dtype] == own.code:
            return handle(self.tape, restrided(own, shape, strides, offset), writeable, False)
        return handle(
            self.tape, new_view(own.storage, CODES[dtype], shape, strides, offset), writeable, False
        )

    # The buffer protocol, in Cython's spelling. From 3.12, Python finds `__buffer__` by itself.

    def __getbuffer__(self, buffer: cython.pointer[Py_buffer], flags: cython.int) -> None:
        array: Any = self
        PyObject_GetBuffer(array.__buffer__(flags), buffer, flags)

    def __releasebuffer__(self, buffer: cython.pointer[Py_buffer]) -> None:
        """That this exists tells C code that the bytes last only while it holds the buffer."""

    def __len__(self) -> int:
        shape = view_of(self).shape
        if not shape:
            raise TypeError("len() of a 0-d array")
        return shape[0]

    def __bool__(self) -> bool:
        if _shape_of(self) and self.size != 1:
            raise ValueError(
                f"the truth value of an array of {self.size} elements is ambiguous; "
                "use x.any() or x.all()"
            )
        return bool(read(self))

    def _number(self) -> Any:
        if _shape_of(self):
            raise TypeError(f"only a 0-d array converts to a number, not shape {self.shape}")
        return read(self)

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __index__(self) -> int:
        if _tape_of(self) is None or not 0 < self.code < FLOAT16:
            raise TypeError(f"only an integer array can be an index, not one of {self.dtype}")
        return self._number()

    def __getitem__(self, key: Any) -> "DeviceArray":
        view = view_of(self)
        part: View | None = None if self.is_scalar or host_scalar_threads else _indexed(view, key)
        if part is None:
            array: Any = self
            found = array._get(key)
            _set_base(found, (self,), None)
            return found
        if not part.table:
            shown: Any = handle(self.tape, part, self.may_write, False)
            _set_base_if_view(shown, self)
            return shown
        part.table = False
        tape: Tape = self.tape
        number = None if view.storage.cache is None else cached(part)
        if number is not None and number == number:
            return known_scalar(tape, part.code, number)
        with tape.engine.lock:
            tape.make_room()
            return publish(
                tape,
                mapped(tape, CONVERSIONS[part.code][part.code], part.code, (part,), (), (), True),
            )

    def __setitem__(self, key: Any, value: Any) -> None:
        view = view_of(self)
        array: Any = self
        if type(key) is int and len(view.shape) > 1:
            array._check_row_write(sys._getframe(0 if cython.compiled else 1))
        part: View | None = _indexed(view, key) if self.may_write and not are_signalled() else None
        if part is not None:
            part.table = False
        if part is None or not _assign(self, part, value):
            array._set(key, value)

    def __delitem__(self, key: Any) -> None:
        raise ValueError("elements can't be deleted; gp.delete gives a copy without them")

    def __pow__(self, other: Any) -> "DeviceArray":
        if (
            (type(other) is int or type(other) is float)
            and _tape_of(self) is not None
            and self.code >= FLOAT16
        ):
            found = _operate_alone(POWERS[other], self) if other in POWERS else None
            if found is not None:
                return found
        return _binary("power", self, other, False)

    def __add__(self, other: Any) -> "DeviceArray":
        return _binary("add", self, other, False)

    def __radd__(self, other: Any) -> "DeviceArray":
        return _binary("add", self, other, True)

    def __iadd__(self, other: Any) -> "DeviceArray":
        return _update("add", self, other)

    def __sub__(self, other: Any) -> "DeviceArray":
        return _binary("subtract", self, other, False)

    def __rsub__(self, other: Any) -> "DeviceArray":
        return _binary("subtract", self, other, True)

    def __isub__(self, other: Any) -> "DeviceArray":
        return _update("subtract", self, other)

    def __mul__(self, other: Any) -> "DeviceArray":
        return _binary("multiply", self, other, False)

    def __rmul__(self, other: Any) -> "DeviceArray":
        return _binary("multiply", self, other, True)

    def __imul__(self, other: Any) -> "DeviceArray":
        return _update("multiply", self, other)

    def __truediv__(self, other: Any) -> "DeviceArray":
        return _binary("divide", self, other, False)

    def __rtruediv__(self, other: Any) -> "DeviceArray":
        return _binary("divide", self, other, True)

    def __itruediv__(self, other: Any) -> "DeviceArray":
        return _update("divide", self, other)

    def __floordiv__(self, other: Any) -> "DeviceArray":
        return _binary("floor_divide", self, other, False)

    def __rfloordiv__(self, other: Any) -> "DeviceArray":
        return _binary("floor_divide", self, other, True)

    def __ifloordiv__(self, other: Any) -> "DeviceArray":
        return _update("floor_divide", self, other)

    def __mod__(self, other: Any) -> "DeviceArray":
        return _binary("remainder", self, other, False)

    def __rmod__(self, other: Any) -> "DeviceArray":
        return _binary("remainder", self, other, True)

    def __imod__(self, other: Any) -> "DeviceArray":
        return _update("remainder", self, other)

    def __rpow__(self, other: Any) -> "DeviceArray":
        return _binary("power", self, other, True)

    def __ipow__(self, other: Any) -> "DeviceArray":
        return _update("power", self, other)

    def __and__(self, other: Any) -> "DeviceArray":
        return _binary("bitwise_and", self, other, False)

    def __rand__(self, other: Any) -> "DeviceArray":
        return _binary("bitwise_and", self, other, True)

    def __iand__(self, other: Any) -> "DeviceArray":
        return _update("bitwise_and", self, other)

    def __or__(self, other: Any) -> "DeviceArray":
        return _binary("bitwise_or", self, other, False)

    def __ror__(self, other: Any) -> "DeviceArray":
        return _binary("bitwise_or", self, other, True)

    def __ior__(self, other: Any) -> "DeviceArray":
        return _update("bitwise_or", self, other)

    def __xor__(self, other: Any) -> "DeviceArray":
        return _binary("bitwise_xor", self, other, False)

    def __rxor__(self, other: Any) -> "DeviceArray":
        return _binary("bitwise_xor", self, other, True)

    def __ixor__(self, other: Any) -> "DeviceArray":
        return _update("bitwise_xor", self, other)

    def __lshift__(self, other: Any) -> "DeviceArray":
        return _binary("left_shift", self, other, False)

    def __rlshift__(self, other: Any) -> "DeviceArray":
        return _binary("left_shift", self, other, True)

    def __ilshift__(self, other: Any) -> "DeviceArray":
        return _update("left_shift", self, other)

    def __rshift__(self, other: Any) -> "DeviceArray":
        return _binary("right_shift", self, other, False)

    def __rrshift__(self, other: Any) -> "DeviceArray":
        return _binary("right_shift", self, other, True)

    def __irshift__(self, other: Any) -> "DeviceArray":
        return _update("right_shift", self, other)

    def __eq__(self, other: Any) -> "DeviceArray":  # type: ignore[override]
        return _binary("equal", self, other, False)

    def __ne__(self, other: Any) -> "DeviceArray":  # type: ignore[override]
        return _binary("not_equal", self, other, False)

    def __lt__(self, other: Any) -> "DeviceArray":
        return _binary("less", self, other, False)

    def __le__(self, other: Any) -> "DeviceArray":
        return _binary("less_equal", self, other, False)

    def __gt__(self, other: Any) -> "DeviceArray":
        return _binary("greater", self, other, False)

    def __ge__(self, other: Any) -> "DeviceArray":
        return _binary("greater_equal", self, other, False)

    def __matmul__(self, other: Any) -> "DeviceArray":
        array: Any = self
        found = _dot(self, other)
        return array._multiply_matrices(other, False) if found is None else found

    def __rmatmul__(self, other: Any) -> "DeviceArray":
        array: Any = self
        return array._multiply_matrices(other, True)

    def __neg__(self) -> "DeviceArray":
        return _unary("negative", self)

    def __pos__(self) -> "DeviceArray":
        return _unary("positive", self)

    def __abs__(self) -> "DeviceArray":
        return _unary("absolute", self)

    def __invert__(self) -> "DeviceArray":
        return _unary("invert", self)


@cython.cfunc
@cython.inline
def _base_of(x: Array) -> Any:
    return x.owner if cython.compiled else getattr(x, "owner", None)  # `handle` leaves it unset


@cython.cfunc
def _set_base_if_view(x: Array, source: Array) -> cython.bint:
    """Set the base of `x` if it is `source` or a view of it, and say whether it is."""
    if x is source:
        return True
    if x.seen is None or source.seen is None or x.seen.storage is not source.seen.storage:
        return False
    base = _base_of(source)
    if base is not x and not source.is_scalar:
        x.owner = source if base is None else base
    return True


@cython.cfunc
def _find_base_among(x: Array, values: Any) -> cython.bint:
    for value in values:
        if isinstance(value, Array) and _set_base_if_view(x, value):
            return True
        if type(value) is tuple and _find_base_among(x, value):
            return True
    return False


@cython.cfunc
def _base_holders(x: Array) -> cython.Py_ssize_t:
    return sys.getrefcount(x.owner)


@cython.cfunc
def _set_base(result: Any, arguments: tuple[Any, ...], options: dict[Any, Any] | None) -> None:
    if not isinstance(result, Array):
        return
    x: Array = result
    if _find_base_among(x, arguments) or (options and _find_base_among(x, options.values())):
        return
    if _base_of(x) is not None and _base_holders(x) == _ONE_HOLDER:
        x.owner = None  # it is a view of a step within the call, which nothing else shows


def with_bases(function: Any, arguments: tuple[Any, ...], options: dict[Any, Any]) -> Any:
    """`function(arguments, options)`, where only a view of the caller's arrays has a `base`."""
    result = function(arguments, options)
    if isinstance(result, (list, tuple)):
        for item in result:
            _set_base(item, arguments, options)
    else:
        _set_base(result, arguments, options)
    return result


@cython.cclass
class Answering:
    """Calling it calls `answer(arguments, options)`, without the cost of a Python frame."""

    _answer: Any

    def __init__(self, answer: Any) -> None:
        self._answer = answer

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._answer(arguments, options)


@cython.cfunc
def _holders_of_a_private_base() -> cython.Py_ssize_t:
    """What `_base_holders` gives if only the view holds its base. It differs once compiled."""
    x: Array = Array.__new__(Array)
    x.owner = object()
    return _base_holders(x)


_ONE_HOLDER = cython.declare(cython.Py_ssize_t, _holders_of_a_private_base())
