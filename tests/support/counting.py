"""Counting the work and the memory of a block of code."""

import gc
from contextlib import contextmanager
from types import SimpleNamespace

import gpuarray as gp


@contextmanager
def counted():
    """Yield the block's `gp.stats()`, and `extra_bytes`: its peak above the use at its start.

    Earlier pending work is not counted. Work that the block leaves pending isn't either.
    """
    gc.collect(0)
    gp.synchronize()
    gp.reset_stats()
    before = gp.stats().bytes_in_use
    counts = SimpleNamespace()
    yield counts
    after = gp.stats()
    vars(counts).update({name: getattr(after, name) for name in after.__slots__})
    counts.extra_bytes = after.peak_bytes - before


def bytes_charged():
    """What counts against `gp.memory_limit` now: the arrays that earlier tests left, rounded up."""
    gc.collect()
    gp.synchronize()
    pool = gp.default_device()._engine.pool
    return pool.allowed_bytes - pool.available_bytes()
