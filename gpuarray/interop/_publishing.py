"""The public objects, which put the device's functions behind the rule of `_rule.py`.

Type checkers and doctests see the device's own functions, which have the same signatures.
"""

from collections.abc import Callable, Iterable
from functools import cache, update_wrapper, wraps
from types import FunctionType
from typing import Any

import numpy as np

from gpuarray import core, primitives
from gpuarray.interop._operators import ASTYPE
from gpuarray.interop._rule import NO_OUTPUT, Call
from gpuarray.ops import _public as ops

# The public modules, by their names.
namespaces: dict[str, dict[str, Any]] = {}


def publish_top_level(namespace: dict[str, Any]) -> None:
    publish(namespace, (name for name in vars(ops) if not name.startswith("_")), np)
    namespace["astype"] = public_function(ASTYPE, "gpuarray")
    for name in "from_dlpack", "promote_types":  # they need no rule
        namespace[name] = binding_like(getattr(np, name), namespace[name])
        namespace[name].__module__ = "gpuarray"


def publish(namespace: dict[str, Any], names: Iterable[str], numpys: object = None) -> None:
    """Replace some of a module's objects. The module `numpys` has NumPy's of the same names."""
    module, aliases = namespace["__name__"], {}
    namespaces[module] = namespace
    for name in names:
        ours, theirs = namespace[name], getattr(numpys, name, None)
        if isinstance(ours, ops.ufunc):
            namespace[name] = _public_ufunc(ours)
        elif isinstance(ours, FunctionType):
            if (ours, theirs) not in aliases:
                aliases[ours, theirs] = public_function(Call(name, ours, theirs), module)
            namespace[name] = aliases[ours, theirs]
        elif name in ("c_", "mgrid", "ogrid", "r_"):
            namespace[name] = _Subscripted(name, ours, theirs)


def public_function(call: Call, module: str) -> Callable[..., Any]:
    def product(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        found = primitives.quick_dot(*arguments) if len(arguments) == 2 and not options else None
        return call.answer(arguments, options) if found is None else found

    answer = product if call.name in ("dot", "matmul") and module == "gpuarray" else call.answer

    @wraps(call.on_device)
    def function(*arguments: Any, **options: Any) -> Any:
        return answer(arguments, options)

    function.__name__ = function.__qualname__ = call.name
    function.__module__ = module  # pickles name a function by its public path
    return binding_like(call.in_numpy, function, answer)


def binding_like(
    numpys: object, function: Callable[..., Any], answer: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """As a class's attribute, `function` gets `self` only if NumPy's does: `sum`, not `array`.

    `answer` is what `function` passes its arguments and options on to, if that is all it does.
    """
    if numpys is None or hasattr(type(numpys), "__get__"):
        return function
    builtin = _Builtin(answer or (lambda arguments, options: function(*arguments, **options)))
    return update_wrapper(builtin, function, updated=())


class _Builtin(core.array.Answering):
    """A function that never becomes a method."""

    __wrapped__: Callable[..., Any]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """With this, `help` and `inspect` take it for a function."""
        return self

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


class _Subscripted:
    def __init__(self, name: str, ours: Any, theirs: Any) -> None:
        self.__doc__ = ours.__doc__
        self._call = Call(name, ours.__getitem__, theirs.__getitem__)

    def __getitem__(self, key: Any) -> Any:
        return self._call.answer((key,), {})


class _Ufunc(ops.ufunc):
    __module__ = "gpuarray"

    def __init__(self, ours: ops.ufunc) -> None:
        name = ours.__name__
        super().__init__(name)
        theirs = getattr(np, name)
        self._call = Call(name, ours, theirs, ufunc=True, written=slice(self.nin, None))
        for method, written in _OUTPUTS.items():
            pair = getattr(ours, method), getattr(theirs, method)
            call = Call(f"{name}.{method}", *pair, ufunc=True, written=written)
            setattr(self, method, public_function(call, "gpuarray"))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if not options and len(arguments) == self.nin:
            result = primitives.quick(self.__name__, arguments)
            if result is not None:
                return result
        return self._call.answer(arguments, options)

    def __eq__(self, other: object, /) -> bool:
        """It equals NumPy's ufunc, which is the one that a user's `__array_ufunc__` is given."""
        return other is self or other is self._in_numpy

    def __hash__(self) -> int:
        return hash(self._in_numpy)


# Where each method's output stands among its positional arguments.
_OUTPUTS = {
    "accumulate": slice(3, 4),
    "at": slice(0, 1),
    "outer": NO_OUTPUT,
    "reduce": slice(3, 4),
    "reduceat": slice(4, 5),
}
_public_ufunc = cache(_Ufunc)
