"""The selection skeleton: a few order statistics of long rows, in about three reads of them."""

from functools import cache, lru_cache

from gpuarray import _dtypes as dt
from gpuarray.kernels import _sort, _templates
from gpuarray.kernels._plan import PLANS_KEPT, Launch
from gpuarray.kernels._sort import RADIX, Passes, Rows, Step
from gpuarray.runtime._capabilities import Capabilities

_MOST_TARGETS = 12  # each has a histogram in local memory
# A shorter row's histograms would rival it in size. The counts of a longer one need 64 bits.
_LENGTHS = range(2**15, 2**32)
_TILE = 8192
_SURVIVING_SHARE = 8  # one key in so many has room among the survivors
_TARGET_BYTES = 16
_BUFFERS = {
    "tally": ("input", "targets", "counts", "survivors", "survivor_counts"),
    "narrow": ("ranks", "targets", "counts", "values"),
}


def can_select(dtype: dt.DType, length: int, targets: int) -> bool:
    return dtype.kind in "iuf" and length in _LENGTHS and 0 < targets <= _MOST_TARGETS


@lru_cache(PLANS_KEPT)
def plan_select(rows: Rows, targets: int, device: Capabilities) -> Passes:
    """Fill "values" with the elements at the int64 "ranks", `targets` of them for each row."""
    team, width = _sort.team_size(device), rows.dtype.itemsize
    fields = _sort.key_fields(rows.dtype) | _sort.split_rows(rows, _TILE, device)
    capacity = fields["chunk"] // _SURVIVING_SHARE
    fields |= {"length": rows.length, "targets": targets, "capacity": capacity}
    groups = {"tally": rows.number * fields["chunks"], "narrow": rows.number * targets}
    steps = tuple(
        Step(Launch(name, groups[name], team, (*fields.values(), byte)), _BUFFERS[name])
        for byte in reversed(range(width))
        for name in groups
    )
    histograms = width * groups["narrow"]
    buffers = {
        "targets": histograms * _TARGET_BYTES,
        "survivors": groups["tally"] * capacity * width,
        "survivor_counts": groups["tally"] * 4,
        "values": groups["narrow"] * width,
    }
    source = _source(width, (*fields, "byte"), team)
    return Passes(source, steps, buffers, {"counts": histograms * RADIX * 4})


@cache
def _source(width: int, fields: tuple[str, ...], team: int) -> str:
    macros = {"GROUP": team, "MOST_TARGETS": _MOST_TARGETS}
    text = _templates.fill("skeletons/select.cl", {})
    return _sort.keyed_program(width, dt.INT64, fields, macros, text)
