"""The general kernels' source. They run small work from instructions that are their arguments, so
a new expression compiles nothing, and many statements share a launch."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _addressing, _ctypes, _general_cases, _reduce_source, _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Form, c_expression
from gpuarray.kernels._general_cases import FAMILIES, takes_vectors
from gpuarray.kernels._index_operations import LOAD_IF
from gpuarray.kernels._operations import GATHER
from gpuarray.kernels._plan import RUN, group_size, largest_group
from gpuarray.kernels._reduce import CPU_LANES
from gpuarray.kernels._reducers import Reducer
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import Engine
from gpuarray.runtime._notices import announced

BUFFERS = 16  # that a launch can name
IN_VECTORS = 1 << 28  # in a header: the operands are as `in_vectors` needs them
_VECTOR_BYTES = 64
_MOST_ARGUMENT_BYTES = 4096
_NVIDIA_ITEMS = 512  # in a work-group; other GPUs allow so long a kernel fewer
_SLACK = 4  # words that a kernel reads beyond the last instruction
# OpenCL's long functions, with their numbers of operands. All cases share one copy of each.
_LONG_FUNCTIONS = dict.fromkeys(["exp", "log", "log1p", "sin", "cos", "sinh", "cosh"], 1)
_LONG_FUNCTIONS |= dict.fromkeys(["atan2", "hypot", "pow", "fmod"], 2)
_LONG_COMPLEX = "arcs|atanh|cis|cos|exp|log|quotient|sin|sqrt|tanh"
# The library's long functions, of which many cases then share one copy too.
_SHARED = re.compile(rf"^INLINE(?= \w+ (({_LONG_COMPLEX})_\w+2|raised_\w+)\()", re.M)
_MOST_CASES = 24
_TABLES = {GATHER: 2, LOAD_IF: 3}  # which view is one
# C between a dtype and general.cl's `value_t`, for which # stands.
_UNPACKED = {
    dt.FLOAT32: "as_float((uint)#.low)",
    dt.FLOAT64: "as_double(#.low)",
    dt.COMPLEX64: "(float2)(as_float((uint)#.low), as_float((uint)(#.low >> 32)))",
    dt.COMPLEX128: "(double2)(as_double(#.low), as_double(#.high))",
}
_PACKED = {
    dt.FLOAT32: "y.low = as_uint(value);",
    dt.FLOAT64: "y.low = as_ulong(value);",
    dt.COMPLEX64: "y.low = JOINED(as_uint(value.x), as_uint(value.y));",
    dt.COMPLEX128: "y.low = as_ulong(value.x); y.high = as_ulong(value.y);",
}


class General(NamedTuple):
    source: str
    name: str
    group_size: int


def words_of_launch(device: Capabilities) -> int:
    """The 32-bit words that instructions may take. One more ends them."""
    return _struct_bytes(device) // 4 - _SLACK


def struct_words(device: Capabilities) -> int:
    return _struct_bytes(device) // 8


def _struct_bytes(device: Capabilities) -> int:
    return (min(device.argument_bytes, _MOST_ARGUMENT_BYTES) - 8 * BUFFERS) // 64 * 64


def widest_group(device: Capabilities) -> int:
    if device.kernel_shape != "gpu":
        return 1
    most = _NVIDIA_ITEMS if device.nvidia_generation > 1 else group_size(device)
    return min(most, largest_group(device))


def largest_team(device: Capabilities) -> int:
    """Of a short reduction. Its members may be more than the work-items."""
    return group_size(device) if device.kernel_shape == "gpu" else CPU_LANES


def built(engine: Engine, family: int) -> General:
    """A family's kernel, with the most work-items that the device turns out to allow it."""
    device = engine.device._capabilities  # the engine's may be lowered for another kernel

    def attempt() -> General:
        general = general_kernel(family, device, widest_group(engine.capabilities))
        with announced(f"building a general kernel for {device.name}, once on this machine"):
            engine.programs.kernel(general.source, general.name, _struct_bytes(device))
        return general

    return engine.fitting(attempt)


