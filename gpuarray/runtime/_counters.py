"""Process-wide counts of work and memory."""

from dataclasses import dataclass, replace


@dataclass(slots=True)
class Stats:
    """Counts over all devices since the last `reset_stats`."""

    launches: int = 0
    """Kernels, device copies and fills."""
    compiles: int = 0
    """Programs built, from source or from a cache on disk."""
    bytes_to_device: int = 0
    bytes_to_host: int = 0
    bytes_in_use: int = 0
    """Bytes that arrays and pending work hold, without the pool's unused blocks."""
    peak_bytes: int = 0
    """The highest `bytes_in_use`."""


counters = Stats()


def stats() -> Stats:
    """Return a snapshot of the counters. It starts no work and doesn't wait.

    >>> gp.reset_stats()
    >>> x = gp.asarray([1, 2, 3], dtype=gp.int16)
    >>> gp.stats().bytes_to_device
    6
    """
    return replace(counters)


def reset_stats() -> None:
    """Zero the counters, and set the peak to the current use."""
    counters.launches = counters.compiles = 0
    counters.bytes_to_device = counters.bytes_to_host = 0
    counters.peak_bytes = counters.bytes_in_use
