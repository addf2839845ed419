"""Cholesky's factorisation of a non-empty stack with one leading axis."""

from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _factor
from gpuarray.ops.algebra._tiled import adjoint, subtract_product
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities


def lower_factor(a: DeviceArray, dtype: DType) -> DeviceArray:
    """From the lower triangle. Its diagonal has a zero if the matrix is not positive definite."""
    side = a.shape[-1]

    def attempt(facts: Capabilities) -> DeviceArray:
        width = _factor.panel_width(dtype, facts)
        work = a.astype(dtype, "C")
        primitives.flush(work)
        factor = primitives.scratch(a.device, dtype, a.shape, zeroed=True)
        # A run of 2^k finished panels updates the next 2^k at once. So most products have a long
        # inner axis, which is where the tiled kernel is fastest.
        for done, start in enumerate(range(0, side, width), 1):
            end, reach = start + width, (done & -done) * width
            panel = work[:, start:, start:end]
            kernel = _factor.cholesky_panel(dtype, panel.shape, side, facts)
            primitives.launch_on(*kernel, panel, factor[:, start:, start:])
            run = factor[:, end:, end - reach : end]
            subtract_product(work[:, end:, end : end + reach], run, adjoint(run[:, :reach]))
        return factor

    return primitives.fitting(a.device, attempt)
