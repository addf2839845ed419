"""Settings shared by the tests and the package's doctests."""

import dataclasses
import gc
import os

import hypothesis
import numpy as np
import pytest

import gpuarray as gp

pytest.register_assert_rewrite("support")

# With this optimisation, PoCL 7 miscompiles the GPU's kernels, which only tests run there.
os.environ.setdefault("POCL_PREGION_VALUE_REMAT", "0")

_SHAPES = "gpu", "cpu-items", "cpu-loops"
_LENIENT = {"deadline": None, "suppress_health_check": list(hypothesis.HealthCheck)}
hypothesis.settings.register_profile(
    "quick", max_examples=20, derandomize=True, database=None, **_LENIENT
)
hypothesis.settings.register_profile("thorough", max_examples=500, **_LENIENT)
hypothesis.settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption(
        "--kernel-shape",
        choices=_SHAPES,
        help="run the kernels that another kind of device would get",
    )
    parser.addoption(
        "--planned",
        action="store_true",
        help="compile kernels for small arrays too, in place of the general kernels",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test of another kind of device's kernels is slow. A parameter or a mark names its shape."""
    if not gp.devices():
        return
    own = config.getoption("kernel_shape") or gp.default_device()._capabilities.kernel_shape
    for item in items:
        values = [*item.callspec.params.values()] if hasattr(item, "callspec") else []
        values += (mark.args[0] for mark in item.iter_markers("shape"))
        named = {value.partition(",")[0] for value in values if isinstance(value, str)}
        if named & {*_SHAPES} - {own}:
            item.add_marker("slow")


def pytest_runtest_setup(item):
    from support.device import HAS_FLOAT64, KEEPS_SUBNORMALS

    if item.get_closest_marker("float64") and not HAS_FLOAT64:
        pytest.skip("the device has no float64")
    if item.get_closest_marker("subnormals") and not KEEPS_SUBNORMALS:
        pytest.skip("the device may flush subnormal numbers")


def pytest_terminal_summary(terminalreporter, config):
    try:
        device = gp.default_device()
    except RuntimeError as error:
        terminalreporter.write_line(str(error))
    else:
        shape = config.getoption("kernel_shape") or device._capabilities.kernel_shape
        terminalreporter.write_line(f"device: {device}, kernel shape: {shape}")


@pytest.fixture(scope="session", autouse=True)
def default_device(pytestconfig, doctest_namespace):
    """Every test fails without a device."""
    doctest_namespace.update(gp=gp, np=np)
    device = gp.default_device()
    if not device._capabilities.float64:
        os.environ["GPUARRAY_FLOAT64"] = "float32"  # most tests' data is float64 only by default
    if shape := pytestconfig.getoption("kernel_shape"):
        assert device._opened is None, "a test module used the device while it was imported"
        device._capabilities = dataclasses.replace(device._capabilities, kernel_shape=shape)
    return device


@pytest.fixture(scope="module", autouse=True)
def _short_collections():
    """Many tests collect garbage, which would otherwise visit every imported object."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _quiet_numpy_and_no_limit():
    """NumPy, as the reference, meets overflow and NaN on purpose."""
    with np.errstate(all="ignore"):
        yield
    gp.memory_limit(None)


@pytest.fixture(autouse=True)
def route(request):
    from support.routes import take_plans

    take_plans(request.config.getoption("planned") or request.node.get_closest_marker("planned"))


@pytest.fixture(params=["general", "planned"])
def either_route(request, route):
    from support.routes import take_plans

    take_plans(request.param == "planned")
