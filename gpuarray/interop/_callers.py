"""What `numpy.asarray(x)` and its kin get, which depends on who asks.

A write to a host copy would be lost, so the user's own code gets a read-only one. Installed
libraries get a writable one: they check `may_share_memory` and then use it as scratch space, or
hand it to compiled code that refuses read-only memory. Those that write to their argument on
purpose are listed here, and their writes land or raise.
"""

import sys
from types import FrameType, FunctionType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpuarray import primitives
from gpuarray.interop import _callee
from gpuarray.interop._afterwards import Moment, after
from gpuarray.interop._fallback import HOST_LIBRARIES, warn_of_fallback
from gpuarray.interop._mirror import Mirror, protect
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._origins import is_installed

_NDIMAGE_OUTPUTS = frozenset({"output", "distances", "indices"})
# xarray's ways to the array that it holds.
_XARRAY_ACCESSORS = frozenset({"_as_array_or_item", "to_numpy", "values"})
# NumPy's answer to a call of gpuarray's may be a view of an array that xarray holds.
_NUMPY_ANSWERS = {f"gpuarray.interop.{name}" for name in ("_fallback", "_publishing", "_rule")}
_SPARSE_TOOLS = "scipy.sparse._sparsetools"
_SOFTMAX = "sklearn.utils.extmath", "softmax"  # it writes with `out=numpy.asarray(X)`
_TORCH_UNPACKS_BELOW = 32  # PyTorch takes a shorter sequence for a tuple of indices
_AS_STRIDED = np.lib.stride_tricks.as_strided.__code__


def host_copy(
    x: DeviceArray, dtype: DTypeLike | None, copy: bool | None, caller: FrameType | None
) -> NDArray[Any]:
    """What `x.__array__` returns to `caller`."""
    refuse_lost_writes(caller)
    if caller is not None and caller.f_code is _AS_STRIDED and x.size:
        return _with_surroundings(x)
    function = None if caller is None or x._scalar else _callee.callee(caller)
    if isinstance(function, type) and issubclass(function, np.generic) and x.ndim:
        name = function.__name__
        warn_of_fallback(f"{name}(x) copies x to the host; x.astype({name}) stays on the device")
    reordered = function is np.ascontiguousarray and not x.flags.c_contiguous
    if copy or x._scalar or reordered or (dtype is not None and np.dtype(dtype) != x.dtype):
        return np.asarray(x.get(), dtype)  # NumPy would make a new array too
    if caller is not None and (end := _end_of_writes(x, function, caller)):
        mirror = Mirror(x)
        after(*end, mirror.write_back)
        return np.asarray(mirror.host)
    user, called = _users_call(caller, function)
    if user is not None and called is _callee.UNKNOWN:
        return _writable_for_the_call(x, user)
    host = x.get()
    if caller is None or (user is not None and not _is_a_librarys(called)):
        protect(host, x)
    return host


def to_numpy(x: DeviceArray, caller: FrameType | None) -> NDArray[Any]:
    """A copy to keep, but xarray's method of that name shows the array that it holds."""
    return host_copy(x, None, None, caller) if is_in("xarray.", caller) else x.get()


def expects_host_results(caller: FrameType | None) -> bool:
    """Whether `caller` is in a library that calls `numpy` only to get NumPy's arrays.

    They hand what `numpy.sort` or `numpy.atleast_2d` returns to compiled code. For work on any
    array, SciPy and scikit-learn use `xp`.
    """
    return is_in(HOST_LIBRARIES, caller)


def refuse_lost_writes(caller: FrameType | None) -> None:
    """scipy.ndimage would write to a host copy of an output, and leave the array as it was."""
    if caller is None or not is_in("scipy.ndimage.", caller):
        return
    for name in _NDIMAGE_OUTPUTS:
        if isinstance(_argument(caller, name), DeviceArray):
            raise TypeError(
                f"scipy.ndimage can't write to a device array; leave out {name}=, and assign the "
                "result with x[...] = result"
            )


def refuse_numpys_shuffle(caller: FrameType | None) -> None:
    """It swaps the rows of a foreign array through views, and so would repeat some."""
    if caller is None or (function := _callee.callee(caller)) is None:
        return
    named = function is _callee.UNKNOWN and "shuffle" in caller.f_code.co_names
    if named or _package_of(function).startswith("numpy.random"):
        raise TypeError(
            "numpy.random can't shuffle the rows of a device array; use gp.random, or "
            "x[...] = rng.permutation(x)"
        )


def refuse_torchs_indexing(x: DeviceArray, caller: FrameType | None) -> None:
    """PyTorch unpacks a short foreign array of indices, so `t[x]` would be `t[x[0], x[1]]`."""
    is_short_index = x.dtype.kind in "biu" and len(x) < _TORCH_UNPACKS_BELOW
    if is_short_index and caller and _callee.is_indexing(caller.f_code, caller.f_lasti):
        raise TypeError("a device array can't index a PyTorch tensor; use t[torch.tensor(x)]")


