"""Each program's first run in a new process, when only the general kernels are on disk.

The file is in the form that programs.py takes. On an NVIDIA GPU, CuPy runs too, with empty caches.
"""

import argparse
import importlib
import multiprocessing
import os
import runpy
import shutil
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from statistics import geometric_mean

from harness import CACHE_VARIABLES, EVERYDAY_PROGRAMS, print_table

import gpuarray as gp


def build_general_kernels(folder):
    os.environ.update(dict.fromkeys(CACHE_VARIABLES, folder))
    x, z, seconds = gp.asarray([1], gp.float32), gp.asarray([1], gp.complex64), []
    for function, operand in (gp.exp, x), (gp.sinh, x), (gp.exp, z), (gp.sinh, z):
        start = time.perf_counter()
        function(operand).get()
        seconds.append(f"{time.perf_counter() - start:.1f}")
    return seconds


def first_run(file, n, kernels, job):
    name, library = job
    with tempfile.TemporaryDirectory() as folder:
        if library == "gpuarray":
            shutil.copytree(kernels, folder, dirs_exist_ok=True)
        os.environ.update(dict.fromkeys(CACHE_VARIABLES, folder))
        xp = importlib.import_module(library)
        wait = gp.synchronize if xp is gp else xp.cuda.Device().synchronize
        run = runpy.run_path(file)["PROGRAMS"][name](xp, n)
        wait()
        start = time.perf_counter()
        try:
            _results = run()
        except (AttributeError, NotImplementedError):  # CuPy lacks a function
            if xp is gp:
                raise
            return None, 0
        wait()
        return time.perf_counter() - start, gp.stats().compiles


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default=EVERYDAY_PROGRAMS, help="default: %(default)s")
    parser.add_argument("--log2-size", type=int, default=12)
    options = parser.parse_args()
    names = list(runpy.run_path(options.file)["PROGRAMS"])
    device = gp.default_device()
    libraries = ["gpuarray", *["cupy"] * bool("NVIDIA" in device.name and find_spec("cupy"))]
    processes = max(1, len(os.sched_getaffinity(0)) // 4)
    print(f"{device}, {processes} processes at a time\n")
    pool = multiprocessing.get_context("spawn").Pool(processes, maxtasksperchild=1)
    with pool, tempfile.TemporaryDirectory() as kernels:
        print("seconds for each general kernel:", *pool.apply(build_general_kernels, [kernels]))
        jobs = [(name, library) for name in names for library in libraries]
        work = partial(first_run, options.file, 1 << options.log2_size, kernels)
        results = dict(zip(jobs, pool.map(work, jobs, 1), strict=True))
    rows, ratios = [], []
    for name in names:
        (ours, programs), (theirs, _) = (
            results[name, "gpuarray"],
            results.get((name, "cupy"), (0, 0)),
        )
        ratios += [theirs / ours] if theirs else []
        peer = [f"{theirs:.2f}", f"{theirs / ours:.1f}"] if theirs else ["", ""]
        rows.append([name, programs, f"{ours:.2f}", *peer])
    print_table(["program", "programs built", "seconds", "CuPy", "speed-up"], rows)
    if ratios:
        print(f"geometric mean {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
