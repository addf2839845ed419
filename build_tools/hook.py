"""The step of a wheel's build that compiles the core."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CoreHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        module = runpy.run_path(str(Path(__file__).with_name("core.py")))["compile_core"]()
        if module is not None and version != "editable":
            build_data["force_include"][str(module)] = f"gpuarray/core/{module.name}"
            build_data.update(pure_python=False, infer_tag=True)
