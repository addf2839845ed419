"""Sums of products over labelled axes, to which every product of arrays comes down.

Where each element of the larger operand is used once, memory is the limit, and the product fuses
into a reduction. So does a short one. Otherwise the tiled kernel multiplies matrices.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, repeat
from math import prod
from typing import NamedTuple, TypeAlias

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _product, _reducers
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.kernels._plan import PLANS_KEPT
from gpuarray.kernels._reduce import SHORT
from gpuarray.ops.algebra._tiled import multiply_matrices
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

# One number for each axis. Axes with the same label have one size, or size 1.
Labels: TypeAlias = tuple[int, ...]

_TIMES = {d: form_of(ELEMENTWISE["multiply"], (d, d), d) for d in dt.ALL}


class _Matrices(NamedTuple):
    """The labels that make two operands into stacks of matrices."""

    swapped: bool  # the second operand has the rows
    batch: Labels
    rows: Labels
    columns: Labels
    depth: Labels


def sum_of_products(device: Device, x: DeviceArray, y: DeviceArray, dtype: DType) -> DeviceArray:
    """Reduce over the last axis. float16 products are exact in float32, and round once."""
    expr = _multiply(device, (x, y), dtype)
    return _folds.reduce_expr(
        device, expr, _reducers.fold("add", expr.dtype), range(expr.ndim - 1), dtype, like=x
    )


def contract(
    views: Sequence[DeviceArray],
    labels: tuple[Labels, ...],
    output: Labels,
    dtype: DType,
    layout: Labels | None = None,
) -> DeviceArray:
    """A new array: the operands' product, summed over the labels not in `output`.

    `layout` has the output's labels from the outermost in memory. The default is C order.
    """
    device, layout = views[0].device, layout or output
    sizes, order, matrices = _analyse(tuple([view.shape for view in views]), labels, output, layout)
    axes = [*map(output.index, layout)]
    if matrices is not None:
        product = _contract_matrices(device, views, labels, output, dtype, sizes, matrices)
        direct = matrices.batch + matrices.rows + matrices.columns == layout
        if product.dtype is dtype and (
            direct or _layout.is_dense(product.shape, product._steps, axes)
        ):
            return product
        return _defer(device, product, dtype, axes)
    exprs = map(aligned, views, labels, repeat(order))
    expr = _multiply(device, [*exprs], dtype)
    if order == output:
        return _defer(device, expr, dtype, axes)
    kept, remaining = _kept(order, layout)
    return aligned(_add_up(device, expr, kept, dtype), remaining, output)


def aligned(view: DeviceArray, labels: Labels, order: Labels) -> DeviceArray:
    """`view` with its axes in `order`, ready to broadcast. A repeated label takes the diagonal.

    Labels that `order` lacks must have size 1.
    """
    if labels == order[len(order) - len(labels) :]:
        return view
    return view._restrided(*_aligned_layout((view.shape, view._steps), labels, order))


def label_sizes(shapes: Sequence[Shape], labels: Sequence[Labels]) -> dict[int, int]:
    sizes: dict[int, int] = {}
    for shape, own in zip(shapes, labels, strict=True):
        for label, size in zip(own, shape, strict=True):
            if sizes.get(label, 1) == 1:
                sizes[label] = size
    return sizes


def result_layout(
    order: str,
    operands: Sequence[DeviceArray],
    labels: tuple[Labels, ...],
    output: Labels,
    core: int = 0,
) -> Labels:
    """The output's labels from the outermost in memory, for the letter `order`.

    "K" follows the operands, but leaves the last `core` labels innermost, as a matrix's are.
    """
    if order == "F" or (order == "A" and all(x.flags.f_contiguous for x in operands)):
        return output[::-1]
    free = len(output) - core
    if order != "K" or free < 2:
        return output
    layouts = tuple([(x.shape, x._steps) for x in operands])
    return _memory_order(layouts, labels, output[:free]) + output[free:]


@lru_cache(PLANS_KEPT)
def _memory_order(
    layouts: tuple[Layout, ...], labels: tuple[Labels, ...], wanted: Labels
) -> Labels:
    """The labels `wanted`, as a ufunc over all the labels would lay them out."""
    sizes = label_sizes([shape for shape, _ in layouts], labels)
    every = (*wanted, *sorted(sizes.keys() - set(wanted)))
    operands = tuple(
        _aligned_layout(layout, own, every) for layout, own in zip(layouts, labels, strict=True)
    )
    axes = _layout.result_order(tuple(sizes[label] for label in every), operands)
    return tuple(every[axis] for axis in axes if axis < len(wanted))


@lru_cache(PLANS_KEPT)
def _aligned_layout(layout: Layout, labels: Labels, order: Labels) -> Layout:
    shape, strides = dict.fromkeys(order, 1), dict.fromkeys(order, 0)
    for label, size, stride in zip(labels, *layout, strict=True):
        if label in shape:
            shape[label] = size
            strides[label] += stride
    return tuple(shape.values()), tuple(strides.values())


@lru_cache(PLANS_KEPT)
def _analyse(
    shapes: tuple[Shape, ...], labels: tuple[Labels, ...], output: Labels, layout: Labels
) -> tuple[dict[int, int], Labels, _Matrices | None]:
    """Each label's size, the axes of the fused product, and the matrices if tiles are better."""
    sizes = label_sizes(shapes, labels)
    summed = tuple(label for label, size in sizes.items() if size != 1 and label not in output)
    if not summed:
        return sizes, output, None
    # Only an operand whose axes stay as they are can be fused, so the largest decides.
    largest = dict.fromkeys(labels[shapes.index(max(shapes, key=prod))])
    order = (*(label for label in sizes if label not in largest), *largest)
    if len(shapes) != 2 or prod(sizes.values()) <= SHORT:
        return sizes, order, None
    x, y = (
        {label for label, size in zip(own, shape, strict=True) if size != 1}
        for own, shape in zip(labels, shapes, strict=True)
    )
    if not (x - y and y - x and (x & y).issuperset(summed)):
        return sizes, order, None

    def matrices(axes: Labels) -> _Matrices:
        """Rows and columns are each the last run of labels that one operand has alone."""
        moving = (label for label in axes if sizes[label] != 1)
        runs = {side: tuple(run) for side, run in groupby(moving, lambda n: (n in x) - (n in y))}
        rows, columns = sorted((runs[1], runs[-1]), key=lambda run: axes.index(run[0]))
        batch = tuple(label for label in axes if label not in rows + columns)
        return _Matrices(rows != runs[1], batch, rows, columns, summed)

    # Take the axis order with fewer batch axes: larger matrices repay a copy into `layout`.
    return sizes, order, min(matrices(layout), matrices(output), key=lambda m: len(m.batch))


