"""Before tasks are grouped: a matrix product takes over the light write that alone reads it.

`alpha * (a @ b) + beta * c` is then one kernel, and the product itself takes no memory.
"""

from collections import Counter
from itertools import pairwise

from gpuarray import _layout
from gpuarray._dtypes import Shape
from gpuarray.kernels._expression import total
from gpuarray.kernels._product import Product
from gpuarray.planner import overlap
from gpuarray.planner.instructions import ASSIGN, CONSTANT, Access
from gpuarray.planner.tasks import Task

# The expression is compiled once for each of a work-item's 64 sums.
_MOST_COST = 8
_MOST_OPERANDS = 4  # with the product


def absorb(tasks: list[Task], kept: set[int]) -> list[Task]:
    """`kept` has the buffers that are needed after the cut."""
    users = Counter(b for t in tasks for b in {x.storage for x in (*t.reads(), *t.targets)})
    result = tasks[:1]
    for before, task in pairwise(tasks):
        buffer = before.targets[0].storage
        alone = users[buffer] == 2 and buffer not in kept
        if not (isinstance(before.operation, Product) and alone and _take_over(before, task)):
            result.append(task)
    return result


def _take_over(product: Task, write: Task) -> bool:
    """Give the product the write's expression and target, if its kernel can do that work."""
    (sums,), target, shape = product.targets, write.targets[0], product.shape
    if write.kind != ASSIGN or write.cost > _MOST_COST or target.dtype is not sums.dtype:
        return False
    if target.storage in {x.storage for x in (sums, *product.reads())} or write.size != sums.size:
        return False
    reads = [x for x in write.reads() if x.storage != CONSTANT]
    if len(reads) > _MOST_OPERANDS or all(x.storage != sums.storage for x in reads):
        return False
    stacked = {x: y for x in (sums, target, *reads) if (y := _as_stack(x, shape)) is not None}
    if any(x not in stacked for x in (target, *reads)) or stacked[target].strides[2] != 1:
        return False
    # A work-item has only its own sums, so the write must read them element for element.
    if any(
        x.storage == sums.storage and not overlap.identical(stacked[x], stacked[sums])
        for x in reads
    ):
        return False
    for node in write.leaves.values():
        if node.access in stacked and node.access.storage == sums.storage:
            node.access, node.form = None, total(0, sums.dtype)
        elif node.access in stacked:
            node.access = stacked[node.access]
    matrix_step, row_step, _ = stacked[target].strides
    product.operation = product.operation._replace(matrix_step=matrix_step, row_step=row_step)
    product.targets, product.roots = [stacked[target]], [*product.roots, *write.roots]
    product.leaves |= write.leaves
    return True


def _as_stack(x: Access, shape: Shape) -> Access | None:
    """`x` reshaped to the product's matrices, rows and columns, if strides can do that."""
    strides = None if x.table else _layout.reshaped_strides(x.shape, x.strides, shape)
    return None if strides is None else x.at(shape, strides, x.offset)
