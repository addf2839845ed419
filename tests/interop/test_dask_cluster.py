"""Device arrays on a cluster of two worker processes, which listens on loopback only."""

import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, Event, LocalCluster, get_worker, wait

import gpuarray as gp
from gpuarray.dask import DevicePlugin
from support.compare import assert_equal
from support.strategies import small_values

pytestmark = pytest.mark.slow

HOST = small_values((64, 48), np.float32)
LIMIT = 8 << 20
PATIENCE = 120  # seconds


@pytest.fixture(scope="module")
def indices(default_device):
    """The default device, and another if the machine has one."""
    first = gp.devices().index(default_device)
    return [first, (first + 1) % len(gp.devices())]


@pytest.fixture(scope="module")
def client(tmp_path_factory, indices):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("workers")),
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(DevicePlugin(indices, memory_limit=LIMIT))
        yield client


def devices_in_use(client):
    """What each worker's task thread gets."""
    futures = [
        client.submit(lambda: gp.devices().index(gp.zeros(1).device), workers=[name], pure=False)
        for name in client.nthreads()
    ]
    return sorted(client.gather(futures))


def test_each_worker_has_its_own_device(client, indices):
    assert devices_in_use(client) == sorted(indices)


def test_results_are_numpys_as_device_arrays(client):
    x = da.from_array(HOST, chunks=16).to_backend("gpuarray")
    product, total = dask.compute(x @ x.T, (x * x).sum())
    assert_equal(product, HOST @ HOST.T)
    assert_equal(total, (HOST * HOST).sum())


@pytest.mark.parametrize(
    "view", [lambda x: x.T, lambda x: x[::-2, 1], lambda x: x[:0], lambda x: x[1, 2]]
)
def test_chunks_travel_between_workers(client, view):
    first, second = client.nthreads()
    made = client.submit(lambda: view(gp.asarray(HOST)), workers=[first], pure=False)
    moved = client.submit(lambda x: (x, x.device is gp.default_device()), made, workers=[second])
    got, on_own_device = moved.result(PATIENCE)
    assert on_own_device
    assert_equal(got, view(HOST))
    assert gp.isscalar(got) == np.isscalar(view(HOST))


def test_streaming_four_times_the_workers_memory(client, tmp_path):
    path, chunk = tmp_path / "data.npy", LIMIT // 32
    data = np.random.default_rng(0).integers(-9, 10, 2 * LIMIT, np.int32)
    np.save(path, data)

    def read(starts):
        return gp.asarray(np.load(path, "r")[starts[0] : starts[0] + chunk])

    starts = da.arange(0, len(data), chunk, chunks=1)
    x = starts.map_blocks(read, chunks=(chunk,), meta=gp.empty(0, gp.int32))
    assert_equal((x * x).sum().compute(), (data * data).sum())
    with pytest.raises(MemoryError):
        client.submit(lambda: gp.asarray(np.load(path, "r"))).result(PATIENCE)


def test_a_killed_worker_is_replaced_and_its_chunks_are_made_again(client, indices):
    def square_slowly(chunk):
        Event(f"started by {get_worker().address}").set()
        Event("go on").wait(PATIENCE)
        return chunk * chunk

    x = da.from_array(HOST, chunks=16).to_backend("gpuarray").persist()
    wait(x, PATIENCE)
    total = client.compute(x.map_blocks(square_slowly, meta=x._meta).sum())
    victim = max(held := client.has_what(), key=lambda name: len(held[name]))
    assert Event(f"started by {victim}").wait(PATIENCE)
    os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)
    Event("go on").set()
    assert_equal(total.result(PATIENCE), (HOST * HOST).sum())
    deadline = time.monotonic() + PATIENCE
    while victim in client.nthreads() and time.monotonic() < deadline:
        time.sleep(0.05)
    client.wait_for_workers(2, PATIENCE)
    assert victim not in client.nthreads()
    assert devices_in_use(client) == sorted(indices)


def test_a_device_that_doesnt_exist_is_an_error(client, indices):
    with pytest.raises(ValueError, match="at least one"):
        DevicePlugin([])
    with pytest.raises(RuntimeError, match="matches none"):
        client.register_plugin(DevicePlugin(["no such device"]))
    client.register_plugin(DevicePlugin(indices))
    assert devices_in_use(client) == sorted(indices)
