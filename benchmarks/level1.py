"""Level-1 routines as a share of the device's copy bandwidth, and beside other libraries."""

import argparse

import numpy as np
from harness import copy_bandwidth, no_wait, print_table, random_vector, seconds
from level1_peers import peers

import gpuarray as gp

QUEUED = 20
# The vectors that a routine reads or writes, and its call.
ROUTINES = {
    "axpy": (3, lambda x, y, out: gp.axpy(1e-3, x, y)),
    "hadamard": (4, lambda x, y, out: gp.hadamard(x, y, 0.5, 0.25, out=out)),
    "dot": (2, lambda x, y, out: x.dot(y)),
    "swap": (4, lambda x, y, out: gp.swap(x, y)),
    "scal": (2, lambda x, y, out: gp.scal(-1, x)),
    "nrm2": (1, lambda x, y, out: x.nrm2()),
    "asum": (1, lambda x, y, out: x.asum()),
    "sum": (1, lambda x, y, out: x.sum()),
    "iamax": (1, lambda x, y, out: x.iamax()),
    "imax": (1, lambda x, y, out: x.imax()),
    "imin": (1, lambda x, y, out: x.imin()),
}
PACKED = {"add8pk": (3, lambda x, y, out: gp.add8pk(x, y, out=out))}
# A dtype, and the offsets of x, y and out.
COLUMNS = {
    "float32": (np.float32, (0, 0, 0)),
    "float16": (np.float16, (0, 0, 0)),
    "float64": (np.float64, (0, 0, 0)),
    "complex64": (np.complex64, (0, 0, 0)),
    "float32, offset 1": (np.float32, (1, 1, 1)),
    "float32, offsets 1, 2, 3": (np.float32, (1, 2, 3)),
    "float16, offsets 1, 2, 3": (np.float16, (1, 2, 3)),
}


def vectors(n, dtype, offsets=(0, 0, 0)):
    return [random_vector(n + k, dtype, seed)[k:] for seed, k in enumerate(offsets)]


def shares(routines, arrays, copy):
    """Each routine's percentage of the copy bandwidth, and the most extra bytes that any took."""
    gp.reset_stats()
    before, result = gp.stats().bytes_in_use, {}
    for name, (moved, call) in routines.items():
        launches = gp.stats().launches
        time = seconds(lambda call=call: call(*arrays), gp.synchronize, QUEUED, repeats=5)
        assert gp.stats().launches - launches >= 6 * QUEUED, f"calls of {name} were merged"
        result[name] = f"{100 * moved * arrays[0].nbytes / time / copy:.0f}"
    return result, gp.stats().peak_bytes - before


def bandwidth_table(n):
    copy = copy_bandwidth(4 * n)
    print(f"Percent of the copy bandwidth, which is {copy / 1e9:.0f} GB/s:\n")
    columns = [shares(ROUTINES, vectors(n, *column), copy) for column in COLUMNS.values()]
    rows = [[name, *(found[name] for found, _ in columns)] for name in ROUTINES]
    print_table(["routine", *COLUMNS], [*rows, ["extra bytes", *(extra for _, extra in columns)]])
    offsets = [(0, 0, 0), (1, 1, 1), (1, 2, 3)]
    packed = [shares(PACKED, vectors(n, np.int8, each), copy)[0]["add8pk"] for each in offsets]
    print_table(["routine", "int8", "offset 1", "offsets 1, 2, 3"], [["add8pk", *packed]])


def peer_table(n, clblast_path):
    names, arrays = ["axpy", "hadamard", "dot", "nrm2", "iamax"], vectors(n, np.float32)
    read = ["dot", "nrm2"]

    def row(label, calls, wait):
        def cell(call):
            if wait is no_wait:
                return f"{1e6 * seconds(call, wait, repeats=1 if n > 1 << 26 else 9):.0f}"
            return " / ".join(f"{1e6 * seconds(call, wait, k):.0f}" for k in (QUEUED, 1))

        def as_float(call):
            repeats = 1 if wait is no_wait and n > 1 << 26 else 99
            return f"{1e6 * seconds(lambda: float(call()), no_wait, repeats=repeats):.0f}"

        cells = [cell(calls[name]) if name in calls else "" for name in names]
        gives_numbers = label != "CLBlast"
        return [label, *cells, *(as_float(calls[name]) if gives_numbers else "" for name in read)]

    own = {name: lambda name=name: ROUTINES[name][1](*arrays) for name in names}
    rows = [row("gpuarray", own, gp.synchronize)]
    rows += [row(*peer) for peer in peers([array.get() for array in arrays], clblast_path)]
    print(f"float32, microseconds per call: {QUEUED} calls and one wait / one call and a wait\n")
    print_table(["library", *names, *(f"float({name})" for name in read)], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2-size", type=int, help="28 on a GPU, else 24")
    parser.add_argument("--clblast", metavar="PATH", help="libclblast, if it isn't installed")
    parser.add_argument("--no-peers", action="store_true")
    options, device = parser.parse_args(), gp.default_device()
    log2_size = options.log2_size or (28 if device.kind == "gpu" else 24)
    print(f"{device}, 2^{log2_size} elements\n")
    bandwidth_table(1 << log2_size)
    if not options.no_peers:
        peer_table(1 << log2_size, options.clblast)


if __name__ == "__main__":
    main()
