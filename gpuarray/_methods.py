"""The methods of `numpy.ndarray` that are calls of a public function."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gpuarray import core, primitives
from gpuarray.interop._publishing import namespaces

if TYPE_CHECKING:
    from gpuarray._array import DeviceArray


def public(name: str) -> Callable[..., "DeviceArray"]:
    function: Callable[..., DeviceArray] = namespaces["gpuarray"][name]
    return function


def _function(name: str) -> Callable[..., "DeviceArray"]:
    def method(self: "DeviceArray", /, *arguments: Any, **options: Any) -> Any:
        return namespaces["gpuarray"][name](self, *arguments, **options)

    method.__name__, method.__doc__ = name, f"The same as `gpuarray.{name}(self, ...)`."
    return method


_choose, _compress, _partition, _sort = map(_function, ["choose", "compress", "partition", "sort"])


class NumericMethods(core.array.Array):
    __slots__ = ()

    all = _function("all")
    any = _function("any")
    argmax = _function("argmax")
    argmin = _function("argmin")
    argpartition = _function("argpartition")
    argsort = _function("argsort")
    clip = _function("clip")
    cumprod = _function("cumprod")
    cumsum = _function("cumsum")
    diagonal = _function("diagonal")
    max = _function("max")
    mean = _function("mean")
    min = _function("min")
    nonzero: Callable[..., Any] = _function("nonzero")
    prod = _function("prod")
    put: Callable[..., Any] = _function("put")
    repeat = _function("repeat")
    round = _function("round")
    searchsorted = _function("searchsorted")
    squeeze = _function("squeeze")
    std = _function("std")
    sum = _function("sum")
    swapaxes = _function("swapaxes")
    take = _function("take")
    trace = _function("trace")
    var = _function("var")

    def choose(self, *choices: Any, out: Any = None, mode: str = "raise") -> Any:
        """The same as `gpuarray.choose(self, choices)`, whose choices may come one by one."""
        return _choose(self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(self, condition: Any, axis: int | None = None, out: Any = None) -> Any:
        """The same as `gpuarray.compress(condition, self, axis, out)`."""
        return _compress(condition, self, axis, out)

    def sort(self: Any, axis: int = -1, *arguments: Any, **options: Any) -> None:
        """Sort in place, with the options of `gpuarray.sort`."""
        with primitives.atomic(self.device):
            self[...] = _sort(self, operator.index(axis), *arguments, **options)

    def partition(self: Any, kth: Any, axis: int = -1, *arguments: Any, **options: Any) -> None:
        """Partition in place, with the options of `gpuarray.partition`."""
        with primitives.atomic(self.device):
            self[...] = _partition(self, kth, operator.index(axis), *arguments, **options)