@lru_cache(PLANS_KEPT)
def _kept(order: Labels, output: Labels) -> tuple[tuple[int, ...], Labels]:
    """The output's places in `order`, and its labels as a reduction leaves them."""
    return tuple(map(order.index, output)), tuple(label for label in order if label in output)


def _multiply(device: Device, exprs: Sequence[DeviceArray], dtype: DType) -> DeviceArray:
    wide = dt.accumulator(dtype)
    product = primitives.cast(device, exprs[0], wide)
    for expr in exprs[1:]:
        product = primitives.apply(
            device, _TIMES[wide], (product, primitives.cast(device, expr, wide))
        )
    return product


def _add_up(device: Device, expr: DeviceArray, kept: Sequence[int], dtype: DType) -> DeviceArray:
    return _folds.reduce_expr(device, expr, _reducers.fold("add", expr.dtype), kept, dtype)


def _defer(device: Device, expr: DeviceArray, dtype: DType, axes: Sequence[int]) -> DeviceArray:
    expr = primitives.cast(device, expr, dtype)
    return primitives.result(device, expr, _layout.dense_strides(expr.shape, axes))


def _contract_matrices(
    device: Device,
    views: Sequence[DeviceArray],
    labels: tuple[Labels, ...],
    output: Labels,
    dtype: DType,
    sizes: dict[int, int],
    matrices: _Matrices,
) -> DeviceArray:
    swapped, batch, rows, columns, depth = matrices
    height, width = (prod([sizes[label] for label in side]) for side in (rows, columns))
    if not _product.on_tensor_cores(dtype, height, width, device._capabilities):
        dtype = _product.working_dtype(dtype)
    x = _stack(views[swapped], labels[swapped], batch, rows, depth, dtype)
    y = _stack(views[not swapped], labels[not swapped], batch, depth, columns, dtype)
    product = multiply_matrices(x, y, tuple([sizes[label] for label in batch]))
    order = batch + rows + columns
    shape = tuple([sizes[label] for label in order])
    return aligned(product._restrided(shape, _layout.dense_strides(shape)), order, output)


def _stack(
    view: DeviceArray, labels: Labels, batch: Labels, rows: Labels, columns: Labels, dtype: DType
) -> DeviceArray:
    """`view` as a stack of matrices of `dtype`. It is copied only where it must be."""
    if view.dtype is not dtype:
        view = view._alias().astype(dtype)
    view = aligned(view, labels, batch + rows + columns)
    if len(rows) == len(columns) == 1:
        return view
    edge, middle = -len(rows + columns), -len(columns)
    shape = (*view.shape[:edge], prod(view.shape[edge:middle]), prod(view.shape[middle:]))
    return view._alias().reshape(shape)
