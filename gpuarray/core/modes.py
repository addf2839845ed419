"""Settings under which a call can't take a short path."""

from contextvars import Context, copy_context
from typing import Any

import cython
import numpy as np

# Threads for which an element is NumPy's scalar. It is empty for almost all programs.
host_scalar_threads: set[Any] = set()
_QUIET = {"ignore", "warn"}


def _numpys_variable() -> Any:
    """NumPy keeps its state in a context variable, which is far quicker to read than `geterr`."""
    np.seterr(all="ignore")
    (variable,) = copy_context()
    return variable


_error_state = cython.declare(object, Context().run(_numpys_variable).get)
# The default, and the latest other.
_quiet_states = cython.declare(list, [Context().run(_error_state)] * 2)


@cython.ccall
def are_signalled() -> cython.bint:
    """Whether some floating-point error would raise, call, log or print."""
    state = _error_state()
    if state is _quiet_states[0] or state is _quiet_states[1]:
        return False
    if not _QUIET.issuperset(np.geterr().values()):
        return True
    _quiet_states[1] = state
    return False
