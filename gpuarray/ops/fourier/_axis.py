"""Transforms of any length along one axis."""

from math import prod
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _fourier
from gpuarray.kernels._fourier import Lines, Transform, dense_lines
from gpuarray.kernels._fourier_source import Form
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities


def transform_axis(
    view: DeviceArray,
    axis: int,
    n: int,
    forms: tuple[Form, Form],
    dtype: DType,
    inverse: bool,
    scale: float,
) -> DeviceArray:
    """Transform `n` points in the precision of the complex `dtype`, from one form to another.

    The result's axes lie in memory in the same order as those of `view`.
    """
    device = view.device
    given, wanted = (dt.real_counterpart(dtype) if form is Form.REAL else dtype for form in forms)
    length = n // 2 + 1 if forms[1] is Form.HALF else n
    shape = (*view.shape[:axis], length, *view.shape[axis + 1 :])
    device._capabilities.check_size(prod(_layout.check_shape(shape)) * wanted.itemsize)
    order = _layout.copy_order(view.shape, view._steps)
    place = order.index(axis)
    outer, inner = (prod(shape[a] for a in axes) for axes in (order[:place], order[place + 1 :]))
    if outer * inner == 0:
        memory = primitives.scratch(device, wanted, (0,))
    else:
        expr, strides = _stored_lines(view, given, order, (outer, view.shape[axis], inner))
        read = min(view.shape[axis], n // 2 + 1 if forms[0] is Form.HALF else n)
        source = Lines(read, strides[0], strides[1], strides[2], forms[0], inverse)
        target = dense_lines(length, inner)._replace(form=forms[1], conjugate=inverse)
        transform = Transform(dtype, n, outer, inner, source, target, n, scale)
        run = _by_convolution if _fourier.small_factors(n) is None else _directly
        memory = primitives.fitting(device, lambda facts: run(facts, transform, expr))
    return memory._viewed(wanted, shape, _layout.dense_strides(shape, order), 0)


def _stored_lines(
    view: DeviceArray, dtype: DType, order: list[int], sizes: tuple[int, int, int]
) -> tuple[DeviceArray, tuple[int, ...]]:
    """The values of `view` as `dtype`, and their strides as an array of three `sizes`."""
    if view.dtype is dtype:
        shape, strides = (tuple(both[a] for a in order) for both in (view.shape, view._steps))
        merged = _layout.reshaped_strides(shape, strides, sizes)
        if merged is not None:
            return view, merged
    return primitives.convert(
        view, dtype, _layout.dense_strides(view.shape, order)
    ), _layout.dense_strides(sizes)


class _Weighted(NamedTuple):
    """A transform of a length that has only small factors, and the weights of its two sides."""

    transform: Transform
    before: DeviceArray | None = None
    after: DeviceArray | None = None


def _directly(facts: Capabilities, transform: Transform, x: DeviceArray) -> DeviceArray:
    return _in_passes(facts, x, _Weighted(transform))


def _in_passes(facts: Capabilities, x: DeviceArray, *chain: _Weighted) -> DeviceArray:
    """Each pass frees the result of the one before."""
    for transform, *tables in chain:
        passes = _fourier.plan_passes(transform, facts)
        line_bytes = [transform.length * transform.dtype.itemsize] * (len(passes) - 1)
        halved = transform.target.form is Form.REAL
        line_bytes.append(transform.target.length * transform.dtype.itemsize >> halved)
        for (program, step), nbytes in zip(passes, line_bytes, strict=True):
            size = transform.outer * transform.inner * nbytes
            target = primitives.scratch(x.device, dt.UINT8, (size,))
            weights = (x if given is None else given for given in tables)
            primitives.launch(program, step.after(primitives.address(x)), [x, *weights, target])
            x = target
    return x


def _by_convolution(facts: Capabilities, transform: Transform, x: DeviceArray) -> DeviceArray:
    """Bluestein's method: as 2jk = j² + k² - (k - j)², a transform is a convolution with a chirp,
    between two products with its conjugate. The convolution can be padded to a fast length."""
    dtype, n, _, inner, source, target, *_ = transform
    padded = _fourier.fast_length(n + target.length - 1)

    def chirp(ahead: int, length: int) -> DeviceArray:
        values = primitives.scratch(x.device, dtype, (length,))
        primitives.launch(*_fourier.plan_chirp(dtype, n, ahead, length, facts), [values])
        return values

    line, lines = dense_lines(padded, 1), dense_lines(padded, inner)
    single = Transform(dtype, padded, 1, 1, line, line, n, 1 / padded)
    response, weights = _directly(facts, single, chirp(target.length, padded)), chirp(n, n)
    there = transform._replace(
        length=padded,
        source=source._replace(weighted=True),
        target=lines._replace(weighted=True),
        scale=1.0,
    )
    # The way back is a forward transform between two conjugations.
    back = transform._replace(
        length=padded,
        source=lines._replace(conjugate=True),
        target=target._replace(weighted=True, conjugate=not target.conjugate),
    )
    return _in_passes(facts, x, _Weighted(there, weights, response), _Weighted(back, after=weights))
