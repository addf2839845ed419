"""`python -m gpuarray.checks DEVICE SKELETON`: the process that `runtime/_trust.py` starts.

It prints each operation's name before running it, and what was wrong with the first that fails.
"""

import sys
from typing import Any

import numpy as np

import gpuarray as gp
from gpuarray import core
from gpuarray.checks.catalogue import BY_SKELETON, Call
from gpuarray.runtime._trust import WRONG

# In epsilons of the largest value. OpenCL allows one math function 16, and faults are far larger.
_TOLERANCE = 64


def _main(device: gp.Device, skeleton: str) -> int:
    if not skeleton.startswith("general"):
        core.tape.general_kernels.clear()
    device = device._masked(compute_units=2)  # so that small calls get a large one's kernels
    for name, call in BY_SKELETON[skeleton].items():
        varies = any(spec.dtype in (float, complex) for spec in call.inputs)
        for double in (False, True)[: 1 + (varies and device._capabilities.float64)]:
            print(f"{name} in float{64 if double else 32}" if varies else name, flush=True)
            with device, np.errstate(all="ignore"):
                fault = _fault(call, double)
            if fault:
                print(fault)
                return WRONG
    return 0


def _fault(call: Call, double: bool) -> str | None:
    hosts = call.hosts(double)
    arrays = [gp.array(host) for host in hosts]
    actual, expected = call.results(gp, arrays), call.results(np, hosts)
    pairs = zip([*actual, *arrays], [*expected, *hosts], strict=True)
    return next(filter(None, (_difference(x.get(), np.asarray(want)) for x, want in pairs)), None)


def _difference(got: Any, want: Any) -> str | None:
    if got.shape != want.shape:
        return f"it gave shape {got.shape} where NumPy gives {want.shape}"
    right = got == want
    if got.dtype.kind in "fc":
        scale = float(np.max(abs(want), initial=0, where=np.isfinite(want)))
        right = np.isclose(got, want, 0, _TOLERANCE * np.finfo(got.dtype).eps * scale, True)
    if np.all(right):
        return None
    return f"it gave {got[~right][0]} where NumPy gives {want[~right][0]}"


if __name__ == "__main__":
    sys.exit(_main(gp.devices()[int(sys.argv[1])], sys.argv[2]))
