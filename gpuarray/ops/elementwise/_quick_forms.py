"""The short path of ops/_quick.py, for a form that the caller has chosen, such as `where`'s."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from gpuarray._array import DeviceArray, wrap
from gpuarray._dtypes import Shape, Strides
from gpuarray.graph import _layout
from gpuarray.graph._build import cast, defer_operation, node_of
from gpuarray.graph._schedule import CHEAP_WEIGHT, MOST_WEIGHT
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Form
from gpuarray.ops._operands import constant
from gpuarray.runtime._engine import Engine

_LAYOUTS_KEPT = 4096


def applied(engine: Engine, form: Form, operands: Sequence[Any]) -> DeviceArray:
    """A pending array for `form` of arrays on `engine` and host scalars, which it converts."""
    nodes, layouts = [], []
    with engine.lock:
        for value, dtype in zip(operands, form.inputs, strict=True):
            if isinstance(value, DeviceArray):
                view = value._view
                node = view.storage.node if view.is_whole else node_of(view)
                nodes.append(node if view.dtype is dtype else cast(engine, node, dtype))
                layouts.append((view.shape, view.strides))
            else:
                nodes.append(constant(value, dtype))
        shape, strides, most_weight = _result_layout(*layouts)
        view = defer_operation(engine, form, tuple(nodes), shape, strides, most_weight)
    return wrap(view, not shape)


@lru_cache(_LAYOUTS_KEPT)
def _result_layout(*layouts: Layout) -> tuple[Shape, Strides, int]:
    shape: Shape = ()
    for own, _ in layouts:
        shape = _layout.broadcast_shapes(shape, own)
    strides = _layout.dense_strides(shape, _layout.result_order(shape, layouts))
    return shape, strides, MOST_WEIGHT if all(own == shape for own, _ in layouts) else CHEAP_WEIGHT
