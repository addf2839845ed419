"""Device arrays on a Dask cluster. Importing this module registers how they travel."""

import os
import socket
from collections.abc import Iterable
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any

import locket
from dask.sizeof import sizeof
from distributed.diagnostics.plugin import WorkerPlugin
from distributed.protocol.serialize import dask_deserialize, dask_serialize
from distributed.worker import Worker
from numpy import ndarray

import gpuarray
from gpuarray._array import DeviceArray
from gpuarray.runtime import _device


class DevicePlugin(WorkerPlugin):
    """Give each worker process of a machine its own device, also after a restart.

    Pass it to `client.register_plugin` before computing anything. `devices` lists values of
    GPUARRAY_DEVICE, such as indices into `gp.devices()`, and by default the machine's devices of
    the default one's kind and driver. Workers beyond their number share them in turn.
    `memory_limit` goes to each worker's `gp.memory_limit`.
    """

    __module__ = "gpuarray.dask"
    name = "gpuarray-devices"

    def __init__(
        self, devices: Iterable[int | str] | None = None, *, memory_limit: int | None = None
    ) -> None:
        self._wishes = None if devices is None else [str(device) for device in devices]
        if isinstance(devices, str) or self._wishes == []:
            raise ValueError(
                f"DevicePlugin: devices must list at least one device, not {devices!r}"
            )
        self._memory_limit = memory_limit

    def setup(self, worker: Worker) -> None:
        """Dask calls this in each worker."""
        choices = _peers() if self._wishes is None else list(map(_device._choose, self._wishes))
        if self._memory_limit is not None:
            gpuarray.memory_limit(self._memory_limit)
        self._lock, place = _claim_place(Path(worker.local_directory).parent)
        # Unlike `with device:`, this reaches all the worker's threads.
        os.environ["GPUARRAY_DEVICE"] = str(gpuarray.devices().index(choices[place % len(choices)]))

    def teardown(self, worker: Worker) -> None:
        """Dask calls this when a worker closes, or the plugin is replaced."""
        if lock := vars(self).pop("_lock", None):  # there is none if `setup` failed
            lock.release()


def _peers() -> list[_device.Device]:
    """Two drivers can list the same hardware, so only one driver's devices count."""
    family = attrgetter("kind", "_handle.platform")
    return [d for d in gpuarray.devices() if family(d) == family(gpuarray.default_device())]


def _claim_place(shared: Path) -> tuple[Any, int]:
    """The lowest number that no worker of this machine holds. A process that dies frees its own."""
    for place in count():
        lock = locket.lock_file(shared / f"gpuarray-{socket.gethostname()}-{place}.lock", timeout=0)
        try:
            lock.acquire()
        except locket.LockError:
            continue
        break
    return lock, place


def _serialise(x: DeviceArray) -> tuple[dict[str, Any], list[Any]]:
    """A chunk travels as NumPy's does, without the copies that a pickle would add."""
    header, frames = dask_serialize.dispatch(ndarray)(x.get())
    return {"host": header, "scalar": x._scalar}, frames


def _deserialise(header: dict[str, Any], frames: list[Any]) -> DeviceArray:
    host = dask_deserialize.dispatch(ndarray)(header["host"], frames)
    return gpuarray.asarray(host)._alias(header["scalar"])


dask_serialize.register(DeviceArray, _serialise)
dask_deserialize.register(DeviceArray, _deserialise)
sizeof.register(DeviceArray, attrgetter("nbytes"))
