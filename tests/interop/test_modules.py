"""NumPy's modules under the new name, and what its functions and methods look like."""

import inspect
import io
import pickle
import typing
from collections import OrderedDict
from importlib import import_module

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal

MODULES = """char ctypeslib dtypes exceptions f2py fft lib lib.array_utils lib.format lib.introspect
lib.mixins lib.npyio lib.recfunctions lib.scimath lib.stride_tricks linalg ma ma.extras ma.mrecords
matlib polynomial polynomial.chebyshev polynomial.hermite polynomial.hermite_e polynomial.laguerre
polynomial.legendre polynomial.polynomial polynomial.polyutils random rec strings testing
testing.overrides typing version"""


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("path", MODULES.split())
def test_a_module_imports_with_all_its_names(path):
    ours, theirs = import_module(f"gpuarray.{path}"), import_module(f"numpy.{path}")
    parent, _, name = f"gpuarray.{path}".rpartition(".")
    assert getattr(import_module(parent), name) is ours
    assert [name for name in getattr(theirs, "__all__", ()) if not hasattr(ours, name)] == []


@pytest.mark.parametrize("path", ["nothing", "ma.nothing", "_core", "core.multiarray", "ma.tests"])
def test_other_modules_are_not_found(path):
    with pytest.raises(ModuleNotFoundError, match="gpuarray"):
        import_module(f"gpuarray.{path}")


@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
def test_imported_functions_take_device_arrays():
    from gpuarray.lib.format import read_array, write_array
    from gpuarray.polynomial import Polynomial
    from gpuarray.polynomial.polynomial import polyval

    host = np.arange(3, dtype="f4")
    columns = np.ones((2, 3), "f4")
    assert_equal(
        polyval(gp.asarray(host), columns), np.polynomial.polynomial.polyval(host, columns)
    )
    write_array(file := io.BytesIO(), gp.asarray(host))
    assert read_array(io.BytesIO(file.getvalue())).tolist() == [0, 1, 2]
    assert Polynomial is np.polynomial.Polynomial and gp.emath is gp.lib.scimath
    names = {}
    exec("from gpuarray.polynomial.polynomial import *", names)
    assert names["polyval"] is polyval


def test_the_alias_for_annotations_means_a_device_array():
    from gpuarray.typing import ArrayLike, NDArray

    assert typing.get_origin(NDArray[gp.float32]) is gp.ndarray
    assert typing.get_args(NDArray[gp.float32])[1] == np.dtype[np.float32]
    assert ArrayLike is np.typing.ArrayLike


@pytest.mark.parametrize(
    "holder", [lambda x: [x, (x.sum(),)], lambda x: OrderedDict(a={"b": x}), lambda x: x.max()]
)
def test_an_assert_looks_into_containers(holder):
    x = gp.arange(3)
    gp.testing.assert_equal(holder(x), desired=holder(np.arange(3)))
    with pytest.raises(AssertionError):
        gp.testing.assert_equal(holder(x), holder(x * 2))


@pytest.mark.parametrize(
    "name", ["allclose", "array_almost_equal_nulp", "array_max_ulp", "approx_equal"]
)
def test_an_assert_of_closeness_takes_scalars(name):
    check, x = getattr(gp.testing, f"assert_{name}"), gp.ones(2, "f4")
    check(x.sum(), x[0] * 2)
    with pytest.raises(AssertionError):
        check(x.sum(), x[0])


def test_a_function_binds_self_where_numpys_does():
    def binds(function):
        return type("Holder", (), {"function": function})().function is not function

    names = [n for n in np.__all__ if n[0] != "_" and n != "test" and callable(getattr(np, n))]
    names = [name for name in names if not isinstance(getattr(np, name), type)]
    assert [n for n in names if binds(getattr(gp, n)) != binds(getattr(np, n))] == []
    assert not binds(gp.add.reduce) and not binds(gp.random.rand) and not binds(gp.zeros)
    assert pickle.loads(pickle.dumps(gp.zeros)) is gp.zeros
    assert gp.zeros.__doc__ and "shape" in inspect.signature(gp.zeros).parameters


def test_every_method_and_property_describes_itself():
    for name, member in inspect.getmembers(gp.DeviceVector):
        if not name.startswith("_") and not inspect.ismemberdescriptor(member):
            assert (member.__doc__ or "").partition("\n")[0].endswith("."), name
            if callable(member):
                parameters = inspect.signature(member).parameters.values()
                assert all(p.kind is not p.VAR_KEYWORD for p in parameters), name
    assert [*inspect.signature(gp.ones(1).sum).parameters][:2] == ["axis", "dtype"]


def test_savez_stores_no_option_as_an_array():
    for save in gp.savez, gp.savez_compressed:
        save(file := io.BytesIO(), gp.arange(2), named=gp.arange(3), allow_pickle=True)
        assert sorted(gp.load(io.BytesIO(file.getvalue()))) == ["arr_0", "named"]
