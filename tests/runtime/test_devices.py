"""Finding, choosing and sharing devices."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

import gpuarray as gp
from gpuarray.runtime import _device
from support.compare import assert_equal


def python(*arguments, **variables):
    environment = os.environ | variables
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def test_importing_opens_no_device():
    done = python("-c", "import pyopencl; del pyopencl.get_platforms; import gpuarray")
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_command_lists_and_checks(default_device):
    done = python("-m", "gpuarray")
    assert done.returncode == 0, done.stderr
    assert f"* {gp.devices().index(default_device)}: {default_device}" in done.stdout


def test_without_a_device_the_error_says_what_to_install():
    hide = "import pyopencl, runpy; pyopencl.get_platforms = list"
    done = python("-c", f"{hide}; runpy.run_module('gpuarray', run_name='__main__')")
    assert done.returncode == 1
    assert "[cpu]" in done.stderr and "pocl" in done.stderr and "Traceback" not in done.stderr


def test_choice_by_index_kind_and_name(default_device):
    assert _device._choose(str(len(gp.devices()) - 1)) is gp.devices()[-1]
    assert _device._choose(default_device.kind.upper()).kind == default_device.kind
    assert default_device.name[1:] in _device._choose(default_device.name[1:].lower()).name


@pytest.mark.parametrize("wish", ["no such thing", "99"])
def test_no_match_lists_the_devices(monkeypatch, default_device, wish):
    monkeypatch.setenv("GPUARRAY_DEVICE", wish)
    with pytest.raises(RuntimeError, match=wish) as caught:
        gp.zeros(1)
    assert default_device.name in str(caught.value)


def test_with_device_holds_for_one_thread_and_block(default_device):
    other, x = default_device._masked(), gp.ones(2)
    with other, ThreadPoolExecutor() as pool:
        assert gp.ones(2).device is other
        assert gp.add(x, [1, 2]).device is default_device
        assert pool.submit(gp.ones, 2).result().device is default_device
    assert gp.ones(2).device is default_device


def test_arrays_move_only_when_asked(default_device):
    other, x = default_device._masked(), gp.arange(4)[::-1]
    moved = x.to_device(other)
    assert moved.device is other and moved.tolist() == [3, 2, 1, 0]
    assert x.to_device(default_device) is x
    for mix in lambda: x + moved, lambda: x.__setitem__(..., moved), lambda: x @ moved:
        with pytest.raises(ValueError, match="different devices"):
            mix()


def test_a_device_without_float64(default_device, monkeypatch):
    monkeypatch.delenv("GPUARRAY_FLOAT64", raising=False)
    with default_device._masked(float64=False) as device:
        assert device.default_dtypes["real floating"] == np.float32
        result = gp.arange(3) / 2 + gp.asarray([1.0, 2.0, 3.0]) * gp.linspace(0, 1, 3)
        assert "double" not in gp.explain(result)
        assert_equal(result, np.float32([0, 1.5, 4]))
        assert_equal(gp.arange(4).mean(), np.float32(1.5))
        with pytest.raises(TypeError, match=r"no double precision.*dtype=gp\.float32"):
            gp.asarray(np.ones(2))


@pytest.mark.parametrize(
    ("facts", "lack"),
    [
        ({"opencl_c_version": "OpenCL C 1.1 vendor"}, "OpenCL C 1.2"),
        ({"profile": "EMBEDDED_PROFILE", "extensions": ""}, "64-bit integers"),
        ({"single_fp_config": cl.device_fp_config.ROUND_TO_NEAREST}, "infinities and NaN"),
        ({"single_fp_config": cl.device_fp_config.INF_NAN}, "rounding to nearest"),
        ({"endian_little": False}, "little-endian memory"),
    ],
)
def test_a_device_without_the_basics_is_refused(facts, lack, default_device, monkeypatch):
    queue = cl.CommandQueue(default_device.queue.context)
    for name, value in facts.items():
        monkeypatch.setattr(cl.Device, name, value)
    with pytest.raises(RuntimeError, match=f"which lacks {lack};"):
        gp.zeros(1, device=default_device._masked())
    with pytest.raises(RuntimeError, match=f"which lacks {lack};"):
        gp.Device.from_queue(queue)


def test_the_default_is_a_device_that_can_be_used(default_device, monkeypatch):
    """Mesa lists a GPU twice: under Clover, with OpenCL C 1.1, and under Rusticl."""

    class Old:
        opencl_c_version, type, host_unified_memory = "OpenCL C 1.1", cl.device_type.GPU, False

        def __getattr__(self, name):
            return getattr(default_device._handle, name)

    old = gp.Device._create(Old(), default_device._capabilities)
    monkeypatch.setattr(_device, "_listed", lambda: (old, default_device))
    assert _device._choose.__wrapped__("") is default_device
    assert _device._choose.__wrapped__("0") is old


def test_threads_share_an_array():
    x = gp.asarray(np.zeros(100))

    def work(_):
        for _ in range(200):
            before = x * 1
            gp.axpy(1, gp.ones(100), x)
            assert float(before.min()) == float(before.max())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert_equal(x, np.full(100, 800.0))


def test_a_callers_queue_and_events(default_device):
    context = cl.Context([default_device.queue.device])
    queue = cl.CommandQueue(context)
    device = gp.Device.from_queue(queue)
    assert device.queue == queue and gp.Device.from_queue(queue) is device
    result, gate = gp.asarray([1.0], device=device) + 1, cl.UserEvent(context)
    gp.evaluate(result + 1)
    device.wait_for([gate])
    try:
        done = gp.evaluate(result)
        assert done.command_execution_status != cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert result.tolist() == [2]
    with pytest.raises(ValueError, match="another context"):
        default_device.wait_for(gate)


def test_an_out_of_order_queue_is_refused(default_device):
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    with pytest.raises(ValueError, match="out of order"):
        gp.Device.from_queue(cl.CommandQueue(default_device.queue.context, properties=unordered))
