"""The Fourier skeleton: a transform of a length with small factors, in few passes over memory."""

from enum import IntEnum
from functools import cache, lru_cache
from itertools import count
from math import prod
from typing import NamedTuple

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _addressing, _templates
from gpuarray.kernels._axes import Axis
from gpuarray.kernels._plan import PLANS_KEPT, Launch, ceil_divide, group_size
from gpuarray.runtime._capabilities import Capabilities

_ODD_RADICES = (3, 5, 7, 11, 13)
# The larger radices need so many registers that they get a program of their own.
_LARGEST_COMMON_RADIX = 8
_LOCAL_BYTES = 16384  # for two tiles
_SECTOR_BYTES = 32  # the least that a GPU's memory moves
_CPU_POINTS, _CPU_LANES = 512, 8


class Form(IntEnum):
    """What a line holds."""

    COMPLEX = 0
    REAL = 1
    HALF = 2  # the first half of the spectrum of real values


class Lines(NamedTuple):
    """The lines that a transform reads or writes. Strides count their own elements."""

    length: int  # the rest are zeros to read, or are not written
    outer: int
    step: int
    inner: int
    form: Form = Form.COMPLEX
    conjugate: bool = False
    weighted: bool = False  # by a table: the source by its conjugate, the target by itself


class Transform(NamedTuple):
    """Forward transforms of `outer * inner` lines."""

    dtype: DType  # complex
    length: int
    outer: int
    inner: int
    source: Lines
    target: Lines
    period: int  # of the lines that hold half a spectrum
    scale: float = 1.0


class _Tile(NamedTuple):
    entries: int
    lanes: int
    group: int


def dense_lines(length: int, inner: int) -> Lines:
    return Lines(length, length * inner, inner, 1)


@lru_cache(PLANS_KEPT)
def small_factors(length: int) -> tuple[int, ...] | None:
    """The prime factors of `length`, largest first, if each is a radix."""
    factors = []
    for prime in (*_ODD_RADICES[::-1], 2):
        while length % prime == 0:
            factors.append(prime)
            length //= prime
    return tuple(factors) if length == 1 else None


@lru_cache(PLANS_KEPT)
def fast_length(least: int) -> int:
    """A length from `least` up, and less than a quarter more, that is mostly a power of two."""
    return min(odd << (ceil_divide(least, odd) - 1).bit_length() for odd in (1, 3, 5, 7, 9))


