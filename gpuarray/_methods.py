"""The methods of `numpy.ndarray` that are calls of a public function."""

import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gpuarray import core, primitives
from gpuarray.interop._publishing import namespaces
from gpuarray.ops import _public as ops

if TYPE_CHECKING:
    from gpuarray._array import DeviceArray

_Function = TypeVar("_Function", bound=Callable[..., Any])


def public(name: str) -> Callable[..., "DeviceArray"]:
    """`gpuarray.<name>`, looked up at the call because this module is imported before it exists."""
    function: Callable[..., DeviceArray] = namespaces["gpuarray"][name]
    return function


def _method(function: _Function) -> _Function:
    """A method that calls the public version of `function`, with its signature and summary."""
    name = function.__name__

    def method(self: "DeviceArray", /, *arguments: Any, **options: Any) -> Any:
        return namespaces["gpuarray"][name](self, *arguments, **options)

    signature = inspect.signature(function)
    array, *others = signature.parameters.values()
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    summary = (function.__doc__ or "").partition("\n")[0].replace(f"`{array.name}`", "`self`")
    method.__name__, method.__qualname__ = name, f"DeviceArray.{name}"
    method.__doc__ = f"{summary}\n\nThe same as `gpuarray.{name}(self, ...)`."
    vars(method)["__signature__"] = signature.replace(parameters=[own, *others])
    return cast(_Function, method)


class NumericMethods(core.array.Array):
    __slots__ = ()

    all = _method(ops.all)
    any = _method(ops.any)
    argmax = _method(ops.argmax)
    argmin = _method(ops.argmin)
    argpartition = _method(ops.argpartition)
    argsort = _method(ops.argsort)
    clip = _method(ops.clip)
    cumprod = _method(ops.cumprod)
    cumsum = _method(ops.cumsum)
    diagonal = _method(ops.diagonal)
    max = _method(ops.max)
    mean = _method(ops.mean)
    min = _method(ops.min)
    nonzero = _method(ops.nonzero)
    prod = _method(ops.prod)
    put = _method(ops.put)
    repeat = _method(ops.repeat)
    round = _method(ops.round)
    searchsorted = _method(ops.searchsorted)
    squeeze = _method(ops.squeeze)
    std = _method(ops.std)
    sum = _method(ops.sum)
    swapaxes = _method(ops.swapaxes)
    take = _method(ops.take)
    trace = _method(ops.trace)
    var = _method(ops.var)

    def choose(self, *choices: Any, out: Any = None, mode: str = "raise") -> Any:
        """Take each element from the choice that this array names there; see `gpuarray.choose`.

        The choices come in one sequence, or one by one.
        """
        return public("choose")(self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(self, condition: Any, axis: int | None = None, out: Any = None) -> Any:
        """The slices along `axis` where `condition` is true; see `gpuarray.compress`."""
        return public("compress")(condition, self, axis, out)

    def sort(
        self: Any,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> None:
        """Sort in place, with the options of `gpuarray.sort`."""
        with primitives.atomic(self.device):
            self[...] = public("sort")(
                self, operator.index(axis), kind, order, stable=stable, descending=descending
            )

    def partition(
        self: Any,
        kth: Any,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        descending: bool | None = None,
    ) -> None:
        """Partition in place, with the options of `gpuarray.partition`."""
        with primitives.atomic(self.device):
            self[...] = public("partition")(
                self, kth, operator.index(axis), kind, order, descending=descending
            )
