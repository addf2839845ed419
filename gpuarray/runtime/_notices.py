"""Telling a person what a long pause is for."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

_PATIENCE_SECONDS = 1.0


@contextmanager
def announced(work: str) -> Iterator[None]:
    """In a terminal or a notebook, say what the block does if it takes long."""
    say = partial(print, f"gpuarray: {work}", file=sys.stderr, flush=True)
    timer = threading.Timer(_PATIENCE_SECONDS, say)
    timer.daemon = True
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        with suppress(RuntimeError):  # no thread starts while the interpreter exits
            timer.start()
    try:
        yield
    finally:
        timer.cancel()
