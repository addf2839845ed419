"""Calls that only record work are repeated from what they recorded, without their Python.

A recipe belongs to a function, its arrays' layouts and its other arguments. A call gets none if it
warns, needs memory or values, asks what is known of an array, or writes to an argument.
"""

from typing import Any

import cython
import numpy as np

from gpuarray._warnings import issued
from gpuarray.core.batch import SHORT_REDUCTION, SMALL
from gpuarray.core.modes import are_signalled, host_scalar_threads
from gpuarray.core.record import Handle, enter_map, handle, is_fusing, tapes, view_of
from gpuarray.core.storage import (
    MAP,
    MEMORY,
    REDUCE,
    Instruction,
    Storage,
    View,
    new_instruction,
    new_storage,
    new_view,
)
from gpuarray.core.tape import Tape, general_kernels
from gpuarray.kernels._reduce import GPU_PACK_BYTES
from gpuarray.runtime._device import default_device

_MOST_RECIPES = 2048
_MOST_STEPS = 64
_MOST_PARTS = 64  # of a key that has a tuple's or a list's items
# The order of a long reduction depends on these bits of its operand's offset.
_PHASE_MASK = cython.declare(cython.longlong, GPU_PACK_BYTES - 1)
_EXACT_TYPES = frozenset(
    [int, bool, str, type, type(None), *map(type, map(np.dtype, "?bBhHiIlLefdFD"))]
)
_INEXACT_TYPES = frozenset([float, np.float32, np.float64])
# What a key has in place of a recipe. None means that the call can't have one.
_UNSEEN, _SEEN_ONCE = object(), object()
_NOWHERE = cython.declare(Storage, new_storage(MEMORY, 0))


@cython.final
@cython.cclass
class _Mention:
    """A view. Its storage is an argument's, from whose offset it counts, or one of the call's."""

    view: View  # its storage is `_NOWHERE`, unless that is a constant or a range
    storage: cython.Py_ssize_t  # its number, or -1 for those


@cython.final
@cython.cclass
class _Recipe:
    storages: list[Any]  # the call's own: their bytes, and whether each is public and in memory
    steps: list[Any]  # instructions whose views are mentions
    result: _Mention
    may_write: cython.bint
    is_scalar: cython.bint
    effects: cython.longlong  # the elements of its largest write or reduction


def recall(function: Any, arguments: tuple[Any, ...], options: dict[Any, Any]) -> Any:
    """`function(arguments, options)`, which must depend on nothing else."""
    x: Handle
    arrays: list[Any] = []
    parts: list[Any] = [function, *options] if options else [function]
    if not (_describe(arguments, parts, arrays) and _describe(options.values(), parts, arrays)):
        return function(arguments, options)
    if host_scalar_threads or are_signalled() or not (general_kernels and is_fusing()):
        return function(arguments, options)
    tape: Tape | None = None
    if arrays:
        x = arrays[0]
        tape = x.tape
    elif tapes and (engine := default_device()._opened):  # NumPy may answer, and need no device
        tape = engine.tape
    if tape is None:
        return function(arguments, options)
    for x in arrays if _is_any_long(arrays) else ():
        parts.append(x.seen.offset & _PHASE_MASK)
    key = tuple(parts)
    recipe = tape.recipes.get(key, _UNSEEN)
    if type(recipe) is _Recipe:
        with tape.engine.lock:
            if tape.can_defer():
                return _repeat(tape, recipe, arrays)
    elif recipe is _SEEN_ONCE:
        with tape.engine.lock:
            if tape.trace is None:
                return _learn(tape, key, function, arguments, options, arrays)
    elif recipe is _UNSEEN and tape.engine.capabilities.float64:  # else GPUARRAY_FLOAT64 matters
        if len(tape.recipes) >= _MOST_RECIPES:
            tape.recipes.clear()
        tape.recipes[key] = _SEEN_ONCE
    return function(arguments, options)


@cython.cfunc
def _describe(values: Any, parts: list[Any], arrays: list[Any]) -> cython.bint:
    """Add all that a recipe may depend on to `parts`. False if these values can't have one."""
    x: Handle
    other: Handle
    place: cython.Py_ssize_t
    for value in values:
        kind = type(value)
        parts.append(kind)
        if isinstance(value, Handle):
            x = value
            view: View | None = x.seen
            if view is None or x.tape is None or view.storage.volatile:
                return False
            parts.append(view.shape)
            parts.append(view.strides)
            parts.append(view.code << 3 | view.whole << 2 | x.may_write << 1 | x.is_scalar)
            for place in range(len(arrays)):
                other = arrays[place]
                if other.tape is not x.tape:
                    return False
                if other.seen.storage is view.storage:
                    parts.append((place, view.offset - other.seen.offset))
            arrays.append(x)
        elif kind in _EXACT_TYPES:
            parts.append(value)
        elif kind in _INEXACT_TYPES:
            parts.append(float(value).hex())  # which tells the zeros apart
        elif (kind is tuple or kind is list) and len(parts) + len(value) <= _MOST_PARTS:
            parts.append(len(value))
            if not _describe(value, parts, arrays):
                return False
        else:
            return False
    return True


