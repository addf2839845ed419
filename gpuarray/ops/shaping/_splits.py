"""Cutting an array into views."""

import operator
from itertools import pairwise
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from gpuarray._layout import normalise_axes
from gpuarray.ops.creation._conversion import asnumpy
from gpuarray.ops.shaping._axes import moveaxis, with_axes
from gpuarray.ops.shaping._views import shareable
from gpuarray.primitives import DeviceArray

__all__ = ["array_split", "dsplit", "hsplit", "split", "trim_zeros", "unstack", "vsplit"]


def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[DeviceArray]:
    """Cut `ary` at some indices, or into some number of sections, the longer ones first.

    >>> [part.tolist() for part in gp.array_split(gp.arange(5), 2)]
    [[0, 1, 2], [3, 4]]
    """
    return _split("array_split", ary, indices_or_sections, axis, evenly=False)


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[DeviceArray]:
    """Cut `ary` at some indices, or into some number of equal sections."""
    return _split("split", ary, indices_or_sections, axis)


def hsplit(ary: Any, indices_or_sections: Any) -> list[DeviceArray]:
    """`split` along the second axis, or along a vector."""
    x = with_axes("hsplit", ary, 1)
    return _split("hsplit", x, indices_or_sections, min(1, x.ndim - 1))


def vsplit(ary: Any, indices_or_sections: Any) -> list[DeviceArray]:
    """`split` along the first of at least two axes."""
    return _split("vsplit", with_axes("vsplit", ary, 2), indices_or_sections, 0)


def dsplit(ary: Any, indices_or_sections: Any) -> list[DeviceArray]:
    """`split` along the third axis."""
    return _split("dsplit", with_axes("dsplit", ary, 3), indices_or_sections, 2)


def unstack(x: Any, /, *, axis: int = 0) -> tuple[DeviceArray, ...]:
    """Return the array at each index of `axis`."""
    rows = moveaxis(with_axes("unstack", x, 1), axis, 0)
    return tuple(rows[index] for index in range(len(rows)))


def trim_zeros(filt: Any, trim: str = "fb", axis: Any = None) -> DeviceArray:
    """Return a view without the zeros at the front ("f"), the back ("b") or both, along `axis`.

    The shape depends on the values, so this waits.
    """
    x, ends = shareable(filt)._alias(), trim.lower()
    if ends not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or 'fb', not {trim!r}")
    key = [slice(None)] * x.ndim
    for n in normalise_axes(axis, x.ndim):
        used = x.any(axis=tuple(other for other in range(x.ndim) if other != n))
        if not used.any():
            key[n] = slice(0)
        else:
            start = int(used.argmax()) if "f" in ends else 0
            key[n] = slice(start, len(used) - (int(used[::-1].argmax()) if "b" in ends else 0))
    return x[(*key, ...)]


def _split(name: str, ary: Any, cuts: Any, axis: int, evenly: bool = True) -> list[DeviceArray]:
    x = shareable(ary)._alias()
    axis = normalize_axis_index(axis, x.ndim)
    cuts = asnumpy(cuts)
    if cuts.ndim:
        bounds = [0, *map(operator.index, cuts), x.shape[axis]]
    else:
        sections = int(cuts)
        if sections <= 0:
            raise ValueError(f"{name}: the number of sections must be positive, not {sections}")
        size, longer = divmod(x.shape[axis], sections)
        if evenly and x.shape[axis] % cuts:
            raise ValueError(f"{name}: {x.shape[axis]} has no equal division into {cuts} sections")
        bounds = [n * size + min(n, longer) for n in range(sections + 1)]
    return [x[(slice(None),) * axis + (slice(*ends),)] for ends in pairwise(bounds)]
