"""The level-1 routines that give a number. The result stays on the device, so none waits.

`out` is a 0-d or one-element view of exactly the result's dtype.
"""

from typing import Any

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _reducers
from gpuarray.kernels._operations import MAGNITUDE_SUM
from gpuarray.ops._compute import apply_op, compute
from gpuarray.ops.algebra._products import sum_of_products
from gpuarray.ops.level1._arguments import vectors
from gpuarray.ops.reductions._folds import deliver, reduce_expr, result_target
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["asum", "dotc", "dotu", "iamax", "iamin", "imax", "imin", "nrm2"]


def dot(x: Any, y: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the sum of `x * y`, conjugating neither.

    >>> float(gp.blas.dot(gp.asarray([1.0, 2.0]), gp.asarray([3.0, 4.0])))
    11.0
    """
    return _dot("dot", x, y, out)


def dotu(x: Any, y: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the sum of `x * y`, conjugating neither.

    >>> complex(gp.dotu([1j], [1j]))
    (-1+0j)
    """
    return _dot("dotu", x, y, out)


def dotc(x: Any, y: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the sum of `conj(x) * y`.

    >>> complex(gp.dotc([1j], [1j]))
    (1+0j)
    """
    return _dot("dotc", x, y, out)


def nrm2(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the Euclidean norm. It neither overflows nor underflows if the result fits.

    >>> float(gp.nrm2([3.0, 4.0]))
    5.0
    """
    device, (view,) = vectors("nrm2", {"x": x}, others=(out,))
    dtype = dt.real_counterpart(view.dtype)
    target = _target("nrm2", out, dtype)
    expr = view
    if view.dtype is dt.FLOAT16:  # its squares are well within the range of float32
        expr = compute(device, "square", primitives.cast(device, expr, dt.FLOAT32))
        reducer = _reducers.root_of_sum(dt.FLOAT32)
    else:
        reducer = _reducers.norm(view.dtype)
    return deliver(reduce_expr(device, expr, reducer, (), dtype), out, target)


def asum(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the sum of `|x|`; for complex elements, of `|re| + |im|`.

    >>> float(gp.asum([3 - 4j, -1]))
    8.0
    """
    device, (view,) = vectors("asum", {"x": x}, others=(out,))
    dtype = dt.real_counterpart(view.dtype)
    target = _target("asum", out, dtype)
    reducer = _reducers.fold("add", dt.accumulator(dtype))
    total = reduce_expr(device, _sizes(device, view), reducer, (), dtype, like=view)
    return deliver(total, out, target)


def sum(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the sum of the elements.

    >>> float(gp.blas.sum([3.0, -1.0]))
    2.0
    """
    device, (view,) = vectors("sum", {"x": x}, others=(out,))
    target = _target("sum", out, view.dtype)
    reducer = _reducers.fold("add", dt.accumulator(view.dtype))
    return deliver(reduce_expr(device, view, reducer, (), view.dtype), out, target)


def iamax(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the position of the largest `|x|`, from 0. The first of equals, or NaN, wins.

    >>> int(gp.iamax([1.0, -7.0, 7.0]))
    1
    """
    return _search("iamax", x, out, highest=True, absolute=True)


def iamin(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the position of the smallest `|x|`, from 0. The first of equals, or NaN, wins."""
    return _search("iamin", x, out, highest=False, absolute=True)


def imax(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the position of the largest element; complex ones compare by `|re| + |im|`."""
    return _search("imax", x, out, highest=True, absolute=False)


def imin(x: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
    """Return the position of the smallest element; complex ones compare by `|re| + |im|`."""
    return _search("imin", x, out, highest=False, absolute=False)


def _dot(name: str, x: Any, y: Any, out: DeviceArray | None) -> DeviceArray:
    device, (a, b) = vectors(name, {"x": x, "y": y}, others=(out,))
    target = _target(name, out, a.dtype)
    left = a
    if name == "dotc" and a.dtype.kind == "c":
        left = compute(device, "conjugate", left)
    return deliver(sum_of_products(device, left, b, a.dtype), out, target)


def _search(
    name: str, x: Any, out: DeviceArray | None, *, highest: bool, absolute: bool
) -> DeviceArray:
    device, (view,) = vectors(name, {"x": x}, others=(out,))
    target = _target(name, out, dt.INT64)
    if view.shape == (0,):
        raise ValueError(f"{name}: x is empty, so it has no extreme element")
    reducer = _reducers.search(dt.accumulator(dt.real_counterpart(view.dtype)), highest=highest)
    expr = _sizes(device, view) if absolute or view.dtype.kind == "c" else view
    return deliver(reduce_expr(device, expr, reducer, (), dt.INT64), out, target)


def _sizes(device: Device, view: DeviceArray) -> DeviceArray:
    wide = primitives.cast(device, view, dt.accumulator(view.dtype))
    return apply_op(device, MAGNITUDE_SUM, dt.real_counterpart(wide.dtype), wide)


def _target(name: str, out: DeviceArray | None, dtype: DType) -> DeviceArray | None:
    target = result_target(name, out, ())
    if target is not None and target.dtype is not dtype:
        raise TypeError(f"{name}: out has dtype {target.dtype}, but the result has {dtype}")
    return target
