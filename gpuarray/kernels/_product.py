"""The matrix-product skeleton: stacks of stored matrices of any shape and strides, in tiles."""

from functools import lru_cache
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _addressing, _axes, _templates
from gpuarray.kernels._axes import Axis, Layout
from gpuarray.kernels._plan import (
    PLANS_KEPT,
    SOURCES_KEPT,
    Launch,
    ceil_divide,
    group_size,
    groups_at_once,
    product_work,
)
from gpuarray.runtime._capabilities import Capabilities

# A longer plain sum would lose more digits than a BLAS does, so the depth is split beyond this.
_LONGEST_CHUNK = 4096
# Splitting the depth for speed costs a second kernel, which shorter sums don't repay.
_SHORTEST_SPLIT_DEPTH = 1024
_SHORTEST_CHUNK = 128

# For each length of a tile's side, the work-items that share it.
_GPU_MEMBERS = {4: 2, 8: 4, 16: 4, 32: 8, 64: 16, 128: 16}
_GPU_ITEMS_PER_UNIT = 1024
_GPU_SHARE_BYTES = 96  # of both operands, that a work-item fetches ahead into registers
_GPU_LOCAL_BYTES = 16384

_CPU_TILE = 96, 256
_CPU_PANEL_BYTES = 16384
_CPU_JOBS_PER_UNIT = 8
_CPU_PRODUCTS_PER_ITEM = 1 << 16  # enough to hide the cost of starting a work-group


class ProductPlan(NamedTuple):
    """A kernel that takes x, y and the result. Its struct starts with the offsets of x and y."""

    source: str
    launch: Launch
    splits: int  # the result has a partial sum for each, on its first axis


class _Tiling(NamedTuple):
    rows: int
    columns: int
    step: int  # of the depth, at a time
    group_size: int
    jobs_per_group: int
    jobs_wanted: int  # to keep the device busy
    macros: dict[str, int]


def working_dtype(dtype: DType) -> DType:
    """The dtype in which the kernel multiplies. Casting its result gives NumPy's for `dtype`."""
    if dtype.kind in "iu":
        return dtype if dtype.itemsize >= 4 else dt.INT32
    # A float sum of zeros and ones can't wrap around to zero.
    return dt.FLOAT32 if dtype is dt.BOOL else dt.accumulator(dtype)


