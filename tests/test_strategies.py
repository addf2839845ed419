"""The public strategies draw what they promise, and find the faults that they are for."""

import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray.strategies import placements, vectors
from support.compare import ALL

LENGTH = st.shared(st.integers(0, 9))


@given(st.data(), st.integers(0, 5), st.sampled_from([-4, -1, 1, 3]), st.sampled_from([None, 17]))
def test_a_placement_takes_n_elements(data, n, inc, size):
    length, key = data.draw(placements(n, size, inc=inc))
    taken = range(length)[key]
    assert (len(taken), taken.step) == (n, inc)
    assert length == size if size else length - 1 not in taken


@given(st.data(), st.sampled_from(ALL))
def test_vectors_have_the_dtype_and_length_asked_for(data, dtype):
    x, y = (data.draw(vectors(each, LENGTH)) for each in (dtype, st.just(dtype)))
    assert type(x) is type(y) is gp.DeviceVector
    assert (x.dtype, y.dtype, len(x)) == (dtype, dtype, len(y))
    assert not gp.shares_memory(x, y)


@given(vectors(np.float32, 4, inc=-2, elements={"min_value": 1, "max_value": 2}))
def test_the_increment_and_the_elements_can_be_chosen(x):
    assert x.inc == -2
    assert all(1 <= value <= 2 for value in x.tolist())


@pytest.mark.parametrize(
    "wanted",
    [
        lambda x: len(x) == 0,
        lambda x: len(x) > 1 and x.inc == 1 and x.offset % 2,
        lambda x: len(x) > 1 and x.inc > 1,
        lambda x: len(x) > 1 and x.inc < -1,
    ],
)
def test_every_kind_of_view_comes_by_default(wanted):
    assert wanted(find(vectors(np.int8), wanted))


def test_a_failure_names_the_view():
    @given(vectors(np.int8, 2, inc=-3, elements=st.just(0)))
    def runs_forwards(x):
        assert x.inc > 0

    with pytest.raises(AssertionError, match="2 elements, offset 3 and increment -3"):
        runs_forwards()


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        (vectors(np.int8, -1), "n=-1"),
        (vectors(np.int8, inc=0), "inc=0"),
        (placements(5, 8, inc=2), "a size of 9, not 8"),
    ],
)
def test_refusals(strategy, cause):
    with pytest.raises(ValueError, match=cause):
        find(strategy, lambda _: True)
