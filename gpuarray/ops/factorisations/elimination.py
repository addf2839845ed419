"""Gaussian elimination with partial pivoting, of non-empty stacks with one leading axis.

The right-hand sides ride along as further columns, so the lower factor is never kept. The product
of the pivots is the determinant, and a singular matrix has a zero among them.
"""

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _factor
from gpuarray.ops.algebra._tiled import subtract_product
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities


def eliminate(a: DeviceArray, b: DeviceArray, dtype: DType) -> tuple[DeviceArray, DeviceArray]:
    """The solutions of `a @ x = b`, and the pivots. `b` may have no columns."""
    method = _in_registers if _factor.fits_registers(dtype, a.shape[-1]) else _in_panels
    return primitives.fitting(a.device, lambda facts: method(a, b, dtype, facts))


def _in_registers(
    a: DeviceArray, b: DeviceArray, dtype: DType, facts: Capabilities
) -> tuple[DeviceArray, DeviceArray]:
    a, shape = a.astype(dtype, copy=False), b.shape
    b = b.astype(dtype, copy=False) if b.size else a
    primitives.flush(a, b)
    pivots = primitives.scratch(a.device, dtype, shape[:2])
    x = primitives.scratch(a.device, dtype, shape)
    kernel = _factor.solve_small(dtype, shape, a._steps, b._steps, facts)
    primitives.launch_on(*kernel, a, b, x if x.size else pivots, pivots)
    return x, pivots


def _in_panels(
    a: DeviceArray, b: DeviceArray, dtype: DType, facts: Capabilities
) -> tuple[DeviceArray, DeviceArray]:
    (stack, side, count), width = b.shape, _factor.panel_width(dtype, facts)
    work = primitives.scratch(a.device, dtype, (stack, side + count, side)).mT
    work[..., :side], work[..., side:] = a, b
    pivots = primitives.scratch(a.device, dtype, (stack, side))
    moves = primitives.scratch(a.device, dt.INT32, (stack, width, 2))
    step = side * (side + count)

    def substitute(forward: bool, triangle: DeviceArray, sides: DeviceArray) -> None:
        if sides.size:
            kernel = _factor.substitute(dtype, forward, sides.shape, step, side, facts)
            primitives.launch_on(*kernel, triangle, sides, moves)

    for start in range(0, side, width):
        end = min(start + width, side)
        panel, rest = work[:, start:, start:end], work[:, start:end, end:]
        kernel = _factor.eliminate_panel(dtype, panel.shape, step, side, facts)
        primitives.launch_on(*kernel, panel, pivots[:, start:], moves)
        substitute(True, panel, rest)
        subtract_product(work[:, end:, end:], work[:, end:, start:end], rest)

    # Going back, a run of 2^k solved blocks updates the 2^k above it at once, as in cholesky.py.
    starts = range(0, side, width)[::-1] if count else ()
    for done, start in enumerate(starts, 1):
        substitute(False, work[:, start:, start:], work[:, start : start + width, side:])
        reach = (done & -done) * width
        solved, above = slice(start, min(start + reach, side)), slice(max(start - reach, 0), start)
        subtract_product(work[:, above, side:], work[:, above, solved], work[:, solved, side:])
    primitives.flush(solutions := work[..., side:].copy())  # a view would keep all of `work`
    return solutions, pivots
