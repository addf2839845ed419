"""Which kernels a piece of work needs. Nothing here runs or changes a value."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TypeAlias

from gpuarray._dtypes import Shape
from gpuarray.graph import _layout
from gpuarray.graph._node import Node, live_users
from gpuarray.graph._trace import Trace
from gpuarray.kernels._expression import operands_first
from gpuarray.kernels._map import plan_map
from gpuarray.kernels._operations import TABLE
from gpuarray.kernels._plan import Consumer, Plan
from gpuarray.kernels._reduce import Reduction
from gpuarray.runtime._capabilities import Capabilities

# A graph this light may be cheaper to compute again than to store and load.
CHEAP_WEIGHT = 16
# The most that one kernel holds, in the units of Op.cost: about 100 arithmetic operations with
# their scalars, or 40 arrays. Compile time and register use grow with it.
MOST_WEIGHT = 208
MOST_OUTPUTS = 8


@dataclass(slots=True)
class Job:
    """Work for one kernel. The values go to the targets, or to a consumer such as a reduction."""

    shape: Shape  # not empty
    values: Sequence[Node] = ()
    targets: Sequence[Node] = ()  # loads that say where
    kept: Sequence[Node] = ()  # nodes of this shape to store, and so turn into loads
    consumer: Consumer | None = None


Kernel: TypeAlias = tuple[Job, Trace, Plan]


def storing(node: Node) -> Job:
    return Job(node.shape, (), (), (node,))


def storing_together(nodes: Iterable[Node]) -> list[Job]:
    """Jobs that store pending `nodes`. Those that share a shape and some memory share a job."""
    jobs: list[Job] = []
    latest: dict[Shape, tuple[Job, set[object]]] = {}
    for node in nodes:
        reads = {leaf.memory for leaf in Trace([node]).inputs if prod(leaf.shape) > 1} - {None}
        job, shared = latest.get(node.shape) or (None, set())
        if job is not None and not shared.isdisjoint(reads):
            kept = [*job.kept, node]
            if len(kept) <= MOST_OUTPUTS and Trace(kept).weight <= MOST_WEIGHT:
                job.kept = kept
                shared |= reads
                continue
        jobs.append(storing(node))
        latest[node.shape] = jobs[-1], set(reads)
    return jobs


def schedule(job: Job, device: Capabilities, trace: Trace | None = None) -> list[Kernel]:
    """The kernels for `job` in order: those that store parts of its graph, then its own.

    A caller that has just traced the job's values passes that `trace`.
    """
    trace = trace or Trace([*job.values, *job.kept])
    if not trace.repeats_work:
        plan = _plan(job, trace, device)
        if plan.argument_bytes <= device.argument_bytes:
            return [(job, trace, plan)]
    kernels: list[Kernel] = []
    stored: set[Node] = set()
    jobs = [job]
    while jobs:
        job = jobs[-1]
        if stored:
            job = replace(job, kept=[node for node in job.kept if node not in stored])
            if not (job.kept or job.values):
                jobs.pop()
                continue
        trace = Trace([*job.values, *job.kept], stored)
        if trace.repeats_work and (again := _worth_storing(trace, job.kept)):
            reduction = job.consumer if isinstance(job.consumer, Reduction) else None
            stores = reduction.can_store(device) if reduction else job.consumer is None
            apart = [node for node in again if not stores or node.shape != job.shape]
            if apart:
                shape = apart[0].shape
                jobs.append(Job(shape, kept=[node for node in apart if node.shape == shape]))
                continue
            job = replace(job, kept=[*job.kept, *again])
            trace = Trace([*job.values, *job.kept], stored)
        plan = _plan(job, trace, device)
        if plan.argument_bytes > device.argument_bytes:
            jobs.append(storing(_part_to_cut(job, trace, stored, device)))
            continue
        kernels.append((job, trace, plan))
        stored.update(job.kept)
        jobs.pop()
    return kernels


def is_cheap(node: Node) -> bool:
    """Whether computing `node` again beats storing it: it is light, and tiny or reads less."""
    if node.weight > CHEAP_WEIGHT:
        return False
    size = prod(node.shape)
    loads = [leaf for leaf in Trace([node]).inputs if leaf.memory is not None]
    counts = (size if leaf.form.op is TABLE else prod(leaf.shape) for leaf in loads)
    read = sum(count * leaf.dtype.itemsize for count, leaf in zip(counts, loads, strict=True))
    return size == 1 or read < size * node.dtype.itemsize


def _plan(job: Job, trace: Trace, device: Capabilities) -> Plan:
    if job.consumer is not None and not job.kept:
        return job.consumer.plan(trace.steps, tuple(trace.layouts), device)
    layouts = trace.layouts.copy()
    for node in (*job.targets, *job.kept):
        if node.strides is None:
            node.strides = _layout.dense_strides(node.shape)
        layouts.append((node.shape, node.strides))
    if job.consumer is not None:
        assert isinstance(job.consumer, Reduction)
        return job.consumer.plan(trace.steps, tuple(layouts), device, len(job.kept))
    return plan_map(trace.steps, len(trace.roots), job.shape, tuple(layouts), device)


def _worth_storing(trace: Trace, kept: Collection[Node]) -> list[Node]:
    """The lowest nodes that repeat an earlier kernel's work and may be needed yet again."""
    inside = set(trace.operations)
    repeating = dict.fromkeys(node for node in trace.operations if node.fused)
    queue, found = list(repeating), []
    for node in queue:  # which grows
        if node in kept:
            continue
        users = [] if node.owned else list(live_users(node.users))
        if node.owned or not inside.issuperset(users):
            if not is_cheap(node):
                found.append(node)
        elif (above := [u for u in users if u not in repeating]) and not is_cheap(node):
            queue += dict.fromkeys(above)
            repeating |= dict.fromkeys(above)
    return found[:MOST_OUTPUTS]


def _part_to_cut(job: Job, trace: Trace, stored: set[Node], device: Capabilities) -> Node:
    """A node to store first, because the kernel has more arguments than the device allows."""
    if len(trace.roots) > 1 and job.kept:
        return next(node for node in _in_order(trace) if node in job.kept)
    parts = [node for node in trace.operations if node not in trace.roots]
    if not parts:
        raise ValueError(
            f"an operation on shape {job.shape} has too many separate axes for the "
            f"{device.argument_bytes} bytes of kernel arguments on {device.name}; "
            "make its operands contiguous"
        )
    return min(parts, key=lambda node: abs(2 * Trace([node], stored).weight - trace.weight))


def _in_order(trace: Trace) -> list[Node]:
    """The trace's operations, each after its operands."""
    inside = set(trace.operations)

    def below(node: Node) -> list[Node]:
        return [operand for operand in node.operands if operand in inside]

    return list(operands_first((root for root in trace.roots if root in inside), below))
