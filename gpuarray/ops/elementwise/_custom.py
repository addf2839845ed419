"""Users' own element-wise functions, written in OpenCL C."""

import re
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _custom
from gpuarray.kernels._expression import Form
from gpuarray.ops import _operands
from gpuarray.ops._operands import Operand
from gpuarray.ops.elementwise._results import evaluate, targets_of
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._device import Device

__all__ = ["elementwise"]

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class elementwise:
    """An element-wise function written in OpenCL C. It broadcasts and fuses like a built-in one.

    `parameters` names the inputs, separated by commas. They are promoted to one real dtype as in
    NumPy, and `T` is its C type; float16 is computed as float. An input declared with a C type,
    as in `"x, int n"`, has that type instead; complex numbers are `float2` or `double2`.

    `expression` gives the result, or is the body of a function that returns it. The result has
    the inputs' common dtype, or else `dtype`. Arithmetic is C's: `/` truncates integers, and
    `0.5` is a double where `0.5f` and `(T)0.5` aren't. The first call with new dtypes compiles
    the text, and raises ValueError with the compiler's message if it is wrong.

    >>> blend = gp.elementwise("a, b, t", "a + t * (b - a)")
    >>> blend(gp.asarray([0.0, 4.0]), 8, 0.25).tolist()
    [2.0, 5.0]
    >>> steps = gp.elementwise(
    ...     "n", "int k = 0; for (; n > 1; k++) n = n & 1 ? 3 * n + 1 : n / 2; return k;"
    ... )
    >>> steps(gp.asarray([6, 27])).tolist()
    [8, 111]
    """

    __module__ = "gpuarray"

    def __init__(
        self,
        parameters: str,
        expression: str,
        /,
        *,
        dtype: DTypeLike | None = None,
        name: str = "custom",
    ) -> None:
        for label, text in ("parameters", parameters), ("expression", expression), ("name", name):
            if not isinstance(text, str):
                raise TypeError(f"elementwise: {label} must be a string, not {type(text).__name__}")
        if not _NAME.fullmatch(name):
            raise ValueError(f"elementwise: the name {name!r} is not an identifier of C")
        declared = _parsed(parameters)
        self.__name__ = name
        self.nin = len(declared)
        self._parameters = parameters
        self._source = _custom.Source(name, tuple(declared), expression)
        self._source.check()
        self._declared = tuple(declared.values())
        self._dtype = None if dtype is None else dt.canonical(dtype)
        self._forms: dict[tuple[Any, ...], Form] = {}  # by the operands' promotion keys
        self._compiled: dict[tuple[Any, ...], Form] = {}  # by the dtypes that those resolve to

    def __repr__(self) -> str:
        return f"<gpuarray elementwise {self.__name__}({self._parameters})>"

    def __getstate__(self) -> tuple[str, str, str | None, str]:
        dtype = None if self._dtype is None else self._dtype.name
        return self._parameters, self._source.text, dtype, self.__name__

    def __setstate__(self, state: tuple[str, str, str | None, str]) -> None:
        elementwise.__init__(self, state[0], state[1], dtype=state[2], name=state[3])

    def __call__(
        self,
        *arguments: Any,
        out: DeviceArray | None = None,
        where: Any = True,
        casting: Any = "same_kind",
        order: Any = "K",
    ) -> DeviceArray:
        name = self.__name__
        if len(arguments) != self.nin:
            raise TypeError(
                f"{name}({self._parameters}) takes {self.nin} inputs, got {len(arguments)}"
            )

        def build(device: Device, terms: list[Operand], mask: Operand | None) -> list[DeviceArray]:
            key = (device._capabilities, casting, *map(_operands.promotion_key, terms))
            form = self._forms.get(key)
            if form is None:
                form = self._forms[key] = self._form(device, terms, casting)
            pairs = zip(terms, form.inputs, strict=True)
            exprs = tuple([_operands.as_expr(device, term, dtype) for term, dtype in pairs])
            return [primitives.apply(device, form, exprs)]

        return evaluate(name, build, arguments, targets_of(name, out, 1), where, casting, order)[0]

    def _form(self, device: Device, terms: list[Operand], casting: Any) -> Form:
        facts = device._capabilities
        free = [term for term, own in zip(terms, self._declared, strict=True) if own is None]
        if free:
            common = facts.fit_for(self.__name__, _operands.promoted(free), self._dtype)
            if common.kind == "c":
                raise TypeError(
                    f"{self.__name__}: OpenCL C has no complex arithmetic; declare the input as "
                    "float2 or double2, and use its parts .x and .y"
                )
        else:
            common = facts.fit(dt.canonical(np.result_type(*self._declared)))
        inputs = tuple(common if own is None else facts.require(own) for own in self._declared)
        for name, term, wanted in zip(self._source.parameters, terms, inputs, strict=True):
            weak = type(term) in _operands.PYTHON_NUMBERS
            given = np.result_type(term, wanted) if weak else _operands.promotion_key(term)
            if not np.can_cast(given, wanted, casting):
                raise TypeError(
                    f"{self.__name__}: cannot cast the input {name} from {given} to {wanted} "
                    f"with casting rule {casting!r}"
                )
        key = facts, inputs, common
        if key not in self._compiled:
            self._compiled[key] = self._compile(device, inputs, common)
        return self._compiled[key]

    def _compile(self, device: Device, inputs: tuple[DType, ...], common: DType) -> Form:
        """Build now, so that an error comes from the user's line and spoils no pending work."""
        facts = device._capabilities
        output = common if self._dtype is None else facts.require(self._dtype)
        form = _custom.custom_form(self._source, inputs, common, output)
        whole = self._dtype is None and output.kind in "biu"  # C would drop a fraction silently
        test = _custom.fraction_test(self._source, inputs, common) if whole else ""
        program = _custom.trial_program(form, test)
        try:
            primitives.build(device, program, "trial")
        except RuntimeError as error:
            pairs = zip(self._source.parameters, inputs, strict=True)
            call = f"{self.__name__}({', '.join(f'{n}: {d}' for n, d in pairs)})"
            log = _custom.renumbered(str(error.__cause__ or error), program).splitlines()
            errors = [line.strip() for line in log if re.search(r"\berror\b", line)] or log
            own = [line for line in errors if _custom.FRACTION_FILE not in line]
            if not own:
                raise TypeError(
                    f"{call} has a floating-point value, but its result would be {output}; "
                    "pass floats, or choose the result's dtype with elementwise(..., dtype=)"
                ) from None
            lines = [f"{call} doesn't compile on {facts.name}:", *_marked(own, self._source.text)]
            if whole:
                lines.append(f"T is {common}; OpenCL's math functions take floats.")
            raise ValueError("\n".join(lines)) from None
        return form


