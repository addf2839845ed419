"""NumPy's `dot` and `matmul`, as a product fused into a sum."""

from typing import Any

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray
from gpuarray._dtypes import DType, Shape
from gpuarray.graph import _build, _layout
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View
from gpuarray.kernels import _reducers
from gpuarray.ops import _operands
from gpuarray.ops._compute import compute
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping import _views
from gpuarray.runtime._engine import Engine

__all__ = ["dot", "matmul"]


def dot(a: Any, b: Any, out: DeviceArray | None = None) -> DeviceArray:
    """Sum the products over the last axis of `a` and the last but one of `b`, without waiting.

    >>> float(gp.dot(gp.asarray([1.0, 2.0]), [3, 4]))
    11.0
    """
    engine = _operands.common_engine("dot", (a, b, out))
    x, y = _operands.array_operand("dot", engine, a), _operands.array_operand("dot", engine, b)
    if x.ndim == 0 or y.ndim == 0:
        x, y = x[..., None], y[..., None]
    else:
        _check_inner("dot", x, y)
        if y.ndim > 1:
            x, y = x[(..., *[None] * (y.ndim - 1), slice(None))], _swap_last(y)
    dtype = _operands.result_type(engine, (x, y))
    target = _folds.result_target("dot", out, _layout.broadcast_shapes(x.shape, y.shape)[:-1])
    if target is not None and target.dtype is not dtype:
        raise TypeError(f"dot: out has dtype {target.dtype}, but the result has {dtype}")
    return _contract(engine, x, y, dtype, out, target)


def matmul(x1: Any, x2: Any, /, out: DeviceArray | None = None) -> DeviceArray:
    """The matrix product `x1 @ x2`, without waiting."""
    engine = _operands.common_engine("matmul", (x1, x2, out))
    x, y = (_operands.array_operand("matmul", engine, value) for value in (x1, x2))
    if x.ndim == 0 or y.ndim == 0:
        raise ValueError(f"matmul: shapes {x.shape} and {y.shape} need an axis each; use *")
    _check_inner("matmul", x, y)
    if y.ndim > 1:
        y = _swap_last(y)
        if x.ndim > 1:
            x, y = x[..., None, :], y[..., None, :, :]
    dtype = _operands.result_type(engine, (x, y))
    shape: Shape = _layout.broadcast_shapes(x.shape, y.shape)[:-1]
    target = _folds.result_target("matmul", out, shape)
    if target is not None:
        _operands.check_output("matmul", target, shape, dtype, "same_kind")
    return _contract(engine, x, y, dtype, out, target)


def sum_of_products(engine: Engine, x: Node, y: Node, dtype: DType) -> View:
    """Reduce over the last axis. float16 products are exact in float32, and round once."""
    wide = dt.accumulator(dtype)
    node = compute(engine, "multiply", _build.cast(engine, x, wide), _build.cast(engine, y, wide))
    kept = range(len(node.shape) - 1)
    return _folds.reduce_node(engine, node, _reducers.fold("add", wide), kept, dtype)


def _contract(
    engine: Engine,
    x: DeviceArray,
    y: DeviceArray,
    dtype: DType,
    out: DeviceArray | None,
    target: View | None,
) -> DeviceArray:
    with engine.lock:
        result = sum_of_products(engine, _build.node_of(x._view), _build.node_of(y._view), dtype)
        return _folds.deliver(result, out, target)


def _check_inner(name: str, x: DeviceArray, y: DeviceArray) -> None:
    inner = y.shape[-2 if y.ndim > 1 else -1]
    if x.shape[-1] != inner:
        raise ValueError(
            f"{name}: shapes {x.shape} and {y.shape} are not aligned: {x.shape[-1]} != {inner}"
        )


def _swap_last(x: DeviceArray) -> DeviceArray:
    return _views.transpose(x, [*range(x.ndim - 2), -1, -2])
