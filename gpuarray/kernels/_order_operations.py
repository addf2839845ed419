"""Operations that compare in the order of a sort. They fuse like any other."""

from gpuarray.kernels._operations import COSTLY, MODERATE, Op

PRECEDES = Op("precedes", {"iufc": "precedes_$T($a, $b)"})
# A table, its length and its step; whether to pass equal elements; the value.
BISECT = Op("bisect", {"iufc": "bisect_$T($a, $b, $c, $d, $e)"}, COSTLY)
# A place in a table, and its length; whether NaN equals NaN; the table.
BOUNDS_RUN = Op("bounds_run", {"iufc": "bounds_run_$T($a, $b, $c, $d)"}, MODERATE)
