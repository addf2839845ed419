"""Print the package's dependencies with those of some extras, one to a line."""

import argparse
import tomllib
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("extras", nargs="*")
parser.add_argument("--lowest", action="store_true", help="the lowest versions that are allowed")
arguments = parser.parse_args()

with (Path(__file__).parents[1] / "pyproject.toml").open("rb") as file:
    project = tomllib.load(file)["project"]
extras = (line for extra in arguments.extras for line in project["optional-dependencies"][extra])
for line in [*project["dependencies"], *extras]:
    if project["name"] not in line:
        print(line.replace(">=", "==") if arguments.lowest else line)
