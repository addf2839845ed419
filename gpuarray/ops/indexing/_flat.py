"""`x.flat`."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray import _layout, primitives
from gpuarray.ops.indexing import _keys, _putting, _selecting, _taking
from gpuarray.primitives import DeviceArray


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[["FlatIterator", object], Any]:
    return lambda self, other: compare(self.copy(), other)


class FlatIterator:
    """An array's elements in C order, for iteration, indexing and assignment.

    Indexing gives copies. An assigned value is repeated as needed.

    >>> x = gp.zeros((2, 2), dtype=int)
    >>> x.flat[::3] = 7
    >>> x.tolist()
    [[7, 0], [0, 7]]
    """

    __slots__ = ("_base", "_elements", "_index")

    def __init__(self, x: DeviceArray) -> None:
        self._base = x
        self._index = 0
        self._elements: Iterator[DeviceArray] | None = None

    @property
    def base(self) -> DeviceArray:
        return self._base

    @property
    def index(self) -> int:
        """The flat position of the next element."""
        return self._index

    @property
    def coords(self) -> tuple[int, ...]:
        """The indices of the next element."""
        return self._coordinates(self._index)

    def copy(self) -> DeviceArray:
        """The elements as a new vector."""
        return self._base.flatten()

    def __len__(self) -> int:
        return self._base.size

    def __iter__(self) -> "FlatIterator":
        return self

    def __next__(self) -> DeviceArray:
        if self._elements is None:
            vector = self._vector()
            self._elements = _rows_elements(self._base if vector is None else vector)
        element = next(self._elements)
        self._index += 1
        return element

    def __getitem__(self, key: Any, /) -> DeviceArray:
        key, vector = self._checked(key), self._vector()
        if isinstance(key, int):
            return self._base[self._coordinates(key)]
        if isinstance(key, slice) and vector is not None:
            return vector[key].copy()
        with primitives.atomic(self._base.device):
            return _taking.take(self._base, self._positions(key))

    def __setitem__(self, key: Any, value: Any, /) -> None:
        if type(key) is tuple and not key:
            raise IndexError("x.flat[()] can't be assigned; write to x.flat[...]")
        key, vector = self._checked(key), self._vector()
        if isinstance(key, int):
            self._base[self._coordinates(key)] = value
        elif isinstance(key, slice) and vector is not None:
            _putting.fill_cyclically(vector[key], value)
        else:
            with primitives.atomic(self._base.device):
                _putting.put(self._base, self._positions(key), value)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self._base.__array__(dtype, copy).reshape(-1)

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def _vector(self) -> DeviceArray | None:
        """The elements as a view, if they are evenly spaced."""
        view, shape = self._base, (len(self),)
        strides = _layout.reshaped_strides(view.shape, view._steps, shape)
        return None if strides is None else view._restrided(shape, strides)

    def _coordinates(self, position: int) -> tuple[int, ...]:
        coordinates = []
        for step in _layout.dense_strides(self._base.shape):
            coordinate, position = divmod(position, step)
            coordinates.append(coordinate)
        return tuple(coordinates)

    def _checked(self, key: Any) -> Any:
        """A position from 0, a slice, or an array of integers or booleans."""
        if isinstance(key, tuple):
            if len(key) > 1:
                raise IndexError(f"x.flat takes one index, not {len(key)}")
            key = key[0] if key else ...
        if key is Ellipsis or isinstance(key, slice):
            return slice(None) if key is Ellipsis else key
        index = _keys.integer_or_array(self._base, key)
        if isinstance(index, int):
            return _keys.position(index, 0, len(self))
        if index.dtype.kind == "b" and index.shape != (len(self),):
            raise IndexError(f"a mask of shape {index.shape} doesn't match {len(self)} elements")
        return index

    def _positions(self, key: Any) -> Any:
        if isinstance(key, slice):
            return _putting.positions(self._base, range(len(self))[key])
        if key.dtype.kind != "b":
            return key
        return np.flatnonzero(key) if isinstance(key, np.ndarray) else _selecting.flatnonzero(key)


def _rows_elements(x: DeviceArray) -> Iterator[DeviceArray]:
    for row in np.ndindex(x.shape[:-1]):
        yield from x[row]
