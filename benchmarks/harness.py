"""What the benchmarks share: timing, test data, optional peers and tables."""

import importlib
import importlib.util
import statistics
import time
from pathlib import Path

import numpy as np
import pyopencl as cl

import gpuarray as gp

CACHE_VARIABLES = "XDG_CACHE_HOME", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "CUPY_CACHE_DIR"
EVERYDAY_PROGRAMS = str(Path(__file__).with_name("everyday_programs.py"))


def seconds(call, wait, calls=1, repeats=9):
    """The median time of one call, warm, when `calls` of them are queued before each wait."""
    times, latest = [], [None]  # gpuarray doesn't compute a result that nothing keeps
    for _ in range(repeats + 1):
        start = time.perf_counter()
        for _ in range(calls):
            latest[0] = call()
        wait()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[1:])


def no_wait():
    """For a peer whose calls return when they are done."""


def random_vector(n, dtype, seed):
    """`n` values on the device: a random block of 2^20, repeated."""
    block = np.random.default_rng(seed).uniform(-1, 1, (2, min(n, 1 << 20)))
    kind = np.dtype(dtype).kind
    values = block[0] + 1j * block[1] if kind == "c" else block[0] * (1 if kind == "f" else 100)
    vector = gp.empty((-(-n // len(values)), len(values)), dtype)
    vector[...] = values.astype(dtype)
    gp.evaluate(vector)
    return vector.reshape(-1)[:n]


def copy_bandwidth(nbytes):
    """Bytes read and written per second by the driver's own copy."""
    queue = gp.default_device().queue
    source, target = (random_vector(nbytes // 4, np.float32, seed).buffer for seed in (0, 1))
    return 2 * nbytes / seconds(lambda: cl.enqueue_copy(queue, target, source), queue.finish, 10)


def optional(name):
    """A peer's module, or None if it isn't installed."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def cuda_peer(name):
    """A peer that runs on CUDA, if it is installed and gpuarray's device is such a GPU."""
    return optional(name) if "NVIDIA" in gp.default_device().name else None


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(header, rows):
    for row in header, ["---"] * len(header), *rows:
        print_row(row)
    print(flush=True)
