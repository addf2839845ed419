"""Householder's QR factorisation of a non-empty stack with one leading axis, in panels."""

from typing import NamedTuple

import numpy as np

from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _factor
from gpuarray.ops.algebra._tiled import adjoint, subtract_product
from gpuarray.ops.creation._filled import arange, zeros_like
from gpuarray.ops.creation._triangles import tril
from gpuarray.ops.elementwise._functions import frexp, ldexp
from gpuarray.ops.shaping._joins import concatenate
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities


class Reflections(NamedTuple):
    """A matrix is Q times `upper`, where Q is the product of I - V T V^H over the panels."""

    work: DeviceArray  # each panel's V, from its diagonal down
    weights: DeviceArray  # each panel's T, in the rows that have its columns' numbers
    upper: DeviceArray
    scales: DeviceArray  # by which the columns of `work` beyond the reflections must be multiplied

    def times(self, top: DeviceArray | None, columns: int) -> DeviceArray:
        """Q times a matrix that has the identity's elements, but for `top` in its corner."""
        (stack, rows, _), (_, steps, width) = self.work.shape, self.weights.shape
        shape = stack, rows, columns
        result = primitives.scratch(self.work.device, self.work.dtype, shape, zeroed=True)
        result.reshape(stack, -1)[:, :: columns + 1][:, :columns] = 1
        if top is not None:
            result[:, :steps, :steps] = top
        for start in range(0, steps, width)[::-1]:
            vectors, weights = _panel(self.work, self.weights, start)
            # The identity's earlier columns have only zeros in these rows.
            part = result[:, start:, (start if top is None else 0) :]
            subtract_product(part, vectors, weights @ (adjoint(vectors) @ part))
        return result

    def padded_upper(self) -> DeviceArray:
        """`upper` with as many rows as the matrix."""
        padded = zeros_like(self.work)
        padded[:, : self.upper.shape[1]] = self.upper
        return padded

    def packed(self) -> tuple[DeviceArray, DeviceArray]:
        """LAPACK's form: the vectors below `upper`'s diagonal, and each one's weight."""
        _, steps, width = self.weights.shape
        places = arange(steps, device=self.work.device)
        return tril(self.work, -1) + self.padded_upper(), self.weights[:, places, places % width]

    def remainders(self) -> DeviceArray:
        """What the reflections leave of the further columns, below `upper`."""
        steps = self.weights.shape[1]
        rest: DeviceArray = self.work[:, steps:, steps:] * self.scales[..., steps:]
        return rest


def reflect(dtype: DType, a: DeviceArray, *others: DeviceArray) -> Reflections:
    """Factorise `a`. The columns of `others` follow its own, and are only reflected."""
    return primitives.fitting(a.device, lambda facts: _reflect(dtype, [a, *others], facts))


def _reflect(dtype: DType, parts: list[DeviceArray], facts: Capabilities) -> Reflections:
    device, (stack, rows, own) = parts[0].device, parts[0].shape
    work, scales = _scaled(dtype, parts)
    columns, steps = work.shape[-1], min(rows, own)
    width = _factor.reflection_width(columns, facts)
    upper = primitives.scratch(device, dtype, (stack, steps, columns), zeroed=True)
    weights = primitives.scratch(device, dtype, (stack, steps, width), zeroed=True)
    strides = rows * columns, steps * columns, steps * width, columns
    for start in range(0, steps, width):
        end, panel = start + width, work[:, start:, start : start + width]
        source, launches, noted = _factor.reflect_panel(
            dtype, panel.shape, min(width, steps - start), strides, facts
        )
        notes = primitives.scratch(device, dtype, (stack, noted))
        arrays = panel, upper[:, start:, start:], weights[:, start:], notes
        for launch in launches:
            primitives.launch_on(source, launch, *arrays)
        if end < columns:
            (vectors, own_weights), rest = _panel(work, weights, start), work[:, start:, end:]
            subtract_product(rest, vectors, adjoint(own_weights) @ (adjoint(vectors) @ rest))
            upper[:, start:end, end:] = rest[:, : vectors.shape[-1]]
    return Reflections(work, weights, upper * scales, scales)


def _panel(work: DeviceArray, weights: DeviceArray, start: int) -> tuple[DeviceArray, DeviceArray]:
    """A panel's V and T."""
    own = weights[:, start : start + weights.shape[-1]]
    count = own.shape[1]
    return work[:, start:, start : start + count], own[..., :count]


def _scaled(dtype: DType, parts: list[DeviceArray]) -> tuple[DeviceArray, DeviceArray]:
    """The parts side by side, with each column divided by a power of two; and those powers.

    A column's largest element becomes large enough that the squares of far smaller ones count, and
    small enough that no sum of squares overflows.
    """
    joined = concatenate([part.astype(dtype, copy=False) for part in parts], axis=-1)
    largest, limit = abs(joined).max(axis=1, keepdims=True), np.finfo(dtype).maxexp - 2
    exponents = (frexp(largest)[1] - limit // 3).clip(-limit, limit)
    one = largest.dtype.type(1)
    work = (joined * ldexp(one, -exponents)).astype(dtype, "C", copy=False)
    primitives.flush(work)
    return work, ldexp(one, exponents)
