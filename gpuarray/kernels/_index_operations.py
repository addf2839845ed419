"""Operations on int64 indices, which fuse into gathers and scatters."""

from gpuarray.kernels._operations import MODERATE, Op

# The second operand is the size of the axis.
OUTSIDE = Op("outside", {"i": "$a < -$b || $a >= $b"})
FROM_START = Op("index", {"i": "$a < 0 ? $a + $b : $a"})
CLIPPED = Op("clip_index", {"i": "clamp($a, 0L, $b - 1)"})

POPULATION = Op("population", {"u": "popcount($a)"})
RANK = Op("rank", {"i": "rank_in_mask($a, $b, $c)"}, MODERATE)
