"""`numpy.testing`. Its comparisons take device arrays and scalars, in containers too."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy.testing
from numpy.testing import *  # noqa: F403

from gpuarray.interop._mirror import downloaded

__all__ = [*numpy.testing.__all__]
__path__: list[str] = []  # so that NumPy's submodules can be imported below this one


def _on_host(value: Any) -> Any:
    """NumPy looks into subclasses of these containers too, and ignores their classes."""
    if isinstance(value, dict):
        return {key: _on_host(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(map(_on_host, value))
    return downloaded(value)


def _on_host_copies(check: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's checks would take a device array for a scalar."""

    @wraps(check)
    def function(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # pytest then shows the caller's line
        return check(*_on_host(arguments), **_on_host(options))

    function.__module__ = __name__
    function.__doc__ = f"`numpy.testing.{check.__name__}`, on host copies of any device arrays."
    return function


for _name in filter(re.compile(r".*_(allclose|compare|equal|less|n?ulp)$").match, __all__):
    globals()[_name] = _on_host_copies(globals()[_name])
