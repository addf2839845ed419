"""What it costs a GPU to run long work in pieces, beside the same kernels launched whole.

No public call lifts the limit on a launch, so this reaches into the engine. Don't run it on a GPU
that drives a display, which a whole launch may reset.
"""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from statistics import median
from unittest import mock

import numpy as np
from harness import print_table, random_vector, seconds

import gpuarray as gp
from gpuarray.runtime._engine import Engine

ROUNDS = 5
# A call, and the base-2 logarithms of its two operands' shapes.
WORK = {
    "`matmul`": (gp.matmul, (13, 13), (13, 13)),
    "`matmul`, larger": (gp.matmul, (14, 14), (14, 14)),
    "`convolve`": (gp.convolve, (24,), (15,)),
    "`abs(x[:, None] - y).sum(1)`": (lambda x, y: abs(x[:, None] - y).sum(1), (18,), (17,)),
}


def whole_launches():
    launch = Engine.launch

    def launch_whole(engine, kernel, grid, *rest):
        launch(engine, kernel, replace(grid, groups_at_once=0), *rest)

    return mock.patch.object(Engine, "launch", launch_whole)


def row(name, function, shapes):
    x, y = (random_vector(np.prod(shape), np.float32, 0).reshape(shape) for shape in shapes)
    times, launches = {nullcontext: [], whole_launches: []}, {}
    for _ in range(ROUNDS):  # by turns, as a GPU's clock drifts
        for manner in times:
            gp.reset_stats()
            with manner():
                times[manner].append(seconds(lambda: function(x, y), gp.synchronize, repeats=3))
            launches[manner] = gp.stats().launches // 4
    pieces, whole = map(median, times.values())
    cells = f"{1e3 * pieces:.2f}", f"{1e3 * whole:.2f}", f"{pieces / whole - 1:.1%}"
    return [name, f"{x.shape}, {y.shape}", "{} / {}".format(*launches.values()), *cells]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--halvings", type=int, default=0, help="of each axis, for a small GPU")
    halvings, device = parser.parse_args().halvings, gp.default_device()
    if device._capabilities.kernel_shape != "gpu":
        parser.error(f"{device.name} isn't a GPU, so its work isn't split")
    print(f"{device}, float32\n")
    rows = [
        row(name, function, [[1 << bits - halvings for bits in shape] for shape in shapes])
        for name, (function, *shapes) in WORK.items()
    ]
    print_table(["work", "shapes", "launches, in pieces / whole", "ms", "whole, ms", "cost"], rows)


if __name__ == "__main__":
    main()
