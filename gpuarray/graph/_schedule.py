"""Which kernels a piece of work needs. Nothing here runs or changes a value."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod

from gpuarray._dtypes import Shape, Strides
from gpuarray.graph import _layout
from gpuarray.graph._node import MANY_USERS, Node, used_outside
from gpuarray.graph._trace import Outline, Trace, graph_below, weight_of
from gpuarray.kernels._map import plan_map
from gpuarray.kernels._operations import TABLE
from gpuarray.kernels._plan import PLANS_KEPT, Consumer, Plan
from gpuarray.kernels._reduce import Reduction
from gpuarray.runtime._capabilities import Capabilities

# A graph this light may be cheaper to compute again than to store and load.
CHEAP_WEIGHT = 16
# The most that one kernel holds, in the units of Op.cost: about 100 arithmetic operations with
# their scalars, or 40 arrays. Compile time and register use grow with it.
MOST_WEIGHT = 208
MOST_OUTPUTS = 8
_TINY = 64  # elements


@dataclass(slots=True)
class Job:
    """Work for one kernel. The values go to the targets, or to a consumer such as a reduction."""

    shape: Shape  # not empty
    values: Sequence[Node] = ()
    targets: Sequence[Node] = ()  # loads of this shape that say where
    kept: Sequence[Node] = ()  # nodes of this shape to store, and so turn into loads
    consumer: Consumer | None = None


def storing(node: Node) -> Job:
    return Job(node.shape, (), (), (node,))


def storing_together(nodes: Iterable[Node]) -> list[Job]:
    """Jobs that store pending `nodes`. Those of one shape share a job if they share some memory,
    or are so small that a launch costs more than their work."""
    jobs: list[Job] = []
    latest: dict[Shape, tuple[Job, set[Node], set[object]]] = {}
    for node in nodes:
        graph = graph_below((node,))
        reads: set[object] = {n.memory for n in graph if n.memory is not None and n.shape}
        if node.shape in latest:
            job, others, shared = latest[node.shape]
            fits = len(job.kept) < MOST_OUTPUTS and weight_of(others | graph) <= MOST_WEIGHT
            if fits and (prod(node.shape) <= _TINY or not shared.isdisjoint(reads)):
                job.kept = [*job.kept, node]
                others |= graph
                shared |= reads
                continue
        jobs.append(storing(node))
        latest[node.shape] = jobs[-1], graph, reads
    return jobs


def next_kernel(
    job: Job, device: Capabilities, stored: Collection[Node] = (), trace: Trace | None = None
) -> tuple[Job, Trace, Plan]:
    """The kernel for `job` itself, or for a part of its graph that must be stored first.

    Its job is `job` only in the first case, and may then have gained nodes to keep. A caller
    that has just traced the job's values passes that `trace`.
    """
    while True:
        trace = trace or Trace([*job.values, *job.kept], stored)
        if trace.repeated and (again := _worth_storing(trace)):
            reduction = job.consumer if isinstance(job.consumer, Reduction) else None
            stores = reduction.can_store(device) if reduction else job.consumer is None
            if apart := [node for node in again if not stores or node.shape != job.shape]:
                shape = apart[0].shape
                job, trace = Job(shape, kept=[n for n in apart if n.shape == shape]), None
                continue
            job.kept = [*job.kept, *again]
            trace.add_results(again)
        outputs: list[Strides | None] = []
        for node in job.targets:
            outputs.append(node.strides)
        for node in job.kept:
            if node.strides is None:
                node.strides = _layout.dense_strides(node.shape)
            outputs.append(node.strides)
        plan = _plan(trace.outline, job.consumer, job.shape, device, *outputs)
        if plan.argument_bytes <= device.argument_bytes:
            return job, trace, plan
        job, trace = storing(_part_to_cut(job, trace, stored, device)), None


@lru_cache(PLANS_KEPT)
def _plan(
    outline: Outline,
    consumer: Consumer | None,
    shape: Shape,
    device: Capabilities,
    *outputs: Strides,
) -> Plan:
    layouts = (*outline.layouts, *((shape, strides) for strides in outputs))
    if consumer is None:
        return plan_map(outline.steps, outline.results, shape, layouts, device)
    if outputs:
        assert isinstance(consumer, Reduction)
        return consumer.plan(outline.steps, layouts, device, len(outputs))
    return consumer.plan(outline.steps, layouts, device)


def is_cheap(node: Node) -> bool:
    """Whether computing `node` again beats storing it: it is light, and tiny or reads less."""
    if node.weight > CHEAP_WEIGHT:
        return False
    size = prod(node.shape)
    if size == 1:
        return True
    unread = size * node.dtype.itemsize
    for leaf in graph_below(node.operands):
        if leaf.memory is not None:
            unread -= (size if leaf.form.op is TABLE else prod(leaf.shape)) * leaf.dtype.itemsize
            if unread <= 0:
                return False
    return True


def _worth_storing(trace: Trace) -> list[Node]:
    """The lowest nodes that repeat an earlier kernel's work and may be needed yet again."""
    places, repeated, seen, found = trace.places, trace.repeated, set(trace.repeated), []
    # Scalars that extend a dead one, as `b = b - step` does in a loop. Left pending, they would
    # make every kernel that reads them a new one to compile, in each turn.
    growing: list[Node] = []
    for node in repeated:  # which grows
        users, above = node.users, []
        wanted = node.owned or (len(users) > MANY_USERS and used_outside(users, places))
        for reference in () if wanted else users:
            if (user := reference()) is not None and user.memory is None:
                if user not in places:
                    wanted = True
                elif user not in seen and places[user] >= trace.outline.results:
                    above.append(user)
        if above and not node.shape:
            growing += (user for user in above if not user.shape and not user.fused)
        if wanted:
            if node in growing or not is_cheap(node):
                found.append(node)
        elif above:
            if is_cheap(node):
                above = [user for user in above if user in growing]
            repeated += dict.fromkeys(above)
            seen.update(above)
    return found[:MOST_OUTPUTS]


def _part_to_cut(job: Job, trace: Trace, stored: Collection[Node], device: Capabilities) -> Node:
    """A node to store first, because the kernel has more arguments than the device allows."""
    if trace.outline.results > 1 and job.kept:
        return min(job.kept, key=lambda node: len(graph_below((node,))))  # none is below it
    parts = trace.operations[trace.outline.results :]
    if not parts:
        raise ValueError(
            f"an operation on shape {job.shape} has too many separate axes for the "
            f"{device.argument_bytes} bytes of kernel arguments on {device.name}; "
            "make its operands contiguous"
        )
    whole = len(trace.places)
    return min(parts, key=lambda node: abs(2 * len(Trace([node], stored).places) - whole))
