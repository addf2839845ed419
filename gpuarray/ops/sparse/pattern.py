"""Where a compressed sparse matrix has entries, and sums over its rows. A pattern never changes."""

from functools import cached_property
from typing import NamedTuple

from gpuarray import _dtypes as dt
from gpuarray import primitives
from gpuarray._dtypes import DType
from gpuarray.kernels import _sparse
from gpuarray.kernels._sparse import LONGEST_ROW
from gpuarray.ops import _public as ops
from gpuarray.ops.indexing._known import Known
from gpuarray.primitives import DeviceArray
from gpuarray.runtime._capabilities import Capabilities


class _Stage(NamedTuple):
    """One launch that sums rows. A long row is cut into pieces, whose sums are stored after the
    results and added up by the next stage."""

    tiles: DeviceArray
    starts: DeviceArray
    places: DeviceArray | None


class Pattern:
    """`indices` and `indptr` are valid, dense, of `index_dtype`, and nobody else writes them."""

    def __init__(self, shape: tuple[int, int], indices: DeviceArray, indptr: DeviceArray) -> None:
        self.shape, self.indices, self.indptr = shape, indices, indptr
        self._stages: dict[int, tuple[list[_Stage], int]] = {}
        self._reordered: Known[DeviceArray] = Known()
        primitives.flush(indices, indptr)

    @property
    def transposed(self) -> "Pattern":
        return self._transposition[0]

    def transposed_values(self, values: DeviceArray) -> DeviceArray:
        """The values in the order of `transposed`. They are kept until `values` is written."""
        with primitives.atomic(values.device):
            primitives.flush(values)
            if (found := self._reordered.get(values)) is None:
                primitives.flush(found := values[self._transposition[1]])
                self._reordered.put(values, found)
            return found

    def rows_of_entries(self) -> DeviceArray:
        rows = ops.arange(self.shape[0], dtype=self.indptr.dtype, device=self.indptr.device)
        return ops.repeat(rows, ops.diff(self.indptr))

    def row_sums(self, values: DeviceArray | None, x: DeviceArray) -> DeviceArray:
        """The matrix with these values times the matrix `x`, of a working dtype. Without values,
        `x` has a row for each entry, and those are summed."""
        if not (x.size and self.indices.size):
            return ops.zeros((self.shape[0], x.shape[1]), x.dtype, device=x.device)
        return primitives.fitting(x.device, lambda facts: self._row_sums(values, x, facts))

    def _row_sums(
        self, values: DeviceArray | None, x: DeviceArray, facts: Capabilities
    ) -> DeviceArray:
        capacity, columns = _sparse.tile_capacity(x.dtype, facts), x.shape[1]
        if capacity not in self._stages:
            self._stages[capacity] = _stages(self.indptr, capacity)
        stages, length = self._stages[capacity]
        primitives.flush(x)
        sums = primitives.scratch(x.device, x.dtype, (length, columns))
        for tiles, starts, places in stages:
            stored, placed = None if values is None else values.dtype, places is not None
            kernel = _sparse.sum_rows(
                starts.dtype, stored, x.dtype, placed, len(tiles), columns, x._steps, facts
            )
            # The kernel takes a buffer for what it doesn't read, too.
            arrays = tiles, starts, places, self.indices, values, x, sums
            primitives.launch_on(*kernel, *(x if array is None else array for array in arrays))
            values, x = None, sums
        return sums[: self.shape[0]]

    @cached_property
    def _transposition(self) -> tuple["Pattern", DeviceArray]:
        """The transposed pattern, and where each of its entries is in this one."""
        (rows, columns), dtype = self.shape, self.indices.dtype
        order = ops.argsort(self.indices, stable=True).astype(dtype)
        every = ops.arange(columns + 1, dtype=dtype, device=order.device)
        indptr = ops.searchsorted(self.indices[order], every).astype(dtype)
        return Pattern((columns, rows), self.rows_of_entries()[order], indptr), order


def index_dtype(shape: tuple[int, int], entries: int) -> DType:
    """The pieces of long rows are numbered after the rows."""
    return dt.INT32 if max(shape) + entries // 64 < 2**31 - 1 and entries < 2**31 else dt.INT64


def _stages(indptr: DeviceArray, capacity: int) -> tuple[list[_Stage], int]:
    """The stages, and the sums that they write in all."""
    stages, places = [], None
    length, dtype, device = len(indptr) - 1, indptr.dtype, indptr.device
    while (longest := int(ops.diff(indptr).max())) > LONGEST_ROW:
        counts = ops.maximum(-(-ops.diff(indptr) // LONGEST_ROW), 1)
        rows = ops.arange(len(counts), dtype=dtype, device=device)
        places = rows if places is None else places
        owners, is_long = ops.repeat(rows, counts), counts > 1
        within = ops.arange(len(owners), device=device) - (counts.cumsum() - counts)[owners]
        starts = ops.concatenate([indptr[owners] + within * LONGEST_ROW, indptr[-1:]], dtype=dtype)
        is_piece = is_long[owners]
        targets = ops.where(is_piece, length - 1 + is_piece.cumsum(), places[owners]).astype(dtype)
        stages.append(_stage(starts, targets, capacity - LONGEST_ROW))
        indptr = (length + ops.cumulative_sum(counts[is_long], include_initial=True)).astype(dtype)
        places, length = places[is_long], int(indptr[-1])
    return [*stages, _stage(indptr, places, capacity - longest)], length


def _stage(starts: DeviceArray, places: DeviceArray | None, span: int) -> _Stage:
    """Cut the rows into tiles of about `span` units of work. A row or a term is one unit."""
    rows, device = len(starts) - 1, starts.device
    work = starts[:-1] + (ops.arange(rows, device=device) - starts[0])
    edges = ops.searchsorted(work, ops.arange(0, int(work[-1]) + span + 1, span, device=device))
    tiles = ops.stack([edges[:-1], edges[1:], starts[edges[:-1]], starts[edges[1:]]], axis=1)
    tiles = tiles.astype(dt.INT64, "C", copy=False)
    primitives.flush(tiles, starts)
    return _Stage(tiles, starts, places)
