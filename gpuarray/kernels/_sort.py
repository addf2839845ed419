"""The sort skeleton: stable, for dense rows of any real dtype. Short rows have their own kernel."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _addressing, _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._plan import PLANS_KEPT, WARP, Launch, ceil_divide, group_size, local_room
from gpuarray.runtime._capabilities import Capabilities

RADIX = 256
# Leaves room for an index to run a tile past its end.
_MOST_32_BIT_SIZE = 2**31 - 2**20
# Elements of each work-item in a tile, at most. A longer tile writes longer runs.
_GPU_RADIX_ITEMS = 20
_GPU_SHORT_ITEMS = 7
_CPU_SHORT_ROW = 128  # a multiple of 8
_GPU_GROUPS_PER_UNIT = 8  # ends evenly, whether 1, 2 or 4 of them fit a unit at once
_CPU_GROUPS_PER_UNIT = 4
_CPU_CHUNK = 32768  # less work isn't worth another work-group
_GPU_TILES_UNSPLIT = 2  # a row this short is sorted sooner by one work-group in one launch
_BAND = 32  # chunks whose counts are also summed, so that a work-group reads few
_LONGEST_CHUNK = 2**26  # so that the counts of a band fit 32 bits


class Rows(NamedTuple):
    """Dense data of shape (number / inner, length, inner), whose rows lie along the middle axis."""

    dtype: DType
    number: int
    length: int
    inner: int = 1


class Step(NamedTuple):
    """A launch, whose arguments are the input's offset and then its fields."""

    launch: Launch
    buffers: tuple[str, ...]


class Passes(NamedTuple):
    """Kernels over named buffers. One that isn't listed is the input, or else is never used."""

    source: str
    steps: tuple[Step, ...]
    buffers: Mapping[str, int]  # bytes
    zeroed: Mapping[str, int]  # bytes of those that must start as zeros


def team_size(device: Capabilities) -> int:
    """Work-items in a group. 1 selects the kernels for CPUs."""
    size = group_size(device)
    return size if device.kernel_shape == "gpu" and size >= 8 else 1


def longest_short_row(device: Capabilities) -> int:
    """Rows up to this length may lie along any axis. Longer ones must be contiguous."""
    team = team_size(device)
    return _CPU_SHORT_ROW if team == 1 else team * _GPU_SHORT_ITEMS


def position_dtype(size: int) -> DType:
    return dt.INT32 if size <= _MOST_32_BIT_SIZE else dt.INT64


@lru_cache(PLANS_KEPT)
def plan_sort(
    rows: Rows, descending: bool, values: bool, order: bool, device: Capabilities
) -> Passes:
    """Fill the buffer "values" with the sorted rows, or "order" with their positions, or both."""
    size, width = rows.number * rows.length, rows.dtype.itemsize
    position = position_dtype(size)
    fields = key_fields(rows.dtype, descending)
    fields |= {"length": rows.length, "wants_values": values, "wants_order": order}
    buffers = {"values": values * size * width, "order": order * size * position.itemsize}
    if rows.length <= longest_short_row(device):
        return _plan_short(rows, position, fields, buffers, device)
    if width > 1:
        buffers["values"] = buffers["spare_values"] = size * width
        buffers["spare_order"] = buffers["order"]
    return _plan_radix(rows, position, fields, buffers, device)


def key_fields(dtype: DType, descending: bool = False) -> dict[str, int]:
    """The arguments from which `key_of` knows the order."""
    sign = -1 << 8 * dtype.itemsize - 1
    if dtype.kind == "f":
        infinity = np.array(np.inf, dtype).view(f"u{dtype.itemsize}").item()
        return {"flip": sign if descending else 0, "infinity": infinity}
    flip = sign if dtype.kind == "i" else 0
    return {"flip": ~flip if descending else flip, "infinity": 0}


