"""Flattening a graph into the steps of one kernel and the data that they need.

Every launch passes through here, so the walk is one short loop, and all that follows from the
graph's structure is looked up.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import compress, islice
from operator import attrgetter
from typing import NamedTuple

from gpuarray.graph._node import LOADS, Node
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Form, Steps, form_of
from gpuarray.kernels._operations import CONSTANT, COPY
from gpuarray.kernels._plan import PLANS_KEPT

_FORM, _FUSED, _VALUE, _COST = map(attrgetter, ("form", "fused", "value", "form.cost"))
_LAYOUT = attrgetter("shape", "strides")


class Trace:
    """The graph below `roots`, down to loads and to the nodes in `stored`, which will be loads
    by the time it runs. The roots are distinct, and are the kernel's results."""

    __slots__ = (
        "constants",
        "inputs",
        "layouts",
        "operations",
        "places",
        "repeated",
        "results",
        "steps",
    )

    def __init__(self, roots: Sequence[Node], stored: Collection[Node] = ()) -> None:
        places: dict[Node, int] = {}
        edges = [*roots]
        for node in edges:  # which grows
            if node not in places:
                places[node] = len(places)
                if node not in stored:
                    edges += node.operands
        if stored:
            forms = tuple(LOADS[node.dtype] if node in stored else node.form for node in places)
        else:
            forms = tuple(map(_FORM, places))
        wiring = tuple(map(places.__getitem__, edges))
        self.steps, is_input, is_constant, is_operation = _structure(forms, wiring)
        self.places, self.results = places, len(roots)
        self.inputs = [*compress(places, is_input)]  # loads and ranges
        self.operations = [*compress(places, is_operation)]
        # Those, other than the roots, that some kernel has computed before.
        self.repeated = [*filter(_FUSED, self.operations[self.results :])]
        self.layouts: tuple[Layout, ...] = tuple(map(_LAYOUT, self.inputs))
        self.constants = (
            b"".join(map(_VALUE, compress(places, is_constant))) if is_constant else b""
        )

    def add_results(self, nodes: Iterable[Node]) -> None:
        """Make some of the operations further results. This is the last change to a trace."""
        places = tuple(map(self.places.__getitem__, nodes))
        self.steps = _with_results(self.steps, self.results, places)
        self.results += len(places)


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


class _Structure(NamedTuple):
    steps: Steps
    is_input: tuple[bool, ...]
    is_constant: tuple[bool, ...]  # empty if none is
    is_operation: tuple[bool, ...]


@lru_cache(PLANS_KEPT)
def _structure(forms: tuple[Form, ...], wiring: tuple[int, ...]) -> _Structure:
    """`wiring` has the places of the roots, then those of each node's operands in turn."""
    operands = iter(wiring[len(wiring) - sum(len(form.inputs) for form in forms) :])
    is_constant = tuple(form.op is CONSTANT for form in forms)
    return _Structure(
        tuple((form, *islice(operands, len(form.inputs))) for form in forms),
        tuple(not form.inputs and form.op is not CONSTANT for form in forms),
        is_constant if any(is_constant) else (),
        tuple(bool(form.inputs) for form in forms),
    )


@lru_cache(PLANS_KEPT)
def _with_results(steps: Steps, results: int, places: tuple[int, ...]) -> Steps:
    """Insert, after the results, a copy of the step at each of `places`."""

    def moved(place: int) -> int:
        return place if place < results else place + len(places)

    dtypes = (steps[place][0].output for place in places)
    copies = [(form_of(COPY, (d,), d), moved(p)) for d, p in zip(dtypes, places, strict=True)]
    others = [(form, *map(moved, operands)) for form, *operands in steps]
    return (*others[:results], *copies, *others[results:])
