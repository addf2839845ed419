"""Sums of products over labelled axes, to which every product of arrays comes down.

Where each element of the larger operand is used once, memory is the limit, and the product fuses
into a reduction. Where both operands are reused, the tiled kernel multiplies them as matrices.
The caller holds the device's lock.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, repeat
from math import prod
from typing import NamedTuple, TypeAlias

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import DType, Shape
from gpuarray.graph import _build, _execute, _layout
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View, allocate_view
from gpuarray.kernels import _product, _reducers
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import form_of
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.kernels._plan import PLANS_KEPT, Launch
from gpuarray.ops.reductions import _folds
from gpuarray.runtime._engine import Engine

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


def sum_of_products(engine: Engine, x: Node, y: Node, dtype: DType) -> View:
    """Reduce over the last axis. float16 products are exact in float32, and round once."""
    node = _multiply(engine, (x, y), dtype)
    return _add_up(engine, node, range(len(node.shape) - 1), dtype)


def contract(
    views: Sequence[View],
    labels: tuple[Labels, ...],
    output: Labels,
    dtype: DType,
    layout: Labels | None = None,
) -> View:
    """A new array: the operands' product, summed over the labels not in `output`.

    `layout` has the output's labels from the outermost in memory. The default is C order.
    """
    engine, layout = views[0].storage.engine, layout or output
    sizes, order, matrices = _analyse(tuple([view.shape for view in views]), labels, output, layout)
    axes = [*map(output.index, layout)]
    if matrices is not None:
        product = _contract_matrices(engine, views, labels, output, dtype, sizes, matrices)
        direct = matrices.batch + matrices.rows + matrices.columns == layout
        if product.dtype is dtype and (
            direct or _layout.is_dense(product.shape, product.strides, axes)
        ):
            return product
        return _defer(engine, _build.node_of(product), dtype, axes)
    nodes = map(_build.node_of, map(aligned, views, labels, repeat(order)))
    node = _multiply(engine, [*nodes], dtype)
    if order == output:
        return _defer(engine, node, dtype, axes)
    kept, remaining = _kept(order, layout)
    return aligned(_add_up(engine, node, kept, dtype), remaining, output)


def aligned(view: View, labels: Labels, order: Labels) -> View:
    """`view` with its axes in `order`, ready to broadcast. A repeated label takes the diagonal.

    Labels that `order` lacks must have size 1.
    """
    if labels == order[len(order) - len(labels) :]:
        return view
    return view.restrided(*_aligned_layout((view.shape, view.strides), labels, order))


def run_on_pair(
    engine: Engine, source: str, kernel: Launch, x: View, y: View, shape: Shape
) -> View:
    """Run a kernel that reads `x` and `y`, from the offsets that start its struct, into a new
    dense array of their dtype."""
    left, right = _build.table_of(x), _build.table_of(y)
    result = allocate_view(engine, x.dtype, shape, _layout.dense_strides(shape))
    memories = [_execute.store(engine, node) for node in (left, right, result.storage.node)]
    _execute.launch(engine, source, kernel.after(left.offset, right.offset), memories)
    return result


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
    layouts = tuple([(x._view.shape, x._view.strides) for x in operands])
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
    if len(shapes) != 2 or 0 in sizes.values():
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

    # Larger matrices repay a copy into the layout.
    return sizes, order, min(matrices(layout), matrices(output), key=lambda m: len(m.batch))


@lru_cache(PLANS_KEPT)
def _kept(order: Labels, output: Labels) -> tuple[tuple[int, ...], Labels]:
    """The output's places in `order`, and its labels as a reduction leaves them."""
    return tuple(map(order.index, output)), tuple(label for label in order if label in output)


def _multiply(engine: Engine, nodes: Sequence[Node], dtype: DType) -> Node:
    wide = dt.accumulator(dtype)
    product = _build.cast(engine, nodes[0], wide)
    for node in nodes[1:]:
        product = _build.apply(engine, _TIMES[wide], (product, _build.cast(engine, node, wide)))
    return product


def _add_up(engine: Engine, node: Node, kept: Sequence[int], dtype: DType) -> View:
    return _folds.reduce_node(engine, node, _reducers.fold("add", node.dtype), kept, dtype)


def _defer(engine: Engine, node: Node, dtype: DType, axes: Sequence[int]) -> View:
    node = _build.cast(engine, node, dtype)
    return _build.defer(engine, node, _layout.dense_strides(node.shape, axes))


def _contract_matrices(
    engine: Engine,
    views: Sequence[View],
    labels: tuple[Labels, ...],
    output: Labels,
    dtype: DType,
    sizes: dict[int, int],
    matrices: _Matrices,
) -> View:
    swapped, batch, rows, columns, depth = matrices
    working = _product.working_dtype(dtype)
    x = _stack(views[swapped], labels[swapped], batch, rows, depth, working)
    y = _stack(views[not swapped], labels[not swapped], batch, depth, columns, working)
    stack = tuple([sizes[label] for label in batch])
    product = engine.fitting(lambda: _multiply_matrices(engine, x, y, stack))
    order = batch + rows + columns
    shape = tuple([sizes[label] for label in order])
    return aligned(product.restrided(shape, _layout.dense_strides(shape)), order, output)


def _stack(
    view: View, labels: Labels, batch: Labels, rows: Labels, columns: Labels, dtype: DType
) -> View:
    """`view` as a stack of matrices of `dtype`. It is copied only where it must be."""
    if view.dtype is not dtype:
        view = wrap(view).astype(dtype)._view
    view = aligned(view, labels, batch + rows + columns)
    if len(rows) == len(columns) == 1:
        return view
    edge, middle = -len(rows + columns), -len(columns)
    shape = (*view.shape[:edge], prod(view.shape[edge:middle]), prod(view.shape[middle:]))
    return wrap(view).reshape(shape)._view


def _multiply_matrices(engine: Engine, x: View, y: View, batch: Shape) -> View:
    source, kernel, splits = _product.plan_product(
        x.dtype, batch, (x.shape, x.strides), (y.shape, y.strides), engine.capabilities
    )
    shape = (*[splits] * (splits > 1), *batch, x.shape[-2], y.shape[-1])
    result = run_on_pair(engine, source, kernel, x, y, shape)
    if splits == 1:
        return result
    return _add_up(engine, _build.node_of(result), range(1, len(shape)), x.dtype)
