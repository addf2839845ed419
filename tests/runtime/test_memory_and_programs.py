"""The pool, the memory limit, the program cache and the counters."""

import gc

import numpy as np
import pyopencl as cl
import pytest

import gpuarray as gp
from gpuarray import core
from gpuarray.runtime import _programs
from support.counting import counted

MEGABYTE = 1 << 20


@pytest.fixture
def device(default_device):
    """A device whose pool and programs start empty."""
    with default_device._masked() as fresh:
        yield fresh


@pytest.fixture
def driver_requests(device):
    core.memory.room(device)
    pool, requests = device._engine.tape.pool, []
    allocate = pool._driver_allocate
    pool._driver_allocate = lambda nbytes: requests.append(nbytes) or allocate(nbytes)
    return requests


def test_the_counters():
    gc.collect()
    with counted() as counts:
        in_use = gp.stats().bytes_in_use
        x = gp.asarray(np.ones(1000, np.float32))
        (x[:10] + 1).get()
    assert (counts.bytes_to_device, counts.bytes_to_host, counts.launches) == (4000, 40, 1)
    assert (counts.bytes_in_use - in_use, counts.extra_bytes) == (4000, 4040)
    gp.reset_stats()
    assert (gp.stats().launches, gp.stats().peak_bytes) == (0, in_use + 4000)


def test_freed_blocks_are_reused_until_the_cache_is_freed(driver_requests):
    for size in range(MEGABYTE - 50, MEGABYTE):
        gp.empty(size, gp.uint8)
    assert len(driver_requests) == 1
    gp.free_cached_memory()
    gp.empty(MEGABYTE, gp.uint8)
    assert len(driver_requests) == 2


def test_the_limit_counts_cached_blocks_and_can_be_lifted(driver_requests):
    gp.memory_limit(3 * MEGABYTE)
    kept = gp.empty(MEGABYTE, gp.uint8)
    for size in MEGABYTE, 2 * MEGABYTE, MEGABYTE:
        gp.empty(size, gp.uint8)
    assert len(driver_requests) == 4
    message = f"{3 * MEGABYTE} bytes were requested, {kept.nbytes} are in use and {3 * MEGABYTE}"
    with pytest.raises(MemoryError, match=message):
        gp.empty(3 * MEGABYTE, gp.uint8)
    gp.memory_limit(None)
    assert gp.empty(3 * MEGABYTE, gp.uint8).nbytes == 3 * MEGABYTE
    with pytest.raises(ValueError, match="-1"):
        gp.memory_limit(-1)


def test_the_drivers_refusal_frees_the_pool_and_is_retried_once(device, driver_requests):
    pool, kept = device._engine.tape.pool, gp.asarray([1.0, 2.0])
    allocate, refusals = pool._driver_allocate, [True]

    def scarce(nbytes):
        if refusals and refusals.pop():
            code = cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE
            raise cl.MemoryError(cl._cl._ErrorRecord(msg="", code=code, routine="clCreateBuffer"))
        return allocate(nbytes)

    gp.empty(MEGABYTE, gp.uint8)
    pool._driver_allocate = scarce
    held = gp.empty(2 * MEGABYTE, gp.uint8)
    gp.empty(MEGABYTE, gp.uint8)
    assert driver_requests[1:] == [MEGABYTE, held.nbytes, MEGABYTE]
    refusals += True, True
    with pytest.raises(MemoryError, match=f"{3 * MEGABYTE} bytes were requested"):
        gp.empty(3 * MEGABYTE, gp.uint8)
    assert gp.empty(3 * MEGABYTE, gp.uint8).nbytes == 3 * MEGABYTE
    assert kept.tolist() == [1, 2]


def test_garbage_is_collected_before_giving_up(device):
    gp.memory_limit(MEGABYTE)
    cycle = [gp.empty(MEGABYTE, gp.uint8)]
    cycle.append(cycle)
    del cycle
    assert gp.empty(MEGABYTE, gp.uint8).nbytes == MEGABYTE


def test_an_empty_array_fits_under_any_limit(device):
    x = gp.asarray([1.0, 2.0])
    gp.memory_limit(0)
    assert gp.empty(0).tolist() == (x[:0] + 1).tolist() == []
    with pytest.raises(MemoryError):
        gp.empty(1)


def test_a_finaliser_in_a_cycle_still_finds_its_array(device):
    seen = []

    class Log:
        def __init__(self, x):
            self.x, self.cycle = x, self

        def __del__(self):
            seen.extend([(self.x - self.x.mean()).tolist(), self.x.tolist()])

    gc.collect()
    in_use = gp.stats().bytes_in_use
    Log(gp.asarray([0.0, 1.0, 5.0]))
    gc.collect()
    assert seen == [[-2, -1, 3], [0, 1, 5]]
    assert gp.stats().bytes_in_use == in_use


@pytest.mark.planned
def test_programs_are_reused_and_bounded(device, monkeypatch):
    monkeypatch.setattr(_programs, "MOST_PROGRAMS", 2)
    x, compiles = gp.asarray([1.0]), []
    for function in gp.negative, gp.negative, gp.square, gp.negative, gp.sqrt, gp.square:
        with counted() as counts:
            function(x).get()
        compiles.append(counts.compiles)
    assert compiles == [1, 0, 1, 0, 1, 1]
