"""The factorisation skeletons: panels for blocked algorithms, and small matrices as a whole.

Each function gives a program and its launch. A struct starts with the offsets of the kernel's
arrays, which `primitives.launch_on` adds.
"""

from functools import lru_cache
from typing import TypeAlias

from gpuarray._dtypes import DType, Shape
from gpuarray.kernels import _templates
from gpuarray.kernels._plan import (
    PLANS_KEPT,
    SOURCES_KEPT,
    WARP,
    Launch,
    ceil_divide,
    group_size,
    groups_at_once,
    largest_group,
    local_room,
    power_of_two,
    product_work,
)
from gpuarray.runtime._capabilities import Capabilities

Kernel: TypeAlias = tuple[str, Launch]

_FEW_ROWS = 64  # a matrix with no more takes a warp
_LARGEST_TEAM = 1024
_ROWS_FOR_LARGEST_TEAM = 1024
_SIDES_PER_GROUP = 8
_MOST_REGISTER_BYTES = 512
_MOST_REGISTER_SIDE = 8
_ROTATED_SIDES = 4, 8, 16, 24, 32
_ROTATION_WORK = 200  # for each cube of a side
_ROWS_PER_GROUP = 256
_ROWS_OF_A_LONE_GROUP = 1024  # up to here, that is quicker than a launch for each reflection
_GROUPS_PER_UNIT = 2


def panel_width(dtype: DType, device: Capabilities) -> int:
    """The widest whose kernels have room in local memory."""
    return 32 if 2200 * dtype.itemsize <= local_room(device) else 16


def reflection_width(columns: int, device: Capabilities) -> int:
    """Of a panel. A GPU gains more from fewer launches than a wider one costs it."""
    return 64 if columns > 32 and device.kernel_shape == "gpu" else 32


def fits_registers(dtype: DType, side: int) -> bool:
    return side <= _MOST_REGISTER_SIDE and side * side * dtype.itemsize <= _MOST_REGISTER_BYTES


def can_rotate(dtype: DType, side: int, device: Capabilities) -> bool:
    held = _rotated_side(side)
    return side <= held and 3 * held * (held + 3) * dtype.itemsize <= local_room(device)


@lru_cache(PLANS_KEPT)
def eliminate_panel(
    dtype: DType, shape: Shape, step: int, side: int, device: Capabilities
) -> Kernel:
    """For panels of this shape, in matrices with dense columns of `side` elements, `step` apart."""
    stack, rows, width = shape
    team = _team(side, device)
    if rows >= _ROWS_FOR_LARGEST_TEAM and team > 1:
        team = min(_LARGEST_TEAM, largest_group(device))
    source = _source("panel", dtype, team, WIDTH=panel_width(dtype, device))
    fields = step, side, side, rows, width
    return source, _launch("eliminate_panel", stack, team, fields, dtype, rows * width**2, device)


@lru_cache(PLANS_KEPT)
def substitute(
    dtype: DType, forward: bool, shape: Shape, step: int, side: int, device: Capabilities
) -> Kernel:
    """For right-hand sides of this shape, in the same matrices as the triangle."""
    stack, width, count = shape
    team, groups = _team(side, device), ceil_divide(count, _SIDES_PER_GROUP)
    macros = {"FORWARD": int(forward), "COLUMNS": _SIDES_PER_GROUP}
    source = _source("substitute", dtype, team, WIDTH=panel_width(dtype, device), **macros)
    fields, work = (step, side, width, count, groups), _SIDES_PER_GROUP * width**2
    return source, _launch("substitute", stack * groups, team, fields, dtype, work, device)


def solve_small(
    dtype: DType, shape: Shape, matrices: Shape, sides: Shape, device: Capabilities
) -> Kernel:
    """For solutions of this shape, from inputs with these strides."""
    stack, side, count = shape
    team = min(group_size(device), 128)
    fields, work = (*matrices, *sides, stack, count), team * side**2 * (side + count)
    launch = _launch("solve_small", ceil_divide(stack, team), team, fields, dtype, work, device)
    return _source("small", dtype, team, SIDE=side), launch


