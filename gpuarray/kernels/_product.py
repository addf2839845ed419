"""The matrix-product skeleton: stacks of stored matrices of any shape and strides, in tiles."""

from dataclasses import replace
from functools import lru_cache
from math import prod
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _addressing, _axes, _epilogue, _templates
from gpuarray.kernels._axes import Axis, Layout
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Steps, expression_of
from gpuarray.kernels._plan import (
    PLANS_KEPT,
    SOURCES_KEPT,
    Launch,
    Plan,
    ceil_divide,
    group_size,
    groups_at_once,
    local_room,
    product_work,
)
from gpuarray.runtime._capabilities import Capabilities

# A longer plain sum would lose more digits than a BLAS does, so the depth is split beyond this.
_LONGEST_CHUNK = 4096
# Splitting the depth for speed costs a second kernel, which shorter sums don't repay.
_SHORTEST_SPLIT_DEPTH = 1024
_SHORTEST_CHUNK = 128
# A thin result's partial sums cost little, and keep long columns as orthogonal as LAPACK's.
_THIN_SIDE = _THIN_SPLITS = 32

# For each length of a tile's side, the work-items that share it.
_GPU_MEMBERS = {4: 2, 8: 4, 16: 4, 32: 8, 64: 16, 128: 16}
_GPU_ITEMS_PER_UNIT = 1024
_GPU_SHARE_BYTES = 96  # of both operands, that a work-item fetches ahead into registers
_GPU_LOCAL_BYTES = 16384

# For each dtype of the tensor cores, a large tile and a small one: rows, columns and steps of the
# depth, then warps down and across.
_TENSOR_TILES = {
    dt.FLOAT16: ((128, 128, 64, 2, 2), (64, 64, 32, 2, 2)),
    dt.FLOAT64: ((128, 128, 16, 2, 4), (64, 64, 16, 2, 2)),
    dt.COMPLEX128: ((64, 64, 8, 2, 2), (64, 64, 8, 2, 2)),
}
_TENSOR_LARGE_LOCAL_BYTES = 49152
_TENSOR_GAIN = 4  # in the work that a launch may have
_TENSOR_SHORTEST_SIDE = 24
_TENSOR_DEEP = 256  # a shallower product mostly moves its result, which small tiles overlap better

_CPU_TILE = 96, 256
_CPU_PANEL_BYTES = 16384
_CPU_JOBS_PER_UNIT = 8
_CPU_PRODUCTS_PER_ITEM = 1 << 16  # enough to hide the cost of starting a work-group


class ProductPlan(NamedTuple):
    """A kernel that takes x, y and the result. Its struct starts with their offsets."""

    source: str
    launch: Launch
    splits: int  # the result has a partial sum for each, on its first axis
    dtype: DType  # of the result


class Product(NamedTuple):
    """A product whose depth is not split, as a `Consumer` of the addresses of x and y.

    The planner may add a third value, the epilogue, which is then stored in place of each sum.
    """

    dtype: DType
    batch: Shape
    x: Layout
    y: Layout
    matrix_step: int  # of the target, whose rows are dense
    row_step: int

    @property
    def shape(self) -> Shape:
        return prod(self.batch), self.x[0][-2], self.y[0][-1]

    @property
    def most_cost(self) -> int:
        return 0

    def plan(self, steps: Steps, layouts: tuple[Layout, ...], device: Capabilities) -> Plan:
        dtype, batch = self.dtype, self.batch
        factors, expression = len({steps[0], steps[1]}), expression_of(steps, 3)
        operands = _epilogue.plain(dtype, factors)
        if expression.totals:
            operands = _epilogue.with_epilogue(dtype, factors, expression)
        target = *(self.matrix_step * n for n in _dense_strides(batch)), self.row_step, 1
        source, launch, *_ = _plan(dtype, batch, self.x, self.y, target, operands, device)
        fields = *launch.fields, *(step for _, strides in layouts[factors:] for step in strides)
        launches, shifts = (replace(launch, fields=fields),), (0,) * len(layouts)
        read = (prod(self.x[0]) + prod(self.y[0])) * dtype.itemsize
        return Plan(source, launches, shifts, result_offsets=True, table_bytes=read)


