"""The scaled element-wise product."""

from typing import Any

from gpuarray import primitives
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops.level1._arguments import coefficient, scalar, scaled, unless_zero
from gpuarray.primitives import DeviceArray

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
    device = _operands.common_device(name, (x, y, alpha, beta, out))
    factors = _uploading.operand(name, device, x), _uploading.operand(name, device, y)
    alpha, beta = scalar(name, "alpha", alpha), scalar(name, "beta", beta)
    # The default coefficients don't promote, so that booleans stay booleans.
    given = [v for v, default in ((alpha, 1), (beta, 0)) if type(v) is not int or v != default]
    dtype = _operands.result_type(device, [*factors, *given])
    a, b = (coefficient(device, factor, dtype) for factor in factors)
    scaled_a = scaled(device, alpha, a)
    if dtype.kind == "c":  # (1 + 0j) * inf has a NaN in it, which x * y must not get
        is_one = compute(device, "equal", coefficient(device, alpha, dtype), 1)
        scaled_a = select(device, is_one, a, scaled_a, dtype)
    product = compute(device, "multiply", scaled_a, b)
    if view is not None:
        _operands.check_output(name, view, product.shape, dtype, "same_kind")

    def with_old() -> DeviceArray:
        old = _operands.constant(0, dtype) if view is None else view
        wide = _operands.result_type(device, (product, old))
        return compute(
            device, "add", product, scaled(device, beta, primitives.cast(device, old, wide))
        )

    expr = unless_zero(device, beta, with_old, lambda: product)
    if out is None or view is None:
        return _operands.new_result(device, expr, factors)
    _operands.assign(device, view, expr)
    return out
