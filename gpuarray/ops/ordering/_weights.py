"""Where the running weight of each sorted row reaches some fractions of its total."""

from collections.abc import Callable

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray._array import DeviceArray
from gpuarray.ops import _public as gp
from gpuarray.ops.elementwise._folding import accumulate_in_order
from gpuarray.ops.ordering._rows import engine_of
from gpuarray.ops.scans._cumulative import accumulate_by


def shares(
    weights: DeviceArray, accumulate: Callable[..., DeviceArray] = accumulate_by
) -> tuple[DeviceArray, DeviceArray]:
    """The part of its row's weight that lies up to each element, and each row's weight."""
    floating = engine_of(weights).capabilities.fit(dt.FLOAT64)
    # A value without weight is never chosen, not even for the share 0.
    totals = gp.where(weights == 0, -np.inf, accumulate("add", weights, -1, floating, None))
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
