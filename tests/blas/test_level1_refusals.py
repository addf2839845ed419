"""Bad input to the level-1 routines names its values, and changes nothing."""

import numpy as np
import pytest

import gpuarray as gp
from support.device import HAS_FLOAT64

PAIRS = {
    "swap": gp.swap,
    "copy": gp.blas.copy,
    "axpy": lambda x, y: gp.axpy(2, x, y),
    "axpby": lambda x, y: gp.axpby(2, x, 3, y),
    "rot": lambda x, y: gp.rot(x, y, 0.6, 0.8),
    "rotm": lambda x, y: gp.rotm(x, y, [0, 0, 2, 3, 0]),
    "dot": gp.blas.dot,
    "dotu": gp.dotu,
    "dotc": gp.dotc,
}
OTHER = "float64" if HAS_FLOAT64 else "float16"  # than float32
SEARCHES = ["iamax", "iamin", "imax", "imin"]
SINGLES = ["nrm2", "asum", "sum", *SEARCHES]


@pytest.fixture
def x():
    vector = gp.asarray([1, 2, 3, 4], gp.float32)
    yield vector
    assert vector.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize(
    ("shape", "dtype", "error", "message"),
    [
        (3, "float32", ValueError, "4 elements and y has 3|3 elements and y has 4"),
        (1, "float32", ValueError, "4 elements and y has 1|1 elements and y has 4"),
        (4, OTHER, TypeError, f"float32.*{OTHER}|{OTHER}.*float32"),
        (4, "int32", TypeError, "int32"),
        ((2, 2), "float32", ValueError, r"\(2, 2\)"),
    ],
)
def test_mismatched_vectors(x, name, shape, dtype, error, message):
    other = gp.asarray(np.ones(shape, dtype))
    for arguments in (x, other), (other, x):
        with pytest.raises(error, match=f"{name}: .*({message})"):
            PAIRS[name](*arguments)
    assert (other.get() == 1).all()


@pytest.mark.parametrize("name", PAIRS)
def test_vectors_on_different_devices(x, name):
    other = gp.asarray([0] * 4, gp.float32, device=x.device._masked(name="elsewhere"))
    with pytest.raises(ValueError, match=r"different devices.*elsewhere.*to_device"):
        PAIRS[name](other, x)


@pytest.mark.parametrize("name", [name for name in PAIRS if "dot" not in name])
def test_a_target_must_be_a_writeable_device_array(x, name):
    with pytest.raises(TypeError, match=r"y is written.*ndarray"):
        PAIRS[name](x, np.ones(4, np.float32))
    with pytest.raises(ValueError, match="y is read-only"):
        PAIRS[name](x, gp.broadcast_to(x[:1], 4))


@pytest.mark.parametrize(
    ("alpha", "error", "message"),
    [
        (1j, TypeError, "complex.*float32"),
        (np.clongdouble(1j), TypeError, "complex.*float32"),
        ([1, 2], ValueError, r"\(2,\)"),
        ("2", TypeError, "str"),
        (None, TypeError, "NoneType"),
    ],
)
def test_bad_coefficients(x, alpha, error, message):
    for call in lambda: x.scal(alpha), lambda: x.axpby(1, x, alpha), lambda: x.rot(x, 1, alpha):
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("name", SINGLES)
def test_bad_out(x, name):
    routine = getattr(gp.blas, name)
    dtype = gp.int64 if name in SEARCHES else gp.float32
    with pytest.raises(ValueError, match=r"out has shape \(2,\)"):
        routine(x, out=gp.zeros(2, dtype))
    with pytest.raises(TypeError, match=f"out has dtype {OTHER}.*{np.dtype(dtype)}"):
        routine(x, out=gp.zeros(1, OTHER))
    with pytest.raises(TypeError, match="scalar value"):
        routine(x, out=gp.zeros(2, dtype)[0])


@pytest.mark.parametrize("name", SEARCHES)
def test_searching_nothing(x, name):
    with pytest.raises(ValueError, match=f"{name}: x is empty"):
        getattr(x[:0], name)()


def test_modified_rotations_are_real_and_check_param(x):
    z = gp.ones(4, gp.complex64)
    with pytest.raises(TypeError, match=r"complex64.*real only"):
        gp.rotm(z, z, [0] * 5)
    with pytest.raises(TypeError, match="real only"):
        gp.rotmg(1j, 1, 1, 1)
    with pytest.raises(ValueError, match=r"param has shape \(4,\)"):
        gp.rotm(x, x, [0] * 4)
    with pytest.raises(ValueError, match=r"flag param\[0\] is 3"):
        gp.rotm(x, x, [3, 1, 1, 1, 1])
