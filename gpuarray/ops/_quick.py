"""The short path for the calls that programs make most: an operation on arrays and numbers.

All that follows from the operands' dtypes and layouts is looked up at once. Where a function here
returns None, the caller takes the general path, which gives the same results and names any error.
"""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray, class_for
from gpuarray._dtypes import DType, Shape, Strides
from gpuarray.graph import _layout
from gpuarray.graph._build import cast, defer_operation, node_of
from gpuarray.graph._node import CONSTANTS, Node
from gpuarray.graph._schedule import CHEAP_WEIGHT, MOST_WEIGHT
from gpuarray.graph._write import update
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Form
from gpuarray.ops._compute import plain_form
from gpuarray.runtime._capabilities import Capabilities

_RECIPES_KEPT = 4096
_KEYS: dict[type, Any] = {int: int, float: float, complex: complex, bool: dt.BOOL}
_KEYS |= {dtype.type: dtype for dtype in dt.ALL}
_new = object.__new__


# A plain tuple, which unpacks faster than a named one:
_Recipe: TypeAlias = tuple[
    Form,
    Shape,
    Strides,
    int,  # the weight up to which `apply` has nothing to decide
    type[DeviceArray],
    bool,  # an array has another dtype than the form takes
    Any,  # the class of a number's node
    Any,  # what turns the number into its node's value, or raises one of _UNFIT
]
_UNFIT = OverflowError, struct.error


def call(name: str, first: Any, *second: Any) -> DeviceArray | None:
    """A function of one or two operands."""
    if isinstance(first, DeviceArray):
        return binary(name, first, *second) if second else unary(name, first)
    if second and isinstance(second[0], DeviceArray):
        return binary(name, second[0], first, reflected=True)
    return None


def unary(name: str, x: DeviceArray) -> DeviceArray | None:
    view = x._view
    engine = view.storage.engine
    recipe = _for_array(name, engine.capabilities, view.dtype, view.shape, view.strides)
    if recipe is None:
        return None
    form, shape, strides, most_weight, array_class, casts, _, _ = recipe
    result = _new(array_class)
    with engine.lock:
        a = view.storage.node if view.is_whole else node_of(view)
        operands = (cast(engine, a, form.inputs[0]) if casts else a,)
        result._view = defer_operation(engine, form, operands, shape, strides, most_weight)
    return result


def binary(
    name: str, x: DeviceArray, other: Any, reflected: bool = False, in_place: bool = False
) -> DeviceArray | None:
    """`x` with an array or a number. `in_place` writes to `x`, which must be writeable."""
    view = x._view
    engine = view.storage.engine
    if isinstance(other, DeviceArray):
        theirs = other._view
        if reflected or theirs.storage.engine is not engine:
            return None
        recipe = _for_arrays(
            name,
            engine.capabilities,
            view.dtype,
            view.shape,
            view.strides,
            theirs.dtype,
            theirs.shape,
            theirs.strides,
        )
    else:
        kind: Any = type(other)
        recipe = _for_number(
            name, engine.capabilities, view.dtype, view.shape, view.strides, kind, reflected
        )
    if recipe is None:
        return None
    form, shape, strides, most_weight, array_class, casts, constant_class, pack = recipe
    if in_place and not (form.output is form.inputs[0] is view.dtype and shape == view.shape):
        return None
    with engine.lock:
        if pack is None:
            b = theirs.storage.node if theirs.is_whole else node_of(theirs)
        else:
            b = constant_class()
            try:
                b.value = pack(other)
            except _UNFIT:
                return None
        if in_place:
            update(engine, view, cast(engine, b, form.inputs[1]) if casts else b, form)
            return x
        a = view.storage.node if view.is_whole else node_of(view)
        operands: tuple[Node, ...] = (b, a) if reflected else (a, b)
        if casts:
            first, second = form.inputs
            operands = cast(engine, operands[0], first), cast(engine, operands[1], second)
        result = _new(array_class)
        result._view = defer_operation(engine, form, operands, shape, strides, most_weight)
    return result


@lru_cache(_RECIPES_KEPT)
def _for_array(
    name: str, device: Capabilities, dtype: DType, shape: Shape, strides: Strides
) -> _Recipe | None:
    return _recipe(name, device, [(dtype, (shape, strides))])


@lru_cache(_RECIPES_KEPT)
def _for_arrays(name: str, device: Capabilities, *both: Any) -> _Recipe | None:
    return _recipe(name, device, [(both[0], both[1:3]), (both[3], both[4:])])


@lru_cache(_RECIPES_KEPT)
def _for_number(
    name: str,
    device: Capabilities,
    dtype: DType,
    shape: Shape,
    strides: Strides,
    kind: type,
    reflected: bool,
) -> _Recipe | None:
    if kind not in _KEYS:
        return None
    operands = [(dtype, (shape, strides)), (_KEYS[kind], None)]
    return _recipe(name, device, operands[::-1] if reflected else operands)


def _recipe(
    name: str, device: Capabilities, operands: list[tuple[Any, Layout | None]]
) -> _Recipe | None:
    """Each operand is a promotion key, with a layout if it is an array."""
    layouts = tuple(layout for _, layout in operands if layout is not None)
    try:
        form = plain_form(name, tuple(key for key, _ in operands), device)
        shape = _layout.broadcast_shapes(layouts[0][0], layouts[-1][0])
    except (TypeError, ValueError):
        return None
    if form is None:
        return None
    casts, constant_class, pack = False, None, None
    for (key, layout), wanted in zip(operands, form.inputs, strict=True):
        if layout is not None:
            casts |= key is not wanted
        elif isinstance(key, np.dtype) and key.kind in "iu" and wanted.kind not in "iu":
            return None  # by way of a Python float it could be rounded twice
        else:
            constant_class, pack = CONSTANTS[wanted], _packer(wanted)
    return (
        form,
        shape,
        _layout.dense_strides(shape, _layout.result_order(shape, layouts)),
        MOST_WEIGHT if all(own == shape for own, _ in layouts) else CHEAP_WEIGHT,
        class_for(form.output, shape, scalar=not shape),
        casts,
        constant_class,
        pack,
    )


def _packer(dtype: DType) -> Callable[[Any], bytes]:
    """Converts as NumPy does, to whole 64-bit words."""
    if dtype.kind == "c":
        both = struct.Struct("=ff" if dtype is dt.COMPLEX64 else "=dd").pack
        return lambda number: both(number.real, number.imag)
    letter = {"l": "q", "L": "Q"}.get(dtype.char, dtype.char) if dtype.itemsize == 8 else dtype.char
    return struct.Struct(f"={letter}{8 - dtype.itemsize}x").pack
