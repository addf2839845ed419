"""Transforms of any length along one axis."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _fourier
from gpuarray.kernels._fourier import Chirp, Lines, Transform, dense_lines
from gpuarray.kernels._fourier_source import Form
from gpuarray.kernels._plan import ceil_divide
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities

# A convolution takes as many slices as keep its memory within this many times its input's.
_MOST_MEMORY = 7
_MOST_SLICES = 4
_NEGLIGIBLE_BYTES = 1 << 20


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
    """A transform of a length that has only small factors, with weights for its input and output.

    `before` and `after` make the weights, so that they take memory only in the pass that uses them.
    """

    transform: Transform
    before: Callable[[], DeviceArray] | None = None
    after: Callable[[], DeviceArray] | None = None
    onto: DeviceArray | None = None  # the result is added to it


def _directly(facts: Capabilities, transform: Transform, x: DeviceArray) -> DeviceArray:
    return _in_passes(facts, x, _Weighted(transform))


def _in_passes(facts: Capabilities, x: DeviceArray, *chain: _Weighted) -> DeviceArray:
    """Each pass frees the result of the one before."""
    for transform, before, after, onto in chain:
        passes = _fourier.plan_passes(transform, facts)
        for number, (program, step) in enumerate(passes, 1):
            last = number == len(passes)
            lines = transform.target if last else dense_lines(transform.length, 1)
            arrays = [x, before() if before and number == 1 else x]
            arrays.append(after() if after and last else x)
            size = transform.outer * transform.inner * _line_bytes(lines, transform.dtype)
            if last and onto is not None:
                arrays.append(onto)
            else:
                arrays.append(primitives.scratch(x.device, dt.UINT8, (size,)))
            primitives.launch(program, step.after(primitives.address(x)), arrays)
            x = arrays[-1]
    return x


def _line_bytes(lines: Lines, dtype: DType) -> int:
    return lines.length * dtype.itemsize >> (lines.form is Form.REAL)


def _by_convolution(facts: Capabilities, transform: Transform, x: DeviceArray) -> DeviceArray:
    """Bluestein's method: as 2jk = j² + k² - (k - j)², a transform is a convolution with a chirp,
    between two products with its conjugate. The convolution can be padded to a fast length.

    To save memory it is summed over slices, each of every so many frequencies. Those are the
    transform of a line that is twisted, and then folded to the slice's length.
    """
    dtype, n, _, inner, source, target, *_ = transform
    slices, length = _slicing(facts, transform)
    padded = slices * length
    line, lines = dense_lines(length, 1), dense_lines(length, inner)

    def table(ahead: int, around: int, size: int, twist: int) -> DeviceArray:
        values = primitives.scratch(x.device, dtype, (size,))
        chirp = Chirp(n, ahead, around, size, twist, padded)
        primitives.launch(*_fourier.plan_chirp(dtype, chirp, facts), [values])
        return values

    def response(twist: int) -> DeviceArray:
        single = Transform(dtype, length, 1, 1, line, line, n, 1 / padded)
        return _in_passes(facts, table(target.length, padded, length, twist), _Weighted(single))

    there = transform._replace(
        length=length,
        source=source._replace(weighted=True),
        target=lines._replace(weighted=True),
        scale=1.0,
    )
    # The way back is a forward transform between two conjugations.
    target = target._replace(weighted=True, conjugate=not target.conjugate)
    back = transform._replace(length=length, source=lines._replace(conjugate=True))
    total, kept = None, target.length
    for twist in range(slices):
        back = back._replace(target=target._replace(adding=twist > 0))
        total = _in_passes(
            facts,
            x,
            _Weighted(there, partial(table, n, n, n, -twist), partial(response, twist)),
            _Weighted(back, None, partial(table, kept, kept, kept, twist), total),
        )
    assert total is not None
    return total


def _slicing(facts: Capabilities, transform: Transform) -> tuple[int, int]:
    """The number of slices, and their length."""
    dtype, n, outer, inner, source, target, *_ = transform
    count = outer * inner
    given = count * n * dtype.itemsize >> (source.form is not Form.COMPLEX)
    for slices in range(1, _MOST_SLICES + 1):
        length = _fourier.fast_length(ceil_divide(n + target.length - 1, slices))
        lines = dense_lines(length, inner)
        plain = transform._replace(length=length, source=lines, target=lines)
        copies = min(2, len(_fourier.plan_passes(plain, facts)))
        working = (copies * count + 1) * length * dtype.itemsize
        result = count * _line_bytes(target, dtype) * (slices > 1 or copies == 1)
        if working + result <= max(_MOST_MEMORY * given, _NEGLIGIBLE_BYTES):
            break
    return slices, length
