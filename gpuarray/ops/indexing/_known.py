"""What a wait revealed about a stored array, so that a loop over one index or mask waits once."""

from typing import Any
from weakref import WeakKeyDictionary

from gpuarray.graph._memory import Memory
from gpuarray.graph._node import Node


class Known:
    """A number for the latest view of each memory, until the next write there."""

    def __init__(self) -> None:
        self._facts: WeakKeyDictionary[Memory, tuple[Any, int]] = WeakKeyDictionary()

    def get(self, node: Node) -> int | None:
        if node.memory is None or node.memory.exported:
            return None
        state, number = self._facts.get(node.memory, (None, 0))
        return number if state == _state(node, node.memory) else None

    def put(self, node: Node, number: int) -> None:
        if node.memory is not None:
            self._facts[node.memory] = _state(node, node.memory), number


def _state(node: Node, memory: Memory) -> Any:
    return memory.version, node.dtype, node.shape, node.strides, node.offset
