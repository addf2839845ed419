"""Every public function and method has a real signature, and says what it does."""

import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import gpuarray as gp

REFERENCE = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "docs/write_reference.py"))
# They take any arguments, as NumPy's do.
OPEN_ENDED = {"gpuarray.piecewise", "gpuarray.savez", "gpuarray.savez_compressed"}


def public_objects():
    for module in REFERENCE.own_modules():
        for name, thing in REFERENCE.own_names(module).items():
            yield f"{module.__name__}.{name}", thing
            for member in REFERENCE.members(thing) if inspect.isclass(thing) else ():
                yield f"{module.__name__}.{name}.{member}", getattr(thing, member)


PUBLIC = dict(public_objects())


def is_exception(thing):
    return inspect.isclass(thing) and issubclass(thing, Exception)


def hides_its_parameters(function):
    kinds = {parameter.kind for parameter in inspect.signature(function).parameters.values()}
    return {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD} <= kinds


def test_the_reference_finds_every_kind_of_name():
    names = "add", "sum", "r_", "random.normal", "random.Generator.integers", "ufunc.at"
    names += "DeviceArray.shape", "DeviceVector.axpy", "lib.stride_tricks.as_strided"
    assert {f"gpuarray.{name}" for name in names} <= PUBLIC.keys()


def test_every_public_module_is_in_the_reference():
    files = Path(gp.__file__).parent.glob("[!_]*.py")
    defining = {f"gpuarray.{path.stem}" for path in files} - {"gpuarray.primitives"}
    assert defining <= {module.__name__ for module in REFERENCE.own_modules()}


def test_everything_has_a_docstring():
    assert [name for name, thing in PUBLIC.items() if not (thing.__doc__ or "").strip()] == []


def test_every_signature_is_real():
    functions = {name: f for name, f in PUBLIC.items() if callable(f) and not is_exception(f)}
    assert {name for name, f in functions.items() if hides_its_parameters(f)} == OPEN_ENDED


def test_a_ufuncs_signature_takes_its_output_by_position():
    assert inspect.signature(gp.add).bind("a", "b", "c").arguments["out"] == "c"
