"""The Fourier skeleton: a transform of a length with small factors, in few passes over memory."""

from functools import lru_cache
from itertools import count
from math import prod
from typing import NamedTuple

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _addressing, _fourier_source
from gpuarray.kernels._axes import Axis
from gpuarray.kernels._fourier_source import (
    LARGEST_COMMON_RADIX,
    ODD_RADICES,
    FixedPass,
    Form,
    Tile,
)
from gpuarray.kernels._plan import PLANS_KEPT, WARP, Launch, ceil_divide, group_size
from gpuarray.runtime._capabilities import Capabilities

_LOCAL_BYTES = 16384  # for two tiles
_SECTOR_BYTES = 32  # the least that a GPU's memory moves
_CPU_POINTS, _CPU_LANES = 512, 8
# From so many points for each compute unit, a GPU's passes earn programs of their own.
_FIXED_POINTS = 1 << 13
_FIXED_SHORTEST = 64  # shorter lines would be read in scattered pieces
_FIXED_VALUES = 16  # in a work-item's registers


class Lines(NamedTuple):
    """The lines that a transform reads or writes. Strides count their own elements."""

    length: int  # the rest are zeros to read, or are not written
    outer: int
    step: int
    inner: int
    form: Form = Form.COMPLEX
    conjugate: bool = False
    weighted: bool = False  # by a table: the source by its conjugate, the target by itself
    adding: bool = False  # to what a weighted target holds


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


class Chirp(NamedTuple):
    """The arguments of skeletons/fourier_chirp.cl."""

    n: int
    ahead: int
    around: int
    length: int
    twist: int
    period: int


def dense_lines(length: int, inner: int) -> Lines:
    return Lines(length, length * inner, inner, 1)


@lru_cache(PLANS_KEPT)
def small_factors(length: int) -> tuple[int, ...] | None:
    """The prime factors of `length`, largest first, if each is a radix."""
    factors = []
    for prime in (*ODD_RADICES[::-1], 2):
        while length % prime == 0:
            factors.append(prime)
            length //= prime
    return tuple(factors) if length == 1 else None


@lru_cache(PLANS_KEPT)
def fast_length(least: int) -> int:
    """A length from `least` up, and less than a seventh more, that is mostly a power of two."""
    odds = 1, 3, 5, 7, 9, 15, 21, 25, 27
    return min(odd << (ceil_divide(least, odd) - 1).bit_length() for odd in odds)


@lru_cache(PLANS_KEPT)
def plan_passes(transform: Transform, device: Capabilities) -> tuple[tuple[str, Launch], ...]:
    """Each pass's program and launch, whose fields lack only the first: the source's offset.

    Between two passes the lines are `dense_lines` of the transform's length.
    """
    dtype, length, outer, inner, source, target, period, scale = transform
    large = outer * length * inner >= device.compute_units * _FIXED_POINTS
    fixed = large and length >= _FIXED_SHORTEST and device.kernel_shape == "gpu"
    tile = _fixed_tile(device) if fixed else _tile(dtype, device)
    between = dense_lines(length, inner)
    axes = [
        Axis(outer, (source.outer, target.outer, between.outer)),
        Axis(max(length, period), (source.step, target.step, between.step)),
        Axis(inner, (source.inner, target.inner, between.inner)),
    ]
    # The loops that fold and repeat a line end up to one length past it.
    overrun = [Axis(max(length, period) + length, (1,))]
    bits = max(_addressing.index_bits(own, device) for own in (axes, overrun))
    sizes = _pass_sizes(transform, tile)
    large_radices = max(_radices(length), default=1) > LARGEST_COMMON_RADIX
    passes, span = [], 1
    for number, points in enumerate(sizes, 1):
        last, parts = number == len(sizes), length // points
        columns = outer * parts * inner
        fitting = min((tile.entries // points).bit_length() - 1, (columns - 1).bit_length())
        shift, group = fitting if tile.lanes == 1 else 0, tile.group
        fields = {
            "points": points,
            "shift": shift,
            "columns": columns,
            "length": length,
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
        if fixed:
            across = fields["source_bits"] < 0, fields["target_bits"] < 0
            if shift > 0 and not any(across):  # more groups overlap their waits better
                shift, group = shift - 1, ceil_divide(group, 2)
            reading, writing = (
                Form(fields[f"{side}_form"]) if fields[f"{side}_plain"] else None
                for side in ("source", "target")
            )
            radices = _even_radices(points)
            # A member for each butterfly, in whole warps, if that saves a second round of them.
            members = ceil_divide((points << shift) // radices[0], WARP) * WARP
            group = members if group < members <= tile.group else group
            shape = FixedPass(radices, 1 << shift, group, across, (reading, writing))
            name, program = "fixed", _fourier_source.fixed_pass(dtype, shape, bits, tuple(fields))
        else:
            name = "pass"
            program = _fourier_source.any_pass(dtype, tile, bits, large_radices, tuple(fields))
        groups = ceil_divide(columns, tile.lanes << shift)
        passes.append((program, Launch(f"fourier_{name}", groups, group, tuple(fields.values()))))
        span *= points
    return tuple(passes)


@lru_cache(PLANS_KEPT)
def plan_chirp(dtype: DType, chirp: Chirp, device: Capabilities) -> tuple[str, Launch]:
    group = group_size(device)
    program = _fourier_source.chirp_program(dtype, group)
    return program, Launch("fourier_chirp", ceil_divide(chirp.length, group), group, tuple(chirp))


def _tile(dtype: DType, device: Capabilities) -> Tile:
    if device.kernel_shape != "gpu":
        return Tile(_CPU_POINTS, _CPU_LANES, 1)
    entries = min(_LOCAL_BYTES, _tile_room(device)) // (2 * dtype.itemsize)
    return Tile(entries, 1, min(group_size(device), entries // LARGEST_COMMON_RADIX))


def _fixed_tile(device: Capabilities) -> Tile:
    group = min(group_size(device), _tile_room(device) // (8 * _FIXED_VALUES))
    return Tile(group * _FIXED_VALUES, 1, group)


def _tile_room(device: Capabilities) -> int:
    """A power of two below the bytes of local memory, since a driver may need some for itself."""
    return 1 << (device.local_bytes - 1).bit_length() - 1


def _pass_sizes(transform: Transform, tile: Tile) -> list[int]:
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


def _even_radices(points: int) -> tuple[int, ...]:
    """The fewest stages of a fixed pass. Twos join odd radices if that saves a stage, and the
    others are shared evenly."""
    factors = small_factors(points) or ()
    odd, twos = sorted(prime for prime in factors if prime > 2), factors.count(2)
    most = _FIXED_VALUES.bit_length() - 1
    joining = twos % most if twos % most <= sum(2 * n <= _FIXED_VALUES for n in odd) else 0
    stages = ceil_divide(twos - joining, most)
    even = [1 << (twos - joining + n) // stages for n in range(stages)]
    return tuple(sorted([*even, *(2 * n for n in odd[:joining]), *odd[joining:]], reverse=True))


def _sharing(gap: int, points: int, shift: int, group: int) -> int:
    """The argument of `share` that gives neighbouring work-items neighbours in memory."""
    most = group.bit_length() - 1
    if gap < 4 or shift == 0:
        return min(max(most - shift, min((points - 1).bit_length(), 3)), most)
    return -min(shift, most)


def _bits_of(value: float, dtype: DType) -> int:
    return int(np.array(value, dtype).view(f"i{dtype.itemsize}"))
