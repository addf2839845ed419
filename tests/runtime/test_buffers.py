"""Buffers that other code can write: `from_buffer` and `.buffer`."""

import threading
import weakref

import numpy as np
import pyopencl as cl
import pytest

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted
from support.device import WIDEST, WIDEST_BYTES, WIDEST_COMPLEX

from_buffer = gp.DeviceVector.from_buffer
HOST = np.arange(4096, dtype=np.float32)


@pytest.fixture
def queue(default_device):
    return default_device.queue


def upload(context, flags=cl.mem_flags.READ_WRITE):
    return cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=HOST)


def read(queue, buffer):
    host = np.empty(buffer.size // 4, np.float32)
    cl.enqueue_copy(queue, host, buffer)
    return host


def test_a_wrapped_buffer_is_shared_both_ways(queue):
    buffer = upload(queue.context)
    with counted() as counts:
        x = from_buffer(buffer, 3, gp.float32, offset=7, inc=-3)
    assert (counts.launches, counts.extra_bytes) == (0, 0)
    assert (x.tolist(), x.offset, x.inc, x.buffer) == ([7, 4, 1], 7, -3, buffer)
    x.scal(-1)
    assert read(queue, buffer)[:8].tolist() == [0, -1, 2, 3, -4, 5, 6, -7]
    before = x * 2
    cl.enqueue_copy(queue, buffer, HOST)
    assert (before.tolist(), x.tolist()) == ([-14, -8, -2], [7, 4, 1])


def test_export_settles_readers_and_makes_later_reads_eager(queue):
    x = gp.asarray(HOST[:5]) + 1
    earlier, view = x * 2, x[1:]
    buffer = x.buffer
    later, element, part = x * 3, x[0], view + 0
    cl.enqueue_copy(queue, buffer, np.zeros(5, np.float32))
    assert (earlier.tolist(), later.tolist()) == ([2, 4, 6, 8, 10], [3, 6, 9, 12, 15])
    assert (float(element), part.tolist(), view.tolist()) == (1, [2, 3, 4, 5], [0] * 4)
    x[:] = later
    assert x.buffer == buffer
    assert read(queue, buffer).tolist() == [3, 6, 9, 12, 15]


def test_an_exported_buffer_never_returns_to_the_pool(queue):
    buffer = gp.asarray(HOST).buffer
    others = [gp.asarray(-HOST) for _ in range(8)]
    np.testing.assert_array_equal(read(queue, buffer), HOST)
    assert all(other.buffer != buffer for other in others)


@pytest.mark.parametrize("through", ["wrapper", "sub-buffer", "export"])
def test_overlap_is_judged_by_the_underlying_memory(queue, through):
    x = gp.asarray(HOST) if through == "export" else from_buffer(upload(queue.context), 4096, "f4")
    if through == "sub-buffer":
        y = from_buffer(x.buffer.get_sub_region(4096, 3072 * 4), 3072, gp.float32)
    else:
        y = from_buffer(x.buffer, 3072, gp.float32, offset=1024)
    y += x[1023:-1]
    assert_equal(x, np.concatenate([HOST[:1024], HOST[1024:] + HOST[1023:-1]]))


@pytest.mark.parametrize(
    ("n", "offset", "inc"), [(4097, 0, 1), (1, 4096, 1), (1, -1, 1), (3, 3, -2), (2, 0, 2**62)]
)
def test_a_view_must_stay_inside(queue, n, offset, inc):
    with pytest.raises(ValueError, match=f"n={n}, offset={offset} and inc={inc}.*4096 of float32"):
        from_buffer(upload(queue.context), n, gp.float32, offset, inc)


def test_other_refusals(queue):
    with pytest.raises(TypeError, match="bytes"):
        from_buffer(bytes(8), 2, gp.float32)
    with pytest.raises(ValueError, match="n is -1"):
        from_buffer(upload(queue.context), -1, gp.float32)
    with pytest.raises(ValueError, match="read-only"):
        from_buffer(upload(queue.context, cl.mem_flags.READ_ONLY), 2, gp.float32).scal(2)


def test_host_memory_must_be_aligned(queue):
    host, flags = np.arange(4002, dtype=WIDEST), cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    skewed = cl.Buffer(queue.context, flags, hostbuf=host[8 // WIDEST_BYTES :])
    for buffer in skewed, skewed.get_sub_region(1024, 1024):
        with pytest.raises(ValueError, match="8 bytes past a multiple of 16"):
            from_buffer(buffer, 2, WIDEST_COMPLEX)
    aligned = host[16 // WIDEST_BYTES :].view(WIDEST_COMPLEX)
    expected = 2 * aligned
    x = from_buffer(cl.Buffer(queue.context, flags, hostbuf=aligned), len(aligned), WIDEST_COMPLEX)
    assert_equal(x.scal(2), expected)


def test_host_memory_outlives_the_work_that_reads_it(default_device):
    device, host, freed = default_device._masked(), HOST.copy(), []
    context, flags = device.queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    x = from_buffer(cl.Buffer(context, flags, hostbuf=host), 4096, gp.float32, device=device)
    weakref.finalize(host, lambda: freed.append(end.command_execution_status))
    x.sum()  # compiles
    gate, complete = cl.UserEvent(context), cl.command_execution_status.COMPLETE
    device.wait_for(gate)
    total = x.sum()
    end = gp.evaluate(total)
    threading.Timer(0.2, gate.set_status, [complete]).start()
    del host, x
    assert freed == [complete]
    assert float(total) == HOST.sum()


def test_a_buffer_of_the_callers_context(queue):
    context = cl.Context([queue.device])
    buffer = upload(context)
    with pytest.raises(ValueError, match="from_queue"):
        from_buffer(buffer, 2, gp.float32)
    device = gp.Device.from_queue(cl.CommandQueue(context))
    assert float(from_buffer(buffer, 4, gp.float32, device=device).asum()) == 6
