"""Counting the work and the memory of a block of code."""

import gc
from contextlib import contextmanager
from types import SimpleNamespace

import gpuarray as gp
from gpuarray import core


@contextmanager
def counted():
    """Yield the block's `gp.stats()`, and `extra_bytes`: its peak above the use at its start.

    Earlier pending work is not counted. The block's writes and live reductions are, but not the
    element-wise work that it leaves pending.
    """
    gc.collect(0)
    gp.synchronize()
    gp.reset_stats()
    before = gp.stats().bytes_in_use
    counts = SimpleNamespace()
    yield counts
    core.memory.start_effects()
    after = gp.stats()
    vars(counts).update({name: getattr(after, name) for name in after.__slots__})
    counts.extra_bytes = after.peak_bytes - before


def bytes_charged():
    """What counts against `gp.memory_limit` now: the arrays that earlier tests left, rounded up."""
    gc.collect()
    gp.synchronize()
    room, allowed = core.memory.room(gp.default_device())
    return allowed - room
