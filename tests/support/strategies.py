"""Hypothesis strategies for arrays that exist on both the host and the device."""

from dataclasses import dataclass
from math import prod

import numpy as np
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.strategies import placements as slices_of
from support.compare import assert_equal

# Around the sizes of packs, work-groups and chunks.
lengths = st.one_of(st.integers(0, 40), st.sampled_from([255, 257, 1027, 4099, 16385, 70001]))
NON_FINITE = [np.nan, np.inf, -np.inf]


def small_values(shape, dtype, seed=0):
    """Small whole numbers, or halves, whose sums and products are exact in any order."""
    rng, kind = np.random.default_rng(seed), np.dtype(dtype).kind
    values = rng.integers(0 if kind in "bu" else -6, 2 if kind == "b" else 7, shape)
    if kind == "c":
        values = values + 1j * rng.integers(-6, 7, shape)
    return np.asarray(values / 2 if kind in "fc" else values).astype(dtype)


def edge_values(dtype):
    """The values at which a function of `dtype` is most likely to go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, info.bits - 1, info.bits, 100, info.max - 1, info.max]
        return np.array(values + ([-1, -2, -7, info.min + 1, info.min] if info.min else []), dtype)
    info = np.finfo(dtype)
    sizes = [0, 0.3, 1, 2.5, np.inf]
    if dtype.kind == "f":
        sizes += [0.5, 2, 3, 7.25, 1000, info.smallest_subnormal, info.tiny, info.max]
    parts = np.array([*sizes, *(-float(size) for size in sizes), np.nan], info.dtype)
    if dtype.kind == "f":
        return parts
    return np.stack(np.meshgrid(parts, parts), axis=-1).reshape(-1).view(dtype)


@st.composite
def host_arrays(draw, shape, dtype, special=NON_FINITE):
    """`small_values`, with a few `special` ones among them if the dtype is inexact."""
    values = small_values(shape, dtype, draw(st.integers(0, 2**16)))
    if values.size and special and values.dtype.kind in "fc":
        places = st.tuples(st.integers(0, values.size - 1), st.sampled_from(special))
        for place, value in draw(st.one_of(st.just([]), st.lists(places, max_size=3))):
            values.flat[place] = value
    return values


@dataclass(repr=False)
class Twin:
    """The same view of the same data, in NumPy and on the device."""

    host: np.ndarray
    device: gp.DeviceArray
    host_base: np.ndarray
    device_base: gp.DeviceArray

    @classmethod
    def of(cls, base):
        device = gp.asarray(base)
        return cls(base, device, base, device)

    def view(self, function):
        return Twin(function(self.host), function(self.device), self.host_base, self.device_base)

    def check(self):
        """The whole storage agrees, so nothing outside the view has changed."""
        assert_equal(self.device_base, self.host_base)

    def __repr__(self):
        return f"Twin({self.host!r}, strides={self.host.strides})"


@st.composite
def vectors(draw, n, dtype, special=NON_FINITE):
    """A twin of `n` elements, at some offset and increment."""
    size, key = draw(slices_of(n))
    return Twin.of(draw(host_arrays(size, dtype, special))).view(lambda base: base[key])


@st.composite
def vector_pairs(draw, dtype):
    """Two twins of one length, which may share their storage and overlap."""
    n = draw(lengths)
    if draw(st.booleans()):
        return draw(vectors(n, dtype)), draw(vectors(n, dtype))
    base = Twin.of(draw(host_arrays(3 * n + 10, dtype)))
    x, y = (draw(slices_of(n, 3 * n + 10))[1] for _ in range(2))
    return base.view(lambda b: b[x]), base.view(lambda b: b[y])


@st.composite
def strided(draw, shape, dtype, special=NON_FINITE):
    """A twin of `shape`, with its axes in any order in memory, perhaps sliced or reversed."""
    order = draw(st.permutations(range(len(shape))))
    dense = prod(shape) > 20_000 or draw(st.booleans())
    axes = [(shape[a], slice(None)) if dense else draw(slices_of(shape[a])) for a in order]
    base = draw(host_arrays([size for size, _ in axes], dtype, special))
    key, back = (*(part for _, part in axes), ...), np.argsort(order).tolist()
    return Twin.of(base).view(lambda b: b[key].transpose(back))


@st.composite
def numbered(draw, shape, dtype=np.int32):
    """A dense twin of distinct numbers, with its axes in any order in memory."""
    order = draw(st.permutations(range(len(shape))))
    base = np.arange(1, prod(shape) + 1).astype(dtype).reshape([shape[a] for a in order])
    return Twin.of(base).view(lambda b: b.transpose(np.argsort(order).tolist()))


def small_shapes(least=0, most=3):
    return st.lists(st.sampled_from([2, 3, 4, 1, 5, 0]), min_size=least, max_size=most).map(tuple)
