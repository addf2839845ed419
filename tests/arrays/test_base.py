"""`base` and `flags.owndata` tell a view from a copy, and cost neither memory nor fusion."""

import pickle

import numpy as np
import pytest

import gpuarray as gp

VIEWS = """a[1:]; a[0]; a[...]; a[0, 0, ...]; a[None]; a[xp.int8(1)]; a[:, xp.asarray(1)[()], None]
a.T; a.mT; a[1:][:, ::2].T; a.reshape(-1); a.ravel(); a.view(); a.view('u1'); a.real; a.imag
a.diagonal(); a.swapaxes(0, 1); a[:1].squeeze(); xp.reshape(a, 6); xp.transpose(a[1:]); xp.flip(a)
xp.ravel(a=a); xp.expand_dims(a, 0); xp.broadcast_to(a, (2, 2, 3)); xp.split(a, 2)[1]
xp.einsum('ij->ji', a); xp.atleast_3d(a); xp.array(a, copy=None, ndmin=3); xp.rot90(a)
xp.asarray(a[1:]); next(iter(a)); xp.add(a[1:], 1, out=a[:1]); xp.frombuffer(a, 'u1')"""
COPIES = """a; a[1:].copy(); a + 1; a.T * 2; a.flatten(); a.T.ravel(); a.astype('c8'); a[[1, 0]]
a[a.real > 1]; a.sum(0); a.sum(0, keepdims=True); a.cumsum(); a.cumsum(1); a @ a.T; a[0, 0]
xp.sort(a.real); a.real.argsort(); a.real.argmax(0); a.take([0, 1]); a.repeat(2); a.dot(a.T)
xp.concatenate([a, a]); xp.stack([a, a]); xp.roll(a[0], 1); xp.array(a.T); xp.asarray(a)
xp.zeros_like(a); xp.eye(2); xp.outer(a, a); xp.random.rand(2, 2); a.byteswap(); a.flat[1:]
xp.array([a, a]); xp.require(a[1:], requirements='O'); pickle.loads(pickle.dumps(a[1:]))"""


def expressions(text):
    return [each.strip() for each in text.replace("\n", ";").split(";")]


@pytest.mark.parametrize("expression", expressions(VIEWS) + expressions(COPIES))
def test_base_is_the_owner_or_none(expression):
    is_view = expression in expressions(VIEWS)
    for xp in (np, gp, gp, gp):  # a third call is repeated from a recipe
        a = xp.ones((2, 3), "c8")
        found = eval(expression, {"a": a, "xp": xp, "pickle": pickle})
        if xp is gp:
            assert found.base is (a if is_view else None)
            assert found.flags.owndata == found.flags["O"] == (not is_view)
            assert a.base is None
        else:
            assert (found.base is a) == is_view


def test_a_view_keeps_a_base_that_has_no_name():
    a = gp.arange(6).reshape(2, 3)
    assert gp.asarray(a) is a and gp.add(a, 0, out=(a,)) is a
    a.shape = (3, 2)
    assert a[1:].base is a.base
    a.base[5] = 9
    assert (a.base.shape, a.tolist()) == ((6,), [[0, 1], [2, 3], [4, 9]])


def test_memory_goes_with_the_last_view():
    gp.synchronize()
    before = gp.stats().bytes_in_use
    part = gp.asarray(np.ones(1 << 16, "f4"))[1:][1:]
    copy = part[:2].copy()
    copy.get()
    del part
    gp.synchronize()
    assert gp.stats().bytes_in_use - before < 1 << 16


@pytest.mark.planned
def test_work_fuses_through_views():
    x = gp.asarray(np.ones(12, "f4"))
    gp.synchronize()
    gp.reset_stats()
    assert ((x + 1)[1:] * (x * 3)[:-1]).get().tolist() == [6] * 11
    assert gp.stats().launches == 1
