"""What is known about an array until it changes, so that a loop over one index waits once."""

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gpuarray import primitives
from gpuarray.primitives import DeviceArray

if TYPE_CHECKING:
    from gpuarray.ops.indexing._masks import Selection

_Fact = TypeVar("_Fact")


class Known(Generic[_Fact]):
    """Remembers one fact for each storage, about one view of it, until the storage is written."""

    def get(self, x: DeviceArray) -> _Fact | None:
        found: tuple[Any, _Fact] | None = primitives.notes(x).get(self)
        return found[1] if found is not None and found[0] == self._subject(x) else None

    def put(self, x: DeviceArray, fact: _Fact) -> None:
        primitives.notes(x)[self] = self._subject(x), fact

    def _subject(self, x: DeviceArray) -> Any:
        return x.dtype, x.shape, x._steps, x._offset


class KnownOfAllViews(Known[_Fact]):
    """A fact about every element of a storage, and so about those of any view with its dtype."""

    def _subject(self, x: DeviceArray) -> Any:
        return x.dtype


# The selection of each mask that has been counted. It is kept here because `sum` reads it too, and
# the reductions can't import `_masks`.
selections: Known["Selection"] = Known()
