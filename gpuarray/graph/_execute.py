"""Running scheduled kernels. The caller holds the device's lock."""

from collections.abc import Iterable, Sequence
from math import prod
from operator import add

from gpuarray.graph import _layout, _reuse
from gpuarray.graph._memory import Memory, allocate, retain
from gpuarray.graph._node import Node
from gpuarray.graph._schedule import Job, next_kernel, storing_together
from gpuarray.graph._trace import Trace
from gpuarray.graph._traffic import traffic
from gpuarray.kernels._plan import Launch, Plan
from gpuarray.runtime._engine import Engine, Event
from gpuarray.runtime._recording import recordings


def store(engine: Engine, node: Node) -> Memory:
    """Start the work that turns a pending node into a load, and return its memory."""
    if node.memory is None:
        if 0 in node.shape:
            node.strides = node.strides or _layout.dense_strides(node.shape)
            node.become_load(allocate(engine, 0))
        else:
            run(engine, Job(node.shape, (), (), (node,)))
    assert node.memory is not None
    return node.memory


def store_all(engine: Engine, nodes: Iterable[Node], *, scalars: bool = False) -> None:
    """Store `nodes`, with one pass over the memory that several of them read.

    With `scalars`, those share kernels too. Each such set is a new kernel to compile.
    """
    pending = [node for node in dict.fromkeys(nodes) if node.memory is None]
    if len(pending) > 1:
        least = 1 if scalars else 2
        jobs = storing_together([node for node in pending if prod(node.shape) >= least])
        jobs.reverse()
        while jobs:
            job = jobs.pop()
            if kept := [node for node in job.kept if node.memory is None]:
                run(engine, Job(job.shape, kept=kept))
    pending.reverse()
    while pending:  # letting go of each, and so of what it reads
        store(engine, pending.pop())


def run(
    engine: Engine, job: Job, results: Sequence[Memory] = (), trace: Trace | None = None
) -> None:
    """Enqueue `job`. A consumer fills `results`. If it fails, no target has been written."""
    traces = [trace]  # a second attempt traces what is still pending

    def attempt() -> Job | None:
        if not traces:
            job.kept = [node for node in job.kept if node.memory is None]
            if not (job.kept or job.values):
                return None
        given = traces.pop() if traces else None
        part, trace, plan = next_kernel(job, engine.capabilities, (), given)
        _run_kernel(engine, part, trace, plan, results if part is job else ())
        return None if part is job else part

    while engine.fitting(attempt):
        pass


def run_if_ready(engine: Engine, job: Job) -> Job | None:
    """Enqueue `job` if it is one kernel. If not, return a job that must run before it."""

    def attempt() -> Job | None:
        part, trace, plan = next_kernel(job, engine.capabilities)
        if part is not job:
            return part
        _run_kernel(engine, job, trace, plan, ())
        return None

    return engine.fitting(attempt)


def prepare(engine: Engine, job: Job) -> None:
    """Build the one kernel of a job that has no consumer, and run nothing."""

    def attempt() -> None:
        _, trace, plan = next_kernel(job, engine.capabilities)
        (step,) = plan.launches
        nbytes = 8 * len(plan.shifts) + sum(map(len, trace.constants)) + len(step.fields)
        engine.programs.kernel(plan.source, step.name, nbytes)

    engine.fitting(attempt)


def launch(engine: Engine, source: str, kernel: Launch, memories: Sequence[Memory]) -> None:
    """Enqueue a kernel that takes no expression. It may write only what no array shows yet."""
    engine.launch(source, kernel, [memory.buffer for memory in memories], kernel.fields, [])


def _run_kernel(
    engine: Engine, job: Job, trace: Trace, plan: Plan, results: Sequence[Memory]
) -> None:
    buffers, offsets, memories = [], [], []
    spares: _reuse.Spares = {}
    for node in [*trace.inputs, *job.targets] if job.targets else trace.inputs:
        offsets.append(node.offset)
        if (memory := node.memory) is not None:
            buffers.append(memory.buffer)
            if memory.spare:
                spares.setdefault(memory, []).append(node)
    for node in job.kept:
        offsets.append(0)
        memory = _reuse.take(spares, node, job, trace) if spares else None
        memory = memory or allocate(engine, prod(job.shape) * node.dtype.itemsize)
        memories.append(memory)
        buffers.append(memory.buffer)
    operands = len(buffers)
    for memory in results:
        buffers.append(memory.buffer)
    if plan.scratch_bytes is not None:
        scratch = engine.pool.allocate(plan.scratch_bytes) if plan.scratch_bytes else results[0]
        buffers.append(scratch.buffer)
    if plan.tickets:
        buffers.append(engine.tickets)
    if plan.shifted:
        offsets = list(map(add, offsets, plan.shifts))
    data = plan.pack_offsets(*offsets) + b"".join(trace.constants)
    receipt: list[Event] = []
    moved = sum(traffic(job, trace)) + sum(m.nbytes for m in results) if recordings else 0
    try:
        for step in plan.launches:
            if step.fused:
                engine.launch(plan.source, step, buffers, data + step.fields, receipt, moved)
            else:
                engine.launch(plan.source, step, buffers[operands:], step.fields, receipt)
        if memories:
            _commit(job.kept, memories)
    except BaseException:
        # The kernel may have overwritten what the kept nodes read, so they must not stay pending.
        if receipt:
            _commit(job.kept, memories)
        raise
    for node in trace.operations:
        node.fused = True
    if spares:
        _reuse.conclude(spares)


def _commit(nodes: Sequence[Node], memories: Sequence[Memory]) -> None:
    for place, node in enumerate(nodes):
        node.become_load(memories[place])
        if node.users and (node.owner is None or node.owner() is None):
            retain(memories[place])
