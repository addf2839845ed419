"""`x.flags`: the layout of an array, and whether it can be written."""

from typing import TYPE_CHECKING

import numpy as np

from gpuarray import _layout

if TYPE_CHECKING:
    from gpuarray._array import DeviceArray

_SHOWN = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED")
_ATTRIBUTES = {key: name.lower() for name in _SHOWN for key in (name, name[0])}
_ATTRIBUTES |= {name: name.lower() for name in ("CONTIGUOUS", "FORTRAN", "FORC", "FNC")}


class Flags:
    """Read as `x.flags.writeable` or `x.flags["WRITEABLE"]`, the one flag that can be set."""

    __slots__ = ("_array",)

    aligned = True

    def __init__(self, array: "DeviceArray") -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return _layout.is_dense(self._array.shape, self._array._steps)

    @property
    def f_contiguous(self) -> bool:
        return _layout.is_fortran(self._array.shape, self._array._steps)

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return self._array._writeable

    @writeable.setter
    def writeable(self, value: bool) -> None:
        array = self._array
        if bool(value) == array._writeable:
            return
        # Anything else is read-only for a reason: its elements overlap, or its owner says so.
        if value and not hasattr(array, "_frozen"):
            raise ValueError("this array was made read-only and stays so; write to a .copy()")
        array._frozen, array._writeable = True, bool(value)

    def __getitem__(self, key: str, /) -> bool:
        return bool(getattr(self, _ATTRIBUTES[key]))

    def __setitem__(self, key: str, value: bool, /) -> None:
        if _ATTRIBUTES.get(key) != "writeable":
            raise KeyError(f"only the flag WRITEABLE can be set, not {key!r}")
        self.writeable = value

    def __eq__(self, other: object, /) -> bool:
        if not isinstance(other, (Flags, type(np.empty(0).flags))):
            return NotImplemented
        return all(self[name] == other[name] for name in _SHOWN)  # type: ignore[index]

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _SHOWN)
