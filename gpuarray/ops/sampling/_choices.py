"""Choosing and rearranging the items of an array."""

import operator
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import NotForDevice, Shape
from gpuarray.ops import _operands
from gpuarray.ops.creation import _filled
from gpuarray.ops.elementwise import _functions
from gpuarray.ops.indexing import _taking
from gpuarray.ops.ordering import _searching, _sorting
from gpuarray.ops.ordering._weights import as_integers
from gpuarray.ops.sampling import _draws
from gpuarray.ops.sampling._distributions import Distributions
from gpuarray.ops.sampling._integers import integers
from gpuarray.ops.sampling._parameters import parameter, refuse, widened
from gpuarray.ops.scans import _cumulative
from gpuarray.primitives import DeviceArray

_MOST_TO_SORT = 4096  # items; more are permuted by a cipher, which needs no pass over memory


class Choices(Distributions):
    """Items that no device holds, such as strings, come back in a NumPy array."""

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Items of `a` along `axis`, or of `arange(a)`, with the probabilities `p`.

        They come in a random order whether or not `shuffle` asks for one.
        """
        items, count = _population("choice", a, axis)
        shape = () if size is None else _draws.shape_of("choice", size, ())
        taken = prod(shape)
        if count <= 0 and taken:
            raise ValueError("choice: a has no items to choose from")
        if not replace and taken > count:
            raise ValueError(f"choice: can't take {taken} of {count} items without replacement")
        others = None if size is None else [items]
        chances = None if p is None else _chances(p, others, count, 0 if replace else taken)
        if size is None and not isinstance(chances, DeviceArray):
            place = np.random.Generator(self._bits).choice(count, p=chances)
            return place if items is None else items[(*[slice(None)] * (axis % items.ndim), place)]
        with _operands.common_device("choice", (items, chances)):
            if not taken:
                places = _filled.zeros(shape, dt.INT64)
            elif chances is not None:
                places = self._weighted(_draws.real_array(chances), shape, replace)
            elif replace:
                places = integers("choice", self._bits, 0, count, shape, dt.INT64, False)
            else:
                places = self._order(count, taken).reshape(shape)
            return _take(a, items, places, axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A copy of `x` in a random order along `axis`, or of `arange(x)`."""
        items, count = _population("permutation", x, axis)
        count = max(count, 0)
        with _operands.common_device("permutation", (items,)):
            return _take(x, items, self._order(count, count), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put `x` in a random order along `axis`, in place. NumPy shuffles what is on the host."""
        if not isinstance(x, DeviceArray):
            np.random.Generator(self._bits).shuffle(x, axis)
            return
        if not x.ndim:
            raise TypeError("shuffle: x must have at least one axis")
        with primitives.atomic(_operands.writeable_view("shuffle", "x", x).device):
            x[...] = self.permutation(x, axis)

    def _order(self, count: int, taken: int) -> DeviceArray:
        if count > _MOST_TO_SORT:
            device = _operands.common_device("permutation", ())
            return _draws.start_of_permutation(self._bits, device, count, taken)
        return self._orders((count,), 0)[:taken]

    def _orders(self, shape: Shape, axis: int) -> DeviceArray:
        """An independent permutation for each line along `axis`."""
        keys = integers("permutation", self._bits, 0, 2**64, shape, dt.UINT64, False)
        return _sorting.argsort(keys, axis)

    def _weighted(self, chances: DeviceArray, shape: Shape, replace: bool) -> DeviceArray:
        if replace and chances.dtype is dt.FLOAT32:  # whose running sum would skip small chances
            totals, device = _cumulative.cumsum(as_integers(chances)), chances.device
            ends = [(0, dt.UINT64), (totals[-1] - 1, dt.UINT64)]
            tickets = _draws.draw(self._bits, device, "integers", shape, dt.INT64, ends)
            return _searching.searchsorted(totals, tickets, side="right")
        if replace:
            totals = _cumulative.cumsum(chances)
            return _searching.searchsorted(totals / totals[-1], self.random(shape), side="right")
        # Give each item an exponential waiting time whose rate is its chance. The order of those
        # times is that of draws without replacement.
        waits = self.standard_exponential(chances.shape)
        arrivals = _functions.log(waits) - _functions.log(chances)
        return _sorting.argsort(arrivals)[: prod(shape)].reshape(shape)


def _population(name: str, a: Any, axis: int) -> tuple[Any, int]:
    """The items, or None for a range, and their number."""
    items = a if isinstance(a, DeviceArray) else np.asanyarray(a)
    if items.ndim:
        return items, items.shape[normalize_axis_index(axis, items.ndim, name)]
    if items.dtype.kind not in "iu":
        raise ValueError(f"{name}: expected an array or an integer, got {a!r}")
    return None, operator.index(items)


def _chances(p: Any, others: list[Any] | None, count: int, needed: int) -> Any:
    chances = parameter("choice", "p", p, others)
    if np.shape(chances) != (count,):
        raise ValueError(f"choice: p has shape {np.shape(chances)}, but there are {count} items")
    refuse("choice", "p >= 0", ~(chances >= 0))
    tolerance = np.finfo(chances.dtype if chances.dtype.kind == "f" else float).eps ** 0.5
    total = widened(chances).sum()
    refuse("choice", "a p that sums to 1", abs(total - 1) > float(tolerance))
    if needed:
        refuse("choice", f"at least {needed} nonzero entries in p", (chances > 0).sum() < needed)
    return chances


def _take(given: Any, items: Any, places: DeviceArray, axis: int) -> Any:
    if items is None:
        return places
    if isinstance(items, DeviceArray) or type(items) in (np.ndarray, np.memmap):
        with suppress(NotForDevice):
            return _taking.take(given, places, axis, mode="clip")  # which needs no wait for a check
    return items.take(places.get(), axis)
