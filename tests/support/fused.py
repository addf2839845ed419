"""Computing many results in one kernel, to spare the compiler."""

import pytest

import gpuarray as gp
from gpuarray.planner import groups, tasks


def stored_together(arrays):
    """Store pending arrays of one shape, in as few kernels as the device's arguments allow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "MOST_OUTPUTS", 1 << 20)
        patch.setattr(groups, "MOST_WEIGHT", 1 << 20)
        patch.setattr(groups, "LARGE", 1 << 62)
        patch.setattr(tasks, "MOST_WEIGHT", 1 << 20)
        gp.evaluate(*arrays)
