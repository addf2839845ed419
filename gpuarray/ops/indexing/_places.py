"""The elements that index arrays pick from a view: checking, gathering and scattering them."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout, primitives
from gpuarray._dtypes import Shape, Strides
from gpuarray.kernels import _reducers
from gpuarray.kernels._axes import Layout
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._overwritten import MOST_KEYS, plan_overwritten
from gpuarray.ops import _operands, _uploading
from gpuarray.ops._compute import select
from gpuarray.ops._operands import Operand
from gpuarray.ops.indexing import _bounds, _keys, _masks
from gpuarray.ops.indexing._distances import added, addresses, distances, gathered, in_range
from gpuarray.ops.indexing._keys import Pick
from gpuarray.ops.indexing._known import Known
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities

# For an index that has been written through: False at first, and True once it is known to repeat.
_repeats: Known[bool] = Known()


class _Frame(NamedTuple):
    """How the picks' axes stand among the view's other axes in the result."""

    picked: Shape
    shape: Shape
    sizes: Shape  # of what each pick counts through
    axes: Shape  # of the view, that picks cover
    others: tuple[int | None, ...]  # for each of the result's axes, the view's, or None if picked
    trailing: int  # axes after the picked ones


class Places:
    """Checked places in a view. The caller holds the lock from making them to using them.

    Their `shape` has the picks' axes after `place` of the view's other axes.
    """

    def __init__(self, view: DeviceArray, picks: Sequence[Pick], place: int) -> None:
        self.view, self.device = view, view.device
        self._distinct = len(picks) == 1 and picks[0].array.dtype.kind == "b"
        picks = [self._without_mask(p) if p.array.dtype.kind == "b" else p for p in picks]
        spans = tuple([(pick.array.shape, pick.axis, pick.span) for pick in picks])
        self._frame = frame = _frame(view.shape, spans, place)
        self.shape = frame.shape
        self._picks = picks if 0 in frame.picked else self._checked(picks)
        self._indices = [
            in_range(self.device, self._expr(pick.array), size, pick.mode)
            for pick, size in zip(self._picks, frame.sizes, strict=True)
        ]
        self._keys = self._along_picks(view._steps)

    def read(self, order: str = "K") -> DeviceArray:
        """A pending array of the elements: in C or F order, or laid out as `x[key]` is."""
        view, shape = self.view, self.shape
        self.device._capabilities.check_size(prod(shape) * view.dtype.itemsize)
        if order == "K" and len(shape) > 1:
            indices: tuple[Layout, ...] = ()
            if len(self._frame.picked) > 1:
                arrays = (pick.array for pick in self._picks if not _is_iota(pick.array))
                indices = tuple([(array.shape, array.strides) for array in arrays])
            strides = _picked_strides(self._frame, view._steps, indices)
        else:
            axes = range(len(shape))[::-1] if order == "F" else None
            strides = _layout.dense_strides(shape, axes)
        expr = primitives.gather(view, self.distances())
        return primitives.result(self.device, expr, strides, scalar=not shape)

    def write(self, value: Operand) -> None:
        """Assign `value`. Where a place is picked several times, the last value stays."""
        device, view = self.device, self.view
        expr = _operands.as_expr(device, fitted(value, self.shape), view.dtype)
        if 0 in self.shape:
            return
        varies = prod(expr.shape[::-1][self._frame.trailing :][: len(self._frame.picked)]) > 1
        scatter, lost = ByElement("scatter", self.shape, 2), None
        if varies and not self._distinct:
            if device._capabilities.kernel_shape == "gpu":
                lost = self._overwritten()
            else:  # a CPU's atomic operations cost more than its other cores would save
                scatter = scatter._replace(tile=prod(self.shape), serial=True)
        places = self.addresses()
        if lost is not None:
            places = select(device, lost, -1, places, dt.INT64)
        primitives.consume(scatter, [places, expr], [view])

    def distances(self) -> DeviceArray:
        """Each place's distance from the view's first element."""
        return self._with_other_axes(self._keys, self.view._steps)

    def positions(self) -> DeviceArray:
        """Each place's position in the flattened view."""
        strides = _layout.dense_strides(self.view.shape)
        keys = self._keys if strides == self.view._steps else self._along_picks(strides)
        return self._with_other_axes(keys, strides)

    def addresses(self) -> DeviceArray:
        """Each place's distance from the start of the view's buffer."""
        return addresses(self.view, self.distances())

    def _with_other_axes(self, keys: DeviceArray, strides: Strides) -> DeviceArray:
        others = self._frame.others
        if len(others) == len(self._frame.picked):
            return keys
        shape = tuple([1 if axis is None else self.view.shape[axis] for axis in others])
        steps = tuple([0 if axis is None else strides[axis] for axis in others])
        return added(self.device, keys, primitives.iota(shape, steps))

    def _without_mask(self, pick: Pick) -> Pick:
        mask = _uploading.array_operand("indexing", self.device, pick.array)
        return pick._replace(array=_masks.selection_of(mask).positions()._alias(), mode="trust")

    def _checked(self, picks: Sequence[Pick]) -> list[Pick]:
        """Raise IndexError for an index out of range, and trust those that have no negative one."""
        pairs, views, ranges = list(zip(picks, self._frame.sizes, strict=True)), [], []
        for pick, size in pairs:
            if pick.mode == "raise" and isinstance(pick.array, DeviceArray):
                views.append(pick.array)
                ranges.append(range(-size, size))
        found, checked = iter(_bounds.tight_enough(views, ranges)), []
        for (index, axis, span, mode, label), size in pairs:
            if mode == "raise":
                bounds = _host_bounds(index) if isinstance(index, np.ndarray) else next(found)
                _keys.position(bounds.high, label, size)
                _keys.position(bounds.low, label, size)
                if bounds.low >= 0:
                    mode = "trust"
                    self._distinct |= bounds.distinct and index.shape == self._frame.picked
            elif mode != "trust" and not size:
                raise IndexError(f"cannot index axis {label}, which is empty")
            checked.append(Pick(index, axis, span, mode, label))
        return checked

    def _expr(self, index: Any) -> DeviceArray:
        if _is_iota(index):
            return index  # type: ignore[no-any-return]
        view = _uploading.array_operand("indexing", self.device, index)
        if trailing := self._frame.trailing:
            view = view._restrided(view.shape + (1,) * trailing, view._steps + (0,) * trailing)
        return view

    def _along_picks(self, strides: Strides) -> DeviceArray:
        """The distances along the picked axes alone."""
        device, total = self.device, None
        for pick, index in zip(self._picks, self._indices, strict=True):
            covered = slice(pick.axis, pick.axis + pick.span)
            move = distances(device, index, self.view.shape[covered], strides[covered])
            total = added(device, total, move)
        assert total is not None
        return total

    def _overwritten(self) -> DeviceArray:
        """Nonzero for the picks whose place is picked again later."""
        device, view, count = self.device, self.view, prod(self._frame.picked)
        if count > MOST_KEYS:
            raise ValueError(f"an assignment takes at most {MOST_KEYS} indices, got {count}")
        layout = (
            tuple(values[a] for a in self._frame.axes) for values in (view.shape, view._steps)
        )
        bounds = _layout.extent(next(layout), next(layout), 0)
        keys = primitives.scratch(device, dt.INT64, self._keys.shape)
        primitives.assign((keys,), (self._keys,))
        self._keys = keys

        def attempt(facts: Capabilities) -> DeviceArray:
            source, launch, slots = plan_overwritten(count, *bounds, facts)
            table = primitives.scratch(device, dt.UINT32, (slots + count,), zeroed=True)
            primitives.launch(source, launch, (keys, table))
            return table._restrided(keys.shape, keys._steps, slots)

        lost = primitives.fitting(device, attempt)
        index, _, _, mode, _ = self._picks[0]
        if len(self._picks) == 1 and mode == "trust" and isinstance(index, DeviceArray):
            _learn_if_distinct(index, lost)
        return lost


