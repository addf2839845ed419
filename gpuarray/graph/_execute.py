"""Running scheduled kernels. The caller holds the device's lock."""

import struct
from collections.abc import Sequence
from math import prod

from gpuarray.graph import _layout, _memory
from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job, Kernel, schedule, storing
from gpuarray.kernels._plan import Launch
from gpuarray.runtime._engine import Engine, Event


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


def run(engine: Engine, job: Job, results: Sequence[Memory] = ()) -> None:
    """Enqueue `job`. A consumer fills `results`. If it fails, no target has been written."""
    for kernel in schedule(job, engine.capabilities):
        _run_kernel(engine, kernel, results if kernel.job.consumer else ())


def launch(engine: Engine, source: str, kernel: Launch, memories: Sequence[Memory]) -> None:
    """Enqueue a kernel that takes no expression. It may write only what no array shows yet."""
    engine.launch(source, kernel, [memory.buffer for memory in memories], kernel.fields, [])


def _run_kernel(engine: Engine, kernel: Kernel, results: Sequence[Memory]) -> None:
    job, trace, plan = kernel
    memories = [_memory.allocate(engine, prod(job.shape) * n.dtype.itemsize) for n in job.kept]
    operands = [*trace.inputs, *job.targets]
    buffers = [node.memory.buffer for node in operands if node.memory is not None]
    outputs = [memory.buffer for memory in memories or results]
    offsets = [node.offset for node in operands] + [0] * len(memories)
    if any(plan.shifts):
        offsets = [offset + shift for offset, shift in zip(offsets, plan.shifts, strict=True)]
    data = struct.pack(f"{len(offsets)}q", *offsets) + trace.constants
    if plan.scratch_bytes is not None:
        scratch = engine.pool.allocate(plan.scratch_bytes) if plan.scratch_bytes else results[0]
        outputs.append(scratch.buffer)
    receipt: list[Event] = []
    try:
        for step in plan.launches:
            if step.fused:
                engine.launch(plan.source, step, buffers + outputs, data + step.fields, receipt)
            else:
                engine.launch(plan.source, step, outputs, step.fields, receipt)
        _commit(job.kept, memories)
    except BaseException:
        # The kernel may have overwritten what the kept nodes read, so they must not stay pending.
        if receipt:
            _commit(job.kept, memories)
        raise
    for node in trace.operations:
        node.fused = True


def _commit(nodes: Sequence[Node], memories: Sequence[Memory]) -> None:
    for node, memory in zip(nodes, memories, strict=True):
        node.become_load(memory)
    for node, memory in zip(nodes, memories, strict=True):
        if not node.owned:
            _memory.retain(memory)
