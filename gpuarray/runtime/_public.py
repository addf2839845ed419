"""What this package adds to the namespace."""

from gpuarray.runtime._counters import reset_stats, stats
from gpuarray.runtime._device import Device, default_device, devices
from gpuarray.runtime._pool import free_cached_memory, memory_limit

__all__ = [
    "Device",
    "default_device",
    "devices",
    "free_cached_memory",
    "memory_limit",
    "reset_stats",
    "stats",
]
