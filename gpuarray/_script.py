"""Running a script as `python` does, but with gpuarray for its NumPy."""

import atexit
import builtins
import multiprocessing.spawn
import os
import pkgutil
import runpy
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from gpuarray._profile import Profile, costliest_lines
from gpuarray._redirect import Redirect
from gpuarray.runtime._recording import recordings

# The function that `python` itself calls for a module, a folder or a zip file. Unlike runpy's
# public ones, it leaves `__main__` in place for threads, exit handlers and their pickles.
_run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def run(command: list[str], *, as_module: bool, profile: bool, spawn: bool) -> None:
    """Run a script or a module with its arguments. Its exception or exit passes through."""
    target = command[0]
    path = os.path.join(os.getcwd(), target)
    is_file = not as_module and pkgutil.get_importer(path) is None
    source = _read(path) if is_file else None
    # `__mp_main__` is the script's name in the pickles that spawned workers send back.
    main = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    sys.argv[:] = ["-m", *command[1:]] if as_module else command
    if not as_module:
        _set_import_path(path, is_file)
    _redirect_here_and_in_workers(Path.cwd() if as_module else Path(path))
    if spawn:
        _spawn_by_default()
    if profile:
        _profile_until_exit()
    try:
        if source is None:
            _run_as_main(target if as_module else "__main__", alter_argv=as_module)
        else:
            loader = SourceFileLoader("__main__", path)
            vars(main).update(__file__=path, __cached__=None, __loader__=loader)
            exec(compile(source, path, "exec", dont_inherit=True), vars(main))
    except BaseException as error:
        assert error.__traceback__
        if not isinstance(error, SystemExit):
            _report_from(error.__traceback__.tb_next)
        raise


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        print(f"gpuarray: can't open file {path!r}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def _set_import_path(path: str, is_file: bool) -> None:
    """Replace the current folder, which `python -m` put first unless it was given -P."""
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path)) if is_file else path
    elif not is_file:
        sys.path.insert(0, path)


def _report_from(first: TracebackType | None) -> None:
    """Let Python report the uncaught exception and set the status, without the runner's frames."""
    report = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook, sys.last_traceback = report, first
        report(kind, error.with_traceback(first), first)

    sys.excepthook = hook


class _RedirectOnArrival:
    """A spawned worker unpickles this before it imports the script."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def __reduce__(self) -> tuple[Any, ...]:
        return _redirect_here_and_in_workers, (self._home,)


def _redirect_here_and_in_workers(home: Path) -> None:
    extra = {"gpuarray": _RedirectOnArrival(Redirect(home).home)}
    prepare = multiprocessing.spawn.get_preparation_data
    multiprocessing.spawn.get_preparation_data = lambda name: prepare(name) | extra
    multiprocessing.set_forkserver_preload([])  # else it would import the script unredirected


def _spawn_by_default() -> None:
    """Change only the default, so that the script may still call `set_start_method` itself."""
    default: Any = multiprocessing.context._default_context
    default._default_context = multiprocessing.get_context("spawn")


def _profile_until_exit() -> None:
    """The report follows a traceback, the script's threads and its own exit handlers."""
    whole = Profile()
    recordings[id(whole)] = whole

    @atexit.register
    def report() -> None:
        if recordings.pop(id(whole), None):  # a forked child has none
            with suppress(OSError, ValueError):  # the script may have closed it
                sys.stdout.flush()
            print(f"\ngpuarray's profile\n{costliest_lines(whole)}", file=sys.__stderr__)
