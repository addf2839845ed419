"""What the rule in `_rule.py` must know about NumPy's functions, by their names.

tests/interop/test_rule_sweep.py calls every function beside NumPy's, and so checks these lists.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuarray.primitives import DeviceArray


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They return a view of their first argument, or the argument itself, wherever they can.
VIEWS = _names(
    """array_split as_strided broadcast_to diagonal dsplit expand_dims flip fliplr flipud hsplit
    imag matrix_transpose moveaxis permute_dims ravel real real_if_close reshape rollaxis rot90
    sliding_window_view split squeeze swapaxes transpose trim_zeros unstack view vsplit"""
)
# Their work follows from their arguments alone, so core/recipes.py may record and replay it.
REPEATABLE = _names(
    """all amax amin any append arange astype average clip column_stack concatenate copy
    count_nonzero cross diag diff dot einsum empty empty_like expand_dims eye flip full full_like
    gradient hamming hanning hstack inner isclose linspace matmul max mean min norm ones ones_like
    outer polyval prod ravel reshape roll round sinc squeeze stack std sum swapaxes tensordot trace
    transpose trapezoid tril triu var vdot vstack where zeros zeros_like"""
)
# They return a view of each argument.
VIEWS_OF_EACH = _names("atleast_1d atleast_2d atleast_3d broadcast_arrays ix_ meshgrid")
# They leave the work to a pandas or xarray object's own methods, or wrap the result in its class.
LABELLED = _names(
    """all amax amin any argmax argmin argpartition argsort around cholesky choose clip compress
    cumprod cumsum delete diagflat ediff1d eig eigh fix insert inv isneginf isposinf isreal lstsq
    matmul matvec max mean min nonzero pinv prod ptp qr repeat round searchsorted solve std sum svd
    take take_along_axis var vecdot vecmat"""
) | _names("erf erfc expit gamma gammaln logit ndtr")  # SciPy's ufuncs
# They make a plain array of anything, and so are the way to the device.
CONVERSIONS = _names(
    """array asarray asarray_chkfinite ascontiguousarray asfortranarray from_dlpack frombuffer
    fromiter"""
)
# They end in a wait or run the user's code, and other threads may use the device meanwhile.
NOT_ATOMIC = _names(
    """allclose apply_along_axis apply_over_axes array_equal array_equiv asnumpy fromfunction
    fromiter pad piecewise"""
)
WRITE_FIRST_ARGUMENT = _names("copyto fill_diagonal place put put_along_axis putmask")
# Besides the ufuncs, those for which a kernel would be absurd when all arguments are host scalars.
ELEMENTWISE = _names(
    """angle around clip fix i0 imag isclose iscomplex isneginf isposinf isreal nan_to_num real
    round sinc"""
)
# Besides the ufuncs, those that round or convert, and so can meet a floating-point error.
ARITHMETIC = _names(
    """array around asanyarray asarray astype average convolve copyto corrcoef correlate cov cross
    cumprod cumsum cumulative_prod cumulative_sum diff dot ediff1d fft fft2 fftn full full_like
    det geomspace gradient hfft histogram histogram2d histogramdd
    i0 ifft ifft2 ifftn ihfft inner irfft irfft2 irfftn kron linspace
    logspace matmul matrix_norm matrix_power matvec mean median multi_dot nancumprod nancumsum
    nanmean nanmedian nanpercentile nanprod nanquantile nanstd nansum nanvar norm outer percentile
    polyadd polyder polydiv polyint polymul polysub polyval prod ptp quantile rfft rfft2 rfftn round
    sinc std sum tensordot trace trapezoid unwrap vander var vdot vecdot vecmat vector_norm"""
)


def _einsum_gives_view(*operands: Any, **options: Any) -> bool:
    """Whether there is one NumPy array and no sum. NumPy tells, from an array of one element."""
    arrays = [value for value in operands if hasattr(value, "shape")]
    if len(arrays) != 1 or not isinstance(arrays[0], np.ndarray) or "out" in options:
        return False
    one = np.zeros((1,) * arrays[0].ndim)
    stand_ins: list[Any] = [one if value is arrays[0] else value for value in operands]
    return np.shares_memory(one, np.einsum(*stand_ins))


def _is(number: int, value: object) -> bool:
    return isinstance(value, (int, np.integer)) and value == number


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray)


# Whether the call gives back, or writes to, host data that it was given. Each test takes the call's
# arguments under NumPy's names.
GIVES_BACK: dict[str, Callable[..., bool]] = {
    "diag": lambda v, k=0: _is_array(v) and v.ndim == 2,
    "diff": lambda a, n=1, *_, **__: _is(0, n) and not isinstance(a, DeviceArray),
    "einsum": _einsum_gives_view,
    "matrix_power": lambda a, n: _is_array(a) and _is(1, n),
    "nan_to_num": lambda x, copy=True, *_, **__: _is_array(x) and not copy,
    "polyder": lambda p, m=1: _is_array(p) and _is(0, m),
    "polyint": lambda p, m=1, k=None: _is_array(p) and _is(0, m),
    "trim_zeros": lambda filt, *_, **__: isinstance(filt, (list, tuple)),
}


def positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # before NumPy 2.4, functions written in C had no signature
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
