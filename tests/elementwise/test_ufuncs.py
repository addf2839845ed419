"""How ufuncs are called: promotion, outputs and keywords."""

import pickle
from itertools import product

import numpy as np
import pytest

import gpuarray as gp
from gpuarray import primitives
from gpuarray.kernels._expression import c_expression
from gpuarray.kernels._operations import ELEMENTWISE, PAIRS
from support.compare import ALL, assert_equal
from support.counting import counted
from support.device import WIDEST, held
from support.strategies import small_values

NAMES = [*ELEMENTWISE, *PAIRS]


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def test_numpy_has_no_other_element_wise_ufunc():
    public = {name: vars(np).get(name) for name in np.__all__}  # numexpr adds names to NumPy
    theirs = {n for n, f in public.items() if isinstance(f, np.ufunc) and not f.signature}
    for name in theirs - {"isnat"}:
        assert vars(gp)[name].__name__ == getattr(np, name).__name__


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("name", NAMES)
def test_promotion_is_numpys(name):
    """The results are never needed, so nothing is compiled for them."""
    ours, theirs = getattr(gp, name), getattr(np, name)
    arrays = [(gp.asarray(host), host) for host in (np.ones(1, dtype) for dtype in ALL)]
    scalars = [(value, value) for value in (True, 3, 2.5, 1j, np.float32(3), np.uint8(3))]
    calls = [*product(arrays, repeat=ours.nin)]
    if ours.nin == 2:
        calls += [*product(arrays, scalars), *product(scalars, arrays)]
    for call in calls:
        device, host = zip(*call, strict=True)
        try:
            expected = as_tuple(theirs(*host))
        except TypeError:
            with pytest.raises(TypeError):
                ours(*device)
            continue
        results = as_tuple(ours(*device))
        assert [r.dtype for r in results] == [held(r.dtype) for r in expected], host
        for form in (primitives.definition(result)[0] for result in results):
            assert not form.inputs or c_expression(form, "xyz"[: len(form.inputs)])


def test_host_scalars_give_numpys_scalar():
    for call in (
        lambda xp: xp.sqrt(2.0),
        lambda xp: xp.maximum(np.float32(1), 2),
        lambda xp: xp.add(1, 2, dtype=np.int8),
        lambda xp: xp.clip(5, 0, 3),
        lambda xp: xp.round(2.345, 2),
        lambda xp: xp.isclose(1, 1.0),
    ):
        assert (type(call(gp)), call(gp)) == (type(call(np)), call(np))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, a, b, out: xp.add(a, b, out),
        lambda xp, a, b, out: xp.add(a, b, out=(out,), where=a > 0),
        lambda xp, a, b, out: xp.add(b, b, out=out, where=False),
        lambda xp, a, b, out: xp.negative(out[::-1], out=out),
        lambda xp, a, b, out: xp.multiply(a, 2.5, out=out, dtype=np.int8, casting="unsafe"),
        lambda xp, a, b, out: xp.power(b, b, out=out, where=b >= 0),
        lambda xp, a, b, out: xp.divmod(a, 2, out=(None, out))[1],
        lambda xp, a, b, out: xp.modf(out, out, a)[0],
    ],
)
def test_out_and_where(call):
    hosts = small_values((3, 4), "f"), np.array([2, -1, 0, 3], "b"), small_values((3, 4), "f", 1)
    arrays = [gp.asarray(host) for host in hosts]
    assert call(gp, *arrays) is arrays[2]
    call(np, *hosts)
    for array, host in zip(arrays, hosts, strict=True):
        assert_equal(array, host)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda xp, x: xp.add(x)),
        (TypeError, lambda xp, x: xp.add(x, 1, x, out=x)),
        (TypeError, lambda xp, x: xp.add(x, 1.5, out=x)),
        (TypeError, lambda xp, x: xp.add(x, 1.5, dtype=np.int64)),
        (TypeError, lambda xp, x: xp.add(x, x.astype(np.int8), casting="no")),
        (TypeError, lambda xp, x: xp.add(x, 1, out=x, where=x)),
        (TypeError, lambda xp, x: xp.add(x, 1, out=x[0])),
        (TypeError, lambda xp, x: xp.add(x, "1")),
        (TypeError, lambda xp, x: xp.add(x, 1, axis=0)),
        (TypeError, lambda xp, x: xp.divmod(x, 2, out=x)),
        (ValueError, lambda xp, x: xp.add(x, 1, out=x[:2])),
        (ValueError, lambda xp, x: xp.add(x, 1, out=(x, x))),
        (ValueError, lambda xp, x: xp.add(x, 1, out=x, where=[True, False])),
        (ValueError, lambda xp, x: xp.add(x, 1, out=xp.broadcast_to(x, (2, 3)))),
        (ValueError, lambda xp, x: xp.add(x, 1, order="Z")),
        (ValueError, lambda xp, x: xp.add(x, 1, casting="loose")),
        (ValueError, lambda xp, x: xp.power(x, -1, out=x)),
        (OverflowError, lambda xp, x: xp.add(x, 2**70, out=x)),
    ],
)
def test_refusals_are_numpys_and_write_nothing(error, call):
    for xp in np, gp:
        x = xp.asarray([1, 2, 3])
        with pytest.raises(error):
            call(xp, x)
        assert x.tolist() == [1, 2, 3]


@pytest.mark.parametrize("order", "KACF")
def test_order(order):
    host = np.zeros((2, 3, 4), WIDEST)
    for axes in (2, 1, 0), (1, 0, 2):
        expected = np.exp(host.transpose(axes), order=order)
        assert gp.exp(gp.asarray(host).transpose(axes), order=order).strides == expected.strides


@pytest.mark.planned
def test_ufuncs_and_composed_functions_fuse():
    x = gp.asarray(small_values(50, np.float32))
    with counted() as counts:
        chosen = gp.where(gp.isclose(x, 1), gp.sinc(x), gp.modf(x)[0] ** 3)
        gp.nan_to_num(gp.clip(chosen, 0, 0.5).round(2)).get()
    assert counts.launches <= 1


def test_a_pickle_names_the_function():
    assert pickle.loads(pickle.dumps(gp.arctan2)) is gp.atan2


@pytest.mark.parametrize("where", [1, 0, 0.5, np.int8(2), [1, 0, 2]])
def test_numbers_and_lists_are_masks_by_their_truth(where):
    def results(xp):
        x, copied = xp.arange(1.0, 4.0), xp.zeros(3)
        xp.copyto(copied, x, where=where)
        return copied, xp.add(x, 1, out=xp.zeros(3), where=where), x.sum(where=where)

    for actual, expected in zip(results(gp), results(np), strict=True):
        assert_equal(actual, expected)