def _is_iota(index: object) -> bool:
    return isinstance(index, DeviceArray) and primitives.is_iota(index)


def _learn_if_distinct(index: DeviceArray, lost: DeviceArray) -> None:
    """An index that is written through twice is probably in a loop, which repays one wait."""
    repeats = _repeats.get(index)
    if repeats is False:
        most = _reducers.fold("maximum", dt.UINT32)
        if not primitives.download(primitives.reduce(index.device, lost, most, (), dt.UINT32)):
            _bounds.note_distinct(index)
    _repeats.put(index, repeats is not None)


def read(view: DeviceArray, picks: Sequence[Pick], place: int = 0, order: str = "C") -> DeviceArray:
    return Places(view, picks, place).read(order)


def read_rows(view: DeviceArray, index: DeviceArray) -> DeviceArray:
    """`read` along the first axis, with a short path for a vector."""
    device, shape, size = view.device, index.shape, view.shape[0]
    if len(view.shape) == 1 and 0 not in shape:
        (bounds,) = _bounds.tight_enough([index], [range(-size, size)])
        if bounds.low >= 0 and bounds.high < size:
            device._capabilities.check_size(prod(shape) * view.dtype.itemsize)
            expr = gathered(view, index)
            layouts = ((shape, index._steps),)
            order = _layout.result_order(shape, layouts) if len(shape) > 1 else None
            return primitives.result(device, expr, _layout.dense_strides(shape, order))
    return Places(view, [Pick(index)], 0).read()


