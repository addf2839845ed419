"""An operation made from a user's OpenCL C: the only text of theirs that reaches a kernel."""

import hashlib
import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _ctypes, _templates
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Form, c_expression, form_of
from gpuarray.kernels._operations import COSTLY, Op

MOST_PARAMETERS = len(ascii_lowercase)  # an operation names its operands by letter
TYPE_NAMES = {C_TYPE[dtype]: dtype for dtype in dt.ALL if dtype not in (dt.BOOL, dt.FLOAT16)}
TYPE_NAMES["bool"] = dt.BOOL
# What the compiler's messages call the user's text, and the copy that tests for a fraction.
TEXT_FILE, FRACTION_FILE = "expression", "fraction_test"

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_RETURN = re.compile(r"\breturn\b([^;]*)")
_FINAL_RETURN = re.compile(r"(?:^|[;}]|\belse)\s*return\b[^;{}]*;?\s*$")
_LINE_DIRECTIVE = re.compile(r'#line 1 "(\w+)"')
_CAPITALS = re.compile(r"\b[A-Z][A-Z0-9_]+\b")
_OPENCL_MACRO = re.compile(
    r"(?:M|FLT|DBL|FP|CL|CLK|HUGE|CHAR)_.*|.*_(?:MAX|MIN)|NAN|INFINITY|MAXFLOAT"
)


class Source(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    text: str  # an expression, or statements that return

    @property
    def code(self) -> str:
        return _COMMENT.sub(" ", self.text)

    def check(self) -> None:
        """Refuse what a compiler would accept, and turn into wrong numbers."""
        if "#" in self.code:
            raise ValueError(
                "elementwise: a preprocessor directive would affect the work that this function "
                "is fused with; declare a constant in the function's body instead"
            )
        if not _RETURN.search(self.code):
            if not self.code.strip():
                raise ValueError("elementwise: the expression is empty")
            if ";" in self.code.rstrip().removesuffix(";"):
                raise ValueError("elementwise: the body has several statements, but no return")
        elif not _FINAL_RETURN.search(self.code):
            raise ValueError(
                "elementwise: the body must end with a return outside any braces or condition, "
                "so that every element gets a value"
            )


def custom_form(source: Source, inputs: Sequence[DType], common: DType, output: DType) -> Form:
    """`source` at fixed dtypes. Its `T` is the type `common`; float16 is computed as float."""
    returned = "bool" if output is dt.BOOL else C_TYPE[dt.accumulator(output)]
    rest = _after_name(source, inputs, common, TEXT_FILE, source.text)
    function = f"{source.name}_{hashlib.sha256((returned + rest).encode()).hexdigest()[:16]}"
    arguments = ", ".join(
        _ctypes.cast(f"${letter}", dtype, dt.accumulator(dtype))
        for letter, dtype in zip(ascii_lowercase, inputs, strict=False)
    )
    call = _ctypes.cast(f"{function}({arguments})", dt.accumulator(output), output)
    words = dict.fromkeys(_CAPITALS.findall(" ".join([*source.parameters, source.code])))
    own = [word for word in words if not _OPENCL_MACRO.fullmatch(word)]
    lines = [
        f"#ifndef HAS_{function}",  # two forms may share one function, and meet in one kernel
        f"#define HAS_{function}",
        f"INLINE {returned} {function}",
        # The user's variables may have the names of a skeleton's macros.
        *(f'#pragma push_macro("{word}")\n#undef {word}' for word in own),
        rest,
        *(f'#pragma pop_macro("{word}")' for word in own),
        "#endif\n\n",
    ]
    operators, calls = (len(re.findall(p, source.code)) for p in (r"[-+*/?]", r"\w\s*\("))
    cost = min(1 + operators + COSTLY * calls, 4 * COSTLY)
    op = Op(source.name, {"biuefc": call}, cost, definitions="\n".join(lines))
    return form_of(op, tuple(inputs), output)


def fraction_test(source: Source, inputs: Sequence[DType], common: DType) -> str:
    """A copy of the function that compiles only if it returns integers, as `|` takes no others."""
    code = source.code
    tested = _RETURN.sub(r"return 0 | (\1)", code if _RETURN.search(code) else f"return {code};")
    return f"long {FRACTION_FILE}{_after_name(source, inputs, common, FRACTION_FILE, tested)}"


def trial_program(form: Form, test: str) -> str:
    """A program whose kernel `trial` builds if the user's text is valid. It is never launched."""
    operands = [f"x{n}" for n in range(len(form.inputs))]
    values: dict[str, str | list[str]] = {
        "result": C_TYPE[form.output],
        "operands": [
            f"const {C_TYPE[dtype]} {name} = *(global {C_TYPE[dtype]} *)data;"
            for dtype, name in zip(form.inputs, operands, strict=True)
        ],
        "call": c_expression(form, operands),
    }
    kernel = _templates.fill("skeletons/trial.cl", values)
    return _templates.program({}, form.op.definitions, test, kernel)


def renumbered(log: str, program: str) -> str:
    """A compiler's log with the places that `#line` gives, which NVIDIA's compiler ignores."""
    directives = enumerate(map(_LINE_DIRECTIVE.fullmatch, program.splitlines()), 1)
    files = {number: found[1] for number, found in directives if found}

    def place(found: re.Match[str]) -> str:
        start = max((number for number in files if number < int(found[1])), default=None)
        return found[0] if start is None else f"{files[start]}:{int(found[1]) - start}:"

    return re.sub(r"<kernel>:(\d+):", place, log)


def _after_name(
    source: Source, inputs: Sequence[DType], common: DType, file: str, text: str
) -> str:
    """A function's parameters and body, in which `text` has its own line numbers."""
    parameters = ", ".join(
        f"{C_TYPE[dt.accumulator(dtype)]} {name}"
        for dtype, name in zip(inputs, source.parameters, strict=True)
    )
    body = f'#line 1 "{file}"\n{text}\n    ;'
    if not _RETURN.search(_COMMENT.sub(" ", text)):
        body = f"    return\n{body}"
    common_type = C_TYPE[dt.accumulator(common)]
    return f'({parameters}) {{\n    typedef {common_type} T;\n{body}\n}}\n#line 1 "generated"'
