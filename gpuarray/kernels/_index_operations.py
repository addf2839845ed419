"""Operations on int64 indices, which fuse into gathers and scatters."""

from gpuarray.kernels._operations import MODERATE, Op

# The second operand is the size of the axis.
FROM_START = Op("index", {"i": "$a < 0 ? $a + $b : $a"})
CLIPPED = Op("clip_index", {"i": "clamp($a, 0L, $b - 1)"})
BELOW = Op("below", {"i": "($U)$a < ($U)$b"})  # 0 <= a < b
# Unlike a gather under a `where`, it reads nothing where its condition is false.
LOAD_IF = Op("load_if", {"b": "$a ? $c[$b] != 0 : $d", "iuefc": "$a ? $c[$b] : $d"}, MODERATE)
LOAD_OR_ZERO = Op("load_if", {"b": "$a && $c[$b] != 0", "iuefc": "$a ? $c[$b] : ($T)(0)"}, MODERATE)
