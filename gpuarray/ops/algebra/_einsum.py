"""`einsum`, as one fused contraction or a sequence of smaller ones."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray import _dtypes as dt
from gpuarray import _layout
from gpuarray._dtypes import Shape
from gpuarray.kernels._plan import PLANS_KEPT
from gpuarray.ops import _operands, _uploading
from gpuarray.ops.algebra import _subscripts
from gpuarray.ops.algebra._contraction import Labels, aligned, contract, label_sizes, result_layout
from gpuarray.ops.elementwise._results import fit_for_targets
from gpuarray.ops.reductions import _folds
from gpuarray.ops.shaping._views import shareable
from gpuarray.primitives import DeviceArray

__all__ = ["einsum", "einsum_path"]


class _Step(NamedTuple):
    """One contraction. Its result joins the end of the list of operands, and they leave it."""

    places: tuple[int, ...]  # descending
    labels: tuple[Labels, ...]
    output: Labels


def einsum(
    *arguments: Any,
    out: DeviceArray | None = None,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: Any = "safe",
    optimize: Any = False,
) -> DeviceArray:
    """Sum products in Einstein notation, without waiting.

    The arguments are the subscripts and the operands, or each operand followed by a list of its
    subscripts and then perhaps the output's. One operand with nothing to sum gives a view,
    whatever `dtype` and `order` say.
    Operands are always paired in a cheap order; `optimize` can name another search, or a path.

    >>> gp.einsum("ij,ij->i", gp.asarray([[1, 2], [3, 4]]), [[1, 10], [1, 10]]).tolist()
    [21, 43]
    """
    subscripts, given = _subscripts.split_arguments(arguments)
    device = _operands.common_device("einsum", (*given, out))
    if out is not None:
        _operands.writeable_view("einsum", "out", out)
    operands = [_uploading.array_operand("einsum", device, value) for value in given]
    shapes = tuple([x.shape for x in operands])
    labels, output = _subscripts.parse(subscripts, shapes)
    order = _layout.order_letter(order)
    _operands.check_casting(casting)
    if dtype is None:
        promoted = _operands.promoted(operands if out is None else [*operands, out])
        found = fit_for_targets("einsum", device, promoted, [out] if casting == "unsafe" else [])
    else:
        found = device._capabilities.require(dtype)
    if len(operands) == 1 and out is None and set(labels[0]) == set(output):
        return aligned(shareable(operands[0]), labels[0], output)._alias()[()]
    # Promotion counts as safe, also where float32 stands in for a float64 that the device lacks.
    rule = "same_kind" if dtype is None and casting == "safe" else casting
    asked = found if dtype is None else dtype
    views = [x.astype(asked, casting=rule, copy=False) for x in operands]
    search = tuple(optimize) if isinstance(optimize, list) else optimize
    steps = _steps(shapes, labels, output, search or "greedy")
    sizes = label_sizes(shapes, labels)
    target = _folds.result_target("einsum", out, tuple([sizes[label] for label in output]))
    if target is not None:
        _operands.check_output("einsum", target, target.shape, found, casting)
    layout = result_layout(order if out is None else "C", operands, labels, output)
    for step in steps:
        last = (found, layout) if step is steps[-1] else (dt.accumulator(found), None)
        views.append(contract([views.pop(n) for n in step.places], *step[1:], *last))
    return _folds.deliver(views[0], out, target)


def einsum_path(*arguments: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """NumPy's order for the contractions of an `einsum`, and its report. It reads only shapes."""
    subscripts, given = _subscripts.split_arguments(arguments)
    stand_ins = [_stand_in(x.shape if isinstance(x, DeviceArray) else np.shape(x)) for x in given]
    return np.einsum_path(subscripts, *stand_ins, optimize=optimize)


@lru_cache(PLANS_KEPT)
def _steps(
    shapes: tuple[Shape, ...], labels: tuple[Labels, ...], output: Labels, search: Any
) -> list[_Step]:
    sizes = label_sizes(shapes, labels)
    # An axis of size 1 only broadcasts, so it is no reason to keep a label.
    moving = [
        {label for label, size in zip(own, shape, strict=True) if size != 1}
        for own, shape in zip(labels, shapes, strict=True)
    ]
    live = list(zip(labels, moving, strict=True))
    steps = []

    def take(places: Sequence[int]) -> None:
        """Contract these operands, keeping the labels that the output or the others need."""
        places = tuple(sorted(places, reverse=True))
        taken = [live.pop(n) for n in places]
        needed = set(output).union(*(others for _, others in live))
        present = set().union(*(own for _, own in taken))
        every = dict.fromkeys(label for own, _ in reversed(taken) for label in own)
        kept = tuple(n for n in every if (n in present and n in needed) or n in output)
        steps.append(_Step(places, tuple(own for own, _ in taken), kept if live else output))
        live.append((kept, present & needed))

    largest = max(prod(sizes[label] for label in own) for own in [*moving, set(output)])
    explicit = isinstance(search, tuple) and search[0] == "einsum_path"
    if not explicit and prod(sizes.values()) in (0, largest):  # one fused pass is the least work
        take(range(len(live)))
        return steps
    if not explicit and len(live) > 1:
        # A label that one operand has alone is summed first, or it would multiply the work.
        for place in reversed(range(len(live))):
            if moving[place].difference(output, *moving[:place], *moving[place + 1 :]):
                take([place])
    path = search[1:] if explicit else _path([own for _, own in live], output, sizes, search)
    for places in path:
        if not set(places) <= set(range(len(live))) or len(set(places)) < max(len(places), 1):
            raise ValueError(f"einsum: the path's step {places} doesn't fit {len(live)} operands")
        take(places)
    if len(live) != 1 or not steps:
        raise RuntimeError(f"einsum: the path {path} leaves {len(live)} operands uncontracted")
    return steps


def _path(
    labels: Sequence[set[int]], output: Labels, sizes: dict[int, int], search: Any
) -> list[tuple[int, ...]]:
    numbers = {label: n for n, label in enumerate(set().union(*labels))}
    arguments: list[Any] = []
    for own in labels:
        arguments += [_stand_in([sizes[n] for n in own]), [numbers[n] for n in own]]
    arguments.append([numbers[label] for label in output if label in numbers])
    path: list[tuple[int, ...]] = np.einsum_path(*arguments, optimize=search)[0][1:]
    return path


def _stand_in(shape: Sequence[int]) -> NDArray[Any]:
    return np.broadcast_to(False, shape)
