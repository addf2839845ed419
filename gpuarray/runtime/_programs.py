"""Built programs, kept by source text."""

import pickle
import sqlite3
import warnings
from collections import OrderedDict
from contextlib import suppress
from typing import Any

import pyopencl as cl

from gpuarray.runtime import _binaries, _exit, _recording
from gpuarray.runtime._capabilities import Capabilities, TooManyWorkItems
from gpuarray.runtime._counters import counters
from gpuarray.runtime._trust import Trust

# A built program takes up to a megabyte of host memory on CPU runtimes.
MOST_PROGRAMS = 512
# A warnings filter. Intel's compiler writes a log even when all is well.
_IGNORE_LOGS = ("ignore", None, cl.CompilerWarning, None, 0)
# With AVX-512, Intel's compiler takes the real part for the imaginary one in some comparisons of a
# double2 that all work-items share. It doesn't where the work-items' double2s fit in one register.
_FOUR_LANES = "#define kernel __kernel __attribute__((intel_vec_len_hint(4)))\n"


def build_options(exact_division: bool) -> list[str]:
    """Without -w, PoCL prints a count of warnings to stderr."""
    return ["-w", *["-cl-fp32-correctly-rounded-divide-sqrt"] * exact_division]


class Programs:
    """One device's programs. The caller holds the device's lock."""

    def __init__(self, queue: cl.CommandQueue, capabilities: Capabilities) -> None:
        self._context = queue.context
        self._device = queue.device
        self._capabilities = capabilities
        # pyopencl's test for this asks every driver a question that only NVIDIA's knows.
        self._driver_caches = bool(
            capabilities.nvidia_generation
            or queue.device.platform.name == "Portable Computing Language"
        )
        self._misreads_double2 = (
            "cl_intel_vec_len_hint" in queue.device.extensions.split()
            and queue.device.native_vector_width_float >= 16
        )
        self.used = False
        self._trust = Trust(queue.device)
        self._options = build_options(capabilities.exact_division_option)
        self._built: OrderedDict[str, tuple[cl.Program, dict[str, cl.Kernel]]] = OrderedDict()

    def kernel(self, source: str, name: str, argument_bytes: int) -> cl.Kernel:
        """Return a kernel that takes buffers, then one struct of `argument_bytes`."""
        entry = self._built.get(source)
        if entry is None:
            _exit.allow_imports()
            self._trust.require(source)
            self.used = True
            with _recording.timed("compile", name):
                entry = self._built[source] = self._build(source), {}
            if len(self._built) > MOST_PROGRAMS:
                self._built.popitem(last=False)
        self._built.move_to_end(source)
        program, kernels = entry
        kernel = kernels.get(name)
        if kernel is None:
            _exit.allow_imports()
            try:
                kernel = cl.Kernel(program, name)
            except (OSError, sqlite3.Error, pickle.UnpicklingError, EOFError):
                # pyopencl keeps its Python wrappers in a database, which is damaged or read-only.
                cl._PYOPENCL_NO_CACHE = True
                kernel = cl.Kernel(program, name)
            self._check_fit(kernel, argument_bytes)
            kernels[name] = kernel
        return kernel

    def _check_fit(self, kernel: cl.Kernel, argument_bytes: int) -> None:
        """A kernel's own limits, which its registers can lower, are known once it is built."""
        device, info = self._capabilities, cl.kernel_work_group_info

        def ask(question: Any) -> Any:
            return kernel.get_work_group_info(question, self._device)

        def complaint(needed: int, what: str, allowed: int) -> str:
            name = kernel.function_name
            return f"the kernel {name} needs {needed} {what}, but {device.name} allows it {allowed}"

        items, most = ask(info.COMPILE_WORK_GROUP_SIZE)[0], ask(info.WORK_GROUP_SIZE)
        # NVIDIA's driver answers 256 for every kernel, though it fits each to the size it requires.
        if items > most and device.nvidia_generation < 2:
            raise TooManyWorkItems(complaint(items, "work-items a group", most), most)
        needs = (
            (ask(info.LOCAL_MEM_SIZE), "bytes of local memory", device.local_bytes),
            (
                argument_bytes + 8 * (kernel.num_args - 1),
                "bytes of arguments",
                device.argument_bytes,
            ),
        )
        for needed, what, allowed in needs:
            if needed > allowed:
                raise RuntimeError(
                    f"{complaint(needed, what, allowed)}; try contiguous operands, a narrower "
                    "dtype, gp.fusion(False) or another device"
                )

    def _build(self, source: str) -> cl.Program:
        if self._misreads_double2 and "double2" in source:
            source = _FOUR_LANES + source
        path = None
        if not self._driver_caches:
            path = _binaries.path_for(self._device, self._options, source)
            if binary := _binaries.read(path):
                with suppress(cl.Error):  # then the source decides
                    return self._compile(cl.Program(self._context, [self._device], [binary]))
        try:
            program = self._compile(cl.Program(self._context, source))
        except cl.Error as error:
            listing = "\n".join(f"{n:4} {line}" for n, line in enumerate(source.splitlines(), 1))
            raise RuntimeError(
                f"{self._device.name} could not build a kernel:\n{error}\n\n{listing}"
            ) from error
        if path is not None:
            _binaries.write(path, program.binaries[program.devices.index(self._device)])
        return program

    def _compile(self, program: cl.Program) -> cl.Program:
        # catch_warnings would undo what other threads do to the filters during the build.
        filters: Any = warnings.filters
        filters.insert(0, _IGNORE_LOGS)
        try:
            program.build(self._options, [self._device], cache_dir=False)  # type: ignore[arg-type]
        finally:
            with suppress(ValueError):  # another thread has reset them
                filters.remove(_IGNORE_LOGS)
        counters.compiles += 1
        return program
