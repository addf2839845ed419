"""Finding the machine's OpenCL devices."""

import importlib.metadata
import os

import pyopencl as cl

NO_DEVICE = """\
no OpenCL device was found. Install one of these:
  - for a GPU, its vendor's driver with OpenCL support
  - for an x86-64 CPU on Linux, Intel's runtime: pip install ".[cpu]" in a clone of gpuarray
  - for any CPU, PoCL: apt install pocl-opencl-icd, or conda install -c conda-forge pocl"""

has_started = False  # drivers have been loaded


def find_devices() -> list[cl.Device]:
    """Every usable device, in the order of the platforms."""
    global has_started
    has_started = True
    _register_embedded_runtime()
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # the loader reports "no platform" as an error
        return []
    found: list[cl.Device] = []
    for platform in platforms:
        try:
            found += platform.get_devices()
        except cl.Error:  # a driver whose hardware is absent
            continue
    # A driver that is registered twice lists each device twice. Kernels assume the byte order.
    distinct = dict.fromkeys(found)
    return [d for d in distinct if d.available and d.compiler_available and d.endian_little]


def preference(device: cl.Device) -> int:
    """Lower is better: a discrete GPU, any GPU, an accelerator, Intel's CPU runtime, any CPU."""
    if device.type & cl.device_type.GPU:
        return 1 if device.host_unified_memory else 0
    if not device.type & cl.device_type.CPU:
        return 2
    return 3 if "Intel" in device.platform.vendor else 4  # it compiles four times as fast as PoCL


def _register_embedded_runtime() -> None:
    """Show the loader the runtime of the `cpu` extra, whose own .icd file names a wrong path."""
    try:
        files = importlib.metadata.files("intel-opencl-rt") or []
    except importlib.metadata.PackageNotFoundError:
        return
    known = [path for path in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if path]
    known += [os.path.realpath(file.locate()) for file in files if file.name == "libintelocl.so"]
    os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys(known))
