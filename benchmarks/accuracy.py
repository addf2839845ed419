"""The largest error of each element-wise function on the current device, in ULPs.

An ULP is the spacing of the result's dtype at the true value; for a complex result, at its
modulus. A correctly rounded function scores 0.5. The true values come from NumPy in the host's
long double. Those of gp.special and i0 come from SciPy in float64, so their float64 figures
include SciPy's error and cover only |x| < 4. Complex products, quotients, powers and exp2 are
measured on parts below 2, and all the rest on numbers of any size. A result that is finite where
the true value isn't, or the reverse, scores inf.
"""

import argparse

import numpy as np
import scipy.special
from harness import print_table

import gpuarray as gp

TRIGONOMETRIC = [
    arc + f + h for h in ("", "h") for arc in ("", "arc") for f in ("sin", "cos", "tan")
]
ELEMENTARY = ["sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", *TRIGONOMETRIC]
ARITHMETIC = ["add", "subtract", "multiply", "divide", "square", "reciprocal", "absolute", "sign"]
REAL_ONLY = ["cbrt", "hypot", "arctan2", "logaddexp", "logaddexp2", "deg2rad", "rad2deg"]
MODERATE_IF_COMPLEX = {"multiply", "divide", "square", "reciprocal", "exp2", "power"}
EXPONENTS = [3, 7, -2, 1.5]
DTYPES = [np.dtype(letter) for letter in "efdFD"]


def sample(dtype, n, rng):
    """Equal shares of: any finite size, ordinary sizes, small ones, and those near 1 and -1."""
    info = np.finfo(dtype)

    def part():
        signs = rng.choice([-1, 1], (5, n // 4))
        anywhere = 2 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 0.01, n // 4)
        small = 2 ** rng.uniform(-info.nmant - 2, 0, n // 4)
        sizes = [anywhere, 2 ** rng.uniform(-4, 7, n // 4), small, 1 + signs[4] * small]
        return rng.permutation((signs[:4] * sizes).ravel())

    return (part() + 1j * part() if dtype.kind == "c" else part()).astype(dtype)


def widened(values):
    return values.astype(np.promote_types(values.dtype, np.longdouble))


def true_value(name, *operands):
    x = widened(operands[0])
    if name == "log1p":  # NumPy's loses a small complex number in 1 + z
        return np.where(abs(x) < 0.5, 2 * np.arctanh(x / (2 + x)), np.log1p(x))
    if name == "expm1":  # NumPy's makes NaN of a complex overflow
        return np.where(abs(x.real) < 1, np.expm1(x), np.exp(x) - 1)
    return getattr(np, name)(*map(widened, operands))


def worst_error(result, true, size):
    """`size` is a magnitude below which the ULP shrinks no further."""
    info = np.finfo(result.dtype)
    result, true = result.get(), widened(true)
    rounded = true.astype(result.dtype)
    # Within a few ULPs of the largest number, either it or an infinity is a fair answer.
    judged = ~(abs(abs(true) / info.max - 1) < 16 * info.eps)
    if (np.isfinite(result) != np.isfinite(rounded))[judged].any():
        return np.inf
    magnitude = np.maximum(abs(true), np.maximum(size, info.tiny))
    ulp = np.ldexp(np.longdouble(info.eps), np.frexp(magnitude)[1] - 1)
    return (abs(result - true) / ulp)[judged & np.isfinite(rounded)].max()


def cases(dtype, n):
    """Yield each function's label, pending result, true values and least magnitude."""
    rng, is_real = np.random.default_rng(0), dtype.kind == "f"
    anywhere = [sample(dtype, n, rng) for _ in range(2)]
    # As in NumPy, a product of complex parts may overflow, and a large angle is rounded.
    moderate = anywhere if is_real else [*(rng.uniform(-2, 2, (2, n, 2)) @ [1, 1j]).astype(dtype)]
    uploaded = {id(host): gp.asarray(host) for host in (*anywhere, *moderate)}
    for name in [*ARITHMETIC, *ELEMENTARY, "power", *(REAL_ONLY if is_real else [])]:
        hosts = (moderate if name in MODERATE_IF_COMPLEX else anywhere)[: getattr(np, name).nin]
        result = getattr(gp, name)(*(uploaded[id(host)] for host in hosts))
        # The logarithm may cancel the larger operand.
        size = abs(np.maximum(*hosts)) if name.startswith("logaddexp") else 0
        yield name, result, true_value(name, *hosts), size
    for exponent in EXPONENTS if is_real else []:
        result = uploaded[id(anywhere[0])] ** exponent
        yield f"x ** {exponent}", result, widened(anywhere[0]) ** exponent, 0
    if dtype in (np.float32, np.float64):
        yield from special_cases(anywhere[0])


def special_cases(host):
    if host.dtype == np.float64:  # SciPy's own values are inexact beyond this range
        host = np.where((abs(host) > 1e-300) & (abs(host) < 4), host, np.sin(host) + 2)
    x = gp.asarray(host)
    for name in gp.special.__all__:
        true = getattr(scipy.special, name)(host.astype(np.float64))
        size = 1 if name == "gammaln" else 0  # it crosses zero
        yield f"special.{name}", getattr(gp.special, name)(x), true, size
    yield "i0", gp.i0(x), scipy.special.i0(host.astype(np.float64)), 0


def measure(dtype, n):
    listed = list(cases(dtype, n))
    gp.evaluate(*(result for _, result, _, _ in listed))  # in few kernels, to spare the compiler
    return {label: worst_error(*compared) for label, *compared in listed}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=1 << 15, help="arguments for each function")
    n = parser.parse_args().n
    if np.finfo(np.longdouble).nmant < 63:
        parser.error("this host's long double is too narrow to measure float64 against")
    dtypes = DTYPES
    if gp.__array_namespace_info__().default_dtypes()["real floating"] != np.float64:
        dtypes = [dtype for dtype in DTYPES if dtype.char not in "dD"]
    with np.errstate(all="ignore"):
        columns = [measure(dtype, n) for dtype in dtypes]
    print(f"Largest error in ULPs over {n} arguments, on {gp.default_device()}\n")
    rows = [
        [f"`{name}`", *(f"{float(c[name]):.1f}" if name in c else "" for c in columns)]
        for name in max(columns, key=len)
    ]
    print_table(["function", *dtypes], rows)


if __name__ == "__main__":
    main()
