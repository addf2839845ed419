"""Hypothesis strategies for vectors with offsets and increments. This module needs `hypothesis`.

For arrays of any shape, pass `gpuarray` to `hypothesis.extra.array_api.make_strategies_namespace`.
"""

from collections.abc import Mapping
from typing import Any, cast

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.typing import DTypeLike

from gpuarray import DeviceVector

__all__ = ["placements", "vectors"]

_LENGTHS = st.integers(0, 40)
_INCREMENTS = st.sampled_from([1, 1, -1, 2, -3])
_MOST_BEFORE = 9  # unused elements, enough to meet every alignment of a load of eight
_AFTER = 2  # unused elements, in which a write past the end shows


def vectors(
    dtype: DTypeLike | st.SearchStrategy[DTypeLike],
    n: int | st.SearchStrategy[int] | None = None,
    *,
    inc: int | st.SearchStrategy[int] | None = None,
    elements: st.SearchStrategy[Any] | Mapping[str, Any] | None = None,
) -> st.SearchStrategy[DeviceVector]:
    """Draw views of `n` elements, each in a larger array of its own, which is its `base`.

    `dtype`, `n` and `inc` are values or strategies. By default `n` is 0 to 40, and `inc` is 1, -1,
    2 or -3. `elements` is as in `hypothesis.extra.numpy.arrays`; by default it has all the dtype's
    values, NaN too. The report of a failing example has each vector's offset and increment.

    >>> from hypothesis import find
    >>> x = find(vectors(gp.int32, 3, inc=-2), lambda x: True)
    >>> x.offset, x.inc, x.tolist()
    (4, -2, [0, 0, 0])
    """

    @st.composite
    def vectors(draw: st.DrawFn) -> DeviceVector:
        size, key = draw(placements(draw(_strategy(n, _LENGTHS)), inc=inc))
        values = draw(arrays(cast(Any, dtype), size, elements=elements))
        x = cast(DeviceVector, DeviceVector(values)[key])
        note(f"A vector has {len(x)} elements, offset {x.offset} and increment {x.inc}.")
        return x

    return vectors()


def placements(
    n: int, size: int | None = None, *, inc: int | st.SearchStrategy[int] | None = None
) -> st.SearchStrategy[tuple[int, slice]]:
    """Draw the length of an axis, and a slice that takes `n` elements from it, `inc` apart.

    It places `vectors`, and serves for views of your own: of several axes, or of one array so that
    they overlap. If you give the axis a `size`, the slice fits in that.

    >>> from hypothesis import find
    >>> find(placements(3, 10, inc=2), lambda _: True)
    (10, slice(0, 5, 2))
    """

    @st.composite
    def placements(draw: st.DrawFn) -> tuple[int, slice]:
        step = draw(_strategy(inc, _INCREMENTS))
        if n < 0 or step == 0:
            raise ValueError(f"n can't be negative, nor inc 0; got n={n} and inc={step}")
        span = (n - 1) * abs(step) + 1 if n else 0
        if size is not None and span > size:
            raise ValueError(
                f"{n} elements with increment {step} need a size of {span}, not {size}; "
                "give a larger size, or an inc that fits"
            )
        low = draw(st.integers(0, _MOST_BEFORE if size is None else min(_MOST_BEFORE, size - span)))
        high = low + span
        backwards = step < 0 and n > 0
        key = (
            slice(high - 1, low - 1 if low else None, step) if backwards else slice(low, high, step)
        )
        return high + _AFTER if size is None else size, key

    return placements()


def _strategy(
    given: int | st.SearchStrategy[int] | None, default: st.SearchStrategy[int]
) -> st.SearchStrategy[int]:
    if given is None:
        return default
    return given if isinstance(given, st.SearchStrategy) else st.just(given)
