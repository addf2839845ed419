import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.strategies import small_values, strided


@st.composite
def calls(draw):
    sizes = {letter: draw(st.sampled_from([3, 2, 4, 2, 3, 1, 0])) for letter in "abcZ"}
    terms = draw(st.lists(st.text("abcZ", max_size=3), min_size=1, max_size=3))
    stacks = [draw(st.sampled_from([(), (), (), (2,), (3, 1)])) for _ in terms]
    dtype = draw(st.sampled_from([np.float32, np.float64, np.int32, np.complex64, np.bool]))
    twins = []
    for stack, term in zip(stacks, terms, strict=True):
        single = draw(st.sampled_from(["", "", "a"]))  # this operand broadcasts along it
        shape = stack + tuple(1 if letter == single else sizes[letter] for letter in term)
        twins.append(draw(strided(shape, dtype, special=())))
    subscripts = ",".join("..." * bool(s) + term for s, term in zip(stacks, terms, strict=True))
    if draw(st.booleans()):
        letters = draw(st.permutations(sorted(set("".join(terms)))))
        subscripts += "->" + "".join(letters[draw(st.integers(0, 2)) :]) + "..."
    return subscripts, twins


@given(calls())
def test_einsum(call):
    subscripts, twins = call
    got = gp.einsum(subscripts, *(twin.device for twin in twins))
    assert_equal(got, np.einsum(subscripts, *(twin.host for twin in twins)))


@pytest.mark.parametrize("optimize", [False, "optimal", ["einsum_path", (0, 1), (0, 1)]])
def test_a_chain_is_contracted_in_pairs(optimize):
    hosts = [small_values((30, 30), np.float32, seed) for seed in range(3)]
    arrays = [gp.asarray(host) for host in hosts]
    with counted() as work:
        got = gp.einsum("ij,jk,kl->il", *arrays, optimize=optimize)
    assert_equal(got, hosts[0] @ hosts[1] @ hosts[2])
    assert work.launches == 2


@pytest.mark.parametrize("path", [[], [(0, 1)], [(0, 1), (1, 2)], [(0, 0), (0, 1)]])
def test_a_path_must_fit_the_operands(path):
    with pytest.raises(RuntimeError if len(path) < 2 else ValueError, match="path"):
        gp.einsum("i,i,i", *[gp.ones(2)] * 3, optimize=["einsum_path", *path])


@pytest.mark.parametrize("options", [{"dtype": float}, {"dtype": bool}, {"order": "C"}])
def test_a_transposition_is_a_view_whatever_the_options(options):
    x = gp.zeros((2, 3), int)
    view = gp.einsum("ij->ji", x, **options)
    view[2, 0] = 7
    assert_equal(x, np.array([[0, 0, 7], [0, 0, 0]]))
    assert_equal(gp.einsum("", x[0, 2, ...], **options), np.int64(7))


def test_out_must_be_an_array():
    with pytest.raises(TypeError, match="out"):
        gp.einsum("i->", gp.ones(2), out="total")


def test_sublists_out_and_dtype():
    a = small_values((3, 4), np.float32)
    out = gp.zeros(4)
    assert gp.einsum(gp.asarray(a), [0, ...], a, [0, ...], [...], out=out, dtype=float) is out
    assert_equal(out, (a * a).sum(axis=0, dtype=float))


def test_a_diagonal_is_a_writeable_view():
    x = gp.zeros((2, 2))
    gp.einsum("ii->i", x)[:] = 1
    assert x.tolist() == [[1, 0], [0, 1]]


def test_path_is_numpys():
    hosts = np.ones((2, 9)), np.ones((9, 9)), np.ones((9, 30))
    expected = np.einsum_path("ij,jk,kl", *hosts)
    assert gp.einsum_path("ij,jk,kl", *map(gp.asarray, hosts)) == expected


@pytest.mark.parametrize(
    "subscripts",
    ["ij", "ij,jk", "ij,ij->ii", "ij,ij->k", "i,ij", "ii,ij", "i$,ij", "...,...->", "i..,ij"],
)
def test_refusals_match_numpy(subscripts):
    for xp in np, gp:
        with pytest.raises(ValueError, match=r"ein|operand|subscript"):
            xp.einsum(subscripts, xp.ones((2, 3)), xp.ones((2, 3)))
