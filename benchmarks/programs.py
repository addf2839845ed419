"""Whole NumPy programs, unchanged, in gpuarray and in a peer: CuPy on its GPUs, else NumPy.

The file defines `PROGRAMS`, a dict of functions. `program(np, n)` builds its inputs with the
module `np`, and returns a function that computes a tuple of results from them, and
leaves them as they were.
"""

import argparse
import gc
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numpy as np
from harness import EVERYDAY_PROGRAMS, cuda_peer, no_wait, print_row

import gpuarray as gp

ROUNDS = 7


class Library(NamedTuple):
    module: ModuleType
    wait: Callable
    download: Callable
    in_use: Callable
    peak_of: Callable


class Runs:
    """One program in one library. Making it runs the program once, which compiles."""

    def __init__(self, program, library, n):
        gc.collect()
        self.lib = library
        self.earlier = library.in_use()  # kept from other programs, as the plan of an FFT is
        self.run, self.latest, self.times = program(library.module, n), None, []
        library.wait()
        self.first = self.once()

    def once(self):
        self.latest = None
        start = time.perf_counter()
        self.latest = self.run()  # alive at the wait, so that gpuarray computes all of it
        self.lib.wait()
        return time.perf_counter() - start

    def time_a_round(self):
        repeats = min(5, max(1, int(0.03 / self.once())))  # that run warms the caches
        self.times += [self.once() for _ in range(repeats)]

    @property
    def warm(self):
        return statistics.median(self.times)

    def peak(self):
        """In MiB, inputs included."""
        self.latest = None
        nbytes = self.lib.peak_of(self.once)
        return f"{(nbytes - self.earlier) / 2**20:.1f}" if nbytes else ""

    def results(self):
        return [self.lib.download(value) for value in self.latest]


def own_use():
    return gp.stats().bytes_in_use


def own_peak(once):
    gp.reset_stats()
    once()
    return gp.stats().peak_bytes


def peer():
    cupy = cuda_peer("cupy")
    if cupy is None:
        return Library(np, no_wait, np.asarray, lambda: 0, lambda once: None)
    pool = cupy.get_default_memory_pool()

    class Peak(cupy.cuda.MemoryHook):
        most = 0

        def malloc_postprocess(self, **_):
            self.most = max(self.most, pool.used_bytes())

    def peak_of(once):
        with Peak() as hook:
            once()
        return hook.most

    return Library(cupy, cupy.cuda.Device().synchronize, cupy.asnumpy, pool.used_bytes, peak_of)


def check(name, results, expected):
    tolerance = 1e-2 if any(value.dtype == np.float16 for value in expected) else 1e-4
    for found, wanted in zip(results, expected, strict=True):
        scale = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
        np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * scale, err_msg=name)


def compare(name, program, library, n):
    """A row of the table, and the speed-up. The libraries take turns, as a host's speed drifts."""
    own = Runs(program, Library(gp, gp.synchronize, np.asarray, own_use, own_peak), n)
    try:
        theirs = Runs(program, library, n)
    except (AttributeError, NotImplementedError, TypeError) as error:
        print(f"{library.module.__name__} can't run {name}: {error!r}", file=sys.stderr)
        theirs = None
    for _ in range(ROUNDS):
        for runs in filter(None, (own, theirs)):
            runs.time_a_round()
    if theirs is None:
        check(name, own.results(), [np.asarray(value) for value in program(np, n)()])
        ratio, cells = None, ["", "", own.peak(), ""]
    else:
        check(name, own.results(), theirs.results())
        ratio = theirs.warm / own.warm
        cells = [f"{1e3 * theirs.warm:.2f}", f"{ratio:.2f}", own.peak(), theirs.peak()]
    return [name, f"{1e3 * own.warm:.2f}", *cells, f"{own.first:.2f}"], ratio


def table(programs, n):
    library, ratios = peer(), {}
    other = library.module.__name__
    print(f"\nn = {n}\n")
    header = ["program", "ms", f"{other}, ms", "speed-up", "peak MiB", f"{other}, MiB"]
    print_row([*header, "first run, s"])
    print_row(["---"] * 7)
    for name, program in programs.items():
        row, ratio = compare(name, program, library, n)
        print_row(row)
        if ratio is not None:
            ratios[name] = ratio
    if ratios:
        print(f"\ngeometric mean {statistics.geometric_mean(ratios.values()):.2f}")
    return ratios


def chart(path, ratios_by_size, other):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7, 5.5), layout="constrained")
    for (n, ratios), marker in zip(ratios_by_size.items(), "os^v", strict=False):
        axes.plot(list(ratios.values()), list(ratios), marker, label=f"n = {n}")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel=f"time in {other} / time in gpuarray", title=gp.default_device().name)
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default=EVERYDAY_PROGRAMS, help="default: %(default)s")
    parser.add_argument("--log2-sizes", type=int, nargs="+", default=[24, 12])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--chart", metavar="PATH", help="save a picture of the speed-ups")
    options = parser.parse_args()
    programs = runpy.run_path(options.file)["PROGRAMS"]
    programs = {name: programs[name] for name in options.only or programs}
    print(gp.default_device())
    ratios = {1 << bits: table(programs, 1 << bits) for bits in options.log2_sizes}
    if options.chart:
        chart(options.chart, ratios, peer().module.__name__)


if __name__ == "__main__":
    main()
