"""The Fourier skeleton's programs: one for any pass, and one for a fixed number of points."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _addressing, _templates
from gpuarray.kernels._plan import SOURCES_KEPT, ceil_divide

ODD_RADICES = (3, 5, 7, 11, 13)
# The larger radices need so many registers that they get a program of their own.
LARGEST_COMMON_RADIX = 8


class Form(IntEnum):
    """What a line holds."""

    COMPLEX = 0
    REAL = 1
    HALF = 2  # the first half of the spectrum of real values


class Tile(NamedTuple):
    entries: int
    lanes: int
    group: int


class FixedPass(NamedTuple):
    """Each pair is for the source and the target."""

    radices: tuple[int, ...]
    columns: int
    group: int
    across: tuple[bool, bool]  # a column's points lie apart, and neighbouring columns don't
    plain_forms: tuple[Form | None, Form | None]


def chirp_program(dtype: DType, group: int) -> str:
    return _templates.program(
        _addressing.common_macros(False, group, 64),
        _root_function("unit_root", dtype, 64, 1),
        _templates.fill("skeletons/fourier_chirp.cl", _templates.type_values(dtype)),
    )


@cache
def any_pass(
    dtype: DType, tile: Tile, bits: int, large_radices: bool, fields: tuple[str, ...]
) -> str:
    gpu, names = tile.lanes == 1, _type_names(dtype, bits, tile.lanes)
    radices = [r for r in (2, 4, 8, *ODD_RADICES) if large_radices or r <= LARGEST_COMMON_RADIX]
    macros: dict[str, int | str] = {"LANES": tile.lanes, "ENTRIES": tile.entries}
    macros |= {"TILE": "local" if gpu else "private", "DEPTH": 4 if gpu else 1}
    cases = [
        f"case {n}: stage_{n}(from, to, args.points, span, args.shift); break;" for n in radices
    ]
    parts = [
        _root_function("unit_roots", dtype, bits, tile.lanes),
        *(_templates.fill("skeletons/fourier_stage.cl", names | {"N": str(n)}) for n in radices),
        _templates.fill("skeletons/fourier_pass.cl", {**names, "stages": cases}),
    ]
    return _program(dtype, tile, bits, fields, radices, macros, parts)


@lru_cache(SOURCES_KEPT)
def fixed_pass(dtype: DType, fixed: FixedPass, bits: int, fields: tuple[str, ...]) -> str:
    radices, columns, group, across, plain_forms = fixed
    points = prod(radices)
    macros = {"POINTS": points, "COLUMNS": columns, "HALVES": dtype.itemsize // 8}
    macros["VALUES"] = max(ceil_divide(points // n * columns, group) * n for n in radices)
    macros |= {"SOURCE_ACROSS": int(across[0]), "BY_POINTS": int(any(across))}
    macros["TARGET_ACROSS"] = int(across[len(radices) > 1])
    for name, form in zip(("READING", "WRITING"), plain_forms, strict=True):
        macros[name] = -1 if form is None else form.value

    def stage(number: int) -> str:
        values = {"N": radices[number], "span": prod(radices[:number])}
        values |= {"earlier": radices[number - 1], "earlier_span": prod(radices[: number - 1])}
        values["across"] = int(across[number == len(radices) - 1])
        texts = {name: str(value) for name, value in values.items()}
        return _templates.fill("skeletons/fourier_fixed_stage.cl", texts)

    ends = {"first_radix": str(radices[0]), "last_radix": str(radices[-1])}
    stages = [stage(number) for number in range(1, len(radices))]
    names = {**_type_names(dtype, bits, 1), **ends, "stages": stages}
    kernel = _templates.fill("skeletons/fourier_fixed.cl", names)
    tile = Tile(points * columns, 1, group)
    return _program(dtype, tile, bits, fields, radices, macros, [kernel])


def _program(
    dtype: DType,
    tile: Tile,
    bits: int,
    fields: tuple[str, ...],
    radices: Sequence[int],
    macros: Mapping[str, int | str],
    parts: list[str],
) -> str:
    names = _type_names(dtype, bits, tile.lanes)
    common = _addressing.common_macros(tile.lanes == 1, tile.group, bits)
    common |= {form.name: form.value for form in Form}
    double = dtype is dt.COMPLEX128
    common["SCALE"] = "as_double(args.scale)" if double else "as_float((int)args.scale)"
    butterflies = []
    for n in ODD_RADICES:
        if any(radix % n == 0 for radix in radices):
            own = {"N": n, "twice": 2 * n, "first_root": sum(r // 2 for r in ODD_RADICES if r < n)}
            values = names | {name: str(number) for name, number in own.items()}
            butterflies.append(_templates.fill("skeletons/fourier_odd.cl", values))
    return _templates.program(
        {**common, **macros},
        _addressing.struct(["source_offset", *fields]),
        _root_function("unit_root", dtype, bits, 1),
        _templates.fill("skeletons/fourier_common.cl", names),
        _templates.fill("skeletons/fourier_lines.cl", names),
        *butterflies,
        *parts,
    )


def _type_names(dtype: DType, bits: int, lanes: int) -> dict[str, str]:
    names = _templates.type_values(dtype)
    width = str(lanes) if lanes > 1 else ""
    index = "int" if bits == 32 else "long"
    return names | {"X": names["R"] + width, "I": index + width, "Z": f"{names['R']}{2 * lanes}"}


def _root_function(name: str, dtype: DType, bits: int, lanes: int) -> str:
    names = _type_names(dtype, bits, lanes)
    return _templates.fill("skeletons/fourier_root.cl", {"name": name, **names})
