"""Operands for the whole operation table, and its results."""

import numpy as np

import gpuarray as gp
from gpuarray.kernels._operations import ELEMENTWISE, PAIRS
from support.fused import stored_together
from support.strategies import edge_values


def has_loop(name, dtype):
    rule = getattr(np, name)
    inputs = dtype.char + "i" if name == "ldexp" else dtype.char * rule.nin
    return any(types.startswith(inputs) for types in rule.types)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def edge_operands(dtype):
    return [grid.ravel() for grid in np.meshgrid(*[edge_values(dtype)] * 2)]


def random_operands(dtype):
    """Any bits at all, ordinary sizes, and numbers close to 1, to -1 and to the unit circle."""
    rng, count = np.random.default_rng(0), 4001
    if dtype.kind in "biu":
        bits = rng.integers(0, 2**64, (2, count), np.uint64)
        return list((bits >> rng.integers(0, 64, (2, count), np.uint64)).astype(dtype))
    info = np.finfo(dtype)

    def part():
        signs = rng.choice([-1, 1], (4, count))
        anywhere = 2 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 0.01, count)
        small = 2 ** rng.uniform(-info.nmant - 2, 0, count)
        sizes = [anywhere, 2 ** rng.uniform(-4, 10, count), small, 1 + signs[0] * small]
        return rng.permutation((signs * sizes).ravel())

    if dtype.kind == "f":
        return [part().astype(dtype) for _ in range(2)]
    circle = np.exp(1j * rng.uniform(-4, 4, count))
    return [np.append(part() + 1j * part(), circle).astype(dtype) for _ in range(2)]


def operands_for(name, dtype, operands):
    """Host or device operands, changed where the function would refuse them."""
    a, b = operands
    if name == "power" and dtype.kind == "i":
        return a, b & np.iinfo(dtype).max
    if name == "ldexp":
        return a, (b.clip(-3000, 3000) * (b == b)).astype(np.int32) % 4001 - 2000
    return (a, b)[: getattr(np, name).nin]


def all_functions(dtype, uploaded):
    """Every function's results. They share one kernel, to spare the compiler."""
    names = [name for name in (*ELEMENTWISE, *PAIRS) if has_loop(name, dtype)]
    results = {n: as_tuple(getattr(gp, n)(*operands_for(n, dtype, uploaded))) for n in names}
    stored_together(array for arrays in results.values() for array in arrays)
    return results
