"""Skeletons that combine values into places, several of which may be the same: scatter-adds.

Their expressions give each element's place, as an integer, and its value.
"""

from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _ctypes, _reducers, _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._elements import ByElement
from gpuarray.kernels._expression import Form, c_expression
from gpuarray.kernels._plan import PLANS_KEPT, ceil_divide, group_size
from gpuarray.runtime._capabilities import Capabilities

_LOCAL_BYTES = 32768
_MOST_COPIES = 32  # one for each work-item that runs in lockstep
_GPU_GROUPS_PER_UNIT = 6
# A row of bins is worth clearing and merging for this many elements, and so many for each bin.
_LEAST_TILE = {"gpu": 8192, "cpu-items": 65536, "cpu-loops": 65536}
_ELEMENTS_PER_BIN = 4
_LEAST_CACHED = 1 << 17  # elements, for frequent places to be gathered in local memory
_MOST_SLOTS = 1024
_MOST_TILE = 2**31  # a bin of 32 bits can count them
_BUILTINS = {"add": "add", "maximum": "max", "minimum": "min", "fmax": "max", "fmin": "min"}
_BUILTINS |= {f"bitwise_{name}": name for name in ("and", "or", "xor")}


def has_atomics(form: Form, device: Capabilities) -> bool:
    """Whether many work-items can update one place by `form`, which has a single dtype."""
    part, adds = dt.real_counterpart(form.output), form.op.name == "add"
    if part.itemsize < 4 or (form.output.kind == "c" and not adds):
        return False
    return part.itemsize == 4 or device.atomics64 or (adds and part.kind in "iu")


def in_order(form: Form, target: DType, shape: Shape, device: Capabilities) -> ByElement:
    """One work-item takes all the elements."""
    settings = _settings(form, target, "global", False, device)
    return ByElement("combine", shape, 2, settings, tile=prod(shape), serial=True)


def by_runs(form: Form, target: DType, shape: Shape, device: Capabilities) -> ByElement:
    """For sorted places."""
    return ByElement("combine_runs", shape, 2, _settings(form, target, "private", False, device))


@lru_cache(PLANS_KEPT)
def atomically(form: Form, shape: Shape, device: Capabilities) -> ByElement:
    settings, count = _settings(form, form.output, "global", True, device), prod(shape)
    if count < _LEAST_CACHED:
        return ByElement("combine", shape, 2, settings)
    slots = min(_MOST_SLOTS, device.local_bytes // 2 // (4 + form.output.itemsize))
    settings += (
        ("update_slot", dict(_settings(form, form.output, "local", True, device))["update"]),
        ("identity", _reducers.identity_of(form.op.name, form.output)),
        ("slot_bits", str(slots.bit_length() - 1)),
    )
    groups = min(count // (2 * slots), device.compute_units * _GPU_GROUPS_PER_UNIT)
    return ByElement("combine_cached", shape, 2, settings, tile=_tile(count, groups, device))


class Bins(NamedTuple):
    work: ByElement
    rows: int
    dtype: DType  # of the rows


@lru_cache(PLANS_KEPT)
def into_bins(
    form: Form, shape: Shape, bins: int, result: DType, device: Capabilities
) -> Bins | None:
    """Each tile of elements fills a row of bins of its own. None if a GPU has no room for one.

    A GPU's only row of integers has the dtype `result`, so that no kernel has to widen it.
    """
    count, gpu = prod(shape), device.kernel_shape == "gpu"
    room = min(_LOCAL_BYTES, device.local_bytes // 2) // form.output.itemsize if gpu else 0
    size = group_size(device)
    shared = gpu and bins * size > room  # else each work-item has bins of its own
    if shared and (bins > room or not has_atomics(form, device)):
        return None
    rows = count // max(_LEAST_TILE[device.kernel_shape], _ELEMENTS_PER_BIN * bins)
    rows = min(rows, device.compute_units * (_GPU_GROUPS_PER_UNIT if gpu else 1))
    copies = min(_MOST_COPIES, room // bins) if shared else size if gpu else 1
    tile = _tile(count, rows, device)
    dtype = result if gpu and count <= tile and result.kind in "iu" else form.output
    settings = (
        *_settings(form, form.output, "local" if gpu else "global", shared, device),
        ("identity", _reducers.identity_of(form.op.name, form.output)),
        ("room", str(room)),
        ("Row", C_TYPE[dtype]),
    )
    fields = ("bins", bins), ("copy_bits", copies.bit_length() - 1)
    work = ByElement("bins", shape, 2, settings, fields, tile, serial=not gpu)
    return Bins(work, ceil_divide(count, tile), dtype)


def _tile(count: int, groups: int, device: Capabilities) -> int:
    size = group_size(device)
    return min(_MOST_TILE, size * ceil_divide(count, size * max(1, groups)))


@cache
def _settings(
    form: Form, target: DType, space: str, shared: bool, device: Capabilities
) -> tuple[tuple[str, str], ...]:
    part, name = dt.real_counterpart(target), form.op.name
    wide = part.itemsize == 8
    atomic = "atom" if wide else "atomic"
    method = _method(name, target, space, device) if shared else "PLAIN"
    # Before its sixth generation, NVIDIA has no sum of float64.
    ptx = name == "add" and part.kind == "f" and device.nvidia_generation >= 6
    values = {
        "space": space,
        "T": C_TYPE[target],
        "V": C_TYPE[form.inputs[-1]],
        "A": C_TYPE[form.inputs[0]],
        "R": C_TYPE[form.output],
        "widened": _ctypes.cast("old", target, form.inputs[0]),
        "operation": c_expression(form, ["a", "b"][: len(form.inputs)]),
        "narrowed": _ctypes.cast("result", form.output, target),
        "method": method,
        "wide_atomics": str(int(wide and method in ("BUILTIN", "EXCHANGE"))),
        "builtin": f"{atomic}_{_BUILTINS.get(name)}",
        "atomic": atomic,
        "Part": C_TYPE[part],
        "Word": "ulong" if wide else "uint",
        "complex": str(int(target.kind == "c")),
        "first_part": ".x" if target.kind == "c" else "",
        # OpenCL doesn't promise that a plain load sees a whole, current value. NVIDIA does.
        "first_guess": "*word" if device.nvidia_generation else f"{atomic}_add(word, 0)",
        "ptx": str(int(ptx)),
        "instruction": f"red.{'shared' if space == 'local' else 'global'}.add.f{8 * part.itemsize}",
        "address": '"r"((uint)(size_t)place)' if space == "local" else '"l"(place)',
        "register": "d" if wide else "f",
    }
    return ("update", _templates.fill("skeletons/update.cl", values)), ("Target", C_TYPE[target])


def _method(name: str, dtype: DType, space: str, device: Capabilities) -> str:
    if dtype.kind not in "iu" or name not in _BUILTINS:
        return "EXCHANGE"
    if dtype.itemsize == 4:
        return "BUILTIN"
    if name != "add":
        return "EXCHANGE"
    # In local memory, GPUs emulate the sum of 64 bits with a loop.
    return "BUILTIN" if device.atomics64 and space == "global" else "CARRY"
