"""Products of stacks of stored matrices, in the tiled kernel."""

from math import prod

from gpuarray import primitives
from gpuarray._dtypes import Shape
from gpuarray.kernels import _product
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities

# On a GPU, a product with more elements is left pending, so that later work can join its kernel.
_LARGEST_AT_ONCE = 1 << 16


def multiply_matrices(x: DeviceArray, y: DeviceArray, batch: Shape) -> DeviceArray:
    """A new dense array for non-empty operands of one dtype, whose stacks broadcast to `batch`."""
    return _product_of(x, y, batch, None)


def subtract_product(target: DeviceArray, x: DeviceArray, y: DeviceArray) -> None:
    """`target -= x @ y` without a temporary, for a part of a working array that holds neither
    operand. Its rows or its columns are dense."""
    if not target.size or not x.size:
        return
    if target._steps[-1] != 1:
        target, x, y = target.mT, y.mT, x.mT
    product = _product_of(x, y, target.shape[:-2], target)
    if product is not target:
        target -= product


def adjoint(x: DeviceArray) -> DeviceArray:
    """The conjugate transposes, which for real matrices are a view."""
    return x.mT.conj() if x.dtype.kind == "c" else x.mT


def _product_of(
    x: DeviceArray, y: DeviceArray, batch: Shape, target: DeviceArray | None
) -> DeviceArray:
    """The product; or `target`, if the kernel has subtracted the product from that."""
    device, layouts = x.device, ((x.shape, x._steps), (y.shape, y._steps))
    strides = None if target is None else target._steps

    def attempt(facts: Capabilities) -> DeviceArray:
        plan = _product.plan_product(x.dtype, batch, *layouts, strides, facts)
        source, kernel, splits, dtype = plan
        result, (rows, columns) = target, (x.shape[-2], y.shape[-1])
        if result is None or splits > 1:
            primitives.flush(x, y)
            shape = (*[splits] * (splits > 1), *batch, rows, columns)
            if splits == 1 and facts.kernel_shape == "gpu" and prod(shape) > _LARGEST_AT_ONCE:
                work = _product.Product(dtype, batch, *layouts, rows * columns, columns)
                return primitives.produce(work, [*map(primitives.table, (x, y))], dtype, shape)
            result = primitives.scratch(device, dtype, shape)
        primitives.launch_on(source, kernel, x, y, result)
        return result if splits == 1 else result.sum(0, result.dtype)

    return primitives.fitting(device, attempt)
