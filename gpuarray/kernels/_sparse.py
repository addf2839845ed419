"""The sparse skeleton: sums over the rows of a compressed matrix, in tiles of about equal work."""

from functools import lru_cache

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _ctypes, _product, _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._plan import (
    SOURCES_KEPT,
    Launch,
    expression_work,
    group_size,
    groups_at_once,
)
from gpuarray.runtime._capabilities import Capabilities

LONGEST_ROW = 256  # one work-item adds up a row, so longer ones are cut
_MOST_TERMS = 2048
_MOST_LOCAL_BYTES = 16384
_GATHER_COST = 64


def tile_capacity(dtype: DType, device: Capabilities) -> int:
    """The terms of this dtype that a tile may have."""
    room = min(_MOST_LOCAL_BYTES, device.local_bytes // 2)
    return max(2 * LONGEST_ROW, min(_MOST_TERMS, room // dtype.itemsize))


def sum_rows(
    index: DType,
    values: DType | None,
    dtype: DType,
    placed: bool,
    tiles: int,
    columns: int,
    strides: Shape,
    device: Capabilities,
) -> tuple[str, Launch]:
    """For an x of a working `dtype`, with these columns and strides. Without `values`, its own
    elements are the terms."""
    team = group_size(device) if device.kernel_shape == "gpu" else 1
    capacity = tile_capacity(dtype, device)
    most = groups_at_once(expression_work(_GATHER_COST, capacity), device)
    fields = *strides, columns
    launch = Launch("sum_sparse_rows", tiles * columns, team, fields, groups_at_once=most)
    return _source(index, values, dtype, placed, capacity, team), launch


@lru_cache(SOURCES_KEPT)
def _source(
    index: DType, stored: DType | None, dtype: DType, placed: bool, capacity: int, team: int
) -> str:
    _, values = _product.arithmetic(dtype)
    macros = {"GROUP": team, "CAPACITY": capacity, "PLACED": int(placed)}
    macros["WEIGHTED"] = int(stored is not None)
    stored = dtype if stored is None else stored
    factor = dtype if stored.kind == "c" else dt.real_counterpart(dtype)
    text = "(stored != 0)" if stored is dt.BOOL else "stored"  # a view can show any byte
    values |= {
        "I": C_TYPE[index],
        "S": C_TYPE[stored],
        "V": values["T" if stored.kind == "c" else "R"],
        "converted": _ctypes.cast(text, stored, factor),
        "term": f"times_{values['T']}(value, element)" if stored.kind == "c" else "value * element",
    }
    return _templates.program(macros, _templates.fill("skeletons/sparse.cl", values))
