"""A driver's threads and connections don't survive `fork`, and a call to it would then hang."""

import ctypes
import os
from collections.abc import Callable
from typing import NoReturn

_ADD_REFERENCE = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))


class Refusal:
    """Takes the place of each lock in the child."""

    def __enter__(self) -> NoReturn:
        raise RuntimeError(
            "this process was forked after gpuarray had used OpenCL, which doesn't survive a "
            'fork; start processes with "spawn", as in multiprocessing.get_context("spawn"), '
            "or run the script with `python -m gpuarray --spawn`"
        )

    def __exit__(self, *exception: object) -> None:
        """Never reached, but `with` looks for it first."""


def keep_if_inherited(
    value: object,
    owner: int,
    getpid: Callable[[], int] = os.getpid,
    add_reference: Callable[[object], None] = _ADD_REFERENCE,
) -> bool:
    """Unless this is the process `owner`, make sure that `value` is never freed, and say so.

    When a child releases a buffer, NVIDIA's driver frees the memory that the parent is using.
    Finalisers call this, and they can run before any fork handler or after the module has gone.
    """
    if inherited := getpid() != owner:
        add_reference(value)
    return inherited


class ForkGuard:
    """Holds a driver's objects that have no finaliser of ours, so that no child releases them."""

    def __init__(self, *objects: object) -> None:
        self._held = objects, os.getpid()

    def __del__(self, keep: Callable[[object, int], bool] = keep_if_inherited) -> None:
        if hasattr(self, "_held"):  # unless __init__ was interrupted
            keep(*self._held)


def skip_inherited_exit_handlers() -> None:
    """Make the child's exit flush C's files and end, once Python has shut down.

    Intel's runtime would otherwise wait there for the parent's work, on threads that are gone.
    """
    libc = ctypes.CDLL(None)
    if hasattr(libc, "on_exit"):  # glibc, which that runtime needs
        libc.on_exit(libc._exit, None)  # the latest handlers run first
        libc["__cxa_atexit"](libc.fflush, None, None)
