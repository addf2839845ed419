"""What is known about an array until it changes, so that a loop over one index waits once."""

from typing import TYPE_CHECKING, Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from gpuarray.graph._node import Node
from gpuarray.graph._storage import View

if TYPE_CHECKING:
    from gpuarray.ops.indexing._masks import Selection

_Fact = TypeVar("_Fact")


class Known(Generic[_Fact]):
    """A fact about the latest view of each storage. The caller holds the device's lock.

    Every write gives a storage another node or raises its memory's version, which starts at 0.
    """

    def __init__(self) -> None:
        self._facts: WeakKeyDictionary[Node, tuple[Any, _Fact]] = WeakKeyDictionary()

    def get(self, view: View) -> _Fact | None:
        found = self._facts.get(view.storage.node)
        return found[1] if found is not None and found[0] == self._state(view) else None

    def put(self, view: View, fact: _Fact) -> None:
        self._facts[view.storage.node] = self._state(view), fact

    def _state(self, view: View) -> Any:
        return _version(view), view.dtype, view.shape, view.strides, view.offset


class KnownOfAllViews(Known[_Fact]):
    """A fact about every element of a storage, and so about those of any view with its dtype."""

    def _state(self, view: View) -> Any:
        return _version(view), view.dtype


# Of masks that have been counted. Reductions, which lie below masks, look here too.
selections: Known["Selection"] = Known()


def _version(view: View) -> object:
    memory = view.storage.node.memory
    if memory is None:
        return 0
    return object() if memory.exported else memory.version  # other code writes without notice