@cython.cfunc
def _is_any_long(arrays: list[Any]) -> cython.bint:
    x: Handle
    for x in arrays:
        if x.seen.size > SHORT_REDUCTION:
            return True
    return False


@cython.cfunc
def _learn(
    tape: Tape, key: Any, function: Any, arguments: Any, options: Any, arrays: list[Any]
) -> Any:
    """Make the call, and keep what it records as the key's recipe, if that can be repeated."""
    x: Handle
    views: list[Any] = []
    for x in arrays:
        if x.seen.storage.cache is not None:  # its elements would become constants
            return function(arguments, options)
        views.append(x.seen)
    trace: list[Any] = []
    warnings = issued[0]
    try:
        tape.trace = trace
        result = function(arguments, options)
        traced = tape.trace is trace and issued[0] == warnings and len(trace) <= _MOST_STEPS
    finally:
        tape.trace = None
    x = result if traced and isinstance(result, Handle) else None
    fresh = x is not None and x.tape is tape and x.seen is not None
    for array in arrays:
        fresh = fresh and array is not result
    recipe: _Recipe | None = _recipe_of(trace, views, x) if fresh else None
    if recipe is not None and recipe.effects > SHORT_REDUCTION:
        if _is_any_long(arrays):
            tape.begin_effect(recipe.effects)  # so that the next turn knows this place
        else:
            recipe = None  # a long reduction's order depends on offsets, which this key lacks
    tape.recipes[key] = recipe
    return result


@cython.cfunc
def _recipe_of(trace: list[Any], arguments: list[Any], result: Handle) -> _Recipe | None:
    """The trace has instructions, and the storages that were given memory."""
    instruction: Instruction
    storage: Storage
    view: View
    recipe: _Recipe = _Recipe()
    recipe.storages, recipe.steps, recipe.effects = [], [], 0
    known: list[Any] = []
    for view in arguments:
        known.append(view.storage)
    for entry in trace:
        instruction = entry if type(entry) is Instruction else None
        view = None if instruction is None else instruction.views[0]
        storage = entry if view is None else view.storage
        if instruction is None or instruction.kind in (MAP, REDUCE):
            known.append(storage)
            recipe.storages.append((storage.nbytes, storage.public, instruction is None))
        if storage not in known[len(arguments) :]:
            return None
        if instruction is None:
            continue
        mentions = tuple([_mention(view, known, arguments) for view in instruction.views])
        if None in mentions or (instruction.size > SMALL and instruction.kind not in (MAP, REDUCE)):
            return None
        step = new_instruction(
            instruction.kind, instruction.operation, mentions, instruction.numbers
        )
        recipe.steps.append(step)
        if instruction.kind != MAP:
            recipe.effects = max(recipe.effects, instruction.size)
    recipe.result = _mention(result.seen, known, arguments)
    recipe.may_write, recipe.is_scalar = result.may_write, result.is_scalar
    return None if recipe.result is None else recipe


@cython.cfunc
def _mention(view: View, known: list[Any], arguments: list[Any]) -> _Mention | None:
    mention: _Mention = _Mention()
    mention.view, mention.storage = view, -1
    if view.storage.kind != MEMORY:
        return mention
    if view.storage not in known:
        return None
    mention.storage = known.index(view.storage)
    base: View | None = arguments[mention.storage] if mention.storage < len(arguments) else None
    if base is not None and base.code != view.code:
        return None
    mention.view = _moved(view, _NOWHERE, 0 if base is None else -base.offset)
    return mention


@cython.cfunc
def _moved(view: View, storage: Storage, distance: cython.longlong) -> View:
    moved = new_view(storage, view.code, view.shape, view.strides, view.offset + distance)
    moved.table, moved.whole = view.table, view.whole
    return moved


@cython.cfunc
def _repeat(tape: Tape, recipe: _Recipe, arrays: list[Any]) -> Handle:
    step: Instruction
    storage: Storage
    tape.begin_effect(recipe.effects) if recipe.effects else tape.make_room()
    # For each storage, the view that mentions are made from; claims keep the steps on the tape.
    made: list[Any] = [view_of(x) for x in arrays]
    claims: list[Any] = []
    for nbytes, public, in_memory in recipe.storages:
        storage = new_storage(MEMORY, nbytes)
        storage.public = public
        if in_memory:
            storage.loan = tape.allocate(nbytes, False)
            if tape.trace is not None:
                tape.trace.append(storage)
        made.append(storage)
        claims.append(storage.claim)
    for step in recipe.steps:
        views = tuple([_view_for(mention, made) for mention in step.views])
        if step.kind == MAP:
            enter_map(tape, step.operation, views)
        else:
            tape.append(new_instruction(step.kind, step.operation, views, step.numbers))
    return handle(tape, _view_for(recipe.result, made), recipe.may_write, recipe.is_scalar)


@cython.cfunc
def _view_for(mention: _Mention, made: list[Any]) -> View:
    if mention.storage < 0:
        return mention.view
    source = made[mention.storage]
    if type(source) is Storage:
        return _moved(mention.view, source, 0)
    base: View = source
    view = _moved(mention.view, base.storage, base.offset)
    view.whole &= base.whole
    return base if view.whole else view
