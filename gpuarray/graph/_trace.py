"""Flattening a graph into the steps of one kernel and the data that they need.

Every launch passes through here, so the walk is one short loop, and all that follows from the
graph's structure is looked up.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any

from gpuarray.graph._node import LOADS, Node
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Form, Steps, form_of
from gpuarray.kernels._operations import CONSTANT, COPY
from gpuarray.kernels._plan import PLANS_KEPT

_COST = attrgetter("form.cost")


@dataclass(frozen=True, eq=False, slots=True)
class Outline:
    """A graph without its data. Equal graphs share one, so it hashes by identity."""

    steps: Steps
    results: int
    layouts: tuple[Layout, ...]  # of the inputs


class Trace:
    """The graph below `roots`, down to loads and to the nodes in `stored`, which will be loads
    by the time it runs. The roots are distinct, and are the kernel's results."""

    __slots__ = ("constants", "inputs", "operations", "outline", "places", "repeated")

    def __init__(self, roots: Sequence[Node], stored: Collection[Node] = ()) -> None:
        places: dict[Node, int] = {}
        inputs: list[Node] = []  # loads and ranges
        operations: list[Node] = []
        repeated: list[Node] = []  # operations below the roots that a kernel has computed before
        constants: list[bytes] = []
        key: list[Any] = []
        edges, count, results = [*roots], 0, len(roots)
        for node in edges:  # which grows
            if node in places:
                key.append(places[node])
                continue
            places[node] = count
            count += 1
            if (operands := node.operands) and node not in stored:
                key.append(node.form)
                edges += operands
                operations.append(node)
                if node.fused and count > results:
                    repeated.append(node)
            elif node.strides is None:
                key.append(node.form)
                constants.append(node.value)
            else:
                key += LOADS[node.dtype] if operands else node.form, node.shape, node.strides
                inputs.append(node)
        self.outline = _outline(results, *key)
        self.places, self.inputs, self.constants = places, inputs, constants
        self.operations, self.repeated = operations, repeated

    def add_results(self, nodes: Iterable[Node]) -> None:
        """Make some of the operations further results. This is the last change to a trace."""
        self.outline = _with_results(self.outline, *map(self.places.__getitem__, nodes))


def graph_below(roots: Iterable[Node]) -> set[Node]:
    """The roots, and all that they are computed from."""
    found = set()
    edges = [*roots]
    for node in edges:  # which grows
        if node not in found:
            found.add(node)
            edges += node.operands
    return found


def weight_of(nodes: Iterable[Node]) -> int:
    weight: int = sum(map(_COST, nodes))
    return weight


@lru_cache(PLANS_KEPT)
def _outline(results: int, *key: Any) -> Outline:
    """The key has an entry for each root, then for each node's operands in turn.

    That is the place of a node that came before, or else its form, then any shape and strides.
    """
    forms: list[Form] = []
    wiring, layouts = [], []
    for entry in (entries := iter(key)):
        if isinstance(entry, int):
            wiring.append(entry)
            continue
        wiring.append(len(forms))
        forms.append(entry)
        if not entry.inputs and entry.op is not CONSTANT:
            layouts.append((next(entries), next(entries)))
    operands = iter(wiring[results:])
    steps = tuple((form, *islice(operands, len(form.inputs))) for form in forms)
    return Outline(steps, results, tuple(layouts))


@lru_cache(PLANS_KEPT)
def _with_results(outline: Outline, *places: int) -> Outline:
    """Insert, after the results, a copy of the step at each of `places`."""
    steps, results = outline.steps, outline.results

    def moved(place: int) -> int:
        return place if place < results else place + len(places)

    dtypes = (steps[place][0].output for place in places)
    copies = [(form_of(COPY, (d,), d), moved(p)) for d, p in zip(dtypes, places, strict=True)]
    others = [(form, *map(moved, operands)) for form, *operands in steps]
    steps = (*others[:results], *copies, *others[results:])
    return Outline(steps, results + len(places), outline.layouts)
