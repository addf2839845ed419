"""The reduce skeleton's source.

A kernel makes one pass over the elements, or more where values need the totals of their own rows,
as in a softmax. Each pass has one reducer, which may be several together. Only the last stores.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.kernels import _addressing, _ctypes, _parts, _reducers, _templates
from gpuarray.kernels._addressing import Addressing, KnownSteps
from gpuarray.kernels._ctypes import C_TYPE
from gpuarray.kernels._expression import Expression
from gpuarray.kernels._plan import RUN, SOURCES_KEPT
from gpuarray.kernels._reducers import Reducer

CPU_STRIP = 512  # outputs whose accumulators a work-group keeps
_GPU_FAN_PER_MEMBER = 8  # parts that a work-item merges at each level of a single launch
_DEFINED = re.compile(
    r"^(?:(?:NO)?INLINE .*?(\w+)\(|(?:}|typedef .*) (\w+);|#define (\w+))", re.MULTILINE
)
_Values = dict[str, str | list[str]]


class Output(NamedTuple):
    reducer: Reducer
    dtype: DType


class _Pass(NamedTuple):
    suffix: str  # of its reducer's names
    outputs: list[int]
    stores: bool


@lru_cache(SOURCES_KEPT)
def source(
    name: str,
    expression: Expression,
    outputs: tuple[Output, ...],
    skeleton: str,
    known: KnownSteps,
    outer_axes: tuple[int, int],
    fields: tuple[str, ...],
    geometry: tuple[int, int, bool, int],
    nvidia_generation: int,
    final: _parts.Code | None,
) -> str:
    size, lanes, packed, bits = geometry
    gpu, groups = skeleton == "gpu", {"kept": outer_axes[0], "row": outer_axes[1]}
    addressing = Addressing(expression, expression.results[len(outputs) :], known, groups)
    macros = _addressing.common_macros(gpu, size, bits)
    macros |= {"LANES": lanes, "RUN": RUN, "STRIP": CPU_STRIP, "FINISH_UNROLL": 8 if gpu else 1}
    macros |= {"PACKED": int(packed), "ONE_ROW": int(not outer_axes[1])}
    if gpu:
        macros |= addressing.pack_macros(lanes) if packed else {}
        macros |= {"ONE_LAUNCH": int(nvidia_generation > 0), "FAN_PER_MEMBER": _GPU_FAN_PER_MEMBER}
        macros |= {"PTX": int(nvidia_generation > 1)}  # tests claim the first, which no driver runs
    else:
        macros |= {
            "EACH_LANE(action)": _written_out(lanes),
            "EACH_ITEM(action)": _written_out(size),
        }
    numbers = range(len(outputs))
    result_fields = [*(f"divisor{k}" for k in numbers), *(f"result{k}_offset" for k in numbers)]
    results = [f"global {C_TYPE[o.dtype]} *result{k}," for k, o in enumerate(outputs)]
    endings = [] if final is None else [_parts.edge("final", final)]
    results += (line for ending in endings for line in ending.parameters)
    members = [ending.member for ending in endings]
    last = [f"{ending.call}, output, args.final.count);" for ending in endings]
    passes = _passes(expression, len(outputs))
    split_row = addressing.split if skeleton == "cpu_columns" else addressing.split_pack
    values: _Values = {
        "name": name,
        "parameters": addressing.parameters() + results,
        "result_parameters": results,
        "result_fields": ", ".join(result_fields),
        "members": members,
        "locate_output": addressing.split("kept"),
        "locate_row": [*split_row("row"), *addressing.pointers()],
        "shared": [f"local acc_t{p.suffix} shared{p.suffix}[GROUP];" for p in passes]
        + ["local int answer;"] * bool(nvidia_generation),
    }
    texts, body = [ending.definitions for ending in endings], []
    texts.append(addressing.argument_struct([*fields, *result_fields], members))
    for own in passes:
        texts += _definitions(own, expression, outputs)
        values |= _pass_values(own, expression, len(outputs), addressing, gpu and packed)
        if len(passes) == 1:
            values["write_results"] = [*values["write_results"], *last]
        values["merges"] = "leads" if own is passes[-1] else "true"
        values["deliver"] = _templates.fill("skeletons/reduce_deliver.cl", values)
        if skeleton != "cpu_columns":
            body.append(_templates.fill(f"skeletons/reduce_{skeleton}_pass.cl", values))
            body += _after_pass(own, passes, outputs, values, gpu, nvidia_generation > 0)
    if len(passes) == 1:
        merging = "tree" if nvidia_generation else "finish"
        texts.append(_templates.fill(f"skeletons/reduce_{merging}.cl", values))
    else:
        body += (f"if (leads) {call}" for call in last)
    texts.append(_templates.fill(f"skeletons/reduce_{skeleton}.cl", values | {"passes": body}))
    return _templates.program(macros, *texts)


def _written_out(turns: int) -> str:
    """In place of a loop over k. If Mesa unrolls one, it can lose its stores of whole structs."""
    return " ".join(f"{{ const int k = {k}; action; }}" for k in range(turns))


def _passes(expression: Expression, outputs: int) -> list[_Pass]:
    """An output comes in the pass after the last one whose total it needs."""
    turns: list[int] = []
    for result in range(len(expression.results)):
        turns.append(max((turns[k] + 1 for k in expression.totals_for([result])), default=0))
    passes = []
    for turn in range(max(turns) + 1):
        own = [k for k in range(outputs) if turns[k] == turn]
        passes.append(
            _Pass(f"_{own[0]}" if len(own) == 1 else f"_pass{turn}", own, turn == max(turns))
        )
    return passes


def _definitions(own: _Pass, expression: Expression, outputs: Sequence[Output]) -> list[str]:
    """The pass's reducer, the type of its values, and the function that computes them."""
    suffix, texts = own.suffix, [renamed(outputs[k], f"_{k}") for k in own.outputs]
    if not own.outputs:  # a compiler drops this one, whose total nothing reads
        texts.append(renamed(Output(_reducers.fold("add", dt.INT32), dt.INT32), suffix))
    types = [C_TYPE[expression.results[k]] for k in own.outputs] or ["int"]
    if len(types) == 1:
        texts.append(f"typedef {types[0]} value_t{suffix};")
    else:
        members = "".join(f"    {t} of{k};\n" for t, k in zip(types, own.outputs, strict=True))
        texts.append(f"typedef struct {{\n{members}}} value_t{suffix};")
        lines = {
            "accumulators": "acc_t_# of#;",
            "runs": "run_t_# of#;",
            "identity": "a.of# = identity_#();",
            "merge": "a.of# = merge_#(a.of#, b.of#);",
            "empty_run": "run.of# = empty_run_#();",
            "include": "run.of# = include_#(run.of#, value.of#, position);",
            "close_run": "a.of# = close_run_#(run.of#);",
        }
        each = {
            key: [line.replace("#", str(k)) for k in own.outputs] for key, line in lines.items()
        }
        texts.append(_templates.fill("reducers/together.cl", {**each, "X": suffix}))
    stored = range(len(outputs), len(expression.results)) if own.stores else ()
    function = expression.part(f"compute{suffix}", f"value_t{suffix}", own.outputs, stored)
    definitions = expression.definitions if 0 in own.outputs else ""
    return [
        *texts,
        _templates.fill("skeletons/reduce_team.cl", {"X": suffix}),
        definitions + function,
    ]


