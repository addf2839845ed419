"""Flattening a graph into the steps of one kernel and the data that they need."""

from collections.abc import Collection, Sequence

from gpuarray.graph._node import LOADS, Node
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._expression import Step


class Trace:
    """The graph below `roots`, down to loads and to the nodes in `stored`, which will be loads
    by the time it runs. The roots are distinct."""

    __slots__ = ("constants", "inputs", "layouts", "operations", "repeats_work", "roots", "steps")

    def __init__(self, roots: Sequence[Node], stored: Collection[Node] = ()) -> None:
        self.roots = roots
        self.inputs: list[Node] = []  # loads and ranges
        self.layouts: list[Layout] = []  # theirs
        self.operations: list[Node] = []
        self.repeats_work = False
        constants = []
        steps: list[Step] = []
        nodes = list(roots)
        places = {node: place for place, node in enumerate(nodes)}
        for node in nodes:  # which grows
            if node.memory is not None:
                steps.append((node.form,))
            elif node in stored:
                steps.append((LOADS[node.dtype],))
            elif node.operands:
                step: list[object] = [node.form]
                for operand in node.operands:
                    place = places.get(operand)
                    if place is None:
                        place = places[operand] = len(nodes)
                        nodes.append(operand)
                    step.append(place)
                steps.append(tuple(step))
                self.operations.append(node)
                self.repeats_work |= node.fused
                continue
            else:
                steps.append((node.form,))
                if node.strides is None:
                    constants.append(node.value)
                    continue
            assert node.strides is not None
            self.inputs.append(node)
            self.layouts.append((node.shape, node.strides))
        self.steps = tuple(steps)
        self.constants = b"".join(constants)

    @property
    def weight(self) -> int:
        return sum(step[0].cost for step in self.steps)
