"""Forks, exits, and caches on disk that are shared, damaged or can't be written."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gpuarray as gp
from gpuarray.runtime import _binaries
from support.device import WIDEST_NAME

pytestmark = pytest.mark.slow

COMPUTE = """
    x = gp.asarray([1.0, 2.0])
    print((x * 3 + 1).tolist(), float(x.sum()))
"""
COMPUTED = "[4.0, 7.0] 3.0\n"


def start(code, preamble="import os, gpuarray as gp\n", **variables):
    command = [sys.executable, "-c", preamble + textwrap.dedent(code)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment, cwd=Path(gp.__file__).parents[1], **pipes)


def output(process):
    try:
        printed, errors = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    assert f'File "{Path(gp.__file__).parent}' not in errors, errors
    return printed


def test_after_a_fork_every_use_raises_and_the_parent_goes_on():
    code = """
        x = gp.asarray([1.0, 2.0])
        pending, device = x + x, x.device
        uses = [
            x.get, pending.get, x.sum, lambda: x + 1, lambda: x.fill(0), lambda: gp.asarray([1]),
            lambda: gp.empty(3), lambda: x.buffer, lambda: device.queue, gp.synchronize,
            gp.free_cached_memory, gp.devices, lambda: gp.memory_limit(None), lambda: x + [1, 2],
        ]
        gp.asarray([3, 4])  # leaves a block in the pool
        if child := os.fork():
            print(os.waitpid(child, 0)[1], pending.tolist())
        else:
            refused = 0
            for use in uses:
                try:
                    use()
                except RuntimeError as error:
                    refused += "spawn" in str(error)
            print(len(uses) - refused)
    """
    assert output(start(code)) == "0\n0 [2.0, 4.0]\n"


@pytest.mark.parametrize(
    "dropping",
    ["pass", "os.register_at_fork(after_in_child=drop)"],
    ids=["after the fork", "before gpuarray's handler"],
)
def test_a_child_releases_none_of_the_parents_buffers(dropping):
    """NVIDIA's driver would free the memory in the parent too."""
    code = f"""
        import gc, os, signal, numpy

        def drop():
            signal.alarm(30)  # so that a hang leaves no process behind
            arrays.clear()
            gc.collect()

        {dropping}
        import gpuarray as gp, pyopencl as cl

        def made(queue):
            host = numpy.array([1.0, 2.0], "{WIDEST_NAME}")
            for flag in cl.mem_flags.COPY_HOST_PTR, cl.mem_flags.USE_HOST_PTR:
                buffer = cl.Buffer(queue.context, flag, hostbuf=host)
                yield gp.DeviceVector.from_buffer(buffer, 2, host.dtype)
            yield gp.from_pyopencl(cl.array.to_device(queue, host))
            yield gp.asarray(host)
            yield (exported := gp.asarray(host))
            exported.buffer
            yield (in_a_cycle := gp.asarray(host))
            cycle = [in_a_cycle]
            cycle.append(cycle)
            yield gp.asarray(host, device=gp.Device.from_queue(cl.CommandQueue(queue.context)))

        gc.disable()
        arrays = [*made(gp.default_device().queue)]
        gp.synchronize()
        addresses = [gp.core.memory.locate(x)[0].int_ptr for x in arrays]
        probes = [*map(cl.Buffer.from_int_ptr, addresses)]
        before = [probe.reference_count for probe in probes]
        if child := os.fork():
            print(os.waitpid(child, 0)[1], {{tuple((x + x).tolist()) for x in arrays}})
        else:
            drop()
            print([count - probe.reference_count for count, probe in zip(before, probes)])
    """
    assert output(start(code, preamble="")) == f"{[0] * 7}\n0 {{(2.0, 4.0)}}\n"


def test_a_child_forked_while_work_is_under_way_exits_with_its_own_status():
    code = """
        import signal, sys
        largest = (gp.arange(2**24) % 7).max()
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), int(largest))
        else:
            signal.alarm(30)  # so that a hang leaves no process behind
            print("child")
            sys.exit(7)
    """
    assert output(start(code)) == "child\n7 6\n"


def test_small_uploads_that_are_held_back_stop_no_other_thread():
    code = """
        import gc, threading, pyopencl as cl
        queue = cl.CommandQueue(gp.default_device().queue.context)

        def upload(count):
            gate = cl.UserEvent(queue.context)
            threading.Timer(0.3, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
            with gp.Device.from_queue(queue) as device:
                device.wait_for(gate)
                return [gp.asarray([n]) for n in range(count)]

        upload(1)
        gc.collect()  # takes the device
        print(sum(x.item() for x in upload(200)))
    """
    assert output(start(code)) == "19900\n"


def test_a_fork_before_the_first_use_is_harmless():
    code = "\n    if child := os.fork():\n        os._exit(os.waitpid(child, 0)[1])" + COMPUTE
    assert output(start(code)) == COMPUTED


