"""How a kernel finds its operands: the C that does it, and the arguments that it reads.

A kernel walks one inner axis, along which each operand has a step, and groups of outer axes.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels._axes import Axis, count
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Expression
from gpuarray.kernels._integers import reciprocal
from gpuarray.kernels._operations import RANGE, TABLE
from gpuarray.runtime._capabilities import Capabilities

PACK_BYTES = 16  # the widest access that GPUs have
# The expression is compiled once for each lane, and packs live in registers.
_MOST_UNROLLED_COST = 192
_MOST_PACKED_BYTES = 256
# Leaves room for an index to run a work-group's packs past its end.
_MOST_32_BIT_INDEX = 2**31 - 2**20
_WORDS = {1: "uchar", 2: "ushort", 4: "uint", 8: "uint2", 16: "uint4", 32: "uint8"}
_WORDS |= {64: "uint16", 128: "ulong16"}

KnownSteps = tuple[int | None, ...]


class Operand(NamedTuple):
    name: str
    dtype: DType
    step: str
    is_range: bool  # its value is its own offset
    is_table: bool  # its value is its own address
    is_output: bool

    def at(self, index: str) -> str:
        moved = {"0": "0", "1": index}.get(self.step, f"{index} * {self.step}")
        return f"{self.name} + {moved}" if self.is_range else f"{self.name}[{moved}]"


def known_steps(inner: Axis) -> KnownSteps:
    """The steps that are compiled in; any other is an argument."""
    return tuple(int(step) if abs(step) <= 1 else None for step in inner.strides)


def operand_names(inputs: int, outputs: int) -> list[str]:
    return [f"in{n}" for n in range(inputs)] + [f"out{n}" for n in range(outputs)]


def index_bits(axes: Sequence[Axis], capabilities: Capabilities) -> int:
    """32 where every count and relative offset fits, because GPUs emulate 64-bit arithmetic."""
    if capabilities.kernel_shape != "gpu":
        return 64
    reaches = zip(
        *([(a.size - 1) * abs(stride) for stride in a.strides] for a in axes), strict=True
    )
    return 32 if all(n <= _MOST_32_BIT_INDEX for n in [count(axes), *map(sum, reaches)]) else 64


def pack_lanes(
    expression: Expression, steps: KnownSteps, outputs: Sequence[DType], width: int = PACK_BYTES
) -> int:
    """Elements in a pack: a power of two that gives the widest moving operand `width` bytes."""
    sizes = _packed_sizes(expression, steps, outputs)
    lanes = width // max(sizes, default=4)
    while lanes > 1 and lanes * sum(sizes) > _MOST_PACKED_BYTES:
        lanes //= 2
    return affordable_lanes(expression, lanes)


def can_pack(
    expression: Expression, steps: KnownSteps, outputs: Sequence[DType], lanes: int
) -> bool:
    """Whether packs of this many elements fit the registers, and compile quickly enough."""
    fits = lanes * sum(_packed_sizes(expression, steps, outputs)) <= 2 * _MOST_PACKED_BYTES
    return lanes == 1 or (fits and lanes * expression.cost <= 2 * _MOST_UNROLLED_COST)


def _packed_sizes(expression: Expression, steps: KnownSteps, outputs: Sequence[DType]) -> list[int]:
    moving = zip(expression.inputs, steps, strict=False)
    sizes = [form.output.itemsize for form, step in moving if step != 0 and form.op is not RANGE]
    return sizes + [dtype.itemsize for dtype in outputs]


def affordable_lanes(expression: Expression, lanes: int) -> int:
    """Halve `lanes` until that many copies of the expression compile quickly."""
    while lanes > 1 and lanes * expression.cost > _MOST_UNROLLED_COST:
        lanes //= 2
    return lanes


def head_mask(length: int, lanes: int) -> int:
    """Only long rows are worth a short first pack that aligns the others."""
    return (lanes - 1) * (length > 256 * lanes)


def pack_fields(length: int, lanes: int, bits: int) -> dict[str, int]:
    """The packs in a row."""
    mask = head_mask(length, lanes)
    return {
        "head_mask": mask,
        **divider_fields("packs", (length + mask + lanes - 1) // lanes, bits),
    }


def divider_fields(name: str, divisor: int, bits: int) -> dict[str, int]:
    """What `divide_index` needs to divide by `divisor`."""
    shift = (divisor - 1).bit_length()
    return {name: divisor, f"{name}_multiplier": reciprocal(divisor, bits), f"{name}_shift": shift}


def struct(fields: Iterable[str], members: Iterable[str] = ()) -> str:
    """A kernel's arguments, then those of its edges. All are 64 bits wide, so none is padded."""
    lines = [*(f"long {name};" for name in fields), *members]
    return "typedef struct {\n" + "".join(f"    {line}\n" for line in lines) + "} args_t;"


