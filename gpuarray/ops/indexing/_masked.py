"""`x[mask]` and `x[mask] = values`, for a mask of the array's shape."""

from math import prod

from gpuarray import primitives
from gpuarray._dtypes import Strides
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._operations import HARMLESS
from gpuarray.ops._compute import masked_write
from gpuarray.ops.indexing import _distances
from gpuarray.ops.indexing._known import Known
from gpuarray.ops.indexing._masks import selection_of
from gpuarray.primitives import DeviceArray

# Updating all of an array beats gathering and scattering part of it, if that part is large, or if
# the array is so small that only launches count.
_LEAST_SHARE = 1 / 3
_SMALL = 1 << 16
_MOST_DEPTH = 24  # of the expression that is examined

# For each gather by a mask: the identity of its selection, and the strides of what it reads.
_sources: Known[tuple[object, Strides]] = Known()


def read(view: DeviceArray, mask: DeviceArray) -> DeviceArray:
    device, selection = view.device, selection_of(mask)
    once = primitives.is_pending(mask) and not selection.used  # likely used once, as in x[x > 0]
    free = selection.listed and not primitives.is_pending(view)  # a gather then costs no kernel
    if (once and not free) or not selection.count:
        return selection.compact(view)
    expr = _distances.gathered(view, selection.positions())
    result = primitives.result(device, expr, (1,))
    _sources.put(result, (selection.identity, view._steps))
    return result


def write(view: DeviceArray, mask: DeviceArray, source: DeviceArray) -> None:
    device, selection = view.device, selection_of(mask)
    if source.shape != (selection.count,):
        raise ValueError(
            f"cannot assign {source.shape[0]} values to the {selection.count} places where the "
            "mask is true"
        )
    if not selection.count:
        return
    values, size = source, prod(view.shape)
    if view._whole and (size <= _SMALL or selection.count >= _LEAST_SHARE * size):
        everywhere = _unmasked(values, selection.identity, view)
        if everywhere is not None:
            target, new = masked_write(view, mask, everywhere)
            primitives.assign((target,), (new,))
            return
    places = _distances.addresses(view, _distances.within(view, selection.positions()))
    scatter = ByElement("scatter", source.shape, 2)
    values = primitives.cast(device, values, view.dtype)
    primitives.consume(scatter, [places, values], [view])


def _unmasked(values: DeviceArray, selection: object, target: DeviceArray) -> DeviceArray | None:
    """`f(x, y)`, if `values` is a pending `f(x[mask], y[mask])` and `x` is the target."""
    found: dict[int, DeviceArray | None] = {}
    sources: list[DeviceArray] = []
    result = _at_every_place(values, selection, target, found, sources, _MOST_DEPTH)
    return result if any(primitives.share_storage(x, target) for x in sources) else None


def _at_every_place(
    x: DeviceArray,
    selection: object,
    target: DeviceArray,
    found: dict[int, DeviceArray | None],
    sources: list[DeviceArray],
    depth: int,
) -> DeviceArray | None:
    """`found` has the results so far by storage, and `sources` gains what the mask selects from."""
    if not x.shape:
        return x
    definition = primitives.definition(x) if depth else None
    if definition is None:
        return None
    key, (form, operands) = id(primitives.storage_of(x)), definition
    if key in found:
        return found[key]
    found[key] = None
    if form.op in HARMLESS:
        parts = [_at_every_place(y, selection, target, found, sources, depth - 1) for y in operands]
        if all(part is not None for part in parts):
            found[key] = primitives.apply(target.device, form, parts)
    elif (source := _sources.get(x)) and source[0] is selection:
        sources.append(operands[1])
        found[key] = operands[1]._restrided(target.shape, source[1])
    return found[key]
