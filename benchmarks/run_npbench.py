"""NPBench's NumPy programs in gpuarray and in a peer: CuPy on its GPUs, else NumPy.

The checkout is a clone of https://github.com/spcl/npbench; the docs' figures are for its commit
f2d7f27. Only a program's `np` is rebound, and where CuPy can't run that version, it gets NPBench's
port. Inputs are on the device before the clock starts, and it stops when the device is idle. A
time is the best of up to five warm runs. Results are compared with NPBench's own tolerances.
"""

import argparse
import importlib.util
import json
import signal
import sys
import time
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from harness import cuda_peer, no_wait, print_row, print_table

import gpuarray as gp

CUPY = cuda_peer("cupy")
PEER, PEER_NAME = (CUPY, "CuPy") if CUPY else (np, "NumPy")
TOO_SLOW = "too slow"


class TooSlow(BaseException):
    """Not an Exception, which a program or a library might catch."""


def interrupt(*_):
    raise TooSlow


@dataclass
class Outcome:
    """One program in one library: seconds and gpuarray's counts, or why it didn't finish."""

    warm: float = 0
    first: float = 0
    counts: dict = field(default_factory=dict)
    failure: str = ""

    def milliseconds(self):
        if self.failure:
            return TOO_SLOW if self.failure == TOO_SLOW else "fails"
        return f"{1e3 * self.warm:.{2 if self.warm < 0.01 else 0}f}"


@dataclass
class Comparison:
    ours: Outcome
    peer: Outcome
    agrees: bool | None  # None unless both finish

    @property
    def speed_up(self):
        return self.peer.warm / self.ours.warm if self.agrees else None

    @property
    def alone(self):
        return bool(self.peer.failure and not self.ours.failure)

    def cells(self):
        if self.agrees is None:
            verdict = "alone" if self.alone else ""
        else:
            verdict = f"{self.speed_up:.2f}" if self.agrees else "RESULTS DIFFER"
        ours = self.ours
        details = ["", ""] if ours.failure else [ours.counts["launches"], f"{ours.first:.2f}"]
        return [ours.milliseconds(), self.peer.milliseconds(), verdict, *details]


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Program:
    """One of NPBench's programs, with its inputs on the host."""

    def __init__(self, checkout, name, preset):
        description = (checkout / "bench_info" / f"{name}.json").read_text("utf-8")
        self.info = info = json.loads(description)["benchmark"]
        self.folder = checkout / "npbench" / "benchmarks" / info["relative_path"]
        self.data = dict(info["parameters"][preset])
        if init := info.get("init"):
            make = getattr(load(self.source()), init["func_name"])
            made = make(*(self.data[key] for key in init["input_args"]))
            keys = init["output_args"]
            self.data.update(zip(keys, made if len(keys) > 1 else [made], strict=False))

    def source(self, suffix=""):
        return self.folder / f"{self.info['module_name']}{suffix}.py"

    def run(self, function, xp, wait, limit):
        """Seconds, and the returned values followed by the arrays that the program may write."""
        arrays = {key: xp.array(self.data[key]) for key in self.info["array_args"]}
        arguments = [arrays.get(key, self.data[key]) for key in self.info["input_args"]]
        wait()
        gp.reset_stats()
        signal.setitimer(signal.ITIMER_REAL, limit, 0.5)  # again, if a finaliser swallows it
        try:
            start = time.perf_counter()
            result = function(*arguments)
            wait()
            seconds = time.perf_counter() - start
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        returned = () if result is None else result if isinstance(result, tuple) else (result,)
        return seconds, [*returned, *(arrays[key] for key in self.info["output_args"])]

    def measure(self, version, xp, wait, limit):
        """The outcome, and the first run's results on the host if it finishes."""
        try:
            module = load(self.source(version))
            module.np = xp
            function = getattr(module, self.info["func_name"])
            first, results = self.run(function, xp, wait, 3 * limit)
            compiles = gp.stats().compiles
            results = [np.asarray(r.get() if hasattr(r, "get") else r) for r in results]
            times = []
            while len(times) < 5 and sum(times) < 0.5:
                times.append(self.run(function, xp, wait, limit)[0])
        except TooSlow:
            return Outcome(failure=TOO_SLOW), None
        except Exception as error:
            print(
                f"{xp.__name__} can't run {self.source(version).name}: {error!r}", file=sys.stderr
            )
            return Outcome(failure=repr(error)), None
        counts = {"launches": gp.stats().launches, "compiles": compiles} if xp is gp else {}
        return Outcome(min(times), first, counts), results

    def close(self, found, wanted):
        tolerance = self.info.get
        if found.shape != wanted.shape:
            return False
        if np.allclose(found, wanted, tolerance("rtol", 1e-5), tolerance("atol", 1e-8), True):
            return True
        error = np.linalg.norm(found - wanted)
        return error < tolerance("norm_error", 1e-5) * np.linalg.norm(wanted)