def _pass_values(
    own: _Pass, expression: Expression, outputs: int, addressing: Addressing, packed: bool
) -> _Values:
    suffix, stored = own.suffix, addressing.outputs if own.stores else []
    needed = [*own.outputs, *range(outputs, outputs + len(stored))]
    totals = [f"total{k}" for k in expression.totals_for(needed)]
    element = [*addressing.element_values(), *totals, *(f"&{o.name}_value" for o in stored)]
    lane = [*addressing.lane_values(), *totals, *(f"&{o.name}_pack.lane[k]" for o in stored)]
    packs = [*addressing.load_packs(), *(addressing.output_packs() if stored else [])]
    return {
        "X": suffix,
        "element": [
            *(f"{C_TYPE[o.dtype]} {o.name}_value;" for o in stored),
            f"const value_t{suffix} value = compute{suffix}({', '.join(element)});",
            *(f"{o.at('i')} = {o.name}_value;" for o in stored),
        ],
        "lane": f"compute{suffix}({', '.join(lane)})",
        "load_packs": packs if packed else [],
        "store_packs": addressing.store_packs() if stored and packed else [],
        "write_results": [
            f"result{k}[args.result{k}_offset + output] = {_result(own, k)};" for k in own.outputs
        ],
    }


def _result(own: _Pass, k: int) -> str:
    member = f".of{k}" if len(own.outputs) > 1 else ""
    return f"result_of_{k}(acc{own.suffix}{member}, args.divisor{k})"


def _after_pass(
    own: _Pass,
    passes: list[_Pass],
    outputs: Sequence[Output],
    values: _Values,
    gpu: bool,
    one_launch: bool,
) -> list[str]:
    """Merge the work-items' totals, write the results, and keep them for any later pass."""
    if not own.outputs:
        return []
    acc, shared = f"acc{own.suffix}", f"shared{own.suffix}"
    writes = ["if (leads) {", *(f"    {line}" for line in values["write_results"]), "}"]
    if one_launch:
        return [_templates.fill("skeletons/reduce_gpu_climb.cl", values), *writes]
    lines = [f"{acc} = merge_team{own.suffix}({acc}, {shared}, member, team, spacing);"] * gpu
    if len(passes) == 1:
        return [*lines, str(values["deliver"])]
    if own is not passes[-1]:
        lines += [f"{acc} = tell_team{own.suffix}({acc}, {shared}, self - member * spacing);"] * gpu
        for k in own.outputs:
            lines.append(f"const {C_TYPE[outputs[k].dtype]} total{k} = {_result(own, k)};")
    return lines + writes


@cache
def renamed(output: Output, suffix: str) -> str:
    """A reducer's source, with `suffix` on each name that it defines."""
    reducer, dtype = output
    values = {
        "Result": C_TYPE[dtype],
        "Concluded": C_TYPE[reducer.output],
        "result": _ctypes.cast("value", reducer.output, dtype),
        "scaled": reducer.scaled,
    }
    text = f"{reducer.source}\n\n{_templates.fill('reducers/result.cl', values)}"
    names = {"OWN_RUNS", *("".join(found) for found in _DEFINED.findall(text))}
    return re.sub(rf"\b({'|'.join(sorted(names))})\b", rf"\1{suffix}", text)
