"""What the general kernels can do: their cases, and the case that serves each form or reduction.

One kernel with every case would take too long to build, so they come in families. Each family has
the plainest cases too, which lets most runs of instructions stay in one kernel.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _index_operations as indices
from gpuarray.kernels import _operations as table
from gpuarray.kernels import _reducers
from gpuarray.kernels._expression import Form, form_of
from gpuarray.kernels._operations import CAST, COPY, COSTLY, ELEMENTWISE, GATHER, WHERE, Op
from gpuarray.kernels._reduce import Reduction
from gpuarray.kernels._reducers import Reducer
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._trust import GENERAL_FAMILIES

FAMILIES = GENERAL_FAMILIES
FIRST_REDUCTION = 2048  # among the cases' numbers

# How a value is loaded or stored. The lowest bits are the logarithm of its bytes, or else...
CONSTANT, RANGE, WIDTH_MASK = 5, 6, 7
# ...and the others say what becomes of it. A signed integer has its unused bytes from bit 5 on.
TRUTH, HALF = 8, 16

_COMMON = {"exp", "log", "sin", "cos", "tanh", "power", "floor_divide", "remainder"}
_COMMON |= {"float_power", "fmod"}  # which need no further code
# SciPy's longest functions would take a third of their family's build, so each has its own kernel.
ALWAYS_COMPILED = "erfc", "gamma", "gammaln", "ndtr"
_ON_VECTORS = "add", "subtract", "multiply", "divide", "negative", "square", "sqrt", "absolute"
_PLAINEST = *_ON_VECTORS, "less", "greater"
_COMMON_FOLDS = "add", "multiply", "maximum", "minimum"
_REALS, _COMPLEXES = (dt.FLOAT32, dt.FLOAT64), (dt.COMPLEX64, dt.COMPLEX128)
_WHOLE = dt.INT64, dt.UINT64
_HELD = dt.BOOL, *_WHOLE, *_REALS, *_COMPLEXES
_BY_WIDTH = dt.BOOL, dt.UINT8, dt.UINT16, dt.UINT32, dt.UINT64, dt.COMPLEX128


class Case(NamedTuple):
    families: int  # a bit for each that has it
    number: int
    kinds: tuple[int, ...]  # of the target, then of each operand, and of a reduction's divisor
    time: float  # for an element, in nanoseconds, roughly
    in_vectors: bool = False
    source: DType | None = None  # that a reduction reads


def case_of(operation: Form | Reduction, device: Capabilities) -> Case | None:
    gpu = device.kernel_shape == "gpu"
    if isinstance(operation, Form):
        form = _canonical(operation)
        own, held = ((f.output, *f.inputs) for f in (operation, form))
        found, vectors = numbered(device.float64).get(form), takes_vectors(form)
        kinds = tuple(map(_kind, own, held))
        quick = vectors and {kind & WIDTH_MASK for kind in kinds} in ({2}, {3})
        time = (0.4 if gpu else 0.7) if quick else (1 if gpu else 6) * (1 + form.cost / 12)
        return found and Case(*found, kinds, time, vectors)
    reducer, dtype = operation.reducer, operation.dtype
    if dtype is not reducer.output and (dtype, reducer.output) != (dt.FLOAT16, dt.FLOAT32):
        return None
    reducer = _widened_reducers().get(reducer, reducer)
    found = numbered(device.float64).get(reducer)
    kinds = _kind(dtype, reducer.output), _kind(reducer.input, reducer.input)
    return found and Case(
        *found, (*kinds, _kind(dt.INT64, dt.INT64)), 0.5 if gpu else 1, source=reducer.input
    )


@cache
def numbered(float64: bool) -> dict[Form | Reducer, tuple[int, int]]:
    """Each case's families and its number."""
    families: dict[Form | Reducer, int] = {}
    for bit, members in enumerate(_members()):
        for member in members:
            inputs = member.inputs if isinstance(member, Form) else (member.input,)
            raw = isinstance(member, Form) and member.op in (COPY, WHERE)
            if (
                float64
                or (raw and dt.COMPLEX128 not in inputs)
                or _is_single(*inputs, member.output)
            ):
                families[member] = families.get(member, 0) | 1 << bit
    forms = [member for member in families if isinstance(member, Form)]
    reducers = [member for member in families if isinstance(member, Reducer)]
    pairs: list[tuple[int, Form | Reducer]] = [*enumerate(forms, 1)]
    pairs += enumerate(reducers, FIRST_REDUCTION)
    return {member: (families[member], number) for number, member in pairs}


