"""Variances. One pass serves the common call, and two passes of sums serve every other."""

from typing import Any

from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType, NotForDevice
from gpuarray._warnings import warn_of_no_freedom
from gpuarray.kernels import _reducers
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import compute
from gpuarray.ops.creation import _conversion
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._composing import parts
from gpuarray.ops.reductions import _folds
from gpuarray.ops.reductions._averages import sum_both
from gpuarray.ops.reductions._folds import Axes, Call
from gpuarray.ops.shaping import _views
from gpuarray.primitives import DeviceArray

__all__ = ["std", "var"]

# The fewest elements for each result, by kernel shape. One pass has costly merges, and PoCL doesn't
# vectorise it. Two passes round as NumPy does, so a small example comes out to the digit.
_LEAST_FOR_ONE_PASS = {"gpu": 32, "cpu-items": 4096, "cpu-loops": float("inf")}


def var(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> DeviceArray:
    """The squared distances from the mean, summed and divided by their number less `ddof`.

    `correction` is the standard's name for `ddof`. float16 is computed in float32.

    >>> float(gp.var(gp.asarray([1.0, 2.0, 6.0]), ddof=1))
    7.0
    """
    return spread("var", a, axis, dtype, out, ddof, keepdims, where, mean, correction)


def std(
    a: Any,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: DeviceArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> DeviceArray:
    """The square root of `var`."""
    return spread("std", a, axis, dtype, out, ddof, keepdims, where, mean, correction)


def spread(
    name: str,
    x: Any,
    axis: Axes,
    dtype: DTypeLike | None,
    out: DeviceArray | None,
    ddof: float,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: float | None,
) -> DeviceArray:
    """var, std, nanvar or nanstd, by `name`. `where` already excludes what the last two skip."""
    if correction is not None:
        if ddof != 0:
            raise ValueError(f"{name}: pass ddof or correction, not both")
        ddof = correction
    device = _operands.common_device(name, (x, out, where, mean))
    x = _uploading.array_operand(name, device, x)
    call = Call(name, x, axis, out, keepdims, where)
    own = x.dtype if x.dtype.kind in "fc" else call.fit(dt.FLOAT64)
    wanted = own if dtype is None else device._capabilities.require(dtype)
    if wanted.kind not in "fc":
        raise NotForDevice(f"{name}: the device computes it in floats, not in {wanted}")
    if call.count <= ddof and (0 not in call.shape or not name.startswith("nan")):
        warn_of_no_freedom(name, ddof)
    wide = dt.accumulator(
        own if wanted is own else _operands.result_type(device, (x, wanted.type(0)))
    )
    final = dt.real_counterpart(own) if dtype is None else wanted
    plain = call.mask is None and mean is None and wide.kind == "f" and call.count > ddof
    if plain and call.count >= _LEAST_FOR_ONE_PASS[device._capabilities.kernel_shape]:
        return _in_one_pass(call, wide, float(call.count - ddof), final)
    variance = _in_two_passes(call, x.astype(wide, copy=False), mean, ddof)
    result = _functions.sqrt(variance) if name.endswith("std") else variance
    return _folds.deliver_array(name, result.astype(final, copy=False), out)


def _in_one_pass(call: Call, wide: DType, freedom: float, final: DType) -> DeviceArray:
    device, root = call.device, call.name.endswith("std")
    if freedom.is_integer():
        reducer = _reducers.divided(_reducers.deviations(wide), root=root)
        return call.finish(reducer, final, int(freedom))
    squares = call._reduce(call.view, _reducers.deviations(wide), wide)
    expr = compute(device, "divide", squares, freedom)
    if root:
        expr = compute(device, "sqrt", expr)
    expr = primitives.cast(device, expr, final)
    return call._deliver(primitives.result(device, expr, squares._steps))


def _in_two_passes(call: Call, x: DeviceArray, mean: Any, ddof: float) -> DeviceArray:
    axes, mask = call.axes, True if call.mask is None else call.mask
    count: Any = call.count
    if call.mask is not None:
        chosen = _views.broadcast_to(_conversion.asarray(mask, device=x.device), x.shape)
        total, count = sum_both(_choices.where(chosen, x, 0), chosen, axes, x.dtype, keepdims=True)
        count = count.real
    elif mean is None:
        total = _folds.sum(x, axes, keepdims=True)
    distances = x - (total / count if mean is None else mean)
    if distances.shape != x.shape:
        raise ValueError(
            f"{call.name}: mean must broadcast to {x.shape}; compute it with keepdims=True"
        )
    if distances.dtype.kind == "c":
        real, imaginary = parts(distances)
        squares = real * real + imaginary * imaginary
    else:
        squares = distances * distances
    summed = _folds.sum(squares, axes, keepdims=call.keepdims, where=mask)
    # Without a degree of freedom NumPy's var divides by zero, and its nanvar gives NaN.
    lacking = float("nan") if call.name.startswith("nan") else 0.0
    if call.mask is None:
        return summed / (float(count - ddof) if count > ddof else lacking)
    freedom = count.reshape(summed.shape) - ddof
    variance: DeviceArray = summed / _choices.where(freedom > 0, freedom, lacking)
    return variance