def _parsed(parameters: str) -> dict[str, DType | None]:
    declared: dict[str, DType | None] = {}
    for parameter in parameters.split(","):
        *types, name = parameter.split() or [""]
        ctype = " ".join(types) or "T"
        if not _NAME.fullmatch(name) or name in (*declared, *_custom.TYPE_NAMES, "T"):
            raise ValueError(
                f"elementwise: expected distinct names such as 'x, y, int n' as the first "
                f"argument, but {parameters!r} has {parameter.strip()!r}"
            )
        if ctype != "T" and ctype not in _custom.TYPE_NAMES:
            raise ValueError(
                f"elementwise: {name} has the type {ctype!r}, which is not one of "
                + ", ".join(_custom.TYPE_NAMES)
            )
        declared[name] = _custom.TYPE_NAMES.get(ctype)
    if len(declared) > _custom.MOST_PARAMETERS:
        raise ValueError(
            f"elementwise: takes at most {_custom.MOST_PARAMETERS} inputs, got {len(declared)}"
        )
    return declared


def _marked(errors: list[str], text: str) -> list[str]:
    """The compiler's errors, then the user's text with a mark at each place that they name."""
    marks = set(re.findall(rf"{_custom.TEXT_FILE}:(\d+):(\d+)", "\n".join(errors)))
    lines = list(dict.fromkeys(errors))
    for number, line in enumerate(text.splitlines(), 1):
        lines.append(f"{number:4} | {line}")
        columns = sorted(int(column) for row, column in marks if int(row) == number)
        lines += [f"     | {'^':>{column}}" for column in columns]
    return lines
