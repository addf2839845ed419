"""Flattening a graph into the steps of one kernel and the data that they need."""

from collections.abc import Collection, Sequence
from itertools import count
from operator import attrgetter

from gpuarray.graph._node import LOADS, Node
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Step

_FUSED = attrgetter("fused")


class Trace:
    """The graph below `roots`, down to loads and to the nodes in `stored`, which will be loads
    by the time it runs. The roots are distinct."""

    __slots__ = ("constants", "inputs", "layouts", "operations", "repeats_work", "roots", "steps")

    def __init__(self, roots: Sequence[Node], stored: Collection[Node] = ()) -> None:
        self.roots = roots
        inputs: list[Node] = []  # loads and ranges
        layouts: list[Layout] = []  # theirs
        operations: list[Node] = []
        constants = b""
        steps: list[Step] = []
        nodes = list(roots)
        places = {nodes[0]: 0} if len(nodes) == 1 else dict(zip(nodes, count()))
        for node in nodes:  # which grows
            if node.operands and node not in stored:
                step: Step = (node.form,)
                for operand in node.operands:
                    if operand in places:
                        step += (places[operand],)
                    else:
                        places[operand] = place = len(nodes)
                        nodes.append(operand)
                        step += (place,)
                steps.append(step)
                operations.append(node)
            elif node.strides is None:
                steps.append((node.form,))
                constants += node.value
            else:
                steps.append((LOADS[node.dtype] if node.operands else node.form,))
                inputs.append(node)
                layouts.append((node.shape, node.strides))
        self.inputs, self.layouts, self.operations = inputs, layouts, operations
        self.steps, self.constants = tuple(steps), constants
        self.repeats_work = any(map(_FUSED, operations[len(roots) :]))

    @property
    def weight(self) -> int:
        return sum(step[0].cost for step in self.steps)
