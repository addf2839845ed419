"""Compiles gpuarray's core into the checkout: `python build_tools/core.py`."""

import runpy
import sys
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Distribution, Extension
from setuptools.errors import CCompilerError, PlatformError

CORE = Path(__file__).resolve().parents[1] / "gpuarray" / "core"
_DIRECTIVES = {"language_level": 3, "auto_pickle": False, "nonecheck": True, "binding": False}
_DIRECTIVES["initializedcheck"] = False
# The module is so large that gcc would stop inlining, even reference counts. Clang ignores that.
_FLAGS = ["-O2", "-g0", "-fno-strict-aliasing", "-fno-plt", "--param=inline-unit-growth=200"]


def compile_core() -> Path | None:
    """The extension module, or None where there is no C compiler that works."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "_compiled.py")
        source.write_text(runpy.run_path(str(CORE / "_source.py"))["joined"](), encoding="utf-8")
        flags = [] if sys.platform == "win32" else _FLAGS
        extension = Extension("gpuarray.core._compiled", [str(source)], extra_compile_args=flags)
        modules = cythonize([extension], compiler_directives=_DIRECTIVES, quiet=True)
        command = Distribution({"ext_modules": modules}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = folder
        command.ensure_finalized()
        try:
            command.run()
        except (CCompilerError, PlatformError) as error:
            print(f"gpuarray's core stays uncompiled, and slower: {error}", file=sys.stderr)
            return None
        (built,) = map(Path, command.get_outputs())
        target = CORE / built.name
        target.unlink(missing_ok=True)  # a running process keeps the old file
        target.write_bytes(built.read_bytes())
        return target


if __name__ == "__main__":
    compile_core()
