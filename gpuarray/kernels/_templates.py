"""Reading the .cl files, filling them in, and adding the library functions that they call."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from string import Template

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels._ctypes import type_names
from gpuarray.runtime._exit import allow_imports

# A file of library/ names the dtypes for which its definitions exist, in a line "// Types: ...".
_TYPES: Mapping[str, tuple[DType, ...]] = {
    "none": (dt.BOOL,),
    "integer": dt.INTEGERS,
    "real": (dt.FLOAT32, dt.FLOAT64),
    "complex": (dt.COMPLEX64, dt.COMPLEX128),
}
_FOLDER = Path(__file__).parent
_TYPES_LINE = re.compile(r"^// Types: (.*)", re.MULTILINE)
_DEFINED_NAME = re.compile(r"^(?:(?:NO)?INLINE .*?(\w+)\(|} (\w+);)", re.MULTILINE)
_COMMENT = re.compile(r"//.*")
_WORD = re.compile(r"\w+")


# PoCL miscompiles calls in a kernel with barriers. And if a function that it hasn't inlined always
# gets the same local array, all work-groups share that array. Mesa miscompiles forced inlining.
_INLINING = (
    "#ifdef POCL_DEVICE_ADDRESS_BITS",
    "#define INLINE static inline __attribute__((always_inline))",
    "#else",
    "#define INLINE static inline",
    "#endif",
    "#if defined(POCL_DEVICE_ADDRESS_BITS) && GROUP != 1",
    "#define NOINLINE INLINE",
    "#else",
    "#define NOINLINE static __attribute__((noinline))",
    "#endif",
)


def fill(path: str, values: Mapping[str, str | Iterable[str]]) -> str:
    """Fill a template. A placeholder alone on its line takes a list of lines, and indents them."""
    lines = []
    for line in _read(path).splitlines():
        alone = re.fullmatch(r"( *)\$(\w+)", line)
        if alone is None:
            lines.append(Template(line).substitute(values))
        elif block := values[alone[2]]:
            text = block if isinstance(block, str) else "\n".join(block)
            lines.append(textwrap.indent(text, alone[1]))
    return "\n".join(lines)


def type_values(dtype: DType) -> dict[str, str]:
    """The placeholders of a template that is written once for several dtypes."""
    values = type_names(dtype)
    if dtype.kind in "fc":
        info = np.finfo(dtype)
        suffix = "f" if info.bits == 32 else ""
        values["F"] = suffix  # of a literal
        values["TINY"] = f"0x1p{info.minexp}{suffix}"  # the smallest normal number
        values["HUGE"] = f"0x1p{-info.minexp}{suffix}"  # its inverse
    return values


def program(macros: Mapping[str, int | str], *parts: str, first: str = "") -> str:
    """Join the parts of a program, after its macros, `first` and the library definitions that
    they need."""
    body = "\n\n".join(parts)
    needed: dict[str, str] = {}
    _require(body, needed)
    text = first + "\n\n".join([*needed.values(), body])
    header = ["#pragma OPENCL FP_CONTRACT OFF"]  # a*b + c must round twice, as in NumPy
    if "double" in _COMMENT.sub("", text):
        header.append("#pragma OPENCL EXTENSION cl_khr_fp64 : enable")
    header += [f"#define {name} {value}" for name, value in macros.items()]
    header += _INLINING
    if macros.get("GROUP") == 1:
        # A lone work-item waits for nobody. A barrier would keep its variables out of registers,
        # and PoCL's compiler gets some code around barriers wrong.
        header += ["#undef barrier", "#define barrier(fences)"]
    return "\n".join([*header, "", text, ""])


def _require(code: str, needed: dict[str, str], caller: str = "") -> None:
    library = _library()
    for word in _WORD.findall(_COMMENT.sub("", code)):
        if word in library and word not in needed and word != caller:
            _require(library[word], needed, word)
            needed[word] = library[word]


@cache
def _library() -> dict[str, str]:
    """Every definition in library/ by name. Blank lines separate the definitions."""
    definitions: dict[str, str] = {}
    for file in sorted(_file("library").iterdir()):
        (kinds,) = _TYPES_LINE.findall(file.read_text(encoding="utf-8"))
        for dtype in (dtype for kind in kinds.split(", ") for dtype in _TYPES[kind]):
            for text in fill(f"library/{file.name}", type_values(dtype)).split("\n\n"):
                defined = _DEFINED_NAME.search(text)
                assert defined is not None, text
                name = defined[1] or defined[2]
                first = definitions.setdefault(name, text)
                assert first == text, f"library/ defines {name} twice"
    return definitions


@cache
def _read(path: str) -> str:
    """A template with its name in place of the opening comment, which describes placeholders."""
    text = _file(path).read_text(encoding="utf-8")
    return f"// {path}\n" + text.partition("\n\n")[2]


def _file(path: str) -> Path:
    allow_imports()
    return _FOLDER / path