def stride_fields(
    names: Sequence[str], inner: Axis, groups: Mapping[str, Sequence[Axis]], bits: int
) -> dict[str, int]:
    """The arguments that `Addressing.split` and `Addressing.pointers` read."""
    fields = {"length": inner.size}
    for name, stride, known in zip(names, inner.strides, known_steps(inner), strict=True):
        if known is None:
            fields[f"{name}_step"] = stride
    for group, axes in groups.items():
        for d, axis in enumerate(axes):
            if d > 0:
                fields |= divider_fields(f"{group}{d}_size", axis.size, bits)
            fields |= {f"{n}_{group}{d}": s for n, s in zip(names, axis.strides, strict=True)}
    return fields


class Addressing:
    """Writes the C that reaches the operands. `groups` counts the outer axes of each group."""

    def __init__(
        self,
        expression: Expression,
        outputs: Sequence[DType],
        steps: KnownSteps,
        groups: Mapping[str, int],
    ) -> None:
        kinds = [(f.output, f.op is RANGE, f.op is TABLE, False) for f in expression.inputs]
        kinds += [(dtype, False, False, True) for dtype in outputs]
        names = operand_names(len(expression.inputs), len(outputs))
        self._operands = [
            Operand(
                name, dtype, f"(index_t)args.{name}_step" if step is None else str(step), *flags
            )
            for name, (dtype, *flags), step in zip(names, kinds, steps, strict=True)
        ]
        self.inputs = self._operands[: len(expression.inputs)]
        self.outputs = self._operands[len(expression.inputs) :]
        self._constant_words = expression.constant_words
        self._groups = groups

    def argument_struct(self, fields: Iterable[str], members: Iterable[str] = ()) -> str:
        """Offsets, constants, then `fields`."""
        offsets = [f"{operand.name}_offset" for operand in self._operands]
        return struct([*offsets, *self._constant_words, *fields], members)

    def parameters(self) -> list[str]:
        return [f"{self._pointer(o)}{o.name}_buffer," for o in self._operands if not o.is_range]

    def split(self, group: str) -> list[str]:
        """Turn `rest` into the coordinates of a group's axes."""
        lines = []
        for d in reversed(range(1, self._groups[group])):
            lines += self._take_remainder(f"{group}{d}", f"{group}{d}_size")
        if self._groups[group]:
            lines.append(f"const index_t {group}0 = rest;")
        return lines

    def split_pack(self, group: str) -> list[str]:
        """Turn `rest` into `pack`, `row` and the row's coordinates."""
        if not self._groups[group]:
            return ["const index_t pack = rest, row = 0;"]
        return [
            *self._take_remainder("pack", "packs"),
            "const index_t row = rest;",
            *self.split(group),
        ]

    def pointers(self) -> list[str]:
        """Point each operand at its row, and load those that stay the same along it."""
        axes = [f"{group}{d}" for group, size in self._groups.items() for d in range(size)]
        lines = []
        for o in self._operands:
            moves = " + ".join(f"{axis} * (index_t)args.{o.name}_{axis}" for axis in axes)
            place = f"args.{o.name}_offset" + (f" + ({moves})" if moves else "")
            if o.is_range:
                lines.append(f"const long {o.name} = {place};")
            else:
                lines.append(f"{self._pointer(o)}{o.name} = {o.name}_buffer + {place};")
            if o.is_table:
                lines.append(f"{self._pointer(o)}{o.name}_value = {o.name};")
            elif self._is_fixed(o):
                lines.append(f"const {C_TYPE[o.dtype]} {o.name}_value = {o.at('0')};")
        return lines

    def head(self, *, by_inputs: bool = True) -> str:
        """Elements by which the row starts past a pack's boundary, in the operand to align."""
        for o in [*self.outputs, *self.inputs * by_inputs]:
            if o.step == "1" and not o.is_range:
                return f"(index_t)((size_t){o.name} / sizeof(*{o.name}) & args.head_mask)"
        return "0"

    def element_values(self) -> list[str]:
        """The arguments of `compute` for element i."""
        return [
            "args",
            *(f"{o.name}_value" if self._is_fixed(o) else o.at("i") for o in self.inputs),
        ]

    def scattered(self) -> str:
        """Whether an output can't store a pack in one access. `head` aligns the first output."""
        if any(o.step != "1" for o in self.outputs):
            return "true"
        # Wider elements are stored fast enough one by one.
        narrow = (o.name for o in self.outputs[1:] if o.dtype.itemsize <= 2)
        return (
            " || ".join(f"(size_t)({n} + first) / sizeof(*{n}) % LANES" for n in narrow) or "false"
        )

    def lane_values(self, spacing: str = "1") -> list[str]:
        """The arguments of `compute` for lane k of the packs."""
        values = ["args"]
        for o in self.inputs:
            if self._is_fixed(o):
                values.append(f"{o.name}_value")
            else:
                position = o.at(f"(first + k * {spacing})")
                values.append(position if o.is_range else f"{o.name}_pack.lane[k]")
        return values

    def load_packs(self, spacing: str = "1") -> list[str]:
        return [
            f"const pack_{C_TYPE[o.dtype]} {o.name}_pack = "
            f"load_{C_TYPE[o.dtype]}(&{o.at('first')}, {o.step} * {spacing});"
            for o in self._packed()
            if not o.is_output
        ]

    def output_packs(self) -> list[str]:
        return [f"pack_{C_TYPE[o.dtype]} {o.name}_pack;" for o in self.outputs]

    def store_packs(self, spacing: str = "1") -> list[str]:
        return [
            f"store_{C_TYPE[o.dtype]}(&{o.at('first')}, {o.step} * {spacing}, {o.name}_pack);"
            for o in self.outputs
        ]

    def pack_macros(self, lanes: int) -> dict[str, str]:
        return {f"WORD_{C_TYPE[o.dtype]}": _WORDS[lanes * o.dtype.itemsize] for o in self._packed()}

    def _packed(self) -> list[Operand]:
        return [o for o in self._operands if not (o.is_range or self._is_fixed(o))]

    @staticmethod
    def _is_fixed(operand: Operand) -> bool:
        return operand.step == "0" and not operand.is_output

    @staticmethod
    def _pointer(operand: Operand) -> str:
        return f"{'' if operand.is_output else 'const '}global {C_TYPE[operand.dtype]} *"

    @staticmethod
    def _take_remainder(name: str, divisor: str) -> list[str]:
        quotient = f"divide_index(rest, args.{divisor}_multiplier, args.{divisor}_shift)"
        return [
            f"const index_t {name}_rest = {quotient};",
            f"const index_t {name} = rest - {name}_rest * (index_t)args.{divisor};",
            f"rest = {name}_rest;",
        ]


def common_macros(gpu: bool, group_size: int, bits: int) -> dict[str, int | str]:
    index_type = C_TYPE[dt.INT32 if bits == 32 else dt.INT64]
    return {"GROUP": group_size, "INDEX_BITS": bits, "index_t": index_type, "NATIVE_HALF": int(gpu)}