@lru_cache(PLANS_KEPT)
def cholesky_panel(dtype: DType, shape: Shape, side: int, device: Capabilities) -> Kernel:
    """For panels of this shape, in dense matrices with `side` rows."""
    stack, rows, width = shape
    most = panel_width(dtype, device)
    team, groups = _team(side, device), max(1, ceil_divide(rows - width, most))
    fields, work = (side * side, side, rows, width, groups), 2 * most**3
    launch = _launch("cholesky_panel", stack * groups, team, fields, dtype, work, device)
    return _source("cholesky", dtype, team, WIDTH=most), launch


@lru_cache(PLANS_KEPT)
def reflect_panel(
    dtype: DType, shape: Shape, steps: int, strides: Shape, device: Capabilities
) -> tuple[str, tuple[Launch, ...], int]:
    """The launches for panels of this shape, and the elements of each matrix's notes.

    `strides` are those between the matrices of each array, and then between a panel's rows.
    """
    stack, rows, width = shape
    most, team = reflection_width(strides[-1], device), _team(rows, device)
    wanted = max(1, device.compute_units * _GROUPS_PER_UNIT // stack)
    chunk = ceil_divide(rows, wanted * _ROWS_PER_GROUP) * _ROWS_PER_GROUP
    chunk = rows if rows <= _ROWS_OF_A_LONE_GROUP else chunk
    groups = ceil_divide(rows, chunk)
    spans = [(0, steps)] if groups == 1 else [(turn, turn) for turn in range(steps + 1)]
    fields = *strides, rows, width, steps, chunk, groups
    work = 8 * chunk * most * (steps if groups == 1 else 1)
    launches = tuple(
        _launch("reflect_panel", stack * groups, team, (*span, *fields), dtype, work, device)
        for span in spans
    )
    return _source("reflect", dtype, team, WIDTH=most), launches, 2 * (groups + 1) * most


def rotate_to_diagonal(
    dtype: DType, hermitian: bool, shape: Shape, strides: Shape, device: Capabilities
) -> Kernel:
    stack, side, _ = shape
    held = _rotated_side(side)
    team = min(_team(_FEW_ROWS + 1, device), max(WARP, power_of_two(held * held // 4)))
    alone = held == _ROTATED_SIDES[0]
    together = team if alone else 1  # the matrices of a work-group
    groups, work = ceil_divide(stack, together), _ROTATION_WORK * held**3 * together
    fields = *strides, side, stack
    launch = _launch("rotate_to_diagonal", groups, team, fields, dtype, work, device)
    macros = {"SIDE": held, "HERMITIAN": int(hermitian), "ALONE": int(alone)}
    return _source("rotate", dtype, team, **macros), launch


def _rotated_side(side: int) -> int:
    return next((held for held in _ROTATED_SIDES if side <= held), _ROTATED_SIDES[-1])


def _team(rows: int, device: Capabilities) -> int:
    if device.kernel_shape != "gpu":
        return 1
    return min(group_size(device), WARP) if rows <= _FEW_ROWS else group_size(device)


def _launch(
    name: str, groups: int, team: int, fields: Shape, dtype: DType, work: int, device: Capabilities
) -> Launch:
    most = groups_at_once(product_work(dtype, work), device)
    return Launch(name, groups, team, fields, groups_at_once=most)


@lru_cache(SOURCES_KEPT)
def _source(skeleton: str, dtype: DType, team: int, **macros: int) -> str:
    values = _templates.type_values(dtype)
    parts = (_templates.fill(f"skeletons/factor_{n}.cl", values) for n in ("common", skeleton))
    macros |= {"GROUP": team, "PARTS": 2 if dtype.kind == "c" else 1}
    return _templates.program(macros, *parts)
