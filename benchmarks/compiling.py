"""The time that each program of a file spends compiling, in a new process with empty caches.

The file is in the form that programs.py takes.
"""

import argparse
import multiprocessing
import os
import runpy
import tempfile
from functools import partial

from harness import CACHE_VARIABLES, print_table

import gpuarray as gp


def compiling(file, n, name):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(dict.fromkeys(CACHE_VARIABLES, folder))
        with gp.profile() as profile:
            run = runpy.run_path(file)["PROGRAMS"][name](gp, n)
            results = run()
        del results
    rows = [row for row in profile.rows if row.kind == "compile"]
    return [name, sum(row.calls for row in rows), f"{sum(row.seconds for row in rows):.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--log2-size", type=int, default=24)
    options = parser.parse_args()
    names = runpy.run_path(options.file)["PROGRAMS"]
    processes = max(1, len(os.sched_getaffinity(0)) // 4)
    print(f"{gp.default_device()}, {processes} processes at a time\n")
    with multiprocessing.get_context("spawn").Pool(processes, maxtasksperchild=1) as pool:
        rows = pool.map(partial(compiling, options.file, 1 << options.log2_size), names, 1)
    print_table(["program", "compiles", "seconds"], rows)


if __name__ == "__main__":
    main()
