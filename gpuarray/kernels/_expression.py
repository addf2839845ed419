"""An expression's structure, and the C function that computes one element of it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from string import Template, ascii_lowercase
from typing import Any, TypeAlias, TypeVar

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _ctypes
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._operations import CAST, CONSTANT, COPY, LOAD, RANGE, TABLE, Op

SOURCES_KEPT = 1024
_Item = TypeVar("_Item", bound=Hashable)


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """An operation at fixed dtypes. `form_of` makes one of each, so they hash by identity."""

    op: Op
    inputs: tuple[DType, ...]
    output: DType
    cost: int


@cache
def form_of(op: Op, inputs: tuple[DType, ...], output: DType) -> Form:
    complex_math = op.cost > 1 and any(dtype.kind == "c" for dtype in inputs)
    return Form(op, inputs, output, op.cost * (4 if complex_math else 1))


@dataclass(frozen=True, eq=False)
class _Total(Op):
    number: int = 0


@cache
def total(number: int, dtype: DType) -> Form:
    """A leaf for what an earlier pass of a reduction's kernel found, as its output `number`."""
    return form_of(_Total("total", {}, number=number), (), dtype)


# A form, then the positions of its operands among the steps. The results come first. No value,
# size or offset is part of a step, so the steps serve as a cache key.
Step: TypeAlias = tuple[Any, ...]
Steps: TypeAlias = tuple[Step, ...]


def operands_first(
    roots: Iterable[_Item], operands: Callable[[_Item], Sequence[_Item]]
) -> Iterator[_Item]:
    """Each item of a graph once, after its operands, depth first and without recursion."""
    done: set[_Item] = set()
    stack = list(roots)[::-1]
    while stack:
        item = stack[-1]
        waiting = [operand for operand in operands(item) if operand not in done]
        if waiting:
            stack += reversed(waiting)
        elif stack.pop() not in done:
            done.add(item)
            yield item


def c_expression(form: Form, operands: Sequence[str]) -> str:
    """C for one operation on the variables `operands`."""
    if form.op is CAST:
        return _ctypes.cast(operands[0], form.inputs[0], form.output)
    dtype = form.inputs[form.op.typed_by]
    by_kind = {kind: text for kinds, text in form.op.forms.items() for kind in kinds}
    through_float = dtype is dt.FLOAT16 and "e" not in by_kind
    kind = "e" if dtype is dt.FLOAT16 and not through_float else dtype.kind
    if through_float:
        operands = [
            f"widen_half({name})" if given is dt.FLOAT16 else name
            for name, given in zip(operands, form.inputs, strict=True)
        ]
    names = _ctypes.type_names(dt.FLOAT32 if through_float else dtype)
    names.update(zip(ascii_lowercase, operands, strict=False))
    text = Template(by_kind[kind]).substitute(names)
    return f"narrow_half({text})" if through_float and form.output is dt.FLOAT16 else text


def _declaration(form: Form, name: str) -> str:
    ctype = C_TYPE[form.output]
    return f"const global {ctype} *{name}" if form.op is TABLE else f"const {ctype} {name}"


class Expression:
    """The parts of a kernel's source that follow from the steps alone."""

    def __init__(self, steps: Steps, results: int) -> None:
        self._steps = steps
        forms: list[Form] = [step[0] for step in steps]
        self.cost = sum(form.cost for form in forms if form.inputs)
        self.results = [form.output for form in forms[:results]]
        # Leaves are numbered in the order of the steps, in which the caller passes them.
        self.inputs: list[Form] = []
        self.constant_words: list[str] = []
        self._leaves: dict[int, str] = {}
        self.totals = {n: f.op.number for n, f in enumerate(forms) if isinstance(f.op, _Total)}
        self.definitions = "".join(dict.fromkeys(form.op.definitions for form in forms))
        for index, form in enumerate(forms):
            if form.op is CONSTANT:
                name = f"constant{len(self.constant_words)}"
                self._leaves[index] = _ctypes.read_constant(name, form.output)
                self.constant_words += _ctypes.constant_words(name, form.output)
            elif form.op in (LOAD, RANGE, TABLE):
                # A view can show any byte as a bool.
                normalise = " != 0" if form.output is dt.BOOL and form.op is LOAD else ""
                self._leaves[index] = f"x{len(self.inputs)}{normalise}"
                self.inputs.append(form)
            elif index in self.totals:
                self._leaves[index] = f"total{self.totals[index]}"

    def name(self, prefix: str) -> str:
        """A kernel name that lists the first few operations."""
        forms = (self._steps[index][0] for index in self._below(range(len(self.results))))
        names = dict.fromkeys(form.op.name for form in forms if form.inputs and form.op is not COPY)
        return "_".join([prefix, *list(names)[:4]])

    def totals_for(self, results: Iterable[int]) -> list[int]:
        """The outputs whose totals some results need."""
        return sorted(self.totals[n] for n in self._below(results) if n in self.totals)

    def function(self, *, returning: bool) -> str:
        """`compute(args, inputs...)`: it stores results by pointer, but may return the first."""
        ctype = C_TYPE[self.results[0]] if returning else "void"
        stored = range(returning, len(self.results))
        return self.definitions + self.part("compute", ctype, range(returning), stored)

    def part(self, name: str, ctype: str, returned: Sequence[int], stored: Sequence[int]) -> str:
        """A function for some of the results. Several that it returns are a struct's members."""
        parameters = ["const args_t args"]
        parameters += [_declaration(form, f"x{n}") for n, form in enumerate(self.inputs)]
        order = self._below([*returned, *stored])
        for index in sorted((n for n in order if n in self.totals), key=self.totals.__getitem__):
            parameters.append(_declaration(self._steps[index][0], self._leaves[index]))
        names: dict[int, str] = {}
        lines: list[str] = []
        for index in order:
            form, *operands = self._steps[index]
            if form.op is COPY:  # so that graphs that differ only in copies share a program
                names[index] = names[operands[0]]
                continue
            names[index] = f"v{len(lines)}"
            value = self._leaves.get(index) or c_expression(form, [names[i] for i in operands])
            lines.append(f"{_declaration(form, names[index])} = {value};")
        for n in stored:
            parameters.append(f"private {C_TYPE[self.results[n]]} *y{n}")
            lines.append(f"*y{n} = {names[n]};")
        values = ", ".join(names[n] for n in returned)
        if len(returned) > 1:
            lines += f"const {ctype} values = {{{values}}};", "return values;"
        elif ctype != "void":
            lines.append(f"return {values or 0};")
        body = "".join(f"    {line}\n" for line in ["forbid_contraction_float(0);", *lines])
        return f"INLINE {ctype} {name}({', '.join(parameters)}) {{\n{body}}}"

    def _below(self, results: Iterable[int]) -> list[int]:
        return list(operands_first(results, lambda index: self._steps[index][1:]))


expression_of = lru_cache(SOURCES_KEPT)(Expression)
