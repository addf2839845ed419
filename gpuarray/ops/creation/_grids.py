"""Coordinate grids. Each coordinate stays pending, so it costs no memory inside an expression."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType, Shape
from gpuarray.ops import _operands
from gpuarray.ops.creation._filled import ShapeLike, arange, as_shape, empty, full, host_number
from gpuarray.ops.shaping._axes import on_one_device
from gpuarray.ops.shaping._joins import stack
from gpuarray.ops.shaping._views import broadcast_to
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device, device_for

__all__ = ["fromfunction", "indices", "meshgrid", "mgrid", "ogrid"]


def meshgrid(
    *arrays: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[DeviceArray, ...]:
    """Spread each vector along an axis of its own. With "xy" the first two axes are exchanged.

    >>> [grid.tolist() for grid in gp.meshgrid([1, 2], [5])]
    [[[1, 2]], [[5, 5]]]
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    vectors, axes = on_one_device("meshgrid", arrays), list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = tuple(vectors[axis].size for axis in axes)
    lines = [x.reshape(_only(shape, axis)) for x, axis in zip(vectors, axes, strict=True)]
    if copy:
        return tuple(full(x.shape if sparse else shape, x) for x in lines)
    return tuple(x if sparse or x.shape == shape else broadcast_to(x, shape) for x in lines)


def indices(
    dimensions: ShapeLike,
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: Device | None = None,
) -> Any:
    """Return each element's index along each axis: stacked, or if `sparse` a tuple that broadcasts.

    >>> gp.indices((1, 2)).tolist()
    [[[0, 0]], [[0, 1]]]
    """
    device = device_for(device)
    grids = _coordinates(device, as_shape(dimensions), device._capabilities.require(dtype), sparse)
    if sparse:
        return tuple(grids)
    return stack(grids) if grids else empty(0, dtype, device=device)


def fromfunction(
    function: Callable[..., Any],
    shape: ShapeLike,
    *,
    dtype: DTypeLike | None = None,
    **kwargs: Any,
) -> Any:
    """Call `function` once, with an array of the indices along each axis; floats by default.

    >>> gp.fromfunction(lambda i, j: i + 10 * j, (2, 2), dtype=int).tolist()
    [[0, 10], [1, 11]]
    """
    if "like" in kwargs:
        raise TypeError("fromfunction: like= is not supported; choose a device by `with device:`")
    device = device_for(None)
    capabilities = device._capabilities
    found = capabilities.fit(dt.FLOAT64) if dtype is None else capabilities.require(dtype)
    return function(*_coordinates(device, as_shape(shape), found, sparse=False), **kwargs)


class _Grid:
    """Coordinates from slices: `mgrid` stacks them, and `ogrid` gives a tuple that broadcasts.

    An imaginary step asks for that many samples, both ends included.

    >>> gp.mgrid[0:2, 0:1:2j].tolist()
    [[[0.0, 0.0], [1.0, 1.0]], [[0.0, 1.0], [0.0, 1.0]]]
    """

    def __init__(self, *, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | Sequence[slice]) -> Any:
        slices = [key] if isinstance(key, slice) else key
        if not all(isinstance(item, slice) for item in slices):
            raise TypeError(f"a grid takes a slice for each axis, not {key!r}")
        given = [value for item in slices for value in bounds_of(item)]
        device = _operands.common_device("grid", given)
        axes = [[host_number("grid", value) for value in bounds_of(item)] for item in slices]
        if isinstance(key, slice) and not np.iscomplexobj(axes[0][2]):
            return arange(*axes[0], device=device)
        sizes, starts, steps = zip(*(_spacing(*bounds) for bounds in axes), strict=True)
        dtype = _operands.result_type(device, [0, *(value.real for a in axes for value in a)])
        grids = _coordinates(device, as_shape(sizes), dtype, self._sparse)
        grids = [
            grid * dtype.type(step) + dtype.type(start)
            for grid, start, step in zip(grids, starts, steps, strict=True)
        ]
        if isinstance(key, slice):
            return grids[0]
        return tuple(grids) if self._sparse else stack(grids)


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)


def bounds_of(item: slice) -> tuple[Any, Any, Any]:
    """A slice's start, stop and step, with their defaults."""
    if item.stop is None:
        raise TypeError(f"a range needs its stop, but got {item}")
    return 0 if item.start is None else item.start, item.stop, 1 if item.step is None else item.step


def _spacing(start: Any, stop: Any, step: Any) -> tuple[int, Any, Any]:
    """The length, start and step of an axis."""
    if not np.iscomplexobj(step):
        return math.ceil((stop - start) / step), start, step
    count = int(abs(step))
    return count, start, (stop - start) / (count - 1) if count > 1 else 0


def _coordinates(device: Device, shape: Shape, dtype: DType, sparse: bool) -> list[DeviceArray]:
    grids = []
    for axis in range(len(shape)):
        own = _only(shape, axis) if sparse else shape
        device._capabilities.check_size(math.prod(own) * dtype.itemsize)
        index = primitives.iota(own, tuple(int(n == axis) for n in range(len(shape))))
        grids.append(_operands.new_result(device, primitives.cast(device, index, dtype), ()))
    return grids


def _only(shape: Shape, axis: int) -> Shape:
    return tuple(size if n == axis else 1 for n, size in enumerate(shape))
