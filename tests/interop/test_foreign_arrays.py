"""Other libraries' arrays as operands, and the ways to and from PyTorch and CuPy."""

import operator
import sys
from types import ModuleType

import numpy as np
import pytest
from array_api_compat.common import _helpers

import gpuarray as gp
from support.compare import assert_equal

pytestmark = pytest.mark.filterwarnings("error::gpuarray.HostFallbackWarning")
HOST = np.array([2, 3, 5], np.int32)


class ByMethod:
    def __array__(self, dtype=None, copy=None):
        return HOST[::-1]


class ByInterface:
    __array_interface__ = HOST.__array_interface__


@pytest.mark.parametrize("other", [ByMethod(), ByInterface()])
@pytest.mark.parametrize("name", ["sub", "lt", "eq", "and_", "matmul", "isub"])
def test_an_operator_takes_what_numpy_converts(name, other):
    operate, x = getattr(operator, name), gp.asarray(HOST)
    assert_equal(operate(other, x), operate(other, HOST))
    assert_equal(found := operate(x, other), operate(HOST.copy(), other))
    assert (found is x) == (name == "isub")


def test_an_operator_takes_a_buffer():
    assert_equal(gp.asarray(HOST) * HOST.data, HOST * HOST)


@pytest.mark.parametrize("claim", [{"__array_priority__": 100}, {"__array_ufunc__": None}])
def test_an_object_can_keep_the_operator_for_itself(claim):
    other = type("Own", (ByMethod,), {"__rmul__": lambda *_: "own", **claim})()
    assert gp.asarray(HOST) * other == "own"


def test_get_writes_to_out():
    x, out = gp.asarray(HOST), np.zeros((3, 2), np.int32)
    column = out[:, 1]
    assert x.get(out=column) is column
    assert out.tolist() == [[0, 2], [0, 3], [0, 5]]
    for wrong, error in (x, TypeError), (np.zeros(3), TypeError), (out.T, ValueError):
        with pytest.raises(error, match="get: out"):
            x.get(out=wrong)


def test_get_array_module():
    assert gp.get_array_module(HOST, gp.asarray(HOST).sum()) is gp
    assert gp.get_array_module(HOST, 1) is gp.get_array_module() is np


def test_wrapping_brings_a_result_to_the_device():
    x = gp.asarray(HOST)
    assert_equal(x.__array_wrap__(HOST * 2), HOST * 2)
    assert hash(x.__array_wrap__(np.array(7), None, True)) == 7
    assert x.__array_wrap__(np.array(["a"])).tolist() == ["a"]


# They act as the real libraries do with an array that is on a GPU, or that is foreign to them.
STAND_INS = {
    "cupy": """
class ndarray:
    def __array__(self, dtype=None, copy=None): raise TypeError("no implicit conversion")
    def get(self): return HOST
""",
    "torch": """
class Tensor:
    def __array__(self, dtype=None, copy=None): raise TypeError("no implicit conversion")
    def to(self, device): return {"cpu": HOST}[device]
    __getitem__ = staticmethod(tuple)
    __setitem__ = staticmethod(zip)
def tensor(x): return np.from_dlpack(Capsule(x.__dlpack__(max_version=(1, 0))))
def as_tensor(x): return np.from_dlpack(Capsule(x.__dlpack__(max_version=(1, 0))))
class Capsule:
    def __init__(self, capsule): self.__dlpack__ = lambda **_: capsule
""",
}


@pytest.fixture
def stand_ins(monkeypatch):
    for name, source in STAND_INS.items():
        monkeypatch.setitem(sys.modules, name, ModuleType(f"{name}.stand_in"))
        vars(sys.modules[name]).update(HOST=HOST, np=np)
        exec(source, vars(sys.modules[name]))
    yield sys.modules["cupy"], sys.modules["torch"]
    _helpers._issubclass_fast.cache_clear()


def test_an_array_on_another_librarys_gpu_comes_in(stand_ins):
    cupy, torch = stand_ins
    for foreign in cupy.ndarray(), torch.Tensor():
        assert_equal(gp.asarray(foreign), HOST)
        assert_equal(gp.add(gp.asarray(HOST), foreign), HOST * 2)
        assert gp.asnumpy(foreign) is HOST


def test_dlpack_gives_a_host_copy_to_whoever_copies(stand_ins):
    x, torch = gp.asarray(HOST), stand_ins[1]
    assert torch.tensor(x).tolist() == np.from_dlpack(x, copy=True).tolist() == [2, 3, 5]
    with pytest.raises(BufferError, match="copy=True"):
        torch.as_tensor(x)


def test_pytorch_cannot_unpack_an_array_of_indices(stand_ins):
    x, tensor, items = gp.asarray(HOST), stand_ins[1].Tensor(), []
    with pytest.raises(TypeError, match="can't index a PyTorch tensor"):
        tensor[x]
    with pytest.raises(TypeError, match="can't index a PyTorch tensor"):
        tensor[x] = ()
    items[:] = x
    assert items == [*x] == [2, 3, 5]
