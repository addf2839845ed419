"""Every row of the operation table against NumPy, at the edges of every dtype."""

import numpy as np
import pytest

import gpuarray as gp
from gpuarray.kernels._operations import ELEMENTWISE
from support.compare import ALL, FUNCTION_ERROR, assert_close, assert_equal, assert_same_bits
from support.strategies import edge_values

APPROXIMATE = {"power", "exp", "log", "sin", "cos"}
APPROXIMATE_IF_COMPLEX = {"multiply", "divide", "square", "reciprocal", "sqrt", "absolute"}
EITHER_ZERO = {"maximum", "minimum"}  # NumPy's own choice between 0 and -0 varies by processor


def loops():
    for name, op in ELEMENTWISE.items():
        for dtype in map(np.dtype, ALL):
            if any(types.startswith(dtype.char * op.type_rule.nin) for types in op.type_rule.types):
                yield pytest.param(name, dtype, id=f"{name}-{dtype}")


@pytest.mark.parametrize(("name", "dtype"), list(loops()))
def test_edge_values(name, dtype):
    reference, values = getattr(np, name), edge_values(dtype)
    if name == "power" and dtype.kind == "c":
        values = values[np.isfinite(values)]
    if name == "reciprocal" and dtype.kind in "iu":  # NumPy converts an infinity
        values = values[values != 0]
    second = values[values >= 0] if name == "power" and dtype.kind == "i" else values
    operands = [grid.ravel() for grid in np.meshgrid(*[values, second][: reference.nin])]
    actual, expected = getattr(gp, name)(*map(gp.asarray, operands)), reference(*operands)
    if name in APPROXIMATE or (dtype.kind == "c" and name in APPROXIMATE_IF_COMPLEX):
        assert_close(actual, expected, FUNCTION_ERROR)
    elif name in EITHER_ZERO:
        assert_equal(actual, expected)
    else:
        assert_same_bits(actual, expected)