class _Tiling(NamedTuple):
    skeleton: str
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


def on_tensor_cores(dtype: DType, rows: int, columns: int, device: Capabilities) -> bool:
    """If so, the operands have `dtype`, and else its `working_dtype`."""
    suits = min(rows, columns) >= _TENSOR_SHORTEST_SIDE and group_size(device) >= 256
    return suits and dtype in device.tensor_cores


@lru_cache(PLANS_KEPT)
def plan_product(
    dtype: DType, batch: Shape, x: Layout, y: Layout, target: Shape | None, device: Capabilities
) -> ProductPlan:
    """Plan `x @ y` for non-empty operands whose leading axes broadcast to `batch`.

    The result is new and dense. Or the product is subtracted from an array with dense rows and the
    strides `target`, if it is not split.
    """
    return _plan(dtype, batch, x, y, target, None, device)


def _plan(
    dtype: DType,
    batch: Shape,
    x: Layout,
    y: Layout,
    target: Shape | None,
    operands: _epilogue.Operands | None,
    device: Capabilities,
) -> ProductPlan:
    """`operands` are those of a `Product`, whose depth is never split and which overwrites its
    target. Without them, this is `plan_product`."""
    (*_, rows, depth), (*_, x_row, x_depth) = x
    (*_, columns), (*_, y_depth, y_column) = y
    matrices, deep = prod(batch), (abs(x_depth) < abs(x_row), abs(y_depth) < abs(y_column))
    if on_tensor_cores(dtype, rows, columns, device):
        tiling = _tensor_tiling(dtype, matrices, rows, columns, depth, deep, device)
    elif device.kernel_shape == "gpu":
        tiling = _gpu_tiling(dtype, matrices, rows, columns, depth, device)
    else:
        tiling = _cpu_tiling(dtype, rows, columns, depth, device)
    if tiling.skeleton != "cpu":
        tiling.macros.update(X_DEEP=int(deep[0]), Y_DEEP=int(deep[1]))
    row_tiles, column_tiles = ceil_divide(rows, tiling.rows), ceil_divide(columns, tiling.columns)
    tiles = matrices * row_tiles * column_tiles
    if operands is None:
        thin = tiling.skeleton != "cpu" and min(rows, columns) <= _THIN_SIDE
        # So many partial sums still take only a quarter of the larger operand's memory.
        cheap = max(prod(x[0]), prod(y[0])) // (4 * matrices * rows * columns)
        splits = max(tiling.jobs_wanted // tiles, thin * min(_THIN_SPLITS, cheap))
        chunk = _chunk(depth, min(rows, columns), splits, tiling.step)
    else:
        chunk = ceil_divide(depth, tiling.step) * tiling.step
    splits = ceil_divide(depth, chunk)
    shape = (*batch, rows, columns)
    target = target if splits == 1 else None
    result = target or _dense_strides(shape)
    stacks = [(own[:-2], strides[:-2]) for own, strides in (x, y, (shape, result))]
    axes = _axes.merged(_axes.broadcast_axes(batch, stacks)) or [Axis(1, (0, 0, 0))]
    fields = [rows, columns, depth, x_row, x_depth, y_column, y_depth, result[-2], prod(shape)]
    fields += [chunk, splits * tiles, tiling.jobs_per_group]
    fields += [*_count(column_tiles), *_count(row_tiles)]
    for axis in reversed(axes):
        fields += [*_count(axis.size), *axis.strides]
    macros = {"TILE_ROWS": tiling.rows, "TILE_COLUMNS": tiling.columns, "STEP": tiling.step}
    subtracting = target is not None and operands is None
    macros |= {"BATCH_AXES": len(axes), "SUBTRACTING": int(subtracting), **tiling.macros}
    groups = ceil_divide(splits * tiles, tiling.jobs_per_group)
    work = product_work(dtype, tiling.jobs_per_group * tiling.rows * tiling.columns * chunk)
    name = "matrix_product"
    if tiling.skeleton == "tensor":
        name, work = "tensor_product", work // _TENSOR_GAIN
    most = groups_at_once(work, device)
    launch = Launch(name, groups, tiling.group_size, tuple(fields), groups_at_once=most)
    stored = dtype if splits == 1 else working_dtype(dtype)
    operands = operands or _epilogue.plain(dtype)
    source = _source(tiling.skeleton, dtype, stored, tuple(macros.items()), operands)
    return ProductPlan(source, launch, splits, stored)


def _dense_strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _chunk(depth: int, shorter_side: int, splits_wanted: int, step: int) -> int:
    """How much of the depth one job sums."""
    # The second term keeps the partial sums much smaller than the larger operand.
    splits = ceil_divide(depth, max(_LONGEST_CHUNK, 8 * shorter_side))
    if splits_wanted >= 4 and depth >= _SHORTEST_SPLIT_DEPTH:
        splits = max(splits, min(splits_wanted, depth // _SHORTEST_CHUNK))
    return ceil_divide(depth, splits * step) * step


def _count(size: int) -> list[int]:
    """The words of a `count_t`."""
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
        return needed <= min(_GPU_LOCAL_BYTES, local_room(device))

    step, teams = 16, most_items // team
    while step > 4 and (
        step >= 2 * depth or not fits(1, step) or step * sum(sides) * size > team * _GPU_SHARE_BYTES
    ):
        step //= 2
    while teams > 1 and not fits(teams, step):
        teams //= 2
    macros = {"DOWN": members[0], "ACROSS": members[1], "TEAMS": teams, "PACK": pack}
    wanted = device.compute_units * _GPU_ITEMS_PER_UNIT // team
    return _Tiling("gpu", sides[0], sides[1], step, teams * team, teams, wanted, macros)


def _tensor_tiling(
    dtype: DType,
    matrices: int,
    rows: int,
    columns: int,
    depth: int,
    deep: tuple[bool, bool],
    device: Capabilities,
) -> _Tiling:
    large = min(rows, columns) > 64 and matrices * rows * columns >= device.compute_units << 15
    large &= depth >= _TENSOR_DEEP and device.local_bytes >= _TENSOR_LARGE_LOCAL_BYTES
    *sides, step, down, across = _TENSOR_TILES[dtype][not large]
    pack = _addressing.PACK_BYTES // dtype.itemsize
    macros = {"DOWN": down, "ACROSS": across, "PACK": pack, "FRAGMENT_STEPS": max(8, 2 * pack)}
    # Two runs of float64, of 64 bytes each, fill the banks as they are.
    padding = (8 if step == 16 else 0) if dtype is dt.FLOAT64 else pack
    slab = 0
    for name, lines, is_deep in zip(("X_PITCH", "Y_PITCH"), sides, deep, strict=True):
        macros[name] = step + padding if is_deep else lines + pack
        slab += macros[name] * (lines if is_deep else step) * dtype.itemsize
    macros["SLABS"] = 2 if 2 * slab < device.local_bytes else 1
    items = 32 * down * across
    wanted = device.compute_units * _GPU_ITEMS_PER_UNIT // 2 // items
    return _Tiling("tensor", sides[0], sides[1], step, items, 1, wanted, macros)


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
        "cpu",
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
def _source(
    skeleton: str,
    dtype: DType,
    stored: DType,
    geometry: tuple[tuple[str, int], ...],
    operands: _epilogue.Operands,
) -> str:
    macros, values = arithmetic(working_dtype(dtype))
    macros |= {"index_t": "long", "INDEX_BITS": 64, **dict(geometry)}
    values |= {"lanes": str(macros.get("LANES")), "S": C_TYPE[dtype], "O": C_TYPE[stored]}
    values["narrowed"] = "narrow_half(sum)" if stored is dt.FLOAT16 else "sum"
    values["pair"] = "double4" if stored is dt.COMPLEX128 else f"{C_TYPE[stored]}2"
    macros |= {"NATIVE_HALF": 1, "EPILOGUE": int(bool(operands.epilogue))}
    values |= operands._asdict()
    names = "common", *["instructions"] * (skeleton == "tensor"), skeleton
    parts = (_templates.fill(f"skeletons/product_{name}.cl", values) for name in names)
    return _templates.program(macros, *parts)
