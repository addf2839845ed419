"""gpuarray and NumPy side by side, through any order of expressions, views, writes and reads.

Values stay whole and small, so sums are exact in any order. A long run:
HYPOTHESIS_PROFILE=thorough pytest tests/fusion/test_state_machine.py
"""

import gc
import itertools
import operator

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import gpuarray as gp
from gpuarray import core
from gpuarray.kernels import _integers
from gpuarray.planner import overlap, tasks, views
from support.compare import assert_same_bits
from support.device import HAS_FLOAT64
from support.routes import both_routes

pytestmark = pytest.mark.planned

SIDE = 6
# A product of two, summed over any array, is still exact.
LARGEST = 2.0**20 if HAS_FLOAT64 else 2.0**9
picks = st.integers(0, 7)
operators = st.sampled_from([operator.add, operator.sub, operator.mul])
VIEWS = [
    lambda x: x[::-1],
    lambda x: x[1:],
    lambda x: x[:-1],
    lambda x: x[::2],
    lambda x: x[..., 1::2],
    lambda x: x[len(x) // 2, ...],
    lambda x: x.T,
    lambda x: x.reshape(-1),
    lambda x: x.T.reshape(x.shape),
    lambda x: x[...],
]
# Two views of one array that have one shape.
VIEW_PAIRS = [
    lambda x: (x, x),
    lambda x: (x, x[::-1]),
    lambda x: (x[1:], x[:-1]),
    lambda x: (x[:-1], x[1:]),
    lambda x: (x[..., 1:], x[..., :-1]),
    lambda x: (x[::2], x[: (len(x) + 1) // 2]),
    lambda x: (x[1::2], x[:-1:2]),
    lambda x: (x, x.T if x.shape == x.T.shape else x[::-1]),
]

# The slices of a loop's turn k, which have one length. They move, grow, become empty, start to
# overlap and change alignment.
TURNS = [
    lambda k: (slice(k, k + 4), slice(20, 24)),
    lambda k: (slice(0, k), slice(36 - k, 36)),
    lambda k: (slice(k, 9), slice(k + 1, 10)),
    lambda k: (slice(12, 20), slice(2 * k, 2 * k + 8)),
    lambda k: (slice(k, 2 * k), slice(9, 9 + k)),
    lambda k: (slice(k, k + 12, 2), slice(7, 19, 2)),
    lambda k: (slice(k + 5, k, -1), slice(4, 9)),
    lambda k: (slice(k, 36 - k), slice(0, 36 - 2 * k)),
]
BODIES = ["assign", "add", "dot", "expression", "pending"]


def loop(xp, x, y, turn, body, turns):
    x, y, totals = x.reshape(-1), y.reshape(-1), xp.zeros(turns)
    for k in range(turns):
        a, b = turn(k)
        if body == "assign":
            x[a] = y[b] + 1
        elif body == "add":
            x[a] -= y[b]
            x[k] = 2
        elif body == "dot":
            totals[k] = abs(x[a] @ (y[b] > 3))
        elif body == "expression":
            x[a] = (y + 1)[b]
        else:
            new = x + 1
            new[a] -= y[b]
            new[b] += 1
            totals[k] = abs(new).sum()
    return totals


def cropped(first, second):
    """Views of both that broadcast to the first one's shape."""
    second = (
        second[(0,) * (second.ndim - first.ndim) + (...,)] if second.ndim > first.ndim else second
    )
    sizes = [slice(min(m, n)) for m, n in zip(first.shape[::-1], second.shape[::-1], strict=False)]
    if first.shape[first.ndim - second.ndim :] == second.shape:
        return first, second
    return first[(..., *sizes[::-1])], second[(..., *sizes[::-1])]


class SideBySide(RuleBasedStateMachine):
    fused = True

    def __init__(self):
        super().__init__()
        self.hosts, self.devices = [], []

    def do(self, action, *picked):
        """Run `action(xp, *arrays)` in both libraries, and keep what it returns."""
        places = [-1 - pick % len(self.hosts) for pick in picked]
        if not all(self.hosts[p].size and np.abs(self.hosts[p]).max() <= LARGEST for p in places):
            return
        expected = action(np, *(self.hosts[place] for place in places))
        with gp.fusion(self.fused):
            actual = action(gp, *(self.devices[place] for place in places))
        if expected is not None:
            self.hosts.append(expected)
            self.devices.append(actual)

    def do_with_axes(self, action, *picked):
        if self.hosts[-1 - picked[0] % len(self.hosts)].ndim:
            self.do(action, *picked)

    @initialize()
    def start(self):
        self.upload(seed=0, square=True)
        self.upload(seed=1, square=False)

    @rule(seed=st.integers(0, 99), square=st.booleans())
    def upload(self, seed, square):
        shape = (SIDE, SIDE) if square else SIDE * SIDE
        values = np.random.default_rng(seed).integers(1, 9, shape).astype(float)
        self.do(lambda xp: xp.array(values))

    @rule(constant=st.booleans())
    def create(self, constant):
        self.do(lambda xp: xp.full((SIDE, SIDE), 2.0) if constant else xp.arange(1.0, SIDE + 1))

    @rule(a=picks, b=picks, op=operators)
    def combine(self, a, b, op):
        self.do(lambda xp, x, y: op(*cropped(x, y)), a, b)

    @rule(a=picks, kind=st.integers(0, 3))
    def transform(self, a, kind):
        def action(xp, x):
            return [lambda: x * 2 + 1, x.copy, lambda: xp.where(x > 3, x, -1)[()], lambda: -x.T][
                kind
            ]()

        self.do(action, a)

    @rule(a=picks, view=st.sampled_from(VIEWS))
    def view(self, a, view):
        self.do_with_axes(lambda xp, x: view(x), a)

    @rule(a=picks)
    def element(self, a):
        self.do(lambda xp, x: x[(-1,) * x.ndim], a)

    @rule(a=picks, axis=st.sampled_from([None, 0, -1]))
    def reduce(self, a, axis):
        self.do_with_axes(lambda xp, x: xp.abs(x).sum(axis), a)

    @rule(a=picks, b=picks, in_place=st.booleans())
    def write(self, a, b, in_place):
        def action(xp, x, y):
            target, source = cropped(x, y)
            if in_place:
                target += source
            else:
                target[...] = source.copy() if xp is np else source

        self.do_with_axes(action, a, b)

    @rule(a=picks, pair=st.sampled_from(VIEW_PAIRS), op=operators, keep=st.booleans())
    def write_from_itself(self, a, pair, op, keep):
        def action(xp, x):
            target, source = pair(x)
            value = op(source, target)
            target -= value
            return value if keep else None

        self.do_with_axes(action, a)

    @rule(a=picks, b=picks, kind=st.integers(0, 3), keep=st.booleans())
    def update_whole(self, a, b, kind, keep):
        def action(xp, x, y):
            other = y if y.shape == x.shape else x
            value = other * 2 - x
            if kind == 0:
                x -= value
            elif kind == 1:
                x[...] = value
            elif kind == 2:
                x += other[::-1]
            else:
                x *= -1
                other += x
            return value if keep else None

        self.do_with_axes(action, a, b)

    @rule(a=picks, b=picks, pair=st.sampled_from(VIEW_PAIRS), in_place=st.booleans())
    def write_part_of_new(self, a, b, pair, in_place):
        def action(xp, x, y):
            new = x * 2
            target, source = pair(new)[0], pair(y if y.shape == x.shape else x)[1] + 1
            if in_place:
                target -= source
            else:
                target[...] = source
            return new

        self.do_with_axes(action, a, b)

    @rule(
        a=picks,
        same=st.booleans(),
        turn=st.sampled_from(TURNS),
        body=st.sampled_from(BODIES),
        turns=st.integers(2, 11),
    )
    def repeat(self, a, same, turn, body, turns):
        def action(xp, x):
            if not usable:
                x = xp.arange(float(SIDE * SIDE)) % 7
            total = loop(xp, x, x if same else xp.arange(float(SIDE * SIDE)) % 5, turn, body, turns)
            return xp.concatenate([total, x.reshape(-1)])

        start = self.hosts[-1 - a % len(self.hosts)]
        usable = start.size == SIDE * SIDE and np.abs(start).max() <= LARGEST / 64
        self.do(action, a)

    @rule(a=picks, b=picks)
    def evaluate(self, a, b):
        gp.evaluate(*(self.devices[-1 - pick % len(self.hosts)] for pick in (a, b)))

    @rule(a=picks, masked=st.booleans())
    def write_scalar(self, a, masked):
        def action(xp, x):
            x[x > 4 if masked else 0] = 3

        self.do_with_axes(action, a)

    @rule(
        a=picks,
        b=picks,
        name=st.sampled_from(["swap", "axpy", "rot", "dot"]),
        pair=st.sampled_from(VIEW_PAIRS),
    )
    def level_1(self, a, b, name, pair):
        def action(xp, first, second):
            x, y = (v[(0,) * (v.ndim - 1) + (...,)] for v in (first, second))
            x, y = pair(x) if first is second else cropped(x, y)
            if x.shape != y.shape:
                return None
            if name == "dot":
                return abs(x.dot(y))
            if xp is gp:
                {
                    "swap": gp.swap,
                    "axpy": lambda x, y: y.axpy(2, x),
                    "rot": lambda x, y: x.rot(y, 1, 2),
                }[name](x, y)
            elif name == "axpy":
                y += 2 * x
            else:
                x[...], y[...] = (y.copy(), x.copy()) if name == "swap" else (x + 2 * y, y - 2 * x)
            return None

        self.do_with_axes(action, a, b)

    @rule(a=picks)
    def delete(self, a):
        if len(self.hosts) > 1:
            place = -1 - a % len(self.hosts)
            del self.hosts[place], self.devices[place]

    @rule(a=picks)
    def read(self, a):
        place = -1 - a % len(self.hosts)
        assert_same_bits(self.devices[place], self.hosts[place])

    @rule(a=picks)
    def export(self, a):
        array = self.devices[-1 - a % len(self.hosts)]
        if array.ndim == 1:
            assert array.buffer.size >= array.itemsize * bool(array.size)

    def teardown(self):
        devices, self.devices = self.devices, []
        while self.hosts:
            assert_same_bits(devices.pop(), self.hosts.pop())


class Unfused(SideBySide):
    fused = False


@pytest.fixture(autouse=True)
def _each_replay_is_planned_afresh_too():
    before, core.replay.checking[0] = core.replay.checking[0], True
    yield
    core.replay.checking[0] = before


@pytest.mark.slow
@both_routes
@pytest.mark.parametrize("shape", [None, "gpu"])
@pytest.mark.parametrize("machine", [SideBySide, Unfused])
def test_all_live_arrays_agree(machine, shape, default_device):
    with default_device._masked(**({"kernel_shape": shape} if shape else {})):
        run_state_machine_as_test(machine, settings=settings(stateful_step_count=30))


@both_routes
@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("turn", range(len(TURNS)))
def test_every_loop_agrees(turn, body):
    for same in True, False:
        results = []
        for xp in np, gp:
            x = xp.array(np.arange(36.0) % 7)
            totals = loop(xp, x, x if same else x[::-1].copy(), TURNS[turn], body, 11)
            results.append(xp.concatenate([totals, x]))
        assert_same_bits(results[1], results[0])


def without_conditions(function):
    """It gives its answer, but the plan doesn't test that for other data."""

    def unconditional(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_integers.Integer, "__index__", lambda number: number.value)
            return function(*arguments)

    return unconditional


@pytest.mark.parametrize(
    ("owner", "rule_name", "broken"),
    [
        (tasks._Finder, "_is_overwritten", lambda *_: False),
        (tasks._Finder, "_must_store", lambda _, value: value.required or value.instruction.kind),
        (overlap, "conflict", lambda *_: False),
    ],
    ids=["overwritten", "readers", "overlap"],
)
@pytest.mark.slow
def test_the_machine_notices_a_missing_rule(monkeypatch, default_device, owner, rule_name, broken):
    monkeypatch.setattr(owner, rule_name, broken)
    quick = settings(
        max_examples=200, derandomize=True, phases=[Phase.generate], report_multiple_bugs=False
    )
    # One work-item in a group runs in a fixed order, so that the race shows on any device.
    serial = default_device._masked(kernel_shape="cpu-loops")
    with serial, pytest.raises(AssertionError):
        run_state_machine_as_test(SideBySide, settings=quick)
    gc.collect()  # so that none of its work is left for a later test


@pytest.mark.parametrize(("owner", "name"), [(overlap, "meet"), (views, "complement")])
def test_its_loops_notice_a_missing_condition(monkeypatch, default_device, owner, name):
    monkeypatch.setattr(owner, name, without_conditions(getattr(owner, name)))
    with default_device._masked(kernel_shape="cpu-loops"), pytest.raises(AssertionError):
        for body, turn in itertools.product(BODIES, range(len(TURNS))):
            test_every_loop_agrees(turn, body)
    gc.collect()
