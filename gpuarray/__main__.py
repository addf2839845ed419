"""`python -m gpuarray` runs a NumPy script on the device, or without one checks the devices."""

import argparse
import sys

from gpuarray import _script
from gpuarray._diagnosis import check_devices


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m gpuarray",
        usage="%(prog)s [--profile] [--spawn] [script.py | -m module] [arguments ...]",
        description="Run a script in which `import numpy` gives gpuarray. "
        "Without a script, list the devices and check the default one.",
        allow_abbrev=False,
    )
    parser.add_argument("--profile", action="store_true", help="end with the costliest lines")
    parser.add_argument(
        "--spawn", action="store_true", help="make multiprocessing spawn its workers, not fork them"
    )
    parser.add_argument("-m", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the script and its arguments")
    options = parser.parse_args()
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if command:
        _script.run(command, as_module=options.m, profile=options.profile, spawn=options.spawn)
    elif options.m or options.profile or options.spawn:
        parser.error("name a script or a module to run")
    else:
        sys.exit(check_devices())


if __name__ == "__main__":
    _main()
