"""Whole NumPy programs, unchanged, in gpuarray and in a peer: CuPy on its GPUs, else NumPy.

The file defines `PROGRAMS`, a dict of functions. `program(np, n)` builds its inputs with the
module `np`, and returns a function that computes a tuple of results from them.
"""

import argparse
import gc
import runpy
import statistics
import sys
import time
from typing import NamedTuple

import numpy as np
from harness import cuda_peer, no_wait, print_row, seconds

import gpuarray as gp


class Measured(NamedTuple):
    first: float  # seconds of the first run, which compiles
    warm: float
    peak: int | None  # bytes, inputs included
    results: list


def measure(program, module, n, wait, download, in_use, peak_of):
    gc.collect()
    earlier = in_use()  # what a library keeps from other programs, such as the plan of an FFT
    run, latest = program(module, n), []

    def call():
        latest.clear()
        latest.append(run())  # alive at the wait, so that gpuarray computes all of it

    def once():
        start = time.perf_counter()
        call()
        wait()
        return time.perf_counter() - start

    wait()
    first = once()
    warm = seconds(call, wait, repeats=min(25, max(3, int(0.15 / once()))))
    latest.clear()
    peak = peak_of(once)
    return Measured(first, warm, peak and peak - earlier, [download(value) for value in latest[0]])


def own_use():
    return gp.stats().bytes_in_use


def own_peak(once):
    gp.reset_stats()
    once()
    return gp.stats().peak_bytes


def peer():
    """The peer's module, wait, download, bytes in use and peak."""
    cupy = cuda_peer("cupy")
    if cupy is None:
        return np, no_wait, np.asarray, lambda: 0, lambda once: once() and None
    pool = cupy.get_default_memory_pool()

    class Peak(cupy.cuda.MemoryHook):
        most = 0

        def malloc_postprocess(self, **_):
            self.most = max(self.most, pool.used_bytes())

    def peak_of(once):
        with Peak() as hook:
            once()
        return hook.most

    return cupy, cupy.cuda.Device().synchronize, cupy.asnumpy, pool.used_bytes, peak_of


def check(name, results, expected):
    tolerance = 1e-2 if any(value.dtype == np.float16 for value in expected) else 1e-4
    for found, wanted in zip(results, expected, strict=True):
        scale = float(np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
        np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * scale, err_msg=name)


def table(programs, n):
    module, *others = peer()
    other, ratios = module.__name__, {}
    print(f"\nn = {n}\n")
    header = ["program", "ms", f"{other}, ms", "speed-up", "peak MiB", f"{other}, MiB"]
    print_row([*header, "first run, s"])
    print_row(["---"] * 7)
    for name, program in programs.items():
        own = measure(program, gp, n, gp.synchronize, np.asarray, own_use, own_peak)
        try:
            theirs = measure(program, module, n, *others)
        except (AttributeError, NotImplementedError, TypeError) as error:
            print(f"{other} can't run {name}: {error!r}", file=sys.stderr)
            check(name, own.results, [np.asarray(value) for value in program(np, n)()])
            cells = [f"{1e3 * own.warm:.2f}", "", "", f"{own.peak / 2**20:.1f}", ""]
        else:
            check(name, own.results, theirs.results)
            ratios[name] = theirs.warm / own.warm
            cells = [f"{1e3 * own.warm:.2f}", f"{1e3 * theirs.warm:.2f}", f"{ratios[name]:.2f}"]
            cells += [f"{m.peak / 2**20:.1f}" if m.peak else "" for m in (own, theirs)]
        print_row([name, *cells, f"{own.first:.2f}"])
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
    parser.add_argument("file")
    parser.add_argument("--log2-sizes", type=int, nargs="+", default=[24, 12])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--chart", metavar="PATH", help="save a picture of the speed-ups")
    options = parser.parse_args()
    programs = runpy.run_path(options.file)["PROGRAMS"]
    programs = {name: programs[name] for name in options.only or programs}
    print(gp.default_device())
    ratios = {1 << bits: table(programs, 1 << bits) for bits in options.log2_sizes}
    if options.chart:
        chart(options.chart, ratios, peer()[0].__name__)


if __name__ == "__main__":
    main()
