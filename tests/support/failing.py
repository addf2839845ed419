"""Making one step of the engine fail."""

from contextlib import contextmanager

import pytest

from gpuarray import core
from gpuarray.runtime._engine import Engine
from gpuarray.runtime._programs import Programs
from gpuarray.runtime._recording import recordings

ERRORS = {"allocation": MemoryError, "build": RuntimeError, "launch": KeyboardInterrupt}


@contextmanager
def failing_from(first, step):
    """Make a step raise from its call number `first` on. This yields the calls so far."""
    calls = []

    def check(*_):
        calls.append(None)
        if len(calls) > first:
            raise ERRORS[step]("injected")

    def failing(original):
        return lambda *arguments: check() or original(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        if step == "build":
            patch.setattr(Programs, "kernel", failing(Programs.kernel))
        elif step == "launch":  # while a profile is open, every launch goes through the engine
            patch.setattr(Engine, "launch", failing(Engine.launch))
            patch.setitem(recordings, 0, [])
        else:
            core.pool.pool_hooks.append(check)
        try:
            yield calls
        finally:
            core.pool.pool_hooks.clear()
