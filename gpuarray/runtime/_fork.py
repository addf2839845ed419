"""A driver's threads and connections don't survive `fork`, and a call to it would then hang."""

import ctypes
from typing import NoReturn


class Refusal:
    """Takes the place of each lock in the child."""

    def __enter__(self) -> NoReturn:
        raise RuntimeError(
            "this process was forked after gpuarray had used OpenCL, which doesn't survive a "
            'fork; start processes with "spawn", as in multiprocessing.get_context("spawn")'
        )

    def __exit__(self, *exception: object) -> None:
        """Never reached, but `with` looks for it first."""


def keep(inherited: object) -> None:
    """Never free `inherited`, even at exit.

    When a child releases a buffer, NVIDIA's driver frees the memory that the parent is using.
    """
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


def skip_inherited_exit_handlers() -> None:
    """Make the child's exit flush C's files and end, once Python has shut down.

    Intel's runtime would otherwise wait there for the parent's work, on threads that are gone.
    """
    libc = ctypes.CDLL(None)
    if hasattr(libc, "on_exit"):  # glibc, which that runtime needs
        libc.on_exit(libc._exit, None)  # the latest handlers run first
        libc["__cxa_atexit"](libc.fflush, None, None)