@lru_cache(PLANS_KEPT)
def plan_product(
    dtype: DType, batch: Shape, x: Layout, y: Layout, device: Capabilities
) -> ProductPlan:
    """Plan `x @ y` for non-empty operands whose leading axes broadcast to `batch`."""
    (*_, rows, depth), (*_, x_row, x_depth) = x
    (*_, columns), (*_, y_depth, y_column) = y
    stacks = [(shape[:-2], strides[:-2]) for shape, strides in (x, y)]
    axes = _axes.merged(_axes.broadcast_axes(batch, stacks)) or [Axis(1, (0, 0))]
    matrices = _axes.count(axes)
    if device.kernel_shape == "gpu":
        tiling = _gpu_tiling(dtype, matrices, rows, columns, depth, device)
        tiling.macros["X_DEEP"] = int(abs(x_depth) < abs(x_row))
        tiling.macros["Y_DEEP"] = int(abs(y_depth) < abs(y_column))
    else:
        tiling = _cpu_tiling(dtype, rows, columns, depth, device)
    row_tiles, column_tiles = ceil_divide(rows, tiling.rows), ceil_divide(columns, tiling.columns)
    tiles = matrices * row_tiles * column_tiles
    chunk = _chunk(depth, min(rows, columns), tiling.jobs_wanted // tiles, tiling.step)
    splits = ceil_divide(depth, chunk)
    fields = [rows, columns, depth, x_row, x_depth, y_column, y_depth]
    fields += [chunk, splits * tiles, tiling.jobs_per_group]
    fields += [*_count(column_tiles), *_count(row_tiles)]
    for axis in reversed(axes):
        fields += [*_count(axis.size), *axis.strides]
    macros = {"TILE_ROWS": tiling.rows, "TILE_COLUMNS": tiling.columns, "STEP": tiling.step}
    macros |= {"BATCH_AXES": len(axes), **tiling.macros}
    skeleton = "gpu" if device.kernel_shape == "gpu" else "cpu"
    groups = ceil_divide(splits * tiles, tiling.jobs_per_group)
    work = product_work(dtype, tiling.jobs_per_group * tiling.rows * tiling.columns * chunk)
    most = groups_at_once(work, device)
    launch = Launch("matrix_product", groups, tiling.group_size, tuple(fields), groups_at_once=most)
    return ProductPlan(_source(skeleton, dtype, tuple(macros.items())), launch, splits)


def _chunk(depth: int, shorter_side: int, splits_wanted: int, step: int) -> int:
    """How much of the depth one job sums."""
    # The second term keeps the partial sums much smaller than the larger operand.
    splits = ceil_divide(depth, max(_LONGEST_CHUNK, 8 * shorter_side))
    if splits_wanted >= 4 and depth >= _SHORTEST_SPLIT_DEPTH:
        splits = max(splits, min(splits_wanted, depth // _SHORTEST_CHUNK))
    return ceil_divide(depth, splits * step) * step


def _count(size: int) -> list[int]:
    return list(_addressing.divider_fields("size", size, 64).values())


def _gpu_tiling(
    dtype: DType, matrices: int, rows: int, columns: int, depth: int, device: Capabilities
) -> _Tiling:
    most_items, size = group_size(device), dtype.itemsize
    # The largest tiles need many registers, and enough of them to go round.
    large = min(rows, columns) > 64 and matrices * rows * columns >= device.compute_units << 14
    limits = [128 if large and size <= 8 else 64, 128 if large and size <= 4 else 64]
    sides = [
        next((side for side in _GPU_MEMBERS if n <= side < limit), limit)
        for n, limit in zip((rows, columns), limits, strict=True)
    ]
    members = [_GPU_MEMBERS[side] for side in sides]
    while (team := members[0] * members[1]) > most_items:
        longer = members.index(max(members))
        sides[longer] //= 2
        members[longer] //= 2
    pack = _addressing.PACK_BYTES // size

    def fits(teams: int, step: int) -> bool:
        needed = step * (teams * sum(sides) + 2 * pack) * size
        # A driver may need some local memory for itself.
        return needed <= min(_GPU_LOCAL_BYTES, device.local_bytes * 7 // 8)

    step, teams = 16, most_items // team
    while step > 4 and (
        step >= 2 * depth or not fits(1, step) or step * sum(sides) * size > team * _GPU_SHARE_BYTES
    ):
        step //= 2
    while teams > 1 and not fits(teams, step):
        teams //= 2
    macros = {"DOWN": members[0], "ACROSS": members[1], "TEAMS": teams, "PACK": pack}
    wanted = device.compute_units * _GPU_ITEMS_PER_UNIT // team
    return _Tiling(sides[0], sides[1], step, teams * team, teams, wanted, macros)


def cpu_lanes(dtype: DType, device: Capabilities) -> int:
    """How many of the dtype's real parts fill a vector register."""
    return min(max(device.simd_lanes, 4), 16) * 4 // dt.real_counterpart(dtype).itemsize


def _cpu_tiling(dtype: DType, rows: int, columns: int, depth: int, device: Capabilities) -> _Tiling:
    part = dt.real_counterpart(dtype).itemsize
    parts, widest = dtype.itemsize // part, cpu_lanes(dtype, device)
    lanes = min(widest, 4) if columns * parts <= 4 else widest
    vectors = 1 if columns * parts <= lanes else 2
    # Twelve sums and their operands fill sixteen registers.
    own_rows = (4 if rows * parts in (2, 3, 4, 7, 8) else 6) // parts
    products = min(rows, _CPU_TILE[0]) * min(columns, _CPU_TILE[1]) * depth
    return _Tiling(
        *_CPU_TILE,
        step=min(256, _CPU_PANEL_BYTES // (vectors * lanes * part)),
        group_size=1,
        jobs_per_group=ceil_divide(_CPU_PRODUCTS_PER_ITEM, products),
        jobs_wanted=device.compute_units * _CPU_JOBS_PER_UNIT,
        macros={"LANES": lanes, "VECTORS": vectors, "OWN_ROWS": own_rows},
    )


def arithmetic(dtype: DType) -> tuple[dict[str, int | str], dict[str, str]]:
    """The macros and placeholders of a template that sums products of a working dtype."""
    values, whole = _templates.type_values(dtype), dtype.kind in "iu"
    if whole:  # signed overflow is undefined, and unsigned gives the same bits
        values["T"] = values["R"] = values["U"]
    macros: dict[str, int | str] = {
        "PARTS": 2 if dtype.kind == "c" else 1,
        "MULTIPLY_ADD(a, b, c)": "((a) * (b) + (c))" if whole else "fma(a, b, c)",
    }
    return macros, values


@lru_cache(SOURCES_KEPT)
def _source(skeleton: str, dtype: DType, geometry: tuple[tuple[str, int], ...]) -> str:
    macros, values = arithmetic(dtype)
    macros |= {"index_t": "long", "INDEX_BITS": 64, **dict(geometry)}
    values["lanes"] = str(macros.get("LANES"))
    parts = (_templates.fill(f"skeletons/product_{n}.cl", values) for n in ("common", skeleton))
    return _templates.program(macros, *parts)
