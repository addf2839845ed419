"""The products that sum over axes. None waits, and float16 is summed in float32."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from gpuarray import _layout, primitives
from gpuarray._dtypes import Shape
from gpuarray.kernels._plan import PLANS_KEPT
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.algebra._contraction import Labels, contract, label_sizes, result_layout
from gpuarray.ops.algebra._contraction import sum_of_products as sum_of_products
from gpuarray.ops.elementwise._results import fit_for_targets, targets_of
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping._axes import moveaxis
from gpuarray.primitives import DeviceArray

__all__ = ["dot", "inner", "matmul", "matvec", "tensordot", "vdot", "vecdot", "vecmat"]

Out: TypeAlias = DeviceArray | tuple[DeviceArray | None] | None
# The labels of the two operands, and of the result.
_Signature: TypeAlias = tuple[tuple[Labels, Labels], Labels]

_ROW, _DEPTH, _COLUMN = range(3)  # the axes of a stack are labelled -1, -2 and so on


def dot(a: Any, b: Any, out: DeviceArray | None = None) -> DeviceArray:
    """Sum the products over the last axis of `a` and the last but one of `b`.

    >>> float(gp.dot(gp.asarray([1.0, 2.0]), [3, 4]))
    11.0
    """
    if out is None and (result := primitives.quick_dot(a, b)) is not None:
        return result
    x, y = _arrays("dot", a, b, out)
    axes = ((-1,), (-min(y.ndim, 2),)) if x.ndim and y.ndim else ((), ())
    if out is not None:
        dtype = _operands.result_type(x.device, (x, y))
        if _operands.writeable_view("dot", "out", out).dtype is not dtype:
            raise ValueError(f"dot: out has dtype {out.dtype}, but the result has {dtype}")
    return _product("dot", x, y, _paired("dot", x.shape, y.shape, *axes), out)


def matmul(
    x1: Any,
    x2: Any,
    /,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
    axes: Sequence[Any] | None = None,
) -> DeviceArray:
    """The matrix product `x1 @ x2`. Axes before the last two are stacks, and broadcast.

    `axes` names other axes for the matrices of `x1`, of `x2` and of the result.

    >>> gp.matmul(gp.asarray([[1, 2], [3, 4]]), [[0, 1], [1, 0]]).tolist()
    [[2, 1], [4, 3]]
    """
    if axes is not None:
        return _matmul_along(axes, x1, x2, out, dtype=dtype, casting=casting, order=order)
    if out is None and dtype is None and (result := primitives.quick_dot(x1, x2)) is not None:
        return result
    x, y = _arrays("matmul", x1, x2, out)
    a, b = x.shape, y.shape
    signature = _stacked("matmul", a, b, len(a) > 1, len(b) > 1)
    return _product("matmul", x, y, signature, out, dtype, casting, order)


def _matmul_along(axes: Sequence[Any], x1: Any, x2: Any, out: Out, **options: Any) -> DeviceArray:
    x, y = _arrays("matmul", x1, x2, out)
    counts = [min(x.ndim, 2), min(y.ndim, 2), (x.ndim > 1) + (y.ndim > 1)]
    if [np.size(entry) for entry in axes] != counts:
        raise np.exceptions.AxisError(f"matmul: axes needs entries of {counts} axes, not {axes}")
    last = [tuple(range(-count, 0)) for count in counts]
    x, y = moveaxis(x, axes[0], last[0]), moveaxis(y, axes[1], last[1])
    (target,) = out if isinstance(out, tuple) else (out,)
    if target is None:
        result = matmul(x, y, **options)
        return moveaxis(result, last[2], axes[2]) if counts[2] else result
    _operands.writeable_view("matmul", "out", target)
    matmul(x, y, moveaxis(target, axes[2], last[2]), **options)
    return target


def matvec(
    x1: Any,
    x2: Any,
    /,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
) -> DeviceArray:
    """Multiply a stack of matrices by a stack of vectors."""
    x, y = _arrays("matvec", x1, x2, out)
    signature = _stacked("matvec", x.shape, y.shape, True, False)
    return _product("matvec", x, y, signature, out, dtype, casting, order)


def vecmat(
    x1: Any,
    x2: Any,
    /,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
) -> DeviceArray:
    """Multiply the conjugates of a stack of vectors by a stack of matrices."""
    x, y = _arrays("vecmat", x1, x2, out)
    signature = _stacked("vecmat", x.shape, y.shape, False, True)
    return _product("vecmat", x.conj(), y, signature, out, dtype, casting, order)


def vecdot(
    x1: Any,
    x2: Any,
    /,
    out: Out = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
    order: str = "K",
) -> DeviceArray:
    """Sum `conj(x1) * x2` along `axis`. The other axes broadcast.

    >>> gp.vecdot(gp.asarray([[1, 2], [3, 4]]), [1, 10]).tolist()
    [21, 43]
    """
    x, y = _arrays("vecdot", x1, x2, out)
    signature = _stacked("vecdot", x.shape, y.shape, False, False, axis)
    if keepdims:
        (left, right), output = signature
        place = normalize_axis_index(axis, len(output) + 1)
        x, signature = x[None], (((_ROW, *left), right), (*output[:place], _ROW, *output[place:]))
    return _product("vecdot", x.conj(), y, signature, out, dtype, casting, order)


def vdot(a: Any, b: Any, /) -> DeviceArray:
    """Sum `conj(a) * b` over the flattened arrays."""
    x, y = _folds.arrays("vdot", a, b)
    if x.shape != y.shape:  # flattening would store a pending operand
        x, y = x.reshape(-1), y.reshape(-1)
    axes = tuple(range(x.ndim))
    return _product("vdot", x.conj(), y, _paired("vdot", x.shape, y.shape, axes, axes))


def inner(a: Any, b: Any, /) -> DeviceArray:
    """Sum the products over the last axis of both, conjugating neither."""
    x, y = _folds.arrays("inner", a, b)
    axes = (-1,) if x.ndim and y.ndim else ()
    return _product("inner", x, y, _paired("inner", x.shape, y.shape, axes, axes))


def tensordot(a: Any, b: Any, axes: int | Sequence[int | Sequence[int]] = 2) -> DeviceArray:
    """Sum the products over pairs of axes: those listed, or the last `axes` of `a` with the first
    of `b`.

    >>> gp.tensordot(gp.ones((2, 3, 4)), gp.ones((4, 3, 5)), ([1, 2], [1, 0])).shape
    (2, 5)
    """
    x, y = _folds.arrays("tensordot", a, b)
    given: Any = axes
    first, second = given if np.iterable(given) else (range(-given, 0), range(given))
    pairs = _layout.normalise_axes(first, x.ndim), _layout.normalise_axes(second, y.ndim)
    return _product("tensordot", x, y, _paired("tensordot", x.shape, y.shape, *pairs))._alias()


def _arrays(name: str, a: Any, b: Any, out: Out) -> tuple[DeviceArray, DeviceArray]:
    device = _operands.common_device(name, (a, b, *out) if type(out) is tuple else (a, b, out))
    return _uploading.array_operand(name, device, a), _uploading.array_operand(name, device, b)


def _product(
    name: str,
    x: DeviceArray,
    y: DeviceArray,
    signature: _Signature,
    out: Any = None,
    dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
    order: str | None = "C",
) -> DeviceArray:
    device = x.device
    labels, output = signature
    if dtype is not None:
        found = device._capabilities.require(dtype)
    elif (found := x.dtype) is not y.dtype:
        targets = targets_of(name, out, 1) if casting == "unsafe" else ()
        found = fit_for_targets(name, device, _operands.promoted((x, y)), targets)
    if dtype is not None or casting not in ("safe", "same_kind"):
        asked = found if dtype is None else dtype
        x, y = (value.astype(asked, casting=casting, copy=False) for value in (x, y))
    if type(out) is tuple:
        (out,) = out
    target = None
    if out is not None:
        sizes = label_sizes((x.shape, y.shape), labels)
        target = _folds.result_target(name, out, tuple(sizes[label] for label in output))
        assert target is not None
        _operands.check_output(name, target, target.shape, found, casting)
    layout = output
    if order != "C" and (order != "K" or -2 in output):  # "K" orders a stack's axes, if several
        core = (_ROW in output) + (_COLUMN in output)
        layout = result_layout(_layout.order_letter(order), (x, y), labels, output, core)
    result = contract((x, y), labels, output, found, layout)
    return _folds.deliver(result, out, target)


@lru_cache(PLANS_KEPT)
def _paired(name: str, a: Shape, b: Shape, a_axes: Labels, b_axes: Labels) -> _Signature:
    """Sum over pairs of axes. The result has the other axes of `a`, then those of `b`."""
    if [a[axis] for axis in a_axes] != [b[axis] for axis in b_axes]:
        raise ValueError(
            f"{name}: shapes {a} and {b} are not aligned: axes {a_axes} of the first "
            f"don't match axes {b_axes} of the second"
        )
    left, right = tuple(range(len(a))), list(range(len(a), len(a) + len(b)))
    for a_axis, b_axis in zip(a_axes, b_axes, strict=True):
        right[b_axis] = left[a_axis]
    return (left, tuple(right)), tuple(sorted(set(left) ^ set(right)))


@lru_cache(PLANS_KEPT)
def _stacked(
    name: str, a: Shape, b: Shape, rows: bool, columns: bool, axis: int = -1
) -> _Signature:
    """Multiply stacks of vectors along `axis`, or of matrices where there are rows or columns."""
    if len(a) <= rows or len(b) <= columns:
        raise ValueError(f"{name}: shapes {a} and {b} have too few axes; * takes scalars")
    labels = []
    for shape, core in (a, (_ROW,) * rows + (_DEPTH,)), (b, (_DEPTH,) + (_COLUMN,) * columns):
        stack = tuple(range(len(core) - len(shape), 0))
        place = normalize_axis_index(axis, len(shape)) if len(core) == 1 else len(stack)
        labels.append(stack[:place] + core + stack[place:])
    left, right = dict(zip(labels[0], a, strict=True)), dict(zip(labels[1], b, strict=True))
    if left[_DEPTH] != right[_DEPTH]:
        raise ValueError(
            f"{name}: shapes {a} and {b} are not aligned: {left[_DEPTH]} != {right[_DEPTH]}"
        )
    if any(left[n] != right[n] and 1 not in (left[n], right[n]) for n in left.keys() & right):
        raise ValueError(f"{name}: the stacks of shapes {a} and {b} can't be broadcast together")
    return (labels[0], labels[1]), tuple(sorted((left.keys() | right) - {_DEPTH}))
