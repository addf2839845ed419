"""A user's subclass of `gp.ndarray` is NumPy's, and no write through it is lost."""

import pickle
from collections.abc import Sized

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal

pytestmark = pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")


class Measured(gp.ndarray):
    def __new__(cls, values, unit):
        made = gp.asarray(values).view(cls)
        made.unit = unit
        return made

    def __array_finalize__(self, source):
        self.unit = getattr(source, "unit", None)

    def __neg__(self):
        return super().__neg__().view(gp.ndarray)


def test_results_keep_the_class_and_its_attributes():
    m = Measured([1, 4], "m")
    m[0] = 9
    for found in m[::-1], m * 2, gp.square(m), gp.ones(2, int) + m, gp.reshape(m, (2, 1)):
        assert (type(found), found.unit) == (Measured, "m")
    assert (type(-m), (-m).tolist(), m.get().tolist()) == (np.ndarray, [-9, -4], [9, 4])
    assert type(pickle.loads(pickle.dumps(m))) is Measured
    assert_equal(gp.asarray(m), np.array([9, 4]))


def test_it_counts_as_an_array_but_not_as_a_vector():
    m = Measured([1], "m")
    assert isinstance(m, gp.ndarray) and issubclass(Measured, gp.ndarray)
    assert not isinstance(m, gp.DeviceVector) and not issubclass(Measured, gp.DeviceVector)
    assert not isinstance(np.ones(1), gp.ndarray) and not issubclass(np.ndarray, gp.ndarray)
    assert type(gp.ndarray.__new__(Measured, (2, 3), int)) is Measured


def test_a_write_that_would_cross_the_border_raises():
    x = gp.arange(3)
    over = gp.ndarray.__new__(Measured, 3, x.dtype, buffer=x)
    assert over.tolist() == [0, 1, 2]
    for shown in x.view(Measured), x.view(type=Measured), over, gp.asarray(Measured([1], "m")):
        with pytest.raises(ValueError, match="read-only"):
            shown[0] = 1


def test_a_view_as_the_plain_class_shares_the_elements():
    x = gp.zeros(2, "i4")
    x.view(gp.ndarray)[0], x.view("u4", gp.ndarray)[1] = 1, 2
    assert x.tolist() == [1, 2]


def test_it_may_have_an_abstract_base_too():
    class Counted(gp.ndarray, Sized):
        pass

    assert (gp.arange(2).view(Counted) + 1).tolist() == [1, 2]


def test_an_override_knows_a_ufunc_by_its_public_name():
    class Named(gp.ndarray):
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return {gp.add: "sum"}.get(ufunc), ufunc == gp.multiply

    named = gp.ones(2).view(Named)
    assert named + 1 == gp.add(named, 1) == ("sum", False)
    assert named * 2 == (None, True)
