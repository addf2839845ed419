"""Computing many results in one kernel, to spare the compiler."""

from gpuarray.graph._execute import run
from gpuarray.graph._schedule import Job


def stored_together(arrays):
    """Store pending arrays of one shape, in as few kernels as the device's arguments allow."""
    storages = [array._view.storage for array in arrays]
    engine = storages[0].engine
    with engine.lock:
        nodes = list(dict.fromkeys(storage.node for storage in storages if storage.node.pending))
        if nodes and 0 not in nodes[0].shape:
            run(engine, Job(nodes[0].shape, kept=nodes))