def takes_vectors(form: Form) -> bool:
    """Whether a case's C serves for a CPU's vectors too."""
    if form.op is COPY:
        return form.output is dt.UINT64
    return form.op.name in _ON_VECTORS and all(d in _REALS for d in (*form.inputs, form.output))


def _is_single(*dtypes: DType) -> bool:
    return dt.SINGLE_OF_DOUBLE.keys().isdisjoint(dtypes)


def _members() -> tuple[list[Form | Reducer], ...]:
    """In the order of FAMILIES."""
    common, functions, complex_, complex_functions = found = [], [], [], []  # type: ignore[var-annotated]
    for form in dict.fromkeys(map(_canonical, _forms())):
        op, kinds = form.op, {dtype.kind for dtype in (*form.inputs, form.output)}
        rare = (
            op.cost >= COSTLY
            or op.name in ("nextafter", "spacing", "ldexp")
            or len(form.inputs) > 3
        )
        if "c" in kinds:
            homes = [complex_functions if rare and op.name != "exp" else complex_]
        else:
            homes = [functions if rare and op.name not in _COMMON else common]
        if op in (COPY, WHERE) or (op.name in _PLAINEST and kinds <= {"f", "b"}):
            homes = list(found[2:] if "c" in kinds else found)
        for home in homes:
            home.append(form)
    for dtype in *_WHOLE, *_REALS, *_COMPLEXES:
        home = complex_ if dtype.kind == "c" else common
        home += (_reducers.fold(name, dtype) for name in _COMMON_FOLDS)
        home += (_reducers.search(dtype, highest=highest) for highest in (False, True))
        if dtype.kind in "fc":
            home.append(_reducers.norm(dtype))
    for dtype in _REALS:
        spread = _reducers.deviations(dtype)
        common += _reducers.divided(_reducers.fold("add", dtype)), spread
        common += (_reducers.divided(spread, root=root) for root in (False, True))
        common += (_reducers.fold(name, dtype) for name in ("fmax", "fmin"))
    common.append(_reducers.root_of_sum(dt.FLOAT32))
    return found


def _forms() -> Iterator[Form]:
    """Enough of them for `_canonical` to give every case."""
    by_letter: dict[str, Any] = {dtype.char: dtype for dtype in (*_HELD, dt.FLOAT16, dt.UINT8)}
    for op in ELEMENTWISE.values():
        for loop in op.type_rule.types:
            letters = loop.replace("->", "")
            dtypes = [by_letter[letter] for letter in letters if letter in by_letter]
            # A later NumPy may add a loop for a kind of dtype that the row has no C for.
            if len(dtypes) == len(letters) and dtypes[:-1][op.typed_by].kind in "".join(op.forms):
                yield form_of(op, tuple(dtypes[:-1]), dtypes[-1])
    yield from (form_of(CAST, (a,), b) for a in _HELD for b in dt.ALL if a is not b)
    yield from _each(ELEMENTWISE["reciprocal"], dt.INTEGERS, 1)
    yield from _each(COPY, _BY_WIDTH, 1)
    yield from (form_of(WHERE, (dt.BOOL, d, d), d) for d in _BY_WIDTH)
    yield from (form_of(GATHER, (dt.INT64, d), d) for d in _BY_WIDTH)
    yield from (form_of(indices.LOAD_IF, (dt.BOOL, dt.INT64, d, d), d) for d in _BY_WIDTH)
    for op in indices.FROM_START, indices.CLIPPED:
        yield from _each(op, [dt.INT64], 2)
    yield form_of(indices.BELOW, (dt.INT64, dt.INT64), dt.BOOL)
    special = (op for name, op in table.SPECIAL.items() if name not in ALWAYS_COMPILED)
    for op in *special, table.PAIRS["modf"][0], table.PAIRS["frexp"][0]:
        yield from _each(op, _REALS, 1)
    yield from _each(table.FINITE, _REALS, 4)
    yield from _each(table.REAL_TIMES, _REALS, 2)
    for real, whole in zip(_REALS, _COMPLEXES, strict=True):
        yield from (form_of(op, (real, dt.INT32), real) for op in table.SMALL_POWERS)
        yield from (form_of(op, (whole,), real) for op in (table.REAL_PART, table.IMAG_PART))
        yield from (form_of(table.MAGNITUDE_SUM, (d,), real) for d in (real, whole))
        yield from (form_of(table.ROTG, (dt.INT64, d, d), d) for d in (real, whole))
        yield form_of(table.ROTMG, (dt.INT64, *[real] * 4), real)
        yield form_of(table.REAL_TIMES, (real, whole), whole)
        yield form_of(table.FROM_PARTS, (real, real), whole)
        yield form_of(table.PAIRS["frexp"][1], (real,), dt.INT32)
        yield form_of(table.CLOSE, (real,) * 4, dt.BOOL)


