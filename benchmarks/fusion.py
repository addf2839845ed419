"""Fused expressions beside other libraries, on long float32 vectors and on short ones."""

import argparse
import os
import subprocess
import sys
import tempfile

import numpy as np
from harness import (
    CACHE_VARIABLES,
    copy_bandwidth,
    cuda_peer,
    no_wait,
    optional,
    print_table,
    random_vector,
    seconds,
)

import gpuarray as gp

FIRST_CALL = """
import time, numpy, gpuarray as gp
x, y = (gp.asarray(numpy.ones({n}, "f4")) for _ in "xy")
start = time.perf_counter()
gp.evaluate(2 * x * y + 0.5 * x - y).wait()
print(time.perf_counter() - start)
"""


def polynomial(x, y):
    return 2 * x * y + 0.5 * x - y


def distance(x, y):
    return ((x - y) ** 2).sum()


def libraries(a, b):
    """Yield each library's name, its calls of both expressions, and its wait."""

    def calls(x, y, transform=lambda function: function):
        return [lambda f=f: f(x, y) for f in map(transform, (polynomial, distance))]

    def evaluated(function):
        return lambda x, y: gp.evaluate(function(x, y))

    yield "gpuarray", calls(gp.asarray(a), gp.asarray(b), evaluated), gp.synchronize
    yield "NumPy", calls(a, b), no_wait
    if numexpr := optional("numexpr"):
        # Its own constants are double, which would double the result's size.
        values = {"x": a, "y": b, "half": np.float32(0.5)}
        texts = "2 * x * y + half * x - y", "sum((x - y) ** 2)"
        yield "numexpr", [lambda t=t: numexpr.evaluate(t, values) for t in texts], no_wait
    if cupy := cuda_peer("cupy"):
        yield "CuPy", calls(cupy.asarray(a), cupy.asarray(b)), cupy.cuda.Device().synchronize
    if torch := cuda_peer("torch"):
        x, y = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
        yield "PyTorch", calls(x, y), torch.cuda.synchronize
        compiled = calls(x, y, lambda function: torch.compile(function, dynamic=False))
        yield "torch.compile", compiled, torch.cuda.synchronize
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if jax := cuda_peer("jax"):
        last = [None]

        def jitted(function):
            fast = jax.jit(function)
            return lambda x, y: last.__setitem__(0, fast(x, y))

        yield "jax.jit", calls(*jax.device_put((a, b)), jitted), lambda: last[0].block_until_ready()


def table(n, queued):
    a, b = (random_vector(n, np.float32, seed).get() for seed in (0, 1))
    x, y = gp.asarray(a[:99_999]), gp.asarray(b[:99_999])
    np.testing.assert_array_equal(polynomial(x, y).get(), polynomial(a[:99_999], b[:99_999]))
    times = {}
    for name, calls, wait in libraries(a, b):
        slow = wait is no_wait and n > 1 << 26
        times[name] = [seconds(call, wait, *((1, 1) if slow else (queued, 9))) for call in calls]
    print(f"{n} elements, microseconds per call, {queued} calls to a wait:\n")
    rows = [[name, *(f"{1e6 * time:.0f}" for time in row)] for name, row in times.items()]
    print_table(["library", "`2*x*y + 0.5*x - y`", "`((x - y)**2).sum()`"], rows)
    return times["gpuarray"][0]


def first_calls(n):
    """Seconds for the first call of a new process: with empty caches on disk, then with full."""
    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(CACHE_VARIABLES, folder)
        command = [sys.executable, "-c", FIRST_CALL.format(n=n)]
        return [float(subprocess.check_output(command, env=os.environ | caches)) for _ in "12"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2-size", type=int, help="28 on a GPU, else 25")
    device = gp.default_device()
    n = 1 << (parser.parse_args().log2_size or (28 if device.kind == "gpu" else 25))
    print(device, "\n")
    table(1024, queued=1000)
    time = table(n, queued=10 if device.kind == "gpu" else 1)
    print(f"The first expression: {100 * 12 * n / time / copy_bandwidth(4 * n):.0f}% of the copy")
    print(
        "bandwidth; first call {:.3f} s, and {:.3f} s in the next process".format(*first_calls(n))
    )


if __name__ == "__main__":
    main()
