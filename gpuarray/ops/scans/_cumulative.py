"""Running sums, products and other folds. Each starts at the call, and fuses its input."""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _reducers
from gpuarray.kernels._scaled_product import scaled_product
from gpuarray.kernels._scan import Scan
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute, select
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "nancumprod", "nancumsum"]

_INEXACT_REDUCERS = {"add": _reducers.running_sum, "multiply": scaled_product}


def cumsum(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: DeviceArray | None = None
) -> DeviceArray:
    """The running sum along `axis`, or over the flattened array, without waiting.

    Rounding errors don't build up with the length, as they do in NumPy. As there, a zero adds
    nothing, and the sum of non-negative values never decreases.

    >>> gp.cumsum(gp.arange(6).reshape(2, 3), axis=1).tolist()
    [[0, 1, 3], [3, 7, 12]]
    """
    return _running("cumsum", "add", a, axis, dtype, out)


def cumprod(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: DeviceArray | None = None
) -> DeviceArray:
    """The running product along `axis`, or over the flattened array, without waiting.

    Unlike NumPy's, a product that overflows or underflows recovers if later factors bring it back.
    """
    return _running("cumprod", "multiply", a, axis, dtype, out)


def nancumsum(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Like `cumsum`, with NaN taken as 0."""
    return _running("nancumsum", "add", a, axis, dtype, out, skip_nan=True)


def nancumprod(
    a: Any, axis: int | None = None, dtype: DTypeLike | None = None, out: DeviceArray | None = None
) -> DeviceArray:
    """Like `cumprod`, with NaN taken as 1."""
    return _running("nancumprod", "multiply", a, axis, dtype, out, skip_nan=True)


def cumulative_sum(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    include_initial: bool = False,
) -> DeviceArray:
    """Like `cumsum`, but only a vector may omit `axis`, and the sum may start with 0.

    >>> gp.cumulative_sum([1, 2, 3], include_initial=True).tolist()
    [0, 1, 3, 6]
    """
    return _cumulative("cumulative_sum", "add", x, axis, dtype, out, include_initial)


def cumulative_prod(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    include_initial: bool = False,
) -> DeviceArray:
    """Like `cumprod`, but only a vector may omit `axis`, and the product may start with 1."""
    return _cumulative("cumulative_prod", "multiply", x, axis, dtype, out, include_initial)


def accumulate_by(
    name: str,
    x: Any,
    axis: Any = 0,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
) -> DeviceArray:
    """`ufunc.accumulate` for the table's row `name`."""
    label = f"{name}.accumulate"
    x = _uploading.array_operand(label, _operands.common_device(label, (x, out)), x)
    return _running(label, name, x, single_axis(label, x, axis), dtype, out)


def single_axis(name: str, x: DeviceArray, axis: Any) -> int:
    """The axis of a ufunc's method that takes just one."""
    if not x.ndim:
        raise TypeError(f"{name}: the array must have at least one axis")
    axes = _layout.normalise_axes(axis, x.ndim)
    if len(axes) != 1:
        raise ValueError(f"{name}: works along one axis, not along {axes}")
    return axes[0]


def fold_dtype(op: str, x: DeviceArray, dtype: DTypeLike | None, out: DeviceArray | None) -> DType:
    """The dtype in which NumPy folds `x` by the table's row `op`."""
    capabilities = x.device._capabilities
    wanted = None if dtype is None else capabilities.require(dtype)
    written = out.dtype if isinstance(out, DeviceArray) else None
    found = capabilities.fit_for(op, _folds._fold_dtype(op, x.dtype, wanted, written), written)
    _operands.warn_if_imaginary_lost(x.dtype, found)
    return found


def scan(device: Device, op: str, expr: DeviceArray, axis: int | None, target: DeviceArray) -> None:
    """Write the running fold of `expr` to `target`, which has its dtype, and its shape or size."""
    if 0 in expr.shape:
        return
    wide = dt.accumulator(expr.dtype)
    inexact = _INEXACT_REDUCERS.get(op) if wide.kind in "fc" else None
    reducer = inexact(wide) if inexact else _reducers.fold(op, wide)
    strides = target._steps
    if axis is None and wide.kind in "fc" and expr.ndim > 1:
        # Flatten first, or the order of the roundings would depend on what is fused in.
        expr = expr.reshape(-1)
    if axis is None:
        strides = tuple(stride * strides[0] for stride in _layout.dense_strides(expr.shape))
    work = Scan(reducer, expr.shape, axis, expr.dtype, strides, primitives.address(target))
    primitives.consume(work, [primitives.cast(device, expr, wide)], [target])


def _cumulative(
    name: str,
    op: str,
    x: Any,
    axis: int | None,
    dtype: DTypeLike | None,
    out: DeviceArray | None,
    initial: bool,
) -> DeviceArray:
    x = _uploading.array_operand(name, _operands.common_device(name, (x, out)), x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: an array of shape {x.shape} needs axis=")
    return _running(name, op, x, axis or 0, dtype, out, initial=initial)


def _running(
    name: str,
    op: str,
    x: Any,
    axis: int | None,
    dtype: DTypeLike | None,
    out: DeviceArray | None,
    *,
    skip_nan: bool = False,
    initial: bool = False,
) -> DeviceArray:
    device = _operands.common_device(name, (x, out))
    x = _uploading.array_operand(name, device, x)
    view = x if x.ndim else x._restrided((1,), (1,))
    found, neutral = fold_dtype(op, view, dtype, out), int(op == "multiply")
    if axis is None:
        shape, order = (x.size,), None
    else:
        axis = normalize_axis_index(axis, len(view.shape))
        shape = tuple(n + (initial and a == axis) for a, n in enumerate(view.shape))
        order = _layout.result_order(view.shape, ((view.shape, view._steps),))
    target = _folds.result_target(name, out, shape)
    direct = target is not None and target.dtype is found
    result = (
        target
        if target is not None and direct
        else primitives.allocate(device, found, shape, _layout.dense_strides(shape, order))
    )
    expr = view
    if skip_nan and view.dtype.kind in "fc":
        expr = select(device, compute(device, "isnan", expr), neutral, expr, view.dtype)
    expr = primitives.cast(device, expr, found)
    if initial and axis is not None:
        rest = result._restrided(view.shape, result._steps, result._steps[axis])
        scan(device, op, expr, axis, rest)
        first = result._restrided((*shape[:axis], 1, *shape[axis + 1 :]), result._steps)
        _operands.assign(device, first, _operands.constant(neutral, found))
    else:
        scan(device, op, expr, axis, result)
    return out if direct and out is not None else _folds.deliver(result, out, target)
