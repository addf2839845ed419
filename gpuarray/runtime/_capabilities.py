"""The one record of what a device can do, which everything else consults."""

import os
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import pyopencl as cl
from numpy.typing import DTypeLike

from gpuarray._dtypes import COMPLEX128, FLOAT16, FLOAT64, SINGLE_OF_DOUBLE, DType, requested

# "gpu": many work-items, each with one 16-byte pack.
# "cpu-items": chunks shared by a few work-items, which the compiler turns into SIMD lanes.
# "cpu-loops": chunks walked by one work-item, whose loops the compiler vectorises.
KernelShape = Literal["gpu", "cpu-items", "cpu-loops"]
_TENSOR_CORES_SINCE = {FLOAT16: 8, FLOAT64: 9, COMPLEX128: 9}
_OTHER_CURES = "set GPUARRAY_FLOAT64=float32 to accept that everywhere, or choose another device"


class TooManyWorkItems(RuntimeError):
    """A built kernel can't have its work-group, since it needs too many registers."""

    def __init__(self, message: str, allowed: int) -> None:
        super().__init__(message)
        self.allowed = allowed


@dataclass(frozen=True, eq=False)
class Capabilities:
    """Hashed by identity, because it is part of a cache key at every launch."""

    name: str
    kind: Literal["gpu", "cpu", "accelerator"]
    kernel_shape: KernelShape
    compute_units: int
    simd_lanes: int  # of float32
    max_group_size: int
    local_bytes: int
    argument_bytes: int
    memory_bytes: int
    max_buffer_bytes: int
    discrete: bool  # its memory is not the host's
    float64: bool
    subnormals: bool  # float32 keeps them; otherwise arithmetic and comparisons take them for zero
    exact_division_option: bool
    atomics64: bool
    # The major compute capability, or 0 for another maker. Kernels may then use NVIDIA's own
    # instructions, and a work-group may wait for one that has started.
    nvidia_generation: int
    tensor_cores: frozenset[DType]  # the dtypes that NVIDIA's matrix instructions multiply

    def check_size(self, nbytes: int) -> None:
        if nbytes > self.max_buffer_bytes:
            raise MemoryError(
                f"{nbytes} bytes were requested, but the largest buffer on {self.name} is "
                f"{self.max_buffer_bytes} bytes; split the array into chunks, as dask.array does "
                "with gpuarray as its backend"
            )

    def fit(self, dtype: DType) -> DType:
        """Replace a double-precision dtype that the user didn't ask for, if the device must."""
        return dtype if self.float64 else SINGLE_OF_DOUBLE.get(dtype, dtype)

    def fit_for(self, name: str, dtype: DType, result: DType | None) -> DType:
        """`fit`, for a step whose value ends in `result`. Integers must be NumPy's or refused."""
        found = self.fit(dtype)
        whole = result is not None and result.kind in "biu"
        if whole and found is not dtype and not accepts_float32():
            raise TypeError(
                f"{name}: {self.name} has no double precision, and this {result} result could "
                f"differ in {found}; compute in {found} and convert with astype, {_OTHER_CURES}"
            )
        return found

    def require(self, dtype: DTypeLike) -> DType:
        """The dtype that holds values which the user has or wants in `dtype`, or a TypeError."""
        found = requested(dtype)
        if self.fit(found) is not found and not accepts_float32():
            raise TypeError(
                f"{self.name} has no double precision, so it can't hold {found}; pass "
                f"dtype=gp.{self.fit(found)} where you make the array, or to gp.asarray for one "
                f"on the host, {_OTHER_CURES}"
            )
        return self.fit(found)

    def permit(self, dtype: DTypeLike) -> DType:
        """`require`, but the dtype as it was asked for, by which NumPy's casting rules go."""
        self.require(dtype)
        return requested(dtype)

    def require_exactly(self, dtype: DTypeLike) -> DType:
        """The dtype in which to read existing bytes, for which no other can stand."""
        found = requested(dtype)
        if self.fit(found) is not found:
            raise TypeError(
                f"{self.name} has no double precision, so it can't read bytes as {found}"
            )
        return found


def accepts_float32() -> bool:
    """Whether the user lets single precision stand for double, on a device without that."""
    setting = os.environ.get("GPUARRAY_FLOAT64", "").strip()
    if setting not in ("", "float32"):
        raise ValueError(f"GPUARRAY_FLOAT64 is {setting!r}; set it to float32, or leave it empty")
    return bool(setting)


@cache
def with_groups_of(device: Capabilities, size: int) -> Capabilities:
    """One record for each size, since plans are cached by a record's identity."""
    return replace(device, max_group_size=size)


def lacking(device: cl.Device) -> list[str]:
    """What all kernels assume and the device lacks, as an old or embedded driver may."""
    single, extensions = device.single_fp_config, device.extensions.split()
    basics = {
        "OpenCL C 1.2": not device.opencl_c_version.startswith(("OpenCL C 1.0", "OpenCL C 1.1")),
        "64-bit integers": device.profile == "FULL_PROFILE" or "cles_khr_int64" in extensions,
        "infinities and NaN": single & cl.device_fp_config.INF_NAN,
        "rounding to nearest": single & cl.device_fp_config.ROUND_TO_NEAREST,
        "little-endian memory": device.endian_little,
    }
    return [name for name, present in basics.items() if not present]


def require_basics(device: cl.Device) -> None:
    if missing := lacking(device):
        raise RuntimeError(
            f"gpuarray can't use {device.name.strip()}, which lacks {' and '.join(missing)}; "
            "choose another device with GPUARRAY_DEVICE"
        )


def query(device: cl.Device) -> Capabilities:
    kind: Literal["gpu", "cpu", "accelerator"] = "accelerator"
    shape: KernelShape = "gpu"
    if device.type & cl.device_type.GPU:
        kind = "gpu"
    elif device.type & cl.device_type.CPU:
        kind = "cpu"
        shape = "cpu-items" if "Intel" in device.platform.vendor else "cpu-loops"
    is_nvidias = "cl_nv_device_attribute_query" in device.extensions.split()
    generation = device.compute_capability_major_nv if is_nvidias else 0
    return Capabilities(
        name=device.name.strip(),
        kind=kind,
        kernel_shape=shape,
        compute_units=device.max_compute_units,
        simd_lanes=device.native_vector_width_float,
        local_bytes=device.local_mem_size,
        max_group_size=min(device.max_work_group_size, device.max_work_item_sizes[0]),
        argument_bytes=device.max_parameter_size,
        memory_bytes=device.global_mem_size,
        max_buffer_bytes=device.max_mem_alloc_size,
        discrete=kind != "cpu" and not device.host_unified_memory,
        float64="cl_khr_fp64" in device.extensions.split(),
        atomics64="cl_khr_int64_base_atomics" in device.extensions.split(),
        nvidia_generation=generation,
        tensor_cores=frozenset(
            d for d, first in _TENSOR_CORES_SINCE.items() if generation >= first
        ),
        subnormals=bool(device.single_fp_config & cl.device_fp_config.DENORM),
        exact_division_option=bool(
            device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        ),
    )
