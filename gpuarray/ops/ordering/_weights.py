"""Where the running weight of each sorted row reaches some fractions of its total."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuarray import _dtypes as dt
from gpuarray.ops._doubles import Doubles
from gpuarray.ops.elementwise import _choices, _functions
from gpuarray.ops.elementwise._folding import accumulate_in_order
from gpuarray.ops.scans import _cumulative
from gpuarray.ops.scans._cumulative import accumulate_by
from gpuarray.primitives import DeviceArray


def shares(
    weights: DeviceArray, accumulate: Callable[..., DeviceArray] = accumulate_by
) -> tuple[DeviceArray, DeviceArray]:
    """The part of its row's weight that lies up to each element, and each row's weight."""
    floating = weights.device._capabilities.fit(dt.FLOAT64)
    # A value without weight is never chosen, not even for the share 0.
    totals = _choices.where(weights == 0, -np.inf, accumulate("add", weights, -1, floating, None))
    total = totals.max(axis=-1, keepdims=True)
    return totals / total, total


def first_reaching(q: DeviceArray, running: DeviceArray, weights: DeviceArray) -> DeviceArray:
    """For each row and each of `q`, the first position whose `running` share is no less.

    If the order of the sums could decide that, they are made again one by one, as NumPy makes them.
    """

    def reaches(share: DeviceArray) -> DeviceArray:
        return share.astype(q.dtype) >= q[:, None]

    each = running[..., None, :]
    if weights.dtype.kind == "f" and running.dtype is dt.FLOAT64:
        slack = 2 * weights.shape[-1] * np.finfo(dt.FLOAT64).eps
        if ((each < 1) & (reaches(each * (1 - slack)) != reaches(each * (1 + slack)))).any():
            each = shares(weights, accumulate_in_order)[0][..., None, :]
    return reaches(each).argmax(axis=-1)


def first_reaching_in_integers(q: NDArray[Any], weights: DeviceArray) -> DeviceArray:
    """`first_reaching` for a device without double precision. The running sums are exact."""
    whole = as_integers(weights)
    running = Doubles.total(partial(_cumulative.cumsum, axis=-1), whole)
    each: Any = (running / running[..., -1:])[..., None, :]
    if q.dtype != dt.FLOAT64:
        each = each.astype(q.dtype)
    wanted = Doubles.of(weights.device, q[:, None])
    reached: DeviceArray = (wanted <= each) & (whole != 0)[..., None, :]
    return reached.argmax(axis=-1)


def as_integers(weights: DeviceArray) -> DeviceArray:
    """Integers in the proportions of each row's weights. Those made of floats have a sum in int64.

    A weight too small to count beside the largest becomes 1, so that only zeros are 0.
    """
    if weights.dtype.kind != "f":
        return weights
    single = weights.astype(dt.FLOAT32, copy=False)
    _, exponent = _functions.frexp(single.max(axis=-1, keepdims=True))
    room = 62 - weights.shape[-1].bit_length()
    whole: DeviceArray = _functions.maximum(
        _functions.ldexp(single, room - exponent).astype(dt.INT64), single > 0
    )
    return whole