def _each(op: Op, dtypes: Iterable[DType], operands: int) -> Iterator[Form]:
    return (form_of(op, (dtype,) * operands, dtype) for dtype in dtypes)


def _canonical(form: Form) -> Form:
    """The form that gives the same bits, once its operands are widened and its result is cut."""
    op, inputs, output = form.op, form.inputs, form.output
    if op is CAST and output.kind in "iu" and inputs[0].kind in "biu":
        op = COPY
    if op in (COPY, WHERE):
        bits = dt.COMPLEX128 if output is dt.COMPLEX128 else dt.UINT64
        return form_of(op, (dt.BOOL, bits, bits) if op is WHERE else (bits,), bits)
    if op in (GATHER, indices.LOAD_IF):
        bits = output if output is dt.BOOL else _BY_WIDTH[output.itemsize.bit_length()]
        before = len(inputs) // 2
        return form_of(op, (*[dt.BOOL, dt.INT64][-before:], *[bits] * before), bits)
    if op is CAST:
        # A float becomes an integer by way of one of three types.
        through = {dt.UINT64: dt.UINT64, dt.INT64: dt.INT64, dt.UINT32: dt.INT64}
        source = dt.INT64 if inputs[0] is dt.BOOL else _widened(inputs[0])
        target = through.get(output, dt.INT32) if output.kind in "iu" else output
        return form_of(CAST, (source,), target) if source is not target else _unchanged(source)
    on_bits = inputs[op.typed_by] is dt.FLOAT16 and any("e" in kinds for kinds in op.forms)
    if on_bits or (op.name == "reciprocal" and output.kind in "iu"):  # whose 1 / 0 has a width
        return form
    return form_of(op, tuple(map(_widened, inputs)), _widened(output))


def _unchanged(dtype: DType) -> Form:
    return form_of(ELEMENTWISE["positive"], (dtype,), dtype)


def _widened(dtype: DType) -> DType:
    return {"i": dt.INT64, "u": dt.UINT64}.get(dtype.kind) or dt.accumulator(dtype)


@cache
def _widened_reducers() -> dict[Reducer, Reducer]:
    found = {}
    for dtype in dt.BOOL, *dt.INTEGERS:
        wide = dt.UINT64 if dtype is dt.BOOL else _widened(dtype)
        for name in _COMMON_FOLDS:
            own = "maximum" if dtype is dt.BOOL and name == "add" else name
            found[_reducers.fold(name, dtype)] = _reducers.fold(own, wide)
        for highest in False, True:
            found[_reducers.search(dtype, highest=highest)] = _reducers.search(
                wide, highest=highest
            )
    return found


def _kind(own: DType, held: DType) -> int:
    width = own.itemsize.bit_length() - 1
    if own is dt.FLOAT16 and held is dt.FLOAT32:
        return width | HALF
    return width | (TRUTH if own is dt.BOOL else (own.kind == "i") * (8 - own.itemsize) << 5)
