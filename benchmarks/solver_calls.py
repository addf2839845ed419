"""The heavy calls that solvers make, beside CuPy on an NVIDIA GPU and else beside NumPy and SciPy.

Inputs are on the device before the clock starts. Words on the command line choose rows.
"""

import importlib
import sys
from statistics import geometric_mean

import numpy as np
from harness import cuda_peer, no_wait, print_row, seconds
from scipy import sparse

import gpuarray as gp

CUPY = cuda_peer("cupy")
SIDE, SPARSE_ROWS = (4096, 10**7) if CUPY else (512, 10**6)
SQUARE, CELLS = (SIDE, SIDE), SIDE**2
RNG = np.random.default_rng(0)


def noise(shape, dtype=np.float64):
    return lambda: RNG.standard_normal(shape).astype(dtype)


def definite(shape):
    def make():
        a = RNG.uniform(-1, 1, shape)
        return a + a.mT + 2 * shape[-1] * np.eye(shape[-1])

    return make


def laplacian():
    line = sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=[int(SPARSE_ROWS**0.5)] * 2)
    return sparse.kronsum(line, line, "csr")


def power_law_graph():
    lengths = np.minimum(RNG.zipf(2.1, SPARSE_ROWS), SPARSE_ROWS // 10)
    starts = np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)
    targets = RNG.integers(SPARSE_ROWS, size=starts[-1], dtype=np.int32)
    return sparse.csr_array((RNG.random(starts[-1]), targets, starts), [SPARSE_ROWS] * 2)


def conjugate_gradients(xp, a, b):
    x, residual, direction = xp.zeros_like(b), b.copy(), b.copy()
    size = residual @ residual
    for _ in range(20):
        image = a @ direction
        step = size / (direction @ image)
        x += step * direction
        residual -= step * image
        size, before = residual @ residual, size
        direction = residual + size / before * direction
    return x


def times(xp, a, b):
    return a @ b


def function(path, **options):
    def call(xp, *arrays):
        module, _, name = path.rpartition(".")
        return getattr(getattr(xp, module, xp), name)(*arrays, **options)

    return call


TALL, GRID = (CELLS // 256, 64), int(SPARSE_ROWS**0.5) ** 2
DENSE = {
    "matmul, float32": (times, *[noise(SQUARE, np.float32)] * 2),
    "matmul, float64": (times, *[noise(SQUARE)] * 2),
    "matmul, float16": (times, *[noise(SQUARE, np.float16)] * 2),
    "matmul, complex128": (times, *[noise([SIDE // 2] * 2, np.complex128)] * 2),
    "`a.T @ a`, tall": (lambda xp, a: a.T @ a, noise((CELLS // 64, 64))),
    "matmul, stack of 4 by 4": (times, *[noise((CELLS // 16, 4, 4))] * 2),
    "matrix times vector": (times, noise(SQUARE), noise(SIDE)),
    "solve": (function("linalg.solve"), noise(SQUARE), noise(SIDE)),
    "cholesky": (function("linalg.cholesky"), definite(SQUARE)),
    "qr, tall": (function("linalg.qr"), noise(TALL)),
    "lstsq, tall": (
        function("linalg.lstsq", rcond=None),
        noise((CELLS // 64, 16)),
        noise(CELLS // 64),
    ),
    "svd, tall": (function("linalg.svd", full_matrices=False), noise(TALL)),
    "inv, stack of 4 by 4": (function("linalg.inv"), definite((CELLS // 64, 4, 4))),
    "det, stack of 3 by 3": (function("linalg.det"), noise((CELLS // 64, 3, 3))),
    "eigh, stack of 3 by 3": (function("linalg.eigh"), definite((CELLS // 1024, 3, 3))),
    "fft, one long line": (function("fft.fft"), noise(CELLS, np.complex64)),
    "fft, rows of 1024": (function("fft.fft"), noise((CELLS // 1024, 1024), np.complex64)),
    "rfft2": (function("fft.rfft2"), noise(SQUARE)),
    "fftn, three axes": (function("fft.fftn"), noise((SIDE // 16, SIDE // 16, 256), complex)),
    "fft, rows of 1000": (function("fft.fft"), noise((CELLS // 1000, 1000), complex)),
    "sort, float64": (function("sort"), noise(CELLS)),
    "argsort, float32": (function("argsort"), noise(CELLS, np.float32)),
    "unique": (function("unique"), lambda: RNG.integers(CELLS // 16, size=CELLS)),
    "`a + a.T`": (lambda xp, a: a + a.T, noise(SQUARE, np.float32)),
}
SPARSE = {
    "sparse product, 5-point Laplacian": (times, laplacian, noise(GRID)),
    "sparse product, power-law graph": (times, power_law_graph, noise(SPARSE_ROWS)),
    "sparse conjugate gradients, 20 steps": (conjugate_gradients, laplacian, noise(GRID)),
}


def compare(name, call, *makers):
    libraries = [(gp, gp.sparse.csr_array, gp.synchronize), (np, sparse.csr_array, no_wait)]
    if CUPY:
        csr = importlib.import_module("cupyx.scipy.sparse").csr_matrix
        libraries[1] = CUPY, csr, CUPY.cuda.Device().synchronize
    hosts, taken = [make() for make in makers], []
    for xp, csr, wait in libraries:
        arrays = [csr(host) if sparse.issparse(host) else xp.asarray(host) for host in hosts]
        taken.append(seconds(lambda xp=xp, arrays=arrays: call(xp, *arrays), wait, repeats=31))
    print_row([name, *(f"{1e3 * time:.2f}" for time in taken), f"{taken[1] / taken[0]:.2f}"])
    return taken[1] / taken[0]


def main():
    print(gp.default_device(), "\n")
    print_row(["call", "ms", "CuPy" if CUPY else "NumPy", "speed-up"])
    print_row(["---"] * 4)
    words = sys.argv[1:] or [""]
    for rows in DENSE, SPARSE:
        ratios = [compare(n, *row) for n, row in rows.items() if any(w in n for w in words)]
        if rows is DENSE and ratios:
            print_row(["geometric mean", "", "", f"**{geometric_mean(ratios):.2f}**"])


if __name__ == "__main__":
    main()
