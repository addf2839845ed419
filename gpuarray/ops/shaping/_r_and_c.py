"""`r_` and `c_`: joins written as subscripts."""

from typing import Any

import numpy as np

from gpuarray._dtypes import NotForDevice, Shape
from gpuarray.ops import _operands
from gpuarray.ops.creation._filled import arange
from gpuarray.ops.creation._grids import bounds_of
from gpuarray.ops.creation._linspace import linspace
from gpuarray.ops.shaping._joins import join
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["c_", "r_"]


class _Joiner:
    """Joins the arrays, numbers and slices in its subscript: `r_` as rows, `c_` as columns.

    A slice is a range, or with an imaginary step that many samples, both ends included. A first
    item such as "0,2,1" sets the axis, the least number of axes, and where an item's own axes
    start among them.

    >>> gp.r_[0, 2:4, [7]].tolist()
    [0, 2, 3, 7]
    >>> gp.c_[0:1:2j, [5, 6]].tolist()
    [[0.0, 5.0], [1.0, 6.0]]
    """

    def __init__(self, name: str, *settings: int) -> None:
        self._name, self._settings = name, settings

    def __getitem__(self, key: Any) -> DeviceArray:
        items = list(key) if isinstance(key, tuple) else [key]
        given = self._parse(items.pop(0)) if items and isinstance(items[0], str) else []
        axis, least, start = *given, *self._settings[len(given) :]

        def raised(shape: Shape) -> Shape:
            added = max(0, least - len(shape))
            before = min(added, start if start >= 0 else max(0, start + added + 1))
            return (1,) * before + shape + (1,) * (added - before)

        device = _operands.common_device(self._name, items)
        parts = [_samples(item, device) if isinstance(item, slice) else item for item in items]
        return join(self._name, parts, raised, axis, weak=True)

    def _parse(self, directive: str) -> list[int]:
        if directive in ("r", "c"):
            raise NotForDevice(f"{self._name}: a device has no matrix class")
        try:
            return [int(number) for number in directive.split(",", 2)]
        except ValueError:
            raise ValueError(
                f"{self._name}: a directive is up to three integers, such as '0,2,1', "
                f"not {directive!r}"
            ) from None


def _samples(item: slice, device: Device) -> Any:
    start, stop, step = bounds_of(item)
    if np.iscomplexobj(step):
        return linspace(start, stop, int(abs(step)), device=device)
    return arange(start, stop, step, device=device)


r_ = _Joiner("r_", 0, 1, -1)
c_ = _Joiner("c_", -1, 2, 0)
