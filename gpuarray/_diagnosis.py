"""Listing the devices and checking the default one, or saying what to install."""

import os
import platform
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version

import numpy as np

import gpuarray as gp
from gpuarray import core
from gpuarray.runtime import _capabilities, _trust

_MOST_CHECKS_AT_ONCE = 4  # each holds a context on the device


def check_devices() -> int:
    """Print the report, and return an exit status."""
    try:
        chosen = gp.default_device()
        _list_devices(chosen)
        _capabilities.require_basics(chosen._handle)
    except RuntimeError as error:
        print(f"gpuarray: {error}", file=sys.stderr)
        return 1
    print("Checking the default device (*) against NumPy:", flush=True)
    failed = False
    with ThreadPoolExecutor(min(_MOST_CHECKS_AT_ONCE, os.cpu_count() or 1)) as threads:
        faults = threads.map(partial(_trust.check, chosen._handle), _trust.SKELETONS)
        for skeleton, fault in zip(_trust.SKELETONS, faults, strict=True):
            print(f"  {skeleton:27}{f'FAILS {fault}' if fault else 'ok'}", flush=True)
            failed |= bool(fault)
    if failed:
        _describe_for_a_report(chosen)
        return 1
    print("The default device (*) works. Set GPUARRAY_DEVICE to choose another.")
    return 0


def _list_devices(chosen: gp.Device) -> None:
    print(
        f"gpuarray {gp.__version__}, NumPy {np.__version__}, pyopencl {version('pyopencl')}, "
        f"Python {platform.python_version()} on {platform.platform()}"
    )
    slower = "not compiled, so it is slower; install gpuarray again with a C compiler"
    print(f"The core is {'compiled' if core.IS_COMPILED else slower}.")
    for index, device in enumerate(gp.devices()):
        facts, handle = device._capabilities, device._handle
        status = "a tested driver" if _trust.is_tested(handle) else "checked at first use"
        if missing := _capabilities.lacking(handle):
            status = f"unusable without {' and '.join(missing)}"
        print(
            f"{'*' if device is chosen else ' '} {index}: {device}\n"
            f"     {facts.compute_units} compute units, {facts.memory_bytes / 2**30:.1f} GiB, "
            f"buffers up to {facts.max_buffer_bytes / 2**30:.1f} GiB, "
            f"{'with' if facts.float64 else 'without'} float64\n"
            f"     {handle.version.strip()}, driver {handle.driver_version}: {status}"
        )


def _describe_for_a_report(device: gp.Device) -> None:
    handle = device._handle
    print(
        f"gpuarray: {_trust.describe(handle)} fails. A bug report needs all of this output.\n"
        f"{handle.platform.version}; {handle.opencl_c_version}\n"
        f"{device._capabilities}\n{handle.extensions}",
        file=sys.stderr,
    )
