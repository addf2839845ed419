"""Folding a run of elements in order, as an operation that reads them through a pointer."""

from functools import cache

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _ctypes, _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Form, c_expression, form_of
from gpuarray.kernels._operations import COSTLY, ELEMENTWISE, Op


def combination(name: str, dtype: DType) -> str:
    """C for the table's row `name` on the variables `total` and `value`."""
    return c_expression(form_of(ELEMENTWISE[name], (dtype, dtype), dtype), ["total", "value"])


@cache
def fold_ends(name: str, source: DType, dtype: DType) -> Form:
    """The function of skeletons/fold_ends.cl, for a table of `source` and a total of `dtype`."""
    function = f"fold_ends_{name}_{source}_{dtype}"
    stored = "(stored != 0)" if source is dt.BOOL else "stored"  # a view can show any byte
    values = {
        "function": function,
        "S": C_TYPE[source],
        "T": C_TYPE[dtype],
        "converted": _ctypes.cast(stored, source, dtype),
        "combined": combination(name, dtype),
    }
    op = Op(
        f"{name}_run",
        {"i": f"{function}($a, $b, $c, $d, $e, $f, $g, $h)"},
        2 * COSTLY,
        definitions=_templates.fill("skeletons/fold_ends.cl", values) + "\n\n",
    )
    return form_of(op, (dtype, source, *[dt.INT64] * 6), dtype)
