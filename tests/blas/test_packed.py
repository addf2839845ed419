"""Arithmetic on groups of four bytes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.strategies import lengths, vectors

REFERENCES = {"add8pk": np.add, "sub8pk": np.subtract, "mul8pk": np.multiply}
pytestmark = pytest.mark.parametrize("name", REFERENCES)
signed_or_not = pytest.mark.parametrize("dtype", [np.int8, np.uint8])


@signed_or_not
def test_every_pair_of_bytes(name, dtype):
    a, b = np.indices((256, 256)).astype(dtype)
    assert_equal(getattr(gp, name)(gp.asarray(a), gp.asarray(b)), REFERENCES[name](a, b))


@signed_or_not
@given(data=st.data(), groups=lengths, in_place=st.booleans())
def test_views_and_out(name, dtype, data, groups, in_place):
    a, b = (data.draw(vectors(4 * groups, dtype)) for _ in "ab")
    out = a.view(lambda v: v[::-1]) if in_place else data.draw(vectors(4 * groups, dtype))
    out.host[...] = REFERENCES[name](a.host, b.host)
    assert getattr(a.device, name)(b.device, out=out.device) is out.device
    for twin in a, b, out:
        twin.check()


REFUSED = {
    "python scalar": (lambda: 3, TypeError, "int"),
    "numpy scalar": (lambda: np.uint8(3), TypeError, "scalar|uint8"),
    "device scalar": (lambda: gp.ones(4, gp.uint8)[0], TypeError, "scalar"),
    "0-d view": (lambda: gp.ones((), gp.uint8), TypeError, "scalar"),
    "int32": (lambda: gp.ones(8, gp.int32), TypeError, "int32"),
    "int64": (lambda: gp.ones(8, gp.int64), TypeError, "int64"),
    "float": (lambda: gp.ones(8, gp.float32), TypeError, "float32"),
    "bool": (lambda: gp.ones(8, gp.bool), TypeError, "bool"),
    "two-byte elements": (lambda: gp.ones(8, gp.uint16), TypeError, "uint16"),
    "two-byte groups": (lambda: gp.ones((4, 2), gp.uint8), ValueError, "multiple of 4"),
    "other signedness": (lambda: gp.ones(8, gp.int8), TypeError, r"\bint8"),
    "broadcast": (lambda: gp.ones((2, 8), gp.uint8), ValueError, r"\(2, 8\)"),
    "other length": (lambda: gp.ones(4, gp.uint8), ValueError, r"\(4,\)"),
    "list": (lambda: [1] * 8, TypeError, "list"),
    "bytes": (lambda: bytes(8), TypeError, "bytes"),
    "object": (object, TypeError, "object"),
}


@pytest.mark.parametrize("position", ["a", "b", "out"])
@pytest.mark.parametrize("case", REFUSED)
def test_refusals_write_nothing(name, position, case):
    make, error, message = REFUSED[case]
    good = gp.asarray([7] * 8, gp.uint8)
    with pytest.raises(error, match=f"{name}: .*({message})"):
        getattr(gp, name)(**{"a": good, "b": good, "out": good, position: make()})
    assert good.tolist() == [7] * 8