def fitted(value: Operand, shape: Shape) -> Operand:
    """`value` without spare leading axes. It must broadcast to `shape`."""
    if not isinstance(value, DeviceArray) or value.shape == shape:
        return value
    view, extra = value, max(0, value.ndim - len(shape))
    if prod(view.shape[:extra]) != 1 or not _layout.broadcasts_to(view.shape[extra:], shape):
        raise ValueError(
            f"could not broadcast input array from shape {view.shape} into shape {shape}"
        )
    return view._restrided(view.shape[extra:], view._steps[extra:]) if extra else value


@lru_cache(1024)
def _frame(sizes: Shape, spans: tuple[tuple[Shape, int, int], ...], place: int) -> _Frame:
    picked = _common_shape([shape for shape, _, _ in spans])
    axes = tuple(a for _, axis, span in spans for a in range(axis, axis + span))
    rest = [a for a in range(len(sizes)) if a not in axes]
    shape = (*(sizes[a] for a in rest[:place]), *picked, *(sizes[a] for a in rest[place:]))
    if len(shape) > _layout.MOST_DIMENSIONS:
        raise IndexError(f"an array has at most {_layout.MOST_DIMENSIONS} axes, got {len(shape)}")
    covered = tuple(prod(sizes[axis : axis + span]) for _, axis, span in spans)
    others = (*rest[:place], *[None] * len(picked), *rest[place:])
    return _Frame(picked, shape, covered, axes, others, len(rest[place:]))


@lru_cache(1024)
def _picked_strides(frame: _Frame, strides: Strides, indices: tuple[Layout, ...]) -> Strides:
    """The layout of `x[key]`: the picked axes, and inside them the others in the view's order.

    NumPy does so for every key. Here an axis stays outside the picked ones if it lies there both in
    the key and in the view's memory, since transposing `x[:, index]` takes several times as long.
    """
    shape, others = frame.shape, frame.others
    steps = tuple([0 if axis is None else strides[axis] for axis in others])
    rest = [n for n in _layout.result_order(shape, ((shape, steps),)) if others[n] is not None]
    first = len(shape) - frame.trailing - len(frame.picked)
    picked: Sequence[int] = range(len(frame.picked))
    if prod(shape) == prod(frame.picked):  # single elements follow the order of their indices
        picked = _layout.result_order(frame.picked, indices)
    least = min((abs(strides[axis]) for axis in frame.axes), default=inf)
    outer = [n for n in rest if n < first and (abs(steps[n]) > least or not steps[n])]
    inner = [n for n in rest if n not in outer]
    return _layout.dense_strides(shape, [*outer, *(first + n for n in picked), *inner])


def _host_bounds(index: NDArray[Any]) -> _bounds.Bounds:
    index = index.astype(dt.INT64, copy=False)
    rising = index.ndim == 1 and bool((index[1:] > index[:-1]).all())
    low, high = index[[0, -1]] if rising else (index.min(), index.max())
    return _bounds.Bounds(int(low), int(high), rising)


def _common_shape(shapes: list[Shape]) -> Shape:
    try:
        return reduce(_layout.broadcast_shapes, shapes)
    except ValueError:
        raise IndexError(
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            + " ".join(map(str, shapes))
        ) from None