def compare(program, limit):
    ours, found = program.measure("_numpy", gp, gp.synchronize, limit)
    wait = CUPY.cuda.Device().synchronize if CUPY else no_wait
    peer, wanted = program.measure("_numpy", PEER, wait, limit)
    if CUPY and peer.failure not in ("", TOO_SLOW) and program.source("_cupy").exists():
        peer, wanted = program.measure("_cupy", PEER, wait, limit)
    gp.free_cached_memory()
    if CUPY:
        CUPY.get_default_memory_pool().free_all_blocks()
    if ours.failure or peer.failure:
        return Comparison(ours, peer, None)
    agrees = len(found) == len(wanted) and all(map(program.close, found, wanted))
    return Comparison(ours, peer, agrees)


def print_summary(rows):
    ratios = [row.speed_up for row in rows if row.agrees]
    summary = {
        "both finish, and agree": len(ratios),
        "geometric mean": f"{geometric_mean(ratios):.2f}" if ratios else "",
        "losses": sum(ratio < 1 for ratio in ratios),
        "results differ": sum(row.agrees is False for row in rows),
        "only gpuarray finishes": sum(row.alone for row in rows),
        "gpuarray doesn't finish": sum(bool(row.ours.failure) for row in rows),
    }
    print()
    print_table(summary, [summary.values()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--preset", choices=["S", "M", "L", "paper"], help="M on a GPU, else S")
    limit = "seconds for a warm run of a program; a first run has three times that (default: 10)"
    parser.add_argument("--limit", type=float, default=10, help=limit)
    parser.add_argument("--json", type=Path, metavar="PATH", help="save the unrounded figures")
    options, device = parser.parse_args(), gp.default_device()
    names = sorted(path.stem for path in options.checkout.glob("bench_info/*.json"))
    if not names:
        parser.error(f"{options.checkout} has no bench_info folder, so it isn't NPBench's checkout")
    if unknown := set(options.only or ()) - set(names):
        parser.error(f"NPBench has no {', '.join(sorted(unknown))}; it has {', '.join(names)}")
    preset = options.preset or ("M" if device.kind == "gpu" else "S")
    signal.signal(signal.SIGALRM, interrupt)
    warnings.simplefilter("error", gp.HostFallbackWarning)
    print(f"{device}, preset {preset}, {options.limit:g} s for a warm run\n")
    print_row(["program", "ms", f"{PEER_NAME}, ms", "speed-up", "launches", "first run, s"])
    print_row(["---"] * 6)
    rows = {}
    for name in options.only or names:
        rows[name] = compare(Program(options.checkout, name, preset), options.limit)
        print_row([name, *rows[name].cells()])
        if options.json:
            options.json.write_text(json.dumps(rows, default=asdict, indent=1))
    print_summary(rows.values())


if __name__ == "__main__":
    main()
