"""A structure is planned once, and its plan is replayed on any data that meets its conditions."""

import operator
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpuarray as gp
from gpuarray import _dtypes as dt
from gpuarray import core
from gpuarray.kernels import _integers
from gpuarray.planner import overlap, plans, views
from gpuarray.planner.instructions import Access
from support.compare import assert_equal

pytestmark = pytest.mark.planned


@pytest.fixture
def planned(monkeypatch, default_device):
    """The structures that get a plan, on a device that has none yet."""
    found, plan = [], plans.built
    monkeypatch.setattr(plans, "built", lambda *given: found.append(given[1]) or plan(*given))
    with default_device._masked():
        yield found


def test_moving_slices_need_a_few_plans(planned):
    host = np.arange(1600, dtype=np.float32).reshape(40, 40) % 3
    results = []
    for a in host.copy(), gp.asarray(host):
        for i in range(40):
            for j in range(i):
                a[i, j] = (a[i, j] - a[i, :j] @ a[:j, j]) % 5
        results.append(a)
    assert_equal(results[1], results[0])
    assert len(planned) <= 20


def test_the_plans_that_are_kept_are_bounded(planned, monkeypatch):
    monkeypatch.setattr(core.replay, "MOST_STRUCTURES", 2)
    x, counts = gp.asarray([1.0]), []
    for function in gp.negative, gp.negative, gp.square, gp.sqrt, gp.negative:
        function(x).get()
        counts.append(len(planned))
    assert counts == [1, 1, 2, 3, 4]


@pytest.mark.parametrize(("setting", "output"), [("0", "False"), ("yes", "set it to 0 or 1")])
def test_the_core_can_be_told_to_run_uncompiled(setting, output):
    code = "import gpuarray as gp; gp.ones(2).sum().item(); print(gp.core.IS_COMPILED)"
    environment = os.environ | {"GPUARRAY_COMPILED": setting}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert output in (done.stdout or done.stderr).splitlines()[-1]


# The rest needs no device.


@st.composite
def accesses(draw, dtypes=(dt.INT16, dt.INT32)):
    shape = tuple(draw(st.lists(st.integers(1, 4), max_size=3)))
    strides = tuple(draw(st.sampled_from([-8, -1, 0, 1, 2, 3, 8, 16])) for _ in shape)
    lowest = sum(min(0, (n - 1) * step) for n, step in zip(shape, strides, strict=True))
    return Access(
        0, draw(st.sampled_from(dtypes)), shape, strides, draw(st.integers(0, 20)) - lowest
    )


def positions(x):
    return x.offset + np.tensordot(np.array(x.strides, int), np.indices(x.shape, int), 1)


def bytes_of(x):
    size = x.dtype.itemsize
    return set(np.add.outer(positions(x) * size, range(size)).flat)


@settings(max_examples=20 * settings.default.max_examples)
@given(accesses(), accesses())
def test_accesses_that_share_a_byte_meet(a, b):
    assert overlap.meet(a, b) or not bytes_of(a) & bytes_of(b)


def test_columns_and_interleaved_elements_do_not_meet():
    column, block = Access(0, dt.INT32, (5,), (8,), 10), Access(0, dt.INT32, (5, 5), (8, 1), 11)
    assert not overlap.meet(column, block) and overlap.meet(column.at((5,), (8,), 12), block)
    assert not overlap.meet(column.at((9,), (2,), 0), column.at((9,), (4,), 1))


@settings(max_examples=20 * settings.default.max_examples)
@given(accesses([dt.INT32]), st.sampled_from([(1, 9), (16, 1), (0, 1), (-8, 1)]))
def test_a_pushed_view_reads_what_the_result_would_have(view, strides):
    result, operand = (
        Access(0, dt.INT32, (9, 8), (8, 1), 0),
        Access(1, dt.INT32, (9, 8), strides, 70),
    )
    pushed = views.pushed(view, result, [operand])
    if pushed is not None:
        assert (positions(pushed[0]) == positions(operand).reshape(-1)[positions(view)]).all()


@pytest.mark.parametrize("key", [np.s_[1:], np.s_[:, 1:-1], np.s_[:-1, 1:, :-1], np.s_[..., 1:]])
def test_a_box_and_its_complement_cover_a_storage_once(key):
    part = np.arange(7 * 8 * 9).reshape(7, 8, 9)[key]
    box = Access(0, dt.INT32, part.shape, (72, 9, 1), int(part.flat[0]))
    covered = [positions(x).ravel() for x in (box, *views.complement(box, 4 * 7 * 8 * 9))]
    assert sorted(np.concatenate(covered)) == [*range(7 * 8 * 9)]


@pytest.mark.parametrize("use", [bool, int, str, lambda n: range(9)[n], lambda n: min(n, 5)])
def test_each_use_of_a_value_is_a_condition(use):
    trace = _integers.Trace(1)
    use(_integers.Integer(trace, 0, 3) + 1)
    assert [code for code, *_ in trace.program([])[0]].count(_integers.EXPECT) == 1
    with pytest.raises(TypeError):
        operator.getitem({}, _integers.Integer(trace, 0, 3))
