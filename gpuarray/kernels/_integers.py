"""Integers that remember how they were computed, so that a plan can be replayed on other data.

The planner and the skeletons do their arithmetic on these as on `int`. Each operation becomes a
step of a small program, which the core runs. Each branch on a value, and each use of one as a
real `int`, becomes a condition in that program. So a plan can't rely on a fact without testing it.
"""

import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

# A step is one of these and two operands, which are places unless noted. Its result has the next
# place after the data and the earlier steps.
(
    LITERAL,  # the first operand is a number
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MODULO,
    LESS,
    AT_MOST,
    EQUAL,
    UNEQUAL,
    AND,
    OR,
    LEAST,
    GREATEST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    BIT_LENGTH,
    RECIPROCAL,
    EXPECT,  # a condition: the first operand has the value of the second, which is a number
    SAME,  # a condition: the operands are equal
) = range(20)
LARGEST = 2**62  # a step with a larger result fails like a condition, so nothing wraps

Step: TypeAlias = tuple[int, int, int]


class TooLarge(ArithmeticError):
    """A step's result is beyond what the core computes with."""


class Trace:
    """The program so far, for `words` words of data."""

    def __init__(self, words: int) -> None:
        self.words = words
        self._places: dict[Step, int] = {}

    def place(self, code: int, a: int, b: int) -> int:
        return self._places.setdefault((code, a, b), self.words + len(self._places))

    def place_of(self, number: "int | Integer") -> int:
        return number.place if type(number) is Integer else self.place(LITERAL, int(number), 0)

    def program(self, wanted: Iterable[int]) -> tuple[list[Step], dict[int, int]]:
        """The steps that the conditions and the places `wanted` need, and each place's new one."""
        needed = set(wanted)
        for (code, a, b), place in reversed(self._places.items()):
            if code >= EXPECT or place in needed:
                needed.update((place, *(a, b)[: _places_read(code)]))
        moved = {place: place for place in range(self.words)}
        steps: list[Step] = []
        for (code, a, b), place in self._places.items():
            if place in needed:
                moved[place], read = self.words + len(steps), _places_read(code)
                steps.append((code, moved[a] if read else a, moved[b] if read > 1 else b))
        return steps, moved


def _places_read(code: int) -> int:
    return {LITERAL: 0, EXPECT: 1}.get(code, 2)


def _step(code: int, function: Callable[[int, int], int], a: Any, b: Any) -> Any:
    if type(a) is not Integer and type(b) is not Integer:
        return function(a, b)
    if not (isinstance(a, (int, Integer)) and isinstance(b, (int, Integer))):
        return NotImplemented
    trace = a.trace if isinstance(a, Integer) else b.trace  # type: ignore[union-attr]
    x, y = (n.value if isinstance(n, Integer) else n for n in (a, b))
    value = int(function(x, y))
    if max(abs(x), abs(y), abs(value) * (code != RECIPROCAL)) > LARGEST:
        raise TooLarge
    first, second = trace.place_of(a), trace.place_of(b)
    if first == second and code in (SUBTRACT, LESS, AT_MOST, EQUAL, UNEQUAL):
        return value
    return Integer(trace, trace.place(code, first, second), value, LESS <= code <= UNEQUAL)


def _operator(code: int, function: Callable[[int, int], int], neutral: int | None = None) -> Any:
    def method(self: "Integer", other: Any) -> Any:
        if type(other) is int and other == neutral:
            return self
        if code == MULTIPLY and type(other) is int and not other:
            return 0
        return _step(code, function, self, other)

    return method


def _reflected(code: int, function: Callable[[int, int], int]) -> Any:
    return lambda self, other: _step(code, function, other, self)


class Integer:
    """It has no hash, since a cache would hand it to another trace. `int` gives one that has."""

    __slots__ = ("is_truth", "place", "trace", "value")

    def __init__(self, trace: Trace, place: int, value: int, is_truth: bool = False) -> None:
        self.trace, self.place, self.value, self.is_truth = trace, place, value, is_truth

    __add__ = __radd__ = _operator(ADD, operator.add, 0)
    __mul__ = __rmul__ = _operator(MULTIPLY, operator.mul, 1)
    __and__ = __rand__ = _operator(AND, operator.and_)
    __or__ = __ror__ = _operator(OR, operator.or_, 0)
    __sub__, __rsub__ = _operator(SUBTRACT, operator.sub, 0), _reflected(SUBTRACT, operator.sub)
    __floordiv__ = _operator(DIVIDE, operator.floordiv, 1)
    __rfloordiv__ = _reflected(DIVIDE, operator.floordiv)
    __mod__, __rmod__ = _operator(MODULO, operator.mod), _reflected(MODULO, operator.mod)
    __lshift__ = _operator(SHIFT_LEFT, operator.lshift, 0)
    __rlshift__ = _reflected(SHIFT_LEFT, operator.lshift)
    __rshift__ = _operator(SHIFT_RIGHT, operator.rshift, 0)
    __rrshift__ = _reflected(SHIFT_RIGHT, operator.rshift)
    __lt__, __gt__ = _operator(LESS, operator.lt), _reflected(LESS, operator.lt)
    __le__, __ge__ = _operator(AT_MOST, operator.le), _reflected(AT_MOST, operator.le)
    __eq__, __ne__ = _operator(EQUAL, operator.eq), _operator(UNEQUAL, operator.ne)
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return _step(GREATEST, max, self, -self)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def bit_length(self) -> Any:
        return _step(BIT_LENGTH, lambda a, _: a.bit_length(), self, self)

    def __index__(self) -> int:
        self.trace.place(EXPECT, self.place, self.value)
        return self.value

    def __bool__(self) -> bool:
        return bool(int(self if self.is_truth else self != 0))

    def __repr__(self) -> str:
        return repr(int(self))


def least(a: int, b: int) -> int:
    """`min` without a condition, so one plan serves both cases."""
    result: int = _step(LEAST, min, a, b)
    return result


def greatest(a: int, b: int) -> int:
    result: int = _step(GREATEST, max, a, b)
    return result


def reciprocal(divisor: int, bits: int) -> int:
    """The multiplier of Granlund and Montgomery's division, as a signed word."""
    result: int = _step(RECIPROCAL, _reciprocal, divisor, bits)
    return result


def _reciprocal(divisor: int, bits: int) -> int:
    multiplier = (((1 << (divisor - 1).bit_length()) - divisor) << bits) // divisor + 1
    return multiplier - (1 << 64) if multiplier >> 63 else multiplier


def identity(*numbers: int) -> Hashable:
    """A key that is the same only for numbers that are equal on all data. It adds no condition."""
    return tuple([(n.place,) if isinstance(n, Integer) else n for n in numbers])
