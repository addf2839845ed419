"""The kernel that slides a vector of taps along a signal, summing their products."""

import sys
from functools import lru_cache

from gpuarray._dtypes import DType
from gpuarray.kernels import _product, _templates
from gpuarray.kernels._plan import (
    MOST_PER_GROUP,
    PLANS_KEPT,
    SOURCES_KEPT,
    Launch,
    ceil_divide,
    group_size,
    groups_at_once,
    product_work,
)
from gpuarray.runtime._capabilities import Capabilities

_OWN_SUMS = 4  # of a work-item: each tap that it loads serves them all
_RUN = 256  # terms that are added plainly before they join the total, to limit rounding
_CPU_PRODUCTS_PER_ITEM = 1 << 18  # enough to hide the cost of starting a work-group


def most_taps(device: Capabilities) -> int:
    """More taps than this would keep a GPU in one work-group for too long."""
    gpu = device.kernel_shape == "gpu"
    return MOST_PER_GROUP // (_OWN_SUMS * group_size(device)) if gpu else sys.maxsize


@lru_cache(PLANS_KEPT)
def plan_correlation(
    dtype: DType, size: int, taps: int, step: int, shift: int, outputs: int, device: Capabilities
) -> tuple[str, Launch]:
    """A kernel that takes the signal, the taps and the result. Its struct starts with the offsets
    of the first two. Output 0 has the first tap at position `shift` of the signal."""
    parts = 2 if dtype.kind == "c" else 1
    gpu = device.kernel_shape == "gpu"
    items, lanes = (group_size(device), parts) if gpu else (1, _product.cpu_lanes(dtype, device))
    tile = items * _OWN_SUMS * lanes // parts
    tiles_per_group = 1 if gpu else ceil_divide(_CPU_PRODUCTS_PER_ITEM, tile * taps)
    groups = ceil_divide(outputs, tile * tiles_per_group)
    fields = (size, taps, step, shift, outputs, tiles_per_group)
    most = groups_at_once(product_work(dtype, tile * taps), device)
    launch = Launch("correlate", groups, items, fields, groups_at_once=most)
    return _source(dtype, items, lanes), launch


@lru_cache(SOURCES_KEPT)
def _source(dtype: DType, items: int, lanes: int) -> str:
    macros, values = _product.arithmetic(dtype)
    macros |= {"GROUP": items, "LANES": lanes, "OWN": _OWN_SUMS, "RUN": _RUN}
    values |= {
        "vector": f"{values['R']}{lanes}" if lanes > 1 else values["R"],
        "load": f"vload{lanes}(0, parts)" if lanes > 1 else "*parts",
        "store": f"vstore{lanes}(value, 0, parts)" if lanes > 1 else "*parts = value",
        "product": f"times_{values['T']}(value, tap)" if dtype.kind == "c" else "value * tap",
    }
    return _templates.program(macros, _templates.fill("skeletons/correlate.cl", values))
