"""Pickles, .npy and .npz files."""

import copy
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

import gpuarray as gp
from support.compare import ALL, assert_equal, assert_same_bits
from support.strategies import edge_values, strided

# Written by release 0.1.0. Never rewrite it: every later release must open it.
FIRST_PICKLE = Path(__file__).parent / "data" / "format_1.pickle"


def test_the_first_pickle_format_opens():
    stored = pickle.loads(FIRST_PICKLE.read_bytes())
    assert_same_bits(stored["vector"], np.array([1.5, -0.0, np.inf], np.float32))
    assert_equal(stored["fortran"], np.arange(6, dtype=np.int16).reshape(2, 3).T)
    assert_equal(stored["scalar"], np.complex64(1 - 2j))
    assert_equal(stored["zero_d"], np.array(True))
    assert_equal(stored["empty"], np.zeros((0, 2), np.float16))
    assert stored["fortran"].flags.f_contiguous
    assert type(stored["vector"]) is gp.DeviceVector
    assert (gp.isscalar(stored["scalar"]), gp.isscalar(stored["zero_d"])) == (True, False)


def test_a_pickle_names_only_the_public_class():
    opcodes = pickletools.genops(pickle.dumps(gp.arange(3), protocol=3))
    assert [name for op, name, _ in opcodes if op.name == "GLOBAL"] == ["gpuarray DeviceArray"]


@pytest.mark.parametrize("dtype", ALL)
def test_pickles_keep_every_value(dtype):
    host = edge_values(dtype)
    assert_same_bits(pickle.loads(pickle.dumps(gp.asarray(host))), host)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@given(data=st.data(), shape=array_shapes(min_dims=0, max_dims=2, min_side=0))
def test_duplicates_are_independent(duplicate, data, shape):
    twin = data.draw(strided(shape, np.int32))
    first, second = duplicate([twin.device, twin.device])
    assert first is second
    assert_equal(first, twin.host)
    first[...] = 77
    twin.check()


def test_a_pickle_opens_on_the_current_device(default_device):
    stored = pickle.dumps({gp.arange(4)[3]: "key"})
    with default_device._masked() as other:
        ((key, value),) = pickle.loads(stored).items()
    assert (key.device, {3: value}[key]) == (other, "key")


def test_a_later_format_is_refused():
    with pytest.raises(pickle.UnpicklingError, match="format 2"):
        gp.zeros(1).__setstate__((2, "anything"))


def test_npy_files_are_numpys(tmp_path):
    host = np.arange(6, dtype=np.float32).reshape(2, 3).T
    np.save(tmp_path / "ours", gp.asarray(host))
    np.save(tmp_path / "theirs", host)
    assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()
    np.save(tmp_path / "swapped", host.astype(">f4"))
    assert_equal(gp.load(tmp_path / "swapped.npy"), host)


def test_a_map_of_a_file_is_numpys(tmp_path):
    np.save(tmp_path / "a", np.zeros(2))
    gp.load(tmp_path / "a.npy", mmap_mode="r+")[0] = 1
    assert np.load(tmp_path / "a.npy").tolist() == [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        gp.load(tmp_path / "a.npy", mmap_mode="r")[1] = 1


@pytest.mark.parametrize("save", [gp.savez, gp.savez_compressed])
def test_npz_files(save, tmp_path):
    save(tmp_path / "a", gp.arange(3), labels=["a", "b"], total=gp.arange(3)[2])
    with gp.load(tmp_path / "a.npz") as archive, np.load(tmp_path / "a.npz") as reference:
        assert archive.files == list(archive) == reference.files
        assert "total" in archive and "other" not in archive
        assert_equal(archive["arr_0"], np.arange(3))
        assert_equal(archive["total"], np.array(2))
        assert archive["labels"].tolist() == ["a", "b"]


def test_load_refuses_pickles_unless_asked(tmp_path):
    gp.save(tmp_path / "objects", {"a": 1})
    with pytest.raises(ValueError, match="allow_pickle"):
        gp.load(tmp_path / "objects.npy")
    assert gp.load(tmp_path / "objects.npy", allow_pickle=True).item() == {"a": 1}


@pytest.mark.parametrize("sep", ["", ","])
def test_tofile_writes_what_numpy_writes(sep, tmp_path):
    host = np.arange(6, dtype=np.int16).reshape(2, 3).T
    host.tofile(tmp_path / "theirs", sep)
    gp.asarray(host).tofile(tmp_path / "ours", sep)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_an_array_that_does_not_fit_opens_and_raises_until_it_does():
    stored = pickle.dumps(gp.arange(5000))
    gp.memory_limit(0)
    x = pickle.loads(stored)
    with pytest.raises(MemoryError):
        x.sum()
    gp.memory_limit(None)
    assert_equal(x, np.arange(5000))
    assert isinstance(x, gp.DeviceVector)


def test_an_archive_has_the_ways_of_numpys(tmp_path):
    gp.savez(tmp_path / "a.npz", a=gp.arange(3))
    with gp.load(tmp_path / "a.npz") as archive:
        assert isinstance(archive, gp.lib.npyio.NpzFile)
        for found in archive.f.a, archive.get("a"), *archive.values(), dict(archive.items())["a"]:
            assert isinstance(found, gp.DeviceArray) and found.tolist() == [0, 1, 2]
