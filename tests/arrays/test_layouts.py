"""Results lie in memory as NumPy's do, which `flags` and `ravel("K")` show."""

import numpy as np
import pytest

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close
from support.oracle import agree
from support.strategies import Twin

# Of a base of shape (4, 4, 8).
LAYOUTS = {
    "C": lambda b: b.reshape(8, 4, 4)[:4],
    "Fortran": lambda b: b.reshape(8, 4, 4)[:4].T,
    "transposed": lambda b: b.reshape(8, 4, 4)[:4].transpose(1, 2, 0),
    "strided": lambda b: b[:, :, ::-2].transpose(2, 0, 1),
}
ORDER = [2, 0, 3]


def places(x):
    return x.astype(int) % 4


CALLS = {
    "argwhere": lambda xp, x: xp.argwhere(x % 3),
    "asarray": lambda xp, x: xp.asarray(x, order="A"),
    "block": lambda xp, x: xp.block(x),
    "compress": lambda xp, x: xp.compress([True, False, True], x, 0),
    "concatenate rows": lambda xp, x: (xp.concatenate(x), xp.concatenate(x, 1)),
    "cross": lambda xp, x: xp.cross(x[..., :3], x[..., 1:]),
    "delete": lambda xp, x: [xp.delete(x, which, 1) for which in (1, [1], slice(0, 4, 2))],
    "delete several": lambda xp, x: xp.delete(x, [0, 2], 0),
    "einsum": lambda xp, x: (xp.einsum("...,...", x, x), xp.einsum("ijk->ki", x)),
    "einsum of matrices": lambda xp, x: xp.einsum("bij,bjk->bik", x, x),
    "einsum in order": lambda xp, x: [xp.einsum("bij,jk", x, x[0], order=o) for o in "CFAK"],
    "imag": lambda xp, x: (x.imag, xp.iscomplex(x), xp.isreal(x)),
    "index rows": lambda xp, x: (x[ORDER], x[x[:, 0, 0] >= 0], x[xp.asarray(1)]),
    "index elements": lambda xp, x: (x[0, 0][places(x)], x[places(x), places(x), 0]),
    "like": lambda xp, x: xp.ones_like(x, order="A", shape=(2, 3)),
    "matmul": lambda xp, x: [xp.matmul(x, x, order=order) for order in "CFAK"],
    "matrix_power": lambda xp, x: xp.linalg.matrix_power(x, 0),
    "median": lambda xp, x: xp.median(x, 1),
    "norm": lambda xp, x: xp.linalg.norm(x, axis=1),
    "quantile": lambda xp, x: (xp.quantile(x, [0.25, 0.5], 1), xp.nanquantile(x, [0.25, 0.5], 1)),
    "reduce": lambda xp, x: (xp.subtract.reduce(x), xp.add.reduceat(x, [0, 2], 1)),
    "stack": lambda xp, x: (xp.stack([x, x], 1), xp.stack(x, 1)),
    "take": lambda xp, x: (xp.take(x, ORDER, 0), xp.take_along_axis(x, places(x), 1)),
    "tile": lambda xp, x: xp.tile(x, 1),
    "tril": lambda xp, x: xp.tril(x),
    "unpackbits": lambda xp, x: xp.unpackbits(x.astype(np.uint8), 0),
    "vecdot": lambda xp, x: xp.vecdot(x, x),
}


def twin(layout):
    return Twin.of(np.arange(128.0).reshape(4, 4, 8) * 37 % 128).view(LAYOUTS[layout])


def close(got, want):
    assert_close(got, want, SUM_ERROR)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", CALLS)
def test_layout_and_sharing(name, layout):
    assert agree(CALLS[name], twin(layout), compare=close)


def test_a_mask_counts_as_an_operand():
    mask = gp.ones((3, 2), bool, "F")
    assert gp.add(gp.ones(2), 1, where=mask).flags.fnc


def test_squeeze_gives_back_an_array_that_it_leaves_alone():
    x = gp.ones((2, 3))
    assert x.squeeze() is x


def test_picked_columns_are_not_transposed():
    """NumPy puts them in Fortran order, whatever the array's."""
    for order in "CF":
        x = Twin.of(np.arange(12.0).reshape(3, 4).copy(order))
        picked, _ = agree(lambda xp, a: a[:, ORDER], x, layout=order == "F")
        assert picked.flags[order]
