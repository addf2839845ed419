"""Saying when pending work runs, and looking at it."""

from collections.abc import Iterator
from contextlib import contextmanager

from gpuarray._array import DeviceArray
from gpuarray.graph import _build, _explain, _storage
from gpuarray.graph._execute import store, store_all
from gpuarray.graph._storage import Storage
from gpuarray.ops import _operands
from gpuarray.runtime._device import open_engines
from gpuarray.runtime._engine import Engine, Event

__all__ = ["evaluate", "explain", "fusion", "synchronize"]


def evaluate(*arrays: DeviceArray) -> Event:
    """Start the pending work of `arrays`, and return an event for its end, without waiting.

    >>> y = gp.arange(3) * 2
    >>> gp.evaluate(y).wait()
    """
    if len(arrays) == 1 and isinstance(arrays[0], DeviceArray):
        storage = arrays[0]._view.storage
        with (engine := storage.engine).lock:
            earlier = engine.latest
            store(engine, storage.node)
            return engine.end_since(earlier)
    for array in arrays:
        if not isinstance(array, DeviceArray):
            raise _not_an_array("evaluate", array)
    engine = _operands.common_engine("evaluate", arrays)
    with engine.lock:
        earlier = engine.latest
        store_all(engine, [array._view.storage.node for array in arrays], scalars=True)
        return engine.end_since(earlier)


def synchronize() -> None:
    """Evaluate every live pending array, on all devices, and wait. Use it for timing."""
    alive = (reference() for reference in list(_storage.deferred.values()))
    waiting: dict[Engine, list[Storage]] = {}
    for storage in filter(None, alive):
        waiting.setdefault(storage.engine, []).append(storage)
    for engine, storages in waiting.items():
        with engine.lock:
            store_all(engine, [storage.node for storage in storages], scalars=True)
            for storage in storages:
                _storage.deferred.pop(id(storage), None)
    for engine in open_engines():
        engine.pass_lock()
        engine.wait(engine.marker(), "synchronize")


@contextmanager
def fusion(enabled: bool, /) -> Iterator[None]:
    """Inside `with gp.fusion(False):`, each operation of this thread runs at once as one kernel."""
    token = _build.fusing.set(bool(enabled))
    try:
        yield
    finally:
        _build.fusing.reset(token)


def explain(x: DeviceArray, /) -> str:
    """Describe the kernels that `x` still needs, the bytes they move and their source.

    It runs and compiles nothing.

    >>> x = gp.asarray([1, 2])
    >>> print(gp.explain(2 * x + 1))  # doctest: +ELLIPSIS
    1 kernel on ...: reads 16 bytes, writes 16 bytes
    ...
    """
    if not isinstance(x, DeviceArray):
        raise _not_an_array("explain", x)
    with x._view.storage.engine.lock:
        return _explain.describe(x._view.storage)


def _not_an_array(name: str, value: object) -> TypeError:
    return TypeError(f"{name}: expected device arrays, got {type(value).__name__}")
