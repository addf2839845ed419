"""Element-wise functions as callable objects, one for each row of the operation table."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray._array import DeviceArray
from gpuarray.graph import _build
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute, select


class Ufunc:
    """Broadcasts and promotes as NumPy's ufunc of the same name does, without waiting."""

    def __init__(self, name: str) -> None:
        self.__name__ = name
        self._rule = ELEMENTWISE[name].type_rule
        self.nin = self._rule.nin
        self.nout = 1

    def __repr__(self) -> str:
        return f"<gpuarray ufunc {self.__name__!r}>"

    def __call__(
        self,
        *arguments: Any,
        out: DeviceArray | tuple[DeviceArray | None] | None = None,
        where: Any = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
    ) -> Any:
        name = self.__name__
        if len(arguments) == self.nin + 1 and out is None:
            arguments, out = arguments[:-1], arguments[-1]
        if len(arguments) != self.nin:
            raise TypeError(f"{name}() takes {self.nin} inputs and one out, got {len(arguments)}")
        target = out[0] if isinstance(out, tuple) and len(out) == 1 else out
        if target is None and where is True and all(map(_operands.is_host_scalar, arguments)):
            with np.errstate(all="ignore"):
                return self._rule(*arguments, dtype=dtype, casting=casting)
        view = None if target is None else _operands.writeable_view(name, "out", target)
        engine = _operands.common_engine(name, (*arguments, target, where))
        wanted = None if dtype is None else engine.capabilities.require(dtype)
        operands = [_operands.operand(name, engine, argument) for argument in arguments]
        mask = None if where is True else _operands.mask_operand(name, engine, where)
        with engine.lock:
            terms = map(_operands.term, operands)
            node = compute(engine, name, *terms, dtype=wanted, casting=casting)
            if view is None:
                if mask is not None:  # NumPy leaves the other elements undefined
                    node = select(engine, _operands.term(mask), node, False, node.dtype)
                return _operands.new_result(engine, node, operands)
            _operands.check_output(name, view, node.shape, node.dtype, casting)
            _operands.warn_if_imaginary_lost(node.dtype, view.dtype)
            if mask is not None:
                node = select(engine, _operands.term(mask), node, _build.node_of(view), view.dtype)
                _operands.check_output(name, view, node.shape, node.dtype, casting)
            _operands.assign(engine, view, node)
        return target


UFUNCS = {name: Ufunc(name) for name in ELEMENTWISE}
