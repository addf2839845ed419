"""The scaled element-wise product."""

from typing import Any

from gpuarray._array import DeviceArray
from gpuarray.graph._build import cast, node_of
from gpuarray.graph._node import Node
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute, select
from gpuarray.ops.level1._arguments import coefficient, scalar, scaled, unless_zero

__all__ = ["hadamard"]


def hadamard(
    x: Any, y: Any, alpha: Any = 1, beta: Any = 0, *, out: DeviceArray | None = None
) -> DeviceArray:
    """Set `out` to `alpha * x * y + beta * out` in one kernel and return it, without waiting.

    Without `out` it starts from zeros. If `beta` is 0 the old values aren't used, so a NaN
    among them doesn't spread. It broadcasts and promotes like a ufunc.

    >>> gp.hadamard(gp.asarray([1.0, 2.0]), gp.asarray([3.0, 4.0]), 2).tolist()
    [6.0, 16.0]
    """
    name = "hadamard"
    view = None if out is None else _operands.writeable_view(name, "out", out)
    engine = _operands.common_engine(name, (x, y, alpha, beta, out))
    factors = _operands.operand(name, engine, x), _operands.operand(name, engine, y)
    alpha, beta = scalar(name, "alpha", alpha), scalar(name, "beta", beta)
    # The default coefficients don't promote, so that booleans stay booleans.
    given = [v for v, default in ((alpha, 1), (beta, 0)) if type(v) is not int or v != default]
    dtype = _operands.result_type(engine, [*factors, *given])
    with engine.lock:
        a, b = (coefficient(engine, factor, dtype) for factor in factors)
        scaled_a = scaled(engine, alpha, a)
        if dtype.kind == "c":  # (1 + 0j) * inf has a NaN in it, which x * y must not get
            is_one = compute(engine, "equal", coefficient(engine, alpha, dtype), 1)
            scaled_a = select(engine, is_one, a, scaled_a, dtype)
        product = compute(engine, "multiply", scaled_a, b)
        if view is not None:
            _operands.check_output(name, view, product.shape, dtype, "same_kind")

        def with_old() -> Node:
            old = _operands.constant(0, dtype) if view is None else node_of(view)
            wide = _operands.result_type(engine, (product, old))
            return compute(engine, "add", product, scaled(engine, beta, cast(engine, old, wide)))

        node = unless_zero(engine, beta, with_old, lambda: product)
        if out is None or view is None:
            return _operands.new_result(engine, node, factors)
        _operands.assign(engine, view, node)
        return out
