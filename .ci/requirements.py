"""Print the package's dependencies with those of some extras: `requirements.py test lint`."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = (line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra])
print(*(line for line in [*project["dependencies"], *extras] if project["name"] not in line))
