"""Saying when pending work runs and what memory it may take, and looking at it."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gpuarray import core, primitives
from gpuarray.ops import _operands
from gpuarray.planner import explanation, plans
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._counters import Stats, counters
from gpuarray.runtime._device import open_engines
from gpuarray.runtime._engine import Event

__all__ = [
    "evaluate",
    "explain",
    "free_cached_memory",
    "fusion",
    "memory_limit",
    "reset_stats",
    "stats",
    "synchronize",
]


def evaluate(*arrays: DeviceArray) -> Event:
    """Start the pending work of `arrays`, and return an event for its end, without waiting.

    >>> y = gp.arange(3) * 2
    >>> gp.evaluate(y).wait()
    """
    for array in arrays:
        if not isinstance(array, DeviceArray):
            raise _not_an_array("evaluate", array)
    engine = _operands.common_device("evaluate", arrays)._engine
    with engine.lock:
        primitives.flush(*arrays)
        return engine.marker()


def synchronize() -> None:
    """Evaluate every live pending array, on all devices, and wait. Use it for timing."""
    engines = open_engines()
    for engine in engines:
        core.memory.store_all(engine.device)
    for engine in engines:
        engine.pass_lock()
        engine.wait(engine.marker(), "synchronize")


@contextmanager
def fusion(enabled: bool, /) -> Iterator[None]:
    """Inside `with gp.fusion(False):`, each operation of this thread runs at once as one kernel."""
    token = core.record.fusing.set(bool(enabled))
    try:
        yield
    finally:
        core.record.fusing.reset(token)


def explain(x: DeviceArray, /) -> str:
    """Describe the kernels that `x` still needs, the bytes they move and their source.

    It runs and compiles nothing.

    >>> x = gp.asarray([1, 2])
    >>> print(gp.explain(2 * x + 1))  # doctest: +ELLIPSIS
    1 kernel on ...: reads 16 bytes, writes 16 bytes
    ...
    """
    if not isinstance(x, DeviceArray):
        raise _not_an_array("explain", x)
    structure, data = core.memory.outline(x)
    schedule = plans.schedule_of(structure, iter(data).__next__, x.device._capabilities)
    return explanation.describe(schedule, x.device.name)


def stats() -> Stats:
    """Return a snapshot of the counters. It starts no work and doesn't wait.

    >>> gp.reset_stats()
    >>> x = gp.asarray([1, 2, 3], dtype=gp.int16)
    >>> gp.stats().bytes_to_device
    6
    """
    core.memory.tidy()
    return replace(counters)


def reset_stats() -> None:
    """Zero the counters, and set the peak to the current use."""
    core.memory.tidy()
    counters.launches = counters.compiles = 0
    counters.bytes_to_device = counters.bytes_to_host = 0
    counters.peak_bytes = counters.bytes_in_use


def memory_limit(nbytes: int | None, /) -> None:
    """Cap the memory used on each device, cached blocks included; None lifts the cap.

    Arrays that exist are kept. An allocation that would pass the cap raises MemoryError.
    """
    if nbytes is not None and operator.index(nbytes) < 0:
        raise ValueError(f"memory_limit: the limit is {nbytes} bytes; pass 0 or more, or None")
    core.memory.set_limit(None if nbytes is None else operator.index(nbytes))


def free_cached_memory() -> None:
    """Return the unused blocks of every device's pool to the driver."""
    core.memory.release_unused()


def _not_an_array(name: str, value: object) -> TypeError:
    return TypeError(f"{name}: expected device arrays, got {type(value).__name__}")
