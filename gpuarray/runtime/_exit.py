"""The end of the process: other threads leave the driver, and finalisers can still use a device."""

import atexit
import builtins
import io
import sys
import threading
import time
from collections.abc import Callable, Iterable
from types import FrameType, ModuleType
from typing import TYPE_CHECKING

import pyopencl as cl

if TYPE_CHECKING:
    from gpuarray.runtime._engine import Engine

PATIENCE_SECONDS = 30.0  # work that waits for a caller's event may never start
_IMPORTED_BY_A_BUILD = sys.stdlib_module_names | {"numpy", "pyopencl", "pytools", "siphash24"}
_IMPORT_SETTINGS = "meta_path", "path", "path_hooks", "path_importer_cache"
_modules: dict[str, ModuleType] = {}
_settings: dict[str, object] = {}


class _LastStep:
    """Python drops the arguments of all exit handlers once the last of them has run.

    So a handler that was registered earlier can still wait for a thread that uses a device.
    """

    def __init__(self, step: Callable[[], None]) -> None:
        self._step = step

    def __del__(self) -> None:
        self._step()


def close_at_exit(engines: Callable[[], Iterable["Engine"]]) -> None:
    atexit.register(id, _LastStep(lambda: _close(list(engines()))))


def allow_imports() -> None:
    """pathlib and pyopencl import as they go, but an exiting Python takes its import system apart,
    and removes `open`, before it calls the last finalisers."""
    if sys.is_finalizing():
        sys.modules.update(_modules)
        vars(sys).update(_settings)
        vars(builtins).setdefault("open", io.open)
        cl._PYOPENCL_NO_CACHE = True  # its database may be closed


def _close(engines: list["Engine"]) -> None:
    """Python ends a daemon thread where it next wants the GIL, and inside the driver that aborts
    the process. So this thread keeps the locks, at which the others stop."""
    if not engines:
        return
    _modules.update(
        (name, module)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in _IMPORTED_BY_A_BUILD
    )
    _settings.update((name, getattr(sys, name)) for name in _IMPORT_SETTINGS)
    end = time.monotonic() + PATIENCE_SECONDS
    for engine in engines:
        engine.lock.acquire(timeout=max(0, end - time.monotonic()))
        engine.drain()
    while others := [f for n, f in sys._current_frames().items() if n != threading.get_ident()]:
        busy = any(map(_may_be_in_the_driver, others))
        time.sleep(0.02)  # also for a thread that waits for an event of its own
        if not busy or time.monotonic() > end:
            break


def _may_be_in_the_driver(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    at_the_lock = frame.f_code.co_name == "pass_lock"
    return module.startswith(("gpuarray.runtime.", "pyopencl")) and not at_the_lock
