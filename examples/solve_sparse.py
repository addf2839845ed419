"""Solve a sparse system by conjugate gradients on the device, beside SciPy.

The matrix is that of a Matrix Market file, or of Poisson's equation on a square. It must be
Hermitian and positive definite. The right-hand side is all ones.
"""

import argparse
import sys
import time

import numpy as np
from scipy import io, sparse
from scipy.sparse import linalg

import gpuarray as gp

STEPS_BETWEEN_CHECKS = 10  # a check waits for the device


def conjugate_gradients(a, b, tolerance, most_steps):
    """The solution, the steps taken and whether they sufficed. The diagonal preconditions."""
    inverse = 1 / a.diagonal()
    x, residual, direction = gp.zeros_like(b), b.copy(), inverse * b
    size, enough = gp.vdot(b, direction), tolerance * float(gp.nrm2(b))
    for step in range(1, most_steps + 1):
        image = a @ direction
        # Between checks the residual can vanish, and then it must stay as it is.
        moving = gp.nrm2(residual) > enough
        length = gp.where(moving, size / gp.dot(direction.conj(), image), 0)
        gp.axpy(length, direction, x)
        gp.axpy(-length, image, residual)
        improved = inverse * residual
        size, earlier = gp.dot(residual.conj(), improved), size
        direction = improved + gp.where(moving, size / earlier, 0) * direction
        if step % STEPS_BETWEEN_CHECKS == 0 and not float(gp.nrm2(residual)) > enough:
            break
    return x, step, float(gp.nrm2(residual)) <= enough


def poisson(side):
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(line, line))


def read_matrix(path):
    try:
        a = sparse.csr_array(io.mmread(path))
    except (OSError, ValueError, EOFError, OverflowError) as error:
        sys.exit(f"{path} is not a readable Matrix Market file: {error}")
    if a.shape[0] != a.shape[1] or not a.nnz:
        sys.exit(f"{path} has shape {a.shape} and {a.nnz} entries; a square matrix is needed")
    if not np.isfinite(a.data).all():
        sys.exit(f"{path} has entries that are not finite")
    if abs(a - a.T.conj()).max() > 1e-10 * abs(a).max():
        sys.exit(f"{path} is not symmetric, which conjugate gradients need")
    if (a.diagonal().real <= 0).any():
        sys.exit(f"{path} is not positive definite: its diagonal has {a.diagonal().real.min()}")
    return a


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="a .mtx or .mtx.gz file")
    parser.add_argument("--side", type=int, default=500, help="of the square, without a file")
    parser.add_argument("--steps", type=int, default=10_000, help="the most to take")
    options = parser.parse_args(arguments)
    if min(options.side, options.steps) < 2:
        parser.error("--side and --steps must be 2 or more")
    host = read_matrix(options.file) if options.file else poisson(options.side)
    device = gp.default_device()
    kind = "complex" if host.dtype.kind == "c" else "real"
    host = host.astype(device.default_dtypes[f"{kind} floating"])
    ones, tolerance = np.ones(host.shape[0], host.dtype), float(np.finfo(host.dtype).eps) ** 0.5
    print(f"Device: {device}\nMatrix: {len(ones)} rows, {host.nnz} entries, {host.dtype}")

    def report(name, x, start):
        seconds = time.perf_counter() - start
        left = np.linalg.norm(ones - host @ x) / np.linalg.norm(ones)
        print(f"{name}: {seconds:.2f} s, relative residual {left:.1e}")

    a, b = gp.sparse.csr_array(host), gp.asarray(ones)
    conjugate_gradients(a, b, tolerance, 2 * STEPS_BETWEEN_CHECKS)[0].get()  # builds the kernels
    start = time.perf_counter()
    x, steps, solved = conjugate_gradients(a, b, tolerance, options.steps)
    report(f"gpuarray, {steps} steps", x.get(), start)
    start, inverse = time.perf_counter(), sparse.diags_array(1 / host.diagonal())
    report(
        "SciPy", linalg.cg(host, ones, rtol=tolerance, maxiter=options.steps, M=inverse)[0], start
    )
    if not solved:
        sys.exit(f"no solution within {steps} steps: raise --steps, if the matrix is definite")


if __name__ == "__main__":
    main()
