"""Which function a frame is calling. Compiled code has no frame of its own to tell by."""

import dis
import inspect
import sys
from functools import lru_cache, partial
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

UNKNOWN: Any = object()
_CALLS = ("CALL", "PRECALL")  # Python 3.11 may make a call from the second
_ASIDES = ("KW_NAMES", "PUSH_NULL")  # they may be marked as part of the function's expression


def callee(frame: FrameType) -> Any:
    """The function, if the call names it as `a.b.c`; else UNKNOWN. None if there is no call.

    Looking it up runs no property of the user's.
    """
    path = _site(frame.f_code, frame.f_lasti)
    if not path:
        return None if path is None else UNKNOWN
    found = _variable(frame, path[0])
    for name in path[1:]:
        if isinstance(found, (ModuleType, np.dtype)) or (name == "dtype" and _is_array(found)):
            found = getattr(found, name, UNKNOWN)
        else:
            found = inspect.getattr_static(found, name, UNKNOWN)
    while isinstance(found, partial):
        found = found.func
    return UNKNOWN if inspect.isdatadescriptor(found) else found


@lru_cache(1024)
def is_indexing(code: CodeType, offset: int) -> bool:
    """Whether the instruction at `offset` is `a[b]` or `a[b] = c`, but not `a[b:c] = d`."""
    before, step = _steps_up_to(code, offset)[-2:]
    is_subscript = step.opname.endswith("_SUBSCR") or step.argrepr == "[]"
    return is_subscript and before.opname != "BUILD_SLICE"


@lru_cache(1024)
def reads(code: CodeType, offset: int, attribute: str) -> bool:
    """Whether the instruction at `offset` is `a.attribute`."""
    if attribute not in code.co_names:
        return False
    step = _steps_up_to(code, offset)[-1]
    return step.opname == "LOAD_ATTR" and step.argval == attribute


def _steps_up_to(code: CodeType, offset: int) -> list[dis.Instruction]:
    """The last is the running one, also where `offset` points into its cache."""
    return [step for step in dis.get_instructions(code) if step.offset <= offset]


def _variable(frame: FrameType, name: str) -> Any:
    code = frame.f_code
    own = *code.co_varnames, *code.co_cellvars, *code.co_freevars
    in_function = code.co_flags & inspect.CO_OPTIMIZED
    outer = frame.f_globals if name in frame.f_globals else frame.f_builtins
    if not in_function and own:
        # It has a comprehension, whose variables Python 3.12 spoils if a trace follows `f_locals`.
        return UNKNOWN if name in own else outer.get(name, UNKNOWN)
    scope = {} if in_function and name not in own else frame.f_locals
    found = scope.get(name, outer.get(name, UNKNOWN))
    # Before Python 3.13 the frame keeps this copy of its variables, which would keep arrays alive
    # after their `del`. Only the frame and this function hold it, unless the user called `locals`.
    if in_function and type(scope) is dict and sys.getrefcount(scope) <= 3:
        for key in own:
            scope.pop(key, None)
    return found


def _is_array(value: object) -> bool:
    return hasattr(type(value), "__array_namespace__")


@lru_cache(1024)
def _site(code: CodeType, offset: int) -> tuple[str, ...] | None:
    """The names that lead to the function called at `offset`, or None if there is no call."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    here = max(n for n, step in enumerate(steps) if step.offset <= offset)
    if not steps[here].opname.startswith(_CALLS) or "INTRINSIC" in steps[here].opname:
        return None
    start, end = _span(steps[here])
    # The function's expression is the longest that starts with the call and ends before it.
    before = steps[: here - (steps[here].opname == "CALL_KW")]  # without the keywords' names
    spans = [(_span(step), n) for n, step in enumerate(before) if step.opname not in _ASIDES]
    inner = [(last, n) for (first, last), n in spans if first == start and last < end]
    path: list[str] = []
    for step in steps[max(inner)[1] :: -1] if inner else ():
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            path.append(step.argval)
        elif step.opname.endswith(("_NAME", "_GLOBAL", "_DEREF")) or "LOAD_FAST" in step.opname:
            name = step.argval if isinstance(step.argval, str) else step.argval[-1]
            return name, *reversed(path)
        elif step.opname not in _ASIDES:
            break
    return ()


def _span(step: dis.Instruction) -> tuple[tuple[int, int], tuple[int, int]]:
    line, end_line, column, end_column = (n or 0 for n in step.positions or (0, 0, 0, 0))
    return (line, column), (end_line, end_column)