@lru_cache(64)
def general_kernel(family: int, device: Capabilities, size: int) -> General:
    numbers = {
        member: number
        for member, (families, number) in _general_cases.numbered(device.float64).items()
        if families >> family & 1
    }
    forms = {form: n for form, n in numbers.items() if isinstance(form, Form)}
    reducers = {reducer: n for reducer, n in numbers.items() if isinstance(reducer, Reducer)}
    gpu = device.kernel_shape == "gpu"
    largest = max((reducer.accumulator_bytes for reducer in reducers), default=16)
    macros = _addressing.common_macros(gpu, size, 32)
    macros |= {"GPU": int(gpu), "IN_VECTORS": IN_VECTORS, "RUN": RUN, "BUFFERS": BUFFERS}
    macros |= {"WIDE": int(any(dt.COMPLEX128 in form.inputs for form in forms))}
    macros |= {"REDUCES": int(bool(reducers)), "ACCUMULATOR_BYTES": largest}
    macros |= {"SLOTS": largest_team(device), "WORDS": _struct_bytes(device) // 4}
    for name in "FIRST_REDUCTION", "CONSTANT", "WIDTH_MASK", "TRUTH", "HALF":
        macros[name] = getattr(_general_cases, name)
    views = range(1 + max(len(form.inputs) for form in forms))
    name = f"general_{FAMILIES[family]}"
    texts, cases = _reductions(reducers, gpu)
    reals = (dt.FLOAT32, dt.FLOAT64)[: 1 + device.float64]
    values = {
        "name": name,
        "parameters": [f"global uchar *buffer{n}," for n in range(BUFFERS)],
        "share_buffers": [f"buffers[{n}] = buffer{n};" for n in range(BUFFERS)],
        "places": [f"PLACE(p{n}, {n})" for n in views],
        "rewind": [f"p{n}.offset = p{n}_offset;" for n in views],
        "moves": " ".join(f"MOVE(p{n})" for n in views),
        "fetches": [
            "const value_t x1 = fetch(p1, i);",
            *(f"const value_t x{n} = views > {n} ? fetch(p{n}, i) : y;" for n in views[2:]),
        ],
        "operations": _dispatch([(n, _operation(form, n)) for form, n in forms.items()]),
        "vectors": [_in_vectors(dtype, forms, gpu) for dtype in reals],
        "in_vectors": "".join(map(_if_in_vectors, reals)) + "i",
        **cases,
    }
    kernel = _templates.fill("skeletons/general.cl", values)
    functions = _shared_functions(reals)
    source = _templates.program(macros, *texts, kernel, first=functions)
    return General(_SHARED.sub("NOINLINE", source), name, size)


def _shared_functions(reals: Sequence[DType]) -> str:
    texts = []
    for name, count in _LONG_FUNCTIONS.items():
        for ctype in map(C_TYPE.__getitem__, reals):
            values = {"name": name, "T": ctype, "arguments": ", ".join("ab"[:count])}
            values["parameters"] = ", ".join(f"{ctype} {letter}" for letter in "ab"[:count])
            texts.append(_templates.fill("skeletons/general_function.cl", values))
        texts.append(f"#undef {name}\n#define {name} one_{name}\n")
    return "\n".join(texts)


def _dispatch(cases: Sequence[tuple[int, str]]) -> list[str]:
    """Short switches over rising numbers. Mesa nests a switch's cases, and crashes on many."""
    if len(cases) <= _MOST_CASES:
        return ["switch (number) {", *(text for _, text in cases), "}"]
    middle = len(cases) // 2
    lower, upper = _dispatch(cases[:middle]), _dispatch(cases[middle:])
    return [f"if (number < {cases[middle][0]}) {{", *lower, "} else {", *upper, "}"]


def _operation(form: Form, number: int) -> str:
    lines = []
    for n, dtype in enumerate(form.inputs, 1):
        ctype = C_TYPE[dtype]
        if _TABLES.get(form.op) == n:
            lines.append(
                f"const global {ctype} *v{n} = (global {ctype} *)p{n}.buffer + p{n}.offset;"
            )
        else:
            lines.append(
                f"const {ctype} v{n} = {_UNPACKED.get(dtype, '#.low').replace('#', f'x{n}')};"
            )
    value = c_expression(form, [f"v{n + 1}" for n in range(len(form.inputs))])
    return f"case {number}: {{ {' '.join(lines)} {_as_result(form.output, value)} break; }}"


def _if_in_vectors(dtype: DType) -> str:
    width = dtype.itemsize.bit_length() - 1
    call = f"in_vectors_{C_TYPE[dtype]}(number, p0, p1, p2, i, across, length)"
    return f"(p0.kind & WIDTH_MASK) == {width} ? {call} : "


def _in_vectors(dtype: DType, forms: dict[Form, int], gpu: bool) -> str:
    lanes = range(_VECTOR_BYTES // dtype.itemsize)
    operations = [
        f"case {number}: y = {c_expression(form, ['x1', 'x2'])}; break;"
        for form, number in forms.items()
        if takes_vectors(form) and form.output in (dtype, dt.UINT64)
    ]
    values = {
        "T": C_TYPE[dtype],
        "Bits": _ctypes.type_names(dtype)["U"],
        "N": str(len(lanes)),
        "gathered": ", ".join(f"x[{k}L * place.step]" for k in lanes),
        "scattered": [f"x[{k}L * p0.step] = y.s{k:x};" for k in lanes],
        "operations": operations,
    }
    return _templates.fill(f"skeletons/general_{'packs' if gpu else 'vectors'}.cl", values)


def _as_result(dtype: DType, value: str) -> str:
    return f"const {C_TYPE[dtype]} value = {value}; {_PACKED.get(dtype, 'y.low = value;')}"


def _reductions(reducers: dict[Reducer, int], gpu: bool) -> tuple[list[str], dict[str, list[str]]]:
    """The definitions and the cases. Reducers that differ only in their results share the rest."""
    texts: list[str] = []
    cases: dict[str, list[str]] = {"starts": [], "merges": [], "results": []}
    alike: dict[str, list[Reducer]] = {}
    for reducer in reducers:
        alike.setdefault(reducer.source, []).append(reducer)
    for first, *others in alike.values():
        x, ctype = f"_{reducers[first]}", C_TYPE[first.input]
        texts.append(_reduce_source.renamed(_reduce_source.Output(first, first.output), x))
        # Unrolling takes long to build, so it is kept for the sums that loops spend their time in.
        unroll = "4" if gpu and first.name == "sum" and first.input.kind == "f" else "1"
        values = {"X": x, "T": ctype, "unroll": unroll}
        texts.append(_templates.fill("skeletons/general_member.cl", values))
        labels = " ".join(f"case {reducers[reducer]}:" for reducer in (first, *others))
        accs = f"((local acc_t{x} *)slots)"
        row = f"(global {ctype} *)p1.buffer + p1.offset, p1.step"
        total = f"total_of_member{x}({row}, member, team, length)"
        cases["starts"].append(f"{labels} {accs}[slot] = {total}; break;")
        merged = f"merge{x}({accs}[slot], {accs}[slot + distance])"
        cases["merges"].append(f"{labels} {accs}[slot] = {merged}; break;")
        for reducer in first, *others:
            total = f"const {C_TYPE[reducer.output]} total = conclude{x}({accs}[slot]);"
            body = (
                f"const long divisor = p2.low; {total} {_as_result(reducer.output, reducer.scaled)}"
            )
            cases["results"].append(f"case {reducers[reducer]}: {{ {body} break; }}")
    return texts, cases
