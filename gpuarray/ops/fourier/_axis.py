"""Transforms of any length along one axis. The caller holds the device's lock."""

from math import prod

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.graph import _build, _execute, _layout, _memory
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View, view_of_memory
from gpuarray.kernels import _fourier
from gpuarray.kernels._fourier import Form, Lines, Transform, dense_lines
from gpuarray.runtime._engine import Engine


def transform_axis(
    view: View,
    axis: int,
    n: int,
    forms: tuple[Form, Form],
    dtype: DType,
    inverse: bool,
    scale: float,
) -> View:
    """Transform `n` points in the precision of the complex `dtype`, from one form to another.

    The result's axes lie in memory in the same order as those of `view`.
    """
    engine = view.storage.engine
    given, wanted = (dt.real_counterpart(dtype) if form is Form.REAL else dtype for form in forms)
    length = n // 2 + 1 if forms[1] is Form.HALF else n
    shape = (*view.shape[:axis], length, *view.shape[axis + 1 :])
    engine.pool.check_size(prod(_layout.check_shape(shape)) * wanted.itemsize)
    order = _layout.copy_order(view.shape, view.strides)
    place = order.index(axis)
    outer, inner = (prod(shape[a] for a in axes) for axes in (order[:place], order[place + 1 :]))
    if outer * inner == 0:
        memory = _memory.allocate(engine, 0)
    else:
        node, strides = _stored_lines(view, given, order, (outer, view.shape[axis], inner))
        read = min(view.shape[axis], n // 2 + 1 if forms[0] is Form.HALF else n)
        source = Lines(read, strides[0], strides[1], strides[2], forms[0], inverse)
        target = dense_lines(length, inner)._replace(form=forms[1], conjugate=inverse)
        transform = Transform(dtype, n, outer, inner, source, target, n, scale)
        run = _by_convolution if _fourier.small_factors(n) is None else _in_passes
        lines = _execute.store(engine, node)
        memory = engine.fitting(lambda: run(engine, transform, lines, node.offset))
    return view_of_memory(memory, wanted, shape, _layout.dense_strides(shape, order))


def _stored_lines(
    view: View, dtype: DType, order: list[int], sizes: tuple[int, int, int]
) -> tuple[Node, tuple[int, ...]]:
    """The values of `view` as `dtype`, and their strides as an array of three `sizes`."""
    engine = view.storage.engine
    node = _build.node_of(view)
    if view.dtype is dtype:
        shape, strides = (tuple(both[a] for a in order) for both in (view.shape, view.strides))
        merged = _layout.reshaped_strides(shape, strides, sizes)
        if merged is not None:
            return node, merged
    node = _build.copy(_build.cast(engine, node, dtype), view.shape)
    node.strides = _layout.dense_strides(view.shape, order)
    return node, _layout.dense_strides(sizes)


def _in_passes(
    engine: Engine,
    transform: Transform,
    memory: Memory,
    offset: int = 0,
    before: Memory | None = None,
    after: Memory | None = None,
) -> Memory:
    """Transform a length that has only small factors. `before` and `after` hold the weights."""
    program, launches = _fourier.plan_passes(transform, engine.capabilities)
    line_bytes = [transform.length * transform.dtype.itemsize] * (len(launches) - 1)
    halved = transform.target.form is Form.REAL
    line_bytes.append(transform.target.length * transform.dtype.itemsize >> halved)
    for step, nbytes in zip(launches, line_bytes, strict=True):
        target = _memory.allocate(engine, transform.outer * transform.inner * nbytes)
        kernel = step.after(offset)
        _execute.launch(
            engine, program, kernel, [memory, before or memory, after or memory, target]
        )
        memory, offset = target, 0
    return memory


def _by_convolution(engine: Engine, transform: Transform, memory: Memory, offset: int) -> Memory:
    """Bluestein's method: as 2jk = j² + k² - (k - j)², a transform is a convolution with a chirp,
    between two products with its conjugate. The convolution can be padded to a fast length."""
    dtype, n, _, inner, source, target, *_ = transform
    padded = _fourier.fast_length(2 * n - 1)
    chirp = _memory.allocate(engine, padded * dtype.itemsize)
    _execute.launch(engine, *_fourier.plan_chirp(dtype, n, padded, engine.capabilities), [chirp])
    line = dense_lines(padded, 1)
    response = _in_passes(engine, Transform(dtype, padded, 1, 1, line, line, n, 1 / padded), chirp)

    lines = dense_lines(padded, inner)
    there = transform._replace(
        length=padded,
        source=source._replace(weighted=True),
        target=lines._replace(weighted=True),
        scale=1.0,
    )
    spectrum = _in_passes(engine, there, memory, offset, before=chirp, after=response)
    # The way back is a forward transform between two conjugations.
    back = transform._replace(
        length=padded,
        source=lines._replace(conjugate=True),
        target=target._replace(weighted=True, conjugate=not target.conjugate),
    )
    return _in_passes(engine, back, spectrum, after=chirp)
