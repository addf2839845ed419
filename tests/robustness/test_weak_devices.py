"""The catalogue on devices that can do little, made by masking the capabilities of a real one."""

import re

import numpy as np
import pyopencl as cl
import pytest

import gpuarray as gp
from support.catalogue import CATALOGUE
from support.compare import assert_equal
from support.sources import recorded_kernels

pytestmark = pytest.mark.slow

WEAK = {
    "kernel_shape": "gpu",
    "local_bytes": 16384,
    "argument_bytes": 1024,
    "atomics64": False,
    "nvidia_generation": 0,
    "tensor_cores": frozenset(),
}
# A literal or a constant without its F is a double too.
DOUBLE = re.compile(
    r"double|fp64|DBL_|\bM_\w+\b(?<!_F)"
    r"|(?<![\w.])(\d+\.\d*(e[-+]?\d+)?|\d+e[-+]?\d+|0x[\da-f.]+p[-+]?\d+)(?![\w.])"
)


def weak_device(device, **changes):
    """The runtime refuses a kernel that needs more local memory or arguments than this claims."""
    weak = device._masked(**WEAK, **changes)
    weak._engine.programs._options.append("-cl-std=CL1.2")
    return weak


def check(name, device):
    with device, recorded_kernels() as kernels:
        CATALOGUE[name].check()
    sources = [source for source, _ in kernels]
    assert not any("#if 1\n#pragma OPENCL EXTENSION cl_khr_int64" in source for source in sources)
    return sources


@pytest.fixture(scope="module")
def weakest(default_device):
    return weak_device(default_device, float64=False, max_group_size=64)


@pytest.mark.parametrize("name", CATALOGUE)
def test_the_weakest_gpu(name, weakest):
    for source in check(name, weakest):
        assert not DOUBLE.search(re.sub("//.*", "", source))


@pytest.fixture(scope="module")
def large_groups(default_device):
    return weak_device(default_device)


@pytest.mark.parametrize(
    "name",
    [
        *("sum_rows", "var", "cumsum_columns", "compaction", "add_at_bins", "add_at_cached"),
        *("sort_short", "sort", "median", "matmul", "matmul_stack", "fft"),
    ],
)
def test_large_groups_of_doubles_fit_small_local_memory(name, large_groups):
    assert check(name, large_groups)


@pytest.fixture(scope="module")
def tiny_groups(default_device):
    return weak_device(default_device, max_group_size=6)


@pytest.mark.parametrize(
    "name",
    [
        *("map_half", "sum_split", "sum_columns", "cumsum_split", "compaction", "add_at_bins"),
        *("sort_short", "sort", "median", "matmul", "correlate", "fft"),
    ],
)
def test_groups_of_a_few_work_items(name, tiny_groups):
    assert check(name, tiny_groups)


@pytest.mark.parametrize("name", ["compaction", "add_at_cached", "cumsum_split", "sort", "fft"])
def test_an_unknown_cpu_runtime_gets_no_barriers(name, default_device):
    """PoCL has miscompiled them, into wrong numbers."""
    for source in check(name, default_device._masked(kernel_shape="cpu-loops", atomics64=False)):
        assert "#define GROUP 1\n" in source and "#define barrier(fences)\n" in source


def test_defaults_are_single_precision(weakest):
    with weakest:
        defaults = gp.__array_namespace_info__().default_dtypes()
        assert defaults["real floating"] == np.float32
        assert defaults["complex floating"] == np.complex64
        whole = gp.arange(1, 5)
        for x in gp.zeros(2), gp.asarray([0.5]), gp.linspace(0, 1), whole / 2, gp.sqrt(whole):
            assert x.dtype == np.float32
        assert (whole * 1j).dtype == gp.asarray([1j]).dtype == np.complex64


def test_promotion_to_single_precision_counts_as_safe(weakest):
    with weakest:
        whole, real = gp.arange(3), gp.ones(3)
        assert_equal(gp.einsum("i,i", whole, real), np.float32(3))
        assert_equal(gp.matmul(whole, real, casting="safe"), np.float32(3))
        assert gp.concatenate([whole, real], casting="safe").dtype == np.float32
        assert gp.add(whole, real, casting="safe").dtype == np.float32
        assert gp.special.erf(whole, casting="safe").dtype == np.float32


@pytest.mark.parametrize(
    "call",
    [
        lambda: gp.asarray(np.ones(2)),
        lambda: gp.ones(2, gp.float64),
        lambda: gp.arange(2).astype(gp.float64),
        lambda: gp.arange(2).sum(dtype=gp.float64),
        lambda: gp.ones(2) + np.ones(2),
        lambda: gp.random.default_rng(0).random(2, gp.float64),
    ],
)
def test_float64_is_refused_with_the_cure(call, weakest):
    with weakest, pytest.raises(TypeError, match=r"no double precision.*dtype=gp.float32"):
        call()


@pytest.fixture
def short_of_registers(default_device, monkeypatch):
    """A device that claims groups of 256, whose kernels then can't have more than 40."""
    ask = cl.Kernel.get_work_group_info

    def stingy(kernel, question, device):
        lowered = question == cl.kernel_work_group_info.WORK_GROUP_SIZE
        return 40 if lowered else ask(kernel, question, device)

    monkeypatch.setattr(cl.Kernel, "get_work_group_info", stingy)
    return weak_device(default_device)


@pytest.mark.parametrize(
    "name",
    [
        *("stencils", "sum_and_store", "cumsum", "compaction", "nonzero", "scatter", "bincount"),
        *("sort_short", "sort", "median", "matmul", "correlate", "fft_prime"),
    ],
)
def test_a_kernel_that_cannot_have_its_work_items_gets_fewer(name, short_of_registers):
    sources = check(name, short_of_registers)
    assert any("#define GROUP 32\n" in source or "#define DOWN 4\n" in source for source in sources)
    assert short_of_registers._engine.capabilities is short_of_registers._capabilities


@pytest.mark.parametrize(
    ("limit", "what"), [("local_bytes", "local memory"), ("argument_bytes", "arguments")]
)
def test_a_kernel_that_does_not_fit_is_refused(limit, what, default_device):
    x = gp.asarray([2.0, 1.0], device=default_device._masked(kernel_shape="gpu", **{limit: 64}))
    with pytest.raises(RuntimeError, match=rf"needs \d+ bytes of {what}.*allows it 64"):
        gp.sort(x)
