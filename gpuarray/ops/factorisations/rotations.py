"""Jacobi's method for non-empty stacks of small square matrices, with one leading axis."""

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray.kernels import _factor
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities


def diagonalise(a: DeviceArray, hermitian: bool) -> tuple[DeviceArray, DeviceArray, DeviceArray]:
    """U, S and Vh; or the eigenvectors, the eigenvalues and the eigenvectors again.

    The values are NaN for a matrix that isn't finite.
    """

    def attempt(facts: Capabilities) -> tuple[DeviceArray, DeviceArray, DeviceArray]:
        primitives.flush(a)
        right = primitives.scratch(a.device, a.dtype, a.shape)
        left = right if hermitian else primitives.scratch(a.device, a.dtype, a.shape)
        values = primitives.scratch(a.device, dt.real_counterpart(a.dtype), a.shape[:2])
        kernel = _factor.rotate_to_diagonal(a.dtype, hermitian, a.shape, a._steps, facts)
        primitives.launch_on(*kernel, a, left, values, right)
        return left, values, right

    return primitives.fitting(a.device, attempt)
