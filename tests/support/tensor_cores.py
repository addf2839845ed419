"""Plain C in place of NVIDIA's matrix instructions, so that their skeleton runs on any device."""

import re
from contextlib import contextmanager
from unittest import mock

import gpuarray as gp
from gpuarray import _dtypes as dt
from gpuarray.kernels import _templates

INSTRUCTIONS = "product_instructions.cl"
_PLAIN_C = """
typedef struct {
    const local $S *first;
    int lane, line_pitch, step_pitch;
} fragment_t[1];

INLINE void load_fragment(
    private fragment_t own, const local $S *slab, int lane, int line, int step, bool deep, int pitch
) {
    own->lane = lane, own->line_pitch = deep ? pitch : 1, own->step_pitch = deep ? 1 : pitch;
    own->first = slab + line * own->line_pitch + step * own->step_pitch;
}

INLINE $T element(const private fragment_t own, int line, int step) {
    const local $S *place = own->first + line * own->line_pitch + step * own->step_pitch;
#if PACK == 8
    return vload_half(0, (const local half *)place);
#else
    return *place;
#endif
}

NOINLINE void multiply_fragments(
    private $T *sums, const private fragment_t a, const private fragment_t b, int second
) {
    for (int e = 0; e < 4; e++) for (int step = 0; step < FRAGMENT_STEPS; step++) {
        const $T x = element(a, a->lane / 4 + e / 2 * 8, step);
        const $T y = element(b, second * 8 + a->lane % 4 * 2 + e % 2, step);
#if PARTS == 2
        sums[e] += x.x * y + x.y * ($T)(-y.y, y.x);
#else
        sums[e] += x * y;
#endif
    }
}
"""


@contextmanager
def tensor_cores(**changes):
    """The default device as a GPU with tensor cores: its own, if it has them for every dtype."""
    device, read = gp.default_device(), _templates._read
    dtypes = frozenset({dt.FLOAT16, dt.FLOAT64, dt.COMPLEX128})
    emulated = device._capabilities.tensor_cores != dtypes

    def reading(path):
        if not emulated or not path.endswith((INSTRUCTIONS, "product_tensor.cl")):
            return read(path)
        # Unrolled, the plain C would take half a minute to build.
        return (
            _PLAIN_C
            if path.endswith(INSTRUCTIONS)
            else re.sub("unroll(?! 1)", "nounroll", read(path))
        )

    masked = device._masked(**{"kernel_shape": "gpu", "tensor_cores": dtypes} | changes)
    with masked, mock.patch.object(_templates, "_read", reading):
        yield
