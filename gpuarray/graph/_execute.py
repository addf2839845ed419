"""Running scheduled kernels. The caller holds the device's lock."""

import struct
from collections.abc import Sequence
from math import prod

from gpuarray.graph import _layout, _memory
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job, Kernel, schedule, storing
from gpuarray.kernels._plan import Launch
from gpuarray.runtime._engine import Buffer, Engine, Event


def store(engine: Engine, node: Node) -> Memory:
    """Start the work that turns a pending node into a load, and return its memory."""
    if node.memory is None:
        if 0 in node.shape:
            node.strides = node.strides or _layout.dense_strides(node.shape)
            node.become_load(_memory.allocate(engine, 0))
        else:
            run(engine, storing(node))
    assert node.memory is not None
    return node.memory


def run(engine: Engine, job: Job, result: Memory | None = None) -> None:
    """Enqueue `job`. A reduction goes to `result`. If it fails, no target has been written."""
    for kernel in schedule(job, engine.capabilities):
        _run_kernel(engine, kernel, result)


def _run_kernel(engine: Engine, kernel: Kernel, result: Memory | None) -> None:
    job, trace, plan = kernel
    memories = [_memory.allocate(engine, prod(job.shape) * n.dtype.itemsize) for n in job.kept]
    operands = [*trace.inputs, *job.targets]
    buffers = [node.memory.buffer for node in operands if node.memory is not None]
    buffers += [memory.buffer for memory in memories]
    offsets = [node.offset for node in operands] + [0] * len(memories)
    if any(plan.shifts):
        offsets = [offset + shift for offset, shift in zip(offsets, plan.shifts, strict=True)]
    arguments = struct.pack(f"{len(offsets)}q", *offsets) + trace.constants
    if job.reduction is not None:
        assert result is not None
        scratch = engine.pool.allocate(plan.scratch_bytes) if plan.finish else result
        buffers += result.buffer, scratch.buffer
    receipt: list[Event] = []
    try:
        _launch(engine, plan.source, plan.main, buffers, arguments, receipt)
        _commit(job.kept, memories)
    except BaseException:
        # The kernel may have overwritten what the kept nodes read, so they must not stay pending.
        if receipt:
            _commit(job.kept, memories)
        raise
    for node in trace.operations:
        node.fused = True
    if plan.finish is not None:
        _launch(engine, plan.source, plan.finish, buffers[-2:], b"", receipt)


def _launch(
    engine: Engine,
    source: str,
    launch: Launch,
    buffers: Sequence[Buffer],
    data: bytes,
    receipt: list[Event],
) -> None:
    arguments = data + launch.fields
    engine.launch(
        source, launch.name, launch.groups, launch.group_size, buffers, arguments, receipt
    )


def _commit(nodes: Sequence[Node], memories: Sequence[Memory]) -> None:
    for node, memory in zip(nodes, memories, strict=True):
        node.become_load(memory)
    for node, memory in zip(nodes, memories, strict=True):
        if not node.owned:
            _memory.retain(memory)
