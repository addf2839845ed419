"""Built programs, kept by source text. pyopencl or the driver keeps their binaries on disk."""

import warnings
from collections import OrderedDict

import numpy as np
import pyopencl as cl

from gpuarray.runtime._capabilities import Capabilities
from gpuarray.runtime._counters import counters

# A built program takes up to a megabyte of host memory on CPU runtimes.
MOST_PROGRAMS = 512


class Programs:
    """One device's programs. The caller holds the device's lock."""

    def __init__(self, queue: cl.CommandQueue, capabilities: Capabilities) -> None:
        self._context = queue.context
        self._device = queue.device
        self._options = ["-w"]  # PoCL prints a count of warnings to stderr
        if capabilities.exact_division_option:
            self._options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        self._built: OrderedDict[str, tuple[cl.Program, dict[str, cl.Kernel]]] = OrderedDict()

    def kernel(self, source: str, name: str, argument_bytes: int) -> cl.Kernel:
        """Return a kernel that takes buffers, then one struct of `argument_bytes`."""
        entry = self._built.get(source)
        if entry is None:
            entry = self._built[source] = self._build(source), {}
            if len(self._built) > MOST_PROGRAMS:
                self._built.popitem(last=False)
        self._built.move_to_end(source)
        program, kernels = entry
        kernel = kernels.get(name)
        if kernel is None:
            kernel = cl.Kernel(program, name)
            # Declared types save pyopencl 20 microseconds of guessing at each launch.
            buffers = [None] * (kernel.num_args - 1)
            kernel.set_scalar_arg_dtypes([*buffers, np.dtype((np.void, argument_bytes))])
            kernels[name] = kernel
        return kernel

    def _build(self, source: str) -> cl.Program:
        program = cl.Program(self._context, source)
        try:
            # Intel's compiler writes a log even when all is well.
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                program.build(self._options, [self._device])
        except cl.Error as error:
            listing = "\n".join(f"{n:4} {line}" for n, line in enumerate(source.splitlines(), 1))
            raise RuntimeError(
                f"{self._device.name} could not build a kernel:\n{error}\n\n{listing}"
            ) from error
        counters.compiles += 1
        return program
