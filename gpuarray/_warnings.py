"""Warnings that point at the caller's line, however deep in the package they arise."""

import sys
import warnings
from types import FrameType

issued = [0]  # the count of warnings, by which the core knows not to replay a call that warns


def warn(
    message: str, category: type[Warning] = RuntimeWarning, unless_in: tuple[str, ...] = ()
) -> None:
    """Warn at the line that called gpuarray, unless it is in one of the packages `unless_in`.

    The line matters: Python shows a warning once for each, and a deprecation only in `__main__`.
    """
    issued[0] += 1
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("gpuarray."):
        level, frame = level + 1, frame.f_back
    if not (frame and frame.f_globals.get("__name__", "").startswith(unless_in)):
        warnings.warn(message, category, stacklevel=level)


# These two begin with NumPy's words, so that the filters in users' programs match them.


def warn_of_empty_mean(name: str) -> None:
    warn(f"Mean of empty slice: {name} got no elements, and gives NaN")


def warn_of_no_freedom(name: str, ddof: float) -> None:
    warn(f"Degrees of freedom <= 0 for slice: {name} needs more than ddof={ddof} observations")
