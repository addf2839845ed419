"""DeviceVector: a 1-D array, with its place in a buffer and the level-1 routines as methods."""

from typing import Any, Self

from numpy.typing import DTypeLike

from gpuarray import primitives
from gpuarray._array import DeviceArray
from gpuarray.ops import _buffers
from gpuarray.ops.creation import _conversion
from gpuarray.ops.level1 import _numbers, _rotations, _updates
from gpuarray.runtime._device import Device
from gpuarray.runtime._engine import Buffer


class DeviceVector(DeviceArray):
    """A 1-D device array. Element `i` is at position `offset + i * inc` of `buffer`.

    Calling the class uploads, or copies, 1-D data. See `gpuarray.blas` for the routines.

    >>> x = gp.DeviceVector([0.0, 1.0, 2.0, 3.0])[::-2]
    >>> x.offset, x.inc, x.tolist()
    (3, -2, [3.0, 1.0])
    """

    __slots__ = ()

    def __new__(
        cls, data: Any, dtype: DTypeLike | None = None, *, device: Device | None = None
    ) -> Self:
        array = _conversion.array(data, dtype, device=device)
        if array.ndim != 1:
            raise ValueError(f"DeviceVector: data has shape {array.shape}; use gp.asarray for it")
        return cls._of(array)

    @classmethod
    def from_buffer(
        cls,
        buffer: Buffer,
        n: int,
        dtype: DTypeLike,
        offset: int = 0,
        inc: int = 1,
        *,
        device: Device | None = None,
    ) -> Self:
        """Wrap `n` elements of a `pyopencl.Buffer` without copying.

        `offset` locates element 0, also when `inc` is negative; both count elements. For a buffer
        of your own context, pass `device=gp.Device.from_queue(queue)`.
        """
        return cls._of(_buffers.view_buffer(buffer, n, dtype, offset, inc, device))

    @classmethod
    def _of(cls, x: DeviceArray) -> Self:
        x.__class__ = cls
        return x  # type: ignore[return-value]

    @property
    def offset(self) -> int:
        """The position of element 0 in `buffer`, in elements."""
        return self._offset

    @property
    def inc(self) -> int:
        """The distance from one element to the next in `buffer`, in elements."""
        return self._steps[0]

    @property
    def buffer(self) -> Buffer:
        """The `pyopencl.Buffer`, valid for work on `self.device.queue`.

        Other code can write it from now on, so operations that read this storage run at once.
        """
        return primitives.export(self)

    def swap(self, y: DeviceArray, /) -> None:
        """Exchange the elements of this vector and `y`."""
        with primitives.lock_of(self):
            _updates.swap(self, y)

    def scal(self, alpha: Any, /) -> Self:
        """Multiply this vector by `alpha` in place, and return it."""
        with primitives.lock_of(self):
            return _updates.scal(alpha, self)

    def axpy(self, alpha: Any, x: Any, /) -> Self:
        """Add `alpha * x` to this vector."""
        with primitives.lock_of(self):
            return _updates.axpy(alpha, x, self)

    def axpby(self, alpha: Any, x: Any, beta: Any, /) -> Self:
        """Set this vector to `alpha * x + beta * self`."""
        with primitives.lock_of(self):
            return _updates.axpby(alpha, x, beta, self)

    def dotu(self, y: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
        """The sum of `self * y`, with nothing conjugated."""
        return _numbers.dotu(self, y, out=out)

    def dotc(self, y: Any, /, *, out: DeviceArray | None = None) -> DeviceArray:
        """The sum of `conj(self) * y`."""
        return _numbers.dotc(self, y, out=out)

    def nrm2(self, *, out: DeviceArray | None = None) -> DeviceArray:
        """The Euclidean norm, which neither overflows nor underflows if the result fits."""
        return _numbers.nrm2(self, out=out)

    def asum(self, *, out: DeviceArray | None = None) -> DeviceArray:
        """The sum of the magnitudes, which are `|re| + |im|` for complex numbers."""
        return _numbers.asum(self, out=out)

    def iamax(self, *, out: DeviceArray | None = None) -> DeviceArray:
        """The position of the first largest magnitude, from 0."""
        return _numbers.iamax(self, out=out)

    def iamin(self, *, out: DeviceArray | None = None) -> DeviceArray:
        """The position of the first smallest magnitude, from 0."""
        return _numbers.iamin(self, out=out)

    def imax(self, *, out: DeviceArray | None = None) -> DeviceArray:
        """The position of the first largest value, from 0."""
        return _numbers.imax(self, out=out)

    def imin(self, *, out: DeviceArray | None = None) -> DeviceArray:
        """The position of the first smallest value, from 0."""
        return _numbers.imin(self, out=out)

    def rot(self, y: DeviceArray, c: Any, s: Any, /) -> tuple[DeviceArray, DeviceArray]:
        """Rotate this vector and `y` in place, by the cosine `c` and the sine `s`."""
        with primitives.lock_of(self):
            return _rotations.rot(self, y, c, s)

    def rotm(self, y: DeviceArray, param: Any, /) -> tuple[DeviceArray, DeviceArray]:
        """Apply the modified rotation `param`, from `rotmg`, to this vector and `y` in place."""
        with primitives.lock_of(self):
            return _rotations.rotm(self, y, param)
