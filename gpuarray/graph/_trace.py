"""Flattening a graph into the steps of one kernel and the data that they need."""

from collections.abc import Collection, Sequence
from itertools import count

from gpuarray.graph._node import LOADS, Node
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Step


class Trace:
    """The graph below `roots`, down to loads and to the nodes in `stored`, which will be loads
    by the time it runs. The roots are distinct."""

    __slots__ = ("constants", "inputs", "layouts", "operations", "repeats_work", "roots", "steps")

    def __init__(self, roots: Sequence[Node], stored: Collection[Node] = ()) -> None:
        self.roots = roots
        inputs: list[Node] = []  # loads and ranges
        layouts: list[Layout] = []  # theirs
        operations: list[Node] = []
        repeats_work = False
        constants = b""
        steps: list[Step] = []
        nodes = list(roots)
        places = dict(zip(nodes, count()))
        for node in nodes:  # which grows
            if node.operands and node not in stored:
                step: Step = (node.form,)
                for operand in node.operands:
                    if operand not in places:
                        places[operand] = len(nodes)
                        nodes.append(operand)
                    step += (places[operand],)
                steps.append(step)
                operations.append(node)
                repeats_work = repeats_work or node.fused
            elif node.strides is None:
                steps.append((node.form,))
                constants += node.value
            else:
                steps.append((LOADS[node.dtype] if node.operands else node.form,))
                inputs.append(node)
                layouts.append((node.shape, node.strides))
        self.inputs, self.layouts, self.operations = inputs, layouts, operations
        self.steps, self.constants, self.repeats_work = tuple(steps), constants, repeats_work

    @property
    def weight(self) -> int:
        return sum(step[0].cost for step in self.steps)
