"""Convolution and correlation of vectors, summed term by term as in NumPy. Neither waits."""

import operator
from functools import partial, reduce
from typing import Any

from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels._correlate import most_taps, plan_correlation
from gpuarray.kernels._product import working_dtype
from gpuarray.ops import _operands
from gpuarray.ops.algebra._contraction import contract
from gpuarray.ops.reductions import _folds
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities

__all__ = ["convolve", "correlate"]

_MODES = {"valid": "valid", "same": "same", "full": "full", 0: "valid", 1: "same", 2: "full"}
# Fewer sums than this can't occupy a device, so a reduction shares out each one's terms.
_FEW_OUTPUTS = 4096


def convolve(a: Any, v: Any, mode: str | int = "full") -> DeviceArray:
    """The discrete convolution: at every overlap ("full"), at the middle `max(len(a), len(v))` of
    those ("same"), or where one vector covers the other ("valid").

    >>> gp.convolve(gp.asarray([1, 2, 3]), [1, 10]).tolist()
    [1, 12, 23, 30]
    """
    x, y = (x if x.ndim else x[None] for x in _folds.arrays("convolve", a, v))
    dtype = _check("convolve", x, y, mode)
    signal, taps = (y, x) if len(y) > len(x) else (x, y)
    return _slide(signal, taps[::-1], dtype, _MODES[mode], len(taps) // 2)


def correlate(a: Any, v: Any, mode: str | int = "valid") -> DeviceArray:
    """The sums of `a[n + k] * conj(v[n])` over `n`, for the lags `k` that `mode` selects.

    >>> gp.correlate(gp.asarray([1, 2, 3]), [1, 10]).tolist()
    [21, 32]
    """
    x, y = _folds.arrays("correlate", a, v)
    dtype = _check("correlate", x, y, mode)
    if len(y) > len(x):
        return _slide(y[::-1].conj(), x[::-1], dtype, _MODES[mode], (len(x) - 1) // 2)
    return _slide(x, y.conj(), dtype, _MODES[mode], len(y) // 2)


def _check(name: str, x: DeviceArray, y: DeviceArray, mode: Any) -> DType:
    if x.ndim != 1 or y.ndim != 1 or not (x.size and y.size):
        raise ValueError(f"{name}: needs two non-empty vectors, not shapes {x.shape} and {y.shape}")
    if mode not in _MODES:
        error = ValueError if isinstance(mode, (str, int)) else TypeError
        raise error(f"{name}: mode must be 'valid', 'same' or 'full', not {mode!r}")
    return x.dtype if x.dtype is y.dtype else _operands.result_type(x.device, (x, y))


def _slide(
    signal: DeviceArray, taps: DeviceArray, dtype: DType, mode: str, centre: int
) -> DeviceArray:
    """Slide the taps along a signal that is no shorter. `centre` is the middle tap."""
    device, size, count = signal.device, len(signal), len(taps)
    shift, outputs = {
        "valid": (0, size - count + 1),
        "same": (-centre, size),
        "full": (1 - count, size + count - 1),
    }[mode]
    if outputs < min(count, _FEW_OUTPUTS):  # only "valid" gets here
        view = signal
        windows = view._restrided((outputs, count), view._steps * 2)
        return contract((windows, taps), ((0, 1), (1,)), (0,), dtype)
    working = working_dtype(dtype)
    x = signal.astype(working, "C", copy=False)
    y = taps.astype(working, copy=False)

    def with_taps(first: int, number: int, facts: Capabilities) -> DeviceArray:
        (step,) = y._steps
        plan = plan_correlation(working, size, number, step, shift + first, outputs, facts)
        part = y._restrided((number,), (step,), first * step)
        primitives.flush(x, part)
        result = primitives.scratch(device, working, (outputs,))
        primitives.launch(
            plan[0], plan[1].after(*map(primitives.address, (x, part))), (x, part, result)
        )
        return result._alias()

    most = most_taps(device._capabilities)
    pieces = (partial(with_taps, n, min(most, count - n)) for n in range(0, count, most))
    result = reduce(operator.add, (primitives.fitting(device, piece) for piece in pieces))
    return result.astype(dtype, copy=False)
