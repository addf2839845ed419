"""Operations that compare in the order of a sort. They fuse like any other."""

from gpuarray.kernels._operations import COSTLY, Op

PRECEDES = Op("precedes", {"iufc": "precedes_$T($a, $b)"})
# A table, its length and its step; whether to pass equal elements; the value.
BISECT = Op("bisect", {"iufc": "bisect_$T($a, $b, $c, $d, $e)"}, COSTLY)
