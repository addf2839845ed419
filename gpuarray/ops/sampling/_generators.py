"""NumPy's two kinds of generator. A NumPy bit generator holds all the state of each."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from gpuarray import primitives
from gpuarray._dtypes import NotForDevice
from gpuarray.ops import _operands
from gpuarray.ops.creation import _conversion
from gpuarray.ops.elementwise._composing import as_array
from gpuarray.ops.indexing import _taking
from gpuarray.ops.sampling._choices import Choices
from gpuarray.ops.sampling._integers import integers
from gpuarray.ops.sampling._vectors import Vectors
from gpuarray.ops.shaping import _copying
from gpuarray.primitives import DeviceArray


class Generator(Choices, Vectors):
    """`numpy.random.Generator` for the current device. `default_rng` makes one."""

    __module__ = "gpuarray.random"  # pickles name the class

    def __init__(self, bit_generator: np.random.BitGenerator) -> None:
        if not isinstance(bit_generator, np.random.BitGenerator):
            raise TypeError(
                f"Generator takes a bit generator, such as PCG64(seed), not {bit_generator!r}; "
                "for a seed, call default_rng"
            )
        self._bits, self._host = bit_generator, np.random.Generator(bit_generator)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bits,)

    def __repr__(self) -> str:
        return f"gpuarray.random.Generator({type(self._bits).__name__})"

    @property
    def bit_generator(self) -> np.random.BitGenerator:
        """The source of keys. Setting its `state` repeats what was drawn from that state."""
        return self._bits

    def spawn(self, n_children: int) -> list["Generator"]:
        """Independent generators."""
        return [type(self)(bits) for bits in self._bits.spawn(n_children)]

    def bytes(self, length: int) -> Any:
        """A Python string of random bytes, from NumPy."""
        return self._host.bytes(length)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Any:
        """Uniform integers from `low` up to `high`, or from 0 up to `low`."""
        return integers("integers", self._bits, low, high, size, dtype, endpoint)

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        """A copy of `x` with each line along `axis`, or else all of it, in an order of its own."""
        try:
            array = as_array("permuted", x, out)
        except NotForDevice:
            return self._host.permuted(x, axis=axis, out=out)
        if isinstance(out, np.ndarray):
            return self._host.permuted(_conversion.asnumpy(array), axis=axis, out=out)
        if (
            out is not None
            and _operands.writeable_view("permuted", "out", out).shape != array.shape
        ):
            raise ValueError(f"permuted: out has shape {out.shape}, not {array.shape}")
        with array.device, primitives.atomic(array.device):  # `out` may be `x`
            if axis is None:
                result: DeviceArray = self.permutation(array.reshape(-1)).reshape(array.shape)
            else:
                axis = normalize_axis_index(axis, array.ndim, "permuted")
                result = _taking.take_along_axis(array, self._orders(array.shape, axis), axis)
            if out is not None:
                _copying.copyto(out, result, casting="safe")
        return result if out is None else out


def default_rng(seed: Any = None) -> Generator:
    """A generator from whatever NumPy takes as a seed. Its arrays differ from NumPy's.

    >>> rng = gp.random.default_rng(1)
    >>> x, y = rng.random(10**6), rng.random(10**6)
    >>> round(4 * float(gp.mean(x * x + y * y < 1)), 1)  # one pass, which stores neither
    3.1
    """
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, RandomState):
        return Generator(seed._bits)
    return Generator(np.random.default_rng(_on_host(seed)).bit_generator)


class RandomState(Choices, Vectors):
    """`numpy.random.RandomState` for the current device. Its arrays differ from NumPy's."""

    __module__ = "gpuarray.random"  # pickles name the class

    def __init__(self, seed: Any = None) -> None:
        given = isinstance(seed, np.random.BitGenerator)
        self._bits = seed if given else np.random.MT19937()
        self._host = np.random.RandomState(self._bits)
        if not given:
            self.seed(seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bits,), self.get_state(legacy=False)

    def __setstate__(self, state: Any) -> None:
        self.set_state(state)

    def seed(self, seed: Any = None) -> None:
        """Start again from `seed`, or from the system's entropy."""
        self._host.seed(_on_host(seed))

    def get_state(self, legacy: bool = True) -> Any:
        """What `set_state` needs to repeat the draws that follow."""
        return self._host.get_state(legacy)

    def set_state(self, state: Any) -> None:
        """Go back to a result of `get_state`."""
        self._host.set_state(state)

    def bytes(self, length: int) -> Any:
        """A Python string of random bytes, from NumPy."""
        return self._host.bytes(length)

    def rand(self, *shape: int) -> Any:
        """Uniform values in [0, 1)."""
        return self.random(tuple(map(operator.index, shape)) or None)

    def randn(self, *shape: int) -> Any:
        """Normal values with the mean 0 and the deviation 1."""
        return self.standard_normal(tuple(map(operator.index, shape)) or None)

    def random_sample(self, size: Any = None) -> Any:
        """Uniform values in [0, 1)."""
        return self.random(size)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: DTypeLike = int) -> Any:
        """Uniform integers from `low` up to but without `high`, or from 0 up to `low`."""
        return integers("randint", self._bits, low, high, size, dtype, False)

    def random_integers(self, low: Any, high: Any = None, size: Any = None) -> Any:
        """Uniform integers from `low` to `high` inclusive, or from 1 to `low`."""
        low, high = (1, low) if high is None else (low, high)
        return integers("random_integers", self._bits, low, high, size, int, True)


def global_state() -> RandomState:
    """The state behind `numpy.random`'s functions, with the normal value that it may have spare."""
    state = RandomState(np.random.mtrand.get_bit_generator())
    state._host = np.random.mtrand._rand
    return state


def _on_host(seed: Any) -> Any:
    return seed.tolist() if isinstance(seed, DeviceArray) else seed
