"""Process-wide counts of work and memory."""

from dataclasses import dataclass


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
