"""A step that runs once another function's frame has gone past its call, its line or its end.

Compiled code never says that it is done with an array, but Python's tracing does. It is on only
while a step waits, and a debugger's is put back afterwards.
"""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, Literal

Moment = Literal["call", "line", "function"]
_EVENTS = {
    "call": ("opcode", "exception", "line", "return"),
    "line": ("exception", "line", "return"),
    "function": ("return",),
}


def after(moment: Moment, frame: FrameType, step: Callable[[], None]) -> None:
    watch = frame.f_trace if isinstance(frame.f_trace, _Watch) else _Watch(frame)
    watch.steps.append((moment, step))


class _Watch:
    def __init__(self, frame: FrameType) -> None:
        self.steps: list[tuple[Moment, Callable[[], None]]] = []
        self._before = sys.gettrace(), frame.f_trace, frame.f_trace_opcodes
        # Python 3.12 needs the flag before `settrace`. 3.13 needs it afterwards, if any other tool
        # has used `sys.monitoring`.
        frame.f_trace_opcodes = True
        sys.settrace(lambda *_: None)
        frame.f_trace, frame.f_trace_opcodes = self, True

    def __call__(self, frame: FrameType, event: str, _: Any) -> Any:
        due = [entry for entry in self.steps if event in _EVENTS[entry[0]]]
        self.steps = [entry for entry in self.steps if entry not in due]
        if not self.steps:
            tracer, frame.f_trace, frame.f_trace_opcodes = self._before
            sys.settrace(tracer)
        for _, step in due:
            step()
        if due and (frame.f_code.co_cellvars or frame.f_code.co_freevars):
            # Before 3.13, Python now writes back its copy of variables that other threads may have
            # changed. This brings the copy up to date.
            _ = frame.f_locals
        return frame.f_trace