def split_rows(rows: Rows, tile: int, device: Capabilities) -> dict[str, int]:
    """Cut each row into chunks of whole tiles, enough of them to occupy the device."""
    per_unit = _CPU_GROUPS_PER_UNIT if team_size(device) == 1 else _GPU_GROUPS_PER_UNIT
    parts = ceil_divide(device.compute_units * per_unit, rows.number)
    chunk = min(ceil_divide(rows.length, parts * tile), _LONGEST_CHUNK // tile) * tile
    return {"chunk": chunk, "chunks": ceil_divide(rows.length, chunk)}


def keyed_program(
    width: int, position: DType, fields: Iterable[str], macros: Mapping[str, int], text: str
) -> str:
    """A program for elements of `width` bytes, whose kernels take an offset and `fields`."""
    key = "ulong" if width == 8 else "uint"
    types: dict[str, int | str] = {
        "bits_t": C_TYPE[dt.canonical(f"u{width}")],
        "key_t": key,
        "keys_t": f"{key}8",
        "index_t": C_TYPE[position],
        "INDEX_BITS": 8 * position.itemsize,
    }
    members = [f"long {name};" for name in ("offset", *fields)]
    keys = _templates.fill("skeletons/sort_keys.cl", {"fields": members})
    return _templates.program({**types, **macros}, keys, text)


def _plan_short(
    rows: Rows,
    position: DType,
    fields: dict[str, int],
    buffers: dict[str, int],
    device: Capabilities,
) -> Passes:
    team, bits = team_size(device), 8 * position.itemsize
    batch = (_CPU_CHUNK // 8 if team == 1 else longest_short_row(device)) // rows.length
    fields |= {"rows": rows.number, "batch": batch}
    fields |= _addressing.divider_fields("inner", rows.inner, bits)
    fields |= _addressing.divider_fields("run", rows.length if rows.inner == 1 else batch, bits)
    source = _short_source(rows.dtype.itemsize, position, tuple(fields), team)
    launch = Launch("sort_short", ceil_divide(rows.number, batch), team, tuple(fields.values()))
    return Passes(source, (Step(launch, ("input", "values", "order")),), buffers, {})


def _plan_radix(
    rows: Rows,
    position: DType,
    fields: dict[str, int],
    buffers: dict[str, int],
    device: Capabilities,
) -> Passes:
    team, width = team_size(device), rows.dtype.itemsize
    items = min(_GPU_RADIX_ITEMS, (local_room(device) // 4 - 2 * RADIX) // team)
    tile = _CPU_CHUNK if team == 1 else team * items
    if team > 1 and rows.length <= _GPU_TILES_UNSPLIT * tile:
        tile *= _GPU_TILES_UNSPLIT
    fields |= split_rows(rows, tile, device)
    fields["bands"] = ceil_divide(fields["chunks"], _BAND)
    groups = rows.number * fields["chunks"]
    names = (*fields, "first_byte", "last_byte")
    votes = team >= WARP and device.nvidia_generation >= 7
    source = _radix_source(width, position, names, team, items, fields["wants_order"], votes)
    counted = ("input", "values", "spare_values", "counts", "sums")
    takes = {"count": counted, "distribute": (*counted, "order", "spare_order")}

    def step(name: str, first: int, last: int) -> Step:
        return Step(Launch(name, groups, team, (*fields.values(), first, last)), takes[name])

    if fields["chunks"] == 1:
        return Passes(source, (step("distribute", 0, width - 1),), buffers, {})
    steps = tuple(step(name, byte, byte) for byte in range(width) for name in takes)
    sums = 4 * RADIX * (1 + rows.number * width * fields["bands"])
    return Passes(source, steps, buffers | {"counts": 4 * RADIX * groups}, {"sums": sums})


@cache
def _short_source(width: int, position: DType, fields: tuple[str, ...], team: int) -> str:
    shape, items = ("cpu", _CPU_SHORT_ROW) if team == 1 else ("gpu", _GPU_SHORT_ITEMS)
    text = _templates.fill(f"skeletons/sort_short_{shape}.cl", {})
    return keyed_program(width, position, fields, {"GROUP": team, "ITEMS": items}, text)


@cache
def _radix_source(
    width: int,
    position: DType,
    fields: tuple[str, ...],
    team: int,
    items: int,
    order: int,
    votes: bool,
) -> str:
    shape, copies = ("cpu", 2) if team == 1 else ("gpu", ceil_divide(team, WARP))
    place = _templates.fill(f"skeletons/sort_place_{shape}.cl", {})
    text = _templates.fill("skeletons/sort_radix.cl", {"place_chunk": place})
    macros = {"GROUP": team, "ITEMS": items, "COPIES": copies, "BAND": _BAND}
    macros |= {"SHARED": max(team * items, 3 * RADIX * max(copies, 2) // 2)}
    macros |= {"ORDER": int(order), "PTX": int(votes)}
    return keyed_program(width, position, fields, macros, text)
