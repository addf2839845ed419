"""Arrays give their bytes, and only for reading."""

import ctypes
import hashlib
import io
import pickle
import sqlite3
import struct
import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

import gpuarray as gp
from gpuarray.interop import _bytes
from support.compare import assert_equal

HOST = np.array([[7, 200, 31], [0, 1, 99]], np.int16)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def extended(x):
    found = bytearray(b"!")
    found.extend(x)
    return found


def shown(view):
    return view.format, view.shape, view.tobytes()


@pytest.mark.parametrize(
    "read",
    [
        lambda x: bytearray(x[0]),
        lambda x: bytearray(x.T),
        lambda x: extended(x[0]),
        lambda x: shown(memoryview(x[:, ::-1])),
        lambda x: shown(memoryview(x[0, 1])),
        lambda x: shown(memoryview(x[:0])),
        lambda x: written(lambda file: file.write(x)),
        lambda x: hashlib.sha256(x).digest(),
        lambda x: b"".join([x, x[1]]),
        lambda x: struct.unpack("3h", x[0]),
        pytest.param(
            lambda x: bytes(pickle.PickleBuffer(x)),
            marks=pytest.mark.xfail(
                sys.version_info >= (3, 12),
                reason="Python's PickleBuffer can't read any object that has `__buffer__`",
                raises=TypeError,
            ),
        ),
        lambda x: np.frombuffer(x, "u1").tolist(),
    ],
)
def test_a_reader_gets_the_bytes_or_without_the_protocol_an_error(read):
    if _bytes.HAS_BUFFER_PROTOCOL:
        assert read(gp.asarray(HOST)) == read(HOST)
    else:
        with pytest.raises(TypeError):
            read(gp.asarray(HOST))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: memoryview(x).cast("B").__setitem__(0, 1),
        lambda x: x.data.cast("B").__setitem__(0, 1),
        lambda x: io.BytesIO(bytes(12)).readinto(x),
        lambda x: struct.pack_into("h", x, 0, 1),
        lambda x: ctypes.c_int16.from_buffer(x),
        lambda x: gp.ctypeslib.as_ctypes(x),
        lambda x: np.ndarray(6, "i2", x),  # which wouldn't even keep the copy alive
        lambda x: np.frombuffer(x, "i2").fill(1),
        lambda x: np.asarray(x.data).fill(1),
        lambda x: np.asarray(SimpleNamespace(__array_interface__=x.__array_interface__)).fill(1),
        lambda x: gp.asarray(x.data).fill(1),
        lambda x: gp.frombuffer(x.data, "i2").fill(1),
    ],
)
def test_a_writer_is_refused(write):
    x = gp.asarray(HOST)
    with pytest.raises((TypeError, ValueError)):
        write(x)
    assert_equal(x, HOST)


def test_a_database_takes_no_bytes_for_a_number():
    with closing(sqlite3.connect(":memory:")) as database:
        with pytest.raises((TypeError, sqlite3.Error)):
            database.execute("select ?", [gp.ones(2).sum()])
        assert database.execute("select ?", [gp.ones(2).sum().item()]).fetchall() == [(2.0,)]


def test_numpy_converts_with_one_download():
    x = gp.asarray(np.ones(1 << 16, "f4"))
    gp.reset_stats()
    assert np.asarray(x).nbytes == gp.stats().bytes_to_host
    assert not hasattr(x, "__array_interface__")


def test_the_interface_outlives_the_array():
    holder = SimpleNamespace(__array_interface__=gp.asarray(HOST).T.__array_interface__)
    np.testing.assert_array_equal(np.asarray(holder), HOST.T, strict=True)


def test_frombuffer_of_a_device_array_is_a_view():
    x = gp.asarray(HOST)
    gp.frombuffer(x, "i2", 2, 2)[:] = -1
    assert x.tolist() == [[7, -1, -1], [0, 1, 99]]
    for array, count, offset in (x.T, -1, 0), (x, 7, 0), (x, -1, 14), (x, -1, -2):
        with pytest.raises(ValueError, match="frombuffer"):
            gp.frombuffer(array, "i2", count, offset)


@pytest.mark.parametrize("dtype", ["u1", "?", "u2", "f4"])
def test_pillow_makes_an_image(dtype):
    host = HOST.astype(dtype)
    for view in lambda a: a, lambda a: a.T, lambda a: a[::-1, 1:]:
        assert Image.fromarray(view(gp.asarray(host))) == Image.fromarray(view(host))


def test_pillow_makes_a_colour_image_that_it_can_draw_on():
    host = np.arange(24, dtype="u1").reshape(2, 4, 3)
    image = Image.fromarray(gp.asarray(host))
    image.putpixel((0, 0), (9, 9, 9))
    host[0, 0] = 9
    assert_equal(gp.asarray(image), host)


def test_scipy_writes_a_sound():
    def sound(x):
        return written(lambda file: wavfile.write(file, 8000, x.T))

    assert sound(gp.asarray(HOST)) == sound(HOST)


@pytest.mark.parametrize(
    "dtype", ["?", "i2", "f2", "f4", "i8", "c8", pytest.param("c16", marks=pytest.mark.float64)]
)
def test_byteswap_keeps_every_bit(dtype):
    # Both ways round, some of these are signalling NaNs.
    raw = np.resize(np.array([1, 0, 0x80, 0x7F, 0xFF, 0xF0, 0x7C], "u1"), (4, 32))
    host = raw % 2 == 0 if dtype == "?" else raw.view(dtype)
    x = gp.asarray(host)
    assert x.T.byteswap().strides == host.T.byteswap().strides
    assert x.T.byteswap().tobytes() == host.T.byteswap().tobytes()
    part = x[::2]
    assert part.byteswap(True) is part
    host[::2].byteswap(True)
    assert x.tobytes() == host.tobytes()


def test_byteswap_of_what_cannot_be_written():
    x = gp.asarray(HOST)
    assert hash(x[0, 0].byteswap()) == 7 << 8
    for fixed in x[0, 0], gp.broadcast_to(x, (2, 2, 3)):
        with pytest.raises(ValueError, match="in place"):
            fixed.byteswap(inplace=True)
