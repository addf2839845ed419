"""Operations on int64 indices, which fuse into gathers and scatters."""

from gpuarray.kernels._operations import Op

# The second operand is the size of the axis.
FROM_START = Op("index", {"i": "$a < 0 ? $a + $b : $a"})
CLIPPED = Op("clip_index", {"i": "clamp($a, 0L, $b - 1)"})
