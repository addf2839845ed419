"""Einstein notation: from subscripts and shapes to a label for each axis."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from gpuarray._dtypes import Shape
from gpuarray.kernels._plan import PLANS_KEPT
from gpuarray.ops.algebra._contraction import Labels, label_sizes

# A letter's label is its position here. The axes of an ellipsis are labelled -1, -2 and so on.
_LETTERS = ascii_uppercase + ascii_lowercase
_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, from either of the two forms of a call."""
    if len(arguments) < 2:
        raise ValueError("einsum: pass the subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    subscripts = ",".join(map(_spelled, arguments[1::2]))
    if len(arguments) % 2:
        return f"{subscripts}->{_spelled(arguments[-1])}", arguments[:-1:2]
    return subscripts, arguments[::2]


@lru_cache(PLANS_KEPT)
def parse(subscripts: str, shapes: tuple[Shape, ...]) -> tuple[tuple[Labels, ...], Labels]:
    """The labels of the operands, and of the output."""
    inputs, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(shapes):
        raise ValueError(
            f"einsum: {subscripts!r} has {len(terms)} terms for {len(shapes)} operands"
        )
    labels = tuple(_operand_labels(*pair) for pair in zip(terms, shapes, strict=True))
    sizes = label_sizes(shapes, labels)
    for own, shape in zip(labels, shapes, strict=True):
        for label, size in zip(own, shape, strict=True):
            if size not in (1, sizes[label]):
                raise ValueError(
                    f"einsum: shapes {shapes} can't be broadcast together by {subscripts!r}: "
                    f"{_LETTERS[label] if label >= 0 else '...'} is {sizes[label]} and {size}"
                )
    broadcast = tuple(sorted(label for label in sizes if label < 0))
    if not arrow:
        uses = Counter(label for own in labels for label in own)
        return labels, tuple(label for label in sorted(uses) if label < 0 or uses[label] == 1)
    before, ellipsis, after = _read(wanted)
    if broadcast and not ellipsis:
        raise ValueError(f"einsum: the output of {subscripts!r} needs '...' for the operands' axes")
    output = before + broadcast + after
    if len(set(output)) < len(output) or not sizes.keys() >= set(output):
        raise ValueError(f"einsum: the output of {subscripts!r} repeats a letter, or has a new one")
    return labels, output


def _operand_labels(term: str, shape: Shape) -> Labels:
    before, ellipsis, after = _read(term)
    unnamed = len(shape) - len(before + after)
    if unnamed < 0 or (unnamed and not ellipsis):
        raise ValueError(f"einsum: the term {term!r} doesn't fit an operand of shape {shape}")
    labels = before + tuple(range(-unnamed, 0)) + after
    if len(set(zip(labels, shape, strict=True))) > len(set(labels)):
        raise ValueError(f"einsum: {term!r} takes a diagonal of axes that differ in shape {shape}")
    return labels


def _read(term: str) -> tuple[Labels, bool, Labels]:
    """The labels before an ellipsis, whether there is one, and the labels after it."""
    found = _TERM.fullmatch(term)
    if found is None:
        raise ValueError(f"einsum: the term {term!r} must be letters, with at most one '...'")
    before, after = (tuple(map(_LETTERS.index, found[n])) for n in (1, 3))
    return before, bool(found[2]), after


def _spelled(sublist: Sequence[Any]) -> str:
    if any(n is not ... and not 0 <= operator.index(n) < len(_LETTERS) for n in sublist):
        raise ValueError(f"einsum: the subscripts {sublist} must be from 0 to {len(_LETTERS) - 1}")
    return "".join("..." if n is ... else _LETTERS[n] for n in sublist)
