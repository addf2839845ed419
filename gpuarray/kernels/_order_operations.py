"""Operations that compare in the order of a sort. They fuse like any other."""

from gpuarray.kernels._operations import COSTLY, MODERATE, Op

PRECEDES = Op("precedes", {"iufc": "precedes_$T($a, $b)"})
# A table, its length and its step; whether to pass equal elements; the value.
BISECT = Op("bisect", {"iufc": "bisect_$T($a, $b, $c, $d, $e)"}, COSTLY)
# A place in a table, and its length; whether NaN equals NaN; the table.
BOUNDS_RUN = Op("bounds_run", {"iufc": "bounds_run_$T($a, $b, $c, $d)"}, MODERATE)
# A dense table of edges, and the number of bins between them; the value.
BIN = Op("bin", {"iuf": "bin_$T($a, $b, $c)"}, COSTLY)
# The bin along the outer axes; the number of bins along the next axis, and the bin there.
NESTED_BIN = Op("nested_bin", {"i": "($a | $c) < 0 ? -1 : $a * $b + $c"})
