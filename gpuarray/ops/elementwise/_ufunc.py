"""Element-wise functions as callable objects, one for each row of the operation table."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType, NotForDevice
from gpuarray.kernels._operations import ELEMENTWISE, PAIRS
from gpuarray.kernels._reducers import FOLDABLE
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import COMPARISONS, apply_op, compute, numpys_form, select
from gpuarray.ops._operands import Operand
from gpuarray.ops.elementwise import _exact, _folding
from gpuarray.ops.elementwise._results import evaluate, fit_for_targets, targets_of
from gpuarray.ops.indexing import _combining
from gpuarray.ops.reductions import _folds
from gpuarray.ops.scans import _cumulative
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["ufunc"]


class ufunc:
    """The class of the element-wise functions, such as `add` and `sin`.

    Each broadcasts and promotes as NumPy's ufunc of the same name does, without waiting.

    >>> x = gp.asarray([4.0, -1.0])
    >>> gp.sqrt(x, out=x, where=x > 0).tolist()
    [2.0, -1.0]
    """

    def __init__(self, name: str, /) -> None:
        rule: np.ufunc = getattr(np, name)
        self._in_numpy = rule
        self.__name__ = self.__qualname__ = name
        self.__doc__ = f"`numpy.{name}` on the device. It fuses with other work and doesn't wait."
        self.nin, self.nout, self.nargs = rule.nin, rule.nout, rule.nargs
        self.identity = rule.identity
        self.signature = None
        self.types = [loop for loop in dict.fromkeys(rule.types) if set(loop).isdisjoint("gGmMO")]
        self.ntypes = len(self.types)
        inputs = ["x"] if rule.nin == 1 else ["x1", "x2"]
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(x, inspect.Parameter.POSITIONAL_ONLY) for x in inputs] + _OPTIONS
        )

    def __repr__(self) -> str:
        return f"<gpuarray ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(
        self,
        *arguments: Any,
        out: DeviceArray | tuple[DeviceArray | None, ...] | None = None,
        where: Any = True,
        dtype: DTypeLike | None = None,
        casting: Any = "same_kind",
        order: Any = "K",
        subok: bool = True,  # unused, since NumPy answers the calls on subclasses
        signature: Any = None,
    ) -> Any:
        name, nin = self.__name__, self.nin
        if signature is not None:
            raise NotForDevice(f"{name}: the device takes dtype=, not signature=")
        if len(arguments) != nin:
            if out is not None or not nin < len(arguments) <= self.nargs:
                raise TypeError(
                    f"{name}() takes {nin} inputs, and {self.nout} outputs by position or as out=; "
                    f"got {len(arguments)} arguments"
                )
            arguments, out = arguments[:nin], (*arguments[nin:], None)[: self.nout]
        plain = out is None and where is True and dtype is None and casting == "same_kind"
        if plain and order == "K" and (result := primitives.quick(name, arguments)) is not None:
            return result
        targets = targets_of(name, out, self.nout)

        def build(device: Device, terms: list[Operand], mask: Operand | None) -> list[DeviceArray]:
            wanted = None if dtype is None else device._capabilities.permit(dtype)
            if self.nout == 2:
                return self._pair(device, terms, wanted, casting, targets)
            if casting == "unsafe":
                own = numpys_form(name, terms, wanted, casting).output
                fit_for_targets(name, device, own, targets)
            if mask is not None and name == "power":
                terms[1] = _unmasked_exponents(device, mask, terms[1])
            return [compute(device, name, *terms, dtype=wanted, casting=casting)]

        if exact := self._exact(arguments, targets, where, dtype, casting):
            results = evaluate(name, _as_exprs, exact, targets, where, casting, order)
        else:
            results = evaluate(name, build, arguments, targets, where, casting, order)
        return results[0] if self.nout == 1 else tuple(results)

    def _exact(
        self, arguments: Any, targets: Any, where: Any, dtype: DTypeLike | None, casting: Any
    ) -> tuple[DeviceArray, ...]:
        """The results, if the device must find them in a precision that it lacks."""
        name = self.__name__
        if name not in COMPARISONS and name != "frexp" and casting != "unsafe":
            return ()
        device = _operands.common_device(name, (*arguments, *targets, where))
        if device._capabilities.float64:
            return ()
        if dtype is not None and not (name in COMPARISONS and np.dtype(dtype) == dt.BOOL):
            return ()
        return _exact.results(name, device, arguments, targets, casting)

    def _pair(
        self, device: Device, terms: list[Operand], dtype: DType | None, casting: Any, targets: Any
    ) -> list[DeviceArray]:
        keys = (*map(_operands.promotion_key, terms), None, None)
        signature: Any = (*[None] * self.nin, dtype, dtype)
        loop = self._in_numpy.resolve_dtypes(keys, signature=signature, casting=casting)
        if casting == "unsafe":
            for own, target in zip(loop[self.nin :], targets, strict=False):
                fit_for_targets(self.__name__, device, dt.canonical(own), [target])
        *inputs, first, second = (device._capabilities.fit(dt.canonical(d)) for d in loop)
        exprs = [_operands.as_expr(device, t, d) for t, d in zip(terms, inputs, strict=True)]
        pairs = zip(PAIRS[self.__name__], (first, second), strict=True)
        return [apply_op(device, op, output, *exprs) for op, output in pairs]

    def resolve_dtypes(self, dtypes: tuple[Any, ...], /, **options: Any) -> tuple[DType, ...]:
        """The dtypes that NumPy's ufunc would compute in, for these inputs and outputs."""
        return self._in_numpy.resolve_dtypes(dtypes, **options)

    def outer(self, a: Any, b: Any, /, **options: Any) -> Any:
        """Apply to every pair of an element of `a` and one of `b`. The table fuses into its use.

        >>> gp.multiply.outer([1, 2], [1, 10]).tolist()
        [[1, 10], [2, 20]]
        """
        name = self._binary_method("outer")
        device = _operands.common_device(
            name, (a, b, *targets_of(name, options.get("out"), self.nout))
        )
        if self.__name__ in COMPARISONS and not device._capabilities.float64:
            a, b = _exact.compared_arrays(name, device, a, b)
        else:
            a, b = (_uploading.array_operand(name, device, value) for value in (a, b))
        return self(a[(..., *[None] * b.ndim)], b, **options)

    def reduce(
        self,
        array: Any,
        axis: _folds.Axes = 0,
        dtype: DTypeLike | None = None,
        out: DeviceArray | tuple[DeviceArray] | None = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> DeviceArray:
        """Combine the elements along `axis`: in parallel if the function is associative.

        >>> gp.maximum.reduce([[1, 5], [3, 2]]).tolist()
        [3, 5]
        """
        target = self._folding_target("reduce", out)
        method = _folds.reduce_by if self.__name__ in FOLDABLE else _folding.reduce_in_order
        return method(self.__name__, array, axis, dtype, target, keepdims, initial, where)

    def accumulate(
        self,
        array: Any,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: DeviceArray | tuple[DeviceArray] | None = None,
    ) -> DeviceArray:
        """The running combination along `axis`: in parallel if the function is associative.

        >>> gp.maximum.accumulate([1, 3, 2, 4]).tolist()
        [1, 3, 3, 4]
        """
        target = self._folding_target("accumulate", out)
        parallel = self.__name__ in FOLDABLE
        method = _cumulative.accumulate_by if parallel else _folding.accumulate_in_order
        return method(self.__name__, array, axis, dtype, target)

    def reduceat(
        self,
        array: Any,
        indices: Any,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: DeviceArray | tuple[DeviceArray] | None = None,
    ) -> DeviceArray:
        """Reduce from each index to the next, or to the end. An empty run gives its first element.

        Indices on the device are checked there, which waits.

        >>> gp.add.reduceat(gp.arange(6), [0, 2, 5]).tolist()
        [1, 9, 5]
        """
        target = self._folding_target("reduceat", out)
        return _folding.reduce_at(self.__name__, array, indices, axis, dtype, target)

    def at(self, a: DeviceArray, indices: Any, b: Any = None, /) -> None:
        """Apply in place to `a[indices]`, once for each time that an element is named.

        On a GPU, floats are added and multiplied in no fixed order, so their last bits can vary.

        >>> counts = gp.zeros(3, int)
        >>> gp.add.at(counts, [0, 2, 0], 1)
        >>> counts.tolist()
        [2, 0, 1]
        """
        _combining.combine_at(self.__name__, a, indices, b)

    def _folding_target(self, method: str, out: Any) -> DeviceArray | None:
        name = self._binary_method(method)
        if self.nout != 1:
            raise ValueError(f"{name}: only a function with one result has this method")
        if self.__name__ == "ldexp" and method != "reduce":
            raise TypeError(f"{name}: needs a function whose two inputs have one dtype")
        return next(iter(targets_of(name, out, 1)), None)

    def _binary_method(self, method: str) -> str:
        name = f"{self.__name__}.{method}"
        if self.nin != 2:
            raise ValueError(f"{name}: only a function of two inputs has this method")
        return name


def _as_exprs(device: Device, terms: list[Any], mask: Operand | None) -> list[DeviceArray]:
    return terms


def _unmasked_exponents(device: Device, mask: Operand, exponent: Operand) -> Operand:
    """A negative integer exponent is no error where the mask leaves it out."""
    if isinstance(exponent, DeviceArray) and exponent.dtype.kind == "i":
        return select(device, mask, exponent, 0, exponent.dtype)
    return exponent


_, _, _OUT, *_KEYWORDS = inspect.signature(ufunc.__call__).parameters.values()
_OPTIONS = [_OUT.replace(kind=inspect.Parameter.POSITIONAL_OR_KEYWORD), *_KEYWORDS]
ufunc.__module__ = "gpuarray"  # pickles name a function by its public path
UFUNCS = {name: ufunc(name) for name in (*ELEMENTWISE, *PAIRS)}
