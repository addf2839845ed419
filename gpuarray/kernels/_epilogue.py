"""The C of a product's operands, and of the expression that each sum goes through to its store."""

from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Expression
from gpuarray.kernels._operations import RANGE

_AXES = "matrix", "row", "column"


class Operands(NamedTuple):
    """The placeholders of product_common.cl. Operand 0 is x."""

    y: str  # the name of y's buffer
    parameters: str
    buffers: str
    first_fields: str
    last_fields: str = ""
    epilogue: str = ""
    value: str = "sum"


def plain(dtype: DType, count: int = 2) -> Operands:
    """x and y alone. If they start at one element, they may be one operand."""
    names = [f"in{n}" for n in range(count)]
    return Operands(
        names[-1],
        ", ".join(f"const global {C_TYPE[dtype]} *{name}" for name in names),
        ", ".join(names),
        "".join(f"{name}_offset, " for name in names),
    )


def with_epilogue(dtype: DType, factors: int, expression: Expression) -> Operands:
    """The expression's results are x's address, y's, and the value to store."""
    own = plain(dtype, factors)
    arguments = [f"in{n}" for n in range(factors)]
    for n, form in enumerate(expression.inputs[factors:], factors):
        place = f"args.in{n}_offset + " + " + ".join(f"{a} * args.in{n}_{a}" for a in _AXES)
        arguments.append(place if form.op is RANGE else f"in{n}[{place}]")
        own = own._replace(
            first_fields=f"{own.first_fields}in{n}_offset, ",
            last_fields=own.last_fields + "".join(f"long in{n}_{axis}; " for axis in _AXES),
        )
        if form.op is not RANGE:
            own = own._replace(
                parameters=f"{own.parameters}, const global {C_TYPE[form.output]} *in{n}",
                buffers=f"{own.buffers}, in{n}",
            )
    call = f"epilogue(args, {', '.join(arguments)}, "
    return own._replace(
        first_fields=own.first_fields + "".join(f"{w}, " for w in expression.constant_words),
        epilogue=expression.definitions + expression.part("epilogue", C_TYPE[dtype], [2], []),
        value=f"widen_half({call}narrow_half(sum)))" if dtype is dt.FLOAT16 else f"{call}sum)",
    )
