"""A product whose parts neither overflow nor underflow, so that their order doesn't matter."""

from functools import cache

from gpuarray._dtypes import DType
from gpuarray.kernels import _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import c_expression, form_of
from gpuarray.kernels._operations import ELEMENTWISE
from gpuarray.kernels._reducers import Reducer


@cache
def scaled_product(dtype: DType) -> Reducer:
    """For float32, float64 and the complex dtypes."""
    is_complex = dtype.kind == "c"
    values = _templates.type_values(dtype) | {
        "is_real": str(int(not is_complex)),
        "one": f"({C_TYPE[dtype]})(1, 0)" if is_complex else "1",
        "product": c_expression(form_of(ELEMENTWISE["multiply"], (dtype, dtype), dtype), "ab"),
        "size": "fmax(fabs(a.x), fabs(a.y))" if is_complex else "fabs(a)",
    }
    source = _templates.fill("reducers/scaled_product.cl", values)
    return Reducer("product", source, dtype, dtype, 2 * dtype.itemsize, rounds=not is_complex)
