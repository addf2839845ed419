"""The general kernels give the bits of the compiled ones. Only a NaN's payload may differ."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.kernels._general_cases import ALWAYS_COMPILED
from gpuarray.kernels._operations import ELEMENTWISE, PAIRS, SPECIAL
from gpuarray.kernels._reduce import SHORT
from support.compare import ALL, assert_same_bits
from support.device import FLOATS, WIDEST, WIDEST_COMPLEX
from support.fused import stored_together
from support.routes import planned
from support.tables import all_functions, edge_operands, random_operands


def in_general_kernels(work):
    with gp.profile() as profile:
        results = work()
    names = {row.name for row in profile.rows if row.kind == "kernel"}
    assert names and all(name.startswith("general_") for name in names), names
    return results


def assert_both_ways(work, evaluate=stored_together):
    general = in_general_kernels(work)
    with planned():
        compiled = work()
        evaluate(compiled)
    for number, (got, want) in enumerate(zip(general, compiled, strict=True)):
        try:
            assert_same_bits(got, want.get())
        except AssertionError as error:
            raise AssertionError(f"result {number}: {error}") from None


def one_by_one(results):
    for result in results:
        gp.evaluate(result)


@pytest.fixture(autouse=True)
def _nothing_earns_a_plan(monkeypatch):
    monkeypatch.setattr(gp.core.earning, "PRICE_IN_A_LOOP", float("inf"))


@pytest.mark.parametrize("dtype", [*map(np.dtype, ALL)], ids=str)
def test_every_row_of_the_table(dtype, default_device):
    device = default_device._masked()  # which has no plans yet
    pairs = zip(edge_operands(dtype), random_operands(dtype), strict=True)
    operands = [gp.asarray(np.concatenate(pair), device=device) for pair in pairs]
    general = in_general_kernels(lambda: all_functions(dtype, operands))
    with planned():
        compiled = all_functions(dtype, operands)
    assert general.keys() <= {*ELEMENTWISE, *PAIRS} and len(general) > 20
    wrong = []
    for name, results in general.items():
        for got, want in zip(results, compiled[name], strict=True):
            try:
                assert_same_bits(got, want.get())
            except AssertionError:
                wrong.append(name)
    assert not wrong


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("dtype", [*map(np.dtype, ALL)], ids=str)
def test_every_cast_choice_and_gather(dtype):
    x = gp.asarray(np.concatenate([edge_operands(dtype)[0], random_operands(dtype)[0][:3000]]))
    places = gp.arange(len(x)) * 7 % len(x)
    gp.evaluate(places)
    value = x.get()[-5]
    assert_both_ways(
        lambda: [
            *map(x.astype, ALL),
            gp.where(places > 99, x, value),
            gp.take(x, places, mode="clip"),
        ]
    )


@pytest.mark.parametrize("dtype", [*map(np.dtype, [np.float16, *FLOATS])], ids=str)
def test_operations_without_a_ufunc(dtype):
    x, y = (gp.asarray(values[:5000]) for values in random_operands(dtype))

    def work():
        names = (name for name in SPECIAL if name not in ALWAYS_COMPILED)
        special = [gp.i0(x / 9) if name == "i0" else getattr(gp.special, name)(x) for name in names]
        powers = [x**exponent for exponent in (3, 4, 7, -2, 1.5, -2.5)]
        return [*special, *powers, gp.nan_to_num(x / y), gp.isclose(x, y, 0.5), gp.clip(x, -1, y)]

    assert_both_ways(work)


def values(shape, dtype):
    rng = np.random.default_rng(len(shape))
    parts = rng.normal(size=(2, *shape)) * 10.0 ** rng.integers(-1, 3, shape)
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


# A shape, a view of it, and the axes to reduce.
LAYOUTS = {
    "vectors": [((n,), lambda x: x, None) for n in (1, 2, 5, 31, 32, 33, 100, 1023, 1025, SHORT)],
    "backwards": [((3001,), lambda x: x[::-2], 0)],
    "rows": [(shape, lambda x: x, 1) for shape in ((700, 3), (9, 63), (9, 64), (3, 2100))],
    "columns": [(shape, lambda x: x, 0) for shape in ((3, 700), (63, 9), (1100, 7))],
    "boxes": [((9, 40, 7), lambda x: x.T[::-1, 1:], axes) for axes in (None, (0, 2))],
}


@pytest.mark.parametrize("dtype", [np.float32, WIDEST_COMPLEX])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [None, "gpu"])
def test_the_order_of_a_reduction(shape, layout, dtype, default_device):
    with default_device._masked(**({"kernel_shape": shape} if shape else {})):
        for sizes, view, axes in LAYOUTS[layout]:
            x = view(gp.asarray(values(sizes, dtype)))
            assert_both_ways(lambda x=x, axes=axes: [x.sum(axes)], one_by_one)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint32, np.float16, WIDEST, np.complex64])
def test_every_reducer(dtype):
    x = gp.asarray(values((4500,), dtype))
    near_one = gp.asarray((1 + values((4500,), dtype) / 9000).astype(dtype))
    results = "sum", "mean", "min", "max", "argmin", "argmax", "any", "all", "std"

    def work():
        return [*(getattr(x, name)() for name in results), near_one.prod(), gp.linalg.norm(x)]

    assert_both_ways(work, one_by_one)


@pytest.mark.parametrize("dtype", [np.float16, WIDEST, np.complex64, np.int32])
def test_short_products(dtype):
    a, b = gp.asarray(values((9, 70), dtype)), gp.asarray(values((70, 12), dtype))
    assert_both_ways(lambda: [a @ b, a[0] @ b[:, 1], a @ b[:, 0], a[2] @ b], one_by_one)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=5), st.randoms(use_true_random=False))
def test_any_layout_gives_numpys_values(shape, random):
    host = np.arange(np.prod(shape) * 2 ** len(shape), dtype=np.int32) % 23
    host = host.reshape([2 * size for size in shape])
    key = tuple(slice(None, None, random.choice([2, -2])) for _ in shape)
    order = random.sample(range(len(shape)), len(shape))
    axes = tuple(random.sample(order, random.randint(1, len(shape))))
    results = []
    for x in host.copy(), gp.asarray(host):
        view = x[key].transpose(order)
        view[...] = view * 3 - view[::-1] + view[..., :1]
        results.append([x, view.sum(axes), view.max(axes), view.argmax(axes[0]), view.argmin()])
    for got, want in zip(*results[::-1], strict=True):
        assert_same_bits(got, want)
