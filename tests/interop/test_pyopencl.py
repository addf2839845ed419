"""Sharing memory with pyopencl's arrays."""

import gc

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted

HOST = np.arange(24, dtype=np.float32).reshape(4, 6)
VIEWS = {
    "whole": lambda a: a,
    "offset": lambda a: a[1:],
    "strided": lambda a: a[::-1, 1::2].T,
    "element": lambda a: a[2, 3:4].reshape(()),
    "empty": lambda a: a[:0],
}


@pytest.fixture(scope="module")
def queue(default_device):
    """The caller's own context and queue. Holding the device keeps its programs."""
    context = cl.Context([default_device.queue.device])
    queue = cl.CommandQueue(context)
    device = gp.Device.from_queue(queue)
    yield device.queue


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_both_directions_share_the_memory(queue, view):
    theirs, expected = cla.to_device(queue, HOST), HOST.copy()
    part = theirs[2, 3] if view is VIEWS["element"] else view(theirs)
    with counted() as work:
        x = gp.from_pyopencl(part)
        back = gp.to_pyopencl(x)
    assert (work.launches, work.bytes_to_host, work.bytes_to_device) == (0, 0, 0)
    assert x.device.queue == back.queue == queue
    assert_equal(x, view(HOST))
    x *= -1
    view(expected)[...] *= -1
    np.testing.assert_array_equal(theirs.get(), expected)
    if x.size:
        assert (back.base_data, back.offset) == (part.base_data, part.offset)
        assert (back.shape, back.strides) == (part.shape, part.strides)


def test_pyopencl_writes_what_gpuarray_then_reads():
    x = gp.asarray(HOST) + 1
    earlier, theirs = x * 2, gp.to_pyopencl(x)
    theirs += 10
    assert_equal(x, HOST + 11)
    assert_equal(earlier, (HOST + 1) * 2)


def test_a_scalar_stays_a_value():
    total = gp.arange(3).sum()
    gp.to_pyopencl(total).set(np.array(9))
    assert int(total) == 3


def test_events_of_another_queue_are_honoured_both_ways(queue):
    other, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    theirs, source = cla.to_device(queue, HOST), cla.to_device(queue, -HOST)
    (gp.from_pyopencl(theirs) * 2).get()  # compiles while nothing is held back
    try:
        theirs.add_event(cl.enqueue_copy(other, theirs.data, source.data, wait_for=[gate]))
        other.flush()
        doubled = gp.to_pyopencl(gp.from_pyopencl(theirs) * 2)
        (event,) = doubled.events
        assert event.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    np.testing.assert_array_equal(doubled.get(other), -2 * HOST)


def test_a_pooled_buffer_stays_out_of_its_pool(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    x = gp.from_pyopencl(cla.to_device(queue, HOST, allocator=pool))
    gc.collect(0)
    cla.to_device(queue, -HOST, allocator=pool)
    assert_equal(x, HOST)


def test_asarray_shares_and_array_copies(queue):
    theirs = cla.to_device(queue, HOST)
    shared, copied = gp.asarray(theirs, copy=False), gp.array(theirs)
    theirs.set(-HOST)
    assert_equal(shared, -HOST)
    assert_equal(copied, HOST)


def test_refusals(queue):
    theirs = cla.to_device(queue, HOST)
    with pytest.raises(TypeError, match="ndarray"):
        gp.from_pyopencl(HOST)
    with pytest.raises(TypeError, match="ndarray"):
        gp.to_pyopencl(HOST)
    with pytest.raises(ValueError, match="with_queue"):
        gp.from_pyopencl(theirs.with_queue(None))
    with pytest.raises(TypeError, match="byte order"):
        gp.from_pyopencl(cla.Array(queue, 2, ">f4"))
    with pytest.raises(ValueError, match="multiples"):
        gp.from_pyopencl(cla.Array(queue, 2, "f4", data=theirs.data, offset=2))
    with pytest.raises(ValueError, match="outside"):
        gp.from_pyopencl(cla.Array(queue, 25, "f4", data=theirs.data))
    with pytest.raises(ValueError, match="read-only"):
        gp.to_pyopencl(gp.broadcast_to(gp.ones(1), 3))