def outside_caller() -> FrameType | None:
    caller: FrameType | None = sys._getframe()
    while caller is not None and is_in("gpuarray.", caller):
        caller = caller.f_back
    return caller


def refuse_numpys_polynomials(caller: FrameType | None) -> None:
    """They take device points for a scalar, and so would pair them with the columns or roots."""
    if caller is None or not is_in("numpy.polynomial.", caller):
        return
    names = caller.f_locals
    many_points = isinstance(names.get("x"), DeviceArray) and names["x"].ndim
    if many_points and names.get("tensor") and ("r" in names or names["c"].ndim > 1):
        raise TypeError(
            f"numpy.polynomial's {caller.f_code.co_name} would take a device array of points for "
            "one point; use gp.polynomial"
        )


def _users_call(caller: FrameType | None, function: Any) -> tuple[FrameType | None, Any]:
    """The frame that gets the copy and what it calls, unless that frame is in a library.

    `function` is what `caller` is calling.
    """
    passer = None
    while caller is not None and _only_passes_on(caller):
        passer, caller = caller, caller.f_back
    if caller is None or is_in((*HOST_LIBRARIES, "gpuarray."), caller):
        return None, None
    if is_installed(caller.f_code.co_filename):
        return None, None
    if passer is not None and passer.f_code.co_name in _XARRAY_ACCESSORS:
        return caller, None
    return caller, function if passer is None else _callee.callee(caller)


def _is_a_librarys(function: Any) -> bool:
    """Whether the user's line calls a library's compiled code, which has no frame."""
    if function is None or isinstance(function, FunctionType):
        return False
    package = _package_of(function)
    plain = package.partition(".")[0] in ("builtins", "functools", "gpuarray", "numpy", "xarray")
    return not plain or package.startswith("numpy.random")


def _only_passes_on(frame: FrameType) -> bool:
    """Whether the frame hands its caller a view of what it gets, or may."""
    package, name = _module(frame).partition(".")[0], frame.f_code.co_name
    return (
        package == "numpy"
        or _module(frame) in _NUMPY_ANSWERS
        or name == "__array__"
        or (package == "xarray" and name in _XARRAY_ACCESSORS)
    )


def _end_of_writes(
    x: DeviceArray, function: Any, caller: FrameType
) -> tuple[Moment, FrameType] | None:
    """When a library is done with an argument that it writes on purpose, if it does.

    SciPy's sparse matrices sort and merge their values in place, and Fortran updates its vectors.
    """
    if type(function).__name__ == "fortran" or _package_of(function) == _SPARSE_TOOLS:
        return "call", caller
    if (_module(caller), caller.f_code.co_name) == _SOFTMAX:
        return "line", caller
    frame: FrameType | None = caller
    while frame is not None and is_in(HOST_LIBRARIES, frame):
        if _argument(frame, "out") is x:
            return "function", frame
        frame = frame.f_back
    return None


def _argument(frame: FrameType, name: str) -> Any:
    code = frame.f_code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return frame.f_locals.get(name) if name in parameters else None


def _writable_for_the_call(x: DeviceArray, caller: FrameType) -> NDArray[Any]:
    """A copy for a call whose function can't be told. It is writable until that call ends.

    If the call has written to it, it was a library's scratch space. If not, the user may now hold
    it as a view of `x`, so it turns read-only.
    """
    host = x.get()
    before = host.tobytes()
    after("call", caller, lambda: protect(host, x) if host.tobytes() == before else None)
    return host


def _with_surroundings(x: DeviceArray) -> NDArray[Any]:
    """NumPy's `as_strided` doesn't dispatch, and reads the memory around a view: past the ends of
    a plain copy. It gets the whole storage, read-only."""
    length = primitives.surroundings(x)[0] // x.itemsize
    whole = primitives.download(x._viewed(x.dtype, (length,), (1,), 0))
    whole.flags.writeable = False
    return np.ndarray(x.shape, x.dtype, whole, x._offset * x.itemsize, x.strides)


def is_in(packages: str | tuple[str, ...], caller: FrameType | None) -> bool:
    return _module(caller).startswith(packages)


def _module(caller: FrameType | None) -> str:
    return str(caller.f_globals.get("__name__")) if caller else ""


def _package_of(function: Any) -> str:
    """The module that defines a function, a method or a class, or "" if that is unknown."""
    if function is _callee.UNKNOWN:
        return ""
    owner = getattr(function, "__objclass__", function)
    module = getattr(owner, "__module__", None)
    return module or type(getattr(function, "__self__", function)).__module__
