"""Recording the kernels that a block of code launches."""

from contextlib import contextmanager

import pytest

from gpuarray.runtime._programs import Programs


@contextmanager
def recorded_kernels():
    """Yield a set that gains the source and the name of each kernel, built earlier or not."""
    found, original = set(), Programs.kernel

    def kernel(programs, source, name, *others):
        found.add((source, name))
        return original(programs, source, name, *others)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Programs, "kernel", kernel)
        yield found
