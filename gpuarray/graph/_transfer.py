"""Copies between views and the host. Neither holds the lock while it waits for kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray._dtypes import DType
from gpuarray.graph import _build, _layout
from gpuarray.graph._execute import store
from gpuarray.graph._node import Node
from gpuarray.graph._storage import View, allocate_view
from gpuarray.kernels._operations import CONSTANT, COPY
from gpuarray.runtime._engine import Engine


def upload(engine: Engine, host: NDArray[Any], dtype: DType, order: str = "K") -> View:
    """Copy `host` to the device as `dtype`."""
    engine.pool.check_size(host.size * dtype.itemsize)
    if host.flags.c_contiguous and order == "K":
        axes = list(range(host.ndim))
    else:
        axes = _layout.copy_order(host.shape, _element_strides(host), order)
    view = allocate_view(engine, dtype, host.shape, _layout.dense_strides(host.shape, axes))
    if host.size:
        memory = view.storage.node.memory
        assert memory is not None
        engine.upload(memory.buffer, host.transpose(axes).astype(dtype, order="C", copy=False))
    return view


def download(view: View) -> NDArray[Any]:
    """Return a host copy of `view`, with its axes in the same order in memory."""
    axes = _layout.copy_order(view.shape, view.strides) if len(view.shape) > 1 else None
    host = np.empty(view.shape if axes is None else [view.shape[a] for a in axes], view.dtype)
    if host.size:
        engine = view.storage.engine
        if view.shape and engine.stages(host.nbytes):
            with engine.lock:
                store(engine, view.storage.node)
            engine.wait(engine.marker(), "download")
        with engine.lock:
            node = _source(_build.node_of(view))
            if node.form.op is CONSTANT:
                return np.frombuffer(node.value, view.dtype, 1).reshape(()).copy()
            assert node.strides is not None
            if node.shape and not _layout.is_dense(node.shape, node.strides, axes):
                node = _build.copy(node, node.shape)
                node.strides = _layout.dense_strides(node.shape, axes)
            buffer = store(engine, node).buffer
            finish = engine.start_download(host, buffer, node.offset * view.dtype.itemsize)
        if finish is not None:
            finish()
    return host if axes is None else host.transpose(np.argsort(axes))


def _source(node: Node) -> Node:
    """A scalar that only copies an element or a constant is read from there, without a kernel."""
    if not node.shape and node.pending and node.form.op is COPY:
        source = node.operands[0]
        if source.memory is not None or source.form.op is CONSTANT:
            return source
    return node


def _element_strides(host: NDArray[Any]) -> tuple[int, ...]:
    return tuple(stride // host.itemsize for stride in host.strides)
