"""How each dtype is spelled in OpenCL C, and how one becomes another."""

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType

# A value has the type of its storage: float16 is its bits, and bool is 0 or 1.
C_TYPE = {
    dt.BOOL: "uchar",
    dt.INT8: "char",
    dt.INT16: "short",
    dt.INT32: "int",
    dt.INT64: "long",
    dt.UINT8: "uchar",
    dt.UINT16: "ushort",
    dt.UINT32: "uint",
    dt.UINT64: "ulong",
    dt.FLOAT16: "ushort",
    dt.FLOAT32: "float",
    dt.FLOAT64: "double",
    dt.COMPLEX64: "float2",
    dt.COMPLEX128: "double2",
}


def type_names(dtype: DType) -> dict[str, str]:
    """The values of $T, $R and $U in templates, and of the constants such as $PI."""
    real = dt.real_counterpart(dtype)
    suffix = "" if real is dt.FLOAT64 else "_F"
    return {
        "T": C_TYPE[dtype],
        "R": C_TYPE[real],
        "U": "ulong" if dtype.itemsize >= 8 else "uint",
        "EPSILON": "DBL_EPSILON" if real is dt.FLOAT64 else "FLT_EPSILON",
        **{name: f"M_{name}{suffix}" for name in ("PI", "LN2", "LOG2E", "LOG10E")},
    }


def cast(value: str, source: DType, target: DType) -> str:
    """C that converts the variable `value` as NumPy's `astype` does."""
    if source is target:
        return value
    if source is dt.FLOAT16:
        return cast(f"widen_half({value})", dt.FLOAT32, target)
    if target is dt.BOOL:
        return f"nonzero_{C_TYPE[source]}({value})" if source.kind == "c" else f"{value} != 0"
    source_part, target_part = dt.real_counterpart(source), dt.real_counterpart(target)
    if target.kind == "c":
        part = C_TYPE[target_part]
        zero = f"unseen_zero_{part}()"
        real, imag = (f"{value}.x", f"{value}.y") if source.kind == "c" else (value, zero)
        return f"({C_TYPE[target]})(({part}){real}, ({part}){imag})"
    if source.kind == "c":
        return cast(f"{value}.x", source_part, target)
    if target is dt.FLOAT16:
        # Rounding a double to the nearest float first could round twice.
        narrowed = f"round_to_odd({value})" if source is dt.FLOAT64 else f"(float){value}"
        return f"narrow_half({value if source is dt.FLOAT32 else narrowed})"
    if source.kind == "f" and target.kind != "f":
        through = {dt.UINT64: "ulong", dt.INT64: "long", dt.UINT32: "long"}.get(target, "int")
        value = f"to_{through}_{C_TYPE[source]}({value})"
    return f"({C_TYPE[target]}){value}"


def constant_words(name: str, dtype: DType) -> list[str]:
    """The 64-bit fields of the argument struct that hold a constant's bytes."""
    return [f"{name}_real", f"{name}_imag"] if dtype is dt.COMPLEX128 else [name]


def read_constant(name: str, dtype: DType) -> str:
    ctype = C_TYPE[dtype]
    if dtype is dt.COMPLEX128:
        return f"(double2)(as_double(args.{name}_real), as_double(args.{name}_imag))"
    if dtype is dt.COMPLEX64:
        return f"(float2)(as_float((uint)args.{name}), as_float((uint)(args.{name} >> 32)))"
    if dtype is dt.FLOAT64:
        return f"as_double(args.{name})"
    if dtype is dt.FLOAT32:
        return f"as_float((uint)args.{name})"
    return f"({ctype})args.{name}"
