"""The fixed cost of a statement and of a wait, on 16 elements, beside NumPy and perhaps CuPy."""

import numpy as np
from harness import cuda_peer, no_wait, print_table, seconds

import gpuarray as gp


def stencil(u):
    u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])


# gpuarray drops a result that nothing keeps, so the second statement only records.
STATEMENTS = {
    "`u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])`": stencil,
    "`u * u`, unused": lambda u: u * u,
    "`float(u.sum())`": lambda u: float(u.sum()),
}


def main():
    libraries = {"gpuarray": (gp, gp.synchronize), "NumPy": (np, no_wait)}
    if cupy := cuda_peer("cupy"):
        libraries["CuPy"] = cupy, cupy.cuda.Device().synchronize

    def cell(statement, xp, wait):
        u = xp.asarray(np.random.default_rng(0).random(16))
        return f"{1e6 * seconds(lambda: statement(u), wait, calls=2000):.1f}"

    print(f"{gp.default_device()}, microseconds for each turn of a loop of 2000:\n")
    rows = [
        [text, *(cell(statement, *library) for library in libraries.values())]
        for text, statement in STATEMENTS.items()
    ]
    print_table(["statement", *libraries], rows)


if __name__ == "__main__":
    main()
