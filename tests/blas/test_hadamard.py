"""The scaled element-wise product."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import INEXACT, assert_equal
from support.counting import counted
from support.device import WIDEST_COMPLEX, WIDEST_NAME
from support.strategies import small_values, vector_pairs, vectors


@pytest.mark.parametrize("dtype", INEXACT)
@given(
    data=st.data(),
    alpha=st.sampled_from([1, -1.5]),
    beta=st.sampled_from([0, 2]),
    on_device=st.booleans(),
)
def test_into_out_which_may_overlap_an_input(dtype, data, alpha, beta, on_device):
    x, out = data.draw(vector_pairs(dtype))
    y = data.draw(vectors(len(x.host), dtype))
    product = (x.host if alpha == 1 else alpha * x.host) * y.host
    out.host[...] = product + beta * out.host if beta else product
    factors = [gp.asarray(dtype(value)) if on_device else value for value in (alpha, beta)]
    assert gp.hadamard(x.device, y.device, *factors, out=out.device) is out.device
    for twin in x, y, out:
        twin.check()


@pytest.mark.parametrize("dtype", INEXACT)
def test_without_out_it_starts_from_zeros(dtype):
    a, b = small_values((2, 101), dtype)
    actual = gp.asarray(a)[1::2].hadamard(gp.asarray(b)[:0:-2], 2.0, 3.0)
    assert_equal(actual, 2.0 * a[1::2] * b[:0:-2])


@pytest.mark.parametrize(
    ("first", "second"), [("int8", "uint8"), ("bool", "bool"), ("float16", "complex64")]
)
def test_it_broadcasts_and_promotes(first, second):
    a, b = small_values((4, 1), first), small_values(5, second, seed=1)
    assert_equal(gp.hadamard(gp.asarray(a), b), a * b)
    assert_equal(
        gp.hadamard(gp.asarray(a), b, 0.5), (0.5 * a * b).astype(np.result_type(a, b, 0.5))
    )


@pytest.mark.planned
def test_it_is_one_launch_without_a_temporary():
    x, y, out = (gp.asarray(np.ones(1000, np.float32)) for _ in range(3))
    with counted() as counts:
        gp.hadamard(x, y[::-1], 2, 3, out=out)
    assert (counts.launches, counts.extra_bytes) == (1, 0)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"y": np.ones(3)}, ValueError, r"\(4,\) \(3,\)"),
        ({"x": np.ones((2, 4))}, ValueError, r"\(4,\).*\(2, 4\)"),
        ({"alpha": 1j}, TypeError, f"{WIDEST_COMPLEX.__name__}.*{WIDEST_NAME}"),
        ({"beta": [1, 2]}, ValueError, r"beta has shape \(2,\)"),
        ({"x": "text"}, TypeError, "str"),
        ({"out": np.ones(4)}, TypeError, "out.*ndarray"),
    ],
)
def test_bad_input_writes_nothing(change, error, message):
    out = gp.asarray([1.0, 2.0, 3.0, 4.0])
    with pytest.raises(error, match=message):
        gp.hadamard(**{"x": out + 1, "y": out, "out": out} | change)
    assert out.tolist() == [1, 2, 3, 4]
