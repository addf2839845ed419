"""The classes of 0-d results that stand where NumPy gives a scalar.

Each kind of dtype has its own, so that `numbers` can tell them apart as it does NumPy's scalars.
"""

import math
import numbers
from typing import Any

from gpuarray._array import DeviceArray


class DeviceScalar(DeviceArray):
    """A value: it can't be written, and later writes to its source don't change it."""

    __slots__ = ()
    _scalar = True

    @property
    def _values(self) -> Any:
        """What pandas takes in place of the result of an aggregation."""
        return self.get()[()]


class DeviceComplex(DeviceScalar):
    __slots__ = ()


class DeviceReal(DeviceScalar):
    __slots__ = ()

    def as_integer_ratio(self) -> tuple[int, int]:
        return self._real().as_integer_ratio()

    def __floor__(self) -> int:
        return math.floor(self._real())

    def __ceil__(self) -> int:
        return math.ceil(self._real())

    def _real(self) -> float:
        number: float = self.item()
        return number


class DeviceInteger(DeviceReal):
    __slots__ = ()
    denominator = 1

    @property
    def numerator(self) -> int:
        return int(self)

    def bit_count(self) -> int:
        return int(self).bit_count()


numbers.Complex.register(DeviceComplex)
numbers.Real.register(DeviceReal)
numbers.Integral.register(DeviceInteger)

# By the dtype's kind. NumPy's bool is no number.
CLASSES: dict[str, type[DeviceArray]] = {
    "b": DeviceScalar,
    "i": DeviceInteger,
    "u": DeviceInteger,
    "f": DeviceReal,
    "c": DeviceComplex,
}