@lru_cache(PLANS_KEPT)
def plan_passes(transform: Transform, device: Capabilities) -> tuple[str, tuple[Launch, ...]]:
    """The program and its launches, whose fields lack only the first: the source's offset.

    Between two passes the lines are `dense_lines` of the transform's length.
    """
    dtype, length, outer, inner, source, target, period, scale = transform
    tile = _tile(dtype, device)
    between = dense_lines(length, inner)
    axes = [
        Axis(outer, (source.outer, target.outer, between.outer)),
        Axis(length, (source.step, target.step, between.step)),
        Axis(inner, (source.inner, target.inner, between.inner)),
    ]
    bits = _addressing.index_bits(axes, device)
    sizes = _pass_sizes(transform, tile)
    launches, span = [], 1
    for number, points in enumerate(sizes, 1):
        last, parts = number == len(sizes), length // points
        columns = outer * parts * inner
        fitting = min((tile.entries // points).bit_length() - 1, (columns - 1).bit_length())
        shift = fitting if tile.lanes == 1 else 0
        fields = {
            "points": points,
            "shift": shift,
            "columns": columns,
            "period": period,
            "radices": sum(radix << 8 * place for place, radix in enumerate(_radices(points))),
            "scale": _bits_of(scale if last else 1.0, dt.real_counterpart(dtype)),
            **_addressing.divider_fields("inner", inner, bits),
            **_addressing.divider_fields("parts", parts, bits),
            **_addressing.divider_fields("span", span, bits),
        }
        for side, lines, gap in (
            ("source", source if number == 1 else between, parts),
            ("target", target if last else between, span),
        ):
            fields |= {f"{side}_{name}": value for name, value in lines._asdict().items()}
            special = lines.form is Form.HALF or (lines.form is Form.REAL and side == "target")
            fields[f"{side}_plain"] = lines.length == length and not (special or lines.weighted)
            fields[f"{side}_bits"] = _sharing(abs(gap * lines.step), points, shift, tile.group)
        groups = ceil_divide(columns, tile.lanes << shift)
        launches.append(Launch("fourier_pass", groups, tile.group, tuple(fields.values())))
        span *= points
    largest = max(_radices(length), default=1)
    program = _source(dtype, tile, bits, largest > _LARGEST_COMMON_RADIX, tuple(fields))
    return program, tuple(launches)


@lru_cache(PLANS_KEPT)
def plan_chirp(dtype: DType, n: int, padded: int, device: Capabilities) -> tuple[str, Launch]:
    group = group_size(device)
    program = _templates.program(
        _addressing.common_macros(False, group, 64),
        _root_function("unit_root", dtype, 64, 1),
        _templates.fill("skeletons/fourier_chirp.cl", _templates.type_values(dtype)),
    )
    return program, Launch("fourier_chirp", ceil_divide(padded, group), group, (n, padded))


def _tile(dtype: DType, device: Capabilities) -> _Tile:
    if device.kernel_shape != "gpu":
        return _Tile(_CPU_POINTS, _CPU_LANES, 1)
    # A driver may need some local memory for itself.
    room = min(_LOCAL_BYTES, 1 << (device.local_bytes - 1).bit_length() - 1)
    entries = room // (2 * dtype.itemsize)
    return _Tile(entries, 1, min(group_size(device), entries // _LARGEST_COMMON_RADIX))


def _pass_sizes(transform: Transform, tile: _Tile) -> list[int]:
    """The fewest factors of the length that each fit a tile, as even as is easy."""
    # Where a column's points lie apart, a tile needs enough columns to use whole sectors.
    columns = _SECTOR_BYTES // transform.dtype.itemsize if tile.lanes == 1 else 1
    if transform.length * min(transform.inner, columns) <= tile.entries:
        return [transform.length]
    for passes in count(2):
        sizes = [1] * passes
        for prime in small_factors(transform.length) or ():
            sizes[sizes.index(min(sizes))] *= prime
        if max(sizes) * columns <= tile.entries:
            break
    assert prod(sizes) == transform.length
    return sizes


def _radices(points: int) -> list[int]:
    """The stages of a tile. The first has no twiddle factors, so the largest radix leads."""
    factors = small_factors(points) or ()
    eights, twos = divmod(factors.count(2), 3)
    even = [8] * eights + ([1 << twos] if twos else [])
    return sorted([*even, *(prime for prime in factors if prime > 2)], reverse=True)


def _sharing(gap: int, points: int, shift: int, group: int) -> int:
    """The argument of `share` that gives neighbouring work-items neighbours in memory."""
    most = group.bit_length() - 1
    if gap < 4 or shift == 0:
        return min(max(most - shift, min((points - 1).bit_length(), 3)), most)
    return -min(shift, most)


def _bits_of(value: float, dtype: DType) -> int:
    return int(np.array(value, dtype).view(f"i{dtype.itemsize}"))


def _type_names(dtype: DType, bits: int, lanes: int) -> dict[str, str]:
    names = _templates.type_values(dtype)
    width = str(lanes) if lanes > 1 else ""
    index = "int" if bits == 32 else "long"
    return names | {"X": names["R"] + width, "I": index + width, "Z": f"{names['R']}{2 * lanes}"}


def _root_function(name: str, dtype: DType, bits: int, lanes: int) -> str:
    names = _type_names(dtype, bits, lanes)
    return _templates.fill("skeletons/fourier_root.cl", {"name": name, **names})


@cache
def _source(
    dtype: DType, tile: _Tile, bits: int, large_radices: bool, fields: tuple[str, ...]
) -> str:
    gpu = tile.lanes == 1
    names = _type_names(dtype, bits, tile.lanes)
    radices = [r for r in (2, 4, 8, *_ODD_RADICES) if large_radices or r <= _LARGEST_COMMON_RADIX]
    macros = _addressing.common_macros(gpu, tile.group, bits) | {
        "LANES": tile.lanes,
        "ENTRIES": tile.entries,
        "TILE": "local" if gpu else "private",
        "DEPTH": 4 if gpu else 1,
        "SCALE": "as_double(args.scale)" if dtype is dt.COMPLEX128 else "as_float((int)args.scale)",
        **{form.name: form.value for form in Form},
    }
    members = "".join(f"    long {name};\n" for name in ("source_offset", *fields))
    stages = [
        _templates.fill(
            "skeletons/fourier_stage.cl",
            names | {"N": str(n), "first_root": str(sum(r // 2 for r in _ODD_RADICES if r < n))},
        )
        for n in radices
    ]
    cases = [
        f"case {n}: stage_{n}(from, to, args.points, span, args.shift); break;" for n in radices
    ]
    return _templates.program(
        macros,
        f"typedef struct {{\n{members}}} args_t;",
        _root_function("unit_root", dtype, bits, 1),
        _root_function("unit_roots", dtype, bits, tile.lanes),
        _templates.fill("skeletons/fourier_common.cl", names),
        *stages,
        _templates.fill("skeletons/fourier_pass.cl", {**names, "stages": cases}),
    )