def test_the_interpreter_exits_with_work_queued_and_pending():
    code = """
        import atexit, numpy
        x = gp.asarray(numpy.ones(1 << 22))
        atexit.register(lambda: print(float(x.get()[0])))
        for _ in range(20):
            gp.scal(2, x)
        pending = x + gp.asarray([1.0])
        x += 1
        gp.kept_until_the_very_end = pending, x
    """
    assert output(start(code)) == f"{2.0**20 + 1}\n"


HELD_BACK = """
    import atexit, gc, threading, pyopencl as cl
    queue = cl.CommandQueue(gp.default_device().queue.context)
    device, gate = gp.Device.from_queue(queue), cl.UserEvent(queue.context)
    x = gp.arange(3, device=device)
    gp.evaluate(x + 1).wait()
    device.wait_for(gate)
    kernel = gp.evaluate(x + 2)
"""


@pytest.mark.parametrize("ending", ["atexit._run_exitfuncs()", "del x, device; gc.collect()"])
def test_kernels_end_before_the_process_or_their_device_does(ending):
    """Otherwise PoCL may still be compiling one when its compiler is torn down."""
    code = f"""{HELD_BACK}
    threading.Timer(0.5, gate.set_status, [0]).start()
    {ending}
    print(kernel.command_execution_status)
    """
    assert output(start(code)) == "0\n"


def test_a_kernel_that_never_starts_does_not_block_the_exit():
    code = f"""{HELD_BACK}
    device._engine._drain_seconds = 0.1
    atexit._run_exitfuncs()
    print(kernel.command_execution_status > 0)
    gate.set_status(0)
    kernel.wait()
    """
    assert output(start(code)) == "True\n"


def test_processes_share_a_cache_and_survive_damage_to_it(tmp_path):
    # PoCL's own cache is the driver's affair.
    caches = {"XDG_CACHE_HOME": tmp_path / "cache", "POCL_CACHE_DIR": tmp_path / "pocl"}
    assert [output(p) for p in [start(COMPUTE, **caches) for _ in range(3)]] == [COMPUTED] * 3
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(b"damaged" + path.read_bytes()[:-100])
    assert output(start(COMPUTE, **caches)) == COMPUTED


def test_a_cache_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()  # which stops root too
    caches = {"XDG_CACHE_HOME": tmp_path / "file" / "cache", "POCL_CACHE_DIR": tmp_path / "pocl"}
    assert output(start(COMPUTE, **caches)) == COMPUTED


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data[:-1] + b"?", lambda data: b""]
)
def test_only_a_whole_binary_under_its_own_name_is_read(tmp_path, damage):
    path = tmp_path / "folder" / "name"
    _binaries.write(path, b"binary")
    assert (_binaries.read(path), os.listdir(path.parent)) == (b"binary", ["name"])
    moved = path.rename(tmp_path / "other")
    assert _binaries.read(moved) is None
    path.write_bytes(damage(moved.read_bytes()))
    assert _binaries.read(path) is None


@pytest.mark.parametrize(
    "work",
    [
        "float(gp.ones(10**5).sum())",
        "gp.asarray(numpy.ones(10**6))",
        "gp.synchronize()",
        "gp.evaluate(gp.ones(10**6) * 2).wait()",
    ],
)
def test_a_process_ends_cleanly_while_a_daemon_thread_works(work):
    code = f"""
        import numpy, threading
        started = threading.Event()
        def work():
            while True:
                {work}
                started.set()
        gp.zeros(1)
        threading.Thread(target=work, daemon=True).start()
        started.wait()
    """
    assert output(start(code)) == ""


def test_an_earlier_exit_handler_can_wait_for_a_daemon_thread():
    code = """
        import atexit, threading
        go = threading.Event()
        atexit.register(lambda: (go.set(), worker.join()))
        import gpuarray as gp
        x = gp.asarray([1.0, 2.0])
        worker = threading.Thread(target=lambda: (go.wait(), print(x.tolist())), daemon=True)
        worker.start()
    """
    assert output(start(code, "")) == "[1.0, 2.0]\n"


def test_a_finaliser_can_compile_while_python_exits():
    code = """
        class Log:
            def __del__(self):
                print(self.values.tolist(), gp.sort([self.values.sum(), 2]).tolist())
        log = Log()
        log.values = gp.asarray([1.0, 2.0]) * 7 - 1
    """
    assert output(start(code)) == "[6.0, 13.0] [2.0, 19.0]\n"


def test_a_forked_pool_reports_the_error_and_loses_no_array():
    code = """
        import copy, multiprocessing, operator
        x = gp.asarray([1.0, 2.0])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.map(len, [x])
            except RuntimeError as error:
                print("spawn" in str(error))
            print(pool.apply(operator.itemgetter(0), [[x]]).tolist())
    """
    assert output(start(code)) == "True\n[1.0, 2.0]\n"
