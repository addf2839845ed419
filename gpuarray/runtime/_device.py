"""Devices as users see them, and the choice of the current one."""

import dataclasses
import os
import weakref
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from typing import Any, Self

import pyopencl as cl

from gpuarray._dtypes import COMPLEX128, FLOAT64, INT64, DType
from gpuarray.runtime import _capabilities, _discovery, _exit, _fork
from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._engine import Engine
from gpuarray.runtime._locks import new_lock

_opening: Any = new_lock()
_open_by_queue: "weakref.WeakValueDictionary[int, Device]" = weakref.WeakValueDictionary()
_entered: ContextVar[tuple["Device", ...]] = ContextVar("gpuarray_devices", default=())


class Device:
    """An OpenCL device with one in-order queue, opened at first use.

    Get one from `gp.devices()`, `x.device` or `Device.from_queue`. Inside `with device:`,
    this thread creates new arrays on it.
    """

    _handle: cl.Device
    _capabilities: Capabilities
    _opened: Engine | None

    def __init__(self) -> None:
        raise TypeError("get a Device from gp.devices() or gp.Device.from_queue(queue)")

    @classmethod
    def _create(cls, handle: cl.Device, capabilities: Capabilities | None = None) -> Self:
        device = cls.__new__(cls)
        device._handle = handle
        device._capabilities = capabilities or _capabilities.query(handle)
        device._opened = None
        return device

    @classmethod
    def from_queue(cls, queue: cl.CommandQueue, /) -> "Device":
        """Return the device that runs on the caller's in-order `queue`; one per queue."""
        if not isinstance(queue, cl.CommandQueue):
            raise TypeError(f"from_queue: expected a pyopencl.CommandQueue, got {queue!r}")
        if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
            raise ValueError("from_queue: the queue is out of order; gpuarray needs one in order")
        with _opening:
            device = _open_by_queue.get(queue.int_ptr)
            if device is None:
                device = cls._create(queue.device)
                device._open(queue)
            return device

    @property
    def name(self) -> str:
        """The driver's name for the device."""
        return self._capabilities.name

    @property
    def kind(self) -> str:
        """One of "gpu", "cpu" and "accelerator"."""
        return self._capabilities.kind

    @property
    def default_dtypes(self) -> dict[str, DType]:
        """The dtypes that Python's numbers become, under the array API standard's names."""
        return {
            "real floating": self._capabilities.fit(FLOAT64),
            "complex floating": self._capabilities.fit(COMPLEX128),
            "integral": INT64,
            "indexing": INT64,
        }

    @property
    def queue(self) -> cl.CommandQueue:
        """The queue of all of this device's work. Asking for it starts the recorded writes."""
        engine = self._engine
        if engine.tape is not None:
            engine.tape.start()
        return engine.queue

    def wait_for(self, events: cl.Event | Iterable[cl.Event], /) -> None:
        """Hold back this device's later work until `events` end. The host doesn't wait.

        Flush the queues of the events, or OpenCL may never start their work.
        """
        listed = [events] if isinstance(events, cl.Event) else list(events)
        for event in listed:
            if not isinstance(event, cl.Event):
                raise TypeError(f"wait_for: expected pyopencl.Event objects, got {event!r}")
            if event.get_info(cl.event_info.CONTEXT) != self.queue.context:
                raise ValueError(
                    f"wait_for: an event belongs to another context than {self}; "
                    "call its wait() instead, or use Device.from_queue on its queue"
                )
        if listed:
            cl.enqueue_barrier(self.queue, wait_for=listed)

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __repr__(self) -> str:
        return f"<Device {self.name} ({self.kind}, {self._handle.platform.name})>"

    @property
    def _engine(self) -> Engine:
        if self._opened is not None:
            return self._opened
        with _opening:
            if self._opened is not None:
                return self._opened
            context = cl.Context([self._handle])  # alive until the engine holds it
            return self._open(cl.CommandQueue(context))

    def _open(self, queue: cl.CommandQueue) -> Engine:
        _capabilities.require_basics(self._handle)
        self._opened = Engine(self, queue, self._capabilities)
        _open_by_queue[queue.int_ptr] = self
        return self._opened

    def _masked(self, **changes: Any) -> "Device":
        """A separate device on the same hardware that claims other capabilities."""
        return Device._create(self._handle, dataclasses.replace(self._capabilities, **changes))


def devices() -> tuple[Device, ...]:
    """List the machine's OpenCL devices. An index in GPUARRAY_DEVICE refers to this order."""
    with _opening:
        return _listed()


def default_device() -> Device:
    """Return the device of the innermost `with device:`, else the one chosen at start."""
    entered = _entered.get()
    return entered[-1] if entered else _choose(os.environ.get("GPUARRAY_DEVICE", ""))


def device_for(device: Device | None) -> Device:
    """Open the device that a `device=` argument names."""
    if device is not None and not isinstance(device, Device):
        raise TypeError(f"device must be one of gp.devices(), not {device!r}")
    return (device or default_device())._engine.device


def open_engines() -> list[Engine]:
    with _opening:
        return [device._engine for ref in _open_by_queue.valuerefs() if (device := ref())]


def _after_fork() -> None:
    """In the child, make every way to a device raise, if the parent has loaded a driver."""
    global _opening
    if not _open_by_queue and not _discovery.has_started:
        _opening = new_lock()
        return
    _opening = _fork.Refusal()
    _fork.skip_inherited_exit_handlers()
    for device in _open_by_queue.values():
        engine, device._opened = device._opened, None
        if engine is None:  # this process is a child too
            continue
        engine.lock = _opening


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _engines_at_exit() -> list[Engine]:
    alive = (reference() for reference in _open_by_queue.valuerefs())
    return [device._opened for device in alive if device and device._opened]  # none after a fork


_exit.close_at_exit(_engines_at_exit)


@cache
def _listed() -> tuple[Device, ...]:
    return tuple(Device._create(handle) for handle in _discovery.find_devices())


@cache
def _choose(wish: str) -> Device:
    available = devices()
    if not available:
        raise RuntimeError(_discovery.NO_DEVICE)
    wanted = wish.strip().casefold()
    if wanted.isdecimal() and int(wanted) < len(available):
        return available[int(wanted)]
    if wanted in ("gpu", "cpu"):
        matches = [d for d in available if d.kind == wanted]
    elif wanted.isdecimal() and len(wanted) < 3:  # an index out of range, not a model like 4090
        matches = []
    else:
        matches = [
            d for d in available if wanted in f"{d.name}\n{d._handle.platform.name}".casefold()
        ]
    if not matches:
        listing = "".join(f"\n  {index}: {d}" for index, d in enumerate(available))
        raise RuntimeError(f"GPUARRAY_DEVICE={wish!r} matches none of the devices:{listing}")
    usable = [device for device in matches if not _capabilities.lacking(device._handle)]
    return min(usable or matches, key=lambda device: _discovery.preference(device._handle))
