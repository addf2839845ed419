"""Small work runs in the general kernels until it earns a plan. Tests choose one or the other."""

from contextlib import contextmanager

import pytest

from gpuarray import core


def take_plans(planned):
    core.tape.general_kernels[:] = [] if planned else [True]


@contextmanager
def planned():
    before = not core.tape.general_kernels
    take_plans(True)
    try:
        yield
    finally:
        take_plans(before)


both_routes = pytest.mark.usefixtures("either_route")
